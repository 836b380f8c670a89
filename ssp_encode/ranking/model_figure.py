"""The figure of a comparison of language models: the score against the depth, and against the cost."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ssp_encode.evaluation.wording import scale_of
from ssp_encode.ranking.model_scores import PROTEINS
from ssp_encode.report.style import drawing, is_narrow, legend, series, shortened
from ssp_encode.stats import Estimate

_TIME_TICKS = {
    count * seconds: f"{count} {unit}"
    for unit, seconds, counts in (
        ("s", 1, (1, 3, 10)),
        ("min", 60, (1, 3, 10)),
        ("h", 3600, (1, 3, 10, 30, 100, 300)),
    )
    for count in counts
}
_MOST_TICKS = 6
_TIME_MARGIN = 2.5  # the axis reaches so many times beyond the points, so it holds a tick or two


class CostPoint(NamedTuple):
    name: str
    seconds: float
    forecast: Estimate
    is_recommended: bool


def depth_and_cost(
    lines: Mapping[str, Sequence[tuple[int, float]]],
    samples: Mapping[int, Sequence[CostPoint]],
    other: tuple[str, float] | None,
    label: str,
    unit: str,
) -> Figure:
    """Draw a line of (layer, score) for each SPEC, and beside it the models against their cost.

    ``samples`` goes by each sample's number of chains. Where either is empty, its panel is left out.
    ``other`` is the best setting without a language model, with its score.
    """
    count = bool(lines) + bool(samples)
    with drawing(9, 3.7 * count if is_narrow() else 4) as figure:
        panels = figure.subplots(*((count, 1) if is_narrow() else (1, count)), squeeze=False).ravel()
        styles = {name: series(number, len(lines)) for number, name in enumerate(lines)}
        handles = []
        for name, points in lines.items():
            handles += panels[0].plot(*np.array(points).T, **styles[name], markersize=3.5)
        names = list(lines)
        if other:
            handles.append(panels[0].axhline(other[1], color="grey", linestyle="--", linewidth=1))
            names.append(other[0])
        if lines:
            panels[0].xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
            panels[0].set_xlabel("layer")
        if samples:
            _draw_costs(panels[-1], samples, styles, unit)
        more_handles, more_names = panels[-1].get_legend_handles_labels()
        for axes in panels:
            axes.set_ylabel(label)
            axes.grid(axis="y", alpha=0.3)
        legend(figure, handles + more_handles, names + more_names, below=True)
    return figure


def _draw_costs(
    axes: Any, samples: Mapping[int, Sequence[CostPoint]], styles: Mapping[str, Any], unit: str
) -> None:
    """Draw the first sample, which has every model, and the last one. The first is then hollow."""
    first, last = min(samples), max(samples)
    for chains in dict.fromkeys([first, last]):
        points = samples[chains]
        shift = 1.08 if chains != first else 1  # so that two intervals of one model do not cover each other
        seconds = [shift * point.seconds for point in points]
        scale = scale_of(points[0].forecast.key)
        scores = [scale * point.forecast.value for point in points]
        axes.plot(seconds, scores, color="grey", linewidth=0.8, linestyle="-" if chains == last else ":")
        fill = {} if chains == last else {"markerfacecolor": "white"}
        axes.plot([], [], "o", color="grey", **fill, label=f"on {chains:,} {unit}")
        for point, x, y in zip(points, seconds, scores, strict=True):
            style = styles.get(point.name, {"color": "black", "marker": "o"})
            if interval := point.forecast.interval:
                axes.vlines(x, scale * interval.low, scale * interval.high, color=style["color"], linewidth=1)
            axes.plot(x, y, **style, **fill)
            if point.is_recommended:
                axes.plot(
                    x, y, "o", color="black", markerfacecolor="none", markersize=13, label="recommended"
                )
            if point.name not in styles and chains == first:
                axes.annotate(shortened(point.name), (x, y), (7, -12), textcoords="offset points")
    times = [point.seconds for point in samples[first]]
    low, high = min(times) / _TIME_MARGIN, max(times) * _TIME_MARGIN
    ticks = [tick for tick in _TIME_TICKS if low <= tick <= high]
    ticks = ticks[:: 1 + len(ticks) // (_MOST_TICKS + 1)]
    axes.set(xscale="log", xlim=(low, high), xlabel=f"time to embed {PROTEINS:,} proteins")
    axes.set_xticks(ticks, [_TIME_TICKS[tick] for tick in ticks])
    axes.minorticks_off()
