"""What is predicted for each residue. Only a `Target` and the scores know what the labels mean."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from ssp_encode._util.types import Array, Json
from ssp_encode.errors import check_choice

STORED_LETTERS = b"HGIEBTSCP?"  # DSSP's states, and ? for an unknown one
EIGHT_STATES = "HGIEBTSC"
REDUCTIONS = ("HGI/EB", "HG/EB", "H/EB", "H/E")  # what counts as helix / as strand; the first is the default
NO_CLASS = -1  # the class number of a residue that is context only
UNKNOWN = ord("?")
STRUCTURE = "structure"  # the kind of secondary structure, beside choices.KINDS
_MEASURES = {"binary": "auprc", "classes": "macro_f1", "real": "spearman"}


@dataclass(frozen=True)
class Target:
    """What is predicted, and the way to it from stored labels.

    A class is one letter, and its number is its place in ``classes``. A real target has no classes.
    """

    name: str
    kind: str
    classes: str
    members: tuple[str, ...]  # for each class, the stored letters that count as it
    measure: str  # the key of its main score in a result, such as "q3"
    coding: tuple[float, ...] | None  # each class's number in MDM's overall value, where there is one
    lists_absent: bool = True  # a result names every class, also one that never occurs
    states: int = 0  # the number of DSSP's states that a chain's labels must tell apart
    reduction: str = REDUCTIONS[0]  # the 8→3 rule
    renames: tuple[tuple[str, str], ...] = ()  # each symbol in the files, with the class that it was read as
    centre: float = 0.0  # real values are learnt as their distance from it,
    scale: float = 1.0  # in this unit

    @classmethod
    def of(cls, name: str, kind: str, classes: str = "", renames: Iterable[Sequence[str]] = ()) -> "Target":
        """Define a target other than secondary structure."""
        classes = {"binary": "01", "classes": classes, "real": ""}[kind]
        return cls(
            name=name,
            kind=kind,
            classes=classes,
            members=tuple(classes),
            measure=_MEASURES[kind],
            coding=None if kind == "classes" else (0.0, 1.0),
            lists_absent=kind == "binary",
            renames=tuple((symbol, read_as) for symbol, read_as in renames),
        )

    @classmethod
    def from_dict(cls, saved: Json) -> "Target":
        """Read what `to_dict` wrote of a target other than secondary structure."""
        target = cls.of(saved["name"], saved["kind"], saved["classes"], saved.get("renames", {}).items())
        return replace(target, centre=float(saved.get("centre", 0)), scale=float(saved.get("scale", 1)))

    def to_dict(self) -> Json:
        saved: Json = {"name": self.name, "kind": self.kind, "classes": self.classes}
        if self.renames:
            saved["renames"] = dict(self.renames)
        if (self.centre, self.scale) != (0, 1):
            saved |= {"centre": self.centre, "scale": self.scale}
        return saved

    @property
    def is_structure(self) -> bool:
        return self.kind == STRUCTURE

    @property
    def is_real(self) -> bool:
        return self.kind == "real"

    @property
    def outputs(self) -> int:
        """The number of values that a network gives for each residue."""
        return len(self.classes) or 1

    def decode(self, labels: Array, mask: Array) -> Array:
        """Turn stored letters into class numbers, with NO_CLASS for a masked or unknown residue."""
        return np.where(mask, self._table.take(labels), np.int8(NO_CLASS))

    def numbers(self, letters: bytes | Array) -> Array:
        """As `decode`, for letters of which none is masked."""
        return self._table.take(np.frombuffer(letters, np.uint8) if isinstance(letters, bytes) else letters)

    def spell(self, numbers: Array) -> str:
        """Write class numbers as letters, and NO_CLASS as ``?``.

        >>> target = secondary_structure(3, "H/EB")
        >>> target.spell(target.numbers(b"HGBP?"))
        'HCEC?'
        """
        return np.frombuffer(f"{self.classes}?".encode(), np.uint8)[numbers].tobytes().decode()

    def standardised(self, labels: Array) -> Array:
        """Return labels as they are learnt. Class numbers stay as they are."""
        return (labels - self.centre) / self.scale if self.is_real else labels

    def among(self, counts: Array) -> "Target":
        """Keep the classes that occur, given the number of residues in each."""
        if self.is_real:
            return self
        kept = np.flatnonzero(counts).tolist()
        return replace(
            self,
            classes="".join(self.classes[number] for number in kept),
            members=tuple(self.members[number] for number in kept),
            coding=None if self.coding is None else tuple(self.coding[number] for number in kept),
        )

    def including(self, symbols: Iterable[str]) -> "Target":
        """Add the classes that another data set, or a prediction, has."""
        if self.kind != "classes":
            return self
        classes = "".join(sorted({*self.classes, *symbols} - {"?"}))
        return replace(self, classes=classes, members=tuple(classes))

    def listed(self, counts: Array) -> str:
        """Return the classes that a result names, given the number of residues in each."""
        return self.classes if self.lists_absent else self.among(counts).classes

    def accuracies(self) -> dict[str, Array]:
        """Map each accuracy's key to the pairs of states, (observed, predicted), that it counts as right."""
        pairs = {}
        for target in (secondary_structure(3, self.reduction), self):
            numbers = target.numbers(self.classes.encode())
            pairs[target.measure] = numbers[:, None] == numbers
        return pairs

    @property
    def tells_bridges_from_strands(self) -> bool:
        bridge, strand = self.numbers(b"BE")
        return self.is_structure and bool(bridge != strand)

    @cached_property
    def _table(self) -> Array:
        table = np.full(256, NO_CLASS, np.int8)
        for number, letters in enumerate(self.members):
            table[list(letters.encode())] = number
        return table


def is_known(stored: Array) -> Array:
    """Tell which residues have a label, in a target's stored letters or real values."""
    return np.asarray(~np.isnan(stored) if stored.dtype.kind == "f" else stored != UNKNOWN)


def unknown_labels(kind: str, length: int) -> Array:
    """Return the stored form of residues without labels."""
    return np.full(length, np.nan) if kind == "real" else np.full(length, UNKNOWN, np.uint8)


@cache
def secondary_structure(states: int, reduction: str = REDUCTIONS[0]) -> Target:
    """Return the target of three states under an 8→3 rule, or that of DSSP's eight."""
    check_choice("number of states", states, (3, 8))
    three = states == 3
    structured = reduction.split("/") if three else list(EIGHT_STATES[:-1])
    coil = "".join(letter for letter in f"{EIGHT_STATES}P" if letter not in "".join(structured))
    return Target(
        name="secondary structure",
        kind=STRUCTURE,
        classes="HEC" if three else EIGHT_STATES,
        members=(*structured, coil),
        states=3 if three else 8,
        reduction=reduction,
        measure="q3" if three else "q8",
        coding=(1.0, 2.0, 3.0) if three else None,
        lists_absent=three,
    )


def check_reduction(rule: str) -> str:
    """Return a rule's standard spelling."""
    standard = re.sub(r"[-_,]", "/", rule.upper())
    check_choice("8→3 rule", standard, REDUCTIONS)
    return standard
