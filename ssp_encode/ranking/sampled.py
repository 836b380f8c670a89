"""Scores on samples of residues: the first paper's protocol, and CR-MSS from distance correlations."""

from collections.abc import Iterator, Sequence

import numpy as np

from ssp_encode._util.types import Array
from ssp_encode.encoders.encoder import Encoder
from ssp_encode.encoders.windows import Windows
from ssp_encode.errors import DataError
from ssp_encode.metrics.linear import fit_linear
from ssp_encode.metrics.maxsum import crmss, dcor_mss
from ssp_encode.metrics.moments import Moments, outward
from ssp_encode.ranking.study import Study

RUNS = 10
PAPER_SAMPLES = 10_000
DCOR_SAMPLES = 2_000


def score_samples(
    study: Study, encoder: Encoder, windows: Sequence[int], *, samples: int, alpha: float, seed: int
) -> dict[str, Array]:
    """Return each metric's mean over ten samples."""
    sizes, runs = [window * encoder.width(study.data) for window in windows], []
    for run in range(RUNS):
        table, classes, folds = _sample(study, encoder, windows[-1], samples, (seed, run))
        moments = Moments.of_table(table, classes, len(study.letters), folds, windows[-1])
        with np.errstate(divide="ignore", invalid="ignore"):  # a rare state may miss a sample
            fit, relevance = fit_linear(moments, sizes, study.coding), crmss(moments, sizes, alpha)
        runs.append({"mdm": fit.mdm, "crmss": relevance, "wcrm": fit.wcrm, "heldout": fit.heldout})
    means = {metric: np.ma.masked_invalid([run[metric] for run in runs]).mean(axis=0) for metric in runs[0]}
    return {metric: np.ma.filled(mean, np.nan) for metric, mean in means.items()}


def dcor_scores(
    study: Study,
    encoder: Encoder,
    windows: Sequence[int],
    *,
    samples: int,
    alpha: float,
    seed: int,
    threads: int | None,
) -> Array:
    """Return CR-MSS from the distance correlations of one sample."""
    table, classes, _ = _sample(study, encoder, windows[-1], samples, (seed, 0))
    sizes = [window * encoder.width(study.data) for window in windows]
    return dcor_mss(table, classes, len(study.letters), sizes, alpha, threads)


def _sample(
    study: Study, encoder: Encoder, window: int, samples: int, seed: tuple[int, int]
) -> tuple[Array, Array, Array]:
    """Draw the same residues for any encoder; return their windows in `outward` order, classes and folds."""
    counts = study.data.class_counts(study.states).sum(axis=1)
    ends = np.cumsum(counts)
    picks = np.sort(np.random.default_rng(seed).choice(ends[-1], min(samples, ends[-1]), replace=False))
    owners = np.searchsorted(ends, picks, "right")
    needed, place = np.unique(owners, return_inverse=True)
    picks += (np.cumsum(counts[needed]) - ends[needed])[place]  # counted among the chains that are read

    def parts() -> Iterator[tuple[Array, Array]]:
        seen = 0
        for batch in study.data.select(needed).batches(encoder.width(study.data)):
            classes = study.classes(batch)
            rows = np.flatnonzero(classes >= 0)
            rows, seen = rows[picks[(picks >= seen) & (picks < seen + len(rows))] - seen], seen + len(rows)
            table = Windows.of(encoder(batch), batch.segments(), window, np.float64)[rows]
            yield (
                table.reshape(len(rows), window, -1)[:, outward(window) + window // 2].reshape(table.shape),
                classes[rows],
            )

    table, classes = map(np.concatenate, zip(*parts(), strict=True))
    if np.ptp(classes) == 0:
        raise DataError(f"only one class occurs in a sample of {len(classes):,} residues; raise --samples")
    return table, classes, np.unique(study.fold[owners], return_inverse=True)[1]
