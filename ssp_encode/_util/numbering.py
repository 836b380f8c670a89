"""Numbering the distinct values of an array."""

import numpy as np

from ssp_encode._util.types import Array


def by_first_appearance(values: Array) -> Array:
    """Number the values from 0, as they first appear.

    >>> by_first_appearance(np.array(["b", "a", "b"])).tolist()
    [0, 1, 0]
    """
    _, firsts, numbers = np.unique(values, return_index=True, return_inverse=True)
    return np.asarray(np.argsort(np.argsort(firsts))[numbers])
