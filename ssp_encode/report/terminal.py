"""Printing results. Tables are plain aligned text, which survives pipes, logs and narrow windows whole."""

import shutil
import sys
import textwrap

from rich.cells import cell_len

from ssp_encode._util.messages import printable
from ssp_encode.report.blocks import Block
from ssp_encode.report.result import Result


def say(text: str) -> None:
    """Print a paragraph, wrapped on a terminal."""
    text = printable(text)
    if sys.stdout.isatty():
        text = textwrap.fill(text, shutil.get_terminal_size().columns, break_on_hyphens=False)
    print(text)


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
        print(f"  {block.footnote}")
    print()


def show_result(result: Result, *, with_details: bool = False) -> None:
    """Print a study's tables, and then its answer."""
    if with_details and (details := result.details()):
        show_block(details)
    for block in result.blocks():
        show_block(block)
    say(result.summary)
