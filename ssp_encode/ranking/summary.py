"""A ranking's answer in plain words: the recommended setting, and the reasons for it."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from ssp_encode._util.messages import counted
from ssp_encode.choices import METRIC_NAMES, MODEL_MEANINGS
from ssp_encode.dataset.target import Target
from ssp_encode.encoders.windows import Setting
from ssp_encode.encoders.wording import encoder_title, setting_title, some_settings
from ssp_encode.evaluation.wording import (
    SCORE_NAMES,
    a_score,
    beside_base_rate,
    constant_name,
    estimate_cells,
    estimate_text,
    points_text,
    score_text,
)
from ssp_encode.ranking.probe import MARGIN
from ssp_encode.ranking.recommendation import SAME, Recommendation, best_forecasts_first
from ssp_encode.ranking.setting_scores import SettingScores, simplest_first
from ssp_encode.ranking.shortlist import dropped_encoders
from ssp_encode.report.blocks import p_value, percent, with_interval
from ssp_encode.stats import Difference, Estimate

_CLIMBING = "The score is still climbing at the widest window tried; try wider ones with --windows."


def forecast_sentences(
    rows: Sequence[SettingScores],
    recommendation: Recommendation,
    target: Target,
    base_rate: float | None,
    baseline: Setting | None,
) -> Iterator[str]:
    """Give the reasons for what the probe's forecasts recommend."""
    forecasts = best_forecasts_first(rows)
    chosen = recommendation.chosen
    best = recommendation.best
    yield use_sentence(
        setting_title(chosen.setting), forecasts[chosen], per_protein=target.per_protein, base_rate=base_rate
    )

    if recommendation.redundant:
        yield f"The other parts of {setting_title(recommendation.redundant.setting)} add nothing to it."
    elif chosen is not best and baseline is None:
        yield (
            f"That is within {points_text(target.measure, MARGIN)} of the best forecast, "
            f"for {setting_title(best.setting)}, with fewer features."
        )
    if others := [row.setting for row in recommendation.ties if row is not best or baseline]:
        yield f"It ties with {some_settings(others)}."
    runner_up = next((row for row in forecasts if row.cell.encoder != chosen.cell.encoder), None)
    if (
        runner_up
        and runner_up not in recommendation.ties
        and runner_up.setting != baseline  # the gain over that has a sentence of its own
        and forecasts[chosen].value > forecasts[runner_up].value
    ):
        lead = estimate_text(forecasts[chosen] - forecasts[runner_up])
        yield f"Its lead over the next encoder, {setting_title(runner_up.setting)}, is {lead}."
    if recommendation.is_climbing:
        yield _CLIMBING
    if not target.per_protein and (pair := _equivalent_encoders(rows, "heldout")):
        yield _equivalence_sentence(pair)


def trial_sentences(rows: Sequence[SettingScores]) -> Iterator[str]:
    if dropped := dropped_encoders(rows):
        yield f"{counted(len(dropped), 'encoder')} fell behind in a short trial; --probe all forecasts all."


def forecast_model(target: Target) -> str:
    """Name the model that the forecasts are of."""
    return "ridge regression" if target.per_protein else "the mlp"


def use_sentence(name: str, forecast: Estimate, *, per_protein: bool, base_rate: float | None) -> str:
    """Name what to use, and what it should score."""
    model = "Ridge regression" if per_protein else f"The mlp, {MODEL_MEANINGS['mlp']},"
    reached = f"{a_score(forecast.key)} of {estimate_text(forecast)}"
    return f"Use {name}. {model} should reach {reached} on it{beside_base_rate(base_rate)}."


