"""Keeping related chains together in folds, validation sets and bootstraps."""

import heapq

import numpy as np

from ssp_encode._util.types import Array
from ssp_encode._util.wording import counted
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.errors import DataError


def components(count: int, left: Array, right: Array) -> Array:
    """Number the connected components of a graph given by its edges, from 0, by their first nodes."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(left), bool), (left, right)), shape=(count, count))
    return np.asarray(connected_components(graph, directed=False)[1], dtype=np.int64)


def units(data: Dataset) -> Array:
    """Number the sets of chains that must stay together: homology groups, joined by identical sequences.

    The numbers follow the sequences, not the order in which files were read.
    """
    sequenced = data.hashes != 0
    hashes = np.where(sequenced, data.hashes, np.arange(len(data), dtype=np.uint64))
    distinct, sequences = np.unique(hashes, return_inverse=True)
    grouped = data.chains.group >= 0
    if not grouped.any():
        return sequences
    _, first, groups = np.unique(data.chains.group[grouped], return_index=True, return_inverse=True)
    return np.asarray(
        components(len(distinct), sequences[grouped], sequences[grouped][first[groups]])[sequences]
    )


def assign_folds(unit: Array, sizes: Array, folds: int, seed: int) -> Array:
    """Give each chain a fold: units are shuffled, and each goes to the fold that is smallest so far."""
    totals = np.bincount(unit, sizes)
    if len(totals) < folds:
        raise DataError(
            f"too few chains: {folds} folds need at least {folds} unrelated labelled chains, "
            "and the data has "
            f"{counted(len(unit), 'usable chain')}"
            + (f" in {counted(len(totals), 'group')}" if len(totals) < len(unit) else "")
        )
    order = np.random.default_rng(seed).permutation(len(totals))
    order = order[np.argsort(totals[order] < totals.sum() / (10 * folds), kind="stable")]  # large units first
    heap, fold_of = [(0.0, fold) for fold in range(folds)], np.empty(len(totals), np.int64)
    for number, total in zip(order.tolist(), totals[order].tolist(), strict=True):
        size, fold_of[number] = heap[0]
        heapq.heapreplace(heap, (size + total, heap[0][1]))
    return np.asarray(fold_of[unit])


def hold_out(unit: Array, share: float, seed: int) -> Array:
    """Mark whole units at random, up to about this share of the chains. Some are marked and some are not."""
    sizes = np.bincount(unit)
    if len(sizes) < 2:
        raise DataError("too few chains: all of them are related, so none can be held out")
    marked, room = np.zeros(len(sizes), bool), min(max(round(share * len(unit)), 1), len(unit) - 1)
    for number in np.random.default_rng(seed).permutation(len(sizes)):
        if sizes[number] <= room:
            marked[number], room = True, room - sizes[number]
    marked[sizes.argmin()] |= not marked.any()
    return np.asarray(marked[unit])
