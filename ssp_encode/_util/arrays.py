"""Small functions on NumPy arrays."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ssp_encode import limits
from ssp_encode.errors import DataError

Array: TypeAlias = NDArray[Any]


def as_array(values: Any) -> Array:
    """A torch tensor may be on a GPU, have a gradient, or be in a precision that NumPy lacks."""
    if hasattr(values, "detach"):
        values = values.detach().cpu()
        values = values.float() if str(values.dtype) == "torch.bfloat16" else values
    try:
        return np.asarray(values)
    except ValueError:
        raise DataError("an array was expected, but the rows differ in length") from None


def by_first_appearance(values: Array) -> Array:
    """Number the values from 0, as they first appear.

    >>> by_first_appearance(np.array(["b", "a", "b"])).tolist()
    [0, 1, 0]
    """
    _, firsts, numbers = np.unique(values, return_index=True, return_inverse=True)
    return np.asarray(np.argsort(np.argsort(firsts))[numbers])


def spaced(segments: Array, gap: int) -> tuple[Array, int]:
    """Lay segments out with ``gap`` empty rows around each; return every residue's row, and the row count."""
    shifts = np.repeat(gap * np.arange(1, len(segments) + 1), segments)
    return np.arange(len(shifts)) + shifts, len(shifts) + gap * (len(segments) + 1)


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


def object_array(items: Sequence[object]) -> Array:
    """Make a one-dimensional array of Python objects, tuples included."""
    return np.fromiter(items, object, len(items))
