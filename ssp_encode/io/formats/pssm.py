"""PSI-BLAST's ASCII PSSMs, in all three layouts."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode.dataset.alphabet import AMINO_ACIDS, reordered, sequence_fault
from ssp_encode.dataset.origin import PROFILE_TRACKS, Origin
from ssp_encode.dataset.record import ReadOptions, Record
from ssp_encode.io.formats.source import Source

_TITLE = b"Last position-specific scoring matrix"
_COLUMNS = re.compile(rb"^[ \t]*[A-Z](?:[ \t]+[A-Z]){39}[ \t]*\n", re.MULTILINE)
_ROW = re.compile(r"\s*(\d+)\s+([A-Za-z*])\s(.*)")
_NUMBER = re.compile(r"-?\d*\.\d*(?:e[-+]?\d+)?|-?inf|-?nan|-?\d+|\S")
_FOOTER = re.compile(r"\s*(K\s+Lambda|Standard|PSI)")
_ORIGINS = dict.fromkeys(PROFILE_TRACKS, Origin("psiblast"))
_ORDER = AMINO_ACIDS.encode() * 2
_HEADER_BYTES = 2000  # the header ends within so many
_FOOTER_BYTES = 400  # and the footer is no longer than this
_ROW_PREFIX = 9  # bytes: the row's number and its residue
_MOST_FAST_ROWS = 9999
# A multiplicative hash that gives each printed value from −99 to 127 a slot of its own.
_HASH = np.uint32(0x9E3779B1)
_SHIFT = np.uint32(18)


class _Rows(NamedTuple):
    sequence: bytes
    values: Array  # (residues, 40): the log-odds, then the percentages


class _LookUp(NamedTuple):
    """A hash table from a field's four bytes to its value, and the rows' numbers as they are printed."""

    fields: Array
    values: Array
    numbering: bytes


def detect_pssm(source: Source) -> bool:
    head = source.head[:600]
    return _TITLE in head or _COLUMNS.search(head) is not None


def read_pssm(source: Source, options: ReadOptions) -> Iterator[Record]:
    data = source.data
    header = _COLUMNS.search(data, 0, _HEADER_BYTES)
    order = header[0].translate(None, b" \t\n") if header else b""
    if header is None or not _names_all_twice(order):
        raise source.error(
            3, "the header of 40 amino-acid columns is missing or damaged; the PSSM may be truncated"
        )
    sequence, values = _fixed_width(data, header) or _any_width(source, data.count(b"\n", 0, header.end()))
    if sequence.endswith(b"*"):  # FASTA readers drop a final stop, and psiblast does not
        sequence = sequence[:-1]
        values = values[:-1]
    if fault := sequence_fault(sequence):
        raise source.error(None, fault)
    scores = values[:, :20]
    percentages = values[:, 20:]
    if order != _ORDER:
        scores = reordered(scores, order[:20].decode())
        percentages = reordered(percentages, order[20:].decode())
    tracks = {"pssm": scores.copy(), "freq": percentages.astype(np.uint8, order="C")}
    record = Record(source.path, sequence=sequence, tracks=tracks, origins=_ORIGINS)
    if _has_empty_row(tracks["freq"]):
        record.warnings += (
            "with PSSM rows whose percentages are all zero; there `freq` is the residue's one-hot",
        )
    if b"Lambda" not in data[-2000:]:
        record.warnings += ("whose PSSM lacks its footer, and may be truncated",)
        record.hint = "the PSSM lacks its footer, so it is probably truncated"
    yield record


def _names_all_twice(order: bytes) -> bool:
    return order == _ORDER or sorted(order[:20]) == sorted(order[20:]) == sorted(_ORDER[:20])


def _has_empty_row(percentages: Array) -> bool:
    """Seen as a string, a row of zeros is empty. That is several times faster than ``any`` along the rows."""
    return int(np.count_nonzero(percentages.view("S20"))) < len(percentages)


@cache
def _look_up() -> _LookUp:
    values = np.arange(-99, 128)
    printed = np.frombuffer(b"".join(b"%4d" % value for value in values), "<u4")
    numbering = b"".join(b"%5d " % row for row in range(1, _MOST_FAST_ROWS + 1))
    table = _LookUp(np.full(1 << 14, printed[0]), np.zeros(1 << 14, np.int8), numbering)
    slots = printed * _HASH >> _SHIFT
    table.fields[slots] = printed
    table.values[slots] = values
    return table


def _fixed_width(data: bytes, header: re.Match[bytes]) -> _Rows | None:
    """Read a PSSM whose every field is in its place, by table look-up; None for any other."""
    score_width = 4 if b"A   R" in header[0][:20] else 3
    percentages_start = _ROW_PREFIX + 20 * score_width + 1
    numbers_end = percentages_start + 80

    # The rows lie between the header and the empty line above the footer.
    start = header.end()
    stop = data.find(b"\n\n", max(start, len(data) - _FOOTER_BYTES)) + 1
    if not stop or not _FOOTER.match(data[stop : stop + 60].decode("latin-1")):
        return None
    body = data[start:stop]
    stride = data.index(b"\n", start) + 1 - start
    rows, excess = divmod(len(body), stride)
    if excess or body[stride - 1 :: stride].count(b"\n") != rows or stride <= numbers_end:
        lines = body[:-1].split(b"\n")  # they differ in length after the numbers, so cut them there
        stride = numbers_end + 1
        rows = len(lines)
        body = np.array(lines, f"S{stride}").tobytes()

    table = _look_up()
    blanks = b"".join(body[column::stride] for column in (7, 8, percentages_start - 1, numbers_end))
    numbering = np.ndarray(rows, "V6", body, 0, (stride,)).tobytes()
    if blanks.strip(b" ") or numbering != table.numbering[: 6 * rows]:
        return None

    # Each field is read as four bytes. A score of three takes a blank for the byte before it.
    fields = np.empty((rows, 40), "<u4")
    fields[:, :20] = np.ndarray((rows, 20), "<u4", body, _ROW_PREFIX + score_width - 4, (stride, score_width))
    if score_width == 3:
        fields.view(np.uint8)[:, :80:4] = ord(" ")
    fields[:, 20:] = np.ndarray((rows, 20), "<u4", body, percentages_start, (stride, 4))
    hashes = fields * _HASH
    hashes >>= _SHIFT
    slots = hashes.astype(np.intp)
    values = table.values.take(slots)
    if table.fields.take(slots).tobytes() != fields.tobytes() or values[:, 20:].view(np.uint8).max() > 100:
        return None
    return _Rows(body[6::stride].upper(), values)


def _any_width(source: Source, header_lines: int) -> _Rows:
    """Read row by row, whatever the spacing, and say what is wrong with a bad row."""
    letters = []
    rows: list[list[int]] = []
    in_footer = False
    for number, line in source.numbered():
        if number <= header_lines:
            continue
        if in_footer and (_ROW.match(line) or _TITLE.decode() in line):
            raise source.error(number, "another PSSM follows the first; keep one per file")
        is_cut_footer = "K Lambda".startswith(" ".join(line.split()))
        in_footer = in_footer or is_cut_footer or _FOOTER.match(line) is not None
        if not in_footer:
            letter, row = _row(source, number, line, len(rows) + 1)
            letters.append(letter)
            rows.append(row)
    if not rows:
        raise source.error(header_lines, "no rows follow the header; the PSSM is truncated")
    return _Rows("".join(letters).upper().encode(), np.array(rows, np.int8))


def _row(source: Source, number: int, line: str, expected: int) -> tuple[str, list[int]]:
    """Return the residue and the 40 whole numbers of the row that is expected on this line."""
    match = _ROW.match(line)
    fields = _NUMBER.findall(match[3]) if match else []
    whole = len(list(takewhile(lambda field: field.lstrip("-").isdecimal(), fields)))
    if number == len(source.lines) and len(fields) == 40:  # the last number may have lost digits
        whole -= 1
    if match is None or whole < 40:
        raise source.error(
            number, f"row {expected} has {whole} of its 40 numbers; the PSSM is truncated or damaged"
        )
    if len(fields) > 42 or 40 < whole < len(fields):
        raise source.error(number, f"row {expected} has more than its 40 numbers")
    if int(match[1]) != expected:
        raise source.error(number, f"row {match[1]} follows row {expected - 1}; rows are missing or repeated")
    values = [int(field) for field in fields[:40]]
    if max(map(abs, values)) > 127 or not 0 <= min(values[20:]) <= max(values[20:]) <= 100:
        raise source.error(number, "a score is beyond ±127, or a percentage is not from 0 to 100")
    return match[2], values
