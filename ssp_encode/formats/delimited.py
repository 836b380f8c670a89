"""Delimited text as people save it: any common separator, perhaps with a title above the header."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ssp_encode import limits
from ssp_encode._util.types import Array
from ssp_encode.formats.source import Source

_SEPARATORS = ",;\t|"
_TITLE_LINES = 50
_GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ",."}


@dataclass(frozen=True)
class Header:
    """A header row and where it is."""

    index: int
    separator: str
    names: list[str]


def find_header(lines: Sequence[str], accept: Callable[[list[str]], bool]) -> Header | None:
    """Find the first line whose names, in lower case, ``accept`` takes, and which is no padded title."""
    for index, line in enumerate(lines[:_TITLE_LINES]):
        for separator in sorted(_SEPARATORS, key=line.count, reverse=True):
            try:
                names = [
                    name.strip()
                    for name in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
                ]
            except csv.Error:
                continue
            while names and not names[-1]:
                names.pop()
            if sum(map(bool, names)) > 1 and accept([name.lower() for name in names]):
                return Header(index, separator, names)
    return None


def rows_below(source: Source, header: Header) -> Iterator[tuple[int, list[str]]]:
    """Yield each row that is not empty, with its line number."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_BYTES))
    body = (f"{line}\n" for line in source.lines[header.index + 1 :])
    reader, width = csv.reader(body, delimiter=header.separator, skipinitialspace=True), len(header.names)
    try:
        for row in reader:
            cells, line = [cell.strip() for cell in row], header.index + 1 + reader.line_num
            if not any(cells):
                continue
            if len(cells) < width or any(cells[width:]):
                raise source.error(line, f"the row has {len(cells)} cells, but the header has {width}")
            if cells[:width] != header.names:  # files that were joined repeat it
                yield line, cells[:width]
    except csv.Error as error:
        raise source.error(header.index + 1 + reader.line_num, f"not valid CSV: {error}") from None


def decimal_mark(source: Source, header: Header, rows: Sequence[tuple[int, Sequence[str]]]) -> str:
    """Tell the decimal mark from the whole table; refuse where 1,234 could be read both ways."""
    doubtful = None
    seen: dict[str, tuple[int, str]] = {}
    for line, cells in rows:
        for cell in cells:
            at = max(cell.rfind(","), cell.rfind("."))
            if at < 0 or cell[at] in seen or not re.fullmatch(r"[+-]?[\d.,]*\d([eE][+-]?\d+)?", cell):
                continue
            if not _GROUPED[cell[at]].fullmatch(cell):
                seen[cell[at]] = (line, cell)
            elif cell[at] == "," or header.separator == ";":
                doubtful = doubtful or (line, cell)
    if len(seen) == 2:
        line, cell = seen[","]
        raise source.error(
            line, f"{cell!r} has a decimal comma, but line {seen['.'][0]} has {seen['.'][1]!r}"
        )
    if doubtful and not seen:
        line, cell = doubtful
        raise source.error(
            line, f"{cell!r} could be a decimal or thousands; give the mark with --decimal . or --decimal ,"
        )
    return next(iter(seen), ".")


def numbers(cells: Sequence[str], mark: str) -> Array:
    """Read cells as numbers; NaN where one is not."""
    other = "," if mark == "." else "."

    def number(cell: str) -> float:
        if other in cell:
            if not _GROUPED[other].fullmatch(cell.partition(mark)[0]):
                return np.nan
            cell = cell.replace(other, "")
        try:
            return np.nan if "_" in cell else float(cell.replace(mark, ".").replace("−", "-"))
        except ValueError:
            return np.nan

    return np.array([number(cell) for cell in cells])
