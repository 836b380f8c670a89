"""The fast moments engine: moments of zero-padded windows, without building the windows.

Summed over every centre, also those beyond a chain's ends, the Gram matrix of windows is block Toeplitz:
block (i, j) is the lag product Σ x[t] x[t + j − i]ᵀ. What is left is to take out the centres that are no
samples. Those beyond an end see only a chain's first or last residues; unlabelled ones are taken out one by
one. `plain.py` is the twin.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from ssp_encode.encoders.windows import spaced
from ssp_encode.metrics.moments import Moments, outward
from ssp_encode.support.types import Array

_GATHERED_VALUES = 1 << 21
_PRODUCT_VALUES = 1 << 21


@dataclass(frozen=True)
class LagSums:
    """The moments of one fold in a compact form that adds up."""

    lags: Array  # (window, width, width)
    ends: Array  # (2, half · width, half · width): Gram matrices of segments' first and last residues
    explicit: Array | None  # (features, features): windows that were added or taken out one by one
    sums: Array  # (features, classes)
    counts: Array  # (classes,)

    def __add__(self, other: "LagSums") -> "LagSums":
        explicit = [part for part in (self.explicit, other.explicit) if part is not None]
        return LagSums(
            self.lags + other.lags,
            self.ends + other.ends,
            sum(explicit[1:], explicit[0]) if explicit else None,
            self.sums + other.sums,
            self.counts + other.counts,
        )


def lag_sums(features: Array, classes: Array, segments: Array, window: int, n_classes: int) -> LagSums:
    """Sum the moments of one batch.

    Parameters
    ----------
    features : (residues, width)
    classes : (residues,)
        Class numbers; negative where a residue is context only.
    segments : (segments,)
        Lengths of the stretches that windows do not leave.
    """
    width, half = features.shape[1], window // 2
    block = _block_length(width, window)
    rows, length = spaced(segments, 2 * half)
    samples = classes >= 0
    # The class indicators ride along as extra columns: their lag products are the class sums.
    packed = np.zeros((-(-length // block) * block, width + n_classes))
    packed[rows, :width] = features
    packed.reshape(-1)[(rows * packed.shape[1] + width + classes)[samples]] = 1

    products = _lag_products(packed, window, block)
    sums = np.concatenate(
        [
            products[at, width:, :width].T if at >= 0 else products[-at, :width, width:]
            for at in outward(window)
        ]
    )
    counts = np.bincount(classes[samples], minlength=n_classes).astype(float)
    values, lags = packed[:, :width], products[:, :width, :width]
    if 2 * counts.sum() < len(classes):  # adding the samples is cheaper than taking out the rest
        no_ends = np.zeros((2, half * width, half * width))
        return LagSums(
            np.zeros_like(lags), no_ends, _gram(values, rows[samples], outward(window)), sums, counts
        )
    stops, steps = np.cumsum(segments), np.arange(half)
    ends = np.array([_gram(values, rows[stops - segments], steps), _gram(values, rows[stops - 1], -steps)])
    explicit = None if samples.all() else -_gram(values, rows[~samples], outward(window))
    return LagSums(lags, ends, explicit, sums, counts)


def expand(folds: Sequence[LagSums]) -> Moments:
    """Build the full moments from their compact form."""
    window, width = folds[0].lags.shape[:2]
    half, offsets = window // 2, outward(window)
    gram = np.empty((len(folds), window, width, window, width))
    for blocks, fold in zip(gram, folds, strict=True):
        by_lag = np.concatenate([fold.lags[:0:-1].swapaxes(1, 2), fold.lags])
        blocks[...] = by_lag[offsets - offsets[:, None] + window - 1].swapaxes(1, 2)
        beyond = fold.ends.reshape(2, half, width, half, width).copy()
        for step in range(1, half):  # a centre one further out sees the same residues one position later
            beyond[:, step, :, 1:] += beyond[:, step - 1, :, :-1]
        blocks[2::2, :, 2::2] -= beyond[0]
        blocks[1::2, :, 1::2] -= beyond[1]
        if fold.explicit is not None:
            blocks += fold.explicit.reshape(blocks.shape)
    return Moments(
        gram.reshape(len(folds), window * width, -1),
        np.array([fold.sums for fold in folds]),
        np.array([fold.counts for fold in folds]),
        window,
    )


def _gram(values: Array, centres: Array, offsets: Array) -> Array:
    size = len(offsets) * values.shape[1]
    step = max(1, _GATHERED_VALUES // max(size, 1))
    gram = np.zeros((size, size))
    for start in range(0, len(centres) if size else 0, step):
        windows = values[centres[start : start + step, None] + offsets].reshape(-1, size)
        gram += windows.T @ windows
    return gram


def _block_length(width: int, window: int) -> int:
    """Balance the transform, which grows with the block, against the seams, which shrink with it."""
    return max(2, 2 * round((window - 1) * min(max(width**0.5, 2.0), 8.0) * 0.4 + (window - 1) / 2))


@cache
def _fourier(block: int, window: int) -> tuple[Array, Array, Array]:
    """Return a real Fourier transform, cosine and sine rows in turn, and the weights that invert it."""
    frequencies = np.arange(block // 2 + 1)
    angles = 2 * np.pi / block * np.outer(frequencies, np.arange(block))
    forward = np.stack([np.cos(angles), np.sin(angles)], axis=1).reshape(-1, block)
    weights = np.where(frequencies % (block // 2) == 0, 1.0, 2.0) / block
    return forward, weights * np.cos(angles[:, :window].T), weights * np.sin(angles[:, :window].T)


def _lag_products(packed: Array, window: int, block: int) -> Array:
    """Return Σ x[t] x[t + lag]ᵀ for each lag below ``window``, through cross-spectra of short blocks.

    Blocks are short enough for the transform to be a matrix product, which beats an FFT at this size.
    """
    columns, reach = packed.shape[1], window - 1
    if window == 1:
        return np.asarray(packed.T @ packed)[None]
    blocks = packed.reshape(-1, block, columns)
    forward, cosines, sines = _fourier(block, window)
    spectra: Array = np.empty((len(forward), len(blocks), columns))
    np.matmul(forward, blocks, out=spectra.swapaxes(0, 1))
    spectra = spectra.reshape(-1, 2, len(blocks), columns)

    even, odd = np.zeros((2, window, columns * columns))
    step = max(1, _PRODUCT_VALUES // columns**2)
    for start in range(0, len(spectra), step):
        band = slice(start, start + step)
        both = spectra[band].reshape(-1, 2 * len(blocks), columns)
        even += cosines[:, band] @ (both.swapaxes(1, 2) @ both).reshape(len(both), -1)
        odd += sines[:, band] @ (spectra[band, 0].swapaxes(1, 2) @ spectra[band, 1]).reshape(len(both), -1)
    odd = odd.reshape(window, columns, columns)
    products = even.reshape(odd.shape) + odd - odd.swapaxes(1, 2)

    # A transform joins each block's tail to its own head. Join it to the next block's head instead.
    heads = np.empty((len(blocks), reach, columns))
    np.subtract(blocks[1:, :reach], blocks[:-1, :reach], out=heads[:-1])
    heads[-1] = -blocks[-1, :reach]
    seams = heads.reshape(len(blocks), -1)
    for back in range(1, window):
        seam = seams[:, : (window - back) * columns].T @ blocks[:, -back]
        products[back:] += seam.reshape(-1, columns, columns).swapaxes(1, 2)
    return np.asarray(products)
