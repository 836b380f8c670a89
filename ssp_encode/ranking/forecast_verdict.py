"""From the probe's forecasts to a recommendation, and its reasons in plain words."""

import math
from collections.abc import Mapping, Sequence

from ssp_encode._util.wording import some
from ssp_encode.evaluation.names import SCORE_NAMES, a_score, beside_base_rate, guess_name
from ssp_encode.probe.forecast import MARGIN, Forecast, Gain
from ssp_encode.ranking.screen import SettingScores, simplest_first
from ssp_encode.ranking.verdict import (
    CLIMBING,
    NEGLIGIBLE,
    Verdict,
    is_climbing,
    lack_of_signal,
    twins,
    twins_sentence,
)
from ssp_encode.report.blocks import percent, with_interval


def judge_forecasts(rows: Sequence[SettingScores], measure: str, guess: Forecast) -> Verdict:
    """Recommend the setting with the fewest features among those that tie with the best, within MARGIN.

    ``guess`` is what the commonest class scores.
    """
    forecasts = {row: row.forecast for row in rows if row.forecast}
    # Between equal forecasts, the order in which the encoders were given must not decide.
    in_order = sorted(simplest_first(forecasts), key=lambda row: -forecasts[row].score)
    best = in_order[0]
    name = SCORE_NAMES[measure]
    if lack := lack_of_signal(rows):
        if Gain(forecasts[best], guess).is_real(len(forecasts)):
            lack += (
                f" The probe does find what no linear fit sees: its {name} on {best.setting} is "
                f"{forecasts[best]}, against {percent(guess.score)} for {guess_name(measure)}."
            )
        return Verdict(lack)

    gaps = {row: Gain(forecasts[best], forecasts[row]) for row in in_order}
    chosen = min(
        (row for row in in_order if gaps[row].score <= MARGIN and gaps[row].is_tie),
        key=lambda row: row.features,
    )
    richer = chosen
    chosen = next(row for row in simplest_first(forecasts) if row is richer or _holds_the_same(row, richer))
    leads = {row: Gain(forecasts[chosen], forecasts[row]) for row in in_order if row is not chosen}
    ties = tuple(row.setting for row, lead in leads.items() if lead.is_tie)
    climbing = is_climbing(chosen, rows)

    base_rate = beside_base_rate(guess.score if measure == "auprc" else None)
    reached = f"{a_score(measure)} of {forecasts[chosen]} on it{base_rate}"
    sentences = [f"Use {chosen.setting}: the mlp should reach {reached}."]
    if chosen is not richer:
        sentences.append(f"{richer.setting} has the same information in more features.")
    elif chosen is not best:
        sentences.append(
            f"That is within {100 * MARGIN:g} points of the best forecast, for {best.setting}, "
            "with fewer features."
        )
    if others := [setting for setting in ties if setting != best.setting]:
        sentences.append(f"It ties with {some(others, 3)}.")
    sentences += _lead_sentence(chosen, leads)
    if climbing:
        sentences.append(CLIMBING)
    if pair := twins(rows, "heldout"):
        sentences.append(twins_sentence(pair))
    return Verdict(" ".join(sentences), chosen.setting, best.setting, climbing, ties)


def _holds_the_same(simple: SettingScores, rich: SettingScores) -> bool:
    """Tell whether the parts that one setting adds to another are linear in those that both have."""
    is_part = set(simple.encoder.parts) < set(rich.encoder.parts)
    return is_part and math.isclose(simple.heldout.merit, rich.heldout.merit, rel_tol=NEGLIGIBLE)


def _lead_sentence(chosen: SettingScores, leads: Mapping[SettingScores, Gain]) -> list[str]:
    """Say how far the next encoder lies behind, unless it ties. ``leads`` starts with the best forecast."""
    rival = next((row for row in leads if row.cell.encoder != chosen.cell.encoder), None)
    if rival is None or leads[rival].is_tie:
        return []
    lead = with_interval(leads[rival].score, leads[rival].interval)
    return [f"Its lead over the next encoder, {rival.setting}, is {lead}."]
