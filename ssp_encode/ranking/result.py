"""The result of `rank`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode._util.messages import counted
from ssp_encode._util.types import Json
from ssp_encode.choices import METRIC_NAMES
from ssp_encode.dataset.overview import Scope
from ssp_encode.dataset.target import Target
from ssp_encode.encoders.windows import Setting
from ssp_encode.encoders.wording import encoder_definitions, encoder_title, how_to_train, setting_title
from ssp_encode.evaluation.wording import (
    SCORE_NAMES,
    SEEDS_TEST,
    STAR_LEGEND,
    TOO_FEW_GROUPS,
    bootstrap_sentence,
    difference_cells,
    estimate_cells,
    permutation_test,
    scale_of,
    score_label,
)
from ssp_encode.metrics.values import OVERALL, MetricValues
from ssp_encode.ranking.procedure import Procedure
from ssp_encode.ranking.recommendation import Recommendation
from ssp_encode.ranking.sampled import RUNS
from ssp_encode.ranking.setting_scores import SettingScores
from ssp_encode.ranking.shortlist import dropped_encoders, trial_methods
from ssp_encode.ranking.summary import (
    forecast_model,
    forecast_sentences,
    gains_sentence,
    metric_sentences,
    no_signal_in_proteins,
    no_signal_sentences,
    trial_sentences,
)
from ssp_encode.report.blocks import Block, percent, span
from ssp_encode.report.result import Captioned, Result, methods_paragraph
from ssp_encode.stats import COMPARED_SEEDS, Estimate

if TYPE_CHECKING:
    from pandas import DataFrame

    from ssp_encode.report.figures import Forest

_FOREST_CAPTION = "The forecasts with their 95% intervals: solid if recommended, and half so for a tie."
_SCREEN_REMARK = "This linear score finds each encoder's best windows. It does not compare encoders."
_MOST_SHOWN = 12
_MOST_WINDOW_COLUMNS = 9  # with more, a table fits a terminal better with the windows down its side


@dataclass(frozen=True, repr=False, eq=False)
class Ranking(Result):
    """The scores of every setting, and the one to use.

    ``to_frame`` has one row per setting, and `~ssp_encode.Result.plot` draws the score against the window,
    above the forecasts; with a baseline, it draws the gains.
    """

    title = "Which encoding?"

    scope: Scope
    target: Target
    procedure: Procedure
    rows: Sequence[SettingScores]
    recommendation: Recommendation | None  # None if no setting carries signal
    baseline: Setting | None = None
    constant: Estimate | None = None  # what a constant prediction scores on the probe's residues
    probe_residues: int = 0  # that each probe was trained on

    @property
    def recommended(self) -> Setting | None:
        """The pair ``(encoder, window)`` to use; None if no setting carries signal."""
        return self.recommendation.chosen.setting if self.recommendation else None

    @property
    def summary(self) -> str:
        return f"{self.answer} {how_to_train(self.recommended)}" if self.recommended else self.answer

    @property
    def answer(self) -> str:
        """The summary without the next step."""
        measure = self.target.measure
        if self.recommendation is None and self.target.per_protein:
            sentences = no_signal_in_proteins(self.rows, measure)
        elif self.recommendation is None:
            sentences = no_signal_sentences(self.rows, measure, self.constant)
        elif self.constant is None:
            sentences = metric_sentences(self.rows, self.recommendation, self.procedure.metric)
        else:
            sentences = forecast_sentences(
                self.rows, self.recommendation, self.target, self._base_rate, self.baseline
            )
        gains = [] if self.baseline is None else [gains_sentence(self.rows, self.baseline)]
        return " ".join([*sentences, *gains, *trial_sentences(self.rows)])

    def findings(self) -> Json:
        shares = self._positions()
        return {
            **self.scope.to_dict(),
            "recommended": None if self.recommended is None else self.recommended.to_dict(),
            "best": self.recommendation.best.setting.to_dict() if self.recommendation else None,
            "signal": self.recommendation is not None,
            "climbing": self.recommendation is not None and self.recommendation.is_climbing,
            "ties": [row.setting.to_dict() for row in self._ties],
            "summary": self.summary,
            "measure": self.target.measure,
            "baseline": None if self.baseline is None else self.baseline.to_dict(),
            "results": [row.to_dict() for row in self.rows],
            "models": [],
            "positions": None
            if shares is None
            else {letter: values.tolist() for letter, values in shares.items()},
            **self.procedure.to_dict(),
        }

    def blocks(self) -> Iterator[Block]:
        if self._forecasts:
            yield self._forecast_block()
        if not self.target.per_protein:
            yield self._screen_block()

    def _screen_block(self) -> Block:
        cells = {row.cell: percent(self.ranked_score(row).overall) + self._sign(row) for row in self.rows}
        encoders, windows = self._axes()
        table = [[cells.get(Setting(encoder, window), "") for window in windows] for encoder in encoders]
        corner = "encoder \\ window"
        down: Sequence[object] = list(map(encoder_title, encoders))
        across: Sequence[object] = windows
        if len(windows) > max(len(encoders), _MOST_WINDOW_COLUMNS):
            corner = "window"
            down, across = across, down
            table = [list(column) for column in zip(*table, strict=True)]
        header = [corner, *(f"{name} " for name in across)]  # the blank stands above the marks
        rows = [[str(name), *line] for name, line in zip(down, table, strict=True)]
        return Block(
            self._table_title(), header, rows, footnote=_SCREEN_REMARK if self._forecasts else self._legend
        )

    def details(self) -> Block:
        if self.target.per_protein:
            header = ["encoder", "features", f"forecast {score_label(self.target.measure)}", "95% interval"]
            probed = [(row, row.forecast) for row in self.rows if row.forecast]
            rows = [
                [encoder_title(row.setting.encoder), f"{row.features:,}", *estimate_cells(one)]
                for row, one in probed
            ]
            return Block("Every encoder", header, rows)
        classes = self.rows[0].heldout.classes
        header = ["encoder", "window", "features", *METRIC_NAMES.values(), "95% interval"]
        header += [f"held-out {letter}" for letter in classes]
        rows = [
            [
                encoder_title(row.setting.encoder),
                str(row.setting.window),
                f"{row.features:,}",
                *(percent(score.overall) for score in row.scores.values()),
                span(row.heldout.interval),
                *(percent(row.heldout.values[letter]) for letter in classes),
            ]
            for row in self.rows
        ]
        return Block("Every setting, ×100", header, rows)

    def figures(self) -> Iterator[Captioned]:
        from ssp_encode.ranking import figures

        if self.baseline:
            caption = (
                "Each setting's paired gain and its 95% interval, solid where its corrected p is below 0.05."
            )
            yield Captioned(caption, self._gains_forest(self.baseline).figure(), len(self.rows) == 1)
        encoders, _ = self._axes()
        if len(self.rows) > len(encoders):  # some encoder has several windows
            yield from self._window_figures()
        elif self._forecasts:
            yield Captioned(_FOREST_CAPTION, self._forecasts_forest().figure(), len(self._forecasts) == 1)
        else:
            caption = "Each setting's score: solid if recommended, and half so for a tie."
            yield Captioned(caption, self._scores_forest().figure(), len(self.rows) == 1)
        if (shares := self._positions()) and self.recommended and self.recommended.window > 1:
            yield Captioned(
                "What each position of the recommended window adds to each class's R².",
                figures.positions(shares),
            )

    def _window_figures(self) -> Iterator[Captioned]:
        from ssp_encode.ranking import figures

        encoders, windows = self._axes()
        values = np.full((len(encoders), len(windows), 3), np.nan)
        for row in self.rows:
            score = self.ranked_score(row)
            place = encoders.index(row.cell.encoder), windows.index(row.cell.window)
            values[place] = [score.overall, *(score.interval or (None, None))]
        chosen = self._chosen()
        bands = ", with 95% intervals" if self.ranked_score(self.rows[0]).interval else ""
        curves = f"linear score against the window for each encoder{bands}."
        forest = self._forecasts_forest() if len(self._forecasts) > 1 else None
        yield Captioned(
            f"{_FOREST_CAPTION} Below them is the {curves}" if forest else f"The {curves}",
            figures.curves(
                encoders,
                windows,
                100 * values,
                self._metric_label,
                [chosen.cell] if chosen else [],
                [row.cell for row in self.rows if row in self._ties],
                forest,
            ),
        )
        if len(encoders) > 1:
            heat_map = figures.heat_map(encoders, windows, 100 * values[:, :, 0])
            yield Captioned("The same curves as a heat map.", heat_map)

    def methods(self) -> str:
        sentences = [*self.data_sentences(), *self._ranking_sentences()]
        return methods_paragraph(sentences, self.procedure.seed, "numpy")

    def data_sentences(self) -> list[str]:
        """Describe the data and the encoders for a methods paragraph."""
        specs = (row.cell.encoder for row in self.rows)
        definitions = encoder_definitions(specs, has_windows=not self.target.per_protein)
        return [*self.scope.methods(), *self.scope.tracks, *definitions]

    def _ranking_sentences(self) -> list[str]:
        sentences = self.procedure.methods(self.scope, self.target)
        if dropped := dropped_encoders(self.rows):
            sentences.append(trial_methods(len(dropped)))
        if any(forecast.interval for _, forecast in self._forecasts) or self.rows[0].heldout.interval:
            sentences.append(bootstrap_sentence(self.scope))
        if self.baseline is not None:
            test = permutation_test(self.scope) if self.target.per_protein else SEEDS_TEST
            if not self.target.per_protein:
                sentences.append(f"Each forecast is the mean over {COMPARED_SEEDS} seeds.")
            sentences += [
                f"Gains over {setting_title(self.baseline)} were tested by {test}, "
                "with Holm's correction (Holm 1979).",
                "Only a significant gain could displace the baseline.",
            ]
        return sentences

    def ranked_score(self, row: SettingScores) -> MetricValues:
        """Return a setting's score under the metric that the table shows."""
        return row.scores[self.procedure.metric]

    def _axes(self) -> tuple[list[str], list[int]]:
        encoders = list(dict.fromkeys(row.cell.encoder for row in self.rows))
        return encoders, sorted({row.cell.window for row in self.rows})

    def _positions(self) -> Mapping[str, Array] | None:
        chosen = self._chosen()
        return None if chosen is None else chosen.positions

    def _chosen(self) -> SettingScores | None:
        return self.recommendation.chosen if self.recommendation else None

    @property
    def _base_rate(self) -> float | None:
        """What a guess scores, where the measure means little without it."""
        return self.constant.value if self.constant and self.target.measure == "auprc" else None

    @property
    def _ties(self) -> Sequence[SettingScores]:
        return self.recommendation.ties if self.recommendation else ()

    def _sign(self, row: SettingScores) -> str:
        """Return the sign that follows a setting in a table."""
        if row is self._chosen():
            return "*"
        return "~" if row in self._ties else " "

    @property
    def _legend(self) -> str:
        if self.recommendation is None:
            return ""
        return f"{STAR_LEGEND}, and ~ those that tie with it." if self._ties else f"{STAR_LEGEND}."

    @property
    def _forecasts(self) -> list[tuple[SettingScores, Estimate]]:
        """The settings that were probed, the best first."""
        probed = [(row, row.forecast) for row in self.rows if row.forecast]
        probed.sort(key=lambda pair: -pair[1].value)
        if not self.target.per_protein:
            return probed
        always = (self.recommended, self.baseline)  # layers times poolings are too many to show
        return [pair for place, pair in enumerate(probed) if place < _MOST_SHOWN or pair[0].setting in always]

    def _forecast_block(self) -> Block:
        score_name = SCORE_NAMES[self.target.measure]
        per_protein = self.target.per_protein
        header = ["encoder", *([] if per_protein else ["window "]), "features", score_name, "95% interval"]
        trained_on = counted(self.probe_residues, self.target.unit)
        score = f"{forecast_model(self.target)}'s {score_label(self.target.measure)}"
        title = f"Forecast of {score} when trained on {trained_on}"
        if per_protein and len(self._forecasts) < len(self.rows):
            title += f", for the best of {len(self.rows)} encoders"
        if self.baseline is not None:
            header += ["gain", "95% interval", "p (Holm)"]
            title += f", and the gain over {setting_title(self.baseline)}"
        rows = []
        for row, forecast in self._forecasts:
            cells = [encoder_title(row.setting.encoder), *([] if per_protein else [str(row.setting.window)])]
            cells[-1] += self._sign(row)
            cells += [f"{row.features:,}", *estimate_cells(forecast)]
            if row.gain:
                cells += ["baseline", "", ""] if row.setting == self.baseline else difference_cells(row.gain)
            rows.append(cells)
        has_intervals = all(forecast.interval for _, forecast in self._forecasts)
        return Block(
            title,
            header,
            rows,
            footnote=self._legend if has_intervals else f"{self._legend} {TOO_FEW_GROUPS}".strip(),
        )

    def _forecasts_forest(self) -> "Forest":
        from ssp_encode.report.figures import Forest, ForestRow

        rows = [
            ForestRow(
                setting_title(row.setting),
                forecast.value,
                forecast.interval,
                row is self._chosen(),
                row in self._ties,
            )
            for row, forecast in self._forecasts
        ]
        return Forest(rows, f"forecast {score_label(self.target.measure)}", scale_of(self.target.measure))

    def _scores_forest(self) -> "Forest":
        from ssp_encode.report.figures import Forest, ForestRow

        scores = {row: self.ranked_score(row) for row in self.rows}
        rows = [
            ForestRow(
                setting_title(row.setting),
                score.sortable,
                score.interval,
                row is self._chosen(),
                row in self._ties,
            )
            for row, score in scores.items()
        ]
        return Forest(sorted(rows, key=lambda row: -row.value), self._metric_label, 100)

    @property
    def _metric_label(self) -> str:
        return f"{METRIC_NAMES[self.procedure.metric]} score ×100"

    def _gains_forest(self, baseline: Setting) -> "Forest":
        from ssp_encode.report.figures import Forest, ForestRow

        rows = [
            ForestRow(setting_title(row.setting), row.gain.value, row.gain.interval, row.gain.is_significant)
            for row, _ in self._forecasts
            if row.gain
        ]
        label = f"gain in {score_label(self.target.measure)} over {setting_title(baseline)}"
        return Forest(rows, label, scale_of(self.target.measure), line_at_zero=True)

    def _table_title(self) -> str:
        procedure = self.procedure
        name = METRIC_NAMES[procedure.metric]
        title = f"{name[0].upper()}{name[1:]} score ×100, on {self.scope}"
        if procedure.sampled:
            title += f", mean of {RUNS} samples of {procedure.sampled:,}"
        if procedure.dcor_samples and procedure.metric == "crmss":
            title += f", distance correlations on {procedure.dcor_samples:,}"
        return title

    def _overview(self) -> "DataFrame":
        encoders, _ = self._axes()
        column = f"{self.procedure.metric}_{OVERALL}"
        frame = self.to_frame()
        if not self._forecasts:
            frame[["encoder", "window"]] = [row.cell for row in self.rows]
            return (
                frame.pivot(index="encoder", columns="window", values=column)
                .loc[encoders]
                .rename(index=encoder_title)
            )
        probed = frame.dropna(subset="forecast_score").sort_values("forecast_score", ascending=False)
        probed["encoder"] = probed["encoder"].map(encoder_title)
        return probed.set_index(["encoder", "window"]).filter(regex=f"^(forecast|gain|{column})")
