"""The result of `compare`."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode._util.messages import counted, some
from ssp_encode._util.types import Json
from ssp_encode.choices import ASSOCIATION_NAMES, ASSOREP_METHODS, CLASSIFIER_NAMES, LEVEL
from ssp_encode.report.blocks import Block, p_value, percent
from ssp_encode.report.result import Captioned, Result, methods_paragraph
from ssp_encode.tables.hypotheses import Friedman, average_ranks, friedman

if TYPE_CHECKING:
    from pandas import DataFrame

MEASURES = ("accuracy", "precision", "recall", "f1", "kappa")
_VERDICTS = ("win", "tie", "loss")
_DEFINITIONS = {
    "original": "the standardised columns",
    "assorep": "the whitened principal components of the columns' powers, mixed by their associations "
    "(Liang et al. 2025)",
    "assorep-wide": "AssoRep (Liang et al. 2025) with a choice of higher powers, half whitening "
    "or the plain columns",
    "powers": "the whitened principal components of the columns' powers",
    "af": "the columns' powers, mixed by their Pearson's correlations",
    "af+x": "the columns beside their powers, which were mixed by their Pearson's correlations",
    "cram-d": "the columns with the class counts among the 8 nearest training rows",
    "cram-c": "the columns with the class counts among the 8 nearest training rows, weighed by their ranks",
    "fs-mi": "the columns with the most mutual information",
    "fs-lr": "the columns with the largest weights in a logistic regression",
}


@dataclass(frozen=True)
class Outcome:
    """One method with one classifier on one table."""

    table: str
    method: str
    classifier: str
    measures: Mapping[str, Array]  # MEASURES, fold by fold
    heldout: float
    verdict: str | None = None  # against the baseline; None for the baseline itself

    @property
    def folds(self) -> int:
        return len(self.measures["accuracy"])

    def mean(self, measure: str) -> float:
        return float(self.measures[measure].mean())

    def deviation(self, measure: str) -> float:
        return float(self.measures[measure].std())

    def to_dict(self) -> Json:
        return {
            "table": self.table,
            "method": self.method,
            "classifier": self.classifier,
            **{measure: self.mean(measure) for measure in MEASURES},
            "std": {measure: self.deviation(measure) for measure in MEASURES},
            "heldout": self.heldout,
            "verdict": self.verdict,
            "folds": self.folds,
        }


@dataclass(frozen=True)
class MethodMeans:
    """One method with one classifier, over all tables."""

    method: str
    classifier: str
    means: Mapping[str, float]
    verdicts: Mapping[str, int] | None  # the number of tables with each verdict; None for the baseline

    @classmethod
    def of(cls, outcomes: Sequence[Outcome]) -> "MethodMeans":
        first = outcomes[0]
        means = {
            measure: float(np.mean([outcome.mean(measure) for outcome in outcomes])) for measure in MEASURES
        }
        counts = Counter(outcome.verdict for outcome in outcomes)
        verdicts = None if first.verdict is None else {verdict: counts[verdict] for verdict in _VERDICTS}
        return cls(first.method, first.classifier, means, verdicts)

    @property
    def record(self) -> str:
        """Wins, ties and losses, as in 38/65/6."""
        return "" if self.verdicts is None else "/".join(map(str, self.verdicts.values()))

    def to_dict(self) -> Json:
        verdicts = self.verdicts or dict.fromkeys(_VERDICTS)
        return {"method": self.method, "classifier": self.classifier, **self.means, **verdicts}


@dataclass(frozen=True)
class RankTest:
    """The methods' average ranks with one classifier, and whether they differ."""

    classifier: str
    ranks: Mapping[str, float]
    test: Friedman

    def to_dict(self) -> Json:
        return {"classifier": self.classifier, "ranks": dict(self.ranks), **self.test.to_dict()}

    def block(self) -> Block:
        statistic = f"{self.test.statistic:.3f}" if math.isfinite(self.test.statistic) else "infinite"
        footnote = (
            f"Friedman test: F is {statistic}, p = {p_value(self.test.p_value)}. "
            f"Nemenyi's critical difference is {self.test.critical_difference:.2f}."
        )
        cells = [f"{rank:.2f}" for rank in self.ranks.values()]
        return Block(
            f"Average ranks with {self.classifier}", list(self.ranks), [cells], labels=0, footnote=footnote
        )


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Result):
    """Cross-validated scores of representations of tables.

    `~ssp_encode.Result.plot` draws the critical-difference diagram, or with one table or one method the
    accuracies.
    """

    title = "Which representation?"

    outcomes: Sequence[Outcome]  # by table, then by method, then by classifier
    association: str
    seed: int

    @property
    def baseline(self) -> str:
        return self.outcomes[0].method

    @cached_property
    def method_means(self) -> list[MethodMeans]:
        groups = defaultdict(list)
        for outcome in self.outcomes:
            groups[outcome.method, outcome.classifier].append(outcome)
        return [MethodMeans.of(outcomes) for outcomes in groups.values()]

    @cached_property
    def rank_tests(self) -> list[RankTest]:
        """A test for each classifier, if there are several tables and several methods."""
        tables = self._distinct("table")
        methods = self._distinct("method")
        if min(len(tables), len(methods)) < 2:
            return []
        tests = []
        for classifier in self._distinct("classifier"):
            accuracies = [
                outcome.mean("accuracy") for outcome in self.outcomes if outcome.classifier == classifier
            ]
            ranks = average_ranks(np.reshape(accuracies, (len(tables), len(methods))))
            by_method = dict(zip(methods, ranks.tolist(), strict=True))
            tests.append(RankTest(classifier, by_method, friedman(ranks, len(tables))))
        return tests

    @property
    def summary(self) -> str:
        return " ".join(map(self._best_with, self._distinct("classifier")))

    def findings(self) -> Json:
        return {
            "results": [outcome.to_dict() for outcome in self.outcomes],
            "methods": [means.to_dict() for means in self.method_means],
            "friedman": [test.to_dict() for test in self.rank_tests],
            "baseline": self.baseline,
            "association": self.association,
            "seed": self.seed,
            "summary": self.summary,
        }

    def blocks(self) -> Iterator[Block]:
        if len(self._distinct("table")) > 1:
            rows = [
                [row.classifier, row.method, *map(percent, row.means.values()), row.record]
                for row in self.method_means
            ]
            header = ["classifier", "method", *MEASURES, "win/tie/loss"]
            yield Block("Means over the tables, ×100", header, rows, labels=2)
        for test in self.rank_tests:
            yield test.block()
        rows = [
            [
                outcome.table,
                outcome.classifier,
                outcome.method,
                *(
                    f"{percent(outcome.mean(name))} ±{percent(outcome.deviation(name)):>4}"
                    for name in MEASURES
                ),
                percent(outcome.heldout) if outcome.heldout > -1 else "<-100",
                outcome.verdict or "",
            ]
            for outcome in self.outcomes
        ]
        header = ["table", "classifier", "method", *MEASURES, "held-out", "t-test"]
        footnote = f"The paired t-test is against {self.baseline}."
        yield Block("Mean and deviation over folds, ×100", header, rows, labels=3, footnote=footnote)

    def figures(self) -> Iterator[Captioned]:
        from ssp_encode.tables import figures

        if self.rank_tests:
            diagrams = [
                figures.Ranks(test.classifier, test.ranks, test.test.critical_difference)
                for test in self.rank_tests
            ]
            caption = "Average ranks. A bar joins methods that Nemenyi's test does not tell apart."
            yield Captioned(caption, figures.critical_differences(diagrams))
        folds = defaultdict(list)
        for outcome in self.outcomes:
            folds[outcome.method].append(outcome.measures["accuracy"])
        lines = [
            f"{outcome.table}, {outcome.classifier}"
            for outcome in self.outcomes
            if outcome.method == self.baseline
        ]
        yield Captioned(
            "Accuracy, with the deviation over folds.",
            figures.accuracies(folds, lines),
            len(self.outcomes) == 1,
        )

    def methods(self) -> str:
        tables = self._distinct("table")
        folds = " or ".join(map(str, sorted(self._distinct("folds"))))
        methods = self._distinct("method")
        classifiers = (f"{CLASSIFIER_NAMES[name]} ({name})" for name in self._distinct("classifier"))
        sentences = [
            f"Representations of {counted(len(tables), 'table')} ({some(tables)}) were scored with "
            f"{some(classifiers, 10)}, by shuffled, stratified cross-validation in {folds} folds.",
            *(f"The representation {method} was {_DEFINITIONS[method]}." for method in methods),
        ]
        if set(methods) & set(ASSOREP_METHODS):
            sentences.append(f"Associations were measured by {ASSOCIATION_NAMES[self.association]}.")
        sentences += [
            "Scaling, the representation and its settings were fitted inside each training fold.",
            "Precision, recall and F1 are macro averages.",
            "The held-out score is the share of the variation that least squares explained in new rows.",
        ]
        if len(methods) > 1:
            sentences.append(
                f"Wins and losses against {self.baseline} are by a two-sided paired t-test at {LEVEL}."
            )
        if self.rank_tests:
            sentences.append(
                "Ranks were tested with Iman and Davenport's F and Nemenyi's critical difference "
                "(Demšar 2006)."
            )
        return methods_paragraph(sentences, self.seed, "numpy", "scikit-learn")

    def _distinct(self, attribute: str) -> list[Any]:
        return list(dict.fromkeys(getattr(outcome, attribute) for outcome in self.outcomes))

    def _best_with(self, classifier: str) -> str:
        """Name the best method for a classifier, and its record against the baseline."""
        rows = [row for row in self.method_means if row.classifier == classifier]
        baseline = rows[0]
        best = max(rows, key=lambda row: row.means["accuracy"])
        sentence = (
            f"With {CLASSIFIER_NAMES[classifier]}, {best.method} has the best mean accuracy on "
            f"{counted(len(self._distinct('table')), 'table')}, {percent(best.means['accuracy'])}"
        )
        if best is not baseline:
            sentence += (
                f", against {percent(baseline.means['accuracy'])} for {baseline.method} "
                f"(win/tie/loss {best.record} by paired t-test)"
            )
        return f"{sentence}."

    def _overview(self) -> "DataFrame":
        return self.to_frame().set_index(["table", "classifier", "method"])[[*MEASURES, "heldout", "verdict"]]
