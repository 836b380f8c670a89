"""Where a result goes: to the terminal, or to files as CSV, figures and a report.

Tables on the terminal are plain aligned text, which survives pipes, logs and narrow windows whole.
"""

import shutil
import sys
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from rich.cells import cell_len

from ssp_encode._util.atomic import check_output, inputs_so_far, replacing, write_text
from ssp_encode._util.escaping import csv_text
from ssp_encode._util.messages import printable
from ssp_encode.errors import UsageError
from ssp_encode.report.blocks import Block
from ssp_encode.report.result import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure


_FIGURE_FORMATS = (".png", ".svg", ".pdf", ".tif", ".tiff")


def result_csv(result: Result) -> str:
    frame = result.to_frame()
    return csv_text([frame.columns, *frame.itertuples(index=False)])


def check_outputs(paths: Sequence[Path], *, force: bool, beside: Sequence[Path] = ()) -> None:
    """Refuse, before any work, a file that could not be written. Those ``beside`` are checked elsewhere."""
    if len({path.resolve() for path in (*paths, *beside)}) < len(paths) + len(beside):
        raise UsageError("each output, such as --csv, --report and --plot, must name a file of its own")
    for path in paths:
        check_output(path, force=force)


@dataclass(frozen=True)
class FigureFiles:
    """The files that one figure is saved in."""

    paths: Sequence[Path]
    width: str | None

    def __post_init__(self) -> None:
        if self.width is not None:
            from ssp_encode.report.style import inches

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


def write_report(result: Result, path: Path, commands: Sequence[str], *, force: bool) -> None:
    from ssp_encode.report.page import page

    write_text(path, page(result, commands, inputs_so_far()), force=force)


def say(text: str) -> None:
    """Print a paragraph, wrapped on a terminal. Indented lines after it are commands, which stay whole."""
    paragraph, *commands = printable(text).split("\n  ")
    print("\n  ".join([_wrapped(paragraph), *commands]))


def _wrapped(text: str, indent: str = "") -> str:
    if not sys.stdout.isatty():
        return indent + printable(text)
    columns = shutil.get_terminal_size().columns
    return textwrap.fill(
        printable(text), columns, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False
    )


def show_block(block: Block) -> None:
    """Print a table, with its text to the left and its numbers to the right."""
    rows = [
        [printable(cell).replace("\n", " ") for cell in row] for row in [block.header, *block.rows] if row
    ]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    print(printable(block.title))
    for row in rows:
        cells = []
        for column, (cell, width) in enumerate(zip(row, widths, strict=True)):
            padding = " " * (width - cell_len(cell))
            cells.append(cell + padding if column < block.labels else padding + cell)
        print(f"  {'  '.join(cells)}".rstrip())
    if block.footnote:
        print(_wrapped(block.footnote, indent="  "))
    print()


def show_result(result: Result, *, with_details: bool = False) -> None:
    """Print a study's answer, and then its tables."""
    say(result.summary)
    print()
    for block in result.blocks():
        show_block(block)
    if with_details and (details := result.details()):
        show_block(details)
