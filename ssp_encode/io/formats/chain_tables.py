"""Chains with named fields: a row of a CSV table, or an object in JSON.

The tables are those of NetSurfP's and ProtTrans's test sets. The objects stand one on each line, as `export`
writes them, or all in one list, as TAPE's do.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ssp_encode import limits
from ssp_encode._util.arrays import Array
from ssp_encode._util.escaping import from_cell
from ssp_encode._util.types import Json
from ssp_encode.dataset.alphabet import are_labels, sequence_fault
from ssp_encode.dataset.declaration import tokens
from ssp_encode.dataset.origin import PROFILE_TRACKS, UNKNOWN_ORIGIN
from ssp_encode.dataset.record import ReadOptions, Record, joint_mask
from ssp_encode.dataset.target import REDUCTIONS
from ssp_encode.io.formats.delimited import (
    Header,
    ambiguous_prediction,
    find_header,
    prediction_name,
    rows_below,
)
from ssp_encode.io.formats.fasta import set_split
from ssp_encode.io.formats.labels import Blanks, are_numbers, digits, spell
from ssp_encode.io.formats.source import Source

# What each field may be called, in lower case.
_FIELD_NAMES = {
    "sequence": ("input", "sequence", "seq", "primary"),
    "dssp8": ("dssp8", "sst8", "ss8"),
    "dssp3": ("dssp3", "sst3", "ss3"),
    "states": ("states",),
    "labels": ("label", "labels", "dssp", "secondary_structure"),
    "target": ("target",),
    "id": ("id",),
    "chain_id": ("chain_id",),
    "pdb_id": ("pdb_id",),
    "chain_code": ("chain_code",),
    "disorder": ("disorder",),
    "cb513_mask": ("cb513_mask",),
    "resolved": ("resolved",),
    "valid_mask": ("valid_mask",),
    "mask": ("mask",),
    "split": ("split", "set"),
    "breaks": ("breaks",),
    "reduction": ("reduction",),
    "group": ("group",),
}
_LABEL_FIELDS = ("dssp8", "dssp3", "states", "labels")  # the first that a chain has is read
_TRUTH_FIELDS = (*_LABEL_FIELDS, "target")

_JSON_OPENING = re.compile(rb"\s*\[?\s*\{")
_SEQUENCE_KEY = re.compile(rb'"(?:%b)"\s*:' % "|".join(_FIELD_NAMES["sequence"]).encode(), re.IGNORECASE)
_BETWEEN_OBJECTS = re.compile(r"[\s,\[\]]*")
_JSON_FIELDS = {name: field for field, names in _FIELD_NAMES.items() for name in names}
_TAPE_ORDERS = {"dssp3": "HEC", "dssp8": "GHIBESTC"}
_MASK_FIELDS = ("disorder", "cb513_mask", "resolved", "valid_mask", "mask")  # in all, 1 means that it counts
_ID_FIELDS = ("id", "chain_id", "pdb_id", "chain_code")


# CSV


def _is_chain_header(names: list[str], more_names: Sequence[str] = ()) -> bool:
    """A column called label may hold one class for each chain, so it counts only for a declared target."""
    fields = {field for field, spellings in _FIELD_NAMES.items() if set(spellings).intersection(names)}
    is_named_clearly = {"dssp", "secondary_structure", *more_names}.intersection(names)
    return "sequence" in fields and bool(fields & {"dssp3", "dssp8"} or is_named_clearly)


def detect_chain_csv(source: Source) -> bool:
    return find_header([line[:10_000] for line in source.opening], _is_chain_header) is not None


def detect_target_csv(source: Source) -> bool:
    return find_header([line[:10_000] for line in source.opening], _is_target_header) is not None


def _is_target_header(names: list[str]) -> bool:
    return _is_chain_header(names, ("target", "label", "labels"))


def read_chain_csv(source: Source, options: ReadOptions) -> Iterator[Record]:
    header = find_header(source.lines, _is_target_header)
    if header is None:
        raise source.error(None, "the header row is too far down")
    columns = _columns(source, header)
    if options.target.of_predictions:
        columns = _with_prediction(source, header, columns)
    masked = []
    for row, (line, cells) in enumerate(rows_below(source, header), 1):
        fields = {field: cells[column] for field, column in columns.items() if cells[column]}
        fields |= {field: from_cell(fields[field]) for field in fields.keys() & {"id", "target"}}
        record = Record(source.path, line)
        _name_chain(record, fields, f"{source.stem}:{row}")
        yield _fill_from_fields(record, {"sequence": "", **fields}, options)
        if "disorder" in fields:
            masked.append(record)
    _check_disorder(source, masked)


def _columns(source: Source, header: Header) -> dict[str, int]:
    """Find the column of each field that the table has."""
    names = [name.lower() for name in header.names]
    columns = {}
    for field, spellings in _FIELD_NAMES.items():
        found = [column for column, name in enumerate(names) if name in spellings]
        if field == "labels" and ("dssp3" in columns or "dssp8" in columns):
            continue
        if len(found) > 1:
            alike = " and ".join(names[column] for column in found)
            raise source.error(header.line, f"the columns {alike} mean the same")
        if found:
            columns[field] = found[0]
    return columns


def _with_prediction(source: Source, header: Header, columns: dict[str, int]) -> dict[str, int]:
    """Put a column of predictions in place of the labels, which are then the truth that it stands beside."""
    if predicted := prediction_name(source, header.line, header.names):
        others = {field: column for field, column in columns.items() if field not in _TRUTH_FIELDS}
        return others | {"labels": header.names.index(predicted)}
    first = next((cells for _, cells in rows_below(source, header)), header.names)
    length = len(first[columns["sequence"]])
    unread = [
        name
        for column, name in enumerate(header.names)
        if column not in columns.values()
        and length > 1
        and length in (len(first[column]), len(tokens(first[column])))
    ]
    if unread:
        labels = next(columns[field] for field in _TRUTH_FIELDS if field in columns)
        raise source.error(header.line, ambiguous_prediction(header.names[labels], unread))
    return columns


# JSON


def detect_jsonl(source: Source) -> bool:
    """Other programs' settings may name a sequence too, but deeper down. A damaged first chain counts."""
    if not (_JSON_OPENING.match(source.head) and _SEQUENCE_KEY.search(source.head)):
        return False
    _, first = next(_objects(source))
    return not isinstance(first, dict) or any(_JSON_FIELDS.get(key.lower()) == "sequence" for key in first)


