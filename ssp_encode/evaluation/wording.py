"""The scores, as people read them."""

from collections.abc import Collection

from ssp_encode._util.types import Interval
from ssp_encode.dataset.overview import Scope
from ssp_encode.report.blocks import p_value, percent, rounded
from ssp_encode.stats import FEWEST_GROUPS, REPLICATES, Difference, Estimate

SCORE_NAMES = {
    "q3": "Q3", "q8": "Q8", "sov94": "SOV'94", "sov99": "SOV'99", "sov_refine": "SOV_refine",
    "auroc": "AUROC", "auprc": "AUPRC", "base_rate": "base rate", "f1": "F1", "mcc": "MCC",
    "accuracy": "accuracy", "macro_f1": "macro-F1",
    "pearson": "Pearson's r", "spearman": "Spearman's ρ", "rmse": "RMSE", "mae": "MAE",
}  # fmt: skip
IN_OWN_UNITS = ("rmse", "mae")
_CORRELATIONS = ("pearson", "spearman", "mcc")
_PERCENTAGES = ("q3", "q8", "sov94", "sov99", "sov_refine")  # everyone in the field writes these ×100
SEEDS_TEST = (
    "a two-sided t-test whose variance was that of the paired bootstrap plus that over the seeds, "
    "with Welch and Satterthwaite's degrees of freedom"
)
STAR_LEGEND = "A star marks the recommended setting"
TOO_FEW_GROUPS = (
    f"An interval needs at least {FEWEST_GROUPS} unrelated chains, and as many with a rare class."
)


def a_score(key: str) -> str:
    """Name a score with its article.

    >>> a_score("q3"), a_score("auprc")
    ('a Q3', 'an AUPRC')
    """
    return f"{'an' if SCORE_NAMES[key][0] in 'Aa' else 'a'} {SCORE_NAMES[key]}"


def scale_of(key: str) -> int:
    """Return the factor with which a score is shown."""
    return 1 if key in (*IN_OWN_UNITS, *_CORRELATIONS) else 100


def score_label(key: str) -> str:
    """Name a score for a title or an axis.

    >>> score_label("q3"), score_label("auprc"), score_label("mcc")
    ('Q3', 'AUPRC ×100', 'MCC')
    """
    needs_its_scale = scale_of(key) == 100 and key not in _PERCENTAGES
    return f"{SCORE_NAMES[key]} ×100" if needs_its_scale else SCORE_NAMES[key]


def scale_remark(keys: Collection[str]) -> str:
    """Say which of a table's scores are shown ×100, for its footnote."""
    unscaled = [SCORE_NAMES[key] for key in keys if scale_of(key) == 1]
    if len(unscaled) == len(keys):
        return ""
    return f"Scores are ×100, but for {' and '.join(unscaled)}." if unscaled else "Scores are ×100."


def score_text(key: str, value: float | None, *, is_difference: bool = False) -> str:
    """Write a score as the field does. Differences between correlations are small, so they get a third digit.

    >>> score_text("q3", 0.601), score_text("mcc", 0.601), score_text("mcc", 0.004, is_difference=True)
    ('60.1', '0.60', '0.004')
    """
    if key in _CORRELATIONS:
        return rounded(value, 3 if is_difference else 2)
    return f"{value:.4g}" if key in IN_OWN_UNITS and value is not None else percent(value)


def span_text(key: str, bounds: Interval | None, *, is_difference: bool = False) -> str:
    if bounds is None:
        return "-"
    return " to ".join(score_text(key, end, is_difference=is_difference) for end in bounds)


def points_text(key: str, difference: float) -> str:
    """Write a difference between two scores for a sentence, with its unit."""
    number = score_text(key, difference, is_difference=True)
    return f"{number} points" if scale_of(key) == 100 else number


def beside_base_rate(base_rate: float | None) -> str:
    """Return what follows an AUPRC, which means little without it."""
    return "" if base_rate is None else f", against a base rate of {percent(base_rate)}"


def constant_name(measure: str) -> str:
    """Name the predictor that knows nothing."""
    return "a constant guess" if measure in ("auprc", "spearman") else "the commonest class"


def estimate_cells(estimate: Estimate | Difference) -> list[str]:
    """Return a score or a difference, and its interval, as a table shows them."""
    is_difference = isinstance(estimate, Difference)
    return [
        score_text(estimate.key, estimate.value, is_difference=is_difference),
        span_text(estimate.key, estimate.interval, is_difference=is_difference),
    ]


def estimate_text(estimate: Estimate | Difference) -> str:
    """Write a score or a difference for a sentence, with its interval if it has one."""
    value, interval = estimate_cells(estimate)
    return value if estimate.interval is None else f"{value} (95% interval {interval})"


def difference_cells(difference: Difference) -> list[str]:
    return [*estimate_cells(difference), p_value(difference.p_value)]


def bootstrap_sentence(scope: Scope) -> str:
    return (
        f"The 95% intervals come from {REPLICATES:,} bootstrap samples of {scope.groups_in_words}, "
        "and were widened for small samples."
    )


def permutation_test(scope: Scope) -> str:
    return f"a two-sided paired permutation test over the {scope.groups_in_words}"
