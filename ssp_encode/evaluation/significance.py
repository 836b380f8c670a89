"""The test of whether two predictors differ on the same chains."""

from collections.abc import Callable

import numpy as np

from ssp_encode._util.types import Array

_PERMUTATIONS = 10_000
_PERMUTATIONS_AT_ONCE = 500


def sign_flip_test(ours: Array, theirs: Array, gains: Callable[[Array, Array], Array], seed: int) -> Array:
    """Return two-sided p-values from swapping two predictors' rows, (units, sums), at random.

    ``gains`` maps the two column sums to the differences that are tested.
    """
    random = np.random.default_rng(seed)
    our_total = ours.sum(axis=0)
    their_total = theirs.sum(axis=0)
    seen = np.abs(gains(our_total, their_total))
    as_extreme = 0
    for _ in range(_PERMUTATIONS // _PERMUTATIONS_AT_ONCE):
        swapped = random.integers(2, size=(_PERMUTATIONS_AT_ONCE, len(ours)))
        moved = swapped.astype(float) @ (ours - theirs)
        as_extreme += (np.abs(gains(our_total - moved, their_total + moved)) >= seen - 1e-12).sum(axis=0)
    return np.asarray((as_extreme + 1) / (_PERMUTATIONS + 1))
