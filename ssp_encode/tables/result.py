"""The result of `compare`."""

from collections import Counter
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from ssp_encode._util.types import Array, Json
from ssp_encode._util.wording import counted
from ssp_encode.choices import LEVEL
from ssp_encode.report.result import Result
from ssp_encode.tables.hypotheses import friedman, paired_verdict

MEASURES = ("accuracy", "precision", "recall", "f1", "kappa")


@dataclass(frozen=True)
class Outcome:
    """One method with one classifier on one table, fold by fold."""

    table: str
    method: str
    classifier: str
    measures: dict[str, Array]
    heldout: float
    settings: tuple[Json, ...]


@dataclass(frozen=True, repr=False)
class Comparison(Result):
    """Cross-validated scores of representations of tables."""

    _outcomes: tuple[Outcome, ...]
    _association: str
    _seed: int

    @property
    def summary(self) -> str:
        """Name the best method for each classifier, and its record against the baseline."""
        tables, baseline, sentences = len(self._names("table")), self._outcomes[0].method, []
        rows = self._means()
        for classifier in self._names("classifier"):
            own = {row["method"]: row for row in rows if row["classifier"] == classifier}
            best = max(own.values(), key=lambda row: row["accuracy"])
            sentence = (
                f"With {classifier}, {best['method']} has the best mean "
                f"accuracy on {counted(tables, 'table')}, "
                f"{100 * best['accuracy']:.1f}"
            )
            if best["method"] != baseline:
                sentence += (
                    f", against {100 * own[baseline]['accuracy']:.1f} for {baseline} "
                    f"(win/tie/loss {best['win']}/{best['tie']}/{best['loss']} by paired t-test)"
                )
            sentences.append(f"{sentence}.")
        return " ".join(sentences)

    def to_dict(self) -> Json:
        """Return every table's scores, each method's means, and the Friedman test for each classifier."""
        results = [
            {
                "table": outcome.table,
                "method": outcome.method,
                "classifier": outcome.classifier,
                **{name: float(folds.mean()) for name, folds in outcome.measures.items()},
                "std": {name: float(folds.std()) for name, folds in outcome.measures.items()},
                "heldout": outcome.heldout,
                "verdict": verdict,
                "folds": len(outcome.settings),
            }
            for outcome, verdict in zip(self._outcomes, self._verdicts(), strict=True)
        ]
        return {
            "results": results,
            "methods": self._means(),
            "friedman": self._friedman(),
            "baseline": self._outcomes[0].method,
            "association": self._association,
            "seed": self._seed,
            "summary": self.summary,
        }

    def plot(self) -> Any:
        """Draw the critical-difference diagram, or with one table or method the accuracies."""
        from ssp_encode.tables import figures as comparisons

        tests = self._friedman()
        return (
            comparisons.critical_differences(tests)
            if tests
            else comparisons.accuracies(self.to_dict()["results"])
        )

    def _overview(self) -> Any:
        return self.to_frame().set_index(["table", "classifier", "method"])[[*MEASURES, "heldout", "verdict"]]

    def _names(self, field: str) -> list[str]:
        return list(dict.fromkeys(getattr(outcome, field) for outcome in self._outcomes))

    def _verdicts(self) -> list[str | None]:
        baselines: dict[tuple[str, str], Outcome] = {}
        verdicts = []
        for outcome in self._outcomes:
            base = baselines.setdefault((outcome.table, outcome.classifier), outcome)
            pair = outcome.measures["accuracy"], base.measures["accuracy"]
            verdicts.append(None if base is outcome else paired_verdict(*pair))
        return verdicts

    def _means(self) -> list[Json]:
        groups: dict[tuple[str, str], list[tuple[Outcome, str | None]]] = {}
        for outcome, verdict in zip(self._outcomes, self._verdicts(), strict=True):
            groups.setdefault((outcome.method, outcome.classifier), []).append((outcome, verdict))
        rows = []
        for (method, classifier), members in groups.items():
            means = {name: float(np.mean([o.measures[name].mean() for o, _ in members])) for name in MEASURES}
            tally = Counter(verdict for _, verdict in members)
            record = {verdict: None if tally[None] else tally[verdict] for verdict in ("win", "tie", "loss")}
            rows.append({"method": method, "classifier": classifier, **means, **record})
        return rows

    def _friedman(self) -> list[Json]:
        from scipy.stats import rankdata

        tables, methods, tests = self._names("table"), self._names("method"), []
        for classifier in self._names("classifier") if min(len(tables), len(methods)) > 1 else []:
            scores = [o.measures["accuracy"].mean() for o in self._outcomes if o.classifier == classifier]
            ranks = rankdata(-np.reshape(scores, (len(tables), -1)).round(12), axis=1).mean(axis=0)
            test = friedman(ranks, len(tables))
            tests.append(
                {
                    "classifier": classifier,
                    "ranks": dict(zip(methods, ranks.tolist(), strict=True)),
                    **{key: value if np.isfinite(value) else None for key, value in asdict(test).items()},
                    "significant": test.p_value < LEVEL,
                }
            )
        return tests
