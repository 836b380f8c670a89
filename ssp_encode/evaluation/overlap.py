"""Segment overlap: SOV'94 (Rost, Sander and Schneider), SOV'99 (Zemla et al.), SOV_refine (Liu and Wang).

Each run of positions on which two strings agree is the overlap of exactly one pair of segments, so all pairs
are found without a search.
"""

import numpy as np

from ssp_encode._util.types import Array
from ssp_encode.errors import DataError, check_choice

VERSIONS = ("94", "99", "refine")


def overlap_sums(
    observed: Array,
    predicted: Array,
    cut: Array,
    chain: Array,
    chains: int,
    *,
    state: int | None = None,
    scale: float = 1.0,
) -> Array:
    """Return the sums S and N of each version, (chains, versions, 2).

    Parameters
    ----------
    observed, predicted : (positions,)
        Classes of the scored positions, chain after chain.
    cut : (positions,)
        True where no segment may reach back: at a chain's start, and after a gap or a break.
    """

    def segments(starts: Array) -> tuple[Array, Array]:
        first = np.flatnonzero(starts)
        return first, np.diff(first, append=len(starts))

    def total(at: Array, values: Array) -> Array:
        return np.bincount(chain[at], values if state is None else values * (observed[at] == state), chains)

    starts = [cut | (np.diff(classes, prepend=-1) != 0) for classes in (observed, predicted)]
    (first, sizes), (_, their_sizes), (runs, shared) = map(segments, [*starts, starts[0] | starts[1]])
    agree = observed[runs] == predicted[runs]
    runs, shared = runs[agree], shared[agree]
    ours, theirs = (np.cumsum(start)[runs] - 1 for start in starts)
    length, other = sizes[ours], their_sizes[theirs]
    covered = length + other - shared

    chain_length = np.maximum(np.bincount(chain, minlength=chains), 1)
    kinds = np.bincount(
        np.unique(np.column_stack([chain[first], observed[first]]), axis=0)[:, 0], minlength=chains
    )
    evenness = np.bincount(chain[first], (sizes / chain_length[chain[first]]) ** 2, chains)
    reach = scale * kinds / np.where(evenness > 0, evenness, 1) / chain_length
    slack, classic = covered - shared, np.minimum(shared, length // 2)
    allowances = (classic, np.minimum(classic, other // 2), reach[chain[runs]] * length * shared / covered)
    paired = total(first, sizes * np.maximum(np.bincount(ours, minlength=len(sizes)), 1))
    sums = [
        total(runs, length * (shared + np.minimum(slack, allowance)) / covered) for allowance in allowances
    ]
    return np.stack([sums, [total(first, sizes), paired, paired]]).T


def sov(
    observed: str, predicted: str, version: str = "99", *, state: str | None = None, scale: float = 1.0
) -> float:
    """Return the segment overlap of two strings, from 0 to 1. SOV'94 can pass 1.

    Any letter is a state. A ``?`` in ``observed`` is not scored, and cuts the segments around it.

    Parameters
    ----------
    version : "94", "99" or "refine"
    state
        Score this state alone; NaN if it is never observed.
    scale
        SOV_refine's lambda.

    Examples
    --------
    >>> round(sov("CHHHHHHHHHHC", "CCCHHHHHCCCC"), 3)
    0.632
    """
    check_choice("SOV version", str(version), VERSIONS)
    if len(observed) != len(predicted):
        raise DataError(f"the lengths differ: {len(observed)} observed and {len(predicted)} predicted states")
    truth, guess = (np.array([ord(letter) for letter in text], np.int64) for text in (observed, predicted))
    kept = np.flatnonzero(truth != ord("?"))
    if not len(kept):
        return float("nan")
    cut, only = np.diff(kept, prepend=-2) > 1, None if state is None else ord(state)
    sums = overlap_sums(truth[kept], guess[kept], cut, np.zeros(len(kept), int), 1, state=only, scale=scale)
    score, norm = sums[0, VERSIONS.index(str(version))]
    return float(score / norm) if norm else float("nan")
