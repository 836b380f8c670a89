"""The second pass: each chain's residuals under the fixed fits, and a paired bootstrap of held-out scores."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from ssp_encode._util.messages import progress
from ssp_encode._util.outcomes import indicators, is_scored
from ssp_encode._util.types import Array
from ssp_encode.compute.workers import Task, Workers
from ssp_encode.dataset.bootstrap import pooled_units, resampled_sums, unit_sums
from ssp_encode.encoders.encoder import Encoder
from ssp_encode.metrics.linear import class_squares, explained
from ssp_encode.ranking.study import Fits, Grid, Scored, Study


def score_intervals(
    study: Study, grid: Grid, scored: Mapping[Encoder, Scored], workers: Workers
) -> dict[Encoder, Scored]:
    """The `Scorer` that adds bootstrap replicates. All encoders see the same resamples."""
    study = replace(study, unit=pooled_units(study.unit, study.seed))
    squares = _resampled_squares(study)[:, None]
    distinct_fits = list(dict.fromkeys(known.fits for known in scored.values() if known.fits))

    def tasks(fits: Fits) -> Iterator[Task]:
        for chunk in study.chunks(fits.width, fits.tracks, workers):
            yield partial(chunk_residuals, chunk, fits, int(study.unit.max()) + 1)

    replicates: dict[Fits | None, Array] = {}
    with progress("Bootstrapping chunks", study.chunk_count(fits.width for fits in distinct_fits)) as advance:
        totals = workers.sums(map(tasks, distinct_fits), advance)
        for fits, residuals in zip(distinct_fits, totals, strict=True):
            replicates[fits] = explained(resampled_sums(residuals, study.seed), squares)
    return {
        encoder: replace(known, replicates=replicates.get(known.fits)) for encoder, known in scored.items()
    }


def _resampled_squares(study: Study) -> Array:
    """Sum y yᵀ over each bootstrap sample, (replicates, classes, classes)."""
    if not study.target.is_real:
        return class_squares(
            resampled_sums(unit_sums(study.data.counts(study.target), study.unit), study.seed)
        )
    by_chain = []
    for batch in study.data.batches():
        rows = indicators(study.labels(batch), 2)
        by_chain += [(rows[span].T @ rows[span]).ravel() for span in batch.spans()]
    return resampled_sums(unit_sums(np.array(by_chain), study.unit), study.seed).reshape(-1, 2, 2)


def chunk_residuals(chunk: Study, fits: Fits, units: int) -> Array:
    """Sum r rᵀ over each unit's samples, (units, windows, classes, classes)."""
    windows, classes = fits.intercepts.shape[1:]
    sums = np.zeros((units, windows, classes, classes))
    for fold, chains in chunk.folds(fits.tracks):
        labels = chunk.labels(chains)
        weights = fits.weights[fold].reshape(-1, windows * classes)
        targets = (np.eye(classes)[:, None] - fits.intercepts[fold]).reshape(classes, -1)
        residuals = fits.windows(chains) @ weights
        residuals -= indicators(labels, classes) @ targets if chunk.target.is_real else targets[labels]
        residuals[~is_scored(labels)] = 0
        by_window = np.ascontiguousarray(residuals.T).reshape(windows, classes, -1)
        for unit, rows in zip(chunk.unit[chunk.fold == fold].tolist(), chains.spans(), strict=True):
            sums[unit] += by_window[:, :, rows] @ by_window[:, :, rows].swapaxes(1, 2)
    return sums
