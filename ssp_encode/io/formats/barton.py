"""Files of ``key:value`` lines from the Barton group: the CB513 and RS126 sets, and JPred's predictions."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ssp_encode.dataset.alphabet import sequence_fault
from ssp_encode.dataset.origin import PROFILE_TRACKS
from ssp_encode.dataset.record import ReadOptions, Record
from ssp_encode.io.formats.profiles import set_alignment
from ssp_encode.io.formats.source import Source

_OPENING = re.compile(r"[^\s:]+:\S")
_BARTON = re.compile(rb"^(RES|OrigSeq):", re.MULTILINE)
_JPRED = re.compile(rb"^jnetpred:", re.MULTILINE)
_ALIGNED = re.compile(r"align\d+|seq_.*")


def detect_barton(source: Source) -> bool:
    return bool(_OPENING.match(source.opening[0]) and _BARTON.search(source.data))


def detect_jpred(source: Source) -> bool:
    return bool(_OPENING.match(source.opening[0]) and _JPRED.search(source.data))


class _Row(NamedTuple):
    line: int
    key: str
    value: str  # its items may be separated by commas

    @property
    def letters(self) -> bytes:
        return self.value.replace(",", "").upper().encode()


def _rows(source: Source) -> list[_Row]:
    rows = []
    for number, line in source.numbered():
        key, _, value = line.rpartition(":")
        rows.append(_Row(number, key, value.rstrip().removesuffix(",")))
    return rows


def _only(source: Source, rows: Sequence[_Row], key: str) -> _Row:
    found = [row for row in rows if row.key == key]
    if len(found) != 1:
        raise source.error(None, f"expected one {key} line, found {len(found)}")
    return found[0]


def read_barton(source: Source, options: ReadOptions) -> Iterator[Record]:
    """Read CB513's layout, which has eight states, or RS126's, which has three."""
    rows = _rows(source)
    is_cb513 = any(row.key == "RES" for row in rows)
    residues = _only(source, rows, "RES" if is_cb513 else "OrigSeq")
    labels = _only(source, rows, "DSSP" if is_cb513 else "dssp")
    sequence = residues.letters
    if fault := sequence_fault(sequence):
        raise source.error(residues.line, fault)
    if len(sequence) != len(labels.letters):
        raise source.error(
            labels.line,
            f"{residues.key} (line {residues.line}) has {len(sequence)} residues "
            f"but {labels.key} (line {labels.line}) has {len(labels.letters)} labels",
        )
    record = Record(
        source.path, labels.line, sequence=sequence, labels=labels.letters, states=8 if is_cb513 else 3
    )
    aligned = [row.letters for row in rows if _ALIGNED.fullmatch(row.key)]
    yield _with_profile(record, sequence, aligned) if aligned else record


def _with_profile(record: Record, sequence: bytes, aligned: list[bytes]) -> Record:
    if any(len(row) != len(sequence) for row in aligned):
        record.stand_ins = PROFILE_TRACKS
        record.warnings = (
            "whose alignment rows differ in length from the sequence; each gets a one-hot profile",
        )
        return set_alignment(record, [sequence])
    if sequence in aligned:
        aligned.remove(sequence)
    return set_alignment(record, [sequence, *aligned])


def read_jpred(source: Source, options: ReadOptions) -> Iterator[Record]:
    rows = _rows(source)
    prediction = _only(source, rows, "jnetpred")
    labels = prediction.letters
    for row in rows:
        count = row.value.count(",") + 1
        if row.key.startswith(("JNETCONF", "JNETPROP")) and count != len(labels):
            raise source.error(row.line, f"{row.key} has {count} values, but jnetpred has {len(labels)}")
    query = next((row.letters for row in rows if row.key.startswith("align1;")), None)
    if query is not None and (fault := sequence_fault(query)):
        raise source.error(None, f"align1: {fault}")
    yield Record(source.path, prediction.line, sequence=query, labels=labels, states=3, predicted=True)
