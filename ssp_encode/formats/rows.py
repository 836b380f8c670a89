"""The rows of an alignment, in any format, as the query's record."""

from typing import NamedTuple

import numpy as np

from ssp_encode import limits
from ssp_encode._util.messages import some
from ssp_encode.dataset.alphabet import RESIDUE_LETTERS, stray
from ssp_encode.dataset.record import ReadOptions, Record
from ssp_encode.formats.profile_records import set_alignment
from ssp_encode.formats.source import Source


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
