"""Resampling chains, or groups of them, in bounded memory."""

from functools import lru_cache

import numpy as np

from ssp_encode._util.numbers import Interval
from ssp_encode._util.types import Array

REPLICATES = 1000
MOST_UNITS = 2000
_REPLICATES_AT_ONCE = 250
_ENDS = np.array([0.025, 0.975])


def pooled_units(unit: Array, seed: int) -> Array:
    """Pool units at random into at most MOST_UNITS. Sums over such pools vary just as sums over units do."""
    count = int(unit.max()) + 1
    if count <= MOST_UNITS:
        return unit
    return np.asarray(np.random.default_rng(seed).permutation(count)[unit] % MOST_UNITS)


def unit_sums(values: Array, unit: Array) -> Array:
    """Sum a row for each chain into a row for each unit."""
    sums = np.zeros((unit.max() + 1, *values.shape[1:]))
    np.add.at(sums, unit, values)
    return sums


def resampled_sums(values: Array, seed: int) -> Array:
    """Sum bootstrap samples along the first axis. One seed draws the same units for any values."""
    count = len(values)
    sums = _times_drawn(count, seed) @ values.reshape(count, -1)
    return np.asarray(sums).reshape(REPLICATES, *values.shape[1:])


@lru_cache(maxsize=1)
def _times_drawn(count: int, seed: int) -> Array:
    """Return how often each sample holds each unit. Drawing costs far more than summing."""
    random = np.random.default_rng(seed)
    row_starts = count * np.arange(_REPLICATES_AT_ONCE)[:, None]
    times = np.empty((REPLICATES, count))
    for rows in np.split(times, REPLICATES // _REPLICATES_AT_ONCE):
        draws = random.integers(count, size=rows.shape)
        rows[...] = np.bincount((row_starts + draws).ravel(), minlength=draws.size).reshape(draws.shape)
    return times


def interval(replicates: Array) -> Interval | None:
    """Return the 95% percentile interval, over the replicates in which the score is defined."""
    defined = np.sort(replicates[np.isfinite(replicates)])
    if not len(defined):
        return None
    # This is np.percentile, whose overhead would count in a ranking's hundreds of intervals.
    places = np.arange(len(defined))
    return Interval(*np.interp(_ENDS * places[-1], places, defined).tolist())
