"""How well one predictor did on some chains, and how it differs from another."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from ssp_encode._util.numbers import Interval, as_list, as_lists
from ssp_encode._util.types import Array, Json
from ssp_encode.evaluation.calibration import Calibration
from ssp_encode.evaluation.measures import Measures, Performance, nested_if_taken
from ssp_encode.evaluation.training_overlap import Overlap
from ssp_encode.report.blocks import Block, percent, span
from ssp_encode.stats import Difference, Estimate, GroupSums, holm_corrected


@dataclass(frozen=True)
class Intervals:
    """The 95% intervals of a `Performance`, under the same keys."""

    overall: Mapping[str, Interval | None]
    by_class: Mapping[str, Mapping[str, Interval | None]]

    def to_dict(self) -> Json:
        by_class = {name: as_lists(bounds) for name, bounds in self.by_class.items()}
        return nested_if_taken(as_lists(self.overall), by_class)


@dataclass(frozen=True)
class ChainScores:
    id: str
    residues: int
    overall: Mapping[str, float | None]

    def to_dict(self) -> Json:
        return {"id": self.id, "residues": self.residues, **self.overall}


@dataclass(frozen=True)
class Assessment:
    """How well one predictor did. With several seeds, each figure is the mean over them."""

    predictor: str
    performance: Performance
    intervals: Intervals | None  # None if all chains are related, so that nothing can be resampled
    confusion: Mapping[str, Mapping[str, int]]  # by the observed class, then by the predicted one
    per_chain: Sequence[ChainScores]
    sums: GroupSums
    calibration: Calibration | None = None
    overlap: Overlap | None = None  # None if what it was trained on is unknown
    threshold: float | None = None  # from which a binary score counted as positive, if it was one for all
    observed: Array | None = None  # the scored residues' labels, where the prediction has numbers
    values: Array | None = None  # and those numbers

    def interval(self, key: str) -> Interval | None:
        return Estimate(self.sums, key).interval

    def to_dict(self) -> Json:
        return self.performance.to_dict() | {
            "intervals": None if self.intervals is None else self.intervals.to_dict(),
            "confusion": {observed: dict(row) for observed, row in self.confusion.items()},
            "threshold": self.threshold,
            "log_loss": self.calibration and self.calibration.log_loss,
            "calibration_error": self.calibration and self.calibration.error,
            "overlap": self.overlap and self.overlap.to_dict(),
        }

    def class_block(self) -> Block:
        scores = self.performance.by_class
        rows = [
            [
                letter,
                percent(scores["mcc"][letter]),
                span(None if self.intervals is None else self.intervals.by_class["mcc"][letter]),
                percent(scores["precision"][letter]),
                percent(scores["recall"][letter]),
                *(f"{count:,}" for count in self.confusion[letter].values()),
            ]
            for letter in self.performance.classes
        ]
        header = ["observed", "MCC", "95% interval", "precision", "recall"]
        header += [f"as {letter}" for letter in self.confusion]
        return Block(f"By class, and the confusion matrix of {self.predictor}", header, rows)


Differences: TypeAlias = Mapping[str, Difference]  # by the score's key


def differences(ours: GroupSums, theirs: GroupSums) -> Differences:
    """Subtract one predictor's scores from another's, as far as both are defined."""
    found = {key: Estimate(ours, key) - Estimate(theirs, key) for key in ours.by_seed if key != "base_rate"}
    return {key: difference for key, difference in found.items() if math.isfinite(difference.value)}


def corrected(comparisons: Sequence[Differences]) -> list[Differences]:
    """Apply Holm's correction to each score, over the comparisons that have it."""
    adjusted = [dict(comparison) for comparison in comparisons]
    for key in {key for comparison in comparisons for key in comparison}:
        family = [comparison for comparison in adjusted if key in comparison]
        for comparison, difference in zip(family, holm_corrected([one[key] for one in family]), strict=True):
            comparison[key] = difference
    return list(adjusted)


def differences_dict(differences: Differences | None) -> Json | None:
    if differences is None:
        return None
    return {
        key: {
            "value": difference.value,
            "interval": as_list(difference.interval),
            "p_value": difference.p_value,
            "p_uncorrected": difference.p_uncorrected,
            "significant": difference.is_significant,
        }
        for key, difference in differences.items()
    }


def main_score(measures: Measures, assessments: Iterable[Assessment]) -> str:
    """A binary prediction without scores has no AUPRC, and a constant one no correlation."""
    key = measures.target.measure
    is_defined = all(one.performance.overall[key] is not None for one in assessments)
    return key if is_defined else measures.fallback_score
