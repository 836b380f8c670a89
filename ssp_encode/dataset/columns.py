"""Arrays with a row per residue that need not be in memory."""

import tempfile
import threading
import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from ssp_encode._util.types import Array

_SKIPPED_ROWS = 8192  # reading across a gap this small is cheaper than seeking
_LONGEST_READ = 1 << 16  # rows, gaps included, so that a thin sample of a huge column needs little memory
_MEMORY_BYTES = 96 << 20


class Column(Protocol):
    """Anything that gives a stretch of rows as an array. An array is one."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def dtype(self) -> np.dtype[Any]: ...

    def __getitem__(self, rows: slice, /) -> Array: ...


def gather(column: Column, starts: Array, lengths: Array) -> Array:
    """Read some chains' rows, in as few reads as their places allow."""
    if not len(starts):
        return np.empty((0, *column.shape[1:]), column.dtype)
    stops = starts + lengths
    gaps = starts[1:] - stops[:-1]
    if not gaps.any():
        return column[int(starts[0]) : int(stops[-1])]
    if isinstance(column, np.ndarray) and column.flags.c_contiguous:
        shifts = np.repeat(stops - np.cumsum(lengths), lengths)
        return np.asarray(column.take(shifts + np.arange(len(shifts)), axis=0))
    new_reads = (
        np.flatnonzero((gaps < 0) | (gaps > _SKIPPED_ROWS) | (np.diff(starts // _LONGEST_READ) != 0)) + 1
    )
    pieces = [
        _read_across(column, near_starts, near_stops)
        for near_starts, near_stops in zip(
            np.split(starts, new_reads), np.split(stops, new_reads), strict=True
        )
    ]
    return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)


def _read_across(column: Column, starts: Array, stops: Array) -> Array:
    """Read once from the first start to the last stop, and drop the rows between the chains."""
    first = int(starts[0])
    span = column[first : int(stops[-1])]
    bounds = zip((starts - first).tolist(), (stops - first).tolist(), strict=True)
    return np.concatenate([span[start:stop] for start, stop in bounds])


@dataclass(frozen=True, slots=True)
class Stretch:
    """Some rows of another column."""

    column: Column
    start: int
    stop: int

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.stop - self.start, *self.column.shape[1:])

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.column.dtype

    def follows(self, other: "Stretch") -> bool:
        return self.column is other.column and self.start == other.stop

    def __getitem__(self, rows: slice) -> Array:
        start, stop, _ = rows.indices(self.stop - self.start)
        return self.column[self.start + start : self.start + stop]


@dataclass(frozen=True, slots=True)
class Picked:
    """Another column with the values of each row in another order."""

    column: Column
    order: list[int]

    @property
    def shape(self) -> tuple[int, ...]:
        return self.column.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.column.dtype

    def __getitem__(self, rows: slice) -> Array:
        return self.column[rows].take(self.order, axis=1)


class _Joined:
    """Columns end to end."""

    def __init__(self, pieces: Sequence[Column], dtype: np.dtype[Any]) -> None:
        self._pieces = pieces
        self._offsets = np.cumsum([0, *(piece.shape[0] for piece in pieces)])
        self.dtype = dtype
        self.shape = (int(self._offsets[-1]), *pieces[0].shape[1:])

    def __getitem__(self, rows: slice) -> Array:
        start, stop, _ = rows.indices(self.shape[0])
        first = int(np.searchsorted(self._offsets, start, "right")) - 1
        touched = slice(first, int(np.searchsorted(self._offsets, stop)))
        parts = [
            piece[max(start - offset, 0) : stop - offset]
            for piece, offset in zip(self._pieces[touched], self._offsets[touched].tolist(), strict=True)
        ]
        return np.concatenate(parts, dtype=self.dtype)


def join(pieces: Sequence[Column | None], lengths: Array) -> Column:
    """Put one piece per chain end to end, with zeros for None. Pieces that are not in memory stay so."""
    given = [piece for piece in pieces if piece is not None]
    dtype = np.result_type(*{piece.dtype for piece in given})
    merged: list[Column] = []
    for piece, length in zip(pieces, lengths.tolist(), strict=True):
        last = merged[-1] if merged else None
        if piece is None:
            merged.append(np.broadcast_to(np.zeros((), dtype), (length, *given[0].shape[1:])))
        elif isinstance(piece, Stretch) and isinstance(last, Stretch) and piece.follows(last):
            merged[-1] = Stretch(last.column, last.start, piece.stop)
        else:
            merged.append(piece)
    joined = _Joined(merged, dtype)
    return joined[:] if all(isinstance(piece, np.ndarray) for piece in merged) else joined


def gather_later(column: Column, starts: Array, lengths: Array) -> Column:
    """As `gather`, but rows are read only when they are asked for."""
    bounds = zip(starts.tolist(), (starts + lengths).tolist(), strict=True)
    return join([Stretch(column, start, stop) for start, stop in bounds], lengths)


class Spool:
    """Keeps arrays in memory up to a budget, and in one temporary file from then on.

    A memory map per chain would hold a file descriptor each, and `join` would copy them all into memory.
    """

    def __init__(self) -> None:
        self._kept = 0
        self._file: Any = None
        self._lock = threading.Lock()

    def keep(self, values: Column) -> Column:
        """Return the values, or a column that reads them back."""
        if not isinstance(values, np.ndarray):
            return values
        self._kept += values.nbytes
        if self._kept <= _MEMORY_BYTES:
            return values
        with self._lock:
            if self._file is None:
                self._file = tempfile.TemporaryFile()  # noqa: SIM115  (it lives as long as the spool)
                weakref.finalize(self, self._file.close)
            offset = self._file.seek(0, 2)
            self._file.write(values.tobytes())
        return _Spooled(self, offset, values.shape, values.dtype)

    def read(self, offset: int, into: Array) -> Array:
        """Fill an array from the file."""
        with self._lock:
            self._file.seek(offset)
            self._file.readinto(into)
        return into


@dataclass(frozen=True, slots=True)
class _Spooled:
    spool: Spool
    offset: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    def __getitem__(self, rows: slice) -> Array:
        start, stop, _ = rows.indices(self.shape[0])
        into = np.empty((stop - start, self.shape[1]), self.dtype)
        return self.spool.read(self.offset + start * into.strides[0], into)
