"""The result of `rank`."""

from collections.abc import Mapping
from typing import Any

from ssp_encode._util.types import Array, Json
from ssp_encode.choices import METRICS
from ssp_encode.dataset.bootstrap import interval
from ssp_encode.dataset.states import STATES
from ssp_encode.encoders.encoder import Encoder
from ssp_encode.encoders.setting import Setting
from ssp_encode.metrics.any_table import named
from ssp_encode.ranking.exact import Grid, Scored
from ssp_encode.ranking.study import Study
from ssp_encode.ranking.verdict import judge
from ssp_encode.report.result import Recorded


class Ranking(Recorded):
    """The scores of every setting, and the one to use."""

    @property
    def recommended(self) -> Setting | None:
        """The ``(encoder, window)`` to use; None if no setting carries signal."""
        return Setting(**self._record["recommended"]) if self._record["signal"] else None

    def plot(self) -> Any:
        """Draw the score against the window, for each encoder."""
        from ssp_encode.ranking.figures import curves

        return curves(self._record)

    def _overview(self) -> Any:
        frame = self.to_frame()
        table = frame.pivot(index="encoder", columns="window", values=f"{self._record['metric']}_num")
        return table.loc[frame.encoder.unique()]


def tabulate(
    study: Study,
    grid: Grid,
    scored: Mapping[Encoder, Scored],
    replicates: Mapping[Encoder, Array] | None,
    protocol: Json,
) -> Ranking:
    """Name the scores, and judge them."""
    letters, rows, overall, positions = study.letters, [], {}, {}
    absent = dict.fromkeys(STATES[3] if study.states == 3 else ())
    for encoder, own in scored.items():
        width, widest = encoder.width(study.data), grid[encoder][-1]
        for at, window in enumerate(grid[encoder]):
            row: Json = {"encoder": encoder.name, "window": window, "features": window * width}
            row |= {metric: absent | named(own.scores[metric][at], letters) for metric in METRICS}
            row["heldout_interval"] = None
            if replicates:
                bounds = map(interval, replicates[encoder][:, at].T)
                row["heldout_interval"] = absent | dict(zip([*letters, "num"], bounds, strict=True))
                overall[Setting(encoder.name, window)] = replicates[encoder][:, at, -1]
            if own.positions is not None:
                positions[encoder.name, window] = own.positions[at, (widest - window) // 2 :][:window]
            rows.append(row)
    verdict = judge(rows, protocol["metric"], overall or None)
    shares = positions.get(Setting(**verdict["recommended"])) if verdict["signal"] else None
    return Ranking(
        {
            **study.data.account(study.states),
            **verdict,
            "results": rows,
            "positions": None if shares is None else dict(zip(letters, shares.T.tolist(), strict=True)),
            **protocol,
        }
    )
