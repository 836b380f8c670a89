"""Scores on samples of residues: the first paper's protocol, and CR-MSS from distance correlations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode._util.labels import is_scored
from ssp_encode._util.messages import progress
from ssp_encode._util.threads import thread_map
from ssp_encode.choices import METRICS
from ssp_encode.compute.workers import Workers
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.folds import standard_order
from ssp_encode.dataset.target import Target
from ssp_encode.encoders.batches import encoded
from ssp_encode.encoders.encoder import Encoder
from ssp_encode.errors import DataError
from ssp_encode.metrics.linear import fit_linear
from ssp_encode.metrics.maxsum import crmss, dcor_mss
from ssp_encode.metrics.moments import Moments, outward
from ssp_encode.ranking.channels import window_bands
from ssp_encode.ranking.screen_data import EncoderScores, Grid, ScreenData

RUNS = 10


@dataclass(frozen=True)
class SampledScorer:
    """Each metric's mean over ten samples. It reads so little that it always runs on local threads."""

    samples: int
    alpha: float
    threads: int | None

    def __call__(
        self, screened: ScreenData, grid: Grid, scored: Mapping[Encoder, EncoderScores], workers: Workers
    ) -> dict[Encoder, EncoderScores]:
        means = thread_map(lambda encoder: self._means(screened, encoder, grid[encoder]), grid, self.threads)
        return dict(zip(grid, means, strict=True))

    def _means(self, screened: ScreenData, encoder: Encoder, windows: Sequence[int]) -> EncoderScores:
        sizes = screened.sizes(encoder, windows)
        runs = []
        for run in range(RUNS):
            sample = _draw(screened, encoder, windows[-1], self.samples, run)
            moments = Moments.of_table(sample.table, sample.labels, screened.class_count, sample.folds)
            with np.errstate(divide="ignore", invalid="ignore"):  # a rare state may miss a sample
                linear = fit_linear(moments, sizes, screened.coding)
                runs.append(linear.scores() | {"crmss": crmss(moments, sizes, self.alpha)})
        return EncoderScores(
            {metric: _mean_where_defined([run[metric] for run in runs]) for metric in METRICS}
        )


@dataclass(frozen=True)
class DcorScorer:
    """Replaces CR-MSS by the one from the distance correlations of one sample."""

    samples: int
    alpha: float
    threads: int | None

    def __call__(
        self, screened: ScreenData, grid: Grid, scored: Mapping[Encoder, EncoderScores], workers: Workers
    ) -> dict[Encoder, EncoderScores]:
        found = {}
        with progress("Distance correlations", len(grid)) as advance:
            for encoder, windows in grid.items():
                sample = _draw(screened, encoder, windows[-1], self.samples, run=0)
                sizes = screened.sizes(encoder, windows)
                values = dcor_mss(
                    sample.table, sample.labels, screened.class_count, sizes, self.alpha, self.threads
                )
                found[encoder] = replace(scored[encoder], scores={**scored[encoder].scores, "crmss": values})
                advance(1)
        return found


class _DrawnResidues(NamedTuple):
    table: Array  # (samples, features): windows, in `outward` order
    labels: Array
    folds: Array


def _draw(screened: ScreenData, encoder: Encoder, window: int, samples: int, run: int) -> _DrawnResidues:
    """Draw scored residues, the same ones for any encoder, and read only their chains."""
    counts = screened.data.counts(screened.target).sum(axis=1)
    ends = np.cumsum(counts)
    random = np.random.default_rng((screened.seed, run))
    drawn = random.choice(ends[-1], min(samples, ends[-1]), replace=False)
    # The numbers count through the chains in their standard order, so that the files' order does not matter.
    order = standard_order(screened.data)
    ends_in_order = np.cumsum(counts[order])
    place = np.searchsorted(ends_in_order, drawn, "right")
    picks = np.sort(drawn - ends_in_order[place] + ends[order[place]])
    chain_of_pick = np.searchsorted(ends, picks, "right")
    needed, place_among_needed = np.unique(chain_of_pick, return_inverse=True)
    residues_passed_over = ends[needed] - np.cumsum(counts[needed])
    picks -= residues_passed_over[place_among_needed]

    chains = screened.data.select(needed)
    bands = [
        _picked(chains, parts, own_window, screened.target, picks)
        for parts, own_window in window_bands(encoder, window)
    ]
    _, folds = np.unique(screened.fold[chain_of_pick], return_inverse=True)
    sample = _DrawnResidues(np.hstack([table for table, _ in bands]), bands[0][1], folds)
    if np.ptp(sample.labels) == 0:
        raise DataError(f"only one class occurs in a sample of {len(picks):,} residues; raise --samples")
    return sample


def _picked(
    chains: Dataset, encoder: Encoder, window: int, target: Target, picks: Array
) -> tuple[Array, Array]:
    """Return the windows, in `outward` order, and the labels of some scored residues, given by number."""
    positions = outward(window) + window // 2
    tables = []
    labels = []
    seen = 0
    for batch in encoded(chains, encoder, encoder.bands(chains, window), np.float64):
        batch_labels = batch.chains.labels(target)
        scored = np.flatnonzero(is_scored(batch_labels))
        in_batch = picks[(seen <= picks) & (picks < seen + len(scored))]
        rows = scored[in_batch - seen]
        seen += len(scored)
        table = batch.windows[rows]
        tables.append(table.reshape(len(rows), window, -1)[:, positions].reshape(table.shape))
        labels.append(target.standardised(batch_labels[rows]))
    return np.concatenate(tables), np.concatenate(labels)


def _mean_where_defined(runs: Sequence[Array]) -> Array:
    return np.asarray(np.ma.filled(np.ma.masked_invalid(runs).mean(axis=0), np.nan))
