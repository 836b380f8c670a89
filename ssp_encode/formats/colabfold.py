"""What ColabFold and MMseqs2 add to a3m: a complex's chains side by side, and several queries in one file."""

import re
import string
from collections.abc import Iterator, Sequence
from itertools import accumulate

from ssp_encode.formats.rows import Row
from ssp_encode.formats.source import Source

_SIZES = re.compile(r"#(\d{1,9}(?:,\d{1,9})*)\s+(\d{1,9}(?:,\d{1,9})*)\s*")
_QUERY = re.compile(r"1\d\d")


def is_placeholder(name: str) -> bool:
    """Tell whether a query has the name that it has in every job."""
    return _QUERY.fullmatch(name) is not None


def is_headed(source: Source) -> bool:
    return _SIZES.fullmatch(source.opening[0]) is not None


def chain_name(number: int) -> str:
    """Name a complex's chains A, B, C ..., as its models do."""
    return string.ascii_uppercase[number] if number < len(string.ascii_uppercase) else str(number + 1)


def complex_chains(source: Source, rows: Sequence[Row]) -> Iterator[tuple[str, list[Row]]]:
    """Cut rows without insertions into each distinct chain's alignment, its query first."""
    sizes = _SIZES.fullmatch(source.opening[0])
    assert sizes is not None
    lengths, copies = ([int(number) for number in part.split(",")] for part in sizes.groups())
    if len(lengths) != len(copies):
        raise source.error(1, f"there are {len(lengths)} lengths but {len(copies)} numbers of copies")
    for row in rows:
        if len(row.letters) != sum(lengths):
            cause = f"row {row.name} has {len(row.letters)} columns, but the first line gives {sum(lengths)}"
            raise source.error(row.line, cause)
    places = zip(accumulate(lengths), lengths, accumulate(copies, initial=0), strict=False)
    for stop, length, earlier_chains in places:
        parts = [row._replace(letters=row.letters[stop - length : stop]) for row in rows]
        parts = [row for row in parts if row.letters.strip(b"-")]
        if not parts or b"-" in parts[0].letters:
            raise source.error(None, f"chain {chain_name(earlier_chains)} has no query without gaps")
        yield chain_name(earlier_chains), without_repeated_query(parts)


def by_query(source: Source, rows: Sequence[Row]) -> list[list[Row]]:
    """Part the alignments that follow each other. Those of one query, from several databases, are joined."""
    after_nul = _lines_after_nul(source)
    are_numbered = is_placeholder(rows[0].name) and not all(is_placeholder(row.name) for row in rows)
    are_numbered |= is_placeholder(rows[0].name) and source.has_ending({".a3m"})
    alignments: dict[tuple[str, bytes], list[Row]] = {}
    current: list[Row] = []
    for row in rows:
        is_query = (
            are_numbered and is_placeholder(row.name) and row.letters.isalpha() and row.letters.isupper()
        )
        if not current or is_query or row.line in after_nul:
            current = alignments.setdefault((row.name, row.letters), [])
        current.append(row)
    return [without_repeated_query(alignment) for alignment in alignments.values()]


def without_repeated_query(rows: Sequence[Row]) -> list[Row]:
    query = rows[0]
    return [
        query,
        *(row for row in rows[1:] if not (is_placeholder(row.name) and row.letters == query.letters)),
    ]


def _lines_after_nul(source: Source) -> set[int]:
    if b"\0" not in source.data:
        return set()
    lines = set()
    line = 1
    start = 0
    for found in re.finditer(rb"\0[\s\0]*>", source.data):
        line += source.data.count(b"\n", start, found.end())
        start = found.end()
        lines.add(line)
    return lines
