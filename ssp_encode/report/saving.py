"""A result as a CSV file, a figure and an HTML report."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ssp_encode._util.atomic import check_output, replacing, write_text
from ssp_encode._util.escaping import csv_text
from ssp_encode.errors import UsageError
from ssp_encode.report.result import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FIGURE_FORMATS = (".png", ".svg", ".pdf")


def check_figure_name(path: Path) -> None:
    if path.suffix.lower() not in _FIGURE_FORMATS:
        raise UsageError(f"{path}: a figure's name must end in .png, .svg or .pdf")


def save_figure(figure: "Figure", path: Path, *, force: bool) -> None:
    from ssp_encode.report.style import figure_bytes

    with replacing(path, force=force) as partial:
        partial.write_bytes(figure_bytes(figure, path.suffix[1:].lower()))


def result_csv(result: Result) -> str:
    frame = result.to_frame()
    return csv_text([frame.columns, *frame.itertuples(index=False)])


@dataclass(frozen=True)
class ResultFiles:
    """The files that a user has asked for."""

    csv: Path | None
    report: Path | None
    plot: Path | None
    force: bool

    def check(self) -> None:
        """Refuse, before any work, a file that could not be written."""
        if self.plot:
            check_figure_name(self.plot)
        paths = [path for path in (self.csv, self.report, self.plot) if path]
        if len({path.resolve() for path in paths}) < len(paths):
            raise UsageError("--csv, --report and --plot must each name a file of its own")
        for path in paths:
            check_output(path, force=self.force)

    def write(self, result: Result, command: str) -> None:
        """Write each file. The report quotes the command line."""
        if self.csv:
            write_text(self.csv, result_csv(result), force=self.force)
        if self.plot:
            save_figure(result.plot(), self.plot, force=self.force)
        if self.report:
            from ssp_encode.report.page import page

            write_text(self.report, page(result, command), force=self.force)
