"""The screen: the four metrics of every setting, with the intervals of the held-out score."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ssp_encode._util.messages import progress
from ssp_encode.choices import METRICS
from ssp_encode.compute.workers import Workers
from ssp_encode.dataset.target import Target
from ssp_encode.encoders.encoder import Encoder
from ssp_encode.encoders.windows import Setting
from ssp_encode.metrics.values import OVERALL, MetricValues
from ssp_encode.ranking.preload import Round, rounds
from ssp_encode.ranking.procedure import Procedure
from ssp_encode.ranking.screen_data import EncoderScores, Grid, ScreenData
from ssp_encode.ranking.setting_scores import SettingScores
from ssp_encode.stats import Resampled


def screen(
    screened: ScreenData,
    target: Target,
    grid: Grid,
    procedure: Procedure,
    workers: Workers,
    threads: int | None,
    *,
    is_local: bool,
) -> list[SettingScores]:
    """Run the procedure's scorers on the grid, round by round. A cluster or a sample takes it all at once."""
    in_rounds = rounds(screened.data, grid) if is_local and not procedure.sampled else [Round(grid, False)]
    found: dict[Encoder, EncoderScores] = {}
    with progress("Scoring encoders", len(grid), quiet=len(in_rounds) == 1) as advance:
        for part, fits_in_memory in in_rounds:
            keeps = fits_in_memory and procedure.intervals  # only the intervals read the values again
            this_round = replace(screened, kept={} if keeps else None, is_quiet=len(in_rounds) > 1)
            scored: Mapping[Encoder, EncoderScores] = {}
            for scorer in procedure.scorers(threads):
                scored = scorer(this_round, part, scored, workers)
            found |= scored
            advance(len(part))
    return _tabulated(screened, target, grid, found)


def _tabulated(
    screened: ScreenData, target: Target, grid: Grid, scored: Mapping[Encoder, EncoderScores]
) -> list[SettingScores]:
    """Name the scores of each setting. ``target`` has all classes, also those that do not occur."""
    listed = target.listed(screened.data.counts(target).sum(axis=0))
    occurring = screened.target.classes
    named = slice(-len(occurring) - 1, None)  # a real target has only the overall value
    sizes = np.bincount(
        screened.group, screened.data.counts(target).sum(axis=1)
    )  # they stand in for influences
    rows = []
    for encoder, windows in grid.items():
        known = scored[encoder]
        for place, (window, features) in enumerate(
            zip(windows, screened.sizes(encoder, windows), strict=True)
        ):
            setting = encoder.setting(window)
            scores = {
                metric: MetricValues.of(known.scores[metric][place, named], occurring) for metric in METRICS
            }
            resampled = {}
            if known.replicates is not None:
                values = known.scores["heldout"][place, named].tolist()
                by_class = zip(
                    [*occurring, OVERALL], values, known.replicates[:, place, named].T, strict=True
                )
                resampled = {key: Resampled(value, replicates, sizes) for key, value, replicates in by_class}
                scores["heldout"] = replace(
                    scores["heldout"], intervals={key: one.interval for key, one in resampled.items()}
                )
            positions = None
            if known.positions is not None:
                first = (known.positions.shape[1] - setting.window) // 2
                shares = known.positions[place, first : first + setting.window].T
                positions = dict(zip(occurring, shares, strict=True)) if occurring else {OVERALL: shares[0]}
            scores = {metric: score.listing(listed) for metric, score in scores.items()}
            cell = Setting(encoder.name, window)
            rows.append(
                SettingScores(
                    setting, cell, encoder.at(window), features, scores, resampled.get(OVERALL), positions
                )
            )
    return rows
