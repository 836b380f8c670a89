"""Linear functions of zero-padded windows, without building the windows."""

import numpy as np
from numpy.lib.stride_tricks import as_strided

from ssp_encode._util.segments import spaced
from ssp_encode._util.types import Array

_TERMS_AT_ONCE = 1 << 19
_FEWEST_ROWS = 256


def windows_times(features: Array, segments: Array, weights: Array) -> Array:
    """Multiply each residue's window by (window × width, outputs) weights, and return (outputs, residues).

    Each row is multiplied by the weights of every position at once, and the terms are then added up along
    diagonals. An output that reads only the middle of the window costs only that much.
    """
    width = features.shape[1]
    by_position = weights.reshape(-1, width, weights.shape[1])
    half = len(by_position) // 2
    if not half:
        precision = np.float32 if features.dtype == np.float32 else np.float64
        return np.ascontiguousarray((features @ weights.astype(precision)).T, np.float64)
    distance = np.abs(np.arange(-half, half + 1))
    reaches = (by_position.any(axis=1) * distance[:, None]).max(axis=0)
    used = by_position.transpose(2, 0, 1)[distance <= reaches[:, None]]  # (terms, width), output by output
    first_terms = np.cumsum(2 * reaches + 1) - (2 * reaches + 1)

    rows, length = spaced(segments, half)
    padded = np.zeros((length, width))
    padded[rows] = features
    outputs = np.empty((len(reaches), length))
    step = max(_TERMS_AT_ONCE // len(used), _FEWEST_ROWS)
    for start in range(half, length - half, step):
        stop = min(start + step, length - half)
        terms = used @ padded[start - half : stop + half].T
        for output, first, reach in zip(outputs, first_terms.tolist(), reaches.tolist(), strict=True):
            shape = (2 * reach + 1, stop - start)
            diagonals = as_strided(terms[first:, half - reach :], shape, (sum(terms.strides), terms.itemsize))
            np.matmul(np.ones(len(diagonals)), diagonals, out=output[start:stop])
    return outputs.take(rows, axis=1)
