"""CSV tables with one chain per row, as NetSurfP's and ProtTrans's test sets are published."""

from collections.abc import Iterator, Sequence

from ssp_encode._util.escaping import from_cell
from ssp_encode.dataset.record import ReadOptions, Record
from ssp_encode.formats.chain_fields import NAMES, fill, name_chain
from ssp_encode.formats.delimited import Header, find_header, rows_below
from ssp_encode.formats.source import Source


def _accept(names: list[str], more_names: Sequence[str] = ()) -> bool:
    """A column called label may hold one class for each chain, so it counts only for a declared target."""
    fields = {field for field, spellings in NAMES.items() if set(spellings).intersection(names)}
    is_named_clearly = {"dssp", "secondary_structure", *more_names}.intersection(names)
    return "sequence" in fields and bool(fields & {"dssp3", "dssp8"} or is_named_clearly)


def detect(source: Source) -> bool:
    return find_header([line[:10_000] for line in source.opening], _accept) is not None


def detect_with_target(source: Source) -> bool:
    return find_header([line[:10_000] for line in source.opening], _accept_target) is not None


def _accept_target(names: list[str]) -> bool:
    return _accept(names, ("target", "label", "labels"))


def read(source: Source, options: ReadOptions) -> Iterator[Record]:
    header = find_header(source.lines, _accept_target)
    if header is None:
        raise source.error(None, "the header row is too far down")
    columns = _columns(source, header)
    for row, (line, cells) in enumerate(rows_below(source, header), 1):
        fields = {field: cells[column] for field, column in columns.items() if cells[column]}
        fields |= {field: from_cell(fields[field]) for field in fields.keys() & {"id", "target"}}
        record = Record(source.path, line)
        name_chain(record, fields, f"{source.stem}:{row}")
        yield fill(record, {"sequence": "", **fields}, options)


def _columns(source: Source, header: Header) -> dict[str, int]:
    """Find the column of each field that the table has."""
    names = [name.lower() for name in header.names]
    columns = {}
    for field, spellings in NAMES.items():
        found = [column for column, name in enumerate(names) if name in spellings]
        if field == "labels" and ("dssp3" in columns or "dssp8" in columns):
            continue
        if len(found) > 1:
            alike = " and ".join(names[column] for column in found)
            raise source.error(header.line, f"the columns {alike} mean the same")
        if found:
            columns[field] = found[0]
    return columns
