"""Windows: odd, centred, position-major, padded with zeros, and never across a chain's end or a break."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Self

import numpy as np
from numpy.typing import DTypeLike

from ssp_encode import limits
from ssp_encode._util.segments import spaced
from ssp_encode._util.types import Array
from ssp_encode.errors import UsageError


def check_windows(windows: Iterable[int]) -> list[int]:
    """Return the distinct windows in rising order, or refuse one that cannot be."""
    windows = list(windows)
    if not windows:
        raise UsageError("no window was given")
    for window in windows:
        if not isinstance(window, Integral) or window < 1:
            raise UsageError(f"a window is a positive whole number, not {window!r}")
        if window > limits.WINDOW:
            raise UsageError(f"window {window} is above the limit of {limits.WINDOW}")
        if window % 2 == 0:
            raise UsageError(
                f"window {window} is even, so it has no centre; use {window - 1} or {window + 1}"
            )
    return sorted({int(window) for window in windows})


@dataclass(frozen=True)
class Windows:
    """Features laid out so that any residue's window is one stretch of memory."""

    padded: Array
    starts: Array  # the first padded row of each residue's window
    window: int

    @classmethod
    def of(cls, features: Array, segments: Array, window: int, dtype: DTypeLike) -> Self:
        """Lay out (residues, width) features whose segments have these lengths."""
        rows, length = spaced(segments, window // 2)
        padded = np.zeros((length, features.shape[1]), dtype)
        padded[rows] = features
        return cls(padded, rows - window // 2, window)

    @property
    def centres(self) -> Array:
        """Each residue's own row in ``padded``."""
        return self.starts + self.window // 2

    def __getitem__(self, residues: Array | slice) -> Array:
        """Build the windows of some residues, (residues, window × width)."""
        width = self.padded.shape[1]
        stretches = np.lib.stride_tricks.sliding_window_view(self.padded.reshape(-1), self.window * width)
        return np.asarray(stretches[::width][self.starts[residues]])

    def __matmul__(self, matrix: Array) -> Array:
        """Multiply every residue's window by a matrix, without building the windows.

        Windows that start ``window`` rows apart do not overlap, so together they are a matrix as they lie.
        """
        product = np.empty((len(self.padded), matrix.shape[1]))
        for first in range(self.window):
            count = (len(self.padded) - first) // self.window
            rows = self.padded[first : first + count * self.window].reshape(count, len(matrix))
            product[first :: self.window][:count] = rows @ matrix
        return product[self.starts]
