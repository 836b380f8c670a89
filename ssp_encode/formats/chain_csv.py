"""CSV tables with one chain per row, as NetSurfP's and ProtTrans's test sets are published."""

import re
from collections.abc import Iterator

from ssp_encode._util.escaping import from_cell
from ssp_encode.dataset.target import REDUCTIONS
from ssp_encode.formats.delimited import Header, find_header, rows_below
from ssp_encode.formats.fasta import set_split
from ssp_encode.formats.letters import sequence_fault
from ssp_encode.formats.record import ReadOptions, Record, joint_mask
from ssp_encode.formats.source import Source

_NAMES = {
    "sequence": ("input", "sequence", "seq"),
    "dssp8": ("dssp8", "sst8", "ss8"),
    "dssp3": ("dssp3", "sst3", "ss3"),
    "id": ("id", "chain_id"),
    "disorder": ("disorder",),
    "cb513_mask": ("cb513_mask",),
    "split": ("split", "set"),
    "breaks": ("breaks",),
    "reduction": ("reduction",),
}
_LABEL_ROLES = ("dssp3", "dssp8")
_MASK_ROLES = ("disorder", "cb513_mask")  # in both, 1 means that the residue counts
_LIST_PUNCTUATION = str.maketrans("[],", "   ")


def _accept(names: list[str]) -> bool:
    roles = {role for role, spellings in _NAMES.items() if set(spellings).intersection(names)}
    return "sequence" in roles and not roles.isdisjoint(_LABEL_ROLES)


def detect(source: Source) -> bool:
    return find_header([line[:10_000] for line in source.opening], _accept) is not None


def read(source: Source, options: ReadOptions) -> Iterator[Record]:
    header = find_header(source.lines, _accept)
    if header is None:
        raise source.error(None, "the header row is too far down")
    columns = _columns(source, header)
    for row, (line, cells) in enumerate(rows_below(source, header), 1):
        given = {role: cells[column] for role, column in columns.items() if cells[column]}
        chain_id = from_cell(given.get("id", "")) or f"{source.stem}:{row}"
        yield _fill(Record(source.path, line, chain_id), given)


def _columns(source: Source, header: Header) -> dict[str, int]:
    """Find the column of each role that the table has."""
    names = [name.lower() for name in header.names]
    columns = {}
    for role, spellings in _NAMES.items():
        found = [column for column, name in enumerate(names) if name in spellings]
        if len(found) > 1:
            alike = " and ".join(names[column] for column in found)
            raise source.error(header.line, f"the columns {alike} mean the same")
        if found:
            columns[role] = found[0]
    return columns


def _fill(record: Record, given: dict[str, str]) -> Record:
    for role, cell in given.items():
        if "..." in cell and role != "id":
            return record.refuse(f"the {role} cell holds '...', left by a printed array; values are lost")
    record.sequence = _letters(given.get("sequence", ""))
    if fault := sequence_fault(record.sequence):
        return record.refuse(fault)
    labels = {role: _letters(given[role]) for role in _LABEL_ROLES if role in given}
    masks = {role: _flags(given[role]) for role in _MASK_ROLES if role in given}
    for role, flags in masks.items():
        if flags.strip(b"01"):
            return record.refuse(f"the {role} cell holds something other than 0 and 1")
    for role, values in (labels | masks).items():
        if len(values) != len(record.sequence):
            return record.refuse(
                f"the row has {len(record.sequence)} residues, but {role} has {len(values)} values"
            )
    record.labels = labels.get("dssp8", labels.get("dssp3"))
    record.states = 8 if "dssp8" in labels else 0
    record.mask = joint_mask(list(masks.values()))
    record.reduction = given.get("reduction") if given.get("reduction") in REDUCTIONS else None
    if "split" in given:
        set_split(record, given["split"])
    record.breaks = tuple(map(int, given.get("breaks", "").split()))
    return record


def _letters(cell: str) -> bytes:
    return "".join(cell.split()).upper().encode()


def _flags(cell: str) -> bytes:
    """Read 110, 1 1 0, [1.0, 1.0, 0.0] or 1,0 1,0 0,0 as one digit per residue."""
    has_decimals = re.search(r"\d[.]0|\d,0+ ", cell)
    if has_decimals:
        cell = re.sub(r"[.,]0+(?=[ ,\]]|$)", "", cell)
    return _letters(cell.translate(_LIST_PUNCTUATION))
