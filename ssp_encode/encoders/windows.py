"""Windows, and the setting that an encoder and a window make.

A window is odd, centred, position-major and padded with zeros. It reaches across no chain's end or break.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike

from ssp_encode import limits
from ssp_encode._util.arrays import Array, spaced
from ssp_encode._util.types import Json, listed
from ssp_encode.errors import UsageError


def check_windows(windows: Iterable[int]) -> list[int]:
    """Return the distinct windows in rising order, or refuse one that cannot be."""
    windows = listed(windows)
    if not windows:
        raise UsageError("no window was given")
    for window in windows:
        if isinstance(window, bool) or not isinstance(window, int | np.integer) or window < 1:
            raise UsageError(f"a window is a positive whole number, not {window!r}")
        if window > limits.WINDOW:
            raise UsageError(f"window {window} is above the limit of {limits.WINDOW}")
        if window % 2 == 0:
            raise UsageError(
                f"window {window} is even, so it has no centre; use {window - 1} or {window + 1}"
            )
    return sorted({int(window) for window in windows})


class Band(NamedTuple):
    """Neighbouring columns of an encoder that share a window."""

    columns: slice
    window: int

    @property
    def features(self) -> int:
        return int(self.window * (self.columns.stop - self.columns.start))


def overlapping_rows(values: Array, window: int) -> Array:
    """View a contiguous matrix so that row i is the window that starts at row i. Nothing is copied."""
    width = values.shape[1]
    return np.lib.stride_tricks.sliding_window_view(values.reshape(-1), window * width)[::width]


@dataclass(frozen=True)
class Windows:
    """Features laid out with empty rows between the segments, which pad the windows."""

    padded: Array
    centres: Array  # each residue's row
    bands: Sequence[Band]

    @classmethod
    def of(cls, features: Array, segments: Array, bands: Sequence[Band], dtype: DTypeLike) -> Self:
        """Lay out (residues, width) features whose segments have these lengths."""
        rows, length = spaced(segments, widest(bands) // 2)
        padded = np.zeros((length, features.shape[1]), dtype)
        padded[rows] = features
        return cls(padded, rows, bands)

    def __getitem__(self, residues: Array | slice) -> Array:
        """Build the windows of some residues: band by band, and in each band position by position."""
        blocks = [
            overlapping_rows(values, band.window)[self.centres[residues] - band.window // 2]
            for band, values in zip(self.bands, self._values, strict=True)
        ]
        return np.asarray(blocks[0]) if len(blocks) == 1 else np.hstack(blocks)

    @cached_property
    def _values(self) -> list[Array]:
        """Each band's columns, in which any window is one stretch of memory."""
        return [np.ascontiguousarray(self.padded[:, band.columns]) for band in self.bands]


def one_band(width: int, window: int) -> list[Band]:
    """Give all columns the same window."""
    return [Band(slice(0, width), window)]


def widest(bands: Iterable[Band]) -> int:
    return max(band.window for band in bands)


class Setting(NamedTuple):
    """An encoder SPEC, and the widest window of its parts."""

    encoder: str
    window: int

    def to_dict(self) -> Json:
        return self._asdict()

    def __str__(self) -> str:
        every_part_has_one = all("@" in part for part in self.encoder.split("+"))
        return self.encoder if every_part_has_one else f"{self.encoder} at window {self.window}"


class PooledSetting(Setting):
    """A setting for whole proteins. Its window is always 1, so it is not worth naming."""

    def __str__(self) -> str:
        return self.encoder


def no_window(given: Iterable[int] | None) -> list[int]:
    """Refuse windows for a target of whole proteins, each of which is one row."""
    if set(given or ()) - {1}:
        raise UsageError("a protein has one label, so there is no window; pool with :first=K or :last=K")
    return [1]
