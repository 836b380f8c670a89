"""Writing a result as CSV, as figures and as a report."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ssp_encode._util.atomic import check_output, inputs_so_far, replacing, write_text
from ssp_encode._util.escaping import csv_text
from ssp_encode.errors import UsageError
from ssp_encode.report.result import Result
from ssp_encode.report.widths import inches

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FIGURE_FORMATS = (".png", ".svg", ".pdf", ".tif", ".tiff")


def result_csv(result: Result) -> str:
    frame = result.to_frame()
    return csv_text([frame.columns, *frame.itertuples(index=False)])


def check_outputs(paths: Sequence[Path], *, force: bool) -> None:
    """Refuse, before any work, a file that could not be written."""
    if len({path.resolve() for path in paths}) < len(paths):
        raise UsageError("each output, such as --csv, --report and --plot, must name a file of its own")
    for path in paths:
        check_output(path, force=force)


@dataclass(frozen=True)
class FigureFiles:
    """The files that one figure is saved in."""

    paths: Sequence[Path]
    width: str | None

    def __post_init__(self) -> None:
        inches(self.width)
        if self.width and not self.paths:
            raise UsageError("--plot-width needs --plot")
        for path in self.paths:
            if path.suffix.lower() not in _FIGURE_FORMATS:
                raise UsageError(f"{path}: a figure's name must end in .png, .svg, .pdf or .tiff")

    def write(self, draw: Callable[[str | None], "Figure"], *, force: bool) -> None:
        for path in self.paths:
            from ssp_encode.report.style import figure_bytes

            with replacing(path, force=force) as partial:
                partial.write_bytes(figure_bytes(draw(self.width), path.suffix[1:].lower()))


def write_report(result: Result, path: Path, command: str, *, force: bool) -> None:
    from ssp_encode.report.page import page

    write_text(path, page(result, command, inputs_so_far()), force=force)
