"""The figure of a validation."""

import numpy as np
from matplotlib.figure import Figure

from ssp_encode._util.types import Json
from ssp_encode.choices import METRIC_NAMES
from ssp_encode.report.style import drawing, legend, series


def metrics_against_accuracy(record: Json) -> Figure:
    """Draw a panel for each metric that has an overall value."""
    rows, accuracy = record["results"], f"q{record['states']}"
    encoders = list(dict.fromkeys(row["encoder"] for row in rows))
    metrics = [metric for metric in METRIC_NAMES if rows[0][metric]["num"] is not None][::-1]
    with drawing(8, 6) as figure:
        for place, metric in enumerate(metrics, 1):
            axes, points, rho = figure.add_subplot(2, 2, place), [], record["spearman"][metric]["num"]
            for number, encoder in enumerate(encoders):
                own = np.array(
                    [(row[metric]["num"], row[accuracy]) for row in rows if row["encoder"] == encoder], float
                )
                points += axes.plot(*(100 * own.T), linestyle="", markersize=5, alpha=0.85, **series(number))
            axes.set(xlabel=f"{METRIC_NAMES[metric]} ×100", ylabel=accuracy.upper())
            axes.text(0.05, 0.92, "" if rho is None else f"ρ = {rho:.3f}", transform=axes.transAxes)
        legend(figure, points, encoders)
    return figure
