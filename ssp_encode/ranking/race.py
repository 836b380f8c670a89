"""Which settings the probe tries. The linear score may rule out a window, but never an encoder."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ssp_encode.probe.forecast import Forecast, Gain
from ssp_encode.probe.prober import Prober
from ssp_encode.ranking.screen import SettingScores

_OPENING = 0.01  # the first window is the narrowest within this share of the encoder's best held-out score
_CONTENDING = 0.02  # and those within this share could win
_FAINT = 0.01  # a held-out score below this says nothing of the windows
_MOST_WINDOWS = 4
_WITHIN_REACH = 0.005  # what another of those windows may add to a forecast


def probe_all(rows: Sequence[SettingScores], prober: Prober) -> list[SettingScores]:
    return [replace(row, forecast=forecast) for row, forecast in _forecasts(rows, prober).items()]


def race(rows: Sequence[SettingScores], prober: Prober) -> list[SettingScores]:
    """Probe every encoder at one window, and those that are near the lead at the others that could win."""
    by_encoder: dict[str, list[SettingScores]] = {}
    for row in rows:
        by_encoder.setdefault(row.cell.encoder, []).append(row)

    openers = [row for windows in by_encoder.values() for row in _openers(windows)]
    forecasts = _forecasts(openers, prober)
    lead = max(forecasts.values(), key=lambda forecast: forecast.score)
    near = dict.fromkeys(row.cell.encoder for row in openers if _could_catch(forecasts[row], lead))
    finalists = [row for encoder in near for row in _contenders(by_encoder[encoder])]
    forecasts |= _forecasts(finalists, prober)
    return [replace(row, forecast=forecasts.get(row)) for row in rows]


def _forecasts(rows: Sequence[SettingScores], prober: Prober) -> dict[SettingScores, Forecast]:
    return dict(zip(rows, prober.forecasts([row.encoder for row in rows]), strict=True))


def _could_catch(forecast: Forecast, lead: Forecast) -> bool:
    gap = Gain(lead, forecast)
    return gap.score <= _WITHIN_REACH or gap.is_tie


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
