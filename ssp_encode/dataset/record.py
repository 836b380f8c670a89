"""What one file, or a program, says of one chain. Records are paired and assembled into a data set."""

import re
import string
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode._util.types import listed
from ssp_encode.choices import COLUMN_ROLES
from ssp_encode.dataset.alphabet import sequence_fault
from ssp_encode.dataset.chain import Numbering
from ssp_encode.dataset.columns import Column
from ssp_encode.dataset.declaration import (
    STRUCTURE_DECLARATION,
    Declaration,
    LabelError,
    plain_symbol,
    tokens,
)
from ssp_encode.dataset.origin import Origin
from ssp_encode.dataset.sites import Site
from ssp_encode.dataset.target import STRUCTURE_NAME, SecondaryStructure, Target
from ssp_encode.errors import UsageError, check_choice

PER_PROTEIN_HINT = "if it is one label for the whole protein, give --per-protein"


@dataclass(frozen=True)
class ReadOptions:
    """The user's word on what a file leaves open."""

    role: str | None = None  # what a FASTA-like file holds
    chain: str | None = None  # the one chain to take from a structure
    query: str | None = None  # the row of an alignment that is the query
    min_plddt: float | None = None  # from 0 to 100; residues of a predicted structure below it are masked
    target: Declaration = STRUCTURE_DECLARATION
    label_order: str | None = None  # the states that the numbers 0, 1, 2 ... stand for
    s_means: str | None = None  # in the label files of predictions
    columns: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # their names, by role


def column_names(given: Mapping[str, Any] | None) -> dict[str, tuple[str, ...]]:
    """Check the user's word on a table's columns. A role has one name, several, or None for no column."""
    if not isinstance(given, Mapping | None):
        raise UsageError("the columns are a mapping from roles to names, such as {'id': 'gene'}")
    for role in given or ():
        check_choice("role of a column", role, COLUMN_ROLES)
    return {
        role: tuple("" if name is None else str(name) for name in listed(names))
        for role, names in (given or {}).items()
    }


@dataclass(frozen=True, eq=False)
class FileNotes:
    """What the user should hear of a file as a whole. Its records share it."""

    path: Path
    remarks: tuple[str, ...] = ()
    advice: str = ""  # given only if the declared target ends with no label
    columns: tuple[str, ...] = ()  # of a table
    named_roles: frozenset[str] = frozenset()  # for which the table has a column that the user has named


class Probabilities(NamedTuple):
    values: Array  # (residues, classes)
    classes: str


@dataclass(slots=True, eq=False)
class Record:
    """What one file says of one chain. Text is ASCII, with a letter per residue."""

    path: Path
    line: int | None = None
    id: str | None = None
    sequence: bytes | None = None
    labels: bytes | None = None  # as written; `io/label_letters.py` decides what the letters mean
    mask: bytes | None = None  # of 0 and 1; 1 is scored
    targets: Mapping[str, Array] | None = None  # the stored form of other targets' labels, by name
    definitions: Mapping[str, Target] | None = None  # of those, where an export holds them
    scores: Array | None = None  # of a binary prediction
    probabilities: Probabilities | None = None  # where a program hands them over; files round them
    threshold: float | None = None  # the score from which its program calls a residue positive
    sites: Sequence[Site] | None = None  # they stand for its target's labels until the chain is known
    of_protein: str | None = None  # the one label of the whole chain, as it is written
    may_be_longer: bool = False  # its file need not list the residues after its last label
    resolved: bytes | None = None  # of 0 and 1, where the file tells which residues have no atoms
    evaluated: bytes | None = None  # the mask but for that
    accessibility: Array | None = None  # in Å², with NaN where it is unknown
    numbering: Numbering | None = None
    split: str | None = None
    states: int = 0  # 3 or 8, where the format tells
    reduction: str | None = None  # the 8→3 rule, where an export names one
    predicted: bool = False  # its file is a predictor's output
    predicted_targets: tuple[str, ...] = ()  # or only these targets' labels are predictions
    is_renamed: bool = False  # our own prediction, whose classes are those that the user has named
    merged_bridges: bool = False  # B reads as E
    breaks: tuple[int, ...] = ()
    tracks: Mapping[str, Column] | None = None
    origins: Mapping[str, Origin] | None = None  # by track
    stand_ins: tuple[str, ...] = ()  # tracks that only stand in for real ones
    group: tuple[Path, int | str] | None = None
    aliases: tuple[str, ...] = ()
    stem: str | None = None  # of the file, if this is its only record
    format: str = ""
    warnings: tuple[str, ...] = ()  # each completes "12 chains ..."
    file_notes: FileNotes | None = None
    hint: str = ""  # the likely cause, should the length differ from another file's
    doubtful: bool = False  # read as labels, though it could be a sequence
    fault: str | None = None  # why the chain is damaged
    omitted: str | None = None  # why a sound file's chain is of no use
    has_made_up_id: bool = False  # from the file's stem, with a chain's letter or a row's number
    longer_labels: bytes | None = None  # what they are if the blanks around them are positions

    @property
    def place(self) -> str:
        return str(self.path) if self.line is None else f"{self.path}:{self.line}"

    @property
    def name(self) -> str:
        return self.id or self.stem or self.path.name

    @property
    def has_labels(self) -> bool:
        return bool(self.labels or self.targets)

    @property
    def target_names(self) -> list[str]:
        """The targets that it has labels for."""
        others = list(self.targets or ())
        return [STRUCTURE_NAME, *others] if self.labels else others

    def predicts(self, name: str) -> bool:
        """Tell whether its labels for this target are predictions."""
        return self.predicted or name in self.predicted_targets

    def stored(self, target: Target) -> Array | None:
        """Return the stored form of any target's labels, if the record has them."""
        if isinstance(target, SecondaryStructure):
            return np.frombuffer(self.labels, np.uint8) if self.labels else None
        return (self.targets or {}).get(target.name)

    def with_stored(self, target: Target, stored: Array) -> "Record":
        """Set any target's labels from their stored form."""
        if isinstance(target, SecondaryStructure):
            self.labels = stored.tobytes()
            self.states = target.states
        else:
            self.targets = {target.name: stored}
        return self

    def with_target(self, target: Declaration, labels: str | Sequence[str]) -> "Record":
        """Set the labels of the declared target, or mark the chain as damaged."""
        if target.per_protein:
            return self._with_one_label(target, labels)
        length = len(self.sequence) if self.sequence else None
        try:
            if target.may_be_scores and are_scores(labels):
                self.scores = target.numbers(tokens(labels) if isinstance(labels, str) else labels)
                labels = "?" * len(self.scores)
            self.targets = {target.name: target.read(labels, length)}
        except LabelError as error:
            self.refuse(str(error))
        return self

    def _with_one_label(self, target: Declaration, labels: str | Sequence[str]) -> "Record":
        """It is that of the first residue. A word gets its letter from `settle`."""
        if not isinstance(labels, str) and len(labels) != 1:
            return self.refuse(f"there are {len(labels):,} labels, but --per-protein takes one")
        label = self.of_protein = plain_symbol(labels if isinstance(labels, str) else labels[0])
        self.may_be_longer = True
        if (
            self.sequence
            and len(self.sequence) > 20
            and len(self.sequence) in (len(label), len(tokens(label)))
            and len(set(label)) < 9
        ):
            return self.refuse("there is a label for each residue; leave out --per-protein")
        if target.may_be_scores and are_scores([label]):
            self.scores = target.numbers([label])
            label = "?"
        stored, (is_refused,) = target.stored(["?" if target.is_word(label) else label])
        self.targets = {target.name: stored}
        return self.refuse(f"the label {label!r} {target.cause(label, [label])}") if is_refused else self

    def refuse(self, cause: str) -> "Record":
        """Mark the chain as damaged; the first cause stands."""
        self.fault = self.fault or f"{self.place}: {cause}"
        return self

    def with_sequence(self, sequence: bytes) -> "Record":
        """Set the upper-case residues, and mark the chain as damaged if a letter is no residue."""
        self.sequence = sequence
        fault = sequence_fault(sequence)
        return self.refuse(fault) if fault else self

    def __len__(self) -> int:
        if self.targets and not self.sequence:
            return len(next(iter(self.targets.values())))
        return len(self.sequence or self.labels or self.mask or b"")


