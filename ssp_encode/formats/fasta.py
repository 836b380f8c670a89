"""FASTA sequences, with the attributes that FLIP and biotrainer put in headers."""

import re
from collections.abc import Iterator

from ssp_encode.dataset.alphabet import RESIDUE_LETTERS
from ssp_encode.formats.record import ReadOptions, Record
from ssp_encode.formats.source import Source

_ATTRIBUTE = re.compile(r"\s(SET|VALIDATION|TARGET|MASK)=(\S*)")
_SETS = {
    "train": "train",
    "val": "validation",
    "valid": "validation",
    "validation": "validation",
    "test": "test",
    "pred": None,
}


def detect(source: Source) -> bool:
    return bool(source.entries.headers)


def read(source: Source, options: ReadOptions) -> Iterator[Record]:
    entries = source.entries
    all_are_residues = not entries.text.translate(None, RESIDUE_LETTERS)  # one check serves the whole file
    for record, letters in zip(headed_records(source), entries.letters, strict=True):
        record.sequence = letters.upper().removesuffix(b"*")
        yield record if all_are_residues and record.sequence else record.with_sequence(record.sequence)


def headed_records(source: Source) -> list[Record]:
    """Make a record of each header, with its id and attributes."""
    entries = source.entries
    records = [
        Record(source.path, line, name or None) for line, name in zip(entries.lines, entries.ids, strict=True)
    ]
    for record, header in zip(records, entries.headers, strict=True):
        if "=" in header and (attributes := dict(_ATTRIBUTE.findall(header))):
            _apply(record, attributes)
        if record.id is None and len(records) > 1:
            record.refuse("the header has no id")
    return records


def set_split(record: Record, name: str) -> None:
    """Mark a record with the set that a file names."""
    record.split = _SETS.get(name.lower(), "test")
    if name.lower() not in _SETS:
        record.warnings += (f"in the set {name!r}, which is taken as a test set",)


def _apply(record: Record, attributes: dict[str, str]) -> None:
    if "SET" in attributes:
        set_split(record, attributes["SET"])
    validation = attributes.get("VALIDATION", "false").lower()
    if validation == "true" and record.split != "test":
        record.split = "validation"
    elif validation not in ("true", "false"):
        record.refuse(f"VALIDATION={attributes['VALIDATION']} is neither True nor False")
    if "TARGET" in attributes:
        record.labels = attributes["TARGET"].encode().upper()
    if "MASK" in attributes:
        record.mask = attributes["MASK"].encode()
