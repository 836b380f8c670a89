"""One chain and its prediction, as users and their encoders see them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ssp_encode._util.types import Array

SPLITS = (None, "train", "validation", "test")  # a split's number is its place here


@dataclass(frozen=True, eq=False)
class Chain:
    """A protein chain.

    Attributes
    ----------
    sequence
        Upper-case residues; None if only labels were given.
    states
        H, E, C, or ``?`` where a residue is unlabelled or masked; None without labels.
    tracks
        Matrices with a row per residue, as they were read: ``pssm`` holds log-odds, and each row of ``freq``
        is proportional to the frequencies.
    breaks
        The residues, counted from 0, before which the chain is broken.
    split
        "train", "validation", "test" or None.
    """

    id: str
    sequence: str | None
    states: str | None = None
    tracks: Mapping[str, Array] = field(default_factory=dict, repr=False)
    breaks: tuple[int, ...] = ()
    split: str | None = None


@dataclass(frozen=True, eq=False)
class Prediction:
    """A model's states for one chain, and ``probabilities`` with a column for each letter of ``classes``."""

    id: str
    sequence: str
    states: str
    probabilities: Array = field(repr=False)
    classes: str = "HEC"
