"""The figure of a predictor's scores."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from ssp_encode._util.types import Array
from ssp_encode.report.style import COLOURS, drawing, shaded_table


def confusion_matrix(counts: Array, classes: Sequence[str]) -> Figure:
    """Draw what each observed class was predicted as, in percent. ``counts`` is (observed, predicted)."""
    shares = 100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    size = 2.2 + 0.45 * len(classes)
    with drawing(size + 0.3, size) as figure:
        axes = figure.subplots()
        shaded_table(axes, shares, classes, classes, "Blues").set_clim(0, 100)
        axes.set(xlabel="predicted (% of the row)", ylabel="observed")
    return figure


def curves(is_positive: Array, scores: Mapping[str, Array]) -> Figure:
    """Draw each predictor's ROC curve and precision-recall curve, with what chance gives."""
    from sklearn.metrics import precision_recall_curve, roc_curve

    with drawing(8, 4.3) as figure:
        roc, recall = figure.subplots(1, 2)
        lines = []
        for colour, values in zip(COLOURS, scores.values(), strict=False):
            false_alarms, hits, _ = roc_curve(is_positive, values)
            precisions, recalls, _ = precision_recall_curve(is_positive, values, drop_intermediate=True)
            lines += roc.plot(false_alarms, hits, color=colour)
            recall.plot(recalls, precisions, color=colour, drawstyle="steps-post")
        chance = {"color": "grey", "linestyle": "--", "linewidth": 0.9}
        lines += roc.plot([0, 1], [0, 1], **chance)
        recall.axhline(is_positive.mean(), **chance)
        roc.set(xlabel="false positive rate", ylabel="true positive rate", xlim=(0, 1), ylim=(0, 1.01))
        recall.set(xlabel="recall", ylabel="precision", xlim=(0, 1), ylim=(0, 1.01))
        figure.legend(lines, [f" {name}" for name in (*scores, "chance")], loc="outside lower left")
    return figure


def predicted_against_observed(observed: Array, predicted: Mapping[str, Array]) -> Figure:
    """Draw the density of the residues, in a panel for each predictor."""
    with drawing(4.8 * len(predicted), 4) as figure:
        panels = figure.subplots(1, len(predicted), squeeze=False)[0]
        for axes, (name, values) in zip(panels, predicted.items(), strict=True):
            cells = axes.hexbin(
                observed, values, gridsize=40, mincnt=1, bins="log", cmap="cividis", linewidths=0.2
            )
            limits = {"xlim": axes.get_xlim(), "ylim": axes.get_ylim()}
            axes.axline((0, 0), slope=1, color=COLOURS[1], linewidth=0.9)
            axes.set(
                xlabel="observed", ylabel="predicted", title=name if len(predicted) > 1 else "", **limits
            )
            figure.colorbar(cells, label="residues", format="%g").ax.minorticks_off()
    return figure
