"""Resampling chains, or groups of them, in bounded memory."""

import numpy as np

from ssp_encode._util.types import Array

REPLICATES = 1000
MOST_UNITS = 2000
_REPLICATES_AT_ONCE = 250


def pooled_units(unit: Array, seed: int) -> Array:
    """Pool units at random into at most MOST_UNITS. Sums over such pools vary just as sums over units do."""
    count = int(unit.max()) + 1
    return unit if count <= MOST_UNITS else np.random.default_rng(seed).permutation(count)[unit] % MOST_UNITS


def unit_sums(values: Array, unit: Array) -> Array:
    """Sum a row for each chain into a row for each unit."""
    sums = np.zeros((unit.max() + 1, values.shape[1]))
    np.add.at(sums, unit, values)
    return sums


def resampled_sums(values: Array, seed: int) -> Array:
    """Sum bootstrap samples along the first axis. One seed draws the same units for any values."""
    count, random, blocks = len(values), np.random.default_rng(seed), []
    for _ in range(REPLICATES // _REPLICATES_AT_ONCE):
        draws = (
            random.integers(count, size=(_REPLICATES_AT_ONCE, count))
            + count * np.arange(_REPLICATES_AT_ONCE)[:, None]
        )
        times = np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape).astype(float)
        blocks.append(times @ values.reshape(count, -1))
    return np.concatenate(blocks).reshape(REPLICATES, *values.shape[1:])


def interval(replicates: Array) -> list[float] | None:
    """Return the 95% percentile interval, over the replicates in which the score is defined."""
    defined = replicates[np.isfinite(replicates)]
    return np.percentile(defined, [2.5, 97.5]).tolist() if len(defined) else None
