"""The figure of a validation."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ssp_encode._util.arrays import Array
from ssp_encode.encoders.windows import Setting
from ssp_encode.encoders.wording import encoder_title
from ssp_encode.evaluation.wording import scale_of
from ssp_encode.report.style import drawing, is_narrow, legend, series
from ssp_encode.stats import Estimate

_MOST_TICKS = 8


class Panel(NamedTuple):
    """One way to predict the accuracy."""

    name: str
    scores: Array  # (settings,), as they are drawn
    rho: float | None


class Point(NamedTuple):
    """What training gave for one setting."""

    setting: Setting
    accuracy: Estimate

    @property
    def height(self) -> float:
        """A constant prediction has no correlation, which counts as 0."""
        return scale_of(self.accuracy.key) * float(np.nan_to_num(self.accuracy.value))

    @property
    def margins(self) -> list[float]:
        """How far the interval reaches below and above."""
        if self.accuracy.interval is None:
            return [0, 0]
        low, high = scale_of(self.accuracy.key) * np.array(self.accuracy.interval)
        return [max(self.height - low, 0), max(high - self.height, 0)]


def validation_figure(
    points: Sequence[Point], panels: Sequence[Panel], accuracy_name: str, recommended: Setting | None
) -> Figure:
    """Draw the accuracy by window, if some encoder has several, and then against each way to predict it."""
    windows = Panel("window", np.array([point.setting.window for point in points]), None)
    has_curves = len({point.setting.encoder for point in points}) < len(points)
    panels = [windows, *panels] if has_curves else panels
    rows = math.ceil(len(panels) / 2)
    with drawing(8, (2.2 if is_narrow() else 2.8) * rows) as figure:
        for place, panel in enumerate(panels, 1):
            axes = figure.add_subplot(rows, 2, place, sharey=next(iter(figure.axes), None))
            markers = _draw(axes, panel.scores, points, recommended, joined=panel is windows)
            axes.set(xlabel=panel.name, ylabel=accuracy_name if place % 2 else "")
            if panel is windows and len(set(windows.scores)) <= _MOST_TICKS:
                axes.set_xticks(np.unique(windows.scores))
            if panel.rho is not None:
                axes.text(0.04, 1, f"ρ = {panel.rho:.2f}", transform=axes.transAxes, va="top")
        legend(figure, list(markers.values()), list(map(encoder_title, markers)))
    return figure


def _draw(
    axes: Any, places: Array, points: Sequence[Point], recommended: Setting | None, *, joined: bool
) -> Mapping[str, Line2D]:
    """Draw each encoder's points at these places, and return its marker for the legend."""
    encoders = np.array([point.setting.encoder for point in points])
    accuracies = np.array([point.height for point in points])
    margins = np.array([point.margins for point in points]).T
    names = list(dict.fromkeys(encoders.tolist()))
    markers = {}
    for number, name in enumerate(names):
        own = encoders == name
        style = {
            "linestyle": "-" if joined else "",
            "elinewidth": 0.7,
            "alpha": 0.85,
            **series(number, len(names)),
        }
        markers[name] = axes.errorbar(places[own], accuracies[own], margins[:, own], **style).lines[0]
    is_recommended = np.array([point.setting == recommended for point in points])
    axes.plot(
        places[is_recommended],
        accuracies[is_recommended],
        "o",
        color="black",
        fillstyle="none",
        markersize=11,
        clip_on=False,
    )
    return markers