def read_jsonl(source: Source, options: ReadOptions) -> Iterator[Record]:
    masked = []
    for number, (line, chain) in enumerate(_objects(source), 1):
        record = Record(source.path, line)
        try:
            if not isinstance(chain, dict):
                raise ValueError(chain)
            chain = {key.lower(): value for key, value in chain.items()}
            _fill_from_json(
                record,
                _predicted_keys(source, line, chain) if options.target.of_predictions else chain,
                f"{source.stem}:{number}",
                options,
            )
        except (ValueError, TypeError, KeyError, RecursionError) as error:
            record.refuse(f"not a chain in JSON ({error})")
        yield record
        if not record.fault and "disorder" in chain:
            masked.append(record)
    _check_disorder(source, masked)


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


def _predicted_keys(source: Source, line: int, chain: Json) -> Json:
    """As `_with_prediction`, for one object."""
    predicted = prediction_name(
        source, line, (key for key, value in chain.items() if isinstance(value, str | list))
    )
    if predicted is None:
        return chain
    others = {key: value for key, value in chain.items() if _JSON_FIELDS.get(key) not in _TRUTH_FIELDS}
    return others | {"labels": chain[predicted]}


def _fill_from_json(record: Record, chain: Json, fallback_id: str, options: ReadOptions) -> None:
    fields = {
        _JSON_FIELDS[key]: _text(value, as_letters=_JSON_FIELDS[key] in _LABEL_FIELDS)
        for key, value in chain.items()
        if key in _JSON_FIELDS and value is not None
    }
    _name_chain(record, fields, str(chain.get("name") or fallback_id))
    if not any(key in chain for key in _FIELD_NAMES["sequence"]):
        raise ValueError("it has no sequence")
    if _fill_from_fields(record, fields, options).fault:
        return
    if chain.get("eight_states") and record.labels:
        record.states = 8
    record.predicted = chain.get("predicted") is True
    record.is_renamed = record.predicted
    if record.predicted and record.targets and chain.get("threshold") is not None:
        record.threshold = float(chain["threshold"])
        record.scores = np.array(chain["probabilities"], float).reshape(len(record), 2)[:, 1]
        if options.target.kind == "real":
            record.targets = {options.target.name: record.scores}
            record.scores = None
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
        fits = key not in _JSON_FIELDS and isinstance(value, str) and len(value) == len(record)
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


