"""The result of `rank`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ssp_encode._util.types import Array, Json
from ssp_encode.choices import METRIC_NAMES
from ssp_encode.dataset.scope import Scope
from ssp_encode.dataset.target import Target
from ssp_encode.encoders.setting import Setting
from ssp_encode.evaluation.names import SCORE_NAMES
from ssp_encode.metrics.score import OVERALL, Score
from ssp_encode.ranking.baseline import gains_sentence
from ssp_encode.ranking.forecast_table import ForecastTable
from ssp_encode.ranking.procedure import Procedure
from ssp_encode.ranking.sampled import RUNS
from ssp_encode.ranking.screen import SettingScores
from ssp_encode.ranking.verdict import Verdict
from ssp_encode.report.blocks import Block, percent, span
from ssp_encode.report.result import Captioned, Result, software

if TYPE_CHECKING:
    from pandas import DataFrame

_FOREST_CAPTION = (
    " Below it, the probe's forecasts, which decide: solid if recommended, and half so for a tie."
)
_MOST_WINDOW_COLUMNS = 9  # with more, a table fits a terminal better with the windows down its side


@dataclass(frozen=True, repr=False, eq=False)
class Ranking(Result):
    """The scores of every setting, and the one to use.

    `to_frame` has one row per setting, and `~ssp_encode.Result.plot` draws the score against the window,
    above the forecasts; with a baseline, it draws the gains.
    """

    title = "Which encoder and window?"

    scope: Scope
    target: Target
    procedure: Procedure
    rows: Sequence[SettingScores]
    verdict: Verdict
    baseline: Setting | None

    @property
    def recommended(self) -> Setting | None:
        """The pair ``(encoder, window)`` to use; None if no setting carries signal."""
        return self.verdict.recommended

    @property
    def summary(self) -> str:
        if self.baseline is None:
            return self.verdict.summary
        return f"{self.verdict.summary} {gains_sentence(self.rows, self.baseline)}"

    def findings(self) -> Json:
        shares = self._positions()
        return {
            **self.scope.to_dict(),
            **self.verdict.to_dict(),
            "summary": self.summary,
            "measure": self.target.measure,
            "baseline": None if self.baseline is None else self.baseline.to_dict(),
            "results": [row.to_dict() for row in self.rows],
            "positions": None
            if shares is None
            else {letter: values.tolist() for letter, values in shares.items()},
            **self.procedure.to_dict(),
        }

    def blocks(self) -> Iterator[Block]:
        cells = {
            row.cell: percent(self.ranked_score(row).overall) + self.verdict.mark(row.setting)
            for row in self.rows
        }
        encoders, windows = self._axes()
        table = [[cells.get(Setting(encoder, window), "") for window in windows] for encoder in encoders]
        corner = "encoder \\ window"
        down: Sequence[object] = encoders
        across: Sequence[object] = windows
        if len(windows) > max(len(encoders), _MOST_WINDOW_COLUMNS):
            corner = "window"
            down, across = across, down
            table = [list(column) for column in zip(*table, strict=True)]
        header = [corner, *(f"{name} " for name in across)]  # the blank stands above the marks
        rows = [[str(name), *line] for name, line in zip(down, table, strict=True)]
        forecasts = self._forecasts()
        yield Block(self._table_title(), header, rows, footnote="" if forecasts else self.verdict.legend)
        if forecasts:
            yield forecasts.block()

    def details(self) -> Block:
        classes = self.rows[0].heldout.classes
        header = ["encoder", "window", "features", *METRIC_NAMES.values(), "95% interval"]
        header += [f"held-out {letter}" for letter in classes]
        rows = [
            [
                *map(str, row.setting),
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

        encoders, windows = self._axes()
        values = np.full((len(encoders), len(windows), 3), np.nan)
        for row in self.rows:
            score = self.ranked_score(row)
            place = encoders.index(row.cell.encoder), windows.index(row.cell.window)
            values[place] = [score.overall, *(score.interval or (None, None))]
        chosen = self._chosen()
        bands = ", with 95% intervals" if self.ranked_score(self.rows[0]).interval else ""
        label = f"{METRIC_NAMES[self.procedure.metric]} score ×100"
        forecasts = self._forecasts()
        if forecasts and self.baseline:
            caption = "Each setting's paired gain and its 95% interval, solid where that excludes zero."
            yield Captioned(caption, forecasts.gains().figure())
        below = _FOREST_CAPTION if forecasts else ""
        yield Captioned(
            f"The score against the window for each encoder{bands}.{below}",
            figures.curves(
                encoders,
                windows,
                100 * values,
                label,
                [chosen.cell] if chosen else [],
                [row.cell for row in self.rows if row.setting in self.verdict.ties],
                forecasts.forecasts() if forecasts else None,
            ),
        )
        yield Captioned(
            "The same curves as a heat map.", figures.heat_map(encoders, windows, 100 * values[:, :, 0])
        )
        if shares := self._positions():
            yield Captioned(
                "What each position of the recommended window adds to each class's R².",
                figures.positions(shares),
            )

    def methods(self) -> str:
        sentences = [self.scope.methods(), self.procedure.methods(self.scope, self.target)]
        if self.baseline is not None:
            sentences.append(
                f"Gains over {self.baseline} have paired bootstrap intervals, "
                "and uncorrected p-values from a two-sided permutation test over the same units."
            )
        return " ".join([*sentences, software(self.procedure.seed, "numpy")])

    def ranked_score(self, row: SettingScores) -> Score:
        """Return a setting's score under the metric that the table shows."""
        return row.scores[self.procedure.metric]

    def _axes(self) -> tuple[list[str], list[int]]:
        encoders = list(dict.fromkeys(row.cell.encoder for row in self.rows))
        return encoders, sorted({row.cell.window for row in self.rows})

    def _positions(self) -> Mapping[str, Array] | None:
        chosen = self._chosen()
        return None if chosen is None else chosen.positions

    def _chosen(self) -> SettingScores | None:
        return next((row for row in self.rows if row.setting == self.recommended), None)

    def _forecasts(self) -> ForecastTable | None:
        if self.procedure.probe == "none":
            return None
        return ForecastTable(
            self.rows,
            self.verdict,
            self.baseline,
            SCORE_NAMES[self.target.measure],
            self.procedure.probe_residues,
        )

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
        if self._forecasts() is None:
            frame[["encoder", "window"]] = [row.cell for row in self.rows]
            return frame.pivot(index="encoder", columns="window", values=column).loc[encoders]
        probed = frame.dropna(subset="forecast_score").sort_values("forecast_score", ascending=False)
        return probed.set_index(["encoder", "window"]).filter(regex=f"^(forecast|gain|{column})")
