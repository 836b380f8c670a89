"""Figures of representations compared on tables."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from ssp_encode._util.types import Json
from ssp_encode.report.style import COLOURS, drawing, legend, series


def cliques(ranks: Sequence[float], difference: float) -> list[tuple[int, int]]:
    """Return the first and last of each largest run of sorted ranks that lie within the critical difference.

    >>> cliques([1.0, 1.5, 2.4, 4.0], 1.0)
    [(0, 1), (1, 2)]
    """
    reach = [max(last for last, rank in enumerate(ranks) if rank - own <= difference) for own in ranks]
    return [(first, last) for first, last in enumerate(reach) if last > first and last not in reach[:first]]


def critical_differences(tests: Sequence[Json]) -> Figure:
    """Draw Demšar's diagram for each classifier; the best method is on the left."""
    count = len(tests[0]["ranks"])
    half = (count + 1) // 2
    with drawing(8, (1.5 + 0.32 * half) * len(tests)) as figure:
        for axes, test in zip(figure.subplots(len(tests), squeeze=False)[:, 0], tests, strict=True):
            ranked, margin = sorted(test["ranks"].items(), key=lambda item: item[1]), 0.06 * count
            bars = cliques([rank for _, rank in ranked], test["critical_difference"])
            for at, (method, rank) in enumerate(ranked):
                depth, side = (
                    0.4 * len(bars) + 1 + min(at, count - 1 - at),
                    1 - margin if at < half else count + margin,
                )
                axes.plot(
                    [rank, rank, side], [0, -depth, -depth], color=COLOURS[0], linewidth=1, clip_on=False
                )
                axes.text(
                    side, -depth, f" {method} ({rank:.2f}) ", ha="right" if at < half else "left", va="center"
                )
            for level, (first, last) in enumerate(bars, 1):
                axes.plot(
                    [ranked[first][1], ranked[last][1]],
                    [-0.4 * level] * 2,
                    color="black",
                    linewidth=3.5,
                    solid_capstyle="round",
                )
            axes.set(
                xlim=(1 - 5 * margin, count + 5 * margin),
                ylim=(-0.4 * len(bars) - half - 0.5, 0),
                xticks=range(1, count + 1),
                yticks=[],
            )
            axes.xaxis.tick_top()
            axes.spines[:].set_visible(False)
            axes.spines["top"].set(visible=True, bounds=(1, count))
            title = (
                f"Average rank with {test['classifier']} (critical difference "
                f"{test['critical_difference']:.2f})"
            )
            axes.set_title(title, fontsize="medium")
    return figure


def accuracies(results: Sequence[Json]) -> Figure:
    """Draw each method's accuracy on each table with each classifier."""
    methods = list(dict.fromkeys(row["method"] for row in results))
    lines = list(dict.fromkeys((row["table"], row["classifier"]) for row in results))
    with drawing(8, max(1 + (0.15 + 0.1 * len(methods)) * len(lines), 0.8 + 0.25 * len(methods))) as figure:
        axes, marks = figure.subplots(), []
        for number, method in enumerate(methods):
            mean, spread = (
                100
                * np.array(
                    [(row["accuracy"], row["std"]["accuracy"]) for row in results if row["method"] == method]
                ).T
            )
            places = np.arange(len(lines)) + 0.7 * ((number + 0.5) / len(methods) - 0.5)
            marks.append(
                axes.errorbar(
                    mean, places, xerr=spread, linestyle="", markersize=5, elinewidth=1, **series(number)
                )
            )
        axes.set_yticks(range(len(lines)), [f"{table}, {classifier}" for table, classifier in lines])
        axes.set(xlabel="accuracy ×100", ylim=(len(lines) - 0.5, -0.5))
        axes.grid(axis="x", alpha=0.3)
        legend(figure, marks, methods)
    return figure
