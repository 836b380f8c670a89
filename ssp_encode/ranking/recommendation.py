"""The rules by which one setting is recommended. `summary.py` puts the result into words."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from ssp_encode.encoders.windows import Setting
from ssp_encode.ranking.probe import MARGIN
from ssp_encode.ranking.setting_scores import SettingScores, simplest_first
from ssp_encode.stats import Estimate, pairs_among

TOLERANCE = 0.01  # a metric this much below the best, as a share of it, is as good
SAME = 1e-9  # scores that are closer than this are equal
_NEGLIGIBLE = 1e-6  # of a score; redundant columns move it by less


@dataclass(frozen=True)
class Recommendation:
    """The setting to use, and those that come close."""

    chosen: SettingScores
    best: SettingScores  # it may have more features than are worth it
    ties: Sequence[SettingScores]
    is_climbing: bool  # the chosen window is the widest that was tried
    redundant: SettingScores | None = None  # a setting that gave way, as it adds nothing to the chosen one


def recommend_by_forecast(rows: Sequence[SettingScores], baseline: Setting | None) -> Recommendation:
    """Take the fewest features among the settings that tie with the best forecast and lie within MARGIN.

    Only a significant gain displaces a baseline.
    """
    forecasts = best_forecasts_first(rows)
    comparisons = pairs_among(len(forecasts))

    def tie(row: SettingScores, other: SettingScores) -> bool:
        return (forecasts[row] - forecasts[other]).is_tie(comparisons)

    allowed = may_be_recommended(forecasts, baseline)
    lead = allowed[0]
    near = [
        row for row in allowed if forecasts[lead].value - forecasts[row].value <= MARGIN and tie(lead, row)
    ]
    smallest = min(near, key=lambda row: row.features)
    chosen = next(
        row
        for row in simplest_first(allowed)
        if row is smallest
        or _holds_the_same(row, smallest)
        or (_is_plain_form(row, smallest) and tie(row, smallest))
    )
    ties = [row for row in forecasts if row is not chosen and tie(chosen, row)]
    redundant = None if smallest is chosen else smallest
    return Recommendation(chosen, next(iter(forecasts)), ties, _is_climbing(chosen, rows), redundant)


def may_be_recommended(rows: Collection[SettingScores], baseline: Setting | None) -> list[SettingScores]:
    """With a baseline, keep only the settings that gain significantly over it, or else the baseline."""
    gaining = [row for row in rows if row.gain is None or row.gain.is_significant_gain]
    return gaining or [row for row in rows if row.setting == baseline]


def recommend_by_metric(rows: Sequence[SettingScores], metric: str) -> Recommendation | None:
    """Take the fewest features within TOLERANCE of the best score.

    Only the best setting's encoder competes, at any window and with any stages, since a metric can misjudge
    unlike encoders.
    """
    if not has_signal(rows):
        return None

    def score(row: SettingScores) -> float:
        return round(row.scores[metric].sortable, 9)  # rounding errors must not decide between equal scores

    in_order = simplest_first(rows)
    highest = max(map(score, rows))
    best = next(row for row in in_order if highest - score(row) <= _NEGLIGIBLE * abs(highest))
    floor = score(best) - TOLERANCE * abs(score(best))
    near = [row for row in in_order if row.sources == best.sources and score(row) >= floor]
    chosen = min(near, key=lambda row: (row.features, row.stages, -score(row)))
    ties = [
        row
        for row in in_order
        if row is not chosen and _ties_in_metric(row, chosen, metric, pairs_among(len(rows)))
    ]
    return Recommendation(chosen, best, ties, _is_climbing(chosen, rows))


def has_signal(rows: Sequence[SettingScores]) -> bool:
    """Tell whether the best held-out score, or the low end of its interval, is above zero."""
    best = max(rows, key=lambda row: row.heldout.sortable)
    bounds = best.resampled and best.resampled.bounds()
    return (bounds.low if bounds else best.heldout.sortable) > SAME


def best_forecasts_first(rows: Sequence[SettingScores]) -> Mapping[SettingScores, Estimate]:
    """Order the settings that were probed. Of equal forecasts, the simpler setting's comes first."""
    forecasts = {row: row.forecast for row in simplest_first(rows) if row.forecast}
    return dict(sorted(forecasts.items(), key=lambda pair: -pair[1].value))


def _is_climbing(chosen: SettingScores, rows: Sequence[SettingScores]) -> bool:
    windows = [row.cell.window for row in rows if row.cell.encoder == chosen.cell.encoder]
    return len(windows) > 1 and chosen.cell.window == max(windows)


def _holds_the_same(simple: SettingScores, rich: SettingScores) -> bool:
    """Tell whether the parts that one setting adds to another are linear in those that both have."""
    is_part = set(simple.encoder.parts) < set(rich.encoder.parts)
    return is_part and math.isclose(simple.heldout.sortable, rich.heldout.sortable, rel_tol=_NEGLIGIBLE)


def _is_plain_form(plain: SettingScores, staged: SettingScores) -> bool:
    """Tell whether one setting is another with fewer stages, which have saved it no feature."""
    is_alike = (plain.sources, plain.features) == (staged.sources, staged.features)
    return is_alike and plain.stages < staged.stages


def _ties_in_metric(row: SettingScores, other: SettingScores, metric: str, comparisons: int) -> bool:
    """Scores tie if they are equal, or if the paired interval of their difference holds zero."""
    if abs(row.scores[metric].sortable - other.scores[metric].sortable) < SAME:
        return True
    if metric != "heldout" or row.resampled is None or other.resampled is None:
        return False
    difference = replace(row.resampled - other.resampled, influences=row.resampled.influences)
    return difference.is_zero(comparisons)
