"""Opening a table of any kind, and reading its records."""

from collections.abc import Iterator
from functools import partial

from ssp_encode._util.messages import some
from ssp_encode.dataset.record import ReadOptions, Record
from ssp_encode.errors import NotDataError
from ssp_encode.io.formats.source import Source
from ssp_encode.io.formats.tables.advice import check_roles, file_notes
from ssp_encode.io.formats.tables.chain_rows import read_chain_rows
from ssp_encode.io.formats.tables.columns import Columns, Shape, count_known
from ssp_encode.io.formats.tables.frames import PARQUET, ParquetTable
from ssp_encode.io.formats.tables.headerless import GffTable, SiteList, SpreadRows, is_gff
from ssp_encode.io.formats.tables.json_tables import JsonTable, first_keys, may_be_table, starts_like_json
from ssp_encode.io.formats.tables.residue_rows import read_residue_rows
from ssp_encode.io.formats.tables.roles import assign_roles
from ssp_encode.io.formats.tables.site_rows import read_site_rows
from ssp_encode.io.formats.tables.table import Table, key_of
from ssp_encode.io.formats.tables.text import TextTable, any_header, known_header

_READERS = {Shape.CHAIN: read_chain_rows, Shape.RESIDUE: read_residue_rows, Shape.SITES: read_site_rows}


def open_table(source: Source, options: ReadOptions) -> Table | None:
    """Return the table that a file holds, whatever its columns; None if it holds none."""
    known = partial(count_known, options)
    if source.start.startswith(PARQUET):
        return ParquetTable(source)
    if not source.is_text or b"\0" in source.head:
        return None
    if starts_like_json(source):
        if not may_be_table(source, known):
            keys = some(first_keys(source), 12)
            cause = f"it is JSON with the keys {keys}; none is known to hold the sequence"
            raise NotDataError(source.path, None, f"{cause}; give --column sequence=KEY")
        return JsonTable(source)
    if is_gff(source):
        return GffTable(source)
    header = known_header(source, known)
    is_list = header is not None and len(header.names) == 2 and key_of(header.names[1]) == "sites"
    if (is_list or not (header or options.columns)) and (sites := SiteList.find(source, header)):
        return sites
    if not header and (spread := SpreadRows.find(source)):
        return spread
    header = header or any_header(source, known)
    return TextTable(source, header) if header else None


def columns_of(table: Table, options: ReadOptions) -> Columns:
    """Give the columns their roles. Raise `NotDataError`, with the option to give, if one is missing."""
    if not table.names:
        first = next(table.rows([]), None)
        raise table.error(first and first.line, (first and first.fault) or "the table has no columns")
    columns = assign_roles(table, options)
    check_roles(columns)
    return columns


def read_table_records(columns: Columns) -> Iterator[Record]:
    """Yield a record for each chain, whatever a row stands for."""
    notes = file_notes(columns)
    columns.by_role.pop("truth", None)
    for record in _READERS[columns.shape](columns):
        record.file_notes = notes
        yield record
