"""HH-suite's .hhm profiles, which have only frequencies, and PSIPRED's .mtx, which have only log-odds."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode.dataset.alphabet import AMINO_ACIDS, reordered, sequence_fault
from ssp_encode.dataset.origin import Origin
from ssp_encode.dataset.profiles import DERIVED, alignment_frequencies, frequencies, log_odds
from ssp_encode.dataset.record import ReadOptions, Record
from ssp_encode.io.formats.source import Source

_MTX_ORDER = "-ABCDEFGHIKLMNPQRSTVWXYZU*OJ"
_MTX_HEADER_LINES = 14
_MTX_UNUSED = -32768
_MTX_OPENING = re.compile(r"\s*\d{1,9}\s*\n\s*[A-Za-z*]+\s*\n\s*-?\d")


# Profiles that come without log-odds, here and in alignments


def set_frequencies(record: Record, weights: Array, program: str) -> Record:
    """Give a record, which has its sequence, the tracks ``freq`` and ``pssm``."""
    profile = frequencies(weights, np.frombuffer(record.sequence or b"", np.uint8))
    record.tracks = {"pssm": log_odds(profile).astype(np.float32), "freq": profile.astype(np.float32)}
    record.origins = {"pssm": Origin(program, log_odds=DERIVED), "freq": Origin(program)}
    return record


def set_alignment(record: Record, rows: Sequence[bytes]) -> Record:
    """Give a record the profile of upper-case rows that are as long as its sequence, the query first."""
    aligned = np.frombuffer(b"".join(rows), np.uint8).reshape(len(rows), -1)
    return set_frequencies(record, alignment_frequencies(aligned), "alignment")


# HH-suite


def detect_hhm(source: Source) -> bool:
    return source.opening[0].startswith("HHsearch")


def read_hhm(source: Source, options: ReadOptions) -> Iterator[Record]:
    lines = ((number, line.replace("\0", "").split()) for number, line in source.numbered())
    header: dict[str, list[str]] = {}
    for number, fields in lines:
        if fields[:1] == ["HMM"] and len(fields) > 1:
            yield _hhm_profile(source, number, header, "".join(fields[1:]), lines)
            header = {}
        elif fields:
            header.setdefault(fields[0], fields[1:])
    if header:
        raise source.error(None, "no line starts with HMM, so the file is probably truncated")


def _hhm_profile(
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


# PSIPRED


def detect_mtx(source: Source) -> bool:
    return _MTX_OPENING.match("\n".join(source.opening[:3])) is not None


def read_mtx(source: Source, options: ReadOptions) -> Iterator[Record]:
    lines = list(source.numbered())
    (_, length_text), (sequence_line, sequence_text) = lines[:2]
    length = int(length_text)
    sequence = sequence_text.strip().upper().encode()
    rows = []
    for number, line in lines[_MTX_HEADER_LINES:]:
        fields = line.split()
        if len(fields) not in (26, 28) or not all(re.fullmatch(r"-?\d{1,5}", field) for field in fields):
            raise source.error(number, f"expected 28 whole numbers, found {len(fields)} fields")
        rows.append([int(field) for field in fields[:26]])
    if not length == len(sequence) == len(rows):
        raise source.error(
            1, f"the length is {length}, but the file has {len(sequence)} residues and {len(rows)} rows"
        )
    if fault := sequence_fault(sequence):
        raise source.error(sequence_line, fault)
    scores = reordered(np.array(rows), _MTX_ORDER)
    scores = np.where(scores == _MTX_UNUSED, -100, scores) / 100  # as psiblast scores an unknown residue
    origin = Origin("psiblast", log_odds="from .mtx, divided by 100")
    yield Record(source.path, sequence=sequence, tracks={"pssm": scores}, origins={"pssm": origin})
