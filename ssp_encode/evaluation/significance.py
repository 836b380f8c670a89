"""Tests of whether methods differ, over chains, folds and data sets (Demšar 2006)."""

from collections.abc import Callable

import numpy as np

from ssp_encode._util.types import Array

_PERMUTATIONS, _PERMUTATIONS_AT_ONCE = 10_000, 500


def sign_flip_test(ours: Array, theirs: Array, gains: Callable[[Array, Array], Array], seed: int) -> Array:
    """Return two-sided p-values from swapping two predictors' rows, (units, sums), at random.

    ``gains`` maps the two column sums to the differences that are tested.
    """
    random, first, second = np.random.default_rng(seed), ours.sum(axis=0), theirs.sum(axis=0)
    seen, extreme = np.abs(gains(first, second)), 0
    for _ in range(_PERMUTATIONS // _PERMUTATIONS_AT_ONCE):
        moved = random.integers(2, size=(_PERMUTATIONS_AT_ONCE, len(ours))).astype(float) @ (ours - theirs)
        extreme += (np.abs(gains(first - moved, second + moved)) >= seen - 1e-12).sum(axis=0)
    return np.asarray((extreme + 1) / (_PERMUTATIONS + 1))
