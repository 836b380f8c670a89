"""CR-MSS: the max-sum segment function (Armano and Tamponi, equation 3) and what feeds it."""

from collections.abc import Sequence

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode._util.labels import indicators
from ssp_encode.metrics.linear import class_scatter
from ssp_encode.metrics.moments import Moments


def max_sum_segment(
    relevance: Array, redundancy: Array, varies: Array, sizes: Sequence[int], alpha: float
) -> Array:
    """Blend the sum and the maximum of relevance by the mean redundancy, for each prefix of the features.

    Parameters
    ----------
    relevance : (features, scores)
    redundancy : (features, features)
        Absolute correlations between features.
    varies : (features,)
        False for a constant feature, whose rows above hold zeros.
    """
    scores = []
    for size in sizes:
        count = int(varies[:size].sum())
        among = redundancy[:size, :size]
        beta = alpha * (among.sum() - among.trace()) / max(count * (count - 1), 1)
        scores.append((1 - beta) * relevance[:size].sum(axis=0) + beta * relevance[:size].max(axis=0))
    return np.array(scores)


def correlation_ratios(moments: Moments) -> Array:
    """Return η² of each feature, (features, classes + 1): against each class, then over all classes."""
    counts = moments.counts.sum(axis=0)
    spread = moments.spread()
    squares = (moments.sums.sum(axis=0) - moments.mean()[:, None] * counts) ** 2
    by_class = squares / np.diag(class_scatter(moments.squares.sum(axis=0)))
    # With two classes, or a real target, every column is the feature's r².
    between = np.column_stack(
        [by_class, by_class[:, 0] if len(counts) == 2 else (squares / counts).sum(axis=1)]
    )
    return np.asarray(between / np.where(spread > 0, spread, np.inf)[:, None])


def crmss(moments: Moments, sizes: Sequence[int], alpha: float) -> Array:
    """Score each prefix with correlation ratios and Pearson's correlations."""
    spread = moments.spread()
    mean = moments.mean()
    scale = 1 / np.sqrt(np.where(spread > 0, spread, np.inf))
    redundancy = moments.gram.sum(axis=0)
    redundancy -= (moments.counts.sum() * mean)[:, None] * mean
    np.abs(redundancy, out=redundancy)
    redundancy *= scale
    redundancy *= scale[:, None]
    return max_sum_segment(correlation_ratios(moments), redundancy, spread > 0, sizes, alpha)


def dcor_mss(
    table: Array, classes: Array, n_classes: int, sizes: Sequence[int], alpha: float, threads: int | None
) -> Array:
    """Score each prefix with bias-corrected distance correlations, squared for relevance as η² is.

    The distance between two class indicator vectors is the sum of the distances between their entries, up
    to a factor, so the covariance with all classes is the sum of those with each.
    """
    from ssp_encode.association.dcor import distance_covariances, normalise

    features = table.shape[1]
    joined = np.column_stack([table, indicators(classes, n_classes)])
    covariances = distance_covariances(joined, bias_corrected=True, threads=threads)
    pool = np.column_stack([np.eye(features + n_classes), np.arange(features + n_classes) >= features])
    squared = np.maximum(normalise(pool.T @ covariances @ pool), 0)
    among = np.sqrt(squared[:features, :features])
    return max_sum_segment(squared[:features, features:], among, np.diag(among) > 0, sizes, alpha)
