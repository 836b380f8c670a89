"""From scores to a recommendation, and its reasons in plain words."""

from collections.abc import Mapping, Sequence
from itertools import combinations

from ssp_encode._util.types import Array, Json
from ssp_encode._util.wording import some
from ssp_encode.choices import METRIC_NAMES
from ssp_encode.dataset.bootstrap import interval
from ssp_encode.encoders.encoder import Encoder
from ssp_encode.encoders.setting import Setting

TOLERANCE = 0.01
_SAME = 1e-9


def setting_of(row: Json) -> Setting:
    return Setting(row["encoder"], row["window"])


def overall(row: Json, metric: str) -> float:
    """Return a metric's ``num``; an undefined one is the worst of all."""
    return float("-inf") if row[metric]["num"] is None else float(row[metric]["num"])


def judge(rows: Sequence[Json], metric: str, replicates: Mapping[Setting, Array] | None) -> Json:
    """Recommend, among the best encoder's kin within 1% of the best score, the one with the fewest features.

    Encoders are kin if they differ in their stages only. ``replicates`` holds bootstrapped held-out scores.
    """

    def score(row: Json) -> float:
        return (
            round(overall(row, metric) / _SAME) * _SAME if row[metric]["num"] is not None else float("-inf")
        )

    best, strongest = max(rows, key=score), max(rows, key=lambda row: overall(row, "heldout"))
    bounds = strongest["heldout_interval"] and strongest["heldout_interval"]["num"]
    if (bounds[0] if bounds else overall(strongest, "heldout")) <= _SAME:
        reach = f", and its 95% interval reaches down to {100 * bounds[0]:.1f}" if bounds else ""
        summary = (
            "No setting carries signal: "
            f"the best held-out score is {100 * overall(strongest, 'heldout'):.1f}{reach}. "
            "Check that the labels belong to these chains, add more chains, or try fewer features."
        )
        return {
            "recommended": None,
            "best": None,
            "signal": False,
            "climbing": False,
            "ties": [],
            "summary": summary,
        }

    floor = score(best) - TOLERANCE * abs(score(best))
    near = [row for row in rows if _sources(row) == _sources(best) and score(row) >= floor]
    chosen = min(near, key=lambda row: (row["features"], -score(row)))
    windows = [row["window"] for row in rows if row["encoder"] == chosen["encoder"]]
    climbing = len(windows) > 1 and chosen["window"] == max(windows)
    ties = [
        setting_of(row)
        for row in rows
        if row is not chosen and _tied(row, chosen, metric, replicates if metric == "heldout" else None)
    ]
    sentences = [_reason(chosen, best, metric)]
    if ":assorep" in chosen["encoder"]:
        sentences.append(
            "Powers flatter a linear score; unless your predictor is linear, check with `validate`."
        )
    if climbing:
        sentences.append(
            "The score is still climbing at the widest window tried; try wider ones with --windows."
        )
    if ties:
        sentences.append(f"It ties with {some(ties, 3)}.")
    if (twins := _twins(rows, metric)) and not any(
        tie.encoder in twins and chosen["encoder"] in twins for tie in ties
    ):
        sentences.append(f"{twins[0]} and {twins[1]} tie at every window: they hold the same information.")
    return {
        "recommended": setting_of(chosen)._asdict(),
        "best": setting_of(best)._asdict(),
        "signal": True,
        "climbing": climbing,
        "ties": [tie._asdict() for tie in ties],
        "summary": " ".join(sentences),
    }


def _sources(row: Json) -> set[str]:
    return {part.source for part in Encoder.parse(row["encoder"]).parts}


def _tied(row: Json, other: Json, metric: str, replicates: Mapping[Setting, Array] | None) -> bool:
    if abs(overall(row, metric) - overall(other, metric)) < _SAME:
        return True
    bounds = replicates and interval(replicates[setting_of(row)] - replicates[setting_of(other)])
    return bool(bounds and bounds[0] <= 0 <= bounds[1])


def _twins(rows: Sequence[Json], metric: str) -> tuple[str, str] | None:
    """Find two encoders whose scores are the same at every window."""
    curves: dict[str, dict[int, float]] = {}
    for row in rows:
        curves.setdefault(row["encoder"], {})[row["window"]] = overall(row, metric)
    for (first, ours), (second, theirs) in combinations(curves.items(), 2):
        if ours.keys() == theirs.keys() and all(
            abs(ours[window] - theirs[window]) < _SAME for window in ours
        ):
            return first, second
    return None


def _reason(chosen: Json, best: Json, metric: str) -> str:
    bounds = metric == "heldout" and chosen["heldout_interval"] and chosen["heldout_interval"]["num"]
    value = f"{100 * overall(chosen, metric):.1f}"
    if bounds:
        value += f" (95% interval {100 * bounds[0]:.1f} to {100 * bounds[1]:.1f})"
    start = f"Use {setting_of(chosen)}: its {METRIC_NAMES[metric]} score, {value}, is"
    if chosen is best:
        return f"{start} the best of those tried."
    where = (
        f"at window {best['window']}" if best["encoder"] == chosen["encoder"] else f"for {setting_of(best)}"
    )
    return f"{start} within 1% of the best, {100 * overall(best, metric):.1f} {where}, with fewer features."
