"""Stockholm alignments."""

from collections.abc import Iterator

from ssp_encode.formats.alignment import Row, from_rows
from ssp_encode.formats.record import ReadOptions, Record
from ssp_encode.formats.source import Source


def detect(source: Source) -> bool:
    return source.opening[0].startswith("# STOCKHOLM")


def read(source: Source, options: ReadOptions) -> Iterator[Record]:
    blocks: dict[str, tuple[int, list[str]]] = {}
    lines = source.numbered()
    for number, line in lines:
        if line.strip() == "//":
            break
        if not line.startswith("#"):
            if len(fields := line.split()) != 2:
                raise source.error(
                    number, f"expected a name and a row of the alignment, found {len(fields)} fields"
                )
            blocks.setdefault(fields[0], (number, []))[1].append(fields[1])
    else:
        raise source.error(None, "the closing // is missing, so the file is probably truncated")
    record = from_rows(
        source, [Row(line, name, "".join(parts).encode()) for name, (line, parts) in blocks.items()], options
    )
    if next(lines, None):
        record.warnings = ("from Stockholm files that hold further alignments, which are not read",)
    yield record
