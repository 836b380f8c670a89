"""CSV tables with a chain a row, as NetSurfP's and ProtTrans's test sets are published."""

import re
from collections.abc import Iterator

from ssp_encode._util.escaping import from_cell
from ssp_encode.formats.delimited import Header, find_header, rows_below
from ssp_encode.formats.fasta import set_split
from ssp_encode.formats.letters import sequence_fault
from ssp_encode.formats.record import ReadOptions, Record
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
}
_NOT_NUMBERS = str.maketrans("[],", "   ")


def _accept(names: list[str]) -> bool:
    return any(name in names for name in _NAMES["sequence"]) and any(
        name in names for name in _NAMES["dssp8"] + _NAMES["dssp3"]
    )


def detect(source: Source) -> bool:
    return find_header([line[:10_000] for line in source.opening], _accept) is not None


def read(source: Source, options: ReadOptions) -> Iterator[Record]:
    header = find_header(source.lines, _accept)
    if header is None:
        raise source.error(None, "the header row is too far down")
    places = _places(source, header)
    for row, (line, cells) in enumerate(rows_below(source, header), 1):
        given = {role: cells[at] for role, at in places.items() if cells[at]}
        yield _fill(
            Record(source.path, line, from_cell(given.get("id", "")) or f"{source.stem}:{row}"), given
        )


def _places(source: Source, header: Header) -> dict[str, int]:
    names, places = [name.lower() for name in header.names], {}
    for role, spellings in _NAMES.items():
        found = [at for at, name in enumerate(names) if name in spellings]
        if len(found) > 1:
            raise source.error(
                header.index + 1, f"the columns {' and '.join(names[at] for at in found)} mean the same"
            )
        if found:
            places[role] = found[0]
    return places


def _fill(record: Record, given: dict[str, str]) -> Record:
    for role, cell in given.items():
        if "..." in cell and role != "id":
            return record.refuse(f"the {role} cell holds '...', left by a printed array; values are lost")
    parts: dict[str, bytes] = {
        role: "".join(given[role].split()).upper().encode() for role in ("dssp3", "dssp8") if role in given
    }
    record.sequence = "".join(given.get("sequence", "").split()).upper().encode()
    if fault := sequence_fault(record.sequence):
        return record.refuse(fault)
    record.labels, record.states = (parts["dssp8"], 8) if "dssp8" in parts else (parts.get("dssp3"), 0)
    for role in ("disorder", "cb513_mask"):  # in both, 1 means that the residue counts
        if role in given:
            flags = (
                re.sub(r"[.,]0+(?=[ ,\]]|$)", "", given[role])
                if re.search(r"\d[.]0|\d,0+ ", given[role])
                else given[role]
            )
            parts[role] = "".join(flags.translate(_NOT_NUMBERS).split()).encode()
            if parts[role].strip(b"01"):
                return record.refuse(f"the {role} cell holds something other than 0 and 1")
    for role, part in parts.items():
        if len(part) != len(record.sequence):
            return record.refuse(
                f"the row has {len(record.sequence)} residues, but {role} has {len(part)} values"
            )
    if masks := [parts[role] for role in ("disorder", "cb513_mask") if role in parts]:
        record.mask = bytes(map(min, masks[0], masks[-1]))
    if "split" in given:
        set_split(record, given["split"])
    record.breaks = tuple(map(int, given.get("breaks", "").split()))
    return record
