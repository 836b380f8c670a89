"""HH-suite's .hhm profiles."""

from collections.abc import Iterator

import numpy as np

from ssp_encode.dataset.alphabet import AMINO_ACIDS, reordered
from ssp_encode.dataset.record import ReadOptions, Record
from ssp_encode.formats.profile_records import set_frequencies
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
    """Read the rows that follow the HMM line, up to the closing //."""
    if sorted(order) != sorted(AMINO_ACIDS):
        raise source.error(start, "the HMM line does not name the twenty amino acids")
    letters = []
    rows = []
    for place, (number, fields) in enumerate(lines):
        if fields == ["//"]:
            break
        if place >= 2 and place % 2 == 0:  # the others are two headings, and each residue's transitions
            rows.append(_emissions(source, number, fields))
            letters.append(fields[0])
    else:
        raise source.error(
            None, f"the file ends after {len(rows)} residues without its closing //; it is truncated"
        )
    length = next(iter(header.get("LENG", ())), "missing")
    if length != str(len(rows)):
        raise source.error(start, f"LENG is {length}, but {len(rows)} rows follow")
    name = next(iter(header.get("NAME", ())), None)
    record = Record(source.path, start, name).with_sequence("".join(letters).upper().encode())
    return record if record.fault else set_frequencies(record, reordered(np.array(rows), order), "hhsuite")


def _emissions(source: Source, number: int, fields: list[str]) -> list[float]:
    """Turn a row's fields, each −1000 log₂ of a frequency or * for zero, into frequencies."""
    are_numbers = all(field == "*" or (field.isdecimal() and len(field) < 9) for field in fields[1:])
    if len(fields) != 23 or len(fields[0]) != 1 or not are_numbers:
        raise source.error(
            number, f"expected a residue, its number, 20 emissions and a column; found {len(fields)} fields"
        )
    emissions = [0.0 if field == "*" else 2 ** (-int(field) / 1000) for field in fields[2:22]]
    if abs(sum(emissions) - 1) > 0.05 and any(emissions):
        raise source.error(number, f"the emissions sum to {sum(emissions):.2f}, not 1")
    return emissions
