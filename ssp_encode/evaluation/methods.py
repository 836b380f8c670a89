"""How scores were made, in words for a table's footnote and for a methods paragraph."""

from collections.abc import Sequence

from ssp_encode.dataset.scope import Scope
from ssp_encode.evaluation.assessment import Assessment
from ssp_encode.evaluation.calibration import BINS
from ssp_encode.evaluation.measures import Measures
from ssp_encode.stats import REPLICATES


def scoring_sentences(scope: Scope, measures: Measures, assessments: Sequence[Assessment]) -> list[str]:
    sentences = [
        measures.methods(),
        f"The 95% intervals come from {REPLICATES:,} bootstrap samples of {scope.units}.",
    ]
    if any(one.values is not None for one in assessments):
        sentences.append("Areas and correlations were resampled to first order, through their influence.")
    if thresholds := _thresholds(assessments):
        sentences.append(f"A residue counted as positive from a score of {thresholds}.")
    if any(one.calibration for one in assessments):
        sentences.append(f"The expected calibration error has {BINS} bins of equal width (Guo et al. 2017).")
    overlaps = [one.overlap for one in assessments if one.overlap]
    if overlaps:
        sentences.append(max(overlaps, key=lambda overlap: overlap.search is not None).methods())
    return sentences


def scores_footnote(measures: Measures, assessments: Sequence[Assessment]) -> str:
    return measures.footnote(_thresholds(assessments))


def _thresholds(assessments: Sequence[Assessment]) -> str:
    """Name each predictor's threshold once, in order."""
    by_name = {one.predictor: f"{one.threshold:g}" for one in assessments if one.threshold is not None}
    return " and ".join(by_name.values())
