"""What is predicted for each residue. Each kind of target is a class, so that other code need not ask which.

Labels have two forms. A data set stores them as ASCII letters with ``?`` for none, or as real values with
NaN. The arithmetic takes class numbers with NO_CLASS for none, or the same real values.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import compress
from typing import ClassVar, Self

import numpy as np
from numpy.typing import DTypeLike

from ssp_encode._util.arrays import Array
from ssp_encode._util.types import Json
from ssp_encode.errors import UsageError, check_choice

STRUCTURE_NAME = "secondary structure"
STORED_LETTERS = b"HGIEBTSCP?"  # DSSP's states, and ? for an unknown one
EIGHT_STATES = "HGIEBTSC"
STRUCTURE_KEYS = {3: "states", 8: "eight_states"}  # how a model with several targets names them
REDUCTIONS = ("HGI/EB", "HG/EB", "H/EB", "H/E")  # what counts as helix / as strand; the first is the default

NO_CLASS = -1  # the class number of a residue that is context only
UNKNOWN = ord("?")
_FAR_FROM_ZERO = 1e4  # standard deviations


@dataclass(frozen=True)
class Spread:
    """Where a real target's values lie."""

    mean: float
    deviation: float
    lowest: float
    highest: float


@dataclass(frozen=True)
class Target(ABC):
    """What is predicted, where its labels are stored, and how they are read."""

    kind: ClassVar[str]
    stored_dtype: ClassVar[type[np.generic]]
    linear_score: ClassVar[str]  # what a ranking's held-out score is, for a methods paragraph
    classes_word: ClassVar[str] = "classes"  # what `info` calls them
    may_have_rare_classes: ClassVar[bool] = False  # folds and samples must then take care to hold them
    has_open_classes: ClassVar[bool] = False  # its classes are whichever symbols occur
    has_threshold: ClassVar[bool] = False  # a predicted score is cut into classes

    name: str
    classes: str = ""  # a class is one letter, and its number is its place here
    renames: tuple[tuple[str, str], ...] = ()  # each symbol in the files, with the class that it was read as
    states: int = 0  # the number of DSSP's states that a chain's labels must tell apart
    reduction: str | None = None  # the 8→3 rule, where there are states to reduce
    per_protein: bool = False  # a chain has one label, which is stored as that of its first residue
    words: tuple[tuple[str, str], ...] = ()  # each letter that only stands for a word, with that word

    @staticmethod
    def of(name: str, kind: str, classes: str = "", renames: Iterable[Sequence[str]] = ()) -> "Target":
        """Define a target of one of the kinds that a user can declare."""
        pairs = tuple((symbol, read_as) for symbol, read_as in renames)
        targets = [
            BinaryTarget(name, "01", pairs),
            ClassTarget(name, classes, pairs),
            RealTarget(name, "", pairs),
        ]
        return {target.kind: target for target in targets}[kind]

    @staticmethod
    def from_dict(saved: Json) -> "Target":
        """Read what `to_dict` wrote of a target that a user has declared."""
        target = Target.of(saved["name"], saved["kind"], saved["classes"], saved.get("renames", {}).items())
        target = replace(
            target, per_protein=saved.get("per_protein", False), words=tuple(saved.get("words", {}).items())
        )
        return target.scaled(float(saved.get("centre", 0)), float(saved.get("scale", 1)))

    def to_dict(self) -> Json:
        saved: Json = {"name": self.name, "kind": self.kind, "classes": self.classes}
        extras = {"renames": dict(self.renames), "per_protein": self.per_protein, "words": dict(self.words)}
        return saved | {key: value for key, value in extras.items() if value}

    @property
    def key(self) -> str:
        """What it is called among the targets of one model."""
        return STRUCTURE_KEYS.get(self.states, self.name)

    def named(self, letter: str) -> str:
        """Return a class as the user knows it."""
        return dict(self.words).get(letter, letter)

    def of_protein(self, label: float) -> str | float | None:
        """Return one class number as its class, or one real value as it is; None for no label."""
        if not self.classes:
            return None if np.isnan(label) else float(label)
        return None if label == NO_CLASS else self.named(self.classes[int(label)])

    @property
    def chain_word(self) -> str:
        """What a chain is called in results."""
        return "protein" if self.per_protein else "chain"

    @property
    def unit(self) -> str:
        """What has a label."""
        return "protein" if self.per_protein else "residue"

    @property
    def title(self) -> str | None:
        """How `info` names the target; None if that goes without saying."""
        title = self.name if self.name == self.kind else f"{self.name} ({self.kind})"
        return f"{title}, one label for each protein" if self.per_protein else title

    @property
    def reuses_symbols(self) -> bool:
        """Whether a class goes by a symbol that the files use for another, so that it can be mistaken."""
        return any(
            symbol in self.classes and symbol != read_as
            for symbol, read_as in self.renames
            if len(symbol) == 1
        )

    def has_kind_of(self, other: "Target") -> bool:
        return (self.kind, self.per_protein) == (other.kind, other.per_protein)

    @property
    def full_kind(self) -> str:
        return f"{self.kind} per protein" if self.per_protein else self.kind

    def check_kind(self, owner: str, other: "Target", other_owner: str) -> None:
        """Refuse a target of another kind. The owners' names are for the message."""
        if not self.has_kind_of(other):
            raise UsageError(
                f"the target of {owner} is {self.full_kind}, but that of {other_owner} {other.full_kind}"
            )

    # Reading labels

    @property
    def column(self) -> str:
        """The name of the data set's column that holds the labels."""
        return f"targets/{self.name}"

    def read(self, read_column: Callable[[str], Array]) -> Array:
        """Return some residues' labels, given the function that reads a column for them."""
        return self.numbers(read_column(self.column))

    @abstractmethod
    def numbers(self, stored: bytes | Array) -> Array:
        """Turn stored labels into the form that the arithmetic takes."""

    @abstractmethod
    def stored(self, labels: Array) -> Array:
        """Undo `numbers`."""

    @abstractmethod
    def shown(self, labels: Array) -> str | Array:
        """Return labels as a `Chain` holds them: a text of classes, or real values."""

    def unknown(self, length: int) -> Array:
        """Return the stored form of residues without labels."""
        return np.full(length, no_label(self.stored_dtype), self.stored_dtype)

    def spell(self, numbers: Array) -> str:
        """Write class numbers as letters, and NO_CLASS as ``?``.

        >>> target = secondary_structure(3, "H/EB")
        >>> target.spell(target.numbers(b"HGBP?"))
        'HCEC?'
        """
        return np.frombuffer(f"{self.classes}?".encode(), np.uint8)[numbers].tobytes().decode()

    def membership(self, letters: str) -> Array:
        """Tell which class each stored letter counts as, (letters, classes)."""
        return np.asarray(self.numbers(letters.encode())[:, None] == np.arange(len(self.classes)))

    # Counting labels

    @abstractmethod
    def counted_as(self, labels: Array) -> Array:
        """Return the place among `outputs` at which each label is counted, or NO_CLASS."""

    @abstractmethod
    def regrouped(self, counts: Array, stored_as: "Target") -> Array:
        """Turn (chains, classes) counts of the classes that are stored into counts of this target's."""

    def among(self, counts: Array) -> Self:
        """Keep the classes that occur, given the number of residues in each."""
        return replace(self, classes="".join(compress(self.classes, counts)))

    def including(self, symbols: Iterable[str]) -> Self:
        """Add the classes that another data set, or a prediction, has. Most kinds have fixed classes."""
        return self

    def numbered_as(self, other: "Target") -> Self:
        """Take over another data set's classes, so that both number them alike."""
        return self

    def listed(self, counts: Array) -> str:
        """Return the classes that a result names, given the number of residues in each."""
        return self.among(counts).classes

    def base_rate(self, counts: Array) -> float | None:
        """Return the share of positive residues, where there is a positive class."""
        return None

    def spread(self, batches: Iterable[Array]) -> Spread | None:
        """Describe the labels of some batches, if they are real values."""
        return None

    # Learning labels

    @property
    @abstractmethod
    def measure(self) -> str:
        """The key of the main score in a result, such as ``q3``."""

    @property
    def outputs(self) -> int:
        """The number of values that a network gives for each residue."""
        return len(self.classes) or 1

    @property
    def coding(self) -> tuple[float, ...] | None:
        """Each class's number in MDM's overall value; None if there is no such value."""
        return None

    def scaled(self, centre: float, scale: float) -> Self:
        """Return the target whose real values are learnt as their distance from a centre, in some unit."""
        return self

    def standardised(self, labels: Array) -> Array:
        """Return labels as they are learnt. Class numbers stay as they are."""
        return labels

    @property
    def written_dtype(self) -> type[np.generic]:
        """The type in which labels are handed to other people's code."""
        return np.int8

    @abstractmethod
    def for_loss(self, labels: Array, ignored_class: int) -> Array:
        """Return labels in the type that torch's losses take, without NaN."""

    @abstractmethod
    def methods(self, *, was_reduced: bool) -> str:
        """Describe the labels for a methods paragraph."""

    @property
    def _subject(self) -> str:
        return "The target" if self.name == self.kind else f"The target ({self.name})"


