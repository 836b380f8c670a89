"""Making other chains fit to test a predictor on: with the training's tracks, and its 8→3 rule."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ssp_encode._util.messages import note
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.selection import labelled, predictable
from ssp_encode.dataset.target import Target, secondary_structure
from ssp_encode.dataset.track_checks import trained_tracks, with_trained_tracks
from ssp_encode.errors import UsageError
from ssp_encode.preparation.on_demand import with_made_tracks
from ssp_encode.preparation.recompute import with_trained_layers

# Most 3-10 helices (G) are three residues long, and an alpha helix has at least four.
_FEWEST_HELICES = 100
_SHORT_SHARE_WITHOUT_G = 0.04
_SHORT_SHARE_WITH_G = 0.08


def with_rule_of(target: Target, test: Dataset, name: str = "the test set") -> Dataset:
    """Check that test chains have the training's kind of target, and give them its 8→3 rule."""
    test.target().check_kind(name, target, "the data")
    return with_rule(target.reduction, test, name)


def with_rule(rule: str | None, test: Dataset, name: str) -> Dataset:
    """Give the training's 8→3 rule to test chains that have none of their own."""
    if rule is None:
        return test
    if not test.has_own_rule:
        return replace(test, reduction=rule)
    if test.reduction != rule and (test.chains.states == 8).any():
        note(f"{name} keeps its own 8→3 rule, {test.reduction}; the training set has {rule}")
    return test


def scorable(
    test: Dataset, training: Dataset, tracks: Sequence[str], target: Target, device: str, *, skip_bad: bool
) -> Dataset:
    """Keep the test chains that can be scored, and say what would make their scores mislead."""
    trained = trained_tracks(training, tracks)
    test = with_trained_layers(with_made_tracks(test, tracks), trained, device)
    for name, track in trained.items():
        fits = test.tracks[name].width == track.width if name in test.tracks else track.origin.table
        if not fits:
            raise UsageError(
                f"the test set lacks the track {name}, or has it in another width; "
                "choose others with --encoders"
            )
    test = with_trained_tracks(with_rule_of(target, test), trained, "each predictor")
    test = predictable(labelled(test, test.target_like(target)), tracks, skip_bad=skip_bad)
    note_other_rule(counts_g_as_helix(training, target), test)
    return test


def counts_g_as_helix(data: Dataset, target: Target) -> bool | None:
    """Tell from the share of three-residue helices whether G counts as helix; None if it is unclear."""
    if target.reduction is None:
        return None
    three_states = secondary_structure(3, data.reduction)
    short = 0
    helices = 0
    for batch in data.batches():
        in_helix = batch.labels(three_states) == three_states.classes.index("H")
        in_helix = np.insert(in_helix, np.cumsum(batch.segments()), False)  # no helix spans two segments
        edges = np.flatnonzero(np.diff(in_helix, prepend=False))
        lengths = np.diff(edges)[::2]
        short += int(np.sum(lengths == 3))
        helices += len(lengths)
    if helices < _FEWEST_HELICES or _SHORT_SHARE_WITHOUT_G < short / helices < _SHORT_SHARE_WITH_G:
        return None
    return short / helices >= _SHORT_SHARE_WITH_G


def note_other_rule(trained_g_as_helix: bool | None, test: Dataset, labels: str = "these labels") -> None:
    """Warn if test labels seem to follow another 8→3 rule than the training labels did."""
    if trained_g_as_helix is None or counts_g_as_helix(test, test.target()) in (None, trained_g_as_helix):
        return
    in_training, in_test = ("helix", "coil") if trained_g_as_helix else ("coil", "helix")
    note(
        f"the training labels seem to count G as {in_training} and {labels} as {in_test}, "
        "which lowers Q3; see --reduction"
    )
