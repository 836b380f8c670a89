"""The figures of a ranking."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ssp_encode._util.arrays import Array
from ssp_encode.encoders.windows import Setting
from ssp_encode.encoders.wording import encoder_title
from ssp_encode.report.figures import Forest
from ssp_encode.report.style import drawing, is_narrow, legend, series, shaded_table

_MOST_TICKS = 22
_SEE_THROUGH: dict[str, Any] = {"linestyle": (0, (2, 3)), "markerfacecolor": "none", "markersize": 7}
_RINGS: dict[str, dict[str, Any]] = {
    "recommended": {"marker": "o", "markersize": 13, "markeredgewidth": 1.3, "color": "black"},
    "ties with it": {"marker": "s", "markersize": 10, "markeredgewidth": 0.7, "color": "dimgrey"},
}


def curves(
    encoders: Sequence[str],
    windows: Sequence[int],
    values: Array,
    label: str,
    recommended: Sequence[Setting],
    ties: Sequence[Setting],
    above: Forest | None,
) -> Figure:
    """Draw the score against the window, and ring the recommended setting and its ties.

    ``values`` is (encoders, windows, 3): the score and the two ends of its interval, each NaN if unknown.
    """
    scores = values[:, :, 0]
    heights = [4.2] if above is None else [above.height, 3.6]
    with drawing(8, sum(heights)) as figure:
        if above is None:
            axes = figure.subplots()
        else:
            rows = figure.add_gridspec(2, height_ratios=heights)
            above.draw(figure.add_subfigure(rows[0]).subplots())
            axes = figure.add_subfigure(rows[1]).subplots()
        lines = []
        for number in range(len(encoders)):
            tried = np.isfinite(scores[number])
            x = np.array(windows)[tried]
            score, low, high = values[number, tried].T
            covers_another = any(
                np.allclose(scores[number], earlier, equal_nan=True) for earlier in scores[:number]
            )
            style = series(number, len(encoders))
            lines += axes.plot(x, score, **style, **(_SEE_THROUGH if covers_another else {}))
            if len(x) == 1:
                axes.vlines(x, low, high, color=style["color"])
            elif not covers_another:
                axes.fill_between(x, low, high, color=style["color"], alpha=0.18, linewidth=0)
        names = list(map(encoder_title, encoders))
        for (name, ring), cells in zip(_RINGS.items(), (recommended, ties), strict=True):
            if cells:
                ringed = [scores[encoders.index(cell.encoder), windows.index(cell.window)] for cell in cells]
                x = np.array([cell.window for cell in cells])
                lines += axes.plot(x, ringed, linestyle="", markerfacecolor="none", **ring)
                names.append(name)
        axes.margins(0.06, 0.08)
        axes.set_xticks(windows[:: _tick_step(windows)])
        axes.set(xlabel="window", ylabel=label)
        axes.grid(axis="y", alpha=0.3)
        legend(axes.figure, lines, names)
    return figure


def heat_map(encoders: Sequence[str], windows: Sequence[int], scores: Array) -> Figure:
    """Draw (encoders, windows) scores as a shaded table."""
    labels = ["" if place % _tick_step(windows) else window for place, window in enumerate(windows)]
    with drawing(8, 1.1 + 0.38 * len(encoders)) as figure:
        axes = figure.subplots()
        image = shaded_table(axes, scores, list(map(encoder_title, encoders)), labels, "cividis")
        figure.colorbar(image, label="score ×100", aspect=12)
        axes.set_xlabel("window")
    return figure


def positions(shares: Mapping[str, Array]) -> Figure:
    """Draw each window position's part of each class's R²."""
    with drawing(8, 3.4) as figure:
        axes = figure.subplots()
        lines = []
        for number, values in enumerate(shares.values()):
            offsets = np.arange(len(values)) - len(values) // 2
            lines += axes.plot(offsets, 100 * values, **series(number, len(shares)), markersize=4)
        axes.axhline(0, color="grey", linewidth=0.6)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.set(xlabel="offset from the residue", ylabel="part of R² ×100")
        legend(figure, lines, list(shares))
    return figure


def _tick_step(windows: Sequence[int]) -> int:
    return 1 + len(windows) * (2 if is_narrow() else 1) // _MOST_TICKS
