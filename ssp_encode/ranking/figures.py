"""Figures of a ranking."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ssp_encode._util.types import Array, Json
from ssp_encode.choices import METRIC_NAMES
from ssp_encode.report.style import drawing, legend, series, shaded_table


def _grid(record: Json) -> tuple[list[str], list[int], Array]:
    """Return the encoders, the windows, and for each pair the score and its two bounds, ×100."""
    rows, metric = record["results"], record["metric"]
    encoders, windows = (
        list(dict.fromkeys(row["encoder"] for row in rows)),
        sorted({row["window"] for row in rows}),
    )
    values = np.full((len(encoders), len(windows), 3), np.nan)
    for row in rows:
        bounds = metric == "heldout" and row["heldout_interval"] and row["heldout_interval"]["num"]
        values[encoders.index(row["encoder"]), windows.index(row["window"])] = [
            row[metric]["num"],
            *(bounds or (None, None)),
        ]
    return encoders, windows, 100 * values


def curves(record: Json) -> Figure:
    """Draw the score against the window, and ring the recommended setting."""
    encoders, windows, values = _grid(record)
    with drawing(8, 4.2) as figure:
        axes, lines = figure.subplots(), []
        for number, own in enumerate(values):
            tried = np.isfinite(own[:, 0])
            x, (score, low, high) = np.array(windows)[tried], own[tried].T
            hidden = any(np.allclose(own[:, 0], other[:, 0], equal_nan=True) for other in values[:number])
            look = (
                {"linestyle": (0, (2, 3)), "markerfacecolor": "none", "markersize": 8}
                if hidden
                else {"markersize": 5}
            )
            lines += axes.plot(x, score, **series(number), **look)
            if len(x) == 1:
                axes.vlines(x, low, high, color=series(number)["color"])
            elif not hidden:
                axes.fill_between(x, low, high, color=series(number)["color"], alpha=0.18, linewidth=0)
        if chosen := record["recommended"]:
            height = values[encoders.index(chosen["encoder"]), windows.index(chosen["window"]), 0]
            lines += axes.plot(
                chosen["window"], height, "o", markersize=14, markerfacecolor="none", color="black"
            )
        axes.set_xticks(windows[:: 1 + len(windows) // 22])
        axes.set(xlabel="window", ylabel=f"{METRIC_NAMES[record['metric']]} score ×100")
        axes.grid(axis="y", alpha=0.3)
        legend(figure, lines, [*encoders, "recommended"][: len(lines)])
    return figure


def heat_map(record: Json) -> Figure:
    encoders, windows, values = _grid(record)
    with drawing(8, 1.1 + 0.38 * len(encoders)) as figure:
        axes = figure.subplots()
        labels = [window if at % (1 + len(windows) // 22) == 0 else "" for at, window in enumerate(windows)]
        figure.colorbar(
            shaded_table(axes, values[:, :, 0], encoders, labels, "cividis"), label="score ×100", aspect=12
        )
        axes.set_xlabel("window")
    return figure


def positions(record: Json) -> Figure:
    """Draw each window position's part of each class's R², for the recommended setting."""
    with drawing(8, 3.4) as figure:
        axes, lines = figure.subplots(), []
        for number, shares in enumerate(record["positions"].values()):
            lines += axes.plot(
                np.arange(len(shares)) - len(shares) // 2,
                100 * np.array(shares),
                **series(number),
                markersize=4,
            )
        axes.axhline(0, color="grey", linewidth=0.6)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.set(xlabel="offset from the residue", ylabel="part of R² ×100")
        legend(figure, lines, list(record["positions"]))
    return figure
