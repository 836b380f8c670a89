"""Which settings get a forecast, and their gains over a baseline.

The linear score may rule out a window, but never an encoder. Among many encoders, a trial may.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from ssp_encode._util.messages import counted
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.encoders.encoder import Encoder
from ssp_encode.encoders.windows import Setting
from ssp_encode.ranking.channels import WIDE
from ssp_encode.ranking.probe import TRIAL_RESIDUES, Prober
from ssp_encode.ranking.procedure import tolerance_for
from ssp_encode.ranking.setting_scores import SettingScores
from ssp_encode.stats import Estimate, holm_corrected

_FIRST_SHARE = 0.01  # the first window is the narrowest within this share of the encoder's best score
_PROMISING_SHARE = 0.02  # and those within this share could win
_WEAK = 0.01  # a held-out score below this says nothing of the windows
_MOST_WINDOWS = 4
_MOST_WITHOUT_TRIAL = 8  # encoders
_FEWEST_FINALISTS = 3
_TOLERANCES_BEHIND = 5  # a trial drops nothing that is closer to the lead than so many of `tolerance_for`
_WITHIN_REACH = 0.005  # what another of those windows may add to a forecast


def probe_all(rows: Sequence[SettingScores], prober: Prober) -> list[SettingScores]:
    return [replace(row, forecast=forecast) for row, forecast in _forecasts(rows, prober).items()]


def probe_shortlist(rows: Sequence[SettingScores], prober: Prober, *, has_trial: bool) -> list[SettingScores]:
    """Probe every encoder at one window, and those that are near the lead at the others that could win."""
    by_encoder: dict[str, list[SettingScores]] = {}
    for row in rows:
        by_encoder.setdefault(row.cell.encoder, []).append(row)

    first_round = [row for windows in by_encoder.values() for row in _first_windows(windows)]
    if has_trial and len(by_encoder) > _MOST_WITHOUT_TRIAL and (trial := prober.trial()):
        first_round = _finalists(first_round, trial)
    forecasts = _forecasts(first_round, prober)
    lead = max(forecasts.values(), key=lambda forecast: forecast.value)
    near = dict.fromkeys(row.cell.encoder for row in first_round if _could_win(forecasts[row], lead))
    second_round = [row for encoder in near for row in _promising_windows(by_encoder[encoder])]
    forecasts |= _forecasts(second_round, prober)
    return [replace(row, forecast=forecasts.get(row)) for row in rows]


def _forecasts(rows: Sequence[SettingScores], prober: Prober) -> dict[SettingScores, Estimate]:
    return dict(zip(rows, prober.forecasts([row.encoder for row in rows]), strict=True))


def _finalists(rows: Sequence[SettingScores], trial: Prober) -> list[SettingScores]:
    """Keep the best few encoders of a trial, and those that are not clearly behind.

    A network learns from a language model's layer sooner than from a profile. So a setting of wide tracks
    alone drops only others of its kind.
    """
    scores = dict(zip(rows, trial.forecasts([row.encoder for row in rows], "Trying settings"), strict=True))
    best_first = sorted(rows, key=lambda row: -scores[row].value)
    slow_learners = [row for row in best_first if not _is_wide(row.encoder, trial.chains)]
    margin = _TOLERANCES_BEHIND * tolerance_for(trial.measure)
    kept = set(list(dict.fromkeys(row.cell.encoder for row in best_first))[:_FEWEST_FINALISTS])
    for row in rows:
        leader = slow_learners[0] if row in slow_learners else best_first[0]
        gap = scores[leader] - scores[row]
        if gap.value <= margin or gap.is_tie():
            kept.add(row.cell.encoder)
    return [row for row in rows if row.cell.encoder in kept]


def dropped_encoders(rows: Sequence[SettingScores]) -> list[str]:
    """Name the encoders that a trial has left without a forecast."""
    probed = {row.cell.encoder for row in rows if row.forecast}
    return list(dict.fromkeys(row.cell.encoder for row in rows if probed and row.cell.encoder not in probed))


def trial_methods(dropped: int) -> str:
    """Describe the trial for a methods paragraph."""
    return (
        f"A trial of one pass on a sample of {TRIAL_RESIDUES:,} residues came first, and left out "
        f"{counted(dropped, 'encoder')} that fell clearly behind."
    )


def _is_wide(encoder: Encoder, data: Dataset) -> bool:
    return all(part.source_width(data) > WIDE for part in encoder.parts)


def _could_win(forecast: Estimate, lead: Estimate) -> bool:
    gap = lead - forecast
    return gap.value <= _WITHIN_REACH or gap.is_tie()


def _first_windows(windows: Sequence[SettingScores]) -> list[SettingScores]:
    return _evenly_spaced(windows) if _is_weak(windows) else _within(windows, _FIRST_SHARE)[:1]


def _promising_windows(windows: Sequence[SettingScores]) -> list[SettingScores]:
    return _evenly_spaced(windows if _is_weak(windows) else _within(windows, _PROMISING_SHARE))


def _is_weak(windows: Sequence[SettingScores]) -> bool:
    return all(row.heldout.sortable < _WEAK for row in windows)


def _within(windows: Sequence[SettingScores], share: float) -> list[SettingScores]:
    best = max(row.heldout.sortable for row in windows)
    return [row for row in windows if row.heldout.sortable >= (1 - share) * best]


def _evenly_spaced(windows: Sequence[SettingScores]) -> list[SettingScores]:
    """Keep a few, evenly spaced from the narrowest to the widest."""
    places = np.unique(np.linspace(0, len(windows) - 1, _MOST_WINDOWS).round().astype(int))
    return [windows[place] for place in places]


def with_gains(
    rows: Sequence[SettingScores], baseline: Collection[Encoder], earlier: int
) -> tuple[Setting | None, list[SettingScores]]:
    """Name the baseline's setting with the best forecast, and give each row its corrected gain over that.

    The correction counts so many ``earlier`` comparisons too, which have picked these rows.
    """
    if not baseline:
        return None, list(rows)
    forecasts = {row: row.forecast for row in rows if row.forecast}
    base = max((row for row in forecasts if row.encoder in baseline), key=lambda row: forecasts[row].value)
    others = [row for row in rows if row is not base]
    gains = dict(
        zip(
            others, holm_corrected([forecasts[row] - forecasts[base] for row in others], earlier), strict=True
        )
    )
    gains[base] = forecasts[base] - forecasts[base]
    return base.setting, [replace(row, gain=gains[row]) for row in rows]
