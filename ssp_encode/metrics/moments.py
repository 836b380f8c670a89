"""Second moments of features and classes: all that any metric needs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode._util.labels import indicators

# A sum of squares about the mean is rounding noise below this share of the raw sum of squares.
DOUBLE_ROUNDING = 1e-12
SINGLE_ROUNDING = 1e-5
_DEPENDENT = 1e-10


def outward(window: int) -> Array:
    """List a window's offsets from the centre outward, so that narrower windows are prefixes.

    >>> outward(5).tolist()
    [0, -1, 1, -2, 2]
    """
    steps = np.arange(window)
    return np.where(steps % 2, -(steps + 1) // 2, steps // 2)


class Extent(NamedTuple):
    """A run of features that comes from some columns at each position of one window."""

    positions: int  # 1 for a plain table
    width: int

    @property
    def features(self) -> int:
        return self.positions * self.width


def split_features(values: Array, extents: Sequence[Extent], axis: int) -> list[Array]:
    """Cut an axis of features into its runs."""
    return np.split(values, np.cumsum([extent.features for extent in extents])[:-1], axis)


@dataclass(frozen=True)
class Moments:
    """Sums over samples, with one entry per fold along the first axis.

    Attributes
    ----------
    gram : (folds, features, features)
        Sum of x xᵀ.
    sums : (folds, features, classes)
        Sum of x over each class.
    squares : (folds, classes, classes)
        Sum of y yᵀ, for the rows of `indicators`. With classes it is diagonal, and holds their counts.
    extents
        The runs of features, one for each window in use. In a run they go position by position, in `outward`
        order.
    settled
        The moments are centred and constant features are exactly zero. Otherwise rounding errors are shared
        among the positions of a column, so they follow its largest sum.
    rounding
        The share of a raw sum of squares that may be rounding error, by the precision of the products.
    dependent
        A feature adds nothing to others if they leave less than this share of its variance.
    """

    gram: Array
    sums: Array
    squares: Array
    extents: tuple[Extent, ...]
    settled: bool = False
    rounding: float = DOUBLE_ROUNDING
    dependent: float = _DEPENDENT

    @property
    def counts(self) -> Array:
        """Sum of y, (folds, classes)."""
        return np.asarray(self.squares.sum(axis=-1))

    @classmethod
    def of_table(cls, table: Array, classes: Array, n_classes: int, folds: Array) -> Self:
        """Take the moments of explicit rows. They are centred first, which no metric notices."""
        table = table - table[0]  # exact for a constant column, which its mean may not be
        table -= table.mean(axis=0)
        outcomes = indicators(classes, n_classes)
        parts = [(table[folds == fold], outcomes[folds == fold]) for fold in range(folds.max() + 1)]
        return cls(
            gram=np.array([x.T @ x for x, _ in parts]),
            sums=np.array([x.T @ y for x, y in parts]),
            squares=np.array([y.T @ y for _, y in parts]),
            extents=(Extent(1, table.shape[1]),),
            settled=True,
        )

    @classmethod
    def side_by_side(cls, runs: Sequence["Moments"], crosses: Mapping[tuple[int, int], Array]) -> "Moments":
        """Join several runs of features, given the Gram block of each run with each later one."""
        if len(runs) == 1:
            return runs[0]
        blocks = {(run, run): moments.gram for run, moments in enumerate(runs)} | dict(crosses)
        blocks |= {(second, first): block.swapaxes(1, 2) for (first, second), block in crosses.items()}
        gram = np.block([[blocks[row, column] for column in range(len(runs))] for row in range(len(runs))])
        sums = np.concatenate([moments.sums for moments in runs], axis=1)
        return cls(
            gram, sums, runs[0].squares, tuple(extent for moments in runs for extent in moments.extents)
        )

    def total(self) -> "Moments":
        """Pool the folds into one."""
        gram, sums, squares = (
            part.sum(axis=0, keepdims=True) for part in (self.gram, self.sums, self.squares)
        )
        return replace(self, gram=gram, sums=sums, squares=squares)

    def within(self, positions: int, columns: Array) -> "Moments":
        """Keep some columns of a single run, in a window that may be narrower."""
        (extent,) = self.extents
        kept = (extent.width * np.arange(positions)[:, None] + columns).ravel()
        gram = self.gram.take(kept, axis=1).take(kept, axis=2)
        return replace(self, gram=gram, sums=self.sums[:, kept], extents=(Extent(positions, len(columns)),))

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
        raw = np.einsum("fii->i", self.gram)
        if not self.settled:
            runs = zip(split_features(raw, self.extents, 0), self.extents, strict=True)
            raw = np.concatenate(
                [np.tile(run.reshape(extent).max(axis=0), extent.positions) for run, extent in runs]
            )
        return np.asarray(self.rounding * raw)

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

    def mapped(self, matrices: Sequence[Array]) -> "Moments":
        """Return the centred moments that ``x @ matrix`` at every position would have given, run by run."""
        centred = self.centred()
        half = mapped_features(centred.gram, self.extents, matrices)
        gram = mapped_features(half.swapaxes(1, 2), self.extents, matrices)
        sums = mapped_features(centred.sums.swapaxes(1, 2), self.extents, matrices).swapaxes(1, 2)
        pairs = zip(self.extents, matrices, strict=True)
        extents = tuple(Extent(extent.positions, matrix.shape[1]) for extent, matrix in pairs)
        return replace(centred, gram=gram, sums=sums, extents=extents)


def mapped_features(values: Array, extents: Sequence[Extent], matrices: Sequence[Array]) -> Array:
    """Multiply the columns at each position of the last axis by their run's matrix."""
    runs = zip(split_features(values, extents, -1), matrices, strict=True)
    products = [
        (run.reshape(-1, len(matrix)) @ matrix).reshape(*values.shape[:-1], -1) for run, matrix in runs
    ]
    return np.concatenate(products, axis=-1)
