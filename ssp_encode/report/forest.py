"""The forest plot: a row for each estimate, with its interval."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from ssp_encode._util.types import Interval
from ssp_encode.report.style import COLOURS, drawing, is_narrow, shortened

_MOST_ROWS = 40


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
