"""From a metric's scores to a recommendation, and its reasons in plain words."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from ssp_encode._util.types import Json
from ssp_encode._util.wording import some
from ssp_encode.choices import METRIC_NAMES
from ssp_encode.dataset.bootstrap import interval
from ssp_encode.encoders.setting import Setting
from ssp_encode.ranking.screen import SettingScores, simplest_first
from ssp_encode.report.blocks import percent, with_interval

TOLERANCE = 0.01  # a score this much below the best, as a share of it, is as good
CLIMBING = "The score is still climbing at the widest window tried; try wider ones with --windows."
_SAME = 1e-9
NEGLIGIBLE = 1e-6  # of a score; redundant columns move it by less


@dataclass(frozen=True)
class Verdict:
    """What to use, and why. Without signal, nothing is recommended."""

    summary: str
    recommended: Setting | None = None
    best: Setting | None = None
    climbing: bool = False  # the recommended window is the widest that was tried
    ties: tuple[Setting, ...] = ()

    def mark(self, setting: Setting) -> str:
        """Return the sign that follows a setting in a table."""
        if setting == self.recommended:
            return "*"
        return "=" if setting in self.ties else " "

    @property
    def legend(self) -> str:
        if self.recommended is None:
            return ""
        return "* recommended   = ties with it" if self.ties else "* recommended"

    def to_dict(self) -> Json:
        return {
            "recommended": None if self.recommended is None else self.recommended.to_dict(),
            "best": None if self.best is None else self.best.to_dict(),
            "signal": self.recommended is not None,
            "climbing": self.climbing,
            "ties": [setting.to_dict() for setting in self.ties],
            "summary": self.summary,
        }


def judge(rows: Sequence[SettingScores], metric: str) -> Verdict:
    """Recommend, among the best encoder's kin within 1% of the best score, the one with the fewest features.

    Encoders are kin if they differ in their stages only.
    """
    if lack := lack_of_signal(rows):
        return Verdict(lack)

    def merit(row: SettingScores) -> float:
        return round(row.scores[metric].merit, 9)  # rounding errors must not decide between equal scores

    in_order = simplest_first(rows)
    best = max(in_order, key=merit)
    best = next(row for row in in_order if merit(best) - merit(row) <= NEGLIGIBLE * abs(merit(best)))
    floor = merit(best) - TOLERANCE * abs(merit(best))
    near = [row for row in in_order if row.sources == best.sources and merit(row) >= floor]
    chosen = min(near, key=lambda row: (row.features, -merit(row)))
    climbing = is_climbing(chosen, rows)
    ties = tuple(row.setting for row in in_order if row is not chosen and _tied(row, chosen, metric))

    sentences = [_reason(chosen, best, metric)]
    if ":assorep" in chosen.cell.encoder:
        sentences.append(
            "Powers flatter a linear score; unless your predictor is linear, check with `validate`."
        )
    if climbing:
        sentences.append(CLIMBING)
    if ties:
        sentences.append(f"It ties with {some(ties, 3)}.")
    pair = twins(rows, metric)
    named_already = chosen.cell.encoder in pair and any(tie.encoder in pair for tie in ties)
    if pair and not named_already:
        sentences.append(twins_sentence(pair))
    return Verdict(" ".join(sentences), chosen.setting, best.setting, climbing, ties)


def is_climbing(chosen: SettingScores, rows: Sequence[SettingScores]) -> bool:
    windows = [row.cell.window for row in rows if row.cell.encoder == chosen.cell.encoder]
    return len(windows) > 1 and chosen.cell.window == max(windows)


def lack_of_signal(rows: Sequence[SettingScores]) -> str | None:
    """Say that no setting has a held-out score above zero, if that is so."""
    strongest = max(rows, key=lambda row: row.heldout.merit).heldout
    if strongest.lower_bound > _SAME:
        return None
    reach = ""
    if strongest.interval is not None:
        reach = f", and its 95% interval reaches down to {percent(strongest.interval.low)}"
    return (
        f"No setting carries signal: the best held-out score is {percent(strongest.overall)}{reach}. "
        "Check that the labels belong to these chains, add more chains, or try fewer features."
    )


def _tied(row: SettingScores, other: SettingScores, metric: str) -> bool:
    """Scores tie if they are equal, or if the paired interval of their difference holds zero."""
    if abs(row.scores[metric].merit - other.scores[metric].merit) < _SAME:
        return True
    if metric != "heldout" or row.replicates is None or other.replicates is None:
        return False
    bounds = interval(row.replicates - other.replicates)
    return bounds is not None and bounds.holds(0)


def twins_sentence(pair: Sequence[str]) -> str:
    return f"{' and '.join(pair)} tie at every window: they hold the same information."


def twins(rows: Sequence[SettingScores], metric: str) -> tuple[str, ...]:
    """Name two encoders whose scores are the same at every window, or none."""
    curves: dict[str, dict[int, float]] = {}
    for row in simplest_first(rows):
        curves.setdefault(row.cell.encoder, {})[row.cell.window] = row.scores[metric].merit
    for (first, ours), (second, theirs) in combinations(curves.items(), 2):
        if ours.keys() == theirs.keys() and all(
            abs(ours[window] - theirs[window]) < _SAME for window in ours
        ):
            return first, second
    return ()


def _reason(chosen: SettingScores, best: SettingScores, metric: str) -> str:
    score = chosen.scores[metric]
    value = with_interval(score.overall, score.interval)
    start = f"Use {chosen.setting}: its {METRIC_NAMES[metric]} score, {value}, is"
    if chosen is best:
        return f"{start} the best of those tried."
    same_encoder = best.cell.encoder == chosen.cell.encoder
    where = f"at window {best.cell.window}" if same_encoder else f"for {best.setting}"
    return (
        f"{start} within 1% of the best, {percent(best.scores[metric].overall)} {where}, with fewer features."
    )
