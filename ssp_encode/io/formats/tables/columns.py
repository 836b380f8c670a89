"""A table's columns with their roles, and the names by which columns are known."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import TypeAlias

from ssp_encode._util.messages import some
from ssp_encode.dataset.record import ReadOptions
from ssp_encode.errors import NotDataError
from ssp_encode.io.formats.tables import cells
from ssp_encode.io.formats.tables.table import Cell, Table, as_text, key_of

Test: TypeAlias = Callable[[Sequence[Cell]], bool]  # of a column's first cells

# Each role's usual names, as `key_of` writes them. An earlier name wins over a later one, but two that are
# joined by | mean the same, so a table with both is refused.
USUAL_NAMES = {
    "id": ("id", "entry", "acc", "accession", "protein_id", "uniprot_id", "pdb_id", "pdb", "protein", "name"),
    "chain": ("chain_id", "chain_code", "chain"),
    "sequence": ("sequence|input|seq|primary",),
    "position": ("position", "pos", "n"),
    "residue": ("residue", "aa", "res", "region_sequence"),
    "label": ("target", "label|labels", "dssp|secondary_structure", "state", "value"),
    "dssp8": ("dssp8|sst8|ss8",),
    "dssp3": ("dssp3|sst3|ss3",),
    "states": ("states",),
    "sites": ("sites",),
    "start": ("start",),
    "end": ("end",),
    "type": ("label", "type", "feature", "term_name", "term"),
    "score": ("p_1", "score", "probability"),
    "mask": ("mask", "valid_mask", "cb513_mask"),
    "resolved": ("resolved", "disorder"),
    "split": ("split|set",),
    "validation": ("validation", "is_validation"),
    "test": ("test", "is_test"),
    "group": ("group",),
}
STRUCTURE_ROLES = ("dssp8", "dssp3", "states")  # the first that a chain has is read
TARGET_ROLES = ("label", "score", "sites", "start")
_KNOWN_NAMES = {name for names in USUAL_NAMES.values() for alike in names for name in alike.split("|")}
_KNOWN_NAMES -= {"n", "validation", "test"}  # a row of data may have these too
_JOINED_ROLES = ("id", "sites", "mask")  # several columns may have one of these
_PREDICTION_NAME = re.compile(r"(?:.*_)?(?:pred(?:s|icted|ictions?)?|y_?hat)(?:_.*)?")


class Shape(Enum):
    """What a row stands for."""

    CHAIN = "a chain"
    RESIDUE = "a residue"
    SITES = "one or more of a chain's sites or regions"


@dataclass(frozen=True)
class Layout:
    """The columns of a program that predicts secondary structure, as `key_of` writes them."""

    program: str
    position: str
    residue: str
    states: Mapping[int, str]  # the column of three states, of eight, or of each; programs predict them apart
    others: tuple[str, ...]  # further columns, which tell it from other tables

    @property
    def names(self) -> set[str]:
        return {self.residue, *self.states.values(), *self.others}


_LAYOUTS = (
    Layout("Porter5", "#", "aa", {3: "ss"}, ("helix", "sheet", "coil")),
    Layout("Porter5", "#", "aa", {8: "ss"}, tuple("ghiebcst")),
    Layout("SPIDER3", "#", "seq", {3: "ss"}, ("asa", "phi", "psi")),
    Layout("SPOT-1D", "", "aa", {3: "ss3", 8: "ss8"}, ("p3h",)),
    Layout("NetSurfP", "n", "seq", {3: "q3", 8: "q8"}, ()),
    Layout("ssp_encode", "position", "residue", {3: "state", 8: "eight_states"}, ("p_h",)),
    Layout("ssp_encode", "position", "residue", {8: "state"}, ("p_h", "p_g")),
    Layout("ssp_encode", "position", "residue", {3: "state"}, ("p_h",)),
)


def count_known(options: ReadOptions, names: list[str]) -> int:
    """Count the names that tell a role."""
    keys = set(map(key_of, names))
    given = {key_of(name) for named in options.columns.values() for name in named if not name.isdigit()}
    by_layout = max((len(layout.names) for layout in _LAYOUTS if layout.names <= keys), default=0)
    return by_layout + len(keys & {*_KNOWN_NAMES, *given, key_of(options.target.name)} - {""})


class Columns:
    """A table, and the roles that its columns have been given. A column is known by its place from 0."""

    def __init__(self, table: Table, options: ReadOptions) -> None:
        self.table = table
        self.options = options
        self.target = options.target
        self.keys = list(map(key_of, table.names))
        self.layout = next((layout for layout in _LAYOUTS if layout.names <= set(self.keys)), None)
        self.is_predicted = table.is_predicted or self.layout is not None
        self.is_own_prediction = "state" in self.keys and any(key.startswith("p_") for key in self.keys)
        self.is_own_json = {"predicted", "states", "probabilities"} <= set(self.keys)  # as `predict` writes
        self.shape = Shape.CHAIN
        self.by_role: dict[str, list[int]] = {}  # a role with no columns is closed to all
        self.named_roles: set[str] = set()  # that the user has given
        self.remarks: list[str] = []  # on choices that the user may not expect

    def has(self, *roles: str) -> bool:
        """Tell whether some column has one of these roles."""
        return any(map(self.by_role.get, roles))

    @property
    def has_labels(self) -> bool:
        return self.has(*TARGET_ROLES, *STRUCTURE_ROLES)

    @property
    def used(self) -> list[int]:
        return sorted({column for columns in self.by_role.values() for column in columns})

    def name_of(self, role: str) -> str:
        return self.table.names[self.by_role[role][0]]

    def sample(self, role: str) -> Sequence[Cell]:
        """Return the first cells of a role's column; none if no column has it."""
        return self.table.sample[self.by_role[role][0]] if self.has(role) else ()

    @cached_property
    def lengths(self) -> list[int]:
        """Those of the first rows' sequences."""
        return [len(cells.sequence_in(cell)) for cell in self.sample("sequence")]

    def fit_sequences(self, firsts: Sequence[Cell]) -> bool:
        """Tell whether a column's first cells have a value for each residue of their rows."""
        return self.has("sequence") and cells.fit_lengths(firsts, self.lengths)

    # Finding columns

    def free(self, test: Test | None = None) -> list[int]:
        """List the columns that have no role yet, and that pass the test."""
        used = self.used
        return [
            column
            for column, firsts in enumerate(self.table.sample)
            if column not in used and (test is None or test(firsts))
        ]

    def with_key(self, *keys: str) -> list[int]:
        """List the free columns that have one of these names."""
        return [column for column in self.free() if self.keys[column] in keys]

    def usual(self, role: str, test: Test | None = None) -> list[int]:
        """Return a role's columns, or else the free ones with its best name that pass the test."""
        if role in self.by_role:
            return self.by_role[role]
        for alike in USUAL_NAMES.get(role, (role,)):
            named = self.with_key(*alike.split("|"))
            if found := [column for column in named if test is None or test(self.table.sample[column])]:
                return found
        return []

    def predictions(self) -> list[int]:
        """Return the column of predictions, or else the free ones that are called so, such as y_pred."""
        by_name = [column for column in self.free() if _PREDICTION_NAME.fullmatch(self.keys[column])]
        return self.by_role.get("prediction", by_name)

    def called(self, name: str) -> list[int]:
        """Find a column by its exact name, then in any spelling, and then by its number from 1."""
        names = self.table.names
        exact = [column for column, own in enumerate(names) if own == name]
        alike = [column for column, key in enumerate(self.keys) if key == key_of(name)]
        numbered = [int(name) - 1] if name.isdecimal() and 0 < int(name) <= len(names) else []
        return exact or alike or numbered

    # Giving roles

    def take(self, role: str, columns: Sequence[int]) -> None:
        """Give a role to the columns, if there are any and it is still open."""
        if role in self.by_role or not columns:
            return
        if len(columns) > 1 and role not in _JOINED_ROLES:
            option = "label" if role in STRUCTURE_ROLES else role
            alike = " and ".join(self.table.names[column] for column in columns)
            raise self.refusal(f"{alike} could each hold the {option}; pick one with --column {option}=NAME")
        self.by_role[role] = list(columns)

    def take_usual(self, role: str, test: Test | None = None) -> None:
        self.take(role, self.usual(role, test))

    def refusal(self, cause: str) -> NotDataError:
        """Make an error that lists the columns, and the names that the user gave in vain."""
        table = self.table
        names = [name or "(no name)" for name in table.names]
        found = f"the table has the columns {some(names, 30)}"
        if not table.has_header:
            firsts = (
                f"{name} ({as_text(first[0])[:12]})"
                for name, first in zip(names, table.sample, strict=True)
                if first
            )
            found = f"the table has no header, so its columns go by number: {some(firsts, 30)}"
        absent = [
            name
            for role, given in self.options.columns.items()
            for name in given
            if name and role not in self.named_roles and (role != "prediction" or self.target.of_predictions)
        ]
        lacks = f", but not {some(absent)}" if absent else ""
        return NotDataError(table.path, table.line, f"{found}{lacks}; {cause}")
