"""Which settings get a forecast, and their gains over a baseline.

The linear score may rule out a window, but never an encoder.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from ssp_encode.encoders.encoder import Encoder
from ssp_encode.encoders.windows import Setting
from ssp_encode.ranking.probe import Prober
from ssp_encode.ranking.screen import SettingScores
from ssp_encode.stats import Estimate

_OPENING = 0.01  # the first window is the narrowest within this share of the encoder's best held-out score
_CONTENDING = 0.02  # and those within this share could win
_FAINT = 0.01  # a held-out score below this says nothing of the windows
_MOST_WINDOWS = 4
_WITHIN_REACH = 0.005  # what another of those windows may add to a forecast


def probe_all(rows: Sequence[SettingScores], prober: Prober) -> list[SettingScores]:
    return [replace(row, forecast=forecast) for row, forecast in _forecasts(rows, prober).items()]


def probe_shortlist(rows: Sequence[SettingScores], prober: Prober) -> list[SettingScores]:
    """Probe every encoder at one window, and those that are near the lead at the others that could win."""
    by_encoder: dict[str, list[SettingScores]] = {}
    for row in rows:
        by_encoder.setdefault(row.cell.encoder, []).append(row)

    openers = [row for windows in by_encoder.values() for row in _openers(windows)]
    forecasts = _forecasts(openers, prober)
    lead = max(forecasts.values(), key=lambda forecast: forecast.value)
    near = dict.fromkeys(row.cell.encoder for row in openers if _could_catch(forecasts[row], lead))
    finalists = [row for encoder in near for row in _contenders(by_encoder[encoder])]
    forecasts |= _forecasts(finalists, prober)
    return [replace(row, forecast=forecasts.get(row)) for row in rows]


def _forecasts(rows: Sequence[SettingScores], prober: Prober) -> dict[SettingScores, Estimate]:
    return dict(zip(rows, prober.forecasts([row.encoder for row in rows]), strict=True))


def _could_catch(forecast: Estimate, lead: Estimate) -> bool:
    gap = lead - forecast
    return gap.value <= _WITHIN_REACH or gap.is_tie


def _openers(windows: Sequence[SettingScores]) -> list[SettingScores]:
    return _spread(windows) if _is_faint(windows) else _within(windows, _OPENING)[:1]


def _contenders(windows: Sequence[SettingScores]) -> list[SettingScores]:
    return _spread(windows if _is_faint(windows) else _within(windows, _CONTENDING))


def _is_faint(windows: Sequence[SettingScores]) -> bool:
    return all(row.heldout.merit < _FAINT for row in windows)


def _within(windows: Sequence[SettingScores], share: float) -> list[SettingScores]:
    best = max(row.heldout.merit for row in windows)
    return [row for row in windows if row.heldout.merit >= (1 - share) * best]


def _spread(windows: Sequence[SettingScores]) -> list[SettingScores]:
    """Keep a few, evenly spaced from the narrowest to the widest."""
    places = np.unique(np.linspace(0, len(windows) - 1, _MOST_WINDOWS).round().astype(int))
    return [windows[place] for place in places]


def with_gains(
    rows: Sequence[SettingScores], baseline: Collection[Encoder]
) -> tuple[Setting | None, list[SettingScores]]:
    """Name the baseline's setting with the best forecast, and give each row its gain over that."""
    if not baseline:
        return None, list(rows)
    forecasts = {row: row.forecast for row in rows if row.forecast}
    base = max((row for row in forecasts if row.encoder in baseline), key=lambda row: forecasts[row].value)
    return base.setting, [replace(row, gain=(forecasts[row] - forecasts[base])) for row in rows]
