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
from ssp_encode.ranking.study import Fits, Grid, Scored, Study

_PSOH = Encoder.parse("psoh")
_SCMA = Encoder.parse("scma")


@dataclass(frozen=True)
class ExactScorer:
    """Reads the data once for each encoder.

    ``scma`` needs no pass of its own: it is an invertible map of ``psoh``, so only its CR-MSS differs.
    """

    alpha: float

    def __call__(
        self, study: Study, grid: Grid, scored: Mapping[Encoder, Scored], workers: Workers
    ) -> dict[Encoder, Scored]:
        passes = {_read_as(encoder): windows for encoder, windows in grid.items()}
        every_channels = [Channels.of(encoder, study.data) for encoder in passes]

        def tasks(channels: Channels) -> Iterator[Task]:
            encoder = channels.encoder
            for chunk in study.chunks(encoder.width(study.data), encoder.tracks, workers):
                yield partial(_chunk_sums, chunk, channels, passes[encoder][-1])

        found = {}
        chunks = study.chunk_count(encoder.width(study.data) for encoder in passes)
        with progress("Scoring chunks", chunks) as advance:
            totals = workers.sums(map(tasks, every_channels), advance)
            for channels, total in zip(every_channels, totals, strict=True):
                moments = expand([total.sums[fold] for fold in sorted(total.sums)])
                sizes = study.sizes(channels.encoder, passes[channels.encoder])
                linear = _least_squares(moments, channels, sizes, study.coding)
                pooled = channels.originals(moments.total())
                for encoder in grid:
                    if _read_as(encoder) == channels.encoder:
                        own_moments = pooled.mapped(blosum62()) if encoder == _SCMA else pooled
                        scores = {**linear.scores, "crmss": crmss(own_moments, sizes, self.alpha)}
                        found[encoder] = replace(linear, scores=scores)
        return {encoder: found[encoder] for encoder in grid}


def _read_as(encoder: Encoder) -> Encoder:
    return _PSOH if encoder == _SCMA else encoder


@dataclass(frozen=True)
class _ByFold:
    """The moments of some chunks, for the folds that they have."""

    sums: Mapping[int, LagSums]

    def __add__(self, other: "_ByFold") -> "_ByFold":
        both = {fold: sums + other.sums[fold] for fold, sums in self.sums.items() if fold in other.sums}
        return _ByFold({**self.sums, **other.sums, **both})


def _chunk_sums(chunk: Study, channels: Channels, window: int) -> _ByFold:
    is_one_hot = channels.encoder == _PSOH and channels.shift is None
    table = ONE_HOT if is_one_hot else None
    sums = {}
    for fold, chains in chunk.folds(channels.encoder.tracks):
        features = COLUMN.take(chains.read("sequence")) if is_one_hot else channels(chains)
        labels = chains.labels(chunk.target)
        sums[fold] = lag_sums(features, labels, chains.segments(), window, chunk.class_count, table)
    return _ByFold(sums)


def _least_squares(
    moments: Moments, channels: Channels, sizes: Sequence[int], coding: Array | None
) -> Scored:
    """Fit every window, and put the weights back in the order and the channels of `Windows`."""
    basis = channels.basis()
    widest = moments.positions
    fit = fit_linear(moments if basis is None else moments.mapped(basis), sizes, coding)
    folds, _, windows, classes = fit.weights.shape
    weights = fit.weights.reshape(folds, widest, -1, windows * classes)
    intercepts = fit.intercepts
    if basis is not None:  # mapped moments are centred
        weights = basis @ weights
        at_mean = moments.mean() @ weights.reshape(folds, -1, windows * classes)
        intercepts = intercepts - at_mean.reshape(intercepts.shape)
    left_to_right = np.argsort(outward(widest))
    weights = weights[:, left_to_right].reshape(folds, -1, windows, classes)
    shares = fit.shares.reshape(widest, -1, windows, classes).sum(axis=1)[left_to_right]
    return Scored(fit.scores(), shares.swapaxes(0, 1), Fits(channels, weights, intercepts, widest))
