"""Half-precision values, which NumPy converts slowly."""

import numpy as np

from ssp_encode._util.arrays import Array

_VALUES_AT_ONCE = 1 << 16  # they stay in the cache through all steps
_EXTRA_MANTISSA_BITS = 13
_SIGN_AND_VALUE = np.uint32(0x8FFFFFFF).view(np.int32)
_BETWEEN_BIASES = np.float32(2.0 ** (127 - 15))  # of the two formats' exponents


def widened(values: Array, less: Array | None = None) -> Array:
    """Convert a finite float16 matrix to float32 by moving its bits, and subtract a row from all rows.

    >>> widened(np.array([[-1.5, 65504, 2.0**-24]], np.float16)).tolist() == [[-1.5, 65504, 2.0**-24]]
    True
    """
    result = np.empty(values.shape, np.float32)
    step = max(1, _VALUES_AT_ONCE // values.shape[1])
    for start in range(0, len(values), step):
        rows = result[start : start + step]
        bits = rows.view(np.int32)
        bits[...] = values[start : start + step].view(np.int16)
        bits <<= _EXTRA_MANTISSA_BITS
        bits &= _SIGN_AND_VALUE
        rows *= _BETWEEN_BIASES
        if less is not None:
            rows -= less
    return result


def as_double(values: Array) -> Array:
    """Copy values of any type into float64. Those in float16 get there faster through `widened`."""
    return (widened(values) if values.dtype == np.float16 else values).astype(np.float64)
