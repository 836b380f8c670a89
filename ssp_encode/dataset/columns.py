"""Arrays with a row per residue that need not be in memory."""

import math
import tempfile
import threading
import weakref
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from ssp_encode._util.arrays import Array

_SKIPPED_BYTES = 1 << 18  # reading across a gap this small is cheaper than a new read
_LONGEST_READ = 1 << 23  # bytes, gaps included, so that a thin sample of a huge column needs little memory
_MEMORY_BYTES = 96 << 20


class Column(Protocol):
    """Anything that gives a stretch of rows as an array. An array is one."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def dtype(self) -> np.dtype[Any]: ...

    def __getitem__(self, rows: slice, /) -> Array: ...


class SharedFile(Protocol):
    """A file that another process can read a column from."""

    path: Path

    def check(self) -> None:
        """Refuse a file that is missing, or is not the one that was opened."""


class FileColumn(ABC):
    """A column that is read from a file."""

    @property
    @abstractmethod
    def shared_file(self) -> SharedFile | None:
        """The file, if other processes can still open it."""


def gather(column: Column, starts: Array, lengths: Array) -> Array:
    """Read some chains' rows, in as few reads as their places allow."""
    if not len(starts):
        return np.empty((0, *column.shape[1:]), column.dtype)
    stops = starts + lengths
    if (starts[1:] == stops[:-1]).all():
        return column[int(starts[0]) : int(stops[-1])]
    if isinstance(column, np.ndarray) and column.flags.c_contiguous:
        shifts = np.repeat(stops - np.cumsum(lengths), lengths)
        return np.asarray(column.take(shifts + np.arange(len(shifts)), axis=0))
    gathered = np.empty((int(lengths.sum()), *column.shape[1:]), column.dtype)
    places = np.cumsum(lengths) - lengths
    row_bytes = column.dtype.itemsize * math.prod(column.shape[1:])
    for near in _neighbours(starts * row_bytes, stops * row_bytes):
        first = int(starts[near[0]])
        span = column[first : int(stops[near].max())]
        chains = np.column_stack([starts[near] - first, lengths[near], places[near]])
        for start, length, place in chains.tolist():
            gathered[place : place + length] = span[start : start + length]
    return gathered


def _neighbours(starts: Array, stops: Array) -> list[Array]:
    """Group the chains that one read can cover, given their places in bytes and in any order."""
    order = np.argsort(starts)
    is_far = starts[order[1:]] - stops[order[:-1]] > _SKIPPED_BYTES
    is_too_long = np.diff(starts[order] // _LONGEST_READ) != 0
    return np.split(order, np.flatnonzero(is_far | is_too_long) + 1)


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
class Reordered:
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
        wanted = [
            _stretch_of(piece, slice(max(start - offset, 0), stop - offset))
            for piece, offset in zip(self._pieces[touched], self._offsets[touched].tolist(), strict=True)
        ]
        runs = groupby(wanted, lambda stretch: id(stretch.column))
        return np.concatenate([_read_together(list(run)) for _, run in runs], dtype=self.dtype)


def _stretch_of(piece: Column, rows: slice) -> Stretch:
    """Say where some rows of a piece are kept."""
    start, stop, _ = rows.indices(piece.shape[0])
    if isinstance(piece, Stretch):
        return Stretch(piece.column, piece.start + start, piece.start + stop)
    return Stretch(piece, start, stop)


def _read_together(stretches: Sequence[Stretch]) -> Array:
    """Read stretches of one column."""
    if len(stretches) == 1:
        return stretches[0][:]
    starts, stops = np.array([(stretch.start, stretch.stop) for stretch in stretches]).T
    return gather(stretches[0].column, starts, stops - starts)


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
