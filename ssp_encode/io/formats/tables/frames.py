"""Tables whose columns have types: a DataFrame that a program holds, and Parquet files."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ssp_encode import limits
from ssp_encode._util.arrays import object_array
from ssp_encode.errors import NotDataError, ProgramError, require_extra
from ssp_encode.io.formats.source import Source
from ssp_encode.io.formats.tables.table import (
    BLOCK_ROWS,
    MATRIX,
    SAMPLE_ROWS,
    Block,
    Coded,
    Row,
    Table,
    as_text,
    as_value,
)

if TYPE_CHECKING:
    from pandas import DataFrame, Series

PARQUET = b"PAR1"
_BUFFER_BYTES = 1 << 20  # without a buffer, a whole group of rows is read at once
_SAVED_INDEX = "__index_level_0__"


class _TypedTable(Table):
    def _frames(self, columns: Sequence[int], size: int) -> Iterator["DataFrame"]:
        """Yield these columns, so many rows at a time."""
        raise NotImplementedError

    def rows(self, columns: Sequence[int], *, may_be_short: bool = False) -> Iterator[Row]:
        number = 0
        for frame in self._frames(columns, SAMPLE_ROWS):
            for values in frame.astype(object).where(frame.notna(), None).to_numpy().tolist():
                number += 1
                if any(cells := list(map(as_value, values))):
                    yield Row(number, cells)

    def blocks(self, columns: Sequence[int], numeric: Collection[int]) -> Iterator[Block]:
        above = 0
        for frame in self._frames(columns, 2 * BLOCK_ROWS):
            coded = [coded_series(frame.iloc[:, place]) for place in range(len(columns))]
            yield Block(np.arange(len(frame)) + above + 1, coded)
            above += len(frame)


class FrameTable(_TypedTable):
    """The index counts as columns, and holds the ids unless a column does."""

    def __init__(self, frame: "DataFrame", path: Path = Path("the DataFrame")) -> None:
        self._frame = frame.set_axis(range(frame.shape[1]), axis=1)
        names = list(map(str, frame.columns))
        for level, name in enumerate(frame.index.names):
            if str(name) not in names:
                self._frame[len(names)] = frame.index.get_level_values(level)
                names.append("" if name is None else str(name))
        if len(names) == frame.shape[1] + 1:
            self.id_column = frame.shape[1]
        super().__init__(path, "row", names)

    def _frames(self, columns: Sequence[int], size: int) -> Iterator["DataFrame"]:
        for start in range(0, len(self._frame), size):
            yield self._frame.iloc[start : start + size].iloc[:, list(columns)]


class ParquetTable(_TypedTable):
    def __init__(self, source: Source) -> None:
        try:
            require_extra("parquet", "pyarrow")
        except ProgramError as error:
            raise NotDataError(source.path, None, f"it is a Parquet file, and {error}") from None
        self._source = source
        with self._file() as file:
            names = file.schema_arrow.names
            self._matrices = {field.name for field in file.schema_arrow if _holds_matrices(field.type)}
            if file.metadata.num_rows > limits.LINES:
                raise source.error(None, f"the table has more than the limit of {limits.LINES:,} rows")
        super().__init__(source.path, source.stem, ["" if name == _SAVED_INDEX else name for name in names])
        self._stored_names = names
        if _SAVED_INDEX in names:
            self.id_column = names.index(_SAVED_INDEX)

    @contextmanager
    def _file(self) -> Iterator[Any]:
        import pyarrow
        from pyarrow.parquet import ParquetFile

        with self._source.open() as stream:
            try:
                yield ParquetFile(stream, buffer_size=_BUFFER_BYTES, pre_buffer=False)
            except (pyarrow.ArrowException, OSError) as error:
                raise self._source.error(
                    None, f"the Parquet file is damaged or cut short ({error})"
                ) from None

    def _frames(self, columns: Sequence[int], size: int) -> Iterator["DataFrame"]:
        names = [self._stored_names[column] for column in columns]
        skipped = dict.fromkeys(self._matrices.intersection(names), MATRIX)
        wanted = [name for name in dict.fromkeys(names) if name not in skipped]
        with self._file() as file:
            for batch in file.iter_batches(size, columns=wanted, use_threads=False):
                yield (
                    batch.replace_schema_metadata()
                    .to_pandas(integer_object_nulls=True)
                    .assign(**skipped)[names]
                )


def _holds_matrices(arrow_type: Any) -> bool:
    """Tell lists of lists of floats. Lists of lists of whole numbers may be ranges."""
    return bool(re.search(r"list<.*list<.*(float|double)", str(arrow_type)))


def coded_series(series: "Series") -> Coded:
    """Return a column's rows. Fractions are taken one by one, as few of them repeat."""
    if series.dtype.kind == "f":
        numbers = series.to_numpy(np.float64, na_value=np.nan)
        if (numbers > np.floor(numbers)).any():
            return Coded(np.arange(len(numbers)), numbers)
        values, codes = np.unique(numbers, return_inverse=True)
        return Coded(codes, values)
    if series.dtype == object:
        from pandas.api.types import infer_dtype

        if infer_dtype(series) != "string":  # a list cannot be hashed, and True would count as 1
            return Coded.of(map(as_value, series.where(series.notna(), None)))
    codes, values = series.factorize()
    texts = [as_text(as_value(value)) for value in values.tolist()]
    if codes.min(initial=0) < 0:  # a missing value
        return Coded(np.where(codes < 0, len(texts), codes), object_array([*texts, ""]))
    return Coded(codes, object_array(texts))


def is_frame(value: object) -> bool:
    """Tell a DataFrame without loading pandas."""
    return hasattr(value, "columns") and hasattr(value, "iloc")
