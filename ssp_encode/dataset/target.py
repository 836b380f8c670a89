"""What is predicted for each residue. Only a `Target` and the scores know what the labels mean."""

import re
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from ssp_encode._util.types import Array
from ssp_encode.errors import check_choice

STORED_LETTERS = b"HGIEBTSCP?"  # DSSP's states, and ? for an unknown one
EIGHT_STATES = "HGIEBTSC"
REDUCTIONS = ("HGI/EB", "HG/EB", "H/EB", "H/E")  # what counts as helix / as strand; the first is the default
NO_CLASS = -1  # the class number of a residue that is context only


@dataclass(frozen=True)
class Target:
    """Classes, and the way to them from stored labels. A class's number is its place in ``classes``."""

    name: str
    classes: str  # a letter per class
    members: tuple[str, ...]  # for each class, the stored letters that count as it
    states: int  # the number of states that a chain's labels must tell apart
    reduction: str  # the 8→3 rule
    measure: str  # the key of its accuracy in a result, such as "q3"
    coding: tuple[float, ...] | None  # each class's number in MDM's overall value, where the paper gives one
    lists_absent: bool  # a result names every class, also one that never occurs

    def decode(self, labels: Array, mask: Array) -> Array:
        """Turn stored letters into class numbers, with NO_CLASS for a masked or unknown residue."""
        return np.where(mask, self._table.take(labels), np.int8(NO_CLASS))

    def numbers(self, letters: bytes) -> Array:
        """As `decode`, for letters of which none is masked."""
        return self._table.take(np.frombuffer(letters, np.uint8))

    def spell(self, numbers: Array) -> str:
        """Write class numbers as letters, and NO_CLASS as ``?``.

        >>> target = secondary_structure(3, "H/EB")
        >>> target.spell(target.numbers(b"HGBP?"))
        'HCEC?'
        """
        return np.frombuffer(f"{self.classes}?".encode(), np.uint8)[numbers].tobytes().decode()

    def among(self, counts: Array) -> "Target":
        """Keep the classes that occur, given the number of residues in each."""
        kept = np.flatnonzero(counts).tolist()
        return replace(
            self,
            classes="".join(self.classes[number] for number in kept),
            members=tuple(self.members[number] for number in kept),
            coding=None if self.coding is None else tuple(self.coding[number] for number in kept),
        )

    def listed(self, counts: Array) -> str:
        """Return the classes that a result names, given the number of residues in each."""
        return self.classes if self.lists_absent else self.among(counts).classes

    def accuracies(self) -> dict[str, Array]:
        """Map each accuracy's key to the pairs of classes, (observed, predicted), that it counts as right."""
        pairs = {}
        for target in (secondary_structure(3, self.reduction), self):
            numbers = target.numbers(self.classes.encode())
            pairs[target.measure] = numbers[:, None] == numbers
        return pairs

    @property
    def tells_bridges_from_strands(self) -> bool:
        bridge, strand = self.numbers(b"BE")
        return bool(bridge != strand)

    @cached_property
    def _table(self) -> Array:
        table = np.full(256, NO_CLASS, np.int8)
        for number, letters in enumerate(self.members):
            table[list(letters.encode())] = number
        return table


@cache
def secondary_structure(states: int, reduction: str = REDUCTIONS[0]) -> Target:
    """Return the target of three states under an 8→3 rule, or that of DSSP's eight."""
    check_choice("number of states", states, (3, 8))
    three = states == 3
    structured = reduction.split("/") if three else list(EIGHT_STATES[:-1])
    coil = "".join(letter for letter in f"{EIGHT_STATES}P" if letter not in "".join(structured))
    return Target(
        name="secondary structure",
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
