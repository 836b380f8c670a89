"""The second pass: each chain's residuals under the fixed fits, and a paired bootstrap of held-out scores."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial, reduce
from itertools import combinations_with_replacement

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode._util.labels import indicators, is_scored
from ssp_encode.compute.workers import Task, Workers
from ssp_encode.dataset.alphabet import ONE_HOT
from ssp_encode.encoders.encoder import Encoder
from ssp_encode.metrics.convolution import precision_for, windows_times
from ssp_encode.metrics.linear import explained
from ssp_encode.ranking.channels import Channels
from ssp_encode.ranking.screen_data import EncodedFold, EncoderScores, Fits, Grid, ScreenData, encoded_folds
from ssp_encode.stats import resampled_sums

_BYTE_ONE_HOT = ONE_HOT.astype(np.uint8)


def score_intervals(
    screened: ScreenData, grid: Grid, scored: Mapping[Encoder, EncoderScores], workers: Workers
) -> dict[Encoder, EncoderScores]:
    """The `Scorer` that adds bootstrap replicates. All encoders see the same resamples."""
    squares = screened.resampled_squares()[:, None]
    distinct_fits = list(dict.fromkeys(known.fits for known in scored.values() if known.fits))

    def tasks(fits: Fits) -> Iterator[Task]:
        for chunk in screened.chunks(fits.width, fits.tracks, workers):
            yield partial(chunk_residuals, chunk, fits, int(screened.group.max()) + 1)

    replicates: dict[Fits | None, Array] = {}
    passes = [(fits.width, fits.tracks) for fits in distinct_fits]
    with screened.progress("Bootstrapping chunks", passes) as advance:
        totals = workers.sums(map(tasks, distinct_fits), advance)
        for fits, residuals in zip(distinct_fits, totals, strict=True):
            replicates[fits] = explained(with_last_class(resampled_sums(residuals, screened.seed)), squares)
    return {
        encoder: replace(known, replicates=replicates.get(known.fits)) for encoder, known in scored.items()
    }


def chunk_residuals(chunk: ScreenData, fits: Fits, groups: int) -> Array:
    """Sum r rᵀ over each group's samples, (groups, windows, classes − 1, classes − 1)."""
    windows, classes = fits.intercepts.shape[1:]
    sums = np.zeros((groups, windows, classes - 1, classes - 1))
    for part in encoded_folds(chunk, fits.bands):
        np.add.at(sums, part.group, _chain_sums(_residuals(part, fits), part.lengths))
    return sums


def with_last_class(sums: Array) -> Array:
    """A sample's residuals sum to zero over the classes, so those of the last class follow from the rest."""
    given = sums.shape[-1]
    to_all = np.column_stack([np.eye(given), -np.ones(given)])
    flat = sums.reshape(-1, given * given) @ np.kron(to_all, to_all)
    return np.asarray(flat.reshape(*sums.shape[:-2], given + 1, given + 1))


def _residuals(part: EncodedFold, fits: Fits) -> Array:
    """Return (windows, all classes but the last, residues), with zeros where a residue is no sample."""
    windows, classes = fits.intercepts.shape[1:]
    weights = fits.weights[part.fold, :, :, :-1].reshape(-1, windows * (classes - 1))
    stops = np.cumsum([band.window * band.width for band in fits.bands])
    values = [_BYTE_ONE_HOT.take(part.values[0], axis=0)] if part.is_coded else part.values
    parts = (
        windows_times(features, part.segments, own.astype(_precision(band, features, own)))
        for band, features, own in zip(fits.bands, values, np.split(weights, stops[:-1]), strict=True)
    )
    residuals = reduce(np.add, parts).reshape(windows, classes - 1, -1)
    residuals += fits.intercepts[part.fold, :, :-1, None].astype(residuals.dtype)
    residuals -= np.ascontiguousarray(indicators(part.labels, classes).T[:-1], residuals.dtype)
    residuals[:, :, np.flatnonzero(~is_scored(part.labels))] = 0
    return np.asarray(residuals)


def _precision(band: Channels, features: Array, weights: Array) -> type[np.floating]:
    """At window 1 the products cost less than a conversion would, so they keep the values' precision."""
    if band.window > 1:
        return precision_for(features, weights)
    return np.float32 if features.dtype == np.float32 else np.float64


def _chain_sums(residuals: Array, lengths: Array) -> Array:
    """Sum the products of every two classes' residuals over each chain."""
    windows, classes = residuals.shape[:2]
    starts = np.cumsum(lengths) - lengths
    sums = np.empty((classes, classes, windows, len(lengths)))
    for first, second in combinations_with_replacement(range(classes), 2):
        products = residuals[:, first] * residuals[:, second]
        sums[first, second] = sums[second, first] = np.add.reduceat(products, starts, axis=1)
    return sums.T
