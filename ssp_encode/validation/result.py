"""The result of `validate`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ssp_encode._util.types import Array, Json
from ssp_encode._util.wording import counted
from ssp_encode.choices import METRIC_NAMES, METRICS
from ssp_encode.encoders.setting import Setting
from ssp_encode.evaluation.tally import Measures
from ssp_encode.ranking.verdict import setting_of
from ssp_encode.report.result import Recorded


class Validation(Recorded):
    """Each setting's metrics beside the accuracy of a predictor trained on it."""

    def plot(self) -> Any:
        """Draw each metric against the accuracy."""
        from ssp_encode.validation.figures import metrics_against_accuracy

        return metrics_against_accuracy(self._record)

    def _overview(self) -> Any:
        columns = [f"{self._record['metric']}_num", f"q{self._record['states']}", "sov99"]
        return self.to_frame().set_index(["encoder", "window"])[columns]


def conclude(
    ranking: Json,
    tallies: Mapping[Setting, Array],
    measures: Measures,
    marked_test: tuple[Json, Array] | None,
    conditions: Json,
) -> Validation:
    """Set what training gave beside what the ranking foretold."""
    accuracy, letters = f"q{measures.states}", measures.letters(next(iter(tallies.values())))
    rows = [
        {key: row[key] for key in ("encoder", "window", "features")}
        | measures.named(tallies[setting_of(row)], letters)
        | {metric: row[metric] for metric in METRICS}
        for row in ranking["results"]
        if setting_of(row) in tallies
    ]
    spearman = {
        metric: {
            **{
                letter: _spearman([(row[metric].get(letter), row["mcc"][letter]) for row in rows])
                for letter in letters
            },
            "num": _spearman([(row[metric]["num"], row[accuracy]) for row in rows]),
        }
        for metric in METRICS
    }
    chosen = next((row for row in rows if setting_of(row)._asdict() == ranking["recommended"]), None)
    best = max(rows, key=lambda row: (row[accuracy], row is chosen))
    record = {
        **{key: value for key, value in ranking.items() if key not in ("positions", "ties", "climbing")},
        **conditions,
        "results": rows,
        "spearman": spearman,
        "best": setting_of(best)._asdict(),
        "regret": chosen and best[accuracy] - chosen[accuracy],
        "marked_test": marked_test and {**marked_test[0], **measures.named(marked_test[1], letters)},
    }
    return Validation({**record, "summary": _summary(record, chosen, best)})


def _spearman(pairs: Sequence[tuple[float | None, float | None]]) -> float | None:
    from scipy.stats import rankdata

    values = np.array(pairs, dtype=float).round(9)  # settings that tie must not be told apart by rounding
    if len(values) < 3 or not np.isfinite(values).all() or not np.ptp(values, axis=0).all():
        return None
    return float(np.corrcoef(rankdata(values, axis=0).T)[0, 1])


def _summary(record: Json, chosen: Json | None, best: Json) -> str:
    key, metric = f"q{record['states']}", record["metric"]
    name, rho = key.upper(), record["spearman"][metric]["num"]
    if chosen is None:
        text = (
            f"The ranking found no signal; the best {name} is {100 * best[key]:.1f}, for {setting_of(best)}."
        )
    else:
        text = (
            f"The ranking recommends {setting_of(chosen)}, "
            f"on which {record['model']} reaches a {name} of {100 * chosen[key]:.1f}"
        )
        text += (
            ": the best of those trained."
            if chosen is best
            else f", {100 * record['regret']:.2f} below the best, {setting_of(best)}."
        )
    if rho is not None:
        settings = counted(len(record["results"]), "setting")
        text += (
            f" Over {settings}, Spearman's ρ between the {METRIC_NAMES[metric]} "
            f"score and {name} is {rho:.3f}."
        )
    if test := record["marked_test"]:
        text += (
            f" On the {counted(test['chains'], 'untouched test chain')}, "
            f"the recommended setting's {name} is {100 * test[key]:.1f}."
        )
    return text
