"""Which chains `validate` trains on, and which it scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ssp_encode._util.arrays import Array
from ssp_encode._util.messages import counted, note
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.selection import scored_chains
from ssp_encode.dataset.target import Target
from ssp_encode.evaluation.leakage import Overlap, OverlapOptions, kept_apart
from ssp_encode.evaluation.table import ScoredSet
from ssp_encode.predictors.options import TrainingOptions
from ssp_encode.preparation.held_out import scorable
from ssp_encode.preparation.homology import has_groups
from ssp_encode.preparation.prepare import Prepared, is_set_aside, prepare

_PAPER_CHAINS = 3326
_PAPER_TEST_CHAINS = 700
_FEWEST_FOR_PAPER = 1000  # chains; 700 of fewer would leave too little to train on


class Split(NamedTuple):
    training: Prepared
    test: Dataset
    overlap: Overlap | None = None  # None where the split itself keeps related chains together

    @property
    def unrelated(self) -> Array | None:
        return None if self.overlap is None else self.overlap.unrelated(self.test)


@dataclass(frozen=True)
class Design:
    """The chains of one validation."""

    training: Prepared  # what is ranked
    test: Dataset | None  # None under cross-validation
    splits: list[Split]
    untouched: Split | None  # with the data's own test chains, which only the recommended setting meets

    @classmethod
    def of(
        cls,
        data: Dataset,
        test: Dataset | None,
        tracks: Sequence[str],
        target: Target,
        folds: int,
        options: TrainingOptions,
        overlap: OverlapOptions,
        *,
        paper: bool,
        skip_bad: bool,
    ) -> "Design":
        """Score on ``test``, on the paper's random test chains, or else by cross-validation."""
        marked_test = data.select(is_set_aside(data))
        prepared = prepare(data, target, tracks, groups=overlap.groups)
        untouched = None
        if marked_test.was_labelled(target).any():
            marked_test = scorable(
                marked_test, prepared.chains, tracks, target, options.device, skip_bad=skip_bad
            )
            untouched = _tested_on(
                marked_test, "the marked test set", prepared, overlap, by_groups=has_groups(data)
            )
        if test is not None:
            test = scored_chains(test, "the test set")
            test = scorable(test, prepared.chains, tracks, target, options.device, skip_bad=skip_bad)
            split = _tested_on(test, "the test set", prepared, overlap, by_groups=False)
        elif paper:
            split = _paper_split(prepared, options.seed)
        else:
            return cls(prepared, None, _cross_validation(prepared, folds, options.seed), untouched)
        return cls(split.training, split.test, [split], untouched)

    def scored_set(self, sov: str) -> ScoredSet:
        """Describe the chains that are scored: the test set, or under cross-validation all of them."""
        chains = self.training.chains if self.test is None else self.test
        return ScoredSet.of("test", chains, chains.target_like(self.training.target), sov)


def _tested_on(
    test: Dataset, name: str, prepared: Prepared, overlap: OverlapOptions, *, by_groups: bool
) -> Split:
    target = prepared.target
    training, found = kept_apart(prepared.chains, target, {name: test}, overlap, by_groups=by_groups)
    return Split(Prepared.of(training, target), overlap.grouped(test), found[name])


def _cross_validation(prepared: Prepared, folds: int, seed: int) -> list[Split]:
    fold = prepared.folds(folds, seed)
    return [
        Split(prepared.select(fold != number), prepared.chains.select(fold == number))
        for number in range(folds)
    ]


def _paper_split(prepared: Prepared, seed: int) -> Split:
    data = prepared.chains
    too_few = len(data) < _FEWEST_FOR_PAPER
    share = _PAPER_TEST_CHAINS / (_PAPER_CHAINS if too_few else len(data))
    is_test = prepared.hold_out(share, seed)
    if too_few:
        note(
            "there are too few chains to test on 700, so the paper's share is taken: "
            f"{counted(int(is_test.sum()), 'chain')}"
        )
    return Split(prepared.select(~is_test), data.select(is_test))
