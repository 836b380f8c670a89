"""The setting that the others are measured against."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from ssp_encode.encoders.encoder import Encoder
from ssp_encode.encoders.setting import Setting
from ssp_encode.probe.forecast import Gain
from ssp_encode.ranking.screen import SettingScores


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


def with_gains(
    rows: Sequence[SettingScores], baseline: Collection[Encoder]
) -> tuple[Setting | None, list[SettingScores]]:
    """Name the baseline's setting with the best forecast, and give each row its gain over that."""
    if not baseline:
        return None, list(rows)
    forecasts = {row: row.forecast for row in rows if row.forecast}
    base = max((row for row in forecasts if row.encoder in baseline), key=lambda row: forecasts[row].score)
    return base.setting, [replace(row, gain=Gain(forecasts[row], forecasts[base])) for row in rows]
