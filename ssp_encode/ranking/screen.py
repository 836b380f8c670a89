"""The screen: the four metrics of every setting, with the intervals of the held-out score."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TypedDict

from ssp_encode._util.arrays import Array
from ssp_encode._util.messages import progress
from ssp_encode._util.types import Json, as_list, as_lists
from ssp_encode.choices import METRICS
from ssp_encode.compute.workers import Workers
from ssp_encode.dataset.target import Target
from ssp_encode.encoders.encoder import Encoder
from ssp_encode.encoders.windows import Setting
from ssp_encode.metrics.values import OVERALL, MetricValues
from ssp_encode.ranking.preload import Round, rounds
from ssp_encode.ranking.procedure import Procedure
from ssp_encode.ranking.screen_data import EncoderScores, Grid, ScreenData
from ssp_encode.stats import Difference, Estimate, interval


@dataclass(frozen=True, eq=False)
class SettingScores:
    """All that is known of one setting."""

    setting: Setting
    cell: Setting  # its place in the grid: the SPEC as given, and the window of the parts without their own
    encoder: Encoder  # fitted, with a window for every part
    features: int
    scores: Mapping[str, MetricValues]  # by metric
    replicates: Array | None = None  # of the overall held-out score; every setting has the same resamples
    positions: Mapping[str, Array] | None = None  # by class, each window position's part of R²
    forecast: Estimate | None = None  # None if the setting was not probed
    gain: Difference | None = None  # over the baseline, if there is one

    @property
    def heldout(self) -> MetricValues:
        return self.scores["heldout"]

    @property
    def sources(self) -> set[str]:
        """The tracks and built-in encoders that it starts from, whatever its stages."""
        return {part.source for part in self.encoder.parts}

    def metrics_dict(self) -> Mapping[str, Mapping[str, float | None]]:
        return {metric: dict(score.values) for metric, score in self.scores.items()}

    def to_dict(self) -> Json:
        intervals = self.heldout.intervals
        bounds = None if intervals is None else as_lists(intervals)
        return {
            **self.setting.to_dict(),
            "features": self.features,
            **self.metrics_dict(),
            "heldout_interval": bounds,
            "forecast": forecast_dict(self.forecast),
            "gain": gain_dict(self.gain),
        }


def tabulated(
    screened: ScreenData, target: Target, grid: Grid, scored: Mapping[Encoder, EncoderScores]
) -> list[SettingScores]:
    """Name the scores of each setting. ``target`` has all classes, also those that do not occur."""
    listed = target.listed(screened.data.counts(target).sum(axis=0))
    occurring = screened.target.classes
    named = slice(-len(occurring) - 1, None)  # a real target has only the overall value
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
            replicates = None
            if known.replicates is not None:
                replicates = known.replicates[:, place, -1]
                bounds = zip(
                    [*occurring, OVERALL], map(interval, known.replicates[:, place, named].T), strict=True
                )
                scores["heldout"] = replace(scores["heldout"], intervals=dict(bounds))
            positions = None
            if known.positions is not None:
                first = (known.positions.shape[1] - setting.window) // 2
                shares = known.positions[place, first : first + setting.window].T
                positions = dict(zip(occurring, shares, strict=True)) if occurring else {OVERALL: shares[0]}
            scores = {metric: score.listing(listed) for metric, score in scores.items()}
            cell = Setting(encoder.name, window)
            rows.append(
                SettingScores(setting, cell, encoder.at(window), features, scores, replicates, positions)
            )
    return rows


def simplest_first(rows: Iterable[SettingScores]) -> list[SettingScores]:
    """Order settings so that ties go to the simpler one, whichever was given first."""
    return sorted(
        rows, key=lambda row: (row.features, len(row.encoder.parts), row.cell.encoder.count(":"), row.setting)
    )


def screen(
    screened: ScreenData,
    grid: Grid,
    procedure: Procedure,
    workers: Workers,
    threads: int | None,
    *,
    is_local: bool,
) -> Mapping[Encoder, EncoderScores]:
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
    return found


class ForecastJson(TypedDict):
    score: float
    interval: list[float] | None


class GainJson(ForecastJson):
    p: float


def forecast_dict(forecast: Estimate | None) -> ForecastJson | None:
    return None if forecast is None else {"score": forecast.value, "interval": as_list(forecast.interval)}


def gain_dict(gain: Difference | None) -> GainJson | None:
    if gain is None:
        return None
    return {"score": gain.value, "interval": as_list(gain.interval), "p": gain.p_value}