def metric_sentences(
    rows: Sequence[SettingScores], recommendation: Recommendation, metric: str
) -> Iterator[str]:
    """Give the reasons for what a metric recommends."""
    chosen = recommendation.chosen
    best = recommendation.best
    score = chosen.scores[metric]
    value = with_interval(score.overall, score.interval)
    start = f"Use {setting_title(chosen.setting)}: its {METRIC_NAMES[metric]} score, {value}, is"
    if chosen is best:
        yield f"{start} the best of those tried."
    else:
        where = (
            f"at window {best.cell.window}"
            if best.cell.encoder == chosen.cell.encoder
            else f"for {setting_title(best.setting)}"
        )
        highest = percent(best.scores[metric].overall)
        yield f"{start} within 1% of the best, {highest} {where}, with fewer features."

    if ":assorep" in chosen.cell.encoder:
        yield "Powers flatter a linear score; unless your predictor is linear, check with `validate`."
    if recommendation.is_climbing:
        yield _CLIMBING
    ties = [row.setting for row in recommendation.ties]
    if ties:
        yield f"It ties with {some_settings(ties)}."
    pair = _equivalent_encoders(rows, metric)
    is_named_already = chosen.cell.encoder in pair and any(tie.encoder in pair for tie in ties)
    if pair and not is_named_already:
        yield _equivalence_sentence(pair)


def no_signal_sentences(
    rows: Sequence[SettingScores], measure: str, constant: Estimate | None
) -> Iterator[str]:
    """Say that nothing is recommended. ``constant`` is the probe's score for a constant prediction."""
    strongest = max(rows, key=lambda row: row.heldout.sortable).heldout
    reach = ""
    if strongest.interval is not None:
        reach = f", and its 95% interval reaches down to {percent(strongest.interval.low)}"
    yield f"No setting carries signal: the best held-out score is {percent(strongest.overall)}{reach}."
    yield "Check that the labels belong to these chains, add more chains, or try fewer features."
    if constant is None:
        return
    forecasts = best_forecasts_first(rows)
    best, forecast = next(iter(forecasts.items()))
    if (forecast - constant).best_of(len(forecasts)).is_significant_gain:
        yield (
            f"The probe does find what no linear fit sees: its {SCORE_NAMES[measure]} on "
            f"{setting_title(best.setting)} is {estimate_text(forecast)}, "
            f"against {score_text(measure, constant.value)} for {constant_name(measure)}."
        )


def no_signal_in_proteins(rows: Sequence[SettingScores], measure: str) -> Iterator[str]:
    """As `no_signal_sentences`, where only the forecasts count."""
    best, forecast = next(iter(best_forecasts_first(rows).items()))
    yield "No encoder carries signal: none has a significantly smaller error than a constant."
    yield f"The best {SCORE_NAMES[measure]}, for {setting_title(best.setting)}, is {estimate_text(forecast)}."
    yield "Check that the labels belong to these proteins, or add more proteins."


def _equivalent_encoders(rows: Sequence[SettingScores], metric: str) -> tuple[str, ...]:
    """Name two encoders whose scores are the same at every window, or none."""
    curves: dict[str, dict[int, float]] = {}
    for row in simplest_first(rows):
        curves.setdefault(row.cell.encoder, {})[row.cell.window] = row.scores[metric].sortable
    for (first, ours), (second, theirs) in combinations(curves.items(), 2):
        if ours.keys() == theirs.keys() and all(abs(ours[window] - theirs[window]) < SAME for window in ours):
            return first, second
    return ()


def _equivalence_sentence(pair: Sequence[str]) -> str:
    return f"At every window, {' ties with '.join(map(encoder_title, pair))}: they hold the same information."


def gains_sentence(rows: Sequence[SettingScores], baseline: Setting) -> str:
    """Say whether anything beats the baseline, allowing for the number of settings that had the chance."""
    gains = {row.setting: row.gain for row in rows if row.gain and row.setting != baseline}
    base = f"the baseline, {setting_title(baseline)}"
    if not gains:
        return f"Nothing else was tried beside {base}."
    real = [setting for setting, gain in gains.items() if gain.is_significant_gain]
    best = max(real or gains, key=lambda setting: gains[setting].value)
    largest = f"{gain_text(gains[best])}, for {setting_title(best)}"
    if real:
        return f"The largest gain over {base}, is {largest}."
    allowing = f", allowing for {len(gains)} comparisons" if len(gains) > 1 else ""
    return f"Nothing gains more than noise over {base}{allowing}: at best {largest}."


def gain_text(gain: Difference) -> str:
    value = points_text(gain.key, gain.value)
    return f"{value} (95% interval {estimate_cells(gain)[1]}, p = {p_value(gain.p_value)})"
