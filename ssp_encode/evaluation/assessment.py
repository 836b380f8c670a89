"""How well one predictor did on some chains, and how it differs from another."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TypeAlias

from ssp_encode._util.numbers import Interval, as_list, as_lists
from ssp_encode._util.types import Array, Json
from ssp_encode.choices import LEVEL
from ssp_encode.evaluation.calibration import Calibration
from ssp_encode.evaluation.measures import Measures, Performance, nested_if_taken
from ssp_encode.evaluation.names import score_text, span_text
from ssp_encode.evaluation.training_overlap import Overlap
from ssp_encode.report.blocks import Block, p_value, percent, span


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
    sums: Array  # (units, seeds, sums), from which comparisons are made
    calibration: Calibration | None = None
    overlap: Overlap | None = None  # None if what it was trained on is unknown
    threshold: float | None = None  # from which a binary score counted as positive, if it was one for all
    observed: Array | None = None  # the scored residues' labels, where the prediction has numbers
    values: Array | None = None  # and those numbers

    def interval(self, key: str) -> Interval | None:
        return None if self.intervals is None else self.intervals.overall[key]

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


@dataclass(frozen=True)
class Difference:
    """One predictor's score less another's, on the same chains."""

    value: float
    interval: Interval | None
    p_value: float  # after Holm's correction, where there are several comparisons
    p_uncorrected: float

    @property
    def significant(self) -> bool:
        return self.p_value < LEVEL

    def to_dict(self) -> Json:
        return asdict(self) | {"interval": as_list(self.interval), "significant": self.significant}

    def cells(self, key: str) -> list[str]:
        """Return the value, its interval and its p-value as a table shows them."""
        return [score_text(key, self.value), span_text(key, self.interval), p_value(self.p_value)]


Differences: TypeAlias = Mapping[str, Difference]  # by the score's key


def differences_dict(differences: Differences | None) -> Json | None:
    return None if differences is None else {key: one.to_dict() for key, one in differences.items()}


def main_score(measures: Measures, assessments: Iterable[Assessment]) -> str:
    """A binary prediction without scores has no AUPRC, and a constant one no correlation."""
    key = measures.target.measure
    is_defined = all(one.performance.overall[key] is not None for one in assessments)
    return key if is_defined else measures.fallback_score
