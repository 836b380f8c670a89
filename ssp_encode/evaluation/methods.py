"""How scores were made, in words for a table's footnote and for a methods paragraph."""

from collections.abc import Sequence

from ssp_encode.dataset.bootstrap import REPLICATES
from ssp_encode.dataset.scope import Scope
from ssp_encode.dataset.target import STRUCTURE, Target
from ssp_encode.evaluation.assessment import Assessment
from ssp_encode.evaluation.calibration import BINS

SOV_WAYS = {"mean": "the mean over chains", "pooled": "pooled over segments"}


def measures_sentence(kind: str, sov: str) -> str:
    """Say how the scores are averaged."""
    if kind == STRUCTURE:
        return (
            "Accuracy and Matthews coefficients are pooled over residues, and SOV (Rost et al. 1994; "
            f"Zemla et al. 1999; Liu and Wang 2018) is {SOV_WAYS[sov]}."
        )
    return f"Scores are pooled over residues{', and AUPRC is the average precision' * (kind == 'binary')}."


def scoring_sentences(scope: Scope, sov: str, assessments: Sequence[Assessment]) -> list[str]:
    sentences = [
        measures_sentence(scope.kind, sov),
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


def scores_footnote(target: Target, sov: str, assessments: Sequence[Assessment]) -> str:
    if target.is_structure:
        return f"SOV is {SOV_WAYS[sov]}."
    if target.is_real:
        return "RMSE and MAE are in the target's own units, and not ×100."
    thresholds = _thresholds(assessments)
    return f"F1 and MCC call a residue positive from {thresholds}." if thresholds else ""


def _thresholds(assessments: Sequence[Assessment]) -> str:
    """Name each predictor's threshold once, in order."""
    by_name = {one.predictor: f"{one.threshold:g}" for one in assessments if one.threshold is not None}
    return " and ".join(by_name.values())
