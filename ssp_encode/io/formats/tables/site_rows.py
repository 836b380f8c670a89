"""Tables of sites and regions: lists of positions, UniProt's features, or a start and an end in each row."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ssp_encode._util.messages import note, some
from ssp_encode.dataset.declaration import NO_VALUE, LabelError
from ssp_encode.dataset.record import Record
from ssp_encode.dataset.sites import Site, mark_sites
from ssp_encode.dataset.target import UNKNOWN
from ssp_encode.errors import NotDataError, ParseError
from ssp_encode.io.formats.tables import cells
from ssp_encode.io.formats.tables.columns import Columns
from ssp_encode.io.formats.tables.fields import Fields, mark_chain, new_record
from ssp_encode.io.formats.tables.table import Cell, as_text, as_value, key_of

_POSITIVE = ord("1")
_ITEM = re.compile(r"(?P<residue>[A-Za-z]{3}|[A-Za-z])?(?P<first>\d+)(?:\.0+)?(?:(?:-|–|\.\.)(?P<last>\d+))?")
_FEATURE = re.compile(
    r"(?P<type>[A-Z][A-Z_]+) (?P<isoform>[\w-]+:)?(?P<first>[<>?\d]+)(?:\.\.(?P<last>[<>?\d]+))?"
)
_BONDS = ("disulfid", "disulfide_bond", "crosslnk", "cross_link")  # their two ends are sites, and no range


class _Listed(NamedTuple):
    """A site as the table has it. Its class follows from its type, once all types are known."""

    type: str
    first: int | None
    last: int | None
    residues: str = ""


@dataclass
class _Chain:
    record: Record
    sites: list[_Listed] = field(default_factory=list)
    marks: list[dict[str, str]] = field(default_factory=list)


def read_site_rows(columns: Columns) -> Iterator[Record]:
    used = columns.used
    chains: dict[tuple[str, str], _Chain] = {}
    for number, row in enumerate(columns.table.rows(used, may_be_short=columns.has("start")), 1):
        fields = Fields(columns, dict(zip(used, row.cells, strict=True)))
        if not (fields.id or fields.text("sequence") or row.fault):
            raise columns.table.error(row.line, "the row has no id")
        key = (fields.id, "" if fields.id else fields.text("sequence"))
        if key not in chains or row.fault:
            chains[key] = _Chain(new_record(columns, row.line, fields.id, number))
        chain = chains[key]
        if (marks := fields.of_chain()) not in chain.marks[-2:]:
            chain.marks.append(marks)
        try:
            if row.fault:
                raise LabelError(row.fault)
            chain.sites += _sites_of_row(chain.record, columns, fields)
        except LabelError as error:
            chain.record.fault = chain.record.fault or f"{columns.table.path}:{row.line}: {error}"

    codes = _codes_of_types(columns, Counter(site.type for chain in chains.values() for site in chain.sites))
    for chain in chains.values():
        record = chain.record
        record.format = "sites"
        mark_chain(record, columns, chain.marks)
        parts = [part for site in chain.sites if site.type in codes for part in _bonded(site)]
        record.sites = [Site(codes[part.type], part.first, part.last, part.residues) for part in parts]
        record.targets = {columns.target.name: columns.target.read("")}
        if record.sequence:
            mark_sites(record, record.with_sequence(record.sequence))
        yield record


def _sites_of_row(record: Record, columns: Columns, fields: Fields) -> list[_Listed]:
    site_type = fields.text("label")
    sites = [site for _, cell in fields.named("sites") for site in _sites_in(record, cell, columns)]
    if fields.cell("start") or fields.cell("end"):
        sites.append(_Listed("", _position(fields.text("start")), _position(fields.text("end"))))
    residues = fields.text("residue")
    if len(sites) == 1 and residues.isalpha():
        is_one = sites[0].first == sites[0].last
        sites = [
            sites[0]._replace(residues=(cells.residue_in(residues) or "") if is_one else residues.upper())
        ]
    return [site._replace(type=site_type or site.type) for site in sites]


def _bonded(site: _Listed) -> list[_Listed]:
    if key_of(site.type) not in _BONDS:
        return [site]
    return [_Listed(site.type, end, end) for end in (site.first, site.last) if end is not None]


def _position(text: str) -> int:
    position = cells.whole_number(text)
    if position is None:
        raise LabelError(f"{text!r} is no position")
    return position


def _sites_in(record: Record, cell: Cell, columns: Columns) -> Iterator[_Listed]:
    if isinstance(cell, list) and all(isinstance(item, dict) for item in cell):
        yield from map(_region, cell)
    elif _FEATURE.match(text := cell if isinstance(cell, str) else str(list(map(as_value, cell)))):
        yield from _features(record, text)
    elif text not in NO_VALUE and text != "set()":
        yield from map(_listed, _items(text))


def _items(text: str) -> list[str]:
    """Split a list of positions and ranges. A pair in brackets within a list is a range."""
    text = re.sub(r"np\.\w+\((\d+)\)", r"\1", text)
    if len(re.findall(r"[\[(]", text)) > 1:
        text = re.sub(r"[\[(](\d+), ?(\d+)[\])]", r"\1-\2", text)
    return re.findall(r"[^\s,;|'\"\[\](){}]+", re.sub(r"\s*(-|–|\.\.)\s*", r"\1", text))


def _listed(item: str) -> _Listed:
    found = _ITEM.fullmatch(item)
    residue = cells.residue_in(found["residue"]) if found and found["residue"] else ""
    if found is None or residue is None or (len(item) > 1 and item.startswith("0")):
        raise LabelError(f"{item[:20]!r} is neither a position nor a range such as 4-9")
    return _Listed("", int(found["first"]), int(found["last"] or found["first"]), residue)


def _region(region: Mapping[str, Any]) -> _Listed:
    """Read a region of DisProt's JSON."""
    first, last = (_position(as_text(as_value(region.get(end)))) for end in ("start", "end"))
    return _Listed(str(region.get("term_name") or region.get("type") or ""), first, last)


