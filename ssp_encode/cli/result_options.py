"""The options that say where a study's result goes, and the writing."""

import functools
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ssp_encode._util.messages import notes_so_far
from ssp_encode.choices import STANDARD_STREAM
from ssp_encode.cli import options
from ssp_encode.cli.provenance import report_commands

if TYPE_CHECKING:
    from ssp_encode.report.result import Result

_OPTIONS = options.together(
    options.as_json,
    options.text_output("csv", "Also write the results as CSV"),
    click.option(
        "--report", type=options.FILE, metavar="FILE.html", help="Also write a self-contained HTML report."
    ),
    options.plot("Also save the main figure"),
    options.force,
)


def result_options(command: Callable[..., "Result"]) -> Callable[..., None]:
    """Add the options. Paths are checked before the command runs, and what it returns is written out.

    A command may add an option called ``details``, which prints its result's long table too. If its result
    has ``to_markdown`` and ``to_latex``, it may add those as text outputs.
    """

    @functools.wraps(command)
    def run_and_write(
        *,
        as_json: bool,
        report: Path | None,
        plot: tuple[Path, ...],
        plot_width: str | None,
        force: bool,
        details: bool = False,
        **values: Any,
    ) -> None:
        from ssp_encode._util.atomic import write_text
        from ssp_encode.cli.printing import print_json
        from ssp_encode.report.output import FigureFiles, check_outputs, show_result, write_report

        texts = {kind: path for kind in ("csv", "markdown", "latex") if (path := values.pop(kind, None))}
        files = {kind: path for kind, path in texts.items() if path != STANDARD_STREAM}
        printed = [kind for kind in texts if kind not in files]
        if as_json + len(printed) > 1:
            flags = ["--json"] * as_json + [f"--{kind} -" for kind in printed]
            raise click.UsageError(f"{' and '.join(flags)} cannot share standard output")
        figures = FigureFiles(plot, plot_width)
        check_outputs([*files.values(), *plot, *filter(None, [report])], force=force)

        result = command(**values)
        result.set_notes(notes_so_far())
        for kind, path in files.items():
            write_text(path, _text(result, kind), force=force)
        figures.write(result.plot, force=force)
        if report:
            write_report(result, report, report_commands(), force=force)
        if as_json:
            print_json(result.to_dict())
        elif printed:
            sys.stdout.write(_text(result, printed[0]))
        else:
            show_result(result, with_details=details)

    return _OPTIONS(run_and_write)


def _text(result: "Result", kind: str) -> str:
    from ssp_encode.report.output import result_csv

    return result_csv(result) if kind == "csv" else str(getattr(result, f"to_{kind}")())
