"""The figure of a validation."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from ssp_encode._util.types import Array
from ssp_encode.report.style import drawing, legend, series


class Panel(NamedTuple):
    """One way to foretell the accuracy."""

    name: str
    scores: Array  # (settings,)
    rho: float | None


def scores_against_accuracy(
    panels: Sequence[Panel], accuracies: Array, accuracy_name: str, encoders: Sequence[str]
) -> Figure:
    """Draw a point per setting in each panel. ``encoders`` names each setting's encoder."""
    names = list(dict.fromkeys(encoders))
    rows = math.ceil(len(panels) / 2)
    with drawing(8, 3 * rows) as figure:
        for place, panel in enumerate(panels, 1):
            axes = figure.add_subplot(rows, 2, place)
            points = []
            for number, name in enumerate(names):
                is_drawn = np.array(encoders) == name
                style = {"linestyle": "", "markersize": 5, "alpha": 0.85, **series(number)}
                points += axes.plot(100 * panel.scores[is_drawn], 100 * accuracies[is_drawn], **style)
            axes.set(xlabel=f"{panel.name} ×100", ylabel=accuracy_name)
            axes.text(
                0.05, 0.92, "" if panel.rho is None else f"ρ = {panel.rho:.3f}", transform=axes.transAxes
            )
        legend(figure, points, names)
    return figure