# The fields of one chain, in either format


def _name_chain(record: Record, fields: Mapping[str, str], fallback: str) -> None:
    """Take the id from its own field, or from a PDB entry and a chain, or else make one up."""
    entry = fields.get("pdb_id")
    chain = fields.get("chain_code") or fields.get("chain_id")
    is_joined = entry and chain and not chain.lower().startswith(entry.lower())
    record.id = fields.get("id") or (f"{entry}:{chain}" if is_joined else fields.get("chain_id"))
    record.has_made_up_id = record.id is None
    record.id = record.id or fallback


def _fill_from_fields(record: Record, fields: Mapping[str, str], options: ReadOptions) -> Record:
    """Give a record the fields that have a value, each as text."""
    for field, text in fields.items():
        if "..." in text and field not in _ID_FIELDS:
            return record.refuse(f"the {field} cell holds '...', left by a printed array; values are lost")
    if "sequence" in fields:
        record.sequence = "".join(fields["sequence"].split()).upper().encode()
        if fault := sequence_fault(record.sequence):
            return record.refuse(fault)
    fields = _without_target(record, fields, options)
    labels = {field: _labels(record, fields[field]) for field in _LABEL_FIELDS if field in fields}
    masks = {field: _flags(fields[field]) for field in _MASK_FIELDS if field in fields}
    for field, flags in masks.items():
        if flags.strip(b"01"):
            return record.refuse(f"the {field} cell holds something other than 0 and 1")
    for field, values in (labels | masks).items():
        if record.sequence and len(values) != len(record.sequence):
            hint = f"; {record.hint}" if record.hint else ""
            return record.refuse(
                f"the row has {len(record.sequence)} residues, but {field} has {len(values)} values{hint}"
            )
    record.labels = next(iter(labels.values()), None)
    record.states = 8 if "dssp8" in labels else 0
    record.mask = joint_mask(list(masks.values()))
    record.resolved = masks.pop("disorder", None) or masks.pop("resolved", None)
    record.evaluated = joint_mask(list(masks.values()))
    record.reduction = fields.get("reduction") if fields.get("reduction") in REDUCTIONS else None
    if "split" in fields:
        set_split(record, fields["split"])
    if group := re.fullmatch(r"(\d{1,18})(?:[.,]0+)?", fields.get("group", "")):
        record.group = (record.path, int(group[1]))
    record.breaks = tuple(map(int, fields.get("breaks", "").split()))
    return record


def _without_target(record: Record, fields: Mapping[str, str], options: ReadOptions) -> Mapping[str, str]:
    """Read a declared target from its own field, or else from the plain labels. Return the other fields."""
    field = "target" if "target" in fields else "labels"
    if options.target.reads_labels and field in fields:
        record.with_target(options.target, fields[field])
        return {name: text for name, text in fields.items() if name != field}
    if "target" in fields and fields.keys().isdisjoint(_LABEL_FIELDS):
        record.refuse("the chain has a target; read it with --target binary, classes or real")
    return fields


def _check_disorder(source: Source, records: Sequence[Record]) -> None:
    """NetSurfP's column called disorder has 1 for a resolved residue. Refuse one that means the opposite.

    Helices and strands lie in resolved residues. Where there are none to tell by, most residues are resolved.
    """
    sound = [record for record in records if record.resolved and not record.fault]
    is_resolved = np.frombuffer(b"".join(record.resolved or b"" for record in sound), np.uint8) == ord("1")
    labels = np.frombuffer(b"".join(record.labels or bytes(len(record)) for record in sound), np.uint8)
    is_structured = np.isin(labels, list(b"HE"))
    evidence = is_resolved[is_structured] if is_structured.any() else is_resolved
    if 2 * evidence.sum() < len(evidence):
        raise source.error(
            None,
            "the column disorder must have 1 for a resolved residue, as in NetSurfP's tables, but here it "
            "seems to have 1 for a disordered one; invert it and call it resolved, or to learn it call it "
            "target and give --target binary",
        )


def _labels(record: Record, text: str) -> bytes:
    if are_numbers(text):
        return digits(text)
    letters = text.upper().encode()
    if letters.startswith(b"["):  # a printed list
        return letters.translate(None, b"[]'\", ")
    Blanks.of(letters).set_labels(record, letters, len(record.sequence or b"") or None)
    return record.labels or b""


def _flags(text: str) -> bytes:
    return digits(text.lower().replace("true", "1").replace("false", "0"))
