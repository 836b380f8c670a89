"""MDM, WCRM and the held-out score: the metrics that come from least squares.

Every score array has a column for each class and a last one, ``num``, for all classes together.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode._util.threads import thread_map
from ssp_encode.metrics.cholesky import MANY_FEATURES, Cholesky
from ssp_encode.metrics.moments import Moments

_LARGEST_EXPONENT = 700  # e to a higher power overflows


@dataclass(frozen=True)
class LinearFit:
    """Scores and fits for each of several prefixes of the features."""

    mdm: Array  # (sizes, classes + 1)
    wcrm: Array
    heldout: Array  # NaN with a single fold
    weights: Array  # (folds, features, sizes, classes), each fitted without its fold
    intercepts: Array  # (folds, sizes, classes)
    shares: Array  # (features, sizes, classes): parts of each class's R² that add up to it

    def scores(self) -> dict[str, Array]:
        """Return the three metrics by name."""
        return {"mdm": self.mdm, "wcrm": self.wcrm, "heldout": self.heldout}


def class_squares(counts: Array) -> Array:
    """Return the sums of squares and products of class indicators, given the classes' counts."""
    return np.asarray(counts[..., :, None] * np.eye(counts.shape[-1]))


def class_scatter(squares: Array) -> Array:
    """Take such sums about the indicators' means."""
    counts = squares.sum(axis=-1)
    shares = counts / counts.sum(axis=-1, keepdims=True)
    return np.asarray(squares - counts[..., :, None] * shares[..., None, :])


def explained(residual: Array, squares: Array) -> Array:
    """Return 1 − residual ÷ total: of sums of squares per class, then of determinants.

    Both are (..., classes, classes), and broadcast. The indicators sum to one, so determinants leave out the
    largest class, and also any class that does not occur.
    """
    total = class_scatter(squares)
    classes = np.arange(squares.shape[-1])
    sizes = squares[..., classes, classes]
    is_used = (sizes > 0) & (classes != sizes.argmax(axis=-1)[..., None])
    both_used = is_used[..., :, None] & is_used[..., None, :]
    identity = np.eye(len(classes))
    sign, log_residual = np.linalg.slogdet(np.where(both_used, residual, identity))
    _, log_total = np.linalg.slogdet(np.where(both_used, total, identity))
    overall = np.maximum(sign, 0) * np.exp(np.minimum(log_residual - log_total, _LARGEST_EXPONENT))
    with np.errstate(divide="ignore", invalid="ignore"):
        by_class = residual[..., classes, classes] / total[..., classes, classes]
    return np.asarray(1 - np.concatenate([np.maximum(by_class, 0), overall[..., None]], axis=-1))


def fit_linear(folds: Moments, sizes: Sequence[int], coding: Array | None, threads: int = 1) -> LinearFit:
    """Fit the class indicators on the first ``size`` features, for each size.

    ``coding`` gives each class its number for MDM's ``num``, which is NaN without it. With many features,
    ``threads`` share the training sets among them.
    """
    n_folds, features = folds.sums.shape[:2]
    # Along the first axis lie the training sets: all but one fold, for each fold, and then all the data.
    sums, counts = map(_without_each_fold, (folds.sums, folds.counts))
    whole_gram = folds.gram.sum(axis=0)
    left_out = [*folds.gram, 0] if n_folds > 1 else [0]  # of the Gram matrices, which are too large to stack
    samples = counts.sum(axis=1, keepdims=True)
    feature_sums = sums.sum(axis=2)
    means = feature_sums / samples
    cross = sums - means[:, :, None] * counts[:, None, :]
    floor = np.maximum(folds.dependent * folds.spread(), folds.noise())
    in_prefix = np.arange(features)[:, None] < np.asarray(sizes)

    def solve(sets: slice) -> tuple[Array, Array]:
        scatter = feature_sums[sets, :, None] * -means[sets, None, :]
        for own, fold in zip(scatter, left_out[sets], strict=True):
            own += whole_gram
            own -= fold
        factor = Cholesky(scatter, floor)
        whitened = factor.forward(cross[sets])[:, :, None, :] * in_prefix[:, :, None]
        return whitened, factor.backward(whitened.reshape(*whitened.shape[:2], -1)).reshape(whitened.shape)

    if features < MANY_FEATURES:
        whitened, weights = solve(slice(None))
    else:
        each_set = [slice(place, place + 1) for place in range(len(sums))]
        solved = thread_map(solve, each_set, threads) if threads > 1 else map(solve, each_set)
        whitened, weights = map(np.concatenate, zip(*solved, strict=True))
    intercepts = (counts / samples)[:, None] - np.einsum("fp,fpsk->fsk", means, weights)

    squares = folds.squares.sum(axis=0)
    total = class_scatter(squares)
    fitted = np.einsum("psk,psl->skl", whitened[-1], whitened[-1])
    wcrm = explained(total - fitted, squares)
    mdm = wcrm.copy()  # for one class against the rest, the two are the same
    mdm[:, -1] = (
        np.nan if coding is None else np.minimum(coding @ fitted @ coding / (coding @ total @ coding), 1)
    )
    heldout = np.full_like(wcrm, np.nan)
    if n_folds > 1:
        heldout = explained(_residuals(folds, weights[:-1], intercepts[:-1]), squares)
    shares = weights[-1] * (cross[-1] / np.diag(total))[:, None, :]
    return LinearFit(mdm, wcrm, heldout, weights[:-1], intercepts[:-1], shares)


def _without_each_fold(part: Array) -> Array:
    """Stack the sum over all folds but one, for each fold, and then the sum over all."""
    if len(part) == 1:
        return part.copy()
    stack = np.empty((len(part) + 1, *part.shape[1:]))
    part.sum(axis=0, out=stack[-1])
    np.subtract(stack[-1], part, out=stack[:-1])
    return stack


def _residuals(folds: Moments, weights: Array, intercepts: Array) -> Array:
    """Sum r rᵀ over each fold's samples, where r = y − weightsᵀx − intercept."""
    product = (folds.gram @ weights.reshape(*weights.shape[:2], -1)).reshape(weights.shape)
    by_size = weights.transpose(0, 2, 3, 1)
    squares = by_size @ product.transpose(0, 2, 1, 3)
    targets = np.eye(intercepts.shape[-1]) - intercepts[:, :, None, :]  # y − intercept, a row per class
    cross = by_size @ folds.sums[:, None] @ targets
    target_squares = targets.swapaxes(2, 3) @ folds.squares[:, None] @ targets
    return np.asarray((target_squares - cross - cross.swapaxes(2, 3) + squares).sum(axis=0))
