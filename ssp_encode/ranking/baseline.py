"""The setting that the others are measured against."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ssp_encode.dataset.dataset import Dataset
from ssp_encode.encoders.encoder import Encoder
from ssp_encode.encoders.setting import Setting
from ssp_encode.errors import UsageError
from ssp_encode.probe.forecast import Gain
from ssp_encode.ranking.plan import plan
from ssp_encode.ranking.setting_scores import SettingScores
from ssp_encode.ranking.study import Grid


@dataclass(frozen=True)
class Baseline:
    """A SPEC's settings. If it leaves the window open, the one with the best forecast counts."""

    settings: frozenset[Encoder]  # with a window for every part

    @classmethod
    def added(
        cls, spec: str, data: Dataset, grid: Grid, windows: Sequence[int] | None
    ) -> tuple["Baseline", Grid]:
        """Return the baseline, and the grid with it."""
        _, own = plan(data, spec, windows)
        if len(own) > 1:
            raise UsageError(f"the baseline must be one encoder, and {spec!r} names {len(own)}")
        baseline = cls(frozenset(_settings(own)))
        return baseline, grid if baseline.settings <= _settings(grid) else {**grid, **own}

    def compare(self, rows: Sequence[SettingScores]) -> tuple[Setting, list[SettingScores]]:
        """Name the baseline's setting, and give each row its gain over it."""
        forecasts = {row: row.forecast for row in rows if row.forecast}
        own = [row for row in forecasts if row.encoder in self.settings]
        base = max(own, key=lambda row: forecasts[row].score)
        return base.setting, [replace(row, gain=Gain(forecasts[row], forecasts[base])) for row in rows]


def gains_sentence(rows: Sequence[SettingScores], baseline: Setting) -> str:
    """Say whether anything beats the baseline, allowing for the number of settings that had the chance."""
    gains = {row.setting: row.gain for row in rows if row.gain and row.setting != baseline}
    if not gains:
        return f"Nothing else was tried beside the baseline, {baseline}."
    real = [setting for setting, gain in gains.items() if gain.is_real(len(gains))]
    best = max(real or gains, key=lambda setting: gains[setting].score)
    if real:
        return f"The largest gain over the baseline, {baseline}, is {gains[best]}, for {best}."
    allowing = f", allowing for {len(gains)} comparisons" if len(gains) > 1 else ""
    return (
        f"Nothing gains more than noise over the baseline, {baseline}{allowing}: "
        f"at best {gains[best]}, for {best}."
    )


def _settings(grid: Grid) -> set[Encoder]:
    return {encoder.at(window) for encoder, windows in grid.items() for window in windows}
