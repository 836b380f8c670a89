"""The figure of a predictor's scores."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from ssp_encode._util.types import Array
from ssp_encode.report.style import drawing, shaded_table


def confusion_matrix(counts: Array, classes: Sequence[str]) -> Figure:
    """Draw what each observed class was predicted as, in percent. ``counts`` is (observed, predicted)."""
    shares = 100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    size = 2.2 + 0.45 * len(classes)
    with drawing(size + 0.3, size) as figure:
        axes = figure.subplots()
        shaded_table(axes, shares, classes, classes, "Blues").set_clim(0, 100)
        axes.set(xlabel="predicted (% of the row)", ylabel="observed")
    return figure
