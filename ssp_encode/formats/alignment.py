"""Aligned FASTA and a3m."""

import operator
import statistics
import string
from collections.abc import Iterator

from ssp_encode.dataset.record import ReadOptions, Record
from ssp_encode.formats import colabfold
from ssp_encode.formats.rows import Row, from_rows
from ssp_encode.formats.source import Source

_INSERTIONS = string.ascii_lowercase.encode() + b"."
_ENDINGS = {".a3m", ".a2m", ".afa", ".aln", ".msa"}
_ANNOTATIONS = ("ss_", "sa_")
_FEW_GAPS = 0.05  # of all letters
_CHANCE_IDENTITY = 0.2
_ROWS_EXAMINED = 50


def detect(source: Source) -> bool:
    """Look for gaps or insertions. An alignment with neither is also a plain FASTA file: its name decides."""
    entries = source.entries
    if not entries.text:
        return False
    if source.has_ending(_ENDINGS) or colabfold.is_headed(source):
        return True
    if b"-" in entries.text or b"." in entries.text:
        return not _has_stray_gaps(entries.letters)
    query = entries.letters[0]
    if not query.isupper() or all(len(row) <= len(query) for row in entries.letters):
        return False
    return all(len(row.translate(None, _INSERTIONS)) == len(query) for row in entries.letters)


def read(source: Source, options: ReadOptions) -> Iterator[Record]:
    entries = source.entries
    rows = [Row(*row) for row in zip(entries.lines, entries.ids, entries.letters, strict=True)]
    rows = [row for row in rows if not row.name.startswith(_ANNOTATIONS)]
    if colabfold.is_headed(source):
        alignments = list(colabfold.complex_chains(source, _without_insertions(rows)))
    elif rows and options.query is None:
        alignments = [(part[0].name, _equally_long(part)) for part in colabfold.by_query(source, rows)]
    else:
        yield from_rows(source, _equally_long(rows), options)
        return
    for name, alignment in alignments:
        record = from_rows(source, alignment, ReadOptions())
        if colabfold.is_placeholder(alignment[0].name):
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
