"""The options that say where a study's result goes, and the writing."""

import functools
import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ssp_encode._util.pipes import STANDARD_STREAM
from ssp_encode.cli import options

if TYPE_CHECKING:
    from ssp_encode.report.result import Result

_OPTIONS = options.together(
    options.as_json,
    click.option(
        "--csv",
        type=options.FILE_OR_STREAM,
        metavar="FILE",
        help="Also write the results as CSV; - prints that alone.",
    ),
    click.option(
        "--report", type=options.FILE, metavar="FILE.html", help="Also write a self-contained HTML report."
    ),
    click.option(
        "--plot", type=options.FILE, metavar="FILE", help="Also save the main figure as PNG, SVG or PDF."
    ),
    options.force,
)


def result_options(command: Callable[..., "Result"]) -> Callable[..., None]:
    """Add the options. Paths are checked before the command runs, and what it returns is written out.

    A command may add an option called ``details``, which prints its result's long table too.
    """

    @functools.wraps(command)
    def run_and_write(
        *,
        as_json: bool,
        csv: Path | None,
        report: Path | None,
        plot: Path | None,
        force: bool,
        details: bool = False,
        **values: Any,
    ) -> None:
        from ssp_encode.cli.printing import print_json
        from ssp_encode.report.saving import ResultFiles, result_csv
        from ssp_encode.report.terminal import show_result

        prints_csv = csv == STANDARD_STREAM
        if prints_csv and as_json:
            raise click.UsageError("--json and --csv - cannot share standard output")
        files = ResultFiles(None if prints_csv else csv, report, plot, force)
        files.check()
        result = command(**values)
        files.write(result, shlex.join(["ssp-encode", *sys.argv[1:]]))
        if as_json:
            print_json(result.to_dict())
        elif prints_csv:
            sys.stdout.write(result_csv(result))
        else:
            show_result(result, with_details=details)

    return _OPTIONS(run_and_write)
