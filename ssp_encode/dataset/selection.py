"""Which chains a study may use, with a note for every chain that it leaves out."""

from collections.abc import Iterable

import numpy as np

from ssp_encode._util.messages import note
from ssp_encode._util.types import Array
from ssp_encode._util.wording import counted, some
from ssp_encode.dataset.chain import SPLITS
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.states import STATES
from ssp_encode.errors import DataError, check_choice


def marked(data: Dataset, split: str) -> Array:
    """Tell which chains the data marks so."""
    return np.asarray(data.chains.split == SPLITS.index(split))


def without(data: Dataset, unwanted: Array, why: str) -> Dataset:
    """Leave chains out, and say so."""
    if not unwanted.any():
        return data
    listed = f"{counted(int(unwanted.sum()), 'chain')} {why} ({some(data.chains.ids[unwanted], 3)})"
    if unwanted.all():
        raise DataError(f"no chain is left to use after leaving out {listed}")
    note(f"left out {listed}")
    return data.select(~unwanted)


def check_states(data: Dataset, states: int) -> None:
    """Refuse eight states on three-state labels."""
    check_choice("number of states", states, STATES)
    three = data.chains.states == 3
    if states == 8 and three.any():
        chains = f"{counted(int(three.sum()), 'chain')} ({some(data.chains.ids[three], 3)})"
        raise DataError(f"eight states were asked for, but the labels of {chains} have only three")
    if data.facts.bridges_as_strand and (states == 8 or data.reduction == "H/E"):
        note(
            "some labels come from mmCIF ranges, which do not tell a bridge (B) from a strand (E); "
            "B reads as E"
        )


def labelled(data: Dataset, states: int) -> Dataset:
    """Keep the chains that have a residue to score."""
    check_states(data, states)
    if not data.chains.states.any():
        raise DataError("no chain has labels; add label, DSSP or structure files to the data")
    return without(data, data.class_counts(states).sum(axis=1) == 0, "without labels")


def encodable(data: Dataset, tracks: Iterable[str]) -> Dataset:
    """Keep the chains that have a sequence and all these tracks."""
    data = without(data, data.hashes == 0, "without a sequence")
    for name in tracks:
        data = without(data, data.tracks[name].status == 0, f"without the track {name}")
    return data


def for_learning(data: Dataset, states: int, tracks: Iterable[str]) -> Dataset:
    """Keep the chains that may be ranked or trained on."""
    if not data.test_chosen:
        data = without(data, marked(data, "test"), "marked as the test set")
    data = encodable(labelled(data, states), tracks)
    counts = data.class_counts(states).sum(axis=0)
    if np.count_nonzero(counts) < 2:
        chains = some(data.chains.ids, 3)
        raise DataError(
            f"only one class occurs: every labelled residue ({chains}) is {STATES[states][counts.argmax()]}"
        )
    return data


def for_stages(data: Dataset) -> Dataset:
    """Keep the chains that a stage may learn from: all but the test set, unless there are no others."""
    test = marked(data, "test")
    return data if test.all() else data.select(~test)


def note_missing_groups(data: Dataset) -> None:
    """Warn that homologues may sit on both sides of a split."""
    if (data.chains.group < 0).any():
        note(
            "the data has no homology groups, so only identical sequences are kept together; "
            "`split` adds groups"
        )


def note_overlap(training: Array, test: Dataset) -> None:
    """Warn of test chains whose sequences are among these hashes of training sequences."""
    if (seen := np.isin(test.hashes, training)).any():
        chains = f"{counted(int(seen.sum()), 'chain')} of {len(test):,} ({some(test.chains.ids[seen], 3)})"
        note(
            f"the training set overlaps these chains: it has the sequence of {chains}, "
            "so scores on them run high"
        )


def counts_g_as_helix(data: Dataset) -> bool | None:
    """Judge from the share of three-residue helices whether G counts as helix; None if it is unclear."""
    short = total = 0
    for batch in data.batches():
        helix = np.insert(batch.classes(3) == 0, np.cumsum(batch.segments()), False)
        lengths = np.diff(np.flatnonzero(np.diff(helix, prepend=False)))[::2]
        short, total = short + int(np.sum(lengths == 3)), total + len(lengths)
    return None if total < 100 or 0.04 < short / total < 0.08 else short / total >= 0.08


def note_other_rule(training: bool | None, test: Dataset) -> None:
    """Warn if test labels seem to follow another 8→3 rule than the training labels did."""
    if training is not None and counts_g_as_helix(test) is (not training):
        ours, theirs = ("helix", "coil") if training else ("coil", "helix")
        note(
            f"the training labels seem to count G as {ours} and these labels as {theirs}, which lowers Q3; "
            "see --reduction"
        )
