"""What a row says of its chain as a whole: its id, its set and its group."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from ssp_encode.dataset.record import Record
from ssp_encode.io.formats.fasta import set_split
from ssp_encode.io.formats.tables import cells
from ssp_encode.io.formats.tables.columns import Columns
from ssp_encode.io.formats.tables.table import Cell, as_text

CHAIN_ROLES = ("sequence", "split", "validation", "test", "group", "threshold")  # the same in a chain's rows


class Fields:
    """One row's cells, by their roles. Those without a value are left out."""

    def __init__(self, columns: Columns, row: Mapping[int, Cell]) -> None:
        self._names = columns.table.names
        self._places = columns.by_role
        self._row = {place: cell for place, cell in row.items() if cell}

    def named(self, role: str) -> list[tuple[str, Cell]]:
        """Return each of a role's cells, after the name of its column. A word such as NA is no value."""
        places = filter(self._row.__contains__, self._places.get(role, ()))
        return [(self._names[at], self._row[at]) for at in places if not cells.is_missing(self._row[at])]

    def cell(self, role: str) -> Cell:
        places = self._places.get(role)
        return self._row.get(places[0], "") if places else ""

    def text(self, role: str) -> str:
        return as_text(self.cell(role))

    @property
    def id(self) -> str:
        """It is empty if the row has none."""
        parts = [as_text(self._row[place]) for place in self._places.get("id", ()) if place in self._row]
        return ":".join(parts).removeprefix(">").strip()

    def of_chain(self) -> dict[str, str]:
        """Return the cells that must be the same in all rows of a chain."""
        return {role: self.text(role) for role in CHAIN_ROLES if role in self._places and self.named(role)}


def new_record(columns: Columns, line: int, chain_id: str, number: int) -> Record:
    """Begin a chain. One without an id is called after the file, with the number of its row or its place."""
    record = Record(columns.table.path, line, chain_id or f"{columns.table.stem}:{number}")
    record.has_made_up_id = not chain_id
    record.predicted = columns.is_predicted
    return record


def mark_chain(record: Record, columns: Columns, rows: Sequence[Mapping[str, str]]) -> None:
    """Give a record what `Fields.of_chain` has found in its rows. Refuse rows that disagree."""
    marks: dict[str, str] = {}
    for role, text in (pair for row in rows for pair in row.items()):
        if marks.setdefault(role, text).lower() != text.lower():
            both = f"{marks[role][:20]!r} and {text[:20]!r}"
            record.refuse(f"the column {columns.name_of(role)} varies within the chain: {both}")
    if "sequence" in marks:
        record.sequence = cells.sequence_in(marks["sequence"])
    if "split" in marks:
        set_split(record, marks["split"])
    if columns.has("validation", "test"):
        _apply_flags(record, columns, marks)
    if "group" in marks and "group" in columns.named_roles:
        record.group = (Path(), marks["group"])  # the user's groups hold across files
    elif "group" in marks and (group := cells.whole_number(marks["group"])) is not None:
        record.group = (record.path, group)
    if "threshold" in marks:
        record.threshold = float(marks["threshold"].replace(",", "."))


def _apply_flags(record: Record, columns: Columns, marks: Mapping[str, str]) -> None:
    """In FLIP's tables, a training chain whose validation cell is True is for validation."""
    for split in ("validation", "test"):
        flag = cells.flag(marks.get(split, "0"))
        if flag is None:
            record.refuse(
                f"{marks[split]!r} in the column {columns.name_of(split)} is neither True nor False"
            )
        elif flag == "1" and record.split != "test":
            record.split = split
    if not columns.has("split"):
        record.split = record.split or "train"
