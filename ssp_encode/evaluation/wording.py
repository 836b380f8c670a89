"""The scores, as people read them."""

from ssp_encode._util.types import Interval
from ssp_encode.dataset.overview import Scope
from ssp_encode.report.blocks import p_value, percent, span
from ssp_encode.stats import FEWEST_GROUPS, REPLICATES, Difference, Estimate

SCORE_NAMES = {
    "q3": "Q3", "q8": "Q8", "sov94": "SOV'94", "sov99": "SOV'99", "sov_refine": "SOV_refine",
    "auroc": "AUROC", "auprc": "AUPRC", "base_rate": "base rate", "f1": "F1", "mcc": "MCC",
    "accuracy": "accuracy", "macro_f1": "macro-F1",
    "pearson": "Pearson's r", "spearman": "Spearman's ρ", "rmse": "RMSE", "mae": "MAE",
}  # fmt: skip
IN_OWN_UNITS = ("rmse", "mae")  # the others are shown ×100
SEEDS_TEST = (
    "a two-sided t-test whose variance was that of the paired bootstrap plus that over the seeds, "
    "with Welch and Satterthwaite's degrees of freedom"
)
TOO_FEW_GROUPS = (
    f"An interval needs at least {FEWEST_GROUPS} unrelated chains, and as many with a rare class."
)


def a_score(key: str) -> str:
    """Name a score with its article.

    >>> a_score("q3"), a_score("auprc")
    ('a Q3', 'an AUPRC')
    """
    return f"{'an' if SCORE_NAMES[key][0] in 'Aa' else 'a'} {SCORE_NAMES[key]}"


def score_text(key: str, value: float | None) -> str:
    return f"{value:.4g}" if key in IN_OWN_UNITS and value is not None else percent(value)


def span_text(key: str, bounds: Interval | None) -> str:
    return f"{bounds.low:.4g} to {bounds.high:.4g}" if key in IN_OWN_UNITS and bounds else span(bounds)


def beside_base_rate(base_rate: float | None) -> str:
    """Return what follows an AUPRC, which means little without it."""
    return "" if base_rate is None else f", against a base rate of {percent(base_rate)}"


def constant_name(measure: str) -> str:
    """Name the predictor that knows nothing."""
    return "a constant guess" if measure in ("auprc", "spearman") else "the commonest class"


def estimate_cells(estimate: Estimate | Difference) -> list[str]:
    """Return a score or a difference, and its interval, as a table shows them."""
    return [score_text(estimate.key, estimate.value), span_text(estimate.key, estimate.interval)]


def difference_cells(difference: Difference) -> list[str]:
    return [*estimate_cells(difference), p_value(difference.p_value)]


def bootstrap_sentence(scope: Scope) -> str:
    return (
        f"The 95% intervals come from {REPLICATES:,} bootstrap samples of {scope.groups_in_words}, "
        "and were widened for small samples."
    )
