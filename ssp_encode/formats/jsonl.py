"""JSON lines, one chain per line, as `export` writes them."""

import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from ssp_encode._util.types import Array
from ssp_encode.dataset.origin import PROFILE_TRACKS, UNKNOWN_ORIGIN
from ssp_encode.dataset.target import check_reduction
from ssp_encode.formats.fasta import set_split
from ssp_encode.formats.letters import sequence_fault
from ssp_encode.formats.record import ReadOptions, Record
from ssp_encode.formats.source import Source

_OPENING = re.compile(r'\s*\{\s*"id"\s*:.*"sequence"\s*:')


def detect(source: Source) -> bool:
    return _OPENING.match(source.opening[0]) is not None


def read(source: Source, options: ReadOptions) -> Iterator[Record]:
    for number, line in source.numbered():
        record = Record(source.path, number)
        try:
            _fill(record, json.loads(line))
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
            record.refuse(f"not a chain in JSON ({error})")
        yield record


def _fill(record: Record, chain: Any) -> None:
    record.id = str(chain["id"])
    if chain.get("sequence") is not None:
        record.sequence = chain["sequence"].upper().encode()
        if fault := sequence_fault(record.sequence):
            raise ValueError(fault)
    if chain.get("states") is not None:
        record.labels = chain["states"].upper().encode()
        record.states = 8 if chain.get("eight_states") else 0
    if chain.get("reduction"):
        record.reduction = check_reduction(chain["reduction"])
    if chain.get("split"):
        set_split(record, chain["split"])
    record.breaks = tuple(map(int, chain.get("breaks", ())))
    names = [name for name in PROFILE_TRACKS if chain.get(name) is not None]
    record.tracks = {name: _track(name, np.array(chain[name]), len(record)) for name in names}
    record.origins = dict.fromkeys(names, UNKNOWN_ORIGIN)


def _track(name: str, values: Array, length: int) -> Array:
    if values.shape != (length, 20) or values.dtype.kind not in "if" or not np.isfinite(values).all():
        raise ValueError(f"{name} is not {length} rows of 20 finite numbers")
    if name == "freq" and values.min() < 0:
        raise ValueError("freq has a negative value")
    fits_a_byte = values.dtype.kind == "i" and np.abs(values).max() < 128
    return values.astype(np.int8) if fits_a_byte else values
