"""Keeping the values of a plain table within reach of the arithmetic."""

from collections.abc import Sequence

import numpy as np

from ssp_encode import limits
from ssp_encode._util.types import Array
from ssp_encode.errors import DataError


def rescaled(table: Array) -> Array:
    """Divide each column of huge or tiny values by a power of two, which changes no correlation.

    >>> rescaled(np.array([[3.0, 2.0**300]])).tolist()
    [[3.0, 0.5]]
    """
    sizes = _sizes(table)
    is_extreme = _is_extreme(sizes)
    return np.ldexp(table, np.where(is_extreme, -np.frexp(sizes)[1], 0)) if is_extreme.any() else table


def check_magnitudes(table: Array, place: str, names: Sequence[str] = ()) -> None:
    """Refuse a column of huge or tiny values."""
    sizes = _sizes(table)
    for column in np.flatnonzero(_is_extreme(sizes)).tolist():
        name = repr(names[column]) if len(names) else f"{column} (counted from 0)"
        raise DataError(
            f"{place}: the values of column {name} reach {sizes[column]:.3g}, and the limits are "
            f"{limits.SMALLEST_VALUE:g} and {limits.LARGEST_VALUE:g}; rescale it"
        )


def _sizes(table: Array) -> Array:
    return np.asarray(np.maximum(table.max(axis=0), -table.min(axis=0)))


def _is_extreme(sizes: Array) -> Array:
    return np.asarray((sizes > limits.LARGEST_VALUE) | ((sizes > 0) & (sizes < limits.SMALLEST_VALUE)))
