"""Figures that several studies draw: the forest plot, and what is predicted along a sequence."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ssp_encode._util.arrays import Array
from ssp_encode._util.types import Interval
from ssp_encode.report.style import COLOURS, drawing, is_narrow, legend, palette, shortened

_MOST_ROWS = 40

_LETTERS_PER_INCH = 14
_NAMED_CLASSES = {
    "HEC": {"helix": "#D55E00", "strand": "#0072B2", "coil": "#BBBBBB"},
    "01": {"0": "#BBBBBB", "1": "#D55E00"},
}


class ForestRow(NamedTuple):
    name: str
    value: float
    interval: Interval | None
    stands_out: bool = False
    is_tie: bool = False  # with the one that stands out


class Forest(NamedTuple):
    """Estimates from top to bottom, drawn ×100. Those that stand out are solid, and ties half so."""

    estimates: Sequence[ForestRow]
    label: str
    line_at_zero: bool = False

    @property
    def height(self) -> float:
        """In inches."""
        names = [shortened(estimate.name) for estimate in self.estimates[:_MOST_ROWS]]
        lines = max((name.count("\n") for name in names), default=0)
        return 0.9 + (0.28 + 0.14 * lines) * len(names)

    def figure(self) -> Figure:
        with drawing(8, self.height) as figure:
            self.draw(figure.subplots())
        return figure

    def draw(self, axes: Any) -> None:
        shown = self.estimates[:_MOST_ROWS]
        for row, estimate in enumerate(shown):
            if estimate.interval is not None:
                axes.hlines(row, 100 * estimate.interval.low, 100 * estimate.interval.high, color=COLOURS[0])
            fill = COLOURS[0] if estimate.stands_out or estimate.is_tie else "white"
            half = {"fillstyle": "left", "markerfacecoloralt": "white"} if estimate.is_tie else {}
            axes.plot(100 * estimate.value, row, "o", color=COLOURS[0], markerfacecolor=fill, **half)
        if self.line_at_zero:
            axes.axvline(0, color="grey", linewidth=0.8)
        axes.set_yticks(range(len(shown)), [shortened(estimate.name) for estimate in shown])
        cut = (
            "" if len(shown) == len(self.estimates) else f"; the first {len(shown)} of {len(self.estimates)}"
        )
        axes.set(xlabel=shortened(self.label + cut), ylim=(len(shown) - 0.4, -0.6))
        axes.locator_params(axis="x", nbins=4 if is_narrow() else 8)
        axes.grid(axis="x", alpha=0.3)


class ChainPanel(NamedTuple):
    """One chain. With classes, ``heights`` are the probabilities of those that are called."""

    name: str
    sequence: str
    heights: Array
    called: Array | None = None  # class numbers


def along_chains(panels: Sequence[ChainPanel], classes: str) -> Figure:
    """Draw a panel for each chain: a band of its classes above their confidence, or its real values."""
    colours = _NAMED_CLASSES.get(classes) or dict(zip(classes, palette(len(classes)), strict=True))
    with drawing(9, 0.3 + 1.9 * len(panels)) as figure:
        for axes, panel in zip(figure.subplots(len(panels), squeeze=False)[:, 0], panels, strict=True):
            _draw(axes, panel, list(colours.values()))
        if classes:
            legend(figure, [Patch(color=colour) for colour in colours.values()], list(colours))
    return figure


def _draw(axes: Any, panel: ChainPanel, colours: list[str]) -> None:
    length = len(panel.sequence)
    edges = np.arange(length + 1) + 0.5
    if panel.called is None:
        axes.stairs(panel.heights, edges, baseline=None, color=palette(1)[0])
        axes.set_ylabel("predicted")
    else:
        for number, colour in enumerate(colours):
            heights = np.where(panel.called == number, panel.heights, 0)
            axes.stairs(heights, edges, fill=True, color=colour, alpha=0.55, linewidth=0)
        band = {"cmap": ListedColormap(colours), "vmin": 0, "vmax": len(colours) - 1}
        axes.pcolormesh(edges, [1.07, 1.2], panel.called[None], **band)
        axes.set(ylabel="confidence", ylim=(0, 1.2), yticks=[0, 0.5, 1])
    axes.set(xlim=edges[[0, -1]], xlabel="position")
    axes.set_title(shortened(panel.name), loc="left")
    axes.xaxis.get_major_locator().set_params(integer=True)
    if length <= _LETTERS_PER_INCH * (axes.figure.get_figwidth() - 1.5):
        letters = axes.secondary_xaxis("top")
        letters.set_xticks(range(1, length + 1), list(panel.sequence), family="monospace", size=7)
        letters.tick_params(length=0)
        letters.spines[:].set_visible(False)
