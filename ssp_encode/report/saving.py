"""A result as a CSV file, a figure and an HTML report."""

from pathlib import Path

from ssp_encode._util.atomic import check_output, replacing, write_text
from ssp_encode._util.escaping import csv_text
from ssp_encode.errors import UsageError
from ssp_encode.report.result import Result

_FIGURE_FORMATS = (".png", ".svg", ".pdf")


def check_files(csv: Path | None, report: Path | None, plot: Path | None, *, force: bool) -> None:
    """Refuse, before any work, a file that could not be written."""
    if plot and plot.suffix.lower() not in _FIGURE_FORMATS:
        raise UsageError(f"{plot}: a figure's name must end in .png, .svg or .pdf")
    paths = [path for path in (csv, report, plot) if path]
    if len({path.resolve() for path in paths}) < len(paths):
        raise UsageError("--csv, --report and --plot must each name a file of its own")
    for path in paths:
        check_output(path, force=force)


def write_files(
    result: Result,
    kind: str,
    command: str,
    *,
    csv: Path | None,
    report: Path | None,
    plot: Path | None,
    force: bool,
) -> None:
    """Write the files that were asked for."""
    if csv:
        frame = result.to_frame()
        write_text(csv, csv_text([frame.columns, *frame.itertuples(index=False)]), force=force)
    if plot:
        from ssp_encode.report.style import figure_bytes

        with replacing(plot, force=force) as partial:
            partial.write_bytes(figure_bytes(result.plot(), plot.suffix[1:].lower()))
    if report:
        from ssp_encode.report.page import page

        write_text(report, page(result, kind, command), force=force)
