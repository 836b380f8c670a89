"""The second pass: each chain's residuals under the fixed fits, and a paired bootstrap of held-out scores."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from ssp_encode._util.messages import progress
from ssp_encode._util.types import Array
from ssp_encode.compute.workers import Task, Workers
from ssp_encode.dataset.bootstrap import pooled_units, resampled_sums, unit_sums
from ssp_encode.encoders.encoder import Encoder
from ssp_encode.encoders.windows import Windows
from ssp_encode.metrics.linear import explained
from ssp_encode.ranking.exact import Fits, Scored
from ssp_encode.ranking.study import Study


def _chunk_residuals(chunk: Study, fits: Fits, units: int) -> Array:
    """Sum r rᵀ over each unit's samples, (units, windows, classes, classes)."""
    windows, classes = fits.intercepts.shape[1:]
    sums = np.zeros((units, windows, classes, classes))
    for fold, part in chunk.folds(fits.channels.encoder.tracks):
        truth, weights = chunk.classes(part), fits.weights[fold].reshape(-1, windows * classes)
        residuals = Windows.of(fits.channels(part), part.segments(), fits.widest, np.float64) @ weights
        residuals -= (np.eye(classes)[:, None] - fits.intercepts[fold]).reshape(classes, -1)[truth]
        residuals[truth < 0] = 0
        by_window = np.ascontiguousarray(residuals.T).reshape(windows, classes, -1)
        for unit, rows in zip(chunk.unit[chunk.fold == fold].tolist(), part.spans(), strict=True):
            sums[unit] += by_window[:, :, rows] @ by_window[:, :, rows].swapaxes(1, 2)
    return sums


def bootstrap(
    study: Study, scored: Mapping[Encoder, Scored], workers: Workers, seed: int
) -> dict[Encoder, Array]:
    """Return held-out scores, (replicates, windows, classes + 1). All encoders see the same resamples."""
    study = replace(study, unit=pooled_units(study.unit, seed))
    by_unit = unit_sums(study.data.class_counts(study.states)[:, study.occurs], study.unit)
    counts = resampled_sums(by_unit, seed)[:, None]
    widths = {own.fits: own.fits.weights.shape[1] // own.fits.widest for own in scored.values() if own.fits}

    def tasks(fits: Fits) -> Iterator[Task]:
        for chunk in study.chunks(widths[fits], fits.channels.encoder.tracks, workers):
            yield partial(_chunk_residuals, chunk, fits, len(by_unit))

    with progress("Bootstrapping chunks", sum(map(study.data.batch_count, widths.values()))) as advance:
        totals = zip(widths, workers.sums(map(tasks, widths), advance), strict=True)
        replicates = {fits: explained(resampled_sums(total, seed), counts) for fits, total in totals}
    return {encoder: replicates[own.fits] for encoder, own in scored.items() if own.fits}
