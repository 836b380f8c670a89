"""The HTML report: one page with no script, whose figures are inlined as images."""

import base64
from collections.abc import Iterable
from pathlib import Path

import jinja2

from ssp_encode._version import VERSION
from ssp_encode.report.fingerprints import inputs_block
from ssp_encode.report.references import cited_in
from ssp_encode.report.result import Result
from ssp_encode.report.style import figure_bytes


def page(result: Result, command: str, inputs: Iterable[Path] = ()) -> str:
    """Open with the answer, show the evidence, and end with all that it takes to repeat the study."""
    images = [
        (caption, base64.b64encode(figure_bytes(figure, "svg")).decode())
        for caption, figure in result.figures()
    ]
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("ssp_encode.report"), autoescape=True, undefined=jinja2.StrictUndefined
    )
    text = templates.get_template("report.html").render(
        title=result.title,
        summary=result.summary,
        figures=images,
        blocks=list(result.blocks()),
        details=result.details(),
        left_out=result.left_out(),
        notes=result.notes,
        methods=result.methods(),
        references=cited_in(result.methods()),
        command=command,
        version=VERSION,
        inputs=inputs_block(inputs),
    )
    return text.encode(errors="replace").decode()  # a file name need not be Unicode
