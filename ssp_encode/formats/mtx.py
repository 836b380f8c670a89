"""PSIPRED's .mtx profiles: log-odds only."""

import re
from collections.abc import Iterator

import numpy as np

from ssp_encode.dataset.alphabet import reordered, sequence_fault
from ssp_encode.dataset.origin import Origin
from ssp_encode.dataset.record import ReadOptions, Record
from ssp_encode.formats.source import Source

_ORDER = "-ABCDEFGHIKLMNPQRSTVWXYZU*OJ"
_HEADER_LINES = 14
_UNUSED = -32768
_OPENING = re.compile(r"\s*\d{1,9}\s*\n\s*[A-Za-z*]+\s*\n\s*-?\d")


def detect(source: Source) -> bool:
    return _OPENING.match("\n".join(source.opening[:3])) is not None


def read(source: Source, options: ReadOptions) -> Iterator[Record]:
    lines = list(source.numbered())
    (_, length_text), (sequence_line, sequence_text) = lines[:2]
    length = int(length_text)
    sequence = sequence_text.strip().upper().encode()
    rows = []
    for number, line in lines[_HEADER_LINES:]:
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
    scores = reordered(np.array(rows), _ORDER)
    scores = np.where(scores == _UNUSED, -100, scores) / 100  # as psiblast scores an unknown residue
    origin = Origin("psiblast", log_odds="from .mtx, divided by 100")
    yield Record(source.path, sequence=sequence, tracks={"pssm": scores}, origins={"pssm": origin})
