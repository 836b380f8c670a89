"""How a ranking is made: the user's choices, checked, and the scorers that they call for."""

from collections.abc import Iterator
from dataclasses import dataclass

from ssp_encode._util.messages import note
from ssp_encode._util.types import Json
from ssp_encode.choices import COEFFICIENTS, METRIC_NAMES, METRICS, PROBES
from ssp_encode.dataset.overview import Scope
from ssp_encode.dataset.target import Target
from ssp_encode.errors import UsageError, check_choice, real_number, whole_number
from ssp_encode.evaluation.wording import SCORE_NAMES, points_text
from ssp_encode.metrics.ridge import ridge_methods
from ssp_encode.ranking.exact import ExactScorer
from ssp_encode.ranking.intervals import score_intervals
from ssp_encode.ranking.probe import MARGIN
from ssp_encode.ranking.probe_network import probe_methods
from ssp_encode.ranking.sampled import RUNS, DcorScorer, SampledScorer
from ssp_encode.ranking.screen_data import Grid, Scorer

PAPER_SAMPLES = 10_000
DCOR_SAMPLES = 2_000
_ALLOWED_SAMPLES = range(100, 100_001)


def tolerance_for(measure: str) -> float:
    """Return the gain that is too small for a comparison of language models to go on looking for it."""
    return 0.003 if measure in ("q3", "q8") else 0.01


@dataclass(frozen=True)
class Procedure:
    probe: str  # one of PROBES
    metric: str  # what the table shows, and without the probe what the settings are ranked by
    intervals: bool
    sampled: int | None  # the size of each sample under the paper's protocol; None for exact scores
    dcor_samples: int | None  # None if CR-MSS is fed with Pearson's correlations
    alpha: float
    seed: int
    has_trial: bool = True  # among many encoders, those that fall behind in a short one get no forecast

    @classmethod
    def of(
        cls,
        target: Target,
        *,
        probe: str | None,
        intervals: bool,
        sampled: bool,
        seed: int,
        has_baseline: bool = False,
        metric: str | None = None,
        coefficient: str = "pearson",
        samples: int | None = None,
        alpha: float = 1.0,
    ) -> "Procedure":
        """Check the arguments of `rank`, and fill in their defaults."""
        dcor = coefficient == "dcor"
        if target.per_protein:
            if probe == "none" or metric or sampled or dcor:
                raise UsageError("proteins are too few for the metrics to rank by, so only the forecast does")
            probe = "all"
            intervals = False
        probe = probe or ("none" if metric or sampled or dcor else "auto")
        check_choice("probe", probe, PROBES)
        if has_baseline and probe == "none":
            raise UsageError(
                "a gain over the baseline is a difference of forecasts, so it needs --probe auto or all"
            )
        metric = metric or ("crmss" if dcor else "wcrm" if sampled else "heldout")
        check_choice("metric", metric, METRICS)
        check_choice("coefficient", coefficient, COEFFICIENTS)
        if metric == "mdm" and target.coding is None:
            raise UsageError(
                "MDM has no overall value for eight states or other classes; rank by another metric"
            )
        alpha = real_number("alpha", alpha)
        samples = None if samples is None else whole_number("--samples", samples)
        if not 0 <= alpha <= 1:
            raise UsageError(f"alpha runs from 0 to 1, not {alpha}")
        if samples is not None and (samples not in _ALLOWED_SAMPLES or not (sampled or dcor)):
            raise UsageError(
                f"--samples runs from {_ALLOWED_SAMPLES[0]} to {_ALLOWED_SAMPLES[-1]:,}, "
                "and needs --sampled or --coefficient dcor"
            )
        return cls(
            probe="all" if has_baseline else probe,
            metric=metric,
            intervals=bool(intervals) and not sampled,
            sampled=(samples or PAPER_SAMPLES) if sampled else None,
            dcor_samples=(samples or DCOR_SAMPLES) if dcor else None,
            alpha=alpha,
            seed=seed,
        )

    def note_limits(self, grid: Grid) -> None:
        """Warn that encoders are about to be compared by a linear score alone."""
        if self.probe == "none" and len(grid) > 1:
            note(
                "a linear score orders the windows of one encoder well, but can misjudge unlike encoders; "
                "--probe auto compares them by a small network"
            )

    def scorers(self, threads: int | None) -> Iterator[Scorer]:
        """Yield the scorers in the order in which they run."""
        if self.sampled:
            yield SampledScorer(self.sampled, self.alpha, threads)
        else:
            yield ExactScorer(self.alpha, threads)
        if self.intervals:
            yield score_intervals
        if self.dcor_samples:
            yield DcorScorer(self.dcor_samples, self.alpha, threads)

    def to_dict(self) -> Json:
        return {
            "ranked_by": self.metric if self.probe == "none" else "probe",
            "probe": self.probe,
            "metric": self.metric,
            "sampled": self.sampled,
            "coefficient": "dcor" if self.dcor_samples else "pearson",
            "dcor_samples": self.dcor_samples,
            "alpha": self.alpha,
            "seed": self.seed,
        }

    def methods(self, scope: Scope, target: Target) -> list[str]:
        """Describe the ranking for a methods paragraph."""
        recommendation = (
            "The recommended setting has the fewest features among those that lie within "
            f"{points_text(target.measure, MARGIN)} of the best forecast and whose paired difference from it "
            "is not significant."
        )
        thirds = f"trained on two thirds of the {scope.groups_in_words} and scored on the rest"
        if target.per_protein:
            return [
                f"Each encoder was given to {ridge_methods(has_classes=bool(target.classes))}.",
                f"A forecast is the {SCORE_NAMES[target.measure]} of that regression when {thirds}, in turn.",
                recommendation,
            ]
        sentences = [
            f"Settings were {'ranked' if self.probe == 'none' else 'screened'} by the "
            f"{METRIC_NAMES[self.metric]} score{self._definition(scope, target)}."
        ]
        if self.sampled:
            sentences.append(f"Scores are means of {RUNS} samples of {self.sampled:,} residues.")
        if self.dcor_samples:
            sentences.append(
                f"CR-MSS used bias-corrected distance correlations on {self.dcor_samples:,} residues."
            )
        if self.probe == "none":
            return [
                *sentences,
                "The recommended setting is the one of the best encoder that has "
                "the fewest features within 1% of its best score.",
            ]
        probed = "Every setting" if self.probe == "all" else "Each setting that could win"
        return [
            *sentences,
            f"{probed} then got a forecast: the {SCORE_NAMES[target.measure]} of a small network, the probe, "
            f"when {thirds} (in turn, on small sets).",
            probe_methods(),
            recommendation,
        ]

    def _definition(self, scope: Scope, target: Target) -> str:
        if self.metric == "heldout":
            return f", {target.linear_score} under five-fold cross-validation over {scope.groups_in_words}"
        weight = f", with α = {self.alpha:g}" if self.metric == "crmss" else ""
        return f" of Armano and Tamponi{weight}"
