"""The HTML report: one page with no script, whose figures are inlined as images."""

import base64
from collections.abc import Iterator

import jinja2
from matplotlib.figure import Figure

from ssp_encode._util.types import Json
from ssp_encode.ranking import figures as rankings
from ssp_encode.report import tables
from ssp_encode.report.methods import methods_paragraph
from ssp_encode.report.result import Result
from ssp_encode.report.style import figure_bytes
from ssp_encode.tables import figures as comparisons

_TITLES = {
    "rank": "Which encoder and window?",
    "validate": "Does training agree with the ranking?",
    "score": "How good are the predictions?",
    "compare": "Which representation?",
}


def page(result: Result, kind: str, command: str) -> str:
    """Open with the answer, show the evidence, and end with the methods."""
    record = result.to_dict()
    figures = [
        (caption, base64.b64encode(figure_bytes(figure, "svg")).decode())
        for caption, figure in _figures(result, kind, record)
    ]
    details = {"rank": tables.every_metric, "score": tables.per_chain}.get(kind)
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("ssp_encode.report"), autoescape=True, undefined=jinja2.StrictUndefined
    )
    text = templates.get_template("report.html").render(
        title=_TITLES[kind],
        summary=record["summary"],
        figures=figures,
        blocks=list(tables.BLOCKS[kind](record)),
        details=details and details(record),
        skipped=record.get("skipped", []),
        methods=methods_paragraph(kind, record),
        command=command,
    )
    return text.encode(errors="replace").decode()  # a file name need not be Unicode


def _figures(result: Result, kind: str, record: Json) -> Iterator[tuple[str, Figure]]:
    if kind == "rank":
        bands = (
            ", with 95% intervals"
            if record["results"][0]["heldout_interval"] and record["metric"] == "heldout"
            else ""
        )
        yield f"The score against the window for each encoder{bands}.", result.plot()
        yield "The same scores as a heat map.", rankings.heat_map(record)
        if record["positions"]:
            yield (
                "What each position of the recommended window adds to each class's R².",
                rankings.positions(record),
            )
    elif kind == "validate":
        yield "Each metric against the trained predictor's accuracy; a point is a setting.", result.plot()
    elif kind == "score":
        yield (
            f"The confusion matrix of {record['predictors'][0]}, as shares of each observed state.",
            result.plot(),
        )
    else:
        if record["friedman"]:
            yield "Average ranks. A bar joins methods that Nemenyi's test does not tell apart.", result.plot()
        yield "Accuracy, with the deviation over folds.", comparisons.accuracies(record["results"])
