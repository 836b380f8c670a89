"""Stockholm alignments."""

from collections import defaultdict
from collections.abc import Iterator

from ssp_encode.dataset.record import ReadOptions, Record
from ssp_encode.formats.rows import Row, from_rows
from ssp_encode.formats.source import Source


def detect(source: Source) -> bool:
    return source.opening[0].startswith("# STOCKHOLM")


def read(source: Source, options: ReadOptions) -> Iterator[Record]:
    first_lines: dict[str, int] = {}
    pieces = defaultdict(list)  # a row goes on in each block
    lines = source.numbered()
    for number, line in lines:
        if line.strip() == "//":
            break
        if line.startswith("#"):
            continue
        fields = line.split()
        if len(fields) != 2:
            raise source.error(
                number, f"expected a name and a row of the alignment, found {len(fields)} fields"
            )
        name, letters = fields
        first_lines.setdefault(name, number)
        pieces[name].append(letters)
    else:
        raise source.error(None, "the closing // is missing, so the file is probably truncated")
    rows = [Row(line, name, "".join(pieces[name]).encode()) for name, line in first_lines.items()]
    record = from_rows(source, rows, options)
    if next(lines, None):
        record.warnings = ("from Stockholm files that hold further alignments, which are not read",)
    yield record