def are_scores(labels: str | Sequence[str]) -> bool:
    """Tell whether some value is a fraction: with a point, a negative exponent or a decimal comma."""
    text = labels if isinstance(labels, str) else " ".join([*labels, ""])
    return re.search(r"\d\.\d*[1-9]|\de-\d|\d,\d*[1-9]\d*[; ]", text) is not None


def settle(records: Sequence[Record], declared: Declaration) -> Declaration:
    """Decide the labels whose meaning depends on the whole set. Return the declaration that says so."""
    if declared.per_protein:
        declared = _settle_words(records, declared)
    if not declared.pending:
        return declared
    name = declared.name
    stored = {record: record.targets[name] for record in records if record.targets and name in record.targets}
    everything = b"".join(labels.tobytes() for labels in stored.values() if labels.dtype == np.uint8)
    codes = {code for code in range(256) if code in everything}
    settled = declared.settled(codes)
    if codes.isdisjoint(declared.pending):
        return settled
    symbols = [declared.pending.get(code, chr(code)) for code in range(256)]
    recoded = np.arange(256, dtype=np.uint8)
    is_refused = np.zeros(256, bool)
    pending = list(declared.pending)
    recoded[pending], is_refused[pending] = settled.stored(list(declared.pending.values()))
    for record, labels in stored.items():
        record.targets = {**(record.targets or {}), name: recoded[labels]}
        if is_refused[labels].any():
            place = int(is_refused[labels].argmax())
            symbol = symbols[labels[place]]
            cause = settled.cause(symbol, [symbols[code] for code in codes])
            record.refuse(f"{symbol!r} at position {place + 1} {cause}")
    return settled


def _settle_words(records: Sequence[Record], declared: Declaration) -> Declaration:
    labels = {record.of_protein or "" for record in records}
    words = set(filter(declared.is_word, labels))
    taken = {*(label for label in labels if len(label) == 1), *declared.renames.values(), *string.digits}
    declared = declared.with_words(words, taken)
    letters = {word.lower(): ord(letter) for word, letter in declared.words.items()}
    for record in records:
        if record.of_protein in words and record.targets:
            record.targets[declared.name][0] = letters[str(record.of_protein).lower()]
    return declared


def joint_mask(masks: Sequence[bytes]) -> bytes | None:
    """Return the mask that scores a residue only if all of these do; None if there are none."""
    if len(masks) > 1:
        return bytes(map(min, *masks))
    return masks[0] if masks else None


def mask_text(scored: Array) -> bytes:
    """Write an array's true values as 1, and the others as 0."""
    return np.where(scored, ord("1"), ord("0")).astype(np.uint8).tobytes()
