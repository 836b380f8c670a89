"""The first pass: every metric at every window, from the moments of all residues."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ssp_encode._util.messages import progress
from ssp_encode._util.types import Array
from ssp_encode.compute.workers import Task, Workers
from ssp_encode.dataset.alphabet import COLUMN, ONE_HOT, blosum62
from ssp_encode.encoders.encoder import Encoder
from ssp_encode.metrics.lags import LagSums, expand, lag_sums
from ssp_encode.metrics.linear import fit_linear
from ssp_encode.metrics.maxsum import crmss
from ssp_encode.metrics.moments import Moments, outward
from ssp_encode.ranking.channels import Channels
from ssp_encode.ranking.study import Study

Grid = Mapping[Encoder, Sequence[int]]
_PSOH, _SCMA = Encoder.parse("psoh"), Encoder.parse("scma")


@dataclass(frozen=True, eq=False)
class Fits:
    """Least-squares fits at each window, each made without one fold, as they apply to `Windows`."""

    channels: Channels
    weights: Array  # (folds, widest window × channels, windows, classes)
    intercepts: Array  # (folds, windows, classes)
    widest: int


@dataclass(frozen=True, eq=False)
class Scored:
    """One encoder at each of its windows."""

    scores: Mapping[str, Array]  # by metric, (windows, classes + 1)
    positions: Array | None = None  # (windows, widest window, classes): each position's part of R²
    fits: Fits | None = None


@dataclass(frozen=True)
class _ByFold:
    sums: Mapping[int, LagSums]

    def __add__(self, other: "_ByFold") -> "_ByFold":
        both = {fold: sums + other.sums[fold] for fold, sums in self.sums.items() if fold in other.sums}
        return _ByFold({**self.sums, **other.sums, **both})


def _chunk_sums(chunk: Study, channels: Channels, window: int) -> _ByFold:
    sums, one_hot = {}, channels.encoder == _PSOH and channels.shift is None
    for fold, part in chunk.folds(channels.encoder.tracks):
        features, table = (COLUMN.take(part.read("sequence")), ONE_HOT) if one_hot else (channels(part), None)
        sums[fold] = lag_sums(
            features, chunk.classes(part), part.segments(), window, len(chunk.letters), table
        )
    return _ByFold(sums)


def score_exactly(study: Study, grid: Grid, alpha: float, workers: Workers) -> dict[Encoder, Scored]:
    """Read the data once for each encoder.

    ``scma`` needs no pass of its own: it is an invertible map of ``psoh``, so only its CR-MSS differs.
    """
    passes = {_PSOH if encoder == _SCMA else encoder: windows for encoder, windows in grid.items()}
    channels = [Channels.of(encoder, study.data) for encoder in passes]
    widths = {encoder: encoder.width(study.data) for encoder in passes}

    def tasks(own: Channels) -> Iterator[Task]:
        for chunk in study.chunks(widths[own.encoder], own.encoder.tracks, workers):
            yield partial(_chunk_sums, chunk, own, passes[own.encoder][-1])

    scored = {}
    with progress(
        "Scoring chunks", sum(study.data.batch_count(width) for width in widths.values())
    ) as advance:
        for own, total in zip(channels, workers.sums(map(tasks, channels), advance), strict=True):
            moments = expand([total.sums[fold] for fold in sorted(total.sums)])
            sizes = [window * widths[own.encoder] for window in passes[own.encoder]]
            result, pooled = _least_squares(moments, own, sizes, study.coding), own.originals(moments.total())
            for encoder in grid.keys() & ({_PSOH, _SCMA} if own.encoder == _PSOH else {own.encoder}):
                relevance = crmss(pooled.mapped(blosum62()) if encoder == _SCMA else pooled, sizes, alpha)
                scored[encoder] = replace(result, scores={**result.scores, "crmss": relevance})
    return {encoder: scored[encoder] for encoder in grid}


def _least_squares(
    moments: Moments, channels: Channels, sizes: Sequence[int], coding: Array | None
) -> Scored:
    basis, window, in_order = channels.basis(), moments.positions, np.argsort(outward(moments.positions))
    fit = fit_linear(moments if basis is None else moments.mapped(basis), sizes, coding)
    folds, _, windows, classes = fit.weights.shape
    weights, intercepts = fit.weights.reshape(folds, window, -1, windows * classes), fit.intercepts
    if basis is not None:  # mapped moments are centred
        weights = basis @ weights
        intercepts = intercepts - (moments.mean() @ weights.reshape(folds, -1, windows * classes)).reshape(
            intercepts.shape
        )
    return Scored(
        {"mdm": fit.mdm, "wcrm": fit.wcrm, "heldout": fit.heldout},
        fit.shares.reshape(window, -1, windows, classes).sum(axis=1)[in_order].swapaxes(0, 1),
        Fits(channels, weights[:, in_order].reshape(folds, -1, windows, classes), intercepts, window),
    )
