"""Notes on what makes a score mislead: homologues, overlap with the training set, and another 8→3 rule."""

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode._util.messages import note
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.selection import count_and_name
from ssp_encode.dataset.target import Target, secondary_structure

# Most 3-10 helices (G) are three residues long, and an alpha helix has at least four.
_FEWEST_HELICES = 100
_SHORT_SHARE_WITHOUT_G = 0.04
_SHORT_SHARE_WITH_G = 0.08


def note_overlap(training_hashes: Array, test: Dataset, name: str = "these chains") -> None:
    """Warn of test chains whose sequences were trained on."""
    seen = np.isin(test.hashes, training_hashes)
    if seen.any():
        chains = count_and_name(test, seen, f"of {len(test):,}")
        note(f"the training set overlaps {name}: it has the sequence of {chains}, so scores on them run high")


def note_leaks(training: Dataset, held_out: Dataset, name: str) -> None:
    """Warn of held-out chains that have a twin or a homologue among the same data's training chains."""
    note_overlap(training.hashes, held_out, f"the {name} chains")
    groups = held_out.chains.group
    related = (
        (groups >= 0) & np.isin(groups, training.chains.group) & ~np.isin(held_out.hashes, training.hashes)
    )
    if related.any():
        chains = count_and_name(held_out, related, f"of the {name} set")
        note(f"{chains} share a homology group with a training chain, so scores on them run high")


def counts_g_as_helix(data: Dataset, target: Target) -> bool | None:
    """Judge from the share of three-residue helices whether G counts as helix; None if it is unclear."""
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
