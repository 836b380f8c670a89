"""The first pass: every metric at every window, from the moments of all residues."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations, islice

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode._util.threads import thread_count, thread_map
from ssp_encode.compute.workers import Task, Workers
from ssp_encode.dataset.alphabet import ONE_HOT, blosum62
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.encoders.encoder import Encoder
from ssp_encode.metrics.cross import Windowed, cross_sums
from ssp_encode.metrics.lags import LagSums, expand, lag_sums
from ssp_encode.metrics.linear import fit_linear
from ssp_encode.metrics.maxsum import crmss
from ssp_encode.metrics.moments import (
    SINGLE_ROUNDING,
    Extent,
    Moments,
    mapped_features,
    outward,
    split_features,
)
from ssp_encode.ranking.channels import Channels, window_bands
from ssp_encode.ranking.screen_data import EncodedFold, EncoderScores, Fits, Grid, ScreenData, encoded_folds

_PSOH = Encoder.parse("psoh")
_SCMA = Encoder.parse("scma")
_GRAM_VALUES_AT_ONCE = 1 << 20  # a fit needs about 100 bytes for each


@dataclass(frozen=True)
class ExactScorer:
    """Reads the data once for each encoder, unless its moments follow from another's.

    Those of ``pssm@9`` are a block of those of ``pssm@17+psoh@17``. And ``scma`` is an invertible map of
    ``psoh``, so only its CR-MSS differs.
    """

    alpha: float
    threads: int | None

    def __call__(
        self, screened: ScreenData, grid: Grid, scored: Mapping[Encoder, EncoderScores], workers: Workers
    ) -> dict[Encoder, EncoderScores]:
        windows = {_read_as(encoder): own for encoder, own in grid.items()}
        bands = {
            encoder: [
                Channels.of(parts, window, screened.data, is_alone=parts == encoder.without_windows())
                for parts, window in window_bands(encoder, own[-1])
            ]
            for encoder, own in windows.items()
        }
        passes = _passes(bands, screened.data)
        widths = {encoder: sum(band.width for band in bands[encoder]) for encoder in passes}

        def tasks(encoder: Encoder) -> Iterator[Task]:
            for chunk in screened.chunks(widths[encoder], encoder.tracks, workers):
                yield partial(_chunk_sums, chunk, bands[encoder])

        def fitted(summed: tuple[Encoder, _ByFold]) -> dict[Encoder, EncoderScores]:
            wider, total = summed
            moments = total.moments()
            if bands[wider][0].centre is not None:
                moments = replace(moments, rounding=SINGLE_ROUNDING)
            if bands[wider][0].is_single:
                moments = replace(moments, dependent=SINGLE_ROUNDING)
            scores = self._scores(screened, grid, wider, bands[wider], moments)
            for narrower, columns in passes[wider].items():
                block = moments.within(bands[narrower][0].window, columns)
                scores |= self._scores(screened, grid, narrower, bands[narrower], block)
            return scores

        found: dict[Encoder, EncoderScores] = {}
        with screened.progress(
            "Scoring chunks", [(widths[wider], wider.tracks) for wider in passes]
        ) as advance:
            totals = zip(passes, workers.sums(map(tasks, passes), advance), strict=True)
            for count in _fitted_together([bands[wider] for wider in passes]):
                for scores in thread_map(fitted, list(islice(totals, count)), self.threads):
                    found |= scores
        return {encoder: found[encoder] for encoder in grid}

    def _scores(
        self, screened: ScreenData, grid: Grid, read: Encoder, bands: Sequence[Channels], moments: Moments
    ) -> dict[Encoder, EncoderScores]:
        """Score the encoders that are read as this one."""
        encoders = [encoder for encoder in grid if _read_as(encoder) == read]
        sizes = screened.sizes(read, grid[encoders[0]])
        linear = _least_squares(moments, bands, sizes, screened.coding, thread_count(self.threads))
        pooled = moments.total()
        if _is_shifted(bands):
            pooled = pooled.mapped([band.to_originals() for band in bands])
        found = {}
        for encoder in encoders:
            own = pooled.mapped([blosum62()]) if encoder == _SCMA else pooled
            found[encoder] = replace(linear, scores={**linear.scores, "crmss": crmss(own, sizes, self.alpha)})
        return found


def _passes(
    bands: Mapping[Encoder, Sequence[Channels]], data: Dataset
) -> dict[Encoder, dict[Encoder, Array]]:
    """List the encoders that need a pass, each with those whose moments are some columns of its own."""

    def order(encoder: Encoder) -> tuple[bool, int]:
        """Wide encoders come before those that they contain. The short tasks of ``psoh`` come last."""
        own = bands[encoder]
        return all(band.is_one_hot for band in own), -sum(band.width * band.window for band in own)

    passes: dict[Encoder, dict[Encoder, Array]] = {}
    for encoder in sorted(bands, key=order):
        for wider, contained in passes.items():
            if len(bands[wider]) == len(bands[encoder]) == 1:
                columns = bands[wider][0].columns_of(bands[encoder][0], data)
                if columns is not None:
                    contained[encoder] = columns
                    break
        else:
            passes[encoder] = {}
    return passes


def _fitted_together(passes: Sequence[Sequence[Channels]]) -> list[int]:
    """Cut the passes into runs that are small enough to be fitted side by side, and give their lengths."""
    counts = []
    free_values = 0
    for bands in passes:
        gram_values = sum(band.width * band.window for band in bands) ** 2
        if gram_values > free_values:
            counts.append(0)
            free_values = _GRAM_VALUES_AT_ONCE
        counts[-1] += 1
        free_values -= gram_values
    return counts


def _read_as(encoder: Encoder) -> Encoder:
    return _PSOH if encoder == _SCMA else encoder


def _is_shifted(bands: Sequence[Channels]) -> bool:
    return any(band.shift is not None for band in bands)


@dataclass(frozen=True)
class _FoldSums:
    """The moments of some chains of one fold."""

    within: Sequence[LagSums]  # for each band
    between: Mapping[tuple[int, int], Array]  # for each two bands

    def __add__(self, other: "_FoldSums") -> "_FoldSums":
        within = [ours + theirs for ours, theirs in zip(self.within, other.within, strict=True)]
        return _FoldSums(within, {pair: block + other.between[pair] for pair, block in self.between.items()})


@dataclass(frozen=True)
class _ByFold:
    """The moments of some chunks, for the folds that they have."""

    sums: Mapping[int, _FoldSums]

    def __add__(self, other: "_ByFold") -> "_ByFold":
        both = {fold: sums + other.sums[fold] for fold, sums in self.sums.items() if fold in other.sums}
        return _ByFold({**self.sums, **other.sums, **both})

    def moments(self) -> Moments:
        folds = [self.sums[fold] for fold in sorted(self.sums)]
        runs = [expand(band) for band in zip(*(fold.within for fold in folds), strict=True)]
        crosses = {pair: np.array([fold.between[pair] for fold in folds]) for pair in folds[0].between}
        return Moments.side_by_side(runs, crosses)


def _chunk_sums(chunk: ScreenData, bands: Sequence[Channels]) -> _ByFold:
    return _ByFold(
        {part.fold: _fold_sums(part, bands, chunk.class_count) for part in encoded_folds(chunk, bands)}
    )


def _fold_sums(part: EncodedFold, bands: Sequence[Channels], classes: int) -> _FoldSums:
    labels = part.labels
    segments = part.segments
    table = ONE_HOT if part.is_coded else None
    values = [Windowed(features, band.window) for features, band in zip(part.values, bands, strict=True)]
    within = [
        lag_sums(features, labels, segments, band.window, classes, table, is_single=band.is_single)
        for features, band in zip(part.values, bands, strict=True)
    ]
    pairs = combinations(range(len(values)), 2)
    return _FoldSums(within, {(a, b): cross_sums(values[a], values[b], labels, segments) for a, b in pairs})


def _least_squares(
    moments: Moments, bands: Sequence[Channels], sizes: Sequence[int], coding: Array | None, threads: int
) -> EncoderScores:
    """Fit every window, and put the weights back in the order and the channels of `Windows`."""
    bases = [band.to_basis() for band in bands] if _is_shifted(bands) else None
    fitted = moments if bases is None else moments.mapped(bases)
    fit = fit_linear(fitted, sizes, coding, threads)
    weights = np.moveaxis(fit.weights, 1, -1)
    intercepts = fit.intercepts
    if bases is not None:
        weights = mapped_features(weights, fitted.extents, [basis.T for basis in bases])
        intercepts = intercepts - weights @ moments.mean()  # mapped moments are centred
    weights = np.moveaxis(weights[..., _left_to_right(moments.extents)], -1, 1)
    fits = Fits(bands, np.ascontiguousarray(weights), intercepts)
    return EncoderScores(fit.scores(), _by_position(fit.shares, fitted.extents), fits)


def _left_to_right(extents: Sequence[Extent]) -> Array:
    """Return the order of the features that puts each run's positions from left to right."""
    features = np.arange(sum(extent.features for extent in extents))
    runs = zip(split_features(features, extents, 0), extents, strict=True)
    return np.concatenate(
        [run.reshape(extent)[np.argsort(outward(extent.positions))].ravel() for run, extent in runs]
    )


def _by_position(shares: Array, extents: Sequence[Extent]) -> Array:
    """Sum (features, windows, classes) over the features of each offset, as (windows, positions, classes)."""
    half = max(extent.positions for extent in extents) // 2
    total = np.zeros((2 * half + 1, *shares.shape[1:]))
    for run, extent in zip(split_features(shares, extents, 0), extents, strict=True):
        total[half + outward(extent.positions)] += run.reshape(*extent, *shares.shape[1:]).sum(axis=1)
    return total.swapaxes(0, 1)
