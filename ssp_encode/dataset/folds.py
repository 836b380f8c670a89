"""Keeping related chains together in folds, validation sets and bootstraps."""

import heapq

import numpy as np

from ssp_encode._util.arrays import Array, by_first_appearance
from ssp_encode._util.messages import counted, note
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.target import Target
from ssp_encode.errors import DataError
from ssp_encode.stats import sum_by_group

NEVER = 9  # the priority of a group that `hold_out` may not take


def components(count: int, left: Array, right: Array) -> Array:
    """Number the connected components of a graph given by its edges, from 0, by their first nodes."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(left)), (left, right)), shape=(count, count))
    return by_first_appearance(connected_components(graph, directed=False)[1])


def joined_groups(ours: Array, theirs: Array) -> Array:
    """Number the groups that two groupings of the same chains make together. Both count from 0."""
    places = np.empty(ours.max() + 1, int)
    places[ours] = theirs
    if np.array_equal(places[ours], theirs):  # each of our groups lies within one of theirs, as is usual
        return theirs
    return np.asarray(components(len(places) + theirs.max() + 1, ours, len(places) + theirs)[ours])


def group_numbers(data: Dataset) -> Array:
    """Number the sets of chains that must stay together: homology groups, joined by identical sequences.

    The numbers follow the sequences, not the order in which files were read.
    """
    # A chain without a sequence is identical to no other.
    hashes = data.hashes if data.hashes.all() else np.where(data.hashes != 0, data.hashes, _id_ranks(data))
    distinct, sequence = np.unique(hashes, return_inverse=True)
    is_grouped = data.chains.group >= 0
    if not is_grouped.any():
        return sequence
    members = sequence[is_grouped]
    _, homology_group = np.unique(data.chains.group[is_grouped], return_inverse=True)
    lowest = np.full(homology_group.max() + 1, len(distinct))
    np.minimum.at(lowest, homology_group, members)
    leaders = lowest[homology_group]  # each chain is joined to the first sequence of its group
    leader_of = np.arange(len(distinct))
    leader_of[members] = leaders
    if np.array_equal(leader_of[members], leaders):
        # No sequence is in two groups, as is usual. A small ranking is then spared the loading of SciPy.
        return np.unique(leader_of, return_inverse=True)[1][sequence]
    return np.asarray(components(len(distinct), members, leaders)[sequence])


def standard_order(data: Dataset) -> Array:
    """Return the chains' places in an order that does not depend on the order of the files."""
    return np.lexsort((_id_ranks(data), data.hashes))


def rows_in_order(data: Dataset, order: Array) -> Array:
    """Return the residues' rows, in what `Dataset.read` gives, for the chains in this order."""
    spans = data.spans()
    return np.concatenate([np.arange(spans[chain].start, spans[chain].stop) for chain in order.tolist()])


def shuffled_chains(data: Dataset, seed: int) -> Array:
    """Return the chains' places in a random order, which does not depend on the order of the files."""
    return np.random.default_rng(seed).permutation(standard_order(data))


def _id_ranks(data: Dataset) -> Array:
    return np.argsort(np.argsort(data.chains.ids)).astype(np.uint64)


def assign_folds(group: Array, sizes: Array, folds: int, seed: int) -> Array:
    """Give each chain a fold: groups are shuffled, and each goes to the fold that is smallest so far."""
    group_sizes = np.bincount(group, sizes)
    if len(group_sizes) < folds:
        among = f" in {counted(len(group_sizes), 'group')}" if len(group_sizes) < len(group) else ""
        raise DataError(
            f"too few chains: {folds} folds need at least {folds} unrelated labelled chains, "
            f"and the data has {counted(len(group), 'usable chain')}{among}"
        )
    order = np.random.default_rng(seed).permutation(len(group_sizes))
    is_small = group_sizes[order] < group_sizes.sum() / (10 * folds)
    order = order[np.argsort(is_small, kind="stable")]  # large groups go first, and small ones even them out
    smallest_first = [(0.0, fold) for fold in range(folds)]
    fold_of_group = np.empty(len(group_sizes), np.int64)
    for number, group_size in zip(order.tolist(), group_sizes[order].tolist(), strict=True):
        fold_size, fold = smallest_first[0]
        fold_of_group[number] = fold
        heapq.heapreplace(smallest_first, (fold_size + group_size, fold))
    return np.asarray(fold_of_group[group])


def folds_for(group: Array, counts: Array, target: Target, folds: int, seed: int) -> Array:
    """Give each chain a fold. Rare classes are dealt out first, so that no fold lacks one that it could have.

    ``counts`` holds each chain's residues in each class.
    """
    by_size = assign_folds(group, counts.sum(axis=1), folds, seed)
    if not target.may_have_rare_classes:
        return by_size
    group_counts = sum_by_group(counts, group).astype(np.int64)
    groups_with_class = np.count_nonzero(group_counts, axis=0)
    for letter, count in zip(target.classes, groups_with_class.tolist(), strict=True):
        if count == 1:
            note(
                f"the class {letter} occurs in only one chain or group, "
                "so it cannot be both learnt and scored"
            )
    order = np.random.default_rng(seed).permutation(len(group_counts))
    fold_of_group = np.full(len(group_counts), -1)
    fold_counts = np.zeros((folds, counts.shape[1]), np.int64)
    for rare in np.lexsort((group_counts.sum(axis=0), groups_with_class)):
        for number in order[(group_counts[order, rare] > 0) & (fold_of_group[order] < 0)]:
            fold = np.lexsort((fold_counts.sum(axis=1), fold_counts[:, rare]))[0]
            fold_of_group[number] = fold
            fold_counts[fold] += group_counts[number]
    return np.asarray(fold_of_group[group]) if fold_counts.any(axis=1).all() else by_size


def hold_out(
    group: Array, share: float, seed: int, *, already: Array | None = None, priority: Array | None = None
) -> Array:
    """Choose whole groups at random, up to about this share of the chains, but never none or all of them.

    The chains that are ``already`` held out count towards the share. Groups with a lower ``priority`` number
    are taken first.
    """
    sizes = np.bincount(group)
    is_held = np.zeros(len(sizes), bool)
    priorities = np.zeros(len(sizes), int)
    if already is not None:
        is_held[group] = already
    if priority is not None:
        priorities[group] = priority
    order = np.random.default_rng(seed).permutation(len(sizes))
    order = order[np.argsort(priorities[order], kind="stable")]
    free = order[(priorities[order] != NEVER) & ~is_held[order]]
    if len(free) < 2 and not is_held.any():
        raise DataError("too few chains: all of them are related, so none can be held out")
    remaining = min(max(round(share * len(group)), 1) - sizes[is_held].sum(), sizes[free].sum() - 1)
    for number in free:
        if sizes[number] <= remaining:
            is_held[number] = True
            remaining -= sizes[number]
    if not is_held.any():
        is_held[free[sizes[free].argmin()]] = True
    return np.asarray(is_held[group])
