"""The options that say where a study's result goes, and the writing."""

import functools
import json
import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ssp_encode.cli import options

if TYPE_CHECKING:
    from ssp_encode.report.result import Result

_OPTIONS = options.together(
    options.as_json,
    click.option("--csv", "csv", type=options.PATH, metavar="FILE", help="Also write the results as CSV."),
    click.option(
        "--report", type=options.PATH, metavar="FILE.html", help="Also write a self-contained HTML report."
    ),
    click.option(
        "--plot", type=options.PATH, metavar="FILE", help="Also save the main figure as PNG, SVG or PDF."
    ),
    options.force,
)


def print_json(record: object) -> None:
    click.echo(json.dumps(record, indent=2, allow_nan=False))


def result_options(command: Callable[..., "Result"]) -> Callable[..., None]:
    """Add the options. Paths are checked before the command runs, and what it returns is written out."""

    @functools.wraps(command)
    def written(
        *, as_json: bool, csv: Path | None, report: Path | None, plot: Path | None, force: bool, **values: Any
    ) -> None:
        from ssp_encode.report import saving, terminal

        saving.check_files(csv, report, plot, force=force)
        result, kind = command(**values), click.get_current_context().info_name or ""
        line = shlex.join(["ssp-encode", *sys.argv[1:]])
        saving.write_files(result, kind, line, csv=csv, report=report, plot=plot, force=force)
        if as_json:
            print_json(result.to_dict())
        else:
            terminal.show(kind, result.to_dict(), per_chain=values.get("per_chain", False))

    return _OPTIONS(written)
