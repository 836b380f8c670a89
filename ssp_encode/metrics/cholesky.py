"""Least squares for every prefix of the features at once, by a Cholesky factorisation that skips.

Without pivoting, the factor of a leading block is the leading block of the factor. A feature that adds
nothing to those before it is skipped, which gives the same fit as a pseudo-inverse.
"""

from contextlib import suppress

import numpy as np

from ssp_encode._util.arrays import Array

MANY_FEATURES = 1000  # from here on the products count, and the calls to NumPy do not
_BLOCK = 32
_WIDE_BLOCK = 192


class Cholesky:
    """Factors a stack of scatter matrices, overwriting it. Pivots at or below ``floor`` are skipped."""

    def __init__(self, scatter: Array, floor: Array) -> None:
        size = scatter.shape[-1]
        step = _BLOCK if size < MANY_FEATURES else _WIDE_BLOCK
        self._lower = scatter
        self._blocks: list[tuple[int, int, Array]] = []  # with the inverse of each diagonal block
        for start in range(0, size, step):
            stop = min(start + step, size)
            panel = scatter[:, start:, start:stop]
            if start:
                panel -= scatter[:, start:, :start] @ scatter[:, start:stop, :start].swapaxes(1, 2)
            inverse = _inverse_factor(panel[:, : stop - start], floor[start:stop])
            panel[:, stop - start :] = panel[:, stop - start :] @ inverse.swapaxes(1, 2)
            self._blocks.append((start, stop, inverse))

    def forward(self, right: Array) -> Array:
        """Solve L z = right."""
        solved = np.empty_like(right)
        for start, stop, inverse in self._blocks:
            known = self._lower[:, start:stop, :start] @ solved[:, :start]
            solved[:, start:stop] = inverse @ (right[:, start:stop] - known)
        return solved

    def backward(self, right: Array) -> Array:
        """Solve Lᵀ b = right."""
        solved = np.empty_like(right)
        for start, stop, inverse in reversed(self._blocks):
            known = self._lower[:, stop:, start:stop].swapaxes(1, 2) @ solved[:, stop:]
            solved[:, start:stop] = inverse.swapaxes(1, 2) @ (right[:, start:stop] - known)
        return solved


def _inverse_factor(block: Array, floor: Array) -> Array:
    """Invert the factor of one diagonal block; a skipped feature gets a row and column of zeros."""
    lower = None
    with suppress(np.linalg.LinAlgError):
        lower = np.linalg.cholesky(block)
    kept = np.ones(block.shape[:2], bool)
    if lower is None or (np.einsum("fii->fi", lower) ** 2 <= floor).any():
        lower, kept = _skipping_factor(block, floor)
    # Inverting the upper triangle needs no row exchange, so features of any scale keep their precision.
    return np.asarray(np.linalg.inv(lower.swapaxes(1, 2)).swapaxes(1, 2) * kept[:, :, None])


def _skipping_factor(block: Array, floor: Array) -> tuple[Array, Array]:
    """Factor column by column, and tell which features are kept. A skipped one gets a 1 on the diagonal."""
    lower = np.zeros_like(block)
    kept = np.empty(block.shape[:2], bool)
    for feature in range(len(floor)):
        explained = lower[:, feature:, :feature] @ lower[:, feature, :feature, None]
        column = block[:, feature:, feature] - explained[..., 0]
        pivot = column[:, 0]
        keep = pivot > floor[feature]
        kept[:, feature] = keep
        lower[:, feature:, feature] = column * (keep / np.sqrt(np.where(keep, pivot, 1.0)))[:, None]
        lower[:, feature, feature] += ~keep
    return lower, kept
