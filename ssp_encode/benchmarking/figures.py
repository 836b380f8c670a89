"""The figure of a benchmark."""

import math
from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure

from ssp_encode._util.types import Interval
from ssp_encode.evaluation.wording import IN_OWN_UNITS
from ssp_encode.report.style import drawing, legend, series, shortened

_BAND = 0.7  # the share of a test set's row that its predictors take up


def by_test_set(
    values: Mapping[tuple[str, str], tuple[float | None, Interval | None]],
    predictors: Sequence[str],
    key: str,
    label: str,
    *,
    line_at_zero: bool = False,
) -> Figure:
    """Draw a band for each test set, and in it each predictor's value with its interval.

    A predictor keeps its colour and its marker from one figure to the next.
    """
    scale = 1 if key in IN_OWN_UNITS else 100
    tests = list(dict.fromkeys(test for test, _ in values))
    shown = list(dict.fromkeys(name for name in predictors for test in tests if (test, name) in values))
    with drawing(8, 0.9 + len(tests) * (0.25 + 0.2 * len(shown))) as figure:
        axes = figure.subplots()
        marks = {}
        for (test, name), (value, bounds) in values.items():
            row = tests.index(test) + _BAND * ((shown.index(name) + 0.5) / len(shown) - 0.5)
            style = series(predictors.index(name), len(predictors))
            (marks[name],) = axes.plot(
                scale * (math.nan if value is None else value), row, linestyle="", **style
            )
            if bounds:
                axes.hlines(row, scale * bounds.low, scale * bounds.high, color=style["color"])
        for border in range(1, len(tests)):
            axes.axhline(border - 0.5, color="lightgrey", linewidth=0.6)
        if line_at_zero:
            axes.axvline(0, color="grey", linewidth=0.8)
        axes.set_yticks(range(len(tests)), list(map(shortened, tests)))
        axes.set(xlabel=label, ylim=(len(tests) - 0.5, -0.5))
        axes.tick_params(axis="y", length=0)
        axes.grid(axis="x", alpha=0.3)
        legend(figure, [marks[name] for name in shown], shown, below=True)
    return figure
