"""Second moments of features and classes: all that any metric needs."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ssp_encode._util.types import Array

# A sum of squares about the mean is rounding noise below this share of the raw sum of squares.
_NOISE = 1e-12


def outward(window: int) -> Array:
    """List a window's offsets from the centre outward, so that narrower windows are prefixes.

    >>> outward(5).tolist()
    [0, -1, 1, -2, 2]
    """
    steps = np.arange(window)
    return np.where(steps % 2, -(steps + 1) // 2, steps // 2)


@dataclass(frozen=True)
class Moments:
    """Sums over samples, with one entry per fold along the first axis.

    Features run position by position, in `outward` order.

    Attributes
    ----------
    gram : (folds, features, features)
        Sum of x xᵀ.
    sums : (folds, features, classes)
        Sum of x over each class.
    counts : (folds, classes)
    positions : int
        The window; 1 for a plain table.
    settled : bool
        The moments are centred and constant features are exactly zero. Otherwise rounding errors are shared
        among the positions of a column, so they follow its largest sum.
    """

    gram: Array
    sums: Array
    counts: Array
    positions: int = 1
    settled: bool = False

    @classmethod
    def of_table(cls, table: Array, classes: Array, n_classes: int, folds: Array, positions: int = 1) -> Self:
        """Take the moments of explicit rows. They are centred first, which no metric notices."""
        table = table - table[0]  # exact for a constant column, which its mean may not be
        table -= table.mean(axis=0)
        indicators = np.eye(n_classes)[classes]
        parts = [(table[folds == fold], indicators[folds == fold]) for fold in range(folds.max() + 1)]
        return cls(
            np.array([x.T @ x for x, _ in parts]),
            np.array([x.T @ y for x, y in parts]),
            np.array([y.sum(axis=0) for _, y in parts]),
            positions,
            settled=True,
        )

    def total(self) -> "Moments":
        """Pool the folds into one."""
        gram, sums, counts = (a.sum(axis=0, keepdims=True) for a in (self.gram, self.sums, self.counts))
        return replace(self, gram=gram, sums=sums, counts=counts)

    def mean(self) -> Array:
        """Return each feature's mean over all folds."""
        return np.asarray(self.sums.sum(axis=(0, 2)) / self.counts.sum())

    def spread(self) -> Array:
        """Return each feature's sum of squares about its mean; exactly 0 for a constant."""
        raw = np.einsum("fii->i", self.gram)
        spread = raw - self.counts.sum() * self.mean() ** 2
        return np.where(spread > self.noise(), spread, 0.0)

    def noise(self) -> Array:
        """Return, per feature, the rounding error that its sum of squares may carry."""
        raw = np.einsum("fii->i", self.gram).reshape(self.positions, -1)
        largest = raw.ravel() if self.settled else np.tile(raw.max(axis=0), self.positions)
        return np.asarray(_NOISE * largest)

    def centred(self) -> "Moments":
        """Move the origin to the overall mean, and make constant features exactly zero."""
        mean = self.mean()
        varies = self.spread() > 0
        half = self.sums.sum(axis=2) - self.counts.sum(axis=1)[:, None] * mean / 2
        shift = half[:, :, None] * mean
        gram = self.gram - shift - shift.swapaxes(1, 2)
        sums = self.sums - mean[:, None] * self.counts[:, None, :]
        gram[:, ~varies] = 0
        gram[:, :, ~varies] = 0
        sums[:, ~varies] = 0
        return replace(self, gram=gram, sums=sums, settled=True)

    def mapped(self, matrix: Array) -> "Moments":
        """Return the centred moments that ``x @ matrix`` at every position would have given."""
        centred = self.centred()
        folds = len(self.counts)
        width = len(matrix)
        size = self.positions * matrix.shape[1]
        half = (centred.gram.reshape(-1, width) @ matrix).reshape(folds, self.positions, width, size)
        sums = matrix.T @ centred.sums.reshape(folds, self.positions, width, -1)
        gram = (matrix.T @ half).reshape(folds, size, size)
        return replace(centred, gram=gram, sums=sums.reshape(folds, size, -1))
