"""One chain as users see it, and the table of all chains of a data set."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ssp_encode._util.arrays import Array

if TYPE_CHECKING:
    from pandas import DataFrame


SPLITS = (None, "train", "validation", "test")  # a split's number is its place here


@dataclass(frozen=True, eq=False)
class Chain:
    """A protein chain, as iterating over a `Dataset` yields it and as an encoder function receives it.

    Attributes
    ----------
    id : str
        Its name, which is unique in a data set.
    sequence : str or None
        Upper-case residues; None if only labels were given.
    states : str or None
        H, E, C, or ``?`` where a residue is unlabelled or masked; None without labels.
    tracks : mapping
        Matrices by name, with a row per residue, as they were read: ``pssm`` holds log-odds, and each row of
        ``freq`` is proportional to the frequencies.
    breaks : tuple of int
        The residues, counted from 0, before which the chain is broken.
    split : str or None
        ``"train"``, ``"validation"`` or ``"test"``, if the data marks it.
    target : str or numpy.ndarray or None
        The labels of the target that was chosen in place of secondary structure: a class for each residue
        or ``?``, or real values with NaN. None if there is no such target, or the chain has no label. A
        target of whole proteins has one class or one number.

    Examples
    --------
    >>> Chain("hairpin", "GEWTYDDATKTFTVTE", "CEEEEECCCCEEEEEC").states.count("E")
    10
    """

    id: str
    sequence: str | None
    states: str | None = None
    tracks: Mapping[str, Array] = field(default_factory=dict, repr=False)
    breaks: tuple[int, ...] = ()
    split: str | None = None
    target: str | float | Array | None = field(default=None, repr=False)


class Numbering(NamedTuple):
    """What a structure calls one of its chains, and that chain's residues."""

    chain: str
    numbers: tuple[str, ...]  # with insertion codes; empty for a residue that has no atoms


def residue_frame(ids: Sequence[str] | Array, lengths: Array, residues: str) -> "DataFrame":
    """Start a table with a row for each residue of some chains."""
    import pandas as pd

    starts = np.repeat(np.cumsum(lengths) - lengths, lengths)
    return pd.DataFrame(
        {
            "id": np.repeat(np.array(ids, object), lengths),
            "position": np.arange(len(residues)) - starts + 1,
            "residue": list(residues),
        }
    )


@dataclass(frozen=True, eq=False)
class ChainTable:
    """Arrays with an entry per chain."""

    ids: Array
    aliases: Array  # tuples of other names, such as file stems
    starts: Array  # the first row in the residue columns
    lengths: Array
    states: Array  # 3 or 8; 0 without labels
    split: Array  # a place in SPLITS
    group: Array  # the homology group; −1 without one

    def take(self, chosen: Array | slice) -> "ChainTable":
        return ChainTable(*(getattr(self, column.name)[chosen] for column in fields(self)))
