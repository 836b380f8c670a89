"""Where a binary model starts to call a residue positive. With a rare class, 0.5 would call almost none."""

import numpy as np

from ssp_encode._util.types import Array

_CANDIDATES = np.arange(1, 1000) / 1000


def best_threshold(is_positive: Array, probabilities: Array) -> float:
    """Return the probability, in thousandths, with the best F1; of several, the one in the middle.

    >>> best_threshold(np.array([False, False, True]), np.array([0.0, 0.1, 0.3]))
    0.201
    """

    def called(values: Array) -> Array:
        return np.asarray(len(values) - np.searchsorted(np.sort(values), _CANDIDATES))

    f1 = 2 * called(probabilities[is_positive]) / np.maximum(called(probabilities) + is_positive.sum(), 1)
    best = _CANDIDATES[f1 == f1.max()]
    return float(best[len(best) // 2])