@dataclass(frozen=True)
class _Categorical(Target):
    """What the kinds with classes share."""

    stored_dtype = np.uint8
    linear_score = "1 − det(residual)/det(total) of a least-squares fit to the class indicators"

    def numbers(self, stored: bytes | Array) -> Array:
        return self._table.take(np.frombuffer(stored, np.uint8) if isinstance(stored, bytes) else stored)

    def stored(self, labels: Array) -> Array:
        return np.frombuffer(self.spell(labels).encode(), np.uint8)

    def shown(self, labels: Array) -> str:
        return self.spell(labels)

    def counted_as(self, labels: Array) -> Array:
        return labels

    def regrouped(self, counts: Array, stored_as: Target) -> Array:
        membership = self.membership(stored_as.classes)
        return np.asarray(counts[:, : len(membership)] @ membership.astype(np.int64))

    def for_loss(self, labels: Array, ignored_class: int) -> Array:
        return np.where(labels == NO_CLASS, ignored_class, labels.astype(np.int64))

    def _members(self, letter: str) -> str:
        """Return the stored letters that count as a class."""
        return letter

    @cached_property
    def _table(self) -> Array:
        table = np.full(256, NO_CLASS, np.int8)
        for number, letter in enumerate(self.classes):
            table[list(self._members(letter).encode())] = number
        return table


