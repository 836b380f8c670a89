"""Segment overlap: SOV'94 (Rost, Sander and Schneider), SOV'99 (Zemla et al.), SOV_refine (Liu and Wang).

Each run of positions on which two strings agree is the overlap of exactly one pair of segments, so all pairs
are found without a search.
"""

import math
from typing import NamedTuple

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode.errors import DataError, check_choice

VERSIONS = ("94", "99", "refine")


class _Runs(NamedTuple):
    """Stretches of positions that follow one another."""

    starts: Array
    lengths: Array

    @classmethod
    def of(cls, is_start: Array) -> "_Runs":
        starts = np.flatnonzero(is_start)
        return cls(starts, np.diff(starts, append=len(is_start)))


def overlap_sums(
    observed: Array,
    predicted: Array,
    cut: Array,
    chain: Array,
    chains: int,
    *,
    state: int | None = None,
    scale: float = 1.0,
) -> tuple[Array, Array]:
    """Return the sums S and the norms N, each (chains, versions). A score is S ÷ N.

    Parameters
    ----------
    observed, predicted : (positions,)
        Classes of the scored positions, chain after chain.
    cut : (positions,)
        True where no segment may reach back: at a chain's start, and after a gap or a break.
    chain : (positions,)
        Each position's chain.
    """

    def per_chain(positions: Array, values: Array) -> Array:
        counted = values if state is None else values * (observed[positions] == state)
        return np.bincount(chain[positions], counted, chains)

    starts_observed = cut | (np.diff(observed, prepend=-1) != 0)
    starts_predicted = cut | (np.diff(predicted, prepend=-1) != 0)
    segments = _Runs.of(starts_observed)
    runs = _Runs.of(starts_observed | starts_predicted)

    # From here on, arrays have an entry per overlapping pair of an observed and a predicted segment.
    agree = observed[runs.starts] == predicted[runs.starts]
    starts = runs.starts[agree]
    shared = runs.lengths[agree]
    segment = np.cumsum(starts_observed)[starts] - 1
    observed_length = segments.lengths[segment]
    predicted_length = _Runs.of(starts_predicted).lengths[np.cumsum(starts_predicted)[starts] - 1]
    covered = observed_length + predicted_length - shared

    # The versions differ in how much of a pair's disagreement they forgive.
    allowance_94 = np.minimum(shared, observed_length // 2)
    allowance_99 = np.minimum(allowance_94, predicted_length // 2)
    per_residue = _refine_allowance(segments, observed, chain, chains, scale)
    allowance_refine = per_residue[chain[starts]] * observed_length * shared / covered
    sums = [
        per_chain(starts, observed_length * (shared + np.minimum(covered - shared, allowance)) / covered)
        for allowance in (allowance_94, allowance_99, allowance_refine)
    ]

    # SOV'94 counts each observed segment once, and the later versions once for each of its partners.
    partners = np.maximum(np.bincount(segment, minlength=len(segments.starts)), 1)
    norm_94 = per_chain(segments.starts, segments.lengths)
    norm_99 = per_chain(segments.starts, segments.lengths * partners)
    return np.column_stack(sums), np.column_stack([norm_94, norm_99, norm_99])


def _refine_allowance(segments: _Runs, observed: Array, chain: Array, chains: int, scale: float) -> Array:
    """Return SOV_refine's whole allowance for each chain, divided by the chain's length."""
    chain_length = np.maximum(np.bincount(chain, minlength=chains), 1)
    segment_chain = chain[segments.starts]
    chain_and_state = np.unique(np.column_stack([segment_chain, observed[segments.starts]]), axis=0)
    state_count = np.bincount(chain_and_state[:, 0], minlength=chains)
    squared_shares = np.bincount(segment_chain, (segments.lengths / chain_length[segment_chain]) ** 2, chains)
    return np.asarray(scale * state_count / np.where(squared_shares > 0, squared_shares, 1) / chain_length)


def sov(
    observed: str, predicted: str, version: str = "99", *, state: str | None = None, scale: float = 1.0
) -> float:
    """Measure the segment overlap of two strings of states.

    Parameters
    ----------
    observed
        The true states. Any letter is a state. A ``?`` is not scored, and cuts the segments around it.
    predicted
        As many predicted states.
    version
        ``"94"``, ``"99"`` or ``"refine"``.
    state
        Score this state alone.
    scale
        SOV_refine's lambda.

    Returns
    -------
    float
        A score from 0 to 1, though SOV'94 can pass 1. It is NaN if no position, or none in ``state``, is
        observed.

    Raises
    ------
    UsageError
        If the version is unknown.
    DataError
        If the strings differ in length.

    References
    ----------
    Rost, Sander and Schneider (1994) for SOV'94, Zemla et al. (1999) for SOV'99, and Liu and Wang (2018) for
    SOV_refine.

    Examples
    --------
    >>> round(sov("CHHHHHHHHHHC", "CCCHHHHHCCCC"), 3)
    0.632
    """
    check_choice("SOV version", str(version), VERSIONS)
    if len(observed) != len(predicted):
        raise DataError(f"the lengths differ: {len(observed)} observed and {len(predicted)} predicted states")
    scored = np.flatnonzero([letter != "?" for letter in observed])
    if not len(scored):
        return math.nan
    sums, norms = overlap_sums(
        observed=np.array([ord(letter) for letter in observed])[scored],
        predicted=np.array([ord(letter) for letter in predicted])[scored],
        cut=np.diff(scored, prepend=-2) > 1,
        chain=np.zeros(len(scored), int),
        chains=1,
        state=None if state is None else ord(state),
        scale=scale,
    )
    column = VERSIONS.index(str(version))
    return float(sums[0, column] / norms[0, column]) if norms[0, column] else math.nan
