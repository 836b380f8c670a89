"""The Gram block between two sets of columns that have different windows, from their lag products.

As in `lags.py`, the sum over every centre depends only on the lag, and the centres that are no samples are
then taken out. Only the lags that the two windows reach together are needed.
"""

from typing import NamedTuple

import numpy as np

from ssp_encode._util.arrays import Array, spaced
from ssp_encode._util.labels import is_scored
from ssp_encode.metrics.moments import outward

_CENTRES_AT_ONCE = 2048


class Windowed(NamedTuple):
    features: Array  # (residues, width)
    window: int


def cross_sums(left: Windowed, right: Windowed, classes: Array, segments: Array) -> Array:
    """Sum x yᵀ over the samples, where x and y are the two windows in `outward` order."""
    reach = left.window // 2 + right.window // 2
    rows, length = spaced(segments, reach)
    left_values = _padded(left.features, rows, length)
    right_values = _padded(right.features, rows, length)
    inner = left_values[reach : length - reach].T
    by_lag = np.array(
        [inner @ right_values[start : start + inner.shape[1]] for start in range(2 * reach + 1)]
    )
    left_offsets = outward(left.window)
    right_offsets = outward(right.window)
    blocks = by_lag[reach + right_offsets - left_offsets[:, None]]
    total = blocks.swapaxes(1, 2).reshape(left.window * left_values.shape[1], -1)

    # A centre adds something only if the narrower of its windows holds a residue.
    is_surplus = np.zeros(length, bool)
    for offset in outward(min(left.window, right.window)):
        is_surplus[rows + offset] = True
    is_surplus[rows[is_scored(classes)]] = False
    surplus = np.flatnonzero(is_surplus)
    for start in range(0, len(surplus), _CENTRES_AT_ONCE):
        centres = surplus[start : start + _CENTRES_AT_ONCE, None]
        left_windows = left_values[centres + left_offsets].reshape(len(centres), -1)
        total -= left_windows.T @ right_values[centres + right_offsets].reshape(len(centres), -1)
    return np.asarray(total)


def _padded(features: Array, rows: Array, length: int) -> Array:
    padded = np.zeros((length, features.shape[1]))
    padded[rows] = features
    return padded
