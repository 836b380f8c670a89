"""Tracks: named matrices with a row per residue, and the checks on those that a user gives."""

import re
from dataclasses import dataclass, field, replace

import numpy as np

from ssp_encode import limits
from ssp_encode._util.arrays import Array
from ssp_encode.dataset.chain import ChainTable
from ssp_encode.dataset.columns import Column
from ssp_encode.dataset.origin import Origin
from ssp_encode.errors import UsageError

ABSENT, PRESENT, STAND_IN = range(3)  # a track's status in a chain

TRACK_NAME = re.compile(r"[a-z0-9_][a-z0-9_.-]{0,99}")
# The built-in encoders, with their aliases.
RESERVED_NAMES = ("psoh", "scma", "freq", "pssm", "slbl", "onehot", "blosum", "frequencies")


@dataclass(frozen=True, eq=False)
class Track:
    """A matrix with a row per residue, or if its origin has a pooling, with a row per chain."""

    values: Column
    status: Array  # per chain
    origin: Origin
    rows: Array | None = field(default=None, kw_only=True)  # each chain's own row, if they are not in order

    @property
    def width(self) -> int:
        return int(self.values.shape[1])

    @property
    def is_pooled(self) -> bool:
        return self.origin.pooling is not None

    def places(self, chains: ChainTable) -> tuple[Array, Array]:
        """Return each chain's first row among the values, and its number of rows."""
        if not self.is_pooled:
            return chains.starts, chains.lengths
        return np.arange(len(self.status)) if self.rows is None else self.rows, np.ones(len(self.status), int)

    def select(self, chains: ChainTable, chosen: Array | slice) -> "Track":
        """Keep some of these chains."""
        rows = self.places(chains)[0][chosen] if self.is_pooled else None
        return replace(self, status=self.status[chosen], rows=rows)


def check_track_name(name: str) -> str:
    """Return the standard spelling of a name that a user gives a track."""
    if name.lower() in RESERVED_NAMES or not TRACK_NAME.fullmatch(name.lower()):
        raise UsageError(
            f"a track cannot be called {name!r}: use letters, digits, _ . and -, "
            "and no built-in encoder's name"
        )
    return name.lower()


class MatrixError(Exception):
    """A matrix cannot be used. The message is the cause, without the place."""


@dataclass(frozen=True)
class Matrix:
    """One chain's features, or the reason why they could not be read."""

    names: tuple[str, ...]  # what the chain may be called, the likeliest first
    place: str
    values: Array | MatrixError
    sequence_hash: str | None = None  # its key, if that may be a hash of the sequence that it was made from

    def read(self) -> Array:
        """Return the values, or raise the reason why there are none."""
        if isinstance(self.values, MatrixError):
            raise self.values
        return self.values


def checked_matrix(values: Array, length: int, width: int | None) -> Array:
    """Return a finite (length, width) matrix. Any width will do for a track's first chain."""
    if not isinstance(values, np.ndarray) or values.dtype.kind not in "biuf":
        raise MatrixError("the values are not a matrix of numbers")
    if values.ndim == 3 and len(values) == 1:  # a batch of one
        values = values[0]
    if values.shape == (length,):
        values = values[:, None]
    if values.ndim != 2 or len(values) != length:
        cause = _likely_cause(values.shape, length)
        raise MatrixError(f"the shape is {values.shape}, but the chain has {length} residues{cause}")
    columns = values.shape[1]
    if width not in (None, columns):
        raise MatrixError(f"there are {columns} columns, but other chains have {width}")
    if not 0 < columns <= limits.TRACK_WIDTH:
        raise MatrixError(f"there are {columns} columns, and the limit is 1 to {limits.TRACK_WIDTH:,}")
    _check_size(values)
    dtype = np.uint8 if values.dtype.kind == "b" else values.dtype.newbyteorder("=")
    return np.ascontiguousarray(values, dtype)


def largest_sizes(values: Array) -> Array:
    """Return each column's largest size; NaN if it holds one."""
    return np.asarray(np.maximum(values.max(axis=0), -values.min(axis=0).astype(np.float64)))


def _check_size(values: Array) -> None:
    if np.isfinite(values).all():
        if values.dtype.itemsize > 2 and (largest := largest_sizes(values).max()) > limits.LARGEST_VALUE:
            raise MatrixError(
                f"the values reach {largest:.3g}, and the limit is {limits.LARGEST_VALUE:g}; rescale them"
            )
        return
    row, column = np.argwhere(~np.isfinite(values))[0]
    found = "NaN" if np.isnan(values[row, column]) else "infinity"
    is_half = values.dtype == np.float16
    cause = "float16 may have overflowed" if is_half else "look for a division by zero or an overflow"
    raise MatrixError(f"residue {row + 1}, column {column + 1} holds {found}; {cause}")


def _likely_cause(shape: tuple[int, ...], length: int) -> str:
    if not shape:
        return ""
    if len(shape) == 1 or (len(shape) == 2 and shape[0] == 1):
        return "; this looks like one vector per protein, which needs a target with --per-protein"
    if len(shape) > 2:
        return "; if this is a stack of layers, give each as a track of its own"
    if shape[0] - length in (1, 2):
        return "; the special tokens at the start or end were probably left in"
    if shape[1] == length:
        return "; it is probably transposed"
    if shape[0] < length:
        return "; the model may have cut the chain short"
    return "; padding may have been left in"
