"""Making other chains fit to test a predictor on."""

from collections.abc import Sequence
from dataclasses import replace

from ssp_encode._util.messages import note
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.selection import encodable, labelled
from ssp_encode.dataset.target import Target
from ssp_encode.dataset.track_checks import conformed, trained_tracks
from ssp_encode.dataset.warnings import counts_g_as_helix, note_other_rule
from ssp_encode.errors import UsageError


def with_rule_of(target: Target, test: Dataset, name: str = "the test set") -> Dataset:
    """Give the training's 8→3 rule to test chains that have none of their own."""
    if not test.target().has_kind_of(target):
        raise UsageError(f"the target of {name} is {test.target().kind}, but that of the data {target.kind}")
    if target.reduction is None:
        return test
    if not test.has_own_rule:
        return replace(test, reduction=target.reduction)
    if test.reduction != target.reduction and (test.chains.states == 8).any():
        note(f"{name} keeps its own 8→3 rule, {test.reduction}; the training set has {target.reduction}")
    return test


def scorable(test: Dataset, training: Dataset, tracks: Sequence[str], target: Target) -> Dataset:
    """Keep the test chains that can be scored, and say what would make their scores mislead."""
    trained = trained_tracks(training, tracks)
    for name, track in trained.items():
        fits = test.tracks[name].width == track.width if name in test.tracks else track.origin.table
        if not fits:
            raise UsageError(
                f"the test set lacks the track {name}, or has it in another width; "
                "choose others with --encoders"
            )
    test = conformed(with_rule_of(target, test), trained, "each predictor")
    test = encodable(labelled(test, test.target_like(target)), tracks)
    note_other_rule(counts_g_as_helix(training, target), test)
    return test
