"""Lag products Σ x[t] x[t + lag]ᵀ of one long series of vectors, for every lag below the window."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from ssp_encode._util.types import Array

_PRODUCT_VALUES = 1 << 21
_SEAM_COLUMNS = 96


@dataclass(frozen=True)
class Series:
    """The vector x[t] is ``values[places[t]]``."""

    values: Array
    places: Array
    products: Array  # (window, columns, columns)


def coded_series(codes: Array, table: Array, rows: Array, length: int, window: int) -> Series:
    """Put ``table[codes]`` at ``rows``, among zeros. The products then follow from counts of pairs."""
    values = np.vstack([table, np.zeros(table.shape[1])])
    places = np.full(length, len(table))
    size = len(values)
    places[rows] = codes
    firsts = places * size
    counts = [np.bincount(firsts[: length - lag] + places[lag:], minlength=size**2) for lag in range(window)]
    return Series(values, places, values.T @ np.array(counts, float).reshape(window, size, size) @ values)


def dense_series(left: Array, right: Array, rows: Array, length: int, window: int) -> Series:
    """Put two matrices side by side at ``rows``, among zeros, and take the products through cross-spectra.

    The series is cut into blocks so short that their Fourier transform is one matrix product, which beats an
    FFT at this size. For that, it is laid out by place in the block first.
    """
    width = left.shape[1]
    block = _block_length(width, window)
    blocks = math.ceil(length / block)
    places = np.arange(block * blocks).reshape(block, blocks).T.ravel()
    filled = places[rows]
    values = np.zeros((len(places), width + right.shape[1]))
    values[filled, :width] = left
    values[filled, width:] = right
    return Series(values, places, _products(values.reshape(block, blocks, -1), window))


def _block_length(width: int, window: int) -> int:
    """Balance the transform, which grows with the block, against the seams, which shrink with it."""
    lags = window - 1
    half_block = lags * min(max(width**0.5, 2.0), 13.0) * 0.3 + lags / 2
    return max(2, 2 * round(half_block))


@cache
def _fourier(block: int, window: int) -> tuple[Array, Array, Array]:
    """Return a real Fourier transform, cosine rows and then sine rows, and the weights that invert it.

    The frequencies lie halfway between the usual ones, so that no row is zero. A product that wraps around a
    block's end then changes its sign.
    """
    angles = 2 * np.pi / block * np.outer(np.arange(block // 2) + 0.5, np.arange(block))
    cosines = np.cos(angles)
    sines = np.sin(angles)
    return np.vstack([cosines, sines]), 2 / block * cosines[:, :window].T, 2 / block * sines[:, :window].T


def _products(blocks: Array, window: int) -> Array:
    block, count, columns = blocks.shape
    forward, cosines, sines = _fourier(block, window)
    real, imaginary = (forward @ blocks.reshape(block, -1)).reshape(2, -1, count, columns)

    # With G = CᵀS, a cross-spectrum has the parts G − Gᵀ and CᵀC + SᵀS = (C + S)ᵀ(C + S) − G − Gᵀ. So it
    # costs one product and one symmetric product.
    products, mirrored = np.zeros((2, window, columns * columns))
    step = max(1, _PRODUCT_VALUES // columns**2)
    for start in range(0, len(real), step):
        band = slice(start, start + step)
        both = real[band]
        cross = (both.swapaxes(1, 2) @ imaginary[band]).reshape(len(both), -1)
        both += imaginary[band]
        products += cosines[:, band] @ (both.swapaxes(1, 2) @ both).reshape(len(both), -1)
        products += (sines - cosines)[:, band] @ cross
        mirrored += (sines + cosines)[:, band] @ cross
    shape = (window, columns, columns)
    products = products.reshape(shape) - mirrored.reshape(shape).swapaxes(1, 2)

    _add_seams(products, blocks)
    return np.asarray(products)


def _add_seams(products: Array, blocks: Array) -> None:
    """The transform has joined each block's tail to minus its own head. Join it to the next one's instead."""
    window, columns = products.shape[:2]
    count = blocks.shape[1]
    heads = blocks[: window - 1].swapaxes(0, 1).copy()
    heads[:-1] += heads[1:]
    places_at_once = max(1, _SEAM_COLUMNS // columns)  # narrow products are slow
    for nearest in range(1, window, places_at_once):
        backs = range(nearest, min(nearest + places_at_once, window))
        tails = np.hstack([blocks[-back] for back in backs])
        joined = tails.T @ heads[:, : window - nearest].reshape(count, -1)
        for back, by_head in zip(backs, joined.reshape(len(backs), columns, -1, columns), strict=True):
            products[back:] += by_head.swapaxes(0, 1)[: window - back]
