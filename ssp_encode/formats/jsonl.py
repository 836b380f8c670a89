"""Chains as JSON objects: one on each line, as `export` writes them, or all in one list, as TAPE's are."""

import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from ssp_encode import limits
from ssp_encode._util.arrays import Array
from ssp_encode._util.types import Json
from ssp_encode.dataset.alphabet import are_labels
from ssp_encode.dataset.origin import PROFILE_TRACKS, UNKNOWN_ORIGIN
from ssp_encode.dataset.record import ReadOptions, Record
from ssp_encode.formats.chain_fields import LABEL_FIELDS, NAMES, fill, name_chain
from ssp_encode.formats.numbered_labels import spell
from ssp_encode.formats.source import Source

_OPENING = re.compile(rb"\s*\[?\s*\{")
_SEQUENCE_KEY = re.compile(rb'"(?:%b)"\s*:' % "|".join(NAMES["sequence"]).encode(), re.IGNORECASE)
_BETWEEN_OBJECTS = re.compile(r"[\s,\[\]]*")
_FIELDS = {name: field for field, names in NAMES.items() for name in names}
_TAPE_ORDERS = {"dssp3": "HEC", "dssp8": "GHIBESTC"}


def detect(source: Source) -> bool:
    """Other programs' settings may name a sequence too, but deeper down. A damaged first chain counts."""
    if not (_OPENING.match(source.head) and _SEQUENCE_KEY.search(source.head)):
        return False
    _, first = next(_objects(source))
    return not isinstance(first, dict) or any(_FIELDS.get(key.lower()) == "sequence" for key in first)


def read(source: Source, options: ReadOptions) -> Iterator[Record]:
    for number, (line, chain) in enumerate(_objects(source), 1):
        record = Record(source.path, line)
        try:
            if not isinstance(chain, dict):
                raise ValueError(chain)
            _fill(
                record,
                {key.lower(): value for key, value in chain.items()},
                f"{source.stem}:{number}",
                options,
            )
        except (ValueError, TypeError, KeyError, RecursionError) as error:
            record.refuse(f"not a chain in JSON ({error})")
        yield record


def _objects(source: Source) -> Iterator[tuple[int, Any]]:
    """Yield each value with its line, or the error in its place. Only one is in memory at a time."""
    text = source.text
    decoder = json.JSONDecoder()
    is_list = source.head.lstrip().startswith(b"[")
    line = 1
    counted = end = 0
    while (gap := _BETWEEN_OBJECTS.match(text, end)) and gap.end() < len(text):
        start = gap.end()
        line += text.count("\n", counted, start)
        counted = start
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            value = getattr(error, "msg", "it is nested too deeply")
            next_line = text.find("\n", start)
            end = len(text) if is_list or next_line < 0 else next_line
        yield line, value
    if is_list and not text.rstrip().endswith("]"):
        yield line, "the list is not closed, so the file is probably truncated"


def _fill(record: Record, chain: Json, fallback_id: str, options: ReadOptions) -> None:
    fields = {
        _FIELDS[key]: _text(value, as_letters=_FIELDS[key] in LABEL_FIELDS)
        for key, value in chain.items()
        if key in _FIELDS and value is not None
    }
    name_chain(record, fields, str(chain.get("name") or fallback_id))
    if not any(key in chain for key in NAMES["sequence"]):
        raise ValueError("it has no sequence")
    if fill(record, fields, options).fault:
        return
    if chain.get("eight_states") and record.labels:
        record.states = 8
    record.predicted = chain.get("predicted") is True
    if record.predicted and record.targets and chain.get("threshold") is not None:
        record.threshold = float(chain["threshold"])
        record.scores = np.array(chain["probabilities"], float).reshape(len(record), 2)[:, 1]
    if "primary" in chain:
        spell(record, _TAPE_ORDERS["dssp8" if "dssp8" in fields else "dssp3"])
    if not record.has_labels:
        _note_unread_labels(record, chain)
    names = [name for name in PROFILE_TRACKS if chain.get(name) is not None]
    record.tracks = {name: _track(name, np.array(chain[name]), len(record)) for name in names}
    record.origins = dict.fromkeys(names, UNKNOWN_ORIGIN)


def _text(value: object, *, as_letters: bool) -> str:
    if not isinstance(value, list):
        return str(value)
    are_letters = as_letters and all(isinstance(item, str) and not item.isdigit() for item in value)
    return ("" if are_letters else " ").join(map(str, value))


def _note_unread_labels(record: Record, chain: Json) -> None:
    for key, value in chain.items():
        fits = key not in _FIELDS and isinstance(value, str) and len(value) == len(record)
        if fits and are_labels(value.upper().encode()):
            record.warnings += (f"whose key {key!r} seems to hold labels, which are read only as ss3 or ss8",)


def _track(name: str, values: Array, length: int) -> Array:
    if values.shape != (length, 20) or values.dtype.kind not in "if" or not np.isfinite(values).all():
        raise ValueError(f"{name} is not {length} rows of 20 finite numbers")
    if name == "freq" and values.min() < 0:
        raise ValueError("freq has a negative value")
    if np.abs(values).max() > limits.LARGEST_VALUE:
        raise ValueError(f"{name} has a value above the limit of {limits.LARGEST_VALUE:g}")
    fits_a_byte = values.dtype.kind == "i" and np.abs(values).max() < 128
    return values.astype(np.int8) if fits_a_byte else values
