"""The figures of predictors' scores."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ssp_encode._util.arrays import Array
from ssp_encode.evaluation.predicted_values import Calibration
from ssp_encode.evaluation.table import ScoreRow
from ssp_encode.evaluation.wording import scale_of, score_label
from ssp_encode.report.result import Captioned
from ssp_encode.report.style import (
    COLOURS,
    drawing,
    is_narrow,
    legend,
    palette,
    series,
    shaded_table,
    shortened,
)

_GUIDE = {"color": "grey", "linestyle": "--", "linewidth": 0.9}
_MOST_POINTS = 2000
_FEWEST_IN_BIN = 20  # residues; a frequency among fewer is mostly chance


def figures_of(rows: Sequence[ScoreRow], key: str) -> Iterator[Captioned]:
    """Draw all figures of `score`, the main one first. ``key`` names the main score."""
    ours = rows[0]
    target = ours.test.measures.target
    if len(rows) > 1 and not target.per_protein:
        caption = "The predictors chain by chain; a point is a chain. On the line they score the same."
        yield Captioned(caption, chain_by_chain(rows, key), ours.test.scope.chains == 1)
    with_values = [one for one in rows if one.values is not None]
    if not ours.confusion:  # there are no classes
        caption = "Predicted against observed values. On the line they are equal."
        yield Captioned(caption, predicted_against_observed(with_values))
        return
    if with_values and np.ptp(np.asarray(with_values[0].observed)):
        yield Captioned("The ROC curve and the precision-recall curve.", curves(with_values))
    counts = np.array([list(row.values()) for row in ours.confusion.values()])
    caption = f"The confusion matrix of {ours.predictor}, as shares of each observed class."
    yield Captioned(caption, confusion_matrix(counts, list(ours.confusion)))
    if calibrations := [(one.predictor, one.calibration) for one in rows if one.calibration]:
        caption = f"The calibration, in the bins that have at least {_FEWEST_IN_BIN} {target.unit}s."
        most_bins = max(int(np.sum(one.residues >= _FEWEST_IN_BIN)) for _, one in calibrations)
        yield Captioned(caption, reliability(calibrations), most_bins <= 1)


def confusion_matrix(counts: Array, classes: Sequence[str]) -> Figure:
    """Draw what each observed class was predicted as, in percent. ``counts`` is (observed, predicted)."""
    shares = 100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    size = 2.2 + 0.45 * len(classes)
    names = list(map(shortened, classes))
    longest = max(map(len, names))
    size += 0.07 * (longest - 1)
    with drawing(size + 0.3, size) as figure:
        axes = figure.subplots()
        shaded_table(axes, shares, names, names, "Blues").set_clim(0, 100)
        if longest > 3:
            axes.set_xticks(axes.get_xticks(), names, rotation=45, ha="right", rotation_mode="anchor")
        axes.set(xlabel="predicted (% of the row)", ylabel="observed")
    return figure


def curves(rows: Sequence[ScoreRow]) -> Figure:
    """Draw each predictor's ROC curve and precision-recall curve, with what chance gives."""
    from sklearn.metrics import precision_recall_curve, roc_curve

    is_positive = rows[0].observed == 1
    with _panels(2) as (figure, (roc, recall)):
        lines = []
        for colour, one in zip(palette(len(rows)), rows, strict=True):
            false_alarms, hits, _ = roc_curve(is_positive, one.values)
            precisions, recalls, _ = precision_recall_curve(is_positive, one.values, drop_intermediate=True)
            lines += roc.plot(false_alarms, hits, color=colour)
            recall.plot(recalls, precisions, color=colour, drawstyle="steps-post")
        lines += roc.plot([0, 1], [0, 1], **_GUIDE)
        recall.axhline(np.mean(is_positive), **_GUIDE)
        roc.set(xlabel="false positive rate", ylabel="true positive rate", xlim=(0, 1), ylim=(0, 1.01))
        recall.set(xlabel="recall", ylabel="precision", xlim=(0, 1), ylim=(0, 1.01))
        legend(figure, lines, [*(one.predictor for one in rows), "chance"], below=True)
    return figure


