"""`prepare`: the one way from loaded data to the chains that a study learns from.

`rank`, `search`, `validate`, `train` and `benchmark` all pass through here, so whatever keeps related chains
apart belongs here.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode._util.memory import return_freed_memory
from ssp_encode._util.messages import counted, some
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.folds import folds_for, group_numbers, hold_out
from ssp_encode.dataset.selection import encodable, in_split, labelled, without
from ssp_encode.dataset.target import Target
from ssp_encode.errors import DataError
from ssp_encode.preparation.embedding_cache import EmbeddingCache
from ssp_encode.preparation.homology import with_groups, without_groups
from ssp_encode.preparation.on_demand import with_made_tracks

NO_GROUPS_ADVICE = "--no-groups keeps only identical sequences together, for a study of one family"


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

    def with_made_tracks(self, tracks: Iterable[str], cache: EmbeddingCache | None = None) -> "Prepared":
        """Embed the chains for the planned ones among these tracks."""
        return replace(self, chains=with_made_tracks(self.chains, tracks, cache))

    def as_rows(self, tracks: Iterable[str]) -> "Prepared":
        """For a target of whole proteins, make each chain one row of these tracks, in memory."""
        if not self.target.per_protein:
            return self
        return_freed_memory()  # what reading and grouping many proteins has left behind
        return replace(self, chains=self.chains.as_proteins().loaded(tracks))

    def occurring(self) -> "Prepared":
        """Narrow the target down to the classes that occur, and scale it to the values."""
        return replace(self, target=self.chains.occurring(self.target))

    def folds(self, count: int, seed: int) -> Array:
        """Give each chain one of so many folds, and keep each group within one."""
        self._check_groups(count)
        return folds_for(self.groups, self.chains.counts(self.target), self.target, count, seed)

    def hold_out(self, share: float, seed: int) -> Array:
        """Choose whole groups at random, up to about this share of the chains."""
        self._check_groups(2)
        return hold_out(self.groups, share, seed)

    def _check_groups(self, fewest: int) -> None:
        """Refuse homology groups that are too few, or too uneven, for a score to tell of other families."""
        distinct = len(np.unique(self.chains.hashes))
        sizes = np.bincount(self.groups)
        if len(sizes) >= distinct or distinct < fewest:
            return  # homology is not what is wrong
        if len(sizes) < fewest:
            problem = f"the {len(self.chains):,} chains form only {counted(len(sizes), 'homology group')}"
            raise DataError(f"{problem}, and {fewest} are needed to keep relatives apart; {NO_GROUPS_ADVICE}")
        if fewest > 2 and len(np.unique(self.chains.hashes[self.groups == sizes.argmax()])) > distinct / 2:
            raise DataError(
                f"{sizes.max():,} of the {len(self.chains):,} chains form one homology group, which leaves "
                "too few for the other folds; `split --cull` keeps one chain of each group, "
                f"and {NO_GROUPS_ADVICE}"
            )


def prepare(
    data: Dataset, target: Target, tracks: Collection[str], *, groups: bool, also: Collection[Target] = ()
) -> Prepared:
    """Keep the chains that have labels and these tracks, and are not in the test set. Then group them.

    A note counts the chains that are left out for each reason. Without ``groups``, only identical sequences
    stay together. Those of the tracks that are only planned are made last, for the chains that are left.
    The labels may be those of a target that is ``also`` learnt.
    """
    learnable = without(data, is_set_aside(data), "marked as the test set")
    if learnable is not data:
        learnable = replace(learnable, set_aside=len(data) - len(learnable))
    chains = encodable(labelled(learnable, target, *also), tracks)
    for one in (target, *also):
        _check_variety(chains, one)
    grouped = with_groups(chains) if groups else without_groups(chains)
    return Prepared.of(grouped, target).with_made_tracks(tracks)


def is_set_aside(data: Dataset) -> Array:
    """Tell which chains no study learns from: those of the test set, unless the user has asked for them."""
    return in_split(data, "test") & ("test" not in data.chosen_splits)


def _check_variety(chains: Dataset, target: Target) -> None:
    """Refuse labels that are all the same, from which nothing can be learnt."""
    every_residue = f"every labelled {target.unit} ({some(chains.ids, 3)})"
    occurring = target.among(chains.counts(target).sum(axis=0)).classes
    if len(occurring) == 1:
        raise DataError(f"only one class occurs: {every_residue} is {target.named(occurring)}")
    spread = chains.spread(target)
    if spread and spread.lowest == spread.highest:
        raise DataError(f"the target is constant: {every_residue} has {spread.lowest:g}")
