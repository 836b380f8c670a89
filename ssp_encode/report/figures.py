"""Figures that several studies draw: the forest plot, and what is predicted along a sequence."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ssp_encode._util.types import Interval
from ssp_encode.report.chain_drawing import ChainPanel, Row, legend_entries, rows_of
from ssp_encode.report.style import (
    COLOURS,
    chosen_width,
    drawing,
    is_narrow,
    legend,
    shortened,
    text_scale,
)

_MOST_ROWS = 40
_AXIS_HEIGHT = 0.9  # inches

_SLIDE_WIDTH = 13.33  # inches
_LETTERS_PER_INCH = 12
_MARGIN_INCHES = 1.4
_FEWEST_PER_ROW = 60
_MOST_ROWS_OF_CHAINS = 4
_TITLE_HEIGHT = 20  # points


class ForestRow(NamedTuple):
    name: str
    value: float
    interval: Interval | None
    stands_out: bool = False
    is_tie: bool = False  # with the one that stands out


class Forest(NamedTuple):
    """Estimates from top to bottom. Those that stand out are solid, and ties half so."""

    estimates: Sequence[ForestRow]
    label: str
    scale: int
    line_at_zero: bool = False

    @property
    def height(self) -> float:
        """In inches."""
        return _AXIS_HEIGHT + self.rows_height

    @property
    def rows_height(self) -> float:
        names = [shortened(estimate.name) for estimate in self.estimates[:_MOST_ROWS]]
        lines = max((name.count("\n") for name in names), default=0)
        return (0.28 + 0.14 * lines) * len(names)

    def figure(self) -> Figure:
        with drawing(8, self.height) as figure:
            self.draw(figure.subplots())
        return figure

    def draw(self, axes: Any) -> None:
        shown = self.estimates[:_MOST_ROWS]
        for row, estimate in enumerate(shown):
            if estimate.interval is not None:
                axes.hlines(row, *(self.scale * end for end in estimate.interval), color=COLOURS[0])
            fill = COLOURS[0] if estimate.stands_out or estimate.is_tie else "white"
            half = {"fillstyle": "left", "markerfacecoloralt": "white"} if estimate.is_tie else {}
            axes.plot(self.scale * estimate.value, row, "o", color=COLOURS[0], markerfacecolor=fill, **half)
        if self.line_at_zero:
            axes.axvline(0, color="grey", linewidth=0.8)
        axes.set_yticks(range(len(shown)), [shortened(estimate.name) for estimate in shown])
        cut = (
            "" if len(shown) == len(self.estimates) else f"; the first {len(shown)} of {len(self.estimates)}"
        )
        axes.set(xlabel=shortened(self.label + cut), ylim=(len(shown) - 0.4, -0.6))
        axes.locator_params(axis="x", nbins=4 if is_narrow() else 8)
        axes.grid(axis="x", alpha=0.3)


def stacked(forests: Mapping[str, Forest]) -> Figure:
    """Draw forests below one another on one scale, each under its title."""
    heights = [forest.rows_height for forest in forests.values()]
    with drawing(8, _AXIS_HEIGHT + sum(heights) + 0.35 * len(heights)) as figure:
        every_axes = figure.subplots(len(heights), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
        for axes, (title, forest) in zip(every_axes, forests.items(), strict=True):
            forest.draw(axes)
            axes.set_title(shortened(title), loc="left", size="medium", weight="bold")
            axes.label_outer()
    return figure


def along_chains(panels: Sequence[ChainPanel]) -> Figure:
    """Draw chains below one another. They are wrapped into few rows, so that the figure fits on a slide."""
    width = chosen_width(_SLIDE_WIDTH)
    scale = text_scale(_SLIDE_WIDTH)
    most_letters = (width - scale * _MARGIN_INCHES) * _LETTERS_PER_INCH / scale
    most_rows = max(_MOST_ROWS_OF_CHAINS // len(panels), 1)
    longest = max(len(panel.sequence) for panel in panels)
    count = min(math.ceil(longest / min(2 * _FEWEST_PER_ROW, most_letters)), most_rows)
    per_row = max(10 * math.ceil(longest / count / 10), min(_FEWEST_PER_ROW, int(most_letters)))
    has_letters = per_row <= most_letters
    step = next(step for step in _round_numbers() if step >= 6 * per_row / most_letters)
    wrapped = [list(rows_of(panel, per_row, step, has_letters=has_letters)) for panel in panels]
    heights = [_TITLE_HEIGHT + sum(row.height for row in rows) for rows in wrapped]
    with drawing(_SLIDE_WIDTH, sum(heights) / 72 + 0.1 * len(panels)) as figure:
        every_axes = figure.subplots(len(panels), squeeze=False, height_ratios=heights)[:, 0]
        for axes, panel, rows, height in zip(every_axes, panels, wrapped, heights, strict=True):
            axes.set(xlim=(0, per_row), ylim=(height, 0))
            axes.set_axis_off()
            axes.text(0, 0, shortened(panel.name).replace("\n", " "), va="top", size="large", weight="bold")
            top = float(_TITLE_HEIGHT)
            for row in rows:
                _draw_row(axes, row, top)
                top += row.height
        if entries := legend_entries(panels):
            patches = [Patch(facecolor=colour, alpha=opacity) for _, colour, opacity in entries]
            legend(figure, patches, [name for name, _, _ in entries], below=True)
    return figure


def _round_numbers() -> Iterator[int]:
    return (digit * 10**power for power in range(1, 9) for digit in (1, 2, 5))


def _draw_row(axes: Any, row: Row, top: float) -> None:
    for shape in row.shapes:
        x, y = shape.points.T
        if shape.is_dashed_line:
            axes.plot(x, y + top, color=shape.colour, linestyle="dashed", linewidth=0.7)
        else:
            axes.fill(x, y + top, facecolor=shape.colour, alpha=shape.opacity, linewidth=0)
    for place, letter in enumerate(row.letters):
        axes.text(
            place + 0.5,
            top + row.letters_y,
            letter,
            ha="center",
            va="center",
            family="monospace",
            in_layout=False,
        )
    for label in row.ruler:
        axes.text(label.x, top + label.y, label.text, ha="center", va="center", size="small", color="#555555")
    scale_letters = max((len(label.text) for label in row.margin if label.is_small), default=0)
    for label in row.margin:
        axes.annotate(
            label.text if label.is_small else shortened(label.text),
            (0, top + label.y),
            (-3 if label.is_small else -8 - 4 * scale_letters, 0),
            textcoords="offset points",
            ha="right",
            va="center",
            size="x-small" if label.is_small else "medium",
        )
