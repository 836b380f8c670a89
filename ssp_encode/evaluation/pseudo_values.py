"""Scores that are pooled over residues, and yet are no sums: the areas under curves, and correlations.

Each function returns a pseudo-value for every residue: the score, plus the count of residues times the rate
at which that residue's weight moves it. Their mean is the score itself. Under any other weights, their mean
is the score to first order, so they can be summed by chain and then resampled or swapped as hits are. An
undefined score gives None.
"""

from typing import NamedTuple

import numpy as np

from ssp_encode._util.arrays import Array


class _Levels(NamedTuple):
    """The distinct scores from the highest down, with the positive and negative residues at each."""

    level: Array  # of each residue
    positives: Array
    negatives: Array

    @classmethod
    def of(cls, is_positive: Array, scores: Array) -> "_Levels":
        _, level = np.unique(-scores, return_inverse=True)
        return cls(level, np.bincount(level, is_positive), np.bincount(level, ~is_positive))


def auroc(is_positive: Array, scores: Array) -> Array | None:
    """The chance that a positive residue scores above a negative one, with ties counted as half."""
    if is_positive.all() or not is_positive.any():
        return None
    level, positives, negatives = _Levels.of(is_positive, scores)
    negatives_below = 1 - (np.cumsum(negatives) - negatives / 2) / negatives.sum()
    positives_above = (np.cumsum(positives) - positives / 2) / positives.sum()
    area = positives @ negatives_below / positives.sum()
    rates = np.where(
        is_positive,
        (negatives_below[level] - area) / positives.sum(),
        (positives_above[level] - area) / negatives.sum(),
    )
    return np.asarray(area + len(scores) * rates)


def auprc(is_positive: Array, scores: Array) -> Array | None:
    """The average precision: the mean, over the positive residues, of the precision at each one's score."""
    if not is_positive.any():
        return None
    level, positives, negatives = _Levels.of(is_positive, scores)
    called = np.cumsum(positives + negatives)
    precision = np.cumsum(positives) / called
    area = positives @ precision / positives.sum()

    def from_here_down(values: Array) -> Array:
        return np.asarray(np.cumsum(values[::-1])[::-1][level])

    # A residue moves the precision of every positive that scores as low or lower.
    rates = is_positive * (precision[level] - area + from_here_down(positives / called))
    rates -= from_here_down(positives * precision / called)
    return np.asarray(area + len(scores) * rates / positives.sum())


def pearson(observed: Array, predicted: Array) -> Array | None:
    if not (np.ptp(observed) and np.ptp(predicted)):
        return None
    x, y = _standard(observed), _standard(predicted)
    r = np.mean(x * y)
    return np.asarray(r + x * y - r * (x**2 + y**2) / 2)


def spearman(observed: Array, predicted: Array) -> Array | None:
    """Pearson's correlation of the ranks. A residue's weight also moves the ranks of all above it."""
    levels = [np.unique(values, return_inverse=True)[1] for values in (observed, predicted)]
    ranks = [_sum_below(level, np.ones(len(level))) for level in levels]
    values = pearson(*ranks)
    if values is None:
        return None
    rho = values.mean()
    for level, ours, theirs in zip(levels, ranks, ranks[::-1], strict=True):
        pull = (_standard(theirs) - rho * _standard(ours)) / ours.std()
        values -= _sum_below(level, pull)  # the pulls sum to zero, so this is the sum of those above
    return values


def macro_f1(observed: Array, predicted: Array) -> Array:
    """The mean F1 of the classes that are observed or predicted."""
    classes = int(max(observed.max(), predicted.max())) + 1
    sizes = np.bincount(observed, minlength=classes) + np.bincount(predicted, minlength=classes)
    is_right = observed == predicted
    f1 = 2 * np.bincount(observed, is_right, classes) / np.maximum(sizes, 1)
    rates = (2 * is_right - f1[observed]) / sizes[observed] - f1[predicted] / sizes[predicted]
    return np.asarray((f1.sum() + len(observed) * rates) / np.count_nonzero(sizes))


def _standard(values: Array) -> Array:
    return np.asarray((values - values.mean()) / values.std())


def _sum_below(level: Array, values: Array) -> Array:
    """Sum, for each residue, the values at lower levels and half of those at its own."""
    sums = np.bincount(level, values)
    return np.asarray((np.cumsum(sums) - sums / 2)[level])