@dataclass(frozen=True)
class SecondaryStructure(_Categorical):
    """Three states under an 8→3 rule, or DSSP's eight. Both are read from one column, under a mask."""

    kind = "structure"
    classes_word = "states"

    @property
    def title(self) -> None:
        return None

    @property
    def column(self) -> str:
        return "labels"

    def read(self, read_column: Callable[[str], Array]) -> Array:
        return np.where(read_column("mask"), super().read(read_column), np.int8(NO_CLASS))

    def listed(self, counts: Array) -> str:
        return self.classes if self.states == 3 else super().listed(counts)

    @property
    def measure(self) -> str:
        return f"q{self.states}"

    @property
    def coding(self) -> tuple[float, ...] | None:
        return tuple(1.0 + "HEC".index(letter) for letter in self.classes) if self.states == 3 else None

    def in_states(self, states: int) -> "SecondaryStructure":
        """Return the target of three states or eight, under the same rule."""
        return secondary_structure(states, str(self.reduction))

    @property
    def tells_bridges_from_strands(self) -> bool:
        bridge, strand = self.numbers(b"BE")
        return bool(bridge != strand)

    def methods(self, *, was_reduced: bool) -> str:
        if self.states == 8:
            return "Labels had the eight DSSP states (Kabsch and Sander 1983), with P as coil."
        if not was_reduced:
            return "Labels had three states as given."
        return (
            f"DSSP states (Kabsch and Sander 1983) were reduced to three by {self._members('H')} to helix, "
            f"{self._members('E')} to strand and the rest to coil."
        )

    def _members(self, letter: str) -> str:
        if self.states == 8:
            return "CP" if letter == "C" else letter
        helix, strand = str(self.reduction).split("/")
        coil = "".join(state for state in f"{EIGHT_STATES}P" if state not in helix + strand)
        return {"H": helix, "E": strand, "C": coil}[letter]


