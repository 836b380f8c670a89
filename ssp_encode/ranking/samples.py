"""The growing sample of chains on which language models are compared."""

import itertools
from typing import NamedTuple

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode.dataset.folds import shuffled_chains
from ssp_encode.preparation.prepare import Prepared
from ssp_encode.ranking.probe import most_residues

# What the first sample holds at least, as far as the data has it.
FIRST_RESIDUES = 20_000  # that are scored
_RESIDUES_PER_VALUE = 15  # for each value per residue of the widest encoder
FIRST_PROTEINS = 400  # in place of those two, where each has one label
FIRST_GROUPS = 60
_GROUPS_WITH_CLASS = 15  # for each class, where classes may be rare

_NEARLY_ALL = 2 / 3  # a sample with this share of all that may be taken takes the rest too


class Sample(NamedTuple):
    prepared: Prepared
    share: float  # of the data's scored residues
    is_largest: bool  # it is all of the data, or all that the probe takes


def draw_sample(prepared: Prepared, seed: int, width: int, doublings: int = 0) -> Sample:
    """Draw the first sample, or one that has doubled so many times. Each holds those before it."""
    data = prepared.chains
    order = _drawing_order(prepared, seed)
    counts = data.counts(prepared.target)
    scored = np.cumsum(counts[order].sum(axis=1))
    growth = 2**doublings
    per_protein = prepared.target.per_protein
    first = FIRST_PROTEINS if per_protein else max(FIRST_RESIDUES, _RESIDUES_PER_VALUE * width)
    count = max(
        int(np.searchsorted(scored, growth * first)) + 1, min(FIRST_GROUPS, prepared.groups.max() + 1)
    )
    rows = scored if per_protein else np.cumsum(data.chains.lengths[order])
    most = min(int(np.searchsorted(rows, most_residues(width))) + 1, len(data))
    is_largest = count >= _NEARLY_ALL * most
    drawn = np.zeros(len(data), bool)
    drawn[order[: most if is_largest else count]] = True
    for has_class in counts.T > 0 if prepared.target.may_have_rare_classes else ():
        members = order[has_class[order]]
        first_of_each_group = np.sort(np.unique(prepared.groups[members], return_index=True)[1])
        drawn[members[first_of_each_group[: growth * _GROUPS_WITH_CLASS]]] = True
    return Sample(prepared.select(drawn), counts[drawn].sum() / scored[-1], is_largest or bool(drawn.all()))


def largest_sample(prepared: Prepared, seed: int, width: int) -> Sample:
    """Draw as many chains as the probe takes."""
    samples = (draw_sample(prepared, seed, width, doublings) for doublings in itertools.count())
    return next(sample for sample in samples if sample.is_largest)


def _drawing_order(prepared: Prepared, seed: int) -> Array:
    """Take a chain of each group, then a second of each, and so on. A relative tells less than a stranger."""
    shuffled = shuffled_chains(prepared.chains, seed)
    groups = prepared.groups[shuffled]
    by_group = np.argsort(groups, kind="stable")
    turn = np.empty(len(groups), int)
    turn[by_group] = np.arange(len(groups)) - np.searchsorted(groups[by_group], groups[by_group])
    place_of_group = np.random.default_rng(seed).permutation(groups.max() + 1)
    return np.asarray(shuffled[np.lexsort((place_of_group[groups], turn))])
