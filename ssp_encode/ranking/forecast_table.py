"""A ranking's forecasts and gains, as a table and as forest plots."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ssp_encode.encoders.setting import Setting
from ssp_encode.probe.forecast import Forecast
from ssp_encode.ranking.screen import SettingScores
from ssp_encode.ranking.verdict import Verdict
from ssp_encode.report.blocks import Block

if TYPE_CHECKING:
    from ssp_encode.report.forest import Forest


@dataclass(frozen=True)
class ForecastTable:
    """The settings that were probed."""

    rows: Sequence[SettingScores]
    verdict: Verdict
    baseline: Setting | None
    score_name: str
    training_residues: int

    def block(self) -> Block:
        header = ["encoder", "window ", "features", self.score_name, "95% interval"]
        title = f"Forecast of the mlp's {self.score_name} when trained on {self.training_residues:,} residues"
        if self.baseline is not None:
            header += ["gain", "95% interval", "p"]
            title += f", and the gain over {self.baseline}"
        rows = [
            [
                row.setting.encoder,
                f"{row.setting.window}{self.verdict.mark(row.setting)}",
                f"{row.features:,}",
                *forecast.cells(),
                *self._gain_cells(row),
            ]
            for row, forecast in self._best_first()
        ]
        return Block(title, header, rows, footnote=self.verdict.legend)

    def forecasts(self) -> "Forest":
        from ssp_encode.report.forest import Estimate, Forest

        estimates = [
            Estimate(
                str(row.setting),
                forecast.score,
                forecast.interval,
                stands_out=row.setting == self.verdict.recommended,
                is_tie=row.setting in self.verdict.ties,
            )
            for row, forecast in self._best_first()
        ]
        return Forest(estimates, f"forecast {self.score_name}")

    def gains(self) -> "Forest":
        from ssp_encode.report.forest import Estimate, Forest

        estimates = [
            Estimate(str(row.setting), row.gain.score, row.gain.interval, not row.gain.is_tie)
            for row, _ in self._best_first()
            if row.gain
        ]
        return Forest(estimates, f"gain in {self.score_name} over {self.baseline}", line_at_zero=True)

    def _best_first(self) -> list[tuple[SettingScores, Forecast]]:
        return sorted(
            ((row, row.forecast) for row in self.rows if row.forecast), key=lambda pair: -pair[1].score
        )

    def _gain_cells(self, row: SettingScores) -> list[str]:
        if row.gain is None:
            return []
        return ["baseline", "", ""] if row.setting == self.baseline else row.gain.cells()
