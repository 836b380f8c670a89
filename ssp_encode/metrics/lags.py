"""The fast moments engine: moments of zero-padded windows, without building the windows.

Summed over every centre, also those beyond a chain's ends, the Gram matrix of windows is block Toeplitz:
block (i, j) is the lag product Σ x[t] x[t + j − i]ᵀ. What is left is to take out the centres that are no
samples. Those beyond an end see only a chain's first or last residues; unlabelled ones are taken out one by
one. `plain.py` is the twin.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ssp_encode._util.arrays import Array, spaced
from ssp_encode._util.labels import indicators, is_scored, label_squares
from ssp_encode.metrics.moments import Extent, Moments, outward
from ssp_encode.metrics.series import Series, coded_series, dense_series, single_series

_GATHERED_VALUES = 1 << 21


@dataclass(frozen=True)
class LagSums:
    """The moments of one fold in a compact form that adds up."""

    lags: Array  # (window, width, width)
    ends: Array  # (2, half · width, half · width): Gram matrices of segments' first and last residues
    explicit: Array | None  # (features, features): windows that were added or taken out one by one
    sums: Array  # (features, classes)
    squares: Array  # (classes, classes)

    def __add__(self, other: "LagSums") -> "LagSums":
        explicit = [part for part in (self.explicit, other.explicit) if part is not None]
        return LagSums(
            self.lags + other.lags,
            self.ends + other.ends,
            sum(explicit[1:], explicit[0]) if explicit else None,
            self.sums + other.sums,
            self.squares + other.squares,
        )


def lag_sums(
    features: Array,
    classes: Array,
    segments: Array,
    window: int,
    n_classes: int,
    table: Array | None = None,
    *,
    is_single: bool = False,
) -> LagSums:
    """Sum the moments of one batch.

    Parameters
    ----------
    features : (residues, width)
        With a ``table``, each residue's row number in it. At window 1, the products have their precision.
    classes : (residues,)
        Class numbers, with −1 where a residue is context only; or real values with NaN, and no ``table``.
    segments : (segments,)
        Lengths of the stretches that windows do not leave.
    is_single
        Take the products of wider windows in single precision too.
    """
    if window == 1 and table is None:
        return _single_position(features, classes, n_classes)
    width = (features if table is None else table).shape[1]
    half = window // 2
    offsets = outward(window)
    rows, length = spaced(segments, 2 * half)
    # The class indicators ride along as extra columns: their lag products are the class sums.
    if table is None:
        make_series = single_series if is_single else dense_series
        series = make_series(features, indicators(classes, n_classes), rows, length, window)
    else:
        each_class = indicators(np.arange(-1, n_classes), n_classes)
        each_pair = np.hstack([np.repeat(table, n_classes + 1, axis=0), np.tile(each_class, (len(table), 1))])
        codes = features.astype(np.intp) * (n_classes + 1) + classes + 1
        series = coded_series(codes, each_pair, rows, length, window)

    products = series.products
    lags = products[:, :width, :width]
    sums = np.concatenate(
        [
            products[offset, width:, :width].T if offset >= 0 else products[-offset, :width, width:]
            for offset in offsets
        ]
    )
    is_sample = is_scored(classes)
    squares = label_squares(classes[is_sample], n_classes)
    if is_sample.mean() < 0.5:  # adding the samples is cheaper than taking out the rest
        no_ends = np.zeros((2, half * width, half * width))
        return LagSums(
            np.zeros_like(lags), no_ends, _gram(series, width, rows[is_sample], offsets), sums, squares
        )
    stops = np.cumsum(segments)
    heads = _gram(series, width, rows[stops - segments], np.arange(half))
    tails = _gram(series, width, rows[stops - 1], -np.arange(half))
    taken_out = None if is_sample.all() else -_gram(series, width, rows[~is_sample], offsets)
    return LagSums(lags, np.array([heads, tails]), taken_out, sums, squares)


def _single_position(features: Array, classes: Array, n_classes: int) -> LagSums:
    is_sample = is_scored(classes)
    if not is_sample.all():
        features = features[is_sample]
        classes = classes[is_sample]
    gram = (features.T @ features).astype(np.float64, copy=False)
    sums = (indicators(classes, n_classes).T.astype(features.dtype) @ features).T.astype(np.float64)
    return LagSums(gram[None], np.zeros((2, 0, 0)), None, sums, label_squares(classes, n_classes))


def _gram(series: Series, width: int, centres: Array, offsets: Array) -> Array:
    """Build the windows around some rows, a bounded number at a time, and sum x xᵀ over them."""
    size = len(offsets) * width
    total = np.zeros((size, size))
    if not size:
        return total
    step = max(1, _GATHERED_VALUES // size)
    for start in range(0, len(centres), step):
        windows = series.at(centres[start : start + step, None] + offsets, width).reshape(-1, size)
        total += windows.T @ windows
    return total


def expand(folds: Sequence[LagSums]) -> Moments:
    """Build the full moments from their compact form."""
    window, width = folds[0].lags.shape[:2]
    half = window // 2
    offsets = outward(window)
    gram = np.empty((len(folds), window, width, window, width))
    for blocks, fold in zip(gram, folds, strict=True):
        by_lag = np.concatenate([fold.lags[:0:-1].swapaxes(1, 2), fold.lags])
        for row, offset in zip(blocks, offsets, strict=True):
            row[...] = by_lag[offsets - offset + window - 1].swapaxes(0, 1)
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
        np.array([fold.squares for fold in folds]),
        (Extent(window, width),),
    )
