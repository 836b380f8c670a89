"""Figures of trained predictors."""

import numpy as np
from matplotlib.figure import Figure

from ssp_encode._util.types import Json
from ssp_encode.report.style import drawing, shaded_table


def confusion_matrix(confusion: Json) -> Figure:
    """Draw what each observed state was predicted as, in percent."""
    counts, size = np.array([list(row.values()) for row in confusion.values()]), 2.2 + 0.45 * len(confusion)
    with drawing(size + 0.3, size) as figure:
        axes = figure.subplots()
        shares = 100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        shaded_table(axes, shares, list(confusion), list(confusion), "Blues").set_clim(0, 100)
        axes.set(xlabel="predicted (% of the row)", ylabel="observed")
    return figure
