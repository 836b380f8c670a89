"""A plain table of features with a class column."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ssp_encode._util.escaping import csv_text
from ssp_encode._util.types import Array
from ssp_encode.errors import DataError


@dataclass(frozen=True)
class Table:
    """Numeric features with a class for each row. `read_table` makes one from a file.

    Attributes
    ----------
    name : str
        What results call the table.
    features : numpy.ndarray
        Finite numbers, (rows, columns).
    labels : numpy.ndarray
        Each row's class.
    columns : sequence of str
        The features' names.
    target : str
        The name of the class column.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> Table("wine", *load_wine(return_X_y=True)).features.shape
    (178, 13)
    """

    name: str
    features: Array
    labels: Array
    columns: Sequence[str] = ()
    target: str = "class"


def class_numbers(table: Table) -> Array:
    """Number the classes as they first appear, so that their names cannot affect a result."""
    _, first_rows, numbers = np.unique(table.labels, return_index=True, return_inverse=True)
    if len(first_rows) < 2:
        raise DataError(f"{table.name}: every row has the class {table.labels[0]!s}; at least two are needed")
    if len(first_rows) > max(len(numbers) / 2, 2):
        raise DataError(
            f"{table.name}: column {table.target!r} has {len(first_rows)} different values "
            f"in {len(numbers)} rows; the target must hold classes"
        )
    return np.asarray(np.argsort(np.argsort(first_rows))[numbers])


def table_text(table: Table) -> str:
    """Write a table as CSV, with the classes last."""
    rows = zip(table.features.tolist(), table.labels.tolist(), strict=True)
    return csv_text([[*table.columns, table.target], *([*row, label] for row, label in rows)])
