"""`prepare`: the one way from loaded data to the chains that a study learns from.

`rank`, `search`, `validate`, `train` and `benchmark` all pass through here, so whatever keeps related chains
apart belongs here.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from ssp_encode._util.arrays import Array
from ssp_encode._util.messages import note, some
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.folds import folds_for, group_numbers, hold_out
from ssp_encode.dataset.selection import encodable, in_split, labelled, without
from ssp_encode.dataset.target import Target
from ssp_encode.errors import DataError


@dataclass(frozen=True, eq=False)
class Prepared:
    """Chains that may be learnt from, with their target and their groups."""

    chains: Dataset
    target: Target
    groups: Array  # a number for each chain; the chains of a group are never on both sides of a division

    @classmethod
    def of(cls, chains: Dataset, target: Target) -> "Prepared":
        """Group chains that have been checked already."""
        return cls(chains, target, group_numbers(chains))

    def select(self, chosen: Array) -> "Prepared":
        """Keep some of the chains."""
        return Prepared.of(self.chains.select(chosen), self.target)

    def occurring(self) -> "Prepared":
        """Narrow the target down to the classes that occur, and scale it to the values."""
        return replace(self, target=self.chains.occurring(self.target))

    def folds(self, count: int, seed: int) -> Array:
        """Give each chain one of so many folds, and keep each group within one."""
        return folds_for(self.groups, self.chains.counts(self.target), self.target, count, seed)

    def hold_out(self, share: float, seed: int) -> Array:
        """Choose whole groups at random, up to about this share of the chains."""
        return hold_out(self.groups, share, seed)

    def note_missing_groups(self) -> None:
        """Warn that homologues may sit on both sides of a division."""
        if (self.chains.chains.group < 0).any():
            note(
                "the data has no homology groups, so only identical sequences are kept together; "
                "`split` adds groups"
            )


def prepare(data: Dataset, target: Target, tracks: Iterable[str]) -> Prepared:
    """Keep the chains that have labels and these tracks, and are not in the test set. Then group them.

    A note counts the chains that are left out for each reason.
    """
    learnable = without(data, is_set_aside(data), "marked as the test set")
    chains = encodable(labelled(learnable, target), tracks)
    _check_variety(chains, target)
    return Prepared.of(chains, target)


def is_set_aside(data: Dataset) -> Array:
    """Tell which chains no study learns from: those of the test set, unless the user has asked for them."""
    return in_split(data, "test") & (not data.test_chosen)


def _check_variety(chains: Dataset, target: Target) -> None:
    """Refuse labels that are all the same, from which nothing can be learnt."""
    every_residue = f"every labelled residue ({some(chains.ids, 3)})"
    occurring = target.among(chains.counts(target).sum(axis=0)).classes
    if len(occurring) == 1:
        raise DataError(f"only one class occurs: {every_residue} is {occurring}")
    spread = chains.spread(target)
    if spread and spread.lowest == spread.highest:
        raise DataError(f"the target is constant: {every_residue} has {spread.lowest:g}")
