"""Labels as the arithmetic takes them: class numbers with −1 for none, or real values with NaN."""

import numpy as np

from ssp_encode._util.arrays import Array


def is_scored(labels: Array) -> Array:
    return np.asarray(~np.isnan(labels) if labels.dtype.kind == "f" else labels >= 0)


def indicators(labels: Array, classes: int) -> Array:
    """Give each label a row that sums to one, and a row of zeros where there is none.

    A real value y gets (1 − y, y). Least squares then treats it as it does two classes.

    >>> indicators(np.array([1, -1]), 2).tolist(), indicators(np.array([0.25, np.nan]), 2).tolist()
    ([[0.0, 1.0], [0.0, 0.0]], [[0.75, 0.25], [0.0, 0.0]])
    """
    if labels.dtype.kind == "f":
        return np.asarray(np.nan_to_num(np.column_stack([1 - labels, labels])))
    return np.eye(classes + 1, classes, -1).take(labels + 1, axis=0)


def label_squares(labels: Array, classes: int) -> Array:
    """Sum y yᵀ over the `indicators` of labels that are all scored."""
    if labels.dtype.kind == "f":
        rows = indicators(labels, classes)
        return np.asarray(rows.T @ rows)
    return np.diag(np.bincount(labels, minlength=classes).astype(float))
