"""The table of scores: a row for each predictor on each test set.

The results of `score`, `benchmark` and `validate` are views of it.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import TypeAlias

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode._util.types import Interval, Json, as_list
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.history import Skipped
from ssp_encode.dataset.overview import Scope
from ssp_encode.dataset.target import Target
from ssp_encode.evaluation.leakage import OtherScores, Overlap
from ssp_encode.evaluation.measures import Measures, Performance, measures_of, side_by_side
from ssp_encode.evaluation.predicted_values import Calibration
from ssp_encode.evaluation.wording import (
    TOO_FEW_GROUPS,
    bootstrap_sentence,
    scale_remark,
    score_text,
    span_text,
)
from ssp_encode.report.blocks import Block, percent
from ssp_encode.stats import (
    Difference,
    DifferenceJson,
    Estimate,
    GroupSums,
    holm_corrected,
)

Differences: TypeAlias = Mapping[str, Difference]  # by the score's key

_WIDEST_NAMES = 32  # letters, of all classes together, that fit the header of a table


@dataclass(frozen=True, eq=False)
class ScoredSet:
    """The chains on which some predictors are scored, and how they are scored."""

    name: str
    scope: Scope
    measures: Measures
    classes: str  # those that a result names
    skipped: Sequence[Skipped] = ()

    @classmethod
    def of(
        cls, name: str, chains: Dataset, target: Target, sov: str, skipped: Sequence[Skipped] = ()
    ) -> "ScoredSet":
        classes = target.listed(chains.counts(target).sum(axis=0))
        return cls(name, chains.scope(target), measures_of(target, sov), classes, skipped)


@dataclass(frozen=True)
class ChainScores:
    id: str
    residues: int
    overall: Mapping[str, float | None]

    def to_dict(self) -> Json:
        return {"id": self.id, "residues": self.residues, **self.overall}


@dataclass(frozen=True, eq=False)
class ScoreRow:
    """How well one predictor did on one test set. With several seeds, each figure is the mean over them."""

    predictor: str
    test: ScoredSet
    sums: GroupSums
    overlap: Overlap | None = None  # None if what it was trained on is unknown
    whole: OtherScores | None = None  # on all chains, where the row leaves out those that overlap
    differences: Differences | None = None  # where it is compared with another row

    # These need each residue's prediction, which a cross-validation does not keep.
    chain_scores: Callable[[], Sequence[ChainScores]] = list  # these take long, and are seldom shown
    calibration: Calibration | None = None
    threshold: float | None = None  # from which a binary score counted as positive, if it was one for all
    observed: Array | None = None  # the scored residues' labels, where the prediction has numbers
    values: Array | None = None  # and those numbers

    @cached_property
    def per_chain(self) -> Sequence[ChainScores]:
        return self.chain_scores()

    @cached_property
    def performance(self) -> Performance:
        return self.test.measures.performance(self._totals, self.test.classes)

    @property
    def seeds(self) -> int:
        return len(self._totals)

    def score(self, key: str) -> float | None:
        return self.performance.overall[key]

    def whole_score(self, key: str) -> float | None:
        """Return a score on all chains, also those that overlap a training set."""
        return self.score(key) if self.whole is None else self.whole.overall[key]

    def estimate(self, key: str) -> Estimate:
        return Estimate(self.sums, key)

    def difference(self, key: str) -> Difference | None:
        return (self.differences or {}).get(key)

    @cached_property
    def confusion(self) -> Mapping[str, Mapping[str, int]]:
        """The residues by their observed class, and then by the predicted one."""
        measures = self.test.measures
        counts = measures.confusion(self._totals.mean(axis=0)).round().astype(int)
        shown = {
            measures.target.named(letter): place
            for place, letter in enumerate(measures.target.classes)
            if letter in self.test.classes or counts[:, place].any()
        }
        return {
            observed: {predicted: int(counts[row, column]) for predicted, column in shown.items()}
            for observed, row in shown.items()
        }

    def to_dict(self) -> Json:
        overall = {key: as_list(self.estimate(key).interval) for key in self.performance.overall}
        by_class = {
            name: {letter: as_list(self._class_interval(name, letter)) for letter in self._class_sums}
            for name in self.performance.by_class
        }
        return self.performance.to_dict() | {
            "intervals": side_by_side(overall, by_class) if self.sums.has_intervals else None,
            "confusion": {observed: dict(row) for observed, row in self.confusion.items()},
            "threshold": self.threshold,
            "log_loss": self.calibration and self.calibration.log_loss,
            "calibration_error": self.calibration and self.calibration.error,
            "overlap": self.overlap and self.overlap.to_dict(),
            "whole": self.whole and self.whole.to_dict(),
        }

    def differences_to_dict(self) -> Mapping[str, DifferenceJson] | None:
        if self.differences is None:
            return None
        return {key: difference.to_dict() for key, difference in self.differences.items()}

    def class_block(self) -> Block:
        scores = self.performance.by_class
        rows = [
            [
                letter,
                score_text("mcc", scores["mcc"][letter]),
                span_text("mcc", self._class_interval("mcc", letter)),
                percent(scores["precision"][letter]),
                percent(scores["recall"][letter]),
                *(f"{count:,}" for count in self.confusion[letter].values()),
            ]
            for letter in self.performance.classes
        ]
        header = ["observed", "MCC", "95% interval", "precision ×100", "recall ×100"]
        header += [f"as {letter}" for letter in self.confusion]
        if sum(map(len, self.confusion)) > _WIDEST_NAMES:  # classes that are words go by their rows' numbers
            numbers = {name: number for number, name in enumerate(self.confusion, 1)}
            header[5:] = [f"as {number}" for number in numbers.values()]
            rows = [[f"{numbers[name]} {name}", *cells] for name, *cells in rows]
        return Block(f"By class, and the confusion matrix of {self.predictor}", header, rows)

    @cached_property
    def _totals(self) -> Array:
        """A row of sums for each seed."""
        return np.asarray(self.sums.values.sum(axis=0))

    @cached_property
    def _class_sums(self) -> Mapping[str, GroupSums]:
        measures = self.test.measures
        return {
            measures.target.named(letter): measures.class_sums(self.sums, letter)
            for letter in self.test.classes
        }

    def _class_interval(self, name: str, letter: str) -> Interval | None:
        return Estimate(self._class_sums[letter], name).interval


@dataclass(frozen=True)
class ScoreTable:
    """Rows of one kind of target, test set by test set."""

    rows: Sequence[ScoreRow]

    @property
    def measures(self) -> Measures:
        return self.rows[0].test.measures

    @cached_property
    def main_score(self) -> str:
        """A binary prediction without scores has no AUPRC, and a constant one no correlation."""
        key = self.measures.target.measure
        is_defined = all(row.score(key) is not None for row in self.rows)
        return key if is_defined else self.measures.fallback_score

    @cached_property
    def by_test(self) -> Mapping[ScoredSet, Sequence[ScoreRow]]:
        return {test: list(rows) for test, rows in groupby(self.rows, lambda row: row.test)}

    def with_differences(self, by_row: Mapping[ScoreRow, Differences]) -> "ScoreTable":
        """Give some rows their differences, with Holm's correction over all of these for each score."""
        corrected = {row: dict(own) for row, own in by_row.items()}
        for key in self.rows[0].performance.overall:
            family = [own for own in corrected.values() if key in own]
            for own, difference in zip(family, holm_corrected([own[key] for own in family]), strict=True):
                own[key] = difference
        return ScoreTable([replace(row, differences=corrected.get(row)) for row in self.rows])

    def footnote(self) -> str:
        remarks = [scale_remark(self.rows[0].performance.overall), self.measures.footnote(self._thresholds())]
        if not all(row.sums.has_intervals for row in self.rows):
            remarks.append(TOO_FEW_GROUPS)
        return " ".join(filter(None, remarks))

    def methods(self, scope: Scope) -> list[str]:
        """Say how the scores on one of the test sets were made."""
        sentences = [self.measures.methods()]
        if any(row.sums.has_intervals for row in self.rows):
            sentences.append(bootstrap_sentence(scope))
            if any(row.values is not None for row in self.rows):
                sentences.append("Each score was resampled to first order, through its influence function.")
        if thresholds := self._thresholds():
            sentences.append(
                f"A {self.measures.target.unit} counted as positive from a score of {thresholds}."
            )
        if overlaps := [row.overlap for row in self.rows if row.overlap]:
            most_telling = max(overlaps, key=lambda one: (one.search is not None, one.dropped, one.ids))
            sentences += most_telling.methods()
        if any(row.whole for row in self.rows):
            sentences.append(
                "Test chains that were related to a fixed predictor's training chains were left out."
            )
        return sentences

    def _thresholds(self) -> str:
        """Name each predictor's threshold once, in order."""
        by_name = {row.predictor: f"{row.threshold:g}" for row in self.rows if row.threshold is not None}
        return " and ".join(by_name.values())


def differences(ours: GroupSums, theirs: GroupSums) -> Differences:
    """Subtract one predictor's scores from another's, as far as both are defined."""
    found = {key: Estimate(ours, key) - Estimate(theirs, key) for key in ours.by_seed if key != "base_rate"}
    return {key: difference for key, difference in found.items() if math.isfinite(difference.value)}
