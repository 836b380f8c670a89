"""The figure of what is predicted along a sequence."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ssp_encode._util.arrays import Array
from ssp_encode.report.style import drawing, legend, palette, shortened

_LETTERS_PER_INCH = 14
_NAMED_CLASSES = {
    "HEC": {"helix": "#D55E00", "strand": "#0072B2", "coil": "#BBBBBB"},
    "01": {"0": "#BBBBBB", "1": "#D55E00"},
}


class Course(NamedTuple):
    """One chain. With classes, ``heights`` are the probabilities of those that are called."""

    name: str
    sequence: str
    heights: Array
    called: Array | None = None  # class numbers


def along_chains(courses: Sequence[Course], classes: str) -> Figure:
    """Draw a panel for each chain: a band of its classes above their confidence, or its real values."""
    colours = _NAMED_CLASSES.get(classes) or dict(zip(classes, palette(len(classes)), strict=True))
    with drawing(9, 0.3 + 1.9 * len(courses)) as figure:
        for axes, course in zip(figure.subplots(len(courses), squeeze=False)[:, 0], courses, strict=True):
            _draw(axes, course, list(colours.values()))
        if classes:
            legend(figure, [Patch(color=colour) for colour in colours.values()], list(colours))
    return figure


def _draw(axes: Any, course: Course, colours: list[str]) -> None:
    length = len(course.sequence)
    edges = np.arange(length + 1) + 0.5
    if course.called is None:
        axes.stairs(course.heights, edges, baseline=None, color=palette(1)[0])
        axes.set_ylabel("predicted")
    else:
        for number, colour in enumerate(colours):
            heights = np.where(course.called == number, course.heights, 0)
            axes.stairs(heights, edges, fill=True, color=colour, alpha=0.55, linewidth=0)
        band = {"cmap": ListedColormap(colours), "vmin": 0, "vmax": len(colours) - 1}
        axes.pcolormesh(edges, [1.07, 1.2], course.called[None], **band)
        axes.set(ylabel="confidence", ylim=(0, 1.2), yticks=[0, 0.5, 1])
    axes.set(xlim=edges[[0, -1]], xlabel="position")
    axes.set_title(shortened(course.name), loc="left")
    axes.xaxis.get_major_locator().set_params(integer=True)
    if length <= _LETTERS_PER_INCH * (axes.figure.get_figwidth() - 1.5):
        letters = axes.secondary_xaxis("top")
        letters.set_xticks(range(1, length + 1), list(course.sequence), family="monospace", size=7)
        letters.tick_params(length=0)
        letters.spines[:].set_visible(False)