@dataclass(frozen=True)
class BinaryTarget(_Categorical):
    """The classes 0 and 1, such as whether a residue binds DNA."""

    kind = "binary"
    measure = "auprc"
    may_have_rare_classes = True
    has_threshold = True

    def listed(self, counts: Array) -> str:
        return self.classes

    def base_rate(self, counts: Array) -> float:
        return float(counts[1] / max(counts.sum(), 1))

    @property
    def coding(self) -> tuple[float, ...]:
        return tuple(map(float, self.classes))

    def methods(self, *, was_reduced: bool) -> str:
        return f"{self._subject} was binary."


@dataclass(frozen=True)
class ClassTarget(_Categorical):
    """Any alphabet of classes, such as a membrane protein's topology."""

    kind = "classes"
    measure = "macro_f1"
    has_open_classes = True
    may_have_rare_classes = True

    def including(self, symbols: Iterable[str]) -> Self:
        return replace(self, classes="".join(sorted({*self.classes, *symbols} - {"?"})))

    def numbered_as(self, other: Target) -> Self:
        return replace(self, classes=other.classes) if self.has_kind_of(other) else self

    def methods(self, *, was_reduced: bool) -> str:
        return f"{self._subject} had {len(self.classes)} classes."


@dataclass(frozen=True)
class RealTarget(Target):
    """A real value for each residue, such as its accessibility. It has no classes."""

    kind = "real"
    measure = "spearman"
    coding = (0.0, 1.0)
    stored_dtype = np.float64
    linear_score = "the R² of a least-squares fit"

    centre: float = 0.0
    scale: float = 1.0

    def to_dict(self) -> Json:
        is_scaled = (self.centre, self.scale) != (0, 1)
        return super().to_dict() | ({"centre": self.centre, "scale": self.scale} if is_scaled else {})

    def numbers(self, stored: bytes | Array) -> Array:
        return np.asarray(stored)

    def stored(self, labels: Array) -> Array:
        return labels

    def shown(self, labels: Array) -> Array:
        return labels.copy()

    def counted_as(self, labels: Array) -> Array:
        return np.where(np.isnan(labels), NO_CLASS, 0)

    def regrouped(self, counts: Array, stored_as: Target) -> Array:
        return counts.astype(np.int64)

    def spread(self, batches: Iterable[Array]) -> Spread | None:
        """The values are sorted, so that the order of the chains cannot change a digit."""
        values = np.sort(np.concatenate([batch[~np.isnan(batch)] for batch in batches]))
        if not len(values):
            return None
        return Spread(float(values.mean()), float(values.std()), float(values[0]), float(values[-1]))

    def scaled(self, centre: float, scale: float) -> Self:
        return replace(self, centre=centre, scale=scale)

    def standardised(self, labels: Array) -> Array:
        return (labels - self.centre) / self.scale

    @property
    def written_dtype(self) -> type[np.generic]:
        """Single precision would round away the differences between values that lie far from zero."""
        return np.float64 if abs(self.centre) > _FAR_FROM_ZERO * self.scale else np.float32

    def for_loss(self, labels: Array, ignored_class: int) -> Array:
        return np.nan_to_num(labels).astype(self.written_dtype)

    def methods(self, *, was_reduced: bool) -> str:
        return f"{self._subject} had real values."


@cache
def secondary_structure(states: int, reduction: str = REDUCTIONS[0]) -> SecondaryStructure:
    """Return the target of three states under an 8→3 rule, or that of DSSP's eight."""
    check_choice("number of states", states, (3, 8))
    if states == 3:
        return SecondaryStructure(STRUCTURE_NAME, "HEC", states=3, reduction=reduction)
    return SecondaryStructure(STRUCTURE_NAME, EIGHT_STATES, states=8, reduction=reduction)


def no_label(dtype: DTypeLike) -> float:
    """Return what stands for no label among stored labels of this type."""
    return np.nan if np.issubdtype(dtype, np.floating) else UNKNOWN


def is_known(stored: Array) -> Array:
    """Tell which residues have a label, in a target's stored letters or real values."""
    return np.asarray(~np.isnan(stored) if stored.dtype.kind == "f" else stored != UNKNOWN)


def check_reduction(rule: str) -> str:
    """Return a rule's standard spelling."""
    standard = re.sub(r"[-_,]", "/", rule.upper())
    check_choice("8→3 rule", standard, REDUCTIONS)
    return standard
