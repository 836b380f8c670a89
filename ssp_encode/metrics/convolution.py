"""Linear functions of zero-padded windows, without building the windows.

Single precision here moves an interval of a held-out score by about 10⁻⁷.
"""

import numpy as np
from numpy.lib.stride_tricks import as_strided

from ssp_encode._util.arrays import Array, spaced

_TERMS_AT_ONCE = 1 << 20
_FEWEST_ROWS = 256
_LARGEST_TERMS = 20  # in single precision, their sum is then right to about a millionth
_SMALLEST_FACTOR = 1e-6  # it keeps the other factor far from overflow


def precision_for(features: Array, weights: Array) -> type[np.floating]:
    """Choose single precision for outputs of about 1, unless large terms would have to cancel."""
    largest_feature = max(float(features.max()), -float(features.min()), _SMALLEST_FACTOR)
    longest_weights = max(float(np.linalg.norm(weights, axis=0).max()), _SMALLEST_FACTOR)
    return np.float32 if largest_feature * longest_weights <= _LARGEST_TERMS else np.float64


def windows_times(features: Array, segments: Array, weights: Array) -> Array:
    """Multiply each residue's window by (window × width, outputs) weights, and return (outputs, residues).

    Each row is multiplied by the weights of every position at once, and the terms are then added up along
    diagonals. An output that reads only the middle of the window costs only that much. The precision is that
    of the weights.
    """
    width = features.shape[1]
    by_position = weights.reshape(-1, width, weights.shape[1])
    half = len(by_position) // 2
    if not half:
        return np.ascontiguousarray((features @ weights).T)
    distance = np.abs(np.arange(-half, half + 1))
    reaches = (by_position.any(axis=1) * distance[:, None]).max(axis=0)
    used = by_position.transpose(2, 0, 1)[distance <= reaches[:, None]]  # (terms, width), output by output

    rows, length = spaced(segments, half)
    centres = length - 2 * half
    step = min(max(_TERMS_AT_ONCE // len(used), _FEWEST_ROWS), centres)
    padded = np.zeros((length + step, width), weights.dtype)
    padded[rows] = features.astype(weights.dtype, copy=False)  # converting while scattering is slower
    terms = np.empty((len(used), step + 2 * half), weights.dtype)
    diagonals = _diagonals(terms, reaches, half)
    ones = np.ones(2 * half + 1, weights.dtype)
    outputs = np.empty((len(reaches), len(padded)), weights.dtype)
    for start in range(half, half + centres, step):
        np.matmul(used, padded[start - half : start + step + half].T, out=terms)
        for output, own in zip(outputs, diagonals, strict=True):
            np.matmul(ones[: len(own)], own, out=output[start : start + step])
    return outputs.take(rows, axis=1)


def _diagonals(terms: Array, reaches: Array, half: int) -> list[Array]:
    """Return a view of each output's rows of terms, shifted so that a column holds those of one centre."""
    sizes = 2 * reaches + 1
    strides = (sum(terms.strides), terms.itemsize)
    return [
        as_strided(terms[first:, half - reach :], (size, terms.shape[1] - 2 * half), strides)
        for first, reach, size in zip(np.cumsum(sizes) - sizes, reaches, sizes, strict=True)
    ]
