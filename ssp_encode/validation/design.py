"""Which chains `validate` trains on, and which it scores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ssp_encode._util.messages import note
from ssp_encode._util.wording import counted
from ssp_encode.dataset.compatibility import conformed, trained_tracks
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.folds import folds_for, hold_out, units
from ssp_encode.dataset.selection import encodable, for_learning, labelled, marked
from ssp_encode.dataset.target import Target
from ssp_encode.dataset.warnings import counts_g_as_helix, note_leaks, note_other_rule, note_overlap
from ssp_encode.errors import UsageError

_PAPER_CHAINS = 3326
_PAPER_TEST_CHAINS = 700
_FEWEST_FOR_PAPER = 1000  # chains; 700 of fewer would leave too little to train on


class Split(NamedTuple):
    training: Dataset
    test: Dataset


@dataclass(frozen=True)
class Design:
    """The chains of one validation."""

    training: Dataset  # what is ranked
    test: Dataset | None  # None under cross-validation
    splits: list[Split]
    untouched: Dataset | None  # the data's own test chains, on which only the recommended setting is scored

    @classmethod
    def of(
        cls,
        data: Dataset,
        test: Dataset | None,
        tracks: Sequence[str],
        target: Target,
        folds: int,
        seed: int,
        *,
        paper: bool,
    ) -> "Design":
        """Score on ``test``, on the paper's random test chains, or else by cross-validation."""
        marked_test = data.select(marked(data, "test") & (not data.test_chosen))
        data = for_learning(data, target, tracks)
        untouched = None
        if marked_test.was_labelled(target).any():
            untouched = _test_set(marked_test, data, tracks, target)
            note_leaks(data, untouched, "test")
        if test is not None:
            split = Split(data, _test_set(test, data, tracks, target))
            note_overlap(data.hashes, split.test)
        elif paper:
            split = _paper_split(data, seed)
        else:
            return cls(data, None, _cross_validation(data, target, folds, seed), untouched)
        return cls(split.training, split.test, [split], untouched)


def _cross_validation(data: Dataset, target: Target, folds: int, seed: int) -> list[Split]:
    fold = folds_for(data, target, folds, seed)
    return [Split(data.select(fold != number), data.select(fold == number)) for number in range(folds)]


def _test_set(test: Dataset, training: Dataset, tracks: Sequence[str], target: Target) -> Dataset:
    """Keep the test chains that can be scored, and say what would make their scores mislead."""
    for name in tracks:
        if name not in test.tracks or test.tracks[name].width != training.tracks[name].width:
            raise UsageError(
                f"the test set lacks the track {name}, or has it in another width; "
                "choose others with --encoders"
            )
    if test.target().kind != target.kind:
        raise UsageError(
            f"the target of the test set is {test.target().kind}, but that of the data {target.kind}"
        )
    if not test.has_own_rule or not target.is_structure:
        test = replace(test, reduction=target.reduction)
    elif test.reduction != target.reduction and (test.chains.states == 8).any():
        note(
            f"the test set keeps its own 8→3 rule, {test.reduction}; the training set has {target.reduction}"
        )
    test = conformed(test, trained_tracks(training, tracks), "each predictor")
    test = encodable(labelled(test, test.own_form(target)), tracks)
    note_other_rule(counts_g_as_helix(training), test)
    return test


def _paper_split(data: Dataset, seed: int) -> Split:
    too_few = len(data) < _FEWEST_FOR_PAPER
    share = _PAPER_TEST_CHAINS / (_PAPER_CHAINS if too_few else len(data))
    is_test = hold_out(units(data), share, seed)
    if too_few:
        note(
            "there are too few chains to test on 700, so the paper's share is taken: "
            f"{counted(int(is_test.sum()), 'chain')}"
        )
    return Split(data.select(~is_test), data.select(is_test))
