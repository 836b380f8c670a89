"""A plain table of features with a class column."""

from collections.abc import Sequence
from dataclasses import dataclass

from ssp_encode._util.escaping import csv_text
from ssp_encode._util.types import Array


@dataclass(frozen=True)
class Table:
    """Numeric features, (rows, columns), and a class for each row."""

    name: str
    features: Array
    labels: Array
    columns: Sequence[str] = ()
    target: str = "class"


def table_text(table: Table) -> str:
    """Write a table as CSV, with the classes last."""
    rows = zip(table.features.tolist(), table.labels.tolist(), strict=True)
    return csv_text([[*table.columns, table.target], *([*row, label] for row, label in rows)])
