"""The result of `score`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

import numpy as np

from ssp_encode._util.numbers import Interval, as_list, as_lists
from ssp_encode._util.types import Array, Json
from ssp_encode._util.wording import counted
from ssp_encode.choices import LEVEL
from ssp_encode.dataset.bootstrap import REPLICATES
from ssp_encode.dataset.history import Skipped
from ssp_encode.dataset.scope import Scope
from ssp_encode.dataset.target import STRUCTURE, Target
from ssp_encode.evaluation.measures import Performance, nested_if_taken
from ssp_encode.evaluation.names import SCORE_NAMES, beside_base_rate, score_text, span_text
from ssp_encode.report.blocks import Block, p_value, percent, span
from ssp_encode.report.result import Captioned, Result, software

if TYPE_CHECKING:
    from pandas import DataFrame

SOV_WAYS = {"mean": "the mean over chains", "pooled": "pooled over segments"}


def measures_sentence(kind: str, sov: str) -> str:
    """Say for a methods paragraph how the scores are averaged."""
    if kind == STRUCTURE:
        return (
            "Accuracy and Matthews coefficients are pooled over residues, and SOV (Rost et al. 1994; "
            f"Zemla et al. 1999; Liu and Wang 2018) is {SOV_WAYS[sov]}."
        )
    return f"Scores are pooled over residues{', and AUPRC is the average precision' * (kind == 'binary')}."


@dataclass(frozen=True)
class Intervals:
    """The 95% intervals of a `Performance`, under the same keys."""

    overall: Mapping[str, Interval | None]
    by_class: Mapping[str, Mapping[str, Interval | None]]

    def to_dict(self) -> Json:
        by_class = {name: as_lists(bounds) for name, bounds in self.by_class.items()}
        return nested_if_taken(as_lists(self.overall), by_class)


@dataclass(frozen=True)
class Assessment:
    """How well one predictor did."""

    predictor: str
    performance: Performance
    intervals: Intervals | None  # None if all chains are related, so that nothing can be resampled
    confusion: Mapping[str, Mapping[str, int]]  # by the observed class, then by the predicted one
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
    overall: Mapping[str, float | None]


@dataclass(frozen=True, repr=False, eq=False)
class Scores(Result):
    """A predictor's scores.

    `to_frame` has one row per chain. `plot` draws the confusion matrix, a binary prediction's curves, or real
    predictions against the observed values.
    """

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
        ours = self.assessment
        key = self._main_score()
        if self.rival is None:
            bounds = f" (95% interval {span_text(key, ours.interval(key))})" if ours.interval(key) else ""
            score = score_text(key, ours.performance[key]) + bounds
            name = SCORE_NAMES[key]
            return f"{name[0].upper()}{name[1:]} is {score}{self._second_score(key)}, on {self.scope}."
        theirs = self.rival.assessment
        difference = self.rival.differences[key]
        return (
            f"{SCORE_NAMES[key]} is {score_text(key, ours.performance[key])} for {ours.predictor} and "
            f"{score_text(key, theirs.performance[key])} for {theirs.predictor}, on {self.scope}. "
            f"The difference is {'significant' if difference.significant else 'not significant'} "
            f"(p = {p_value(difference.p_value)}, paired permutation test)."
        )

    def findings(self) -> Json:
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
        for assessment in self._assessments() if self.target.classes else ():
            yield assessment.class_block()

    def details(self) -> Block:
        names = [SCORE_NAMES[key] for key in self.assessment.performance.overall]
        rows = [
            [chain.id, f"{chain.residues:,}", *(score_text(*score) for score in chain.overall.items())]
            for chain in self.per_chain
        ]
        return Block("By chain, ×100", ["chain", "residues", *names], rows)

    def figures(self) -> Iterator[Captioned]:
        from ssp_encode.evaluation.figures import confusion_matrix, curves, predicted_against_observed

        drawn = [one for one in self._assessments() if one.values is not None]
        values = {one.predictor: np.asarray(one.values) for one in drawn}
        observed = np.asarray(drawn[0].observed if drawn else ())
        if self.target.is_real:
            caption = "Predicted against observed values. On the line they are equal."
            yield Captioned(caption, predicted_against_observed(observed, values))
            return
        if drawn and np.ptp(observed):
            yield Captioned("The ROC curve and the precision-recall curve.", curves(observed == 1, values))
        confusion = self.assessment.confusion
        counts = np.array([list(row.values()) for row in confusion.values()])
        caption = f"The confusion matrix of {self.assessment.predictor}, as shares of each observed class."
        yield Captioned(caption, confusion_matrix(counts, list(confusion)))

    def methods(self) -> str:
        sentences = [
            self.scope.methods(),
            measures_sentence(self.target.kind, self.sov),
            f"The 95% intervals come from {REPLICATES:,} bootstrap samples of {self.scope.units}.",
        ]
        if self.assessment.values is not None:
            sentences.append("Areas and correlations were resampled to first order, through their influence.")
        if self.assessment.threshold is not None:
            sentences.append(f"A residue counted as positive from a score of {self.assessment.threshold:g}.")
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

    def _main_score(self) -> str:
        """A binary prediction without scores has no AUPRC, and a constant one no correlation."""
        key = self.target.measure
        if all(one.performance.overall[key] is not None for one in self._assessments()):
            return key
        return "rmse" if self.target.is_real else "mcc"

    def _second_score(self, first: str) -> str:
        scores = self.assessment.performance.overall
        if self.target.is_structure:
            average = "pooled" if self.sov == "pooled" else "mean over chains"
            return f" and SOV'99 is {percent(scores['sov99'])} ({average})"
        key = {"auprc": "auroc", "macro_f1": "accuracy", "spearman": "rmse", "mcc": "f1", "rmse": "mae"}[
            first
        ]
        base_rate = f"{beside_base_rate(self.scope.base_rate)}," if first == "auprc" else ""
        return f"{base_rate} and {SCORE_NAMES[key]} is {score_text(key, scores[key])}"

    def _footnote(self) -> str:
        if self.target.is_structure:
            return f"SOV is {SOV_WAYS[self.sov]}."
        if self.target.is_real:
            return "RMSE and MAE are in the target's own units, and not ×100."
        thresholds = [f"{one.threshold:g}" for one in self._assessments() if one.threshold is not None]
        return f"F1 and MCC call a residue positive from {' and '.join(thresholds)}." if thresholds else ""

    def _assessments(self) -> list[Assessment]:
        return [self.assessment] if self.rival is None else [self.assessment, self.rival.assessment]

    def _overall_block(self) -> Block:
        ours = self.assessment
        rows = {
            key: [SCORE_NAMES[key], score_text(key, value)] for key, value in ours.performance.overall.items()
        }
        if self.rival is None:
            header = ["", "score", "95% interval"]
            for key, row in rows.items():
                row.append(span_text(key, ours.interval(key)))
        else:
            theirs = self.rival.assessment
            header = ["", ours.predictor, theirs.predictor, "difference", "95% interval", "p"]
            for key, row in rows.items():
                row.append(score_text(key, theirs.performance.overall[key]))
                if gain := self.rival.differences.get(key):
                    row += [score_text(key, gain.value), span_text(key, gain.interval), p_value(gain.p_value)]
                else:
                    row += [""] * 3
        return Block(f"Scores ×100, on {self.scope}", header, list(rows.values()), footnote=self._footnote())

    def _rows(self) -> list[Json]:
        return [{"id": chain.id, "residues": chain.residues, **chain.overall} for chain in self.per_chain]

    def _overview(self) -> "DataFrame":
        import pandas as pd

        performance = self.assessment.performance
        return pd.DataFrame(performance.by_class if self.target.is_structure else [performance.overall])