def _features(record: Record, text: str) -> Iterator[_Listed]:
    """Read a cell of UniProt's TSV. An end such as <1 or ?12 is taken as written, and a bare ? is unknown."""
    for part in map(str.strip, re.sub(r'"[^"]*"', "", text).split(";")):
        if not part or part.startswith("/"):  # a qualifier
            continue
        feature = _FEATURE.fullmatch(part)
        if feature is None:
            raise LabelError(f"{part[:30]!r} is no feature such as BINDING 4..5")
        if feature["isoform"]:
            record.warnings += ("with features of another isoform, which are left out",)
            continue
        ends = (re.sub(r"\D", "", end) for end in (feature["first"], feature["last"] or feature["first"]))
        first, last = (int(end) if end else None for end in ends)
        yield _Listed(feature["type"], first, last)


def _codes_of_types(columns: Columns, types: Counter[str]) -> dict[str, int]:
    """Return the class of each type of site that is read. Of several types, the user must choose."""
    target = columns.target
    if target.is_unused:
        return {}
    chosen = {key_of(word): ord(read_as) for word, read_as in target.renames.items()}
    if target.kind == "binary" and not chosen:
        chosen = {key_of(target.name): _POSITIVE}
    chosen |= {key_of(word): UNKNOWN for word in target.unknown}
    stored, is_refused = target.settled().stored(list(types))
    codes = {
        name: int(code) for name, code, refused in zip(types, stored, is_refused, strict=True) if not refused
    }
    codes |= {name: chosen[key_of(name)] for name in types if key_of(name) in chosen}
    if "" in types:
        codes[""] = UNKNOWN if columns.has("label") else _POSITIVE
    others = [name for name, _ in types.most_common() if name not in codes]
    is_one_type = len(set(map(key_of, others))) == 1
    if not others:
        return codes
    if set(codes.values()) - {UNKNOWN}:
        note(f"{columns.table.path}: the sites of the types {some(others, 10)} are not read")
        return codes
    # To name UniProt's columns is to choose the types already.
    are_all_meant = target.kind == "binary" and all(_FEATURE.match(f"{name} 1") for name in others)
    if not target.renames and (is_one_type or (are_all_meant and not columns.has("label"))):
        return codes | dict.fromkeys(others, _POSITIVE)
    listed = some((f"{name} ({types[name]:,})" for name in others), 30)
    option = "--classes '1=TYPE|TYPE'" if target.kind == "binary" else "--classes 'LETTER=TYPE,LETTER=TYPE'"
    cause = f"the sites are of the types {listed}; choose those to read with {option}"
    # Predictions that are damaged are read again, with the classes that the truth was given.
    raise (ParseError if target.of_predictions else NotDataError)(
        columns.table.path, columns.table.line, cause
    )
