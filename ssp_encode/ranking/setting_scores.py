"""One row of a ranking: all that is known of a setting, and its form in JSON."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TypedDict

from ssp_encode._util.arrays import Array
from ssp_encode._util.types import Json, as_list, as_lists
from ssp_encode.encoders.encoder import Encoder
from ssp_encode.encoders.windows import PooledSetting, Setting
from ssp_encode.metrics.values import MetricValues
from ssp_encode.stats import Difference, Estimate, Resampled


@dataclass(frozen=True, eq=False)
class SettingScores:
    """All that is known of one setting."""

    setting: Setting
    cell: Setting  # its place in the grid: the SPEC as given, and the window of the parts without their own
    encoder: Encoder  # fitted, with a window for every part
    features: int
    scores: Mapping[str, MetricValues]  # by metric
    resampled: Resampled | None = None  # the overall held-out score; every setting has the same resamples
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

    @property
    def stages(self) -> int:
        return sum(len(part.stages) for part in self.encoder.parts)

    def metrics_dict(self) -> Mapping[str, Mapping[str, float | None]]:
        return {metric: dict(score.values) for metric, score in self.scores.items()}

    def to_dict(self) -> Json:
        intervals = self.heldout.intervals
        bounds = None if intervals is None else as_lists(intervals)
        return {
            **self.setting.to_dict(),
            "features": self.features,
            "forecast": forecast_dict(self.forecast),
            "gain": gain_dict(self.gain),
            **self.metrics_dict(),
            "heldout_interval": bounds,
        }

    def of_whole_proteins(self) -> "SettingScores":
        """Drop what speaks of windows."""
        return replace(self, setting=PooledSetting(*self.setting), positions=None)


def simplest_first(rows: Iterable[SettingScores]) -> list[SettingScores]:
    """Order settings so that ties go to the simpler one, whichever was given first."""
    return sorted(rows, key=lambda row: (row.features, len(row.encoder.parts), row.stages, row.setting))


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
