"""Lag products Σ x[t] x[t + lag]ᵀ of one long series of vectors, for every lag below the window."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import DTypeLike

from ssp_encode._util.arrays import Array

_PRODUCT_VALUES = 1 << 21
_TRANSFORMED_VALUES = 1 << 16  # their spectra stay in the cache
_SEAM_COLUMNS = 96
_SHORTEST_BLOCK = 32
_LONGEST_BY_PRODUCT = 64  # up to here, a matrix product is faster than the FFT
_CENTRING_STEP = 16  # a rough centre will do


@dataclass(frozen=True)
class Series:
    """The vector x[t] is ``values[places[t]]``, plus any centre times its last value."""

    values: Array
    places: Array
    products: Array  # (window, columns, columns)
    centre: Array | None = None

    def at(self, times: Array, width: int) -> Array:
        """Return the first so many values of these vectors, in double precision."""
        places = self.places[times]
        vectors = self.values[places, :width].astype(np.float64, copy=False)
        return vectors if self.centre is None else vectors + self.values[places, -1:] * self.centre


def coded_series(codes: Array, table: Array, rows: Array, length: int, window: int) -> Series:
    """Put ``table[codes]`` at ``rows``, among zeros. The products then follow from counts of pairs."""
    values = np.vstack([table, np.zeros(table.shape[1])])
    places = np.full(length, len(table))
    size = len(values)
    places[rows] = codes
    firsts = places * size
    counts = [np.bincount(firsts[: length - lag] + places[lag:], minlength=size**2) for lag in range(window)]
    return Series(values, places, values.T @ np.array(counts, float).reshape(window, size, size) @ values)


def dense_series(
    left: Array, right: Array, rows: Array, length: int, window: int, dtype: DTypeLike = np.float64
) -> Series:
    """Put two matrices side by side at ``rows``, among zeros, and take the products through cross-spectra."""
    width = left.shape[1]
    block = _block_length(length, window)
    values = np.zeros((block * math.ceil(length / block), width + right.shape[1]), dtype)
    values[rows, :width] = left
    values[rows, width:] = right
    blocks = values.reshape(-1, block, values.shape[1])
    products = _circular_products(blocks, window)
    _add_seams(products, blocks)
    return Series(values, np.arange(len(values)), products)


def single_series(left: Array, right: Array, rows: Array, length: int, window: int) -> Series:
    """As `dense_series`, in single precision, for a wide left matrix that has come from half precision.

    It is centred, so that the errors follow each column's spread and not its mean. A column of ones, which is
    zero in the padding, puts the centre back. That and the right matrix are multiplied exactly.
    """
    width = left.shape[1]
    centre = left[::_CENTRING_STEP].mean(axis=0, dtype=np.float64).astype(np.float16).astype(np.float32)
    narrow = np.column_stack([right, np.ones(len(right))])
    centred = dense_series(left - centre, narrow, rows, length, window, np.float32)
    products = centred.products
    products[:, width:, width:] = dense_series(narrow[:, :0], narrow, rows, length, window).products
    products[:, :, :width] += products[:, :, -1:] * centre
    products[:, :width] += centre[:, None] * products[:, -1:]
    return Series(centred.values, centred.places, products[:, :-1, :-1], centre)


def _block_length(length: int, window: int) -> int:
    """Balance the way back from the spectra, which grows with the block, against the seams, which shrink."""
    best = max(math.sqrt(length * window * (window - 1)) / 10, 2 * window, _SHORTEST_BLOCK)
    return int(2 ** round(math.log2(best)))


@cache
def _inverse_transform(block: int, window: int) -> tuple[Array, Array]:
    """Return the weights of the frequencies' real and imaginary parts at each lag."""
    frequencies = np.arange(block // 2 + 1)
    angles = 2 * np.pi / block * np.outer(np.arange(window), frequencies)
    shares = np.where(frequencies % (block // 2), 2, 1) / block
    return shares * np.cos(angles), -shares * np.sin(angles)


def _spectra(blocks: Array) -> Array:
    """Return the real and imaginary parts of the blocks' transforms, each (frequencies, blocks, columns)."""
    count, block, columns = blocks.shape
    if block <= _LONGEST_BY_PRODUCT:
        transform = np.fft.rfft(np.eye(block), axis=0)
        both = np.vstack([transform.real, transform.imag]).astype(blocks.dtype) @ blocks
        return np.asarray(both.reshape(count, 2, -1, columns).transpose(1, 2, 0, 3))
    parts = np.empty((2, block // 2 + 1, count, columns), blocks.dtype)
    step = max(1, _TRANSFORMED_VALUES // (block * columns))
    for start in range(0, count, step):
        some = slice(start, start + step)
        spectra = np.fft.rfft(blocks[some], axis=1).swapaxes(0, 1)
        parts[0, :, some] = spectra.real
        parts[1, :, some] = spectra.imag
    return parts


def _circular_products(blocks: Array, window: int) -> Array:
    """Sum the lag products within the blocks, as if each were a ring."""
    block, columns = blocks.shape[1:]
    cosines, sines = (weights.astype(blocks.dtype) for weights in _inverse_transform(block, window))
    real, imaginary = _spectra(blocks)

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
    return np.asarray(products.reshape(shape) - mirrored.reshape(shape).swapaxes(1, 2))


def _add_seams(products: Array, blocks: Array) -> None:
    """The transform has joined each block's tail to its own head. Join it to the next one's instead."""
    window, columns = products.shape[:2]
    heads = -blocks[:, : window - 1]
    heads[:-1] += blocks[1:, : window - 1]
    places_at_once = max(1, _SEAM_COLUMNS // columns)  # narrow products are slow
    for nearest in range(1, window, places_at_once):
        backs = range(nearest, min(nearest + places_at_once, window))
        tails = np.hstack([blocks[:, -back] for back in backs])
        joined = tails.T @ heads[:, : window - nearest].reshape(len(blocks), -1)
        for back, by_head in zip(backs, joined.reshape(len(backs), columns, -1, columns), strict=True):
            products[back:] += by_head.swapaxes(0, 1)[: window - back]
