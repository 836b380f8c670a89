"""The steps of AssoRep (Liang, Qian, Guo and Zheng 2025) on plain arrays."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from ssp_encode import limits
from ssp_encode._util.arrays import Array, check_magnitudes
from ssp_encode.errors import DataError

# Components weaker than this share of the strongest are rounding noise, which whitening would blow up.
_RANK_CUTOFF = 1e-6


def check_width(columns: int, order: int = 1) -> None:
    """Refuse more columns, counting each power, than an association matrix may have."""
    if columns * order > limits.MIXED_COLUMNS:
        size = f"{columns:,} columns" + (f" × {order} powers" if order > 1 else "")
        raise DataError(
            f"{size} are above the limit of {limits.MIXED_COLUMNS:,} for an association matrix; "
            "select fewer columns first"
        )


def powers(table: Array, mean: Array, scale: Array, order: int) -> Array:
    """Standardise, then put powers 1 to ``order`` side by side, so that lower orders are prefixes."""
    standard = (table - mean) / scale
    return np.hstack(list(np.cumprod(np.broadcast_to(standard, (order, *standard.shape)), axis=0)))


def standardisation(table: Array) -> tuple[Array, Array]:
    """Return each column's mean and scale. A constant column maps to exactly 0."""
    check_magnitudes(table, "the table")
    constant = np.ptp(table, axis=0) == 0
    return np.where(constant, table[0], table.mean(axis=0)), np.where(constant, 1.0, table.std(axis=0))


def mixing(associations: Array, order: int) -> Array:
    """Return W R, where W weighs a k-th power by 1/k!."""
    weights = [1 / math.factorial(power) for power in range(1, order + 1)]
    return np.asarray(np.repeat(weights, len(associations) // order)[:, None] * associations)


@dataclass(frozen=True)
class Whitening:
    """A mixing matrix followed by whitened PCA, as one affine map of the powers."""

    centre: Array
    projection: Array  # (powers, components), strongest component first
    strengths: Array  # of the components before whitening

    @classmethod
    def fit(cls, expanded: Array, mix: Array) -> Self:
        """Fit on training rows. At least one component is kept, if only of zeros."""
        centre = expanded.mean(axis=0)
        _, strengths, axes = np.linalg.svd(
            np.linalg.qr(expanded - centre, mode="r") @ mix, full_matrices=False
        )
        kept = strengths > _RANK_CUTOFF * strengths[0]
        if not kept.any():
            return cls(centre, np.zeros((len(mix), 1)), np.ones(1))
        axes = axes[kept]
        signs = np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)])
        projection = mix @ axes.T * (signs * np.sqrt(len(expanded) - 1) / strengths[kept])
        return cls(centre, projection, strengths[kept])

    def half_scales(self, columns: int) -> Array:
        """Return the factors that undo half of the whitening, so that the mixing no longer cancels.

        Each component keeps the root of its strength. The median of the first ``columns`` components keeps
        its unit variance, which suits a classifier's default penalty.
        """
        return np.asarray(np.sqrt(self.strengths / np.median(self.strengths[:columns])))

    def __call__(self, expanded: Array, components: int | None = None) -> Array:
        return np.asarray((expanded - self.centre) @ self.projection[:, :components])
