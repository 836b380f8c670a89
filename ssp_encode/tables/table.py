"""A plain table of features with a class column."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ssp_encode._util.arrays import Array, by_first_appearance, check_magnitudes
from ssp_encode._util.escaping import csv_text
from ssp_encode.errors import DataError, UsageError
from ssp_encode.metrics.any_table import check_classes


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
    labels = np.asarray(table.labels)
    check_classes(np.unique(labels), len(labels), f"{table.name}: column {table.target!r}")
    return by_first_appearance(labels)


def checked(table: Table) -> Table:
    """Return a table that a program has built with plain arrays, or refuse it as a file would be."""
    if not isinstance(table, Table):
        raise UsageError(f"a {type(table).__name__} is no Table; `read_table` makes one from a file")
    try:
        features = np.ascontiguousarray(table.features, np.float64)
    except (TypeError, ValueError) as error:
        raise DataError(f"{table.name}: the features are not all numbers ({error})") from None
    labels = np.asarray(table.labels)
    fits = features.ndim == 2 and features.size and labels.shape == features.shape[:1]
    if not fits or not np.isfinite(features).all():
        raise DataError(f"{table.name}: every row needs a class and finite features")
    check_magnitudes(features, table.name, table.columns)
    return replace(table, features=features, labels=labels)


def table_text(table: Table) -> str:
    """Write a table as CSV, with the classes last."""
    rows = zip(table.features.tolist(), table.labels.tolist(), strict=True)
    return csv_text([[*table.columns, table.target], *([*row, label] for row, label in rows)])
