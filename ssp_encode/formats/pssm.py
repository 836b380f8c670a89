"""PSI-BLAST's ASCII PSSMs, in all three layouts."""

import re
from collections.abc import Iterator
from functools import cache

import numpy as np

from ssp_encode._util.types import Array
from ssp_encode.dataset.alphabet import AMINO_ACIDS, reordered
from ssp_encode.dataset.origin import PROFILE_TRACKS, Origin
from ssp_encode.formats.letters import sequence_fault
from ssp_encode.formats.record import ReadOptions, Record
from ssp_encode.formats.source import Source

_TITLE = b"Last position-specific scoring matrix"
_COLUMNS = re.compile(rb"^[ \t]*[A-Z](?:[ \t]+[A-Z]){39}[ \t]*\n", re.MULTILINE)
_ROW = re.compile(r"\s*(\d+)\s+([A-Za-z*])\s(.*)")
_NUMBER = re.compile(r"-?\d*\.\d*(?:e[-+]?\d+)?|-?inf|-?nan|-?\d+|\S")
_FOOTER = re.compile(r"\s*(K\s+Lambda|Standard|PSI)")
_ORIGINS = dict.fromkeys(PROFILE_TRACKS, Origin("psiblast"))
_ORDER = AMINO_ACIDS.encode() * 2
_PREFIX, _FAST_ROWS = 9, 9999
_HASH, _SHIFT = np.uint32(0x9E3779B1), np.uint32(18)


def detect(source: Source) -> bool:
    head = source.head[:600]
    return _TITLE in head or _COLUMNS.search(head) is not None


def read(source: Source, options: ReadOptions) -> Iterator[Record]:
    data = source.data
    header = _COLUMNS.search(data, 0, 2000)
    order = header[0].translate(None, b" \t\n") if header else b""
    if header is None or (
        order != _ORDER and sorted(order[:20]) + sorted(order[20:]) != sorted(_ORDER[:20]) * 2
    ):
        raise source.error(
            3, "the header of 40 amino-acid columns is missing or damaged; the PSSM may be truncated"
        )
    sequence, values = _fixed_width(data, header) or _any_width(source, data.count(b"\n", 0, header.end()))
    if sequence.endswith(b"*"):  # FASTA readers drop a final stop, and psiblast does not
        sequence, values = sequence[:-1], values[:-1]
    if fault := sequence_fault(sequence):
        raise source.error(None, fault)
    scores, percentages = values[:, :20], values[:, 20:]
    if order != _ORDER:
        scores, percentages = (
            reordered(scores, order[:20].decode()),
            reordered(percentages, order[20:].decode()),
        )
    tracks = {"pssm": scores.copy(), "freq": percentages.astype(np.uint8)}
    record = Record(source.path, sequence=sequence, tracks=tracks, origins=_ORIGINS)
    if bytes(20) in tracks["freq"].tobytes() and (tracks["freq"].view("V20") == np.void(20)).any():
        record.warnings += (
            "with PSSM rows whose percentages are all zero; there `freq` is the residue's one-hot",
        )
    if b"Lambda" not in data[-2000:]:
        record.warnings += ("whose PSSM lacks its footer, and may be truncated",)
        record.hint = "the PSSM lacks its footer, so it is probably truncated"
    yield record


@cache
def _tables() -> tuple[Array, Array, bytes]:
    """Return a hash table from a field's four bytes to its value, and the row numbers as they are printed."""
    values = np.arange(-99, 128)
    fields = np.frombuffer(b"".join(b"%4d" % value for value in values), "<u4")
    keys, numbers = np.full(1 << 14, fields[0]), np.zeros(1 << 14, np.int8)
    keys[fields * _HASH >> _SHIFT], numbers[fields * _HASH >> _SHIFT] = fields, values
    return keys, numbers, b"".join(b"%5d " % row for row in range(1, _FAST_ROWS + 1))


def _fixed_width(data: bytes, header: re.Match[bytes]) -> tuple[bytes, Array] | None:
    """Read a PSSM whose every field is in its place, by table look-up; None for any other."""
    width = 4 if b"A   R" in header[0][:20] else 3
    percentages = _PREFIX + 20 * width + 1
    end, start = percentages + 80, header.end()
    stop = data.find(b"\n\n", start) + 1
    if not stop or len(data) - stop > 400 or not _FOOTER.match(data[stop : stop + 60].decode("latin-1")):
        return None
    body, stride = data[start:stop], data.index(b"\n", start) + 1 - start
    rows = len(body) // stride
    if len(body) % stride or body[stride - 1 :: stride].count(b"\n") != rows or stride <= end:
        lines = body[:-1].split(b"\n")
        body, stride, rows = np.array(lines, f"S{end + 1}").tobytes(), end + 1, len(lines)
    keys, numbers, numbering = _tables()
    blanks = b"".join(body[column::stride] for column in (7, 8, percentages - 1, end))
    if blanks.strip(b" ") or np.ndarray(rows, "V6", body, 0, (stride,)).tobytes() != numbering[: 6 * rows]:
        return None
    fields = np.empty((rows, 40), "<u4")
    scores = np.ndarray((rows, 20), "<u4", body, _PREFIX + width - 4, (stride, width))
    fields[:, :20] = scores if width == 4 else scores & 0xFFFFFF00 | ord(" ")
    fields[:, 20:] = np.ndarray((rows, 20), "<u4", body, percentages, (stride, 4))
    slots = (fields * _HASH >> _SHIFT).astype(np.intp)
    values = numbers.take(slots)
    if keys.take(slots).tobytes() != fields.tobytes() or values[:, 20:].view(np.uint8).max() > 100:
        return None
    return body[6::stride].upper(), values


def _any_width(source: Source, header_lines: int) -> tuple[bytes, Array]:
    """Read row by row, whatever the spacing, and say what is wrong with a bad row."""
    letters, rows, ended = [], list[list[int]](), False
    for number, line in source.numbered():
        if number <= header_lines:
            continue
        match = _ROW.match(line)
        if ended and (match or _TITLE.decode() in line):
            raise source.error(number, "another PSSM follows the first; keep one to a file")
        if ended or _FOOTER.match(line) or "K Lambda".startswith(" ".join(line.split())):
            ended = True
            continue
        fields = _NUMBER.findall(match[3]) if match else []
        whole = next(
            (at for at, field in enumerate(fields) if not field.lstrip("-").isdecimal()), len(fields)
        )
        cut = number == len(source.lines) and len(fields) == 40  # the last number may have lost digits
        if match is None or whole < 40 or cut:
            raise source.error(
                number,
                f"row {len(rows) + 1} has {whole - cut} of its 40 numbers; the PSSM is truncated or damaged",
            )
        if len(fields) > 42 or (whole > 40 and whole < len(fields)):
            raise source.error(number, f"row {len(rows) + 1} has more than its 40 numbers")
        if int(match[1]) != len(rows) + 1:
            raise source.error(
                number, f"row {match[1]} follows row {len(rows)}; rows are missing or repeated"
            )
        row = [int(field) for field in fields[:40]]
        if max(map(abs, row)) > 127 or not 0 <= min(row[20:]) <= max(row[20:]) <= 100:
            raise source.error(number, "a score is beyond ±127, or a percentage is not from 0 to 100")
        letters.append(match[2])
        rows.append(row)
    if not rows:
        raise source.error(header_lines, "no rows follow the header; the PSSM is truncated")
    return "".join(letters).upper().encode(), np.array(rows, np.int8)
