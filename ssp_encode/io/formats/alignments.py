"""Alignments, which become the profiles of their queries: aligned FASTA, a3m and Stockholm.

ColabFold and MMseqs2 add to a3m a complex's chains side by side, and several queries in one file.
"""

import operator
import re
import statistics
import string
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from ssp_encode import limits
from ssp_encode._util.messages import some
from ssp_encode.dataset.alphabet import RESIDUE_LETTERS, are_stops, stray
from ssp_encode.dataset.record import ReadOptions, Record
from ssp_encode.io.formats.profiles import set_alignment
from ssp_encode.io.formats.source import Source

_INSERTIONS = string.ascii_lowercase.encode() + b"."
_ALIGNMENT_ENDINGS = {".a3m", ".a2m", ".afa", ".aln", ".msa"}
_ANNOTATIONS = ("ss_", "sa_")
_FEW_GAPS = 0.05  # of all letters
_CHANCE_IDENTITY = 0.2
_ROWS_EXAMINED = 50

_COLABFOLD_SIZES = re.compile(r"#(\d{1,9}(?:,\d{1,9})*)\s+(\d{1,9}(?:,\d{1,9})*)\s*")
_COLABFOLD_QUERY = re.compile(r"1\d\d")


# The rows of an alignment in any format, as the query's record


class Row(NamedTuple):
    line: int
    name: str
    letters: bytes


def from_rows(source: Source, rows: list[Row], options: ReadOptions) -> Record:
    """Make the query's record from rows that should be equally long."""
    if not rows:
        raise source.error(None, "the alignment has no sequences")
    query = next((row for row in rows if options.query in (None, row.name)), None)
    if query is None:
        names = some(row.name for row in rows)
        raise source.error(None, f"no row is called {options.query!r}; there are {names}")
    for row in rows:
        _check_row(source, row, query)
    query_first = [query, *(row for row in rows if row is not query)]
    letters = b"".join(row.letters for row in query_first).upper()
    aligned = np.frombuffer(letters, np.uint8).reshape(len(rows), len(query.letters))
    aligned = aligned[:, ~np.isin(aligned[0], list(b"-."))]
    length = aligned.shape[1]
    if not 0 < length <= limits.CHAIN_LENGTH:
        raise source.error(
            query.line, f"the query has {length:,} residues; the limit is 1 to {limits.CHAIN_LENGTH:,}"
        )
    record = Record(source.path, query.line, query.name or None, aligned[0].tobytes())
    return set_alignment(record, [row.tobytes() for row in aligned])


def _check_row(source: Source, row: Row, query: Row) -> None:
    if found := stray(row.letters.upper(), RESIDUE_LETTERS + b"-."):
        raise source.error(row.line, f"row {row.name}: {found} is neither a residue nor a gap")
    if len(row.letters) != len(query.letters):
        cause = f"row {row.name} has {len(row.letters)} columns, but {query.name} has {len(query.letters)}"
        raise source.error(row.line, f"read as an alignment, since sequences hold no gaps, but {cause}")


# Aligned FASTA and a3m


def detect_alignment(source: Source) -> bool:
    """Look for gaps or insertions. An alignment with neither is also a plain FASTA file: its name decides."""
    entries = source.entries
    if not entries.text:
        return False
    if source.has_ending(_ALIGNMENT_ENDINGS) or has_colabfold_header(source):
        return True
    if b"-" not in entries.text and b"." in entries.text and all(map(are_stops, entries.letters)):
        has_inner_points = any(b"." in row[:-1] for row in entries.letters)
        if len(entries.letters) == 1 or not has_inner_points or len(set(map(len, entries.letters))) > 1:
            return False
    if b"-" in entries.text or b"." in entries.text:
        return not _has_stray_gaps(entries.letters)
    query = entries.letters[0]
    if not query.isupper() or all(len(row) <= len(query) for row in entries.letters):
        return False
    return all(len(row.translate(None, _INSERTIONS)) == len(query) for row in entries.letters)


def read_alignment(source: Source, options: ReadOptions) -> Iterator[Record]:
    entries = source.entries
    rows = [Row(*row) for row in zip(entries.lines, entries.ids, entries.letters, strict=True)]
    rows = [row for row in rows if not row.name.startswith(_ANNOTATIONS)]
    if has_colabfold_header(source):
        alignments = list(complex_chains(source, _without_insertions(rows)))
    elif rows and options.query is None:
        alignments = [(part[0].name, _equally_long(part)) for part in by_query(source, rows)]
    else:
        yield from_rows(source, _equally_long(rows), options)
        return
    for name, alignment in alignments:
        record = from_rows(source, alignment, ReadOptions())
        if is_placeholder(alignment[0].name):
            record.id = f"{source.stem}:{name}" if len(alignments) > 1 else None
            record.has_made_up_id = True
        yield record


def _equally_long(rows: list[Row]) -> list[Row]:
    """Rows of one length are aligned FASTA, in which lower case is no insertion."""
    return _without_insertions(rows) if len({len(row.letters) for row in rows}) > 1 else rows


def _without_insertions(rows: list[Row]) -> list[Row]:
    return [row._replace(letters=row.letters.translate(None, _INSERTIONS)) for row in rows]


def _has_stray_gaps(rows: list[bytes]) -> bool:
    """Tell a few gaps among unrelated sequences from an alignment, whose rows resemble the first."""
    gaps = sum(row.count(b"-") + row.count(b".") for row in rows)
    if len(rows) < 2 or gaps > _FEW_GAPS * sum(map(len, rows)):
        return False
    has_insertions = len(set(map(len, rows))) > 1 and rows[0].isupper()
    query, *others = (
        (row.translate(None, _INSERTIONS) if has_insertions else row).upper() for row in rows[:_ROWS_EXAMINED]
    )
    identities = [sum(map(operator.eq, query, row)) / max(len(query), len(row), 1) for row in others]
    return statistics.median(identities) < _CHANCE_IDENTITY


# Stockholm


def detect_stockholm(source: Source) -> bool:
    return source.opening[0].startswith("# STOCKHOLM")


def read_stockholm(source: Source, options: ReadOptions) -> Iterator[Record]:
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


# ColabFold's and MMseqs2's additions to a3m


def is_placeholder(name: str) -> bool:
    """Tell whether a query has the name that it has in every job."""
    return _COLABFOLD_QUERY.fullmatch(name) is not None


def has_colabfold_header(source: Source) -> bool:
    return _COLABFOLD_SIZES.fullmatch(source.opening[0]) is not None


def chain_name(number: int) -> str:
    """Name a complex's chains A, B, C ..., as its models do."""
    return string.ascii_uppercase[number] if number < len(string.ascii_uppercase) else str(number + 1)


def complex_chains(source: Source, rows: Sequence[Row]) -> Iterator[tuple[str, list[Row]]]:
    """Cut rows without insertions into each distinct chain's alignment, its query first."""
    sizes = _COLABFOLD_SIZES.fullmatch(source.opening[0])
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
