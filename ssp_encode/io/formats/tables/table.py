"""A table as its readers see it, whether it is text, JSON, Parquet or a DataFrame."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ssp_encode._util.arrays import Array, object_array
from ssp_encode.errors import ParseError

Cell: TypeAlias = str | list[Any]  # a missing value is an empty text

SAMPLE_ROWS = 200
BLOCK_ROWS = 1 << 16
MATRIX = "a matrix"  # it stands for a cell of embeddings, which would be dear to look at


class Row(NamedTuple):
    line: int  # of the file; where a table has no lines, the row's number from 1
    cells: Sequence[Cell]
    fault: str = ""  # why the row is damaged, if the others can still be read


class Coded(NamedTuple):
    """Some rows of one column. Most of their cells repeat, so each value needs to be read only once."""

    codes: Array  # each row's place among the values
    values: Array  # texts, or else floats

    @classmethod
    def of(cls, cells: Iterable[Cell]) -> "Coded":
        places: dict[str, int] = {}
        codes = [places.setdefault(as_text(cell), len(places)) for cell in cells]
        return cls(np.array(codes, np.int32), object_array(list(places)))

    def texts(self) -> list[str]:
        """Return the values as texts."""
        values: list[Any] = self.values.tolist()
        return values if self.values.dtype == object else [as_text(as_value(value)) for value in values]


class Block(NamedTuple):
    """Many rows, column by column."""

    lines: Array
    columns: list[Coded]


class Table:
    """Named columns and their rows. A subclass reads one kind of file."""

    format = "csv"  # what its records are marked with
    id_column: int | None = None  # it holds the ids unless another column is known to
    has_header = True
    is_predicted = False

    def __init__(self, path: Path, stem: str, names: list[str], line: int | None = None) -> None:
        self.path = path
        self.stem = stem
        self.names = names
        self.line = line  # of the header

    def rows(self, columns: Sequence[int], *, may_be_short: bool = False) -> Iterator[Row]:
        """Yield these columns' cells. ``may_be_short`` lets a line of text lack its last cells."""
        raise NotImplementedError

    def blocks(self, columns: Sequence[int], numeric: Collection[int]) -> Iterator[Block]:
        """Yield the same cells for a table of millions of rows. Those of ``numeric`` may come as floats."""
        rows = self.rows(columns)
        while part := list(islice(rows, BLOCK_ROWS)):
            yield self.block_of(part)

    def block_of(self, rows: Sequence[Row]) -> Block:
        if damaged := next((row for row in rows if row.fault), None):
            raise self.error(damaged.line, damaged.fault)
        columns = zip(*(row.cells for row in rows), strict=True)
        return Block(np.array([row.line for row in rows], int), [Coded.of(cells) for cells in columns])

    def plain_numbers(self, column: Coded, lines: Array) -> Array:
        """Return a column's values with its numbers as Python writes them. What is no number stays."""
        return column.values

    @cached_property
    def sample(self) -> list[list[Cell]]:
        """Each column's first cells. A damaged row may end them, and is refused when its turn comes."""
        rows: list[Sequence[Cell]] = []
        with suppress(ParseError):
            for row in islice(self.first_rows(), SAMPLE_ROWS):
                if not row.fault:
                    rows.append([MATRIX if _is_matrix(cell) else cell for cell in row.cells])
        return [[cells[column] for cells in rows] for column in range(len(self.names))]

    def first_rows(self) -> Iterator[Row]:
        return self.rows(range(len(self.names)))

    def error(self, line: int | None, cause: str) -> ParseError:
        """Make an error about this table."""
        return ParseError(self.path, line, cause)


def _is_matrix(cell: Cell) -> bool:
    return isinstance(cell, list) and bool(cell) and isinstance(cell[0], list) and len(cell[0]) > 2


def key_of(name: str) -> str:
    """Write a column's name without what varies from one table to the next.

    >>> key_of(" Binding site"), key_of("#POS"), key_of("#")
    ('binding_site', 'pos', '#')
    """
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", name).lower()).strip("_") or name.strip()


def as_value(value: Any) -> Cell:
    """Make a cell of what JSON, Parquet or a DataFrame holds."""
    if getattr(value, "ndim", 0) > 1:
        return as_value(value.reshape(-1)) if value.shape[1:] == (1,) else MATRIX
    if hasattr(value, "tolist"):  # an array, a tensor, or one of NumPy's numbers
        value = value.tolist()
    if isinstance(value, str | list):
        return value
    if isinstance(value, tuple | set | frozenset):
        return list(value)
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def as_text(cell: Cell) -> str:
    """Return a cell as text, with blanks between a list's items."""
    return cell if isinstance(cell, str) else " ".join(map(str, cell))
