"""The result of `score`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

import numpy as np

from ssp_encode._util.numbers import Interval, as_list, as_lists
from ssp_encode._util.types import Json
from ssp_encode._util.wording import counted
from ssp_encode.choices import LEVEL
from ssp_encode.dataset.bootstrap import REPLICATES
from ssp_encode.dataset.history import Skipped
from ssp_encode.dataset.scope import Scope
from ssp_encode.dataset.target import Target
from ssp_encode.evaluation.tally import Performance
from ssp_encode.report.blocks import Block, p_value, percent, span, with_interval
from ssp_encode.report.result import Captioned, Result, software

if TYPE_CHECKING:
    from pandas import DataFrame

SCORE_NAMES = {"q3": "Q3", "q8": "Q8", "sov94": "SOV'94", "sov99": "SOV'99", "sov_refine": "SOV_refine"}
SOV_WAYS = {"mean": "the mean over chains", "pooled": "pooled over segments"}


def measures_sentence(sov: str) -> str:
    """Say for a methods paragraph how the scores are averaged."""
    return f"Accuracy and Matthews coefficients are pooled over residues, and SOV is {SOV_WAYS[sov]}."


@dataclass(frozen=True)
class Intervals:
    """The 95% intervals of a `Performance`, under the same keys."""

    overall: Mapping[str, Interval | None]
    by_class: Mapping[str, Mapping[str, Interval | None]]

    def to_dict(self) -> Json:
        return as_lists(self.overall) | {name: as_lists(bounds) for name, bounds in self.by_class.items()}


@dataclass(frozen=True)
class Assessment:
    """How well one predictor did."""

    predictor: str
    performance: Performance
    intervals: Intervals | None  # None if all chains are related, so that nothing can be resampled
    confusion: Mapping[str, Mapping[str, int]]  # by the observed class, then by the predicted one

    def interval(self, key: str) -> Interval | None:
        return None if self.intervals is None else self.intervals.overall[key]

    def to_dict(self) -> Json:
        return self.performance.to_dict() | {
            "intervals": None if self.intervals is None else self.intervals.to_dict(),
            "confusion": {observed: dict(row) for observed, row in self.confusion.items()},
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
        return Block(f"By state, and the confusion matrix of {self.predictor}", header, rows)


@dataclass(frozen=True)
class Difference:
    """One predictor's score less another's, on the same chains."""

    value: float
    interval: Interval | None
    p_value: float

    @property
    def significant(self) -> bool:
        return self.p_value < LEVEL

    def to_dict(self) -> Json:
        return asdict(self) | {"interval": as_list(self.interval), "significant": self.significant}


@dataclass(frozen=True)
class Rival:
    """A second predictor, and how the first differs from it in each overall score."""

    assessment: Assessment
    differences: Mapping[str, Difference]


@dataclass(frozen=True)
class ChainScores:
    id: str
    residues: int
    overall: Mapping[str, float]


@dataclass(frozen=True, repr=False, eq=False)
class Scores(Result):
    """A predictor's scores. `to_frame` has one row per chain, and `plot` draws the confusion matrix."""

    title = "How good are the predictions?"

    scope: Scope
    target: Target
    assessment: Assessment
    rival: Rival | None
    per_chain: Sequence[ChainScores]
    skipped: Sequence[Skipped]
    sov: str
    seed: int

    @property
    def summary(self) -> str:
        key = self.target.measure
        ours = self.assessment
        if self.rival is None:
            accuracy = with_interval(ours.performance[key], ours.interval(key))
            average = "pooled" if self.sov == "pooled" else "mean over chains"
            return (
                f"{SCORE_NAMES[key]} is {accuracy} and SOV'99 is {percent(ours.performance['sov99'])} "
                f"({average}), on {self.scope}."
            )
        theirs = self.rival.assessment
        difference = self.rival.differences[key]
        return (
            f"{SCORE_NAMES[key]} is {percent(ours.performance[key])} for {ours.predictor} and "
            f"{percent(theirs.performance[key])} for {theirs.predictor}, on {self.scope}. "
            f"The difference is {'significant' if difference.significant else 'not significant'} "
            f"(p = {p_value(difference.p_value)}, paired permutation test)."
        )

    def to_dict(self) -> Json:
        rival = self.rival
        return {
            **self.assessment.to_dict(),
            **self.scope.to_dict(),
            "sov": self.sov,
            "seed": self.seed,
            "skipped": [asdict(chain) for chain in self.skipped],
            "predictors": [assessment.predictor for assessment in self._assessments()],
            "versus": None if rival is None else rival.assessment.to_dict(),
            "difference": None
            if rival is None
            else {key: gain.to_dict() for key, gain in rival.differences.items()},
            "per_chain": self._rows(),
            "summary": self.summary,
        }

    def blocks(self) -> Iterator[Block]:
        yield self._overall_block()
        for assessment in self._assessments():
            yield assessment.class_block()

    def details(self) -> Block:
        names = [SCORE_NAMES[key] for key in self.assessment.performance.overall]
        rows = [
            [chain.id, f"{chain.residues:,}", *map(percent, chain.overall.values())]
            for chain in self.per_chain
        ]
        return Block("By chain, ×100", ["chain", "residues", *names], rows)

    def figures(self) -> Iterator[Captioned]:
        from ssp_encode.evaluation.figures import confusion_matrix

        confusion = self.assessment.confusion
        counts = np.array([list(row.values()) for row in confusion.values()])
        caption = f"The confusion matrix of {self.assessment.predictor}, as shares of each observed state."
        yield Captioned(caption, confusion_matrix(counts, list(confusion)))

    def methods(self) -> str:
        sentences = [
            self.scope.methods(),
            measures_sentence(self.sov),
            f"The 95% intervals come from {REPLICATES:,} bootstrap samples of {self.scope.units}.",
        ]
        if self.rival:
            sentences.append(
                "The two predictors were compared by a two-sided paired permutation test over the same units."
            )
        if self.skipped:
            sentences.append(
                f"{counted(len(self.skipped), 'chain')} without a usable prediction were left out."
            )
        return " ".join([*sentences, software(self.seed, "numpy")])

    def left_out(self) -> list[str]:
        return [str(chain) for chain in self.skipped]

    def _assessments(self) -> list[Assessment]:
        return [self.assessment] if self.rival is None else [self.assessment, self.rival.assessment]

    def _overall_block(self) -> Block:
        ours = self.assessment
        rows = {key: [SCORE_NAMES[key], percent(value)] for key, value in ours.performance.overall.items()}
        if self.rival is None:
            header = ["", "score", "95% interval"]
            for key, row in rows.items():
                row.append(span(ours.interval(key)))
        else:
            theirs = self.rival.assessment
            header = ["", ours.predictor, theirs.predictor, "difference", "95% interval", "p"]
            for key, row in rows.items():
                gain = self.rival.differences[key]
                row += [
                    percent(theirs.performance[key]),
                    percent(gain.value),
                    span(gain.interval),
                    p_value(gain.p_value),
                ]
        footnote = f"SOV is {SOV_WAYS[self.sov]}."
        return Block(f"Scores ×100, on {self.scope}", header, list(rows.values()), footnote=footnote)

    def _rows(self) -> list[Json]:
        return [{"id": chain.id, "residues": chain.residues, **chain.overall} for chain in self.per_chain]

    def _overview(self) -> "DataFrame":
        import pandas as pd

        return pd.DataFrame(self.assessment.performance.by_class)
