"""Which chains `validate` trains on, and which it scores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ssp_encode._util.messages import note
from ssp_encode._util.wording import counted
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.folds import assign_folds, hold_out, units
from ssp_encode.dataset.selection import (
    counts_g_as_helix,
    encodable,
    for_learning,
    labelled,
    marked,
    note_other_rule,
    note_overlap,
)
from ssp_encode.errors import UsageError

Split = tuple[Dataset, Dataset]  # training and test chains
_PAPER_TEST_CHAINS, _PAPER_CHAINS = 700, 3326
_FEWEST_FOR_PAPER = 1000  # chains; 700 of fewer would leave too little to train on


@dataclass(frozen=True)
class Design:
    """The chains of one study."""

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
        states: int,
        folds: int,
        seed: int,
        *,
        paper: bool,
    ) -> "Design":
        aside = data.select(marked(data, "test") & (not data.test_chosen))
        data = for_learning(data, states, tracks)
        untouched = _test_set(aside, data, tracks, states) if aside.chains.states.any() else None
        if test is not None:
            test = _test_set(test, data, tracks, states)
        elif paper:
            data, test = _paper_split(data, seed)
        else:
            fold = assign_folds(units(data), data.class_counts(states).sum(axis=1), folds, seed)
            return cls(
                data,
                None,
                [(data.select(fold != n), data.select(fold == n)) for n in range(folds)],
                untouched,
            )
        return cls(data, test, [(data, test)], untouched)


def _test_set(test: Dataset, training: Dataset, tracks: Sequence[str], states: int) -> Dataset:
    for name in tracks:
        if (
            name not in test.tracks
            or test.tracks[name].values.shape[1] != training.tracks[name].values.shape[1]
        ):
            raise UsageError(
                f"the test set lacks the track {name}, or has it in another width; "
                "choose others with --encoders"
            )
    test = encodable(labelled(replace(test, reduction=training.reduction), states), tracks)
    note_overlap(training.hashes, test)
    note_other_rule(counts_g_as_helix(training), test)
    return test


def _paper_split(data: Dataset, seed: int) -> Split:
    share = _PAPER_TEST_CHAINS / (len(data) if len(data) >= _FEWEST_FOR_PAPER else _PAPER_CHAINS)
    aside = hold_out(units(data), share, seed)
    if len(data) < _FEWEST_FOR_PAPER:
        note(
            "there are too few chains to test on 700, so the paper's share is taken: "
            f"{counted(int(aside.sum()), 'chain')}"
        )
    return data.select(~aside), data.select(aside)
