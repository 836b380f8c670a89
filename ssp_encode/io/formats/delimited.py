"""Delimited text as people save it: any common separator, perhaps with a title above the header."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ssp_encode import limits
from ssp_encode._util.arrays import Array
from ssp_encode._util.messages import note
from ssp_encode.io.formats.source import Source

SEPARATORS = ",;\t|"
TITLE_LINES = 50
_FEWEST_COUNTED_ROWS = 10
# What pandas and R call a row index that has been saved, read and saved again.
_NAMELESS = re.compile(r"|unnamed: \d+(\.\d+)?|\.\.\.\d+")
_INDEX_NAME = re.compile(r"id|index|level_\d+|__index_level_\d+__|row\.names")
_GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ",."}


@dataclass(frozen=True)
class Header:
    """A header row and where it is."""

    line: int  # counted from 1
    separator: str
    names: list[str]
    is_written: bool = True  # if not, the names are made up, and ``line`` is the last one above the rows


def find_header(lines: Sequence[str], accept: Callable[[list[str]], bool]) -> Header | None:
    """Find the first line whose names, in lower case, ``accept`` takes, and which is no padded title."""
    for number, line in enumerate(lines[:TITLE_LINES], 1):
        for separator in sorted(SEPARATORS, key=line.count, reverse=True):
            names = split(line, separator)
            if sum(map(bool, names)) > 1 and accept([name.lower() for name in names]):
                return Header(number, separator, names)
    return None


def split(line: str, separator: str, *, keep_empty: bool = False) -> list[str]:
    """Split a line, and drop the empty cells at its end."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_BYTES))
    line = " ".join(line.split()) if separator == " " else line.strip(" ")
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []
    names = [cell.strip() for cell in cells]
    while names and not (names[-1] or keep_empty):
        names.pop()
    return names


def rows_below(source: Source, header: Header) -> Iterator[tuple[int, list[str]]]:
    """Yield each row that is not empty, with its line number."""
    return rows_of(source, header, source.lines[header.line :], header.line)


def rows_of(
    source: Source, header: Header, lines: Iterable[str], above: int, *, may_be_short: bool = False
) -> Iterator[tuple[int, list[str]]]:
    """As `rows_below`, for some of the lines, which have so many above them.

    pandas is not used for this: it fills a short row with NaN, and takes a long row's first cell as an index.
    """
    body = (f"{' '.join(line.split()) if header.separator == ' ' else line}\n" for line in lines)
    reader = csv.reader(body, delimiter=header.separator, skipinitialspace=True)
    width = len(header.names)
    try:
        for row in reader:
            line = above + reader.line_num
            cells = [cell.strip() for cell in row]
            if not any(cells):
                continue
            if (len(cells) < width and not may_be_short) or any(cells[width:]):
                raise source.error(line, f"the row has {len(cells)} cells, but the header has {width}")
            if cells[:width] != header.names or not header.is_written:  # files that were joined repeat it
                yield line, cells[:width] + [""] * (width - len(cells))
    except csv.Error as error:
        raise source.error(above + reader.line_num, f"not valid CSV: {error}") from None


def decimal_mark(
    source: Source,
    header: Header,
    rows: Iterable[tuple[int, Iterable[str]]],
    advice: str = "save the numbers with one more decimal",
) -> str:
    """Tell the decimal mark from the whole table; refuse where 1,234 could be read both ways."""
    evidence: dict[str, tuple[int, str]] = {}  # for each mark, the first line and cell that it is decimal in
    doubtful = None
    for line, cells in rows:
        for cell in cells:
            place = max(cell.rfind(","), cell.rfind("."))
            if (
                place < 0
                or cell[place] in evidence
                or not re.fullmatch(r"[+-]?[\d.,]*\d([eE][+-]?\d+)?", cell := cell.rstrip("% \u00a0"))
            ):
                continue
            mark = cell[place]
            if not _GROUPED[mark].fullmatch(cell):
                evidence[mark] = (line, cell)
            elif mark == "," or header.separator == ";":
                doubtful = doubtful or (line, cell)
    if len(evidence) == 2:
        line, cell = evidence[","]
        other_line, other_cell = evidence["."]
        raise source.error(line, f"{cell!r} has a decimal comma, but line {other_line} has {other_cell!r}")
    if doubtful and not evidence:
        line, cell = doubtful
        raise source.error(line, f"{cell!r} could be a decimal or thousands; {advice}")
    return next(iter(evidence), ".")


def numbers(cells: Sequence[str], mark: str) -> Array:
    """Read cells as numbers with this decimal mark; NaN where one is not. As in a spreadsheet, 5% is 0.05."""
    thousands = "," if mark == "." else "."

    def number(cell: str) -> float:
        if cell.endswith("%"):
            return number(cell[:-1].rstrip()) / 100
        cell = re.sub(r"(?<=\d)[ \u00a0\u202f](?=\d{3}\b)", "", cell) if len(cell.split()) > 1 else cell
        if thousands in cell:
            if not _GROUPED[thousands].fullmatch(cell.partition(mark)[0]):
                return np.nan
            cell = cell.replace(thousands, "")
        try:
            return np.nan if "_" in cell else float(cell.replace(mark, ".").replace("−", "-"))
        except ValueError:
            return np.nan

    return np.array([number(cell) for cell in cells])


def is_row_index(source: Source, name: str, column: int, cells: Sequence[str]) -> bool:
    """Tell whether a column only numbers the rows, and say so. In a sorted table it reveals the class."""
    are_whole = all(re.fullmatch(r"\d+([.,]0+)?", cell) for cell in cells)
    are_numbers = are_whole and len(set(cells)) == len(cells)
    if _NAMELESS.fullmatch(name.lower()) or (are_numbers and _INDEX_NAME.fullmatch(name.lower())):
        sign = (
            f"is called {name!r}, as a saved row index is" if name else "has no name, as a row index has none"
        )
    elif are_numbers and len(cells) >= _FEWEST_COUNTED_ROWS and _count_rows(cells):
        sign = f"({name!r}) counts the rows"
    else:
        return False
    note(f"{source.path}: column {column + 1} {sign}, and is left out")
    return True


def _count_rows(cells: Sequence[str]) -> bool:
    """Tell whether numbers mostly go up by one from row to row, or down. Some rows may have been removed."""
    steps = np.diff(np.array([cell.replace(",", ".") for cell in cells], float))
    return bool(2 * max(np.sum(steps == 1), np.sum(steps == -1)) > len(steps))
