"""Files of ``key:value`` lines from the Barton group: the CB513 and RS126 sets, and JPred's predictions."""

import re
from collections.abc import Iterator

from ssp_encode.formats.letters import sequence_fault
from ssp_encode.formats.profile_records import set_alignment
from ssp_encode.formats.record import ReadOptions, Record
from ssp_encode.formats.source import Source

_OPENING = re.compile(r"[^\s:]+:\S")
_BARTON = re.compile(rb"^(RES|OrigSeq):", re.MULTILINE)
_JPRED = re.compile(rb"^jnetpred:", re.MULTILINE)
_ALIGNED = re.compile(r"align\d+|seq_.*")


def detect_barton(source: Source) -> bool:
    return bool(_OPENING.match(source.opening[0]) and _BARTON.search(source.data))


def detect_jpred(source: Source) -> bool:
    return bool(_OPENING.match(source.opening[0]) and _JPRED.search(source.data))


def _rows(source: Source) -> Iterator[tuple[int, str, str]]:
    for number, line in source.numbered():
        key, _, value = line.rpartition(":")
        yield number, key, value.rstrip().removesuffix(",")


def _letters(value: str) -> bytes:
    return value.replace(",", "").upper().encode()


def read_barton(source: Source, options: ReadOptions) -> Iterator[Record]:
    listed = list(_rows(source))
    rows = {key: (number, _letters(value)) for number, key, value in listed}
    keys = ("RES", "DSSP") if "RES" in rows else ("OrigSeq", "dssp")
    for key in keys:
        if (count := sum(name == key for _, name, _ in listed)) != 1:
            raise source.error(None, f"expected one {key} line, found {count}")
    (line, sequence), (label_line, labels) = (rows[key] for key in keys)
    if fault := sequence_fault(sequence):
        raise source.error(line, fault)
    if len(sequence) != len(labels):
        cause = (
            f"{keys[0]} (line {line}) has {len(sequence)} residues but {keys[1]} "
            f"(line {label_line}) has {len(labels)} labels"
        )
        raise source.error(label_line, cause)
    record = Record(source.path, label_line, None, sequence, labels, states=8 if "RES" in rows else 3)
    aligned = [_letters(value) for _, key, value in listed if _ALIGNED.fullmatch(key)]
    if any(len(row) != len(sequence) for row in aligned):
        aligned, record.stand_ins = [sequence], ("pssm", "freq")
        record.warnings = (
            "whose alignment rows differ in length from the sequence; each gets a one-hot profile",
        )
    if sequence in aligned:
        aligned.remove(sequence)
    elif not aligned:
        yield record
        return
    yield set_alignment(record, [sequence, *aligned])


def read_jpred(source: Source, options: ReadOptions) -> Iterator[Record]:
    rows = list(_rows(source))
    found = [(number, _letters(value)) for number, key, value in rows if key == "jnetpred"]
    if len(found) != 1:
        raise source.error(None, f"expected one jnetpred line, found {len(found)}")
    line, labels = found[0]
    for number, key, value in rows:
        if key.startswith(("JNETCONF", "JNETPROP")) and value.count(",") + 1 != len(labels):
            raise source.error(
                number, f"{key} has {value.count(',') + 1} values, but jnetpred has {len(labels)}"
            )
    query = next((_letters(value) for _, key, value in rows if key.startswith("align1;")), None)
    if query is not None and (fault := sequence_fault(query)):
        raise source.error(None, f"align1: {fault}")
    yield Record(source.path, line, None, query, labels, states=3, predicted=True)
