"""HH-suite's .hhm profiles."""

from collections.abc import Iterator

import numpy as np

from ssp_encode.dataset.alphabet import AMINO_ACIDS, reordered
from ssp_encode.formats.letters import sequence_fault
from ssp_encode.formats.profile_records import set_frequencies
from ssp_encode.formats.record import ReadOptions, Record
from ssp_encode.formats.source import Source


def detect(source: Source) -> bool:
    return source.opening[0].startswith("HHsearch")


def read(source: Source, options: ReadOptions) -> Iterator[Record]:
    lines = ((number, line.replace("\0", "").split()) for number, line in source.numbered())
    header: dict[str, list[str]] = {}
    for number, fields in lines:
        if fields[:1] == ["HMM"] and len(fields) > 1:
            yield _profile(source, number, header, "".join(fields[1:]), lines)
            header = {}
        elif fields:
            header.setdefault(fields[0], fields[1:])
    if header:
        raise source.error(None, "no line starts with HMM, so the file is probably truncated")


def _profile(
    source: Source,
    start: int,
    header: dict[str, list[str]],
    order: str,
    lines: Iterator[tuple[int, list[str]]],
) -> Record:
    if sorted(order) != sorted(AMINO_ACIDS):
        raise source.error(start, "the HMM line does not name the twenty amino acids")
    letters, rows = [], []
    for at, (number, fields) in enumerate(lines):
        if fields == ["//"]:
            break
        if at < 2 or at % 2:  # headings, and each residue's transitions
            continue
        if (
            len(fields) != 23
            or len(fields[0]) != 1
            or not all(f == "*" or (f.isdecimal() and len(f) < 9) for f in fields[1:])
        ):
            raise source.error(
                number,
                f"expected a residue, its number, 20 emissions and a column; found {len(fields)} fields",
            )
        letters.append(fields[0])
        rows.append([0.0 if field == "*" else 2 ** (-int(field) / 1000) for field in fields[2:22]])
        if abs(sum(rows[-1]) - 1) > 0.05 and any(rows[-1]):
            raise source.error(number, f"the emissions sum to {sum(rows[-1]):.2f}, not 1")
    else:
        raise source.error(
            None, f"the file ends after {len(rows)} residues without its closing //; it is truncated"
        )
    length = (header.get("LENG") or ["missing"])[0]
    if length != str(len(rows)):
        raise source.error(start, f"LENG is {length}, but {len(rows)} rows follow")
    record = Record(
        source.path, start, (header.get("NAME") or [""])[0] or None, "".join(letters).upper().encode()
    )
    if fault := sequence_fault(record.sequence or b""):
        return record.refuse(fault)
    return set_frequencies(record, reordered(np.array(rows), order), "hhsuite")
