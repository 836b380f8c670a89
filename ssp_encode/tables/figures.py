"""The figures of a comparison."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from ssp_encode._util.arrays import Array
from ssp_encode.report.style import COLOURS, drawing, is_narrow, legend, series, shortened

_BAR_SPACING = 0.4


class Ranks(NamedTuple):
    """The methods' average ranks with one classifier."""

    classifier: str
    by_method: Mapping[str, float]
    critical_difference: float


def cliques(ranks: Sequence[float], difference: float) -> list[tuple[int, int]]:
    """Return the first and last of each largest run of sorted ranks that lie within the critical difference.

    >>> cliques([1.0, 1.5, 2.4, 4.0], 1.0)
    [(0, 1), (1, 2)]
    """
    reach = [max(last for last, rank in enumerate(ranks) if rank - start <= difference) for start in ranks]
    return [(first, last) for first, last in enumerate(reach) if last > first and last not in reach[:first]]


def critical_differences(diagrams: Sequence[Ranks]) -> Figure:
    """Draw Demšar's diagram for each classifier; the best method is on the left."""
    rows = math.ceil(len(diagrams[0].by_method) / 2)
    with drawing(8, (1.5 + 0.32 * rows) * len(diagrams)) as figure:
        for axes, diagram in zip(figure.subplots(len(diagrams), squeeze=False)[:, 0], diagrams, strict=True):
            _draw_ranks(axes, diagram, rows)
    return figure


def _draw_ranks(axes: Any, diagram: Ranks, rows: int) -> None:
    """The better half of the methods are named on the left, in so many rows, and the others on the right."""
    methods = sorted(diagram.by_method, key=diagram.by_method.__getitem__)
    ranks = [diagram.by_method[method] for method in methods]
    count = len(methods)
    margin = 0.06 * count
    bars = cliques(ranks, diagram.critical_difference)
    below_bars = _BAR_SPACING * len(bars)
    for place, (method, rank) in enumerate(zip(methods, ranks, strict=True)):
        on_left = place < rows
        depth = below_bars + 1 + min(place, count - 1 - place)
        side = 1 - margin if on_left else count + margin
        axes.plot([rank, rank, side], [0, -depth, -depth], color=COLOURS[0], linewidth=1, clip_on=False)
        axes.text(side, -depth, f" {method} ({rank:.2f}) ", ha="right" if on_left else "left", va="center")
    for level, (first, last) in enumerate(bars, 1):
        heights = [-_BAR_SPACING * level] * 2
        axes.plot([ranks[first], ranks[last]], heights, color="black", linewidth=3.5, solid_capstyle="round")
    room = (14 if is_narrow() else 5) * margin
    axes.set(xlim=(1 - room, count + room), ylim=(-below_bars - rows - 0.5, 0))
    axes.set(xticks=range(1, count + 1), yticks=[])
    axes.xaxis.tick_top()
    axes.spines[:].set_visible(False)
    axes.spines["top"].set(visible=True, bounds=(1, count))
    title = f"Average rank with {diagram.classifier} (critical difference {diagram.critical_difference:.2f})"
    axes.set_title(title, fontsize="medium")


def accuracies(folds: Mapping[str, Sequence[Array]], lines: Sequence[str]) -> Figure:
    """Draw each method's accuracy. ``folds`` holds, by method, the accuracies of the folds for each line."""
    methods = len(folds)
    height = max(1 + (0.15 + 0.1 * methods) * len(lines), 0.8 + 0.25 * methods)
    with drawing(8, height) as figure:
        axes = figure.subplots()
        marks = []
        for number, by_line in enumerate(folds.values()):
            means = [100 * values.mean() for values in by_line]
            deviations = [100 * values.std() for values in by_line]
            places = np.arange(len(lines)) + 0.7 * ((number + 0.5) / methods - 0.5)
            style: dict[str, Any] = {"linestyle": "", "elinewidth": 1, **series(number, methods)}
            marks.append(axes.errorbar(means, places, xerr=deviations, **style))
        axes.set_yticks(range(len(lines)), map(shortened, lines))
        axes.set(xlabel="accuracy ×100", ylim=(len(lines) - 0.5, -0.5))
        axes.grid(axis="x", alpha=0.3)
        legend(figure, marks, list(folds))
    return figure