def predicted_against_observed(rows: Sequence[ScoreRow]) -> Figure:
    """Draw the residues, or the density of many, in a panel for each predictor."""
    with _panels(len(rows)) as (figure, panels):
        for axes, one in zip(panels, rows, strict=True):
            if len(np.asarray(one.values)) <= _MOST_POINTS:
                axes.plot(
                    one.observed,
                    one.values,
                    "o",
                    color=COLOURS[0],
                    markersize=3,
                    alpha=0.5,
                    markeredgewidth=0,
                )
            else:
                cells = axes.hexbin(
                    one.observed,
                    one.values,
                    gridsize=40,
                    mincnt=1,
                    bins="log",
                    cmap="cividis",
                    linewidths=0.2,
                )
                unit = one.test.measures.target.unit
                figure.colorbar(cells, label=f"{unit}s", format="%g").ax.minorticks_off()
            limits = {"xlim": axes.get_xlim(), "ylim": axes.get_ylim()}
            axes.axline((0, 0), slope=1, color=COLOURS[1], linewidth=0.9)
            title = shortened(one.predictor) if len(rows) > 1 else ""
            axes.set(xlabel="observed", ylabel="predicted", title=title, **limits)
    return figure


def chain_by_chain(rows: Sequence[ScoreRow], key: str) -> Figure:
    """Draw the first predictor's score on each chain against each other one's."""
    scale = scale_of(key)
    ours, *others = (scale * np.array([chain.overall[key] for chain in one.per_chain], float) for one in rows)
    with _panels(len(others)) as (figure, panels):
        for axes, theirs, other in zip(panels, others, rows[1:], strict=True):
            axes.plot(theirs, ours, "o", color=COLOURS[0], markersize=3, alpha=0.5, markeredgewidth=0)
            ends = (*axes.get_xlim(), *axes.get_ylim())
            limits = (min(ends), max(ends))
            axes.plot(limits, limits, **_GUIDE)
            axes.set(
                xlabel=shortened(f"{score_label(key)} of {other.predictor}"),
                ylabel=shortened(f"{score_label(key)} of {rows[0].predictor}"),
                xlim=limits,
                ylim=limits,
                box_aspect=1,
            )
            corner = {"transform": axes.transAxes, "color": "dimgrey"}
            axes.text(0.03, 0.97, f"{np.sum(ours > theirs):,} above", va="top", **corner)
            axes.text(0.97, 0.03, f"{np.sum(ours < theirs):,} below", ha="right", **corner)
    return figure


def reliability(calibrations: Sequence[tuple[str, Calibration]]) -> Figure:
    """Draw how often a class was right against the probability that it was given."""
    with _panels(1) as (figure, (axes,)):
        lines = []
        for number, (_, one) in enumerate(calibrations):
            shown = one.residues >= _FEWEST_IN_BIN
            lines += axes.plot(
                one.confidences[shown], one.frequencies[shown], **series(number, len(calibrations))
            )
        axes.plot([0, 1], [0, 1], **_GUIDE)
        axes.set(xlabel="predicted probability", ylabel="observed frequency")
        if len(lines) > 1:
            legend(figure, lines, [name for name, _ in calibrations], below=True)
    return figure


@contextmanager
def _panels(count: int) -> Iterator[tuple[Figure, list[Any]]]:
    """Yield a figure with so many panels: two abreast, or in a narrow figure one below the other."""
    columns = 1 if is_narrow() else min(count, 2)
    rows = math.ceil(count / columns)
    with drawing(4.2 * columns, 3.7 * rows) as figure:
        yield figure, [figure.add_subplot(rows, columns, place + 1) for place in range(count)]
