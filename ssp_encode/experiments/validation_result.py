"""The result of `validate`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode._util.messages import counted
from ssp_encode._util.types import Interval, Json, as_list
from ssp_encode.choices import METRIC_NAMES, METRICS, MODEL_MEANINGS
from ssp_encode.dataset.overview import Scope
from ssp_encode.encoders.wording import encoder_title, setting_title
from ssp_encode.evaluation.leakage import Overlap, overlap_block
from ssp_encode.evaluation.measures import SOV_KEYS, Measures, Performance
from ssp_encode.evaluation.table import ScoredSet, ScoreRow
from ssp_encode.evaluation.wording import (
    SCORE_NAMES,
    STAR_LEGEND,
    a_score,
    beside_base_rate,
    bootstrap_sentence,
    points_text,
    scale_of,
    scale_remark,
    score_label,
    score_text,
    span_text,
)
from ssp_encode.metrics.values import OVERALL, MetricValues
from ssp_encode.predictors.description import network_sentence
from ssp_encode.ranking.result import Ranking
from ssp_encode.ranking.setting_scores import SettingScores, forecast_dict
from ssp_encode.report.blocks import Block, percent
from ssp_encode.report.result import Captioned, Result, methods_paragraph

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True)
class Seconds:
    ranking: float
    training: float

    @property
    def speed_up(self) -> float:
        return self.training / self.ranking


@dataclass(frozen=True)
class ForecastError:
    """How far the forecasts lie from the trained accuracies."""

    offset: float  # the mean of forecast less accuracy
    mean_absolute: float
    after_offset: float  # the mean absolute error once the offset is taken out

    @classmethod
    def of(cls, errors: Array) -> "ForecastError":
        offset = float(errors.mean())
        return cls(offset, float(np.abs(errors).mean()), float(np.abs(errors - offset).mean()))

    def sentence(self, measure: str) -> str:
        side = "high" if self.offset > 0 else "low"
        return (
            f"The forecasts run {points_text(measure, abs(self.offset))} {side}, "
            f"and beyond that are off by {points_text(measure, self.after_offset)} on average."
        )


@dataclass(frozen=True, repr=False, eq=False)
class Validation(Result):
    """Each setting's forecast and metrics beside the accuracy of a predictor that was trained on it."""

    title = "Does training agree with the ranking?"

    ranking: Ranking
    trained: Mapping[SettingScores, ScoreRow]  # what the ranking found for a setting, and what training gave
    epochs: Sequence[int]  # of each training
    model: str
    protocol: str
    folds: int | None  # None if there is a test set
    sov: str
    seconds: Seconds
    marked_test: ScoreRow | None  # the recommended setting on the chains that the data marks as test

    @property
    def measures(self) -> Measures:
        return self._scored_on.measures

    @property
    def test(self) -> Scope | None:
        """The test set; None under cross-validation."""
        return None if self.folds else self._scored_on.scope

    @property
    def measure(self) -> str:
        """The key of the accuracy."""
        return self.measures.target.measure

    @property
    def chosen(self) -> SettingScores | None:
        """The setting that the ranking recommends."""
        return next((row for row in self.trained if row.setting == self.ranking.recommended), None)

    @property
    def best(self) -> SettingScores:
        """The setting that trained best; on a tie, the recommended one."""
        return max(
            self.trained, key=lambda row: (self._accuracy(row), row.setting == self.ranking.recommended)
        )

    @property
    def regret(self) -> float | None:
        return None if self.chosen is None else self._accuracy(self.best) - self._accuracy(self.chosen)

    @cached_property
    def spearman(self) -> dict[str, MetricValues]:
        """Each metric's rank correlation: per class with Matthews' coefficient, overall with the accuracy.

        The forecast's comes last. It has only an overall value.
        """
        reached = {
            letter: [scores.performance.by_class["mcc"][letter] for scores in self.trained.values()]
            for letter in self._classes
        }
        reached[OVERALL] = [self._accuracy(row) for row in self.trained]
        correlations = {
            metric: MetricValues(
                {
                    key: _spearman([row.scores[metric].values.get(key) for row in self.trained], values)
                    for key, values in reached.items()
                }
            )
            for metric in METRICS
        }
        if self._forecasts:
            overall = _spearman(self._forecasts, reached[OVERALL])
            correlations["forecast"] = MetricValues({OVERALL: overall}).listing(self._classes)
        return correlations

    @property
    def forecast_error(self) -> ForecastError | None:
        if not self._forecasts:
            return None
        return ForecastError.of(np.subtract(self._forecasts, [self._accuracy(row) for row in self.trained]))

    @property
    def summary(self) -> str:
        name = SCORE_NAMES[self.measure]
        metric = self.ranking.procedure.metric
        predicted = "forecast" if self._forecasts else f"{METRIC_NAMES[metric]} score"
        sentences = [self._outcome(), *(self._overlap.sentences(self.measure) if self._overlap else [])]
        if (rho := self.spearman["forecast" if self._forecasts else metric].overall) is not None:
            sentences.append(
                f"Over {counted(len(self.trained), 'setting')}, "
                f"Spearman's ρ between the {predicted} and {name} is {rho:.2f}."
            )
        if error := self.forecast_error:
            sentences.append(error.sentence(self.measure))
        if untouched := self.marked_test:
            sentences.append(
                f"On the {counted(untouched.test.scope.chains, 'untouched test chain')}, "
                f"the recommended setting's {name} is {self._text(untouched.score(self.measure))}."
            )
            sentences += untouched.overlap.sentences(self.measure) if untouched.overlap else []
        return " ".join(sentences)

    def findings(self) -> Json:
        chosen = self.chosen
        marked_test = None
        if row := self.marked_test:
            overlap = row.overlap and row.overlap.to_dict()
            marked_test = {**row.test.scope.to_dict(), **row.performance.to_dict(), "overlap": overlap}
        return {
            **self.ranking.scope.to_dict(),
            "recommended": None if chosen is None else chosen.setting.to_dict(),
            "best": self.best.setting.to_dict(),
            "signal": chosen is not None,
            "summary": self.summary,
            "measure": self.measure,
            "results": [self._setting_dict(row) for row in self.trained],
            **self.ranking.procedure.to_dict(),
            "model": self.model,
            "protocol": self.protocol,
            "folds": self.folds,
            "test": None if self.test is None else self.test.to_dict(),
            "overlap": self._overlap and self._overlap.to_dict(),
            "sov": self.sov,
            "seconds": asdict(self.seconds) | {"speed_up": self.seconds.speed_up},
            "spearman": {metric: dict(score.values) for metric, score in self.spearman.items()},
            "forecast_error": None if self.forecast_error is None else asdict(self.forecast_error),
            "regret": self.regret,
            "marked_test": marked_test,
        }

    def blocks(self) -> Iterator[Block]:
        yield self._settings_block()
        if any(rho.overall is not None for rho in self.spearman.values()):
            yield self._agreement_block()
        if untouched := self.marked_test:
            cells = self._cells(untouched.performance)
            title = f"The recommended setting on the test set, {untouched.test.scope}"
            yield Block(title, list(cells), [list(cells.values())], labels=0)
        overlaps = [
            ([setting_title(row.setting)], self._accuracy(row), scores.overlap)
            for row, scores in self.trained.items()
            if scores.overlap
        ]
        if self._overlap and not self._overlap.ids:  # every row would say the same
            overlaps = [(["the test set"], self._accuracy(self.chosen or self.best), self._overlap)]
        if untouched and untouched.overlap:
            overlaps.append((["the marked test set"], untouched.performance[self.measure], untouched.overlap))
        if overlaps:
            yield overlap_block(overlaps, self.measure, "")
        seconds = self.seconds
        times = [f"{seconds.ranking:,.2f} s", f"{seconds.training:,.1f} s", f"{seconds.speed_up:,.0f}×"]
        yield Block("Time saved", ["ranking", "training", "speed-up"], [times], labels=0)

    def figures(self) -> Iterator[Captioned]:
        from ssp_encode.experiments.figures import Panel, Point, validation_figure

        panels = [
            Panel(
                name=f"{METRIC_NAMES[metric]} ×100",
                scores=100 * np.array([row.scores[metric].overall for row in self.trained], float),
                rho=self.spearman[metric].overall,
            )
            for metric in reversed(METRICS)
            if self.best.scores[metric].overall is not None
        ]
        if self._forecasts:
            forecasts = scale_of(self.measure) * np.array(self._forecasts)
            panels.insert(0, Panel("forecast", forecasts, self.spearman["forecast"].overall))
        points = [Point(row.setting, scores.estimate(self.measure)) for row, scores in self.trained.items()]
        yield Captioned(
            "The trained predictor's score, with 95% intervals, against what could have predicted it. "
            "A point is a setting, and a ring marks the recommended one.",
            validation_figure(points, panels, score_label(self.measure), self.ranking.recommended),
            len(points) == 1,
        )

    def methods(self) -> str:
        scope = self.ranking.scope
        procedure = self.ranking.procedure
        overlap = self._overlap or (self.marked_test and self.marked_test.overlap)
        design = (
            f"tested on {self.test}"
            if self.test
            else f"scored by {self.folds}-fold cross-validation over {scope.groups_in_words}"
        )
        sentences = [
            *self.ranking.data_sentences(),
            *procedure.methods(scope, self.ranking.target),
            "MDM, CR-MSS and WCRM are the correlation metrics of Armano and Tamponi.",
            f"As a check, each of {counted(len(self.trained), 'setting')} was trained and {design}.",
            network_sentence(self.model, self.epochs, self.ranking.target),
            *(overlap.methods() if overlap else []),
            self.measures.methods([self._shown_sov]),
            bootstrap_sentence(self.test or scope),
        ]
        if self.folds and self.measures.has_areas_or_correlations:
            sentences.append("Areas and correlations are means over the folds.")
        return methods_paragraph(sentences, procedure.seed, "numpy", "torch")

    @property
    def _shown_sov(self) -> str:
        return "sov94" if self.protocol == "paper" else "sov99"

    @property
    def _overlap(self) -> Overlap | None:
        """That of the test set, with the scores of the setting that the summary names."""
        return self.trained[self.chosen or self.best].overlap

    @property
    def _scored_on(self) -> ScoredSet:
        return next(iter(self.trained.values())).test

    @property
    def _classes(self) -> list[str]:
        return self.trained[self.best].performance.classes

    @property
    def _forecasts(self) -> list[float]:
        """One for each setting, or none without the probe."""
        return [row.forecast.value for row in self.trained if row.forecast]

    def _accuracy(self, row: SettingScores) -> float:
        """A constant prediction has no correlation, which counts as 0."""
        return self.trained[row].score(self.measure) or 0.0

    def _text(self, accuracy: float | None) -> str:
        return score_text(self.measure, accuracy)

    def _interval(self, row: SettingScores) -> Interval | None:
        return self.trained[row].estimate(self.measure).interval

    def _setting_dict(self, row: SettingScores) -> Json:
        scores = self.trained[row]
        without = scores.overlap and scores.overlap.without
        return {
            **row.setting.to_dict(),
            "features": row.features,
            "forecast": forecast_dict(row.forecast),
            **scores.performance.to_dict(),
            "interval": as_list(self._interval(row)),
            "without_overlap": without and without.to_dict(),
            **row.metrics_dict(),
        }

    def _outcome(self) -> str:
        name = SCORE_NAMES[self.measure]
        best = setting_title(self.best.setting)
        if self.chosen is None or self.regret is None:
            accuracy = self._text(self._accuracy(self.best))
            return f"The ranking found no signal; the best {name} is {accuracy}, for {best}."
        start = (
            f"The ranking recommends {setting_title(self.chosen.setting)}. "
            f"On it the {self.model}, {MODEL_MEANINGS[self.model]}, reaches {a_score(self.measure)} "
            f"of {self._text(self._accuracy(self.chosen))}"
            f"{beside_base_rate(self.trained[self.chosen].performance.overall.get('base_rate'))}"
        )
        if self.chosen is self.best:
            return f"{start}: the best of those trained."
        return f"{start}, which is {points_text(self.measure, self.regret)} below the best, for {best}."

    def _cells(self, performance: Performance) -> dict[str, str]:
        """Return the scores that a table shows, by their headings: the accuracies, one SOV, and Matthews."""
        cells = {
            SCORE_NAMES[key]: score_text(key, value)
            for key, value in performance.overall.items()
            if key == self._shown_sov or key not in SOV_KEYS
        }
        if not self.measures.is_shown_by_class:
            return cells
        return cells | {
            f"MCC {letter}": score_text("mcc", value) for letter, value in performance.by_class["mcc"].items()
        }

    def _agreement_block(self) -> Block:
        by_class = ", and of each class's score with its MCC" if self._classes else ""
        return Block(
            f"Spearman's ρ of each score with the trained {SCORE_NAMES[self.measure]}{by_class}",
            ["score", "overall", *self._classes],
            [
                [
                    METRIC_NAMES.get(metric, metric),
                    *(score_text("spearman", rho.values[key]) for key in (OVERALL, *self._classes)),
                ]
                for metric, rho in reversed(self.spearman.items())
            ],
        )

    def _settings_block(self) -> Block:
        design = f"tested on {self.test}" if self.test else f"in {self.folds} folds of {self.ranking.scope}"
        header = [
            "encoder",
            "window ",
            *(["forecast"] if self._forecasts else []),
            *self._cells(self.trained[self.best].performance),
            f"95% interval of {SCORE_NAMES[self.measure]}",
            f"{METRIC_NAMES[self.ranking.procedure.metric]} ×100",
        ]
        rows = [
            [
                encoder_title(row.setting.encoder),
                f"{row.setting.window}{'*' if row.setting == self.ranking.recommended else ' '}",
                *([self._text(row.forecast.value)] if row.forecast else []),
                *self._cells(self.trained[row].performance).values(),
                span_text(self.measure, self._interval(row)),
                percent(self.ranking.ranked_score(row).overall),
            ]
            for row in self.trained
        ]
        keys = [
            *self.trained[self.best].performance.overall,
            *(["mcc"] if self.measures.is_shown_by_class else []),
        ]
        remarks = [f"{STAR_LEGEND}.", scale_remark(keys), self.measures.footnote("")]
        return Block(f"The {self.model}, {design}", header, rows, footnote=" ".join(filter(None, remarks)))

    def _overview(self) -> "DataFrame":
        columns = [
            f"{self.ranking.procedure.metric}_{OVERALL}",
            self.measure,
            *{"sov99"} & self.trained[self.best].performance.overall.keys(),
        ]
        if self._forecasts:
            columns.insert(1, "forecast_score")
        return self.to_frame().set_index(["encoder", "window"])[columns].rename(index=encoder_title, level=0)


def _spearman(predicted: Sequence[float | None], reached: Sequence[float | None]) -> float | None:
    """Return None for fewer than three settings, an undefined score, or scores that are all equal."""
    from scipy.stats import spearmanr

    # Rounding errors must not tell equal scores apart.
    values = np.array([predicted, reached], float).round(9)
    if len(predicted) < 3 or not np.isfinite(values).all() or not np.ptp(values, axis=1).all():
        return None
    return float(spearmanr(*values).statistic)
