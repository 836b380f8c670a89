"""`read_table`: a plain table, as people save it."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np

from ssp_encode import limits
from ssp_encode._util.arrays import Array
from ssp_encode._util.atomic import remember_inputs
from ssp_encode._util.messages import counted, note, some
from ssp_encode._util.types import PathLike, listed
from ssp_encode.errors import check_choice
from ssp_encode.io.formats.delimited import (
    Header,
    decimal_mark,
    find_header,
    is_row_index,
    numbers,
    rows_below,
)
from ssp_encode.io.formats.source import Source
from ssp_encode.tables.table import Table

_MISSING = frozenset(["", "?", "-", "na", "n/a", "#n/a", "nan", "null", "none"])
_MOST_CATEGORIES = 100


_NAMES_FOR_A_CLASS = ("-", "none")  # among features, these mean that the value is missing

_Row: TypeAlias = tuple[int, list[str]]  # a line's number and its cells


def read_table(
    path: PathLike,
    target: str,
    *,
    missing: str = "refuse",
    text: str = "refuse",
    ignore: Sequence[str] = (),
    decimal: str | None = None,
) -> Table:
    """Read a delimited table of features with a class column.

    Parameters
    ----------
    path
        A text file with commas, semicolons, tabs or bars, or an .xlsx workbook. A title may stand above its
        header.
    target
        The name of the class column, in any letter case.
    missing
        What to do with a row that lacks a value: ``"refuse"`` or ``"drop"``.
    text
        What to do with a column of text: ``"refuse"``, ``"drop"`` or ``"onehot"``.
    ignore
        The names of columns to leave out.
    decimal
        The decimal mark, ``"."`` or ``","``, if the table does not show it.

    Returns
    -------
    Table
        The features and the classes, named after the file.

    Raises
    ------
    UsageError
        If an option is not one of its choices.
    ParseError
        If a column is not found or a cell cannot be read. It names the line.

    Examples
    --------
    >>> from pathlib import Path
    >>> import ssp_encode
    >>> _ = Path("fruit.csv").write_text("Weight;Kind\\n1,5;apple\\n0,2;plum\\n")
    >>> ssp_encode.read_table("fruit.csv", "kind").features.tolist()
    [[1.5], [0.2]]
    """
    check_choice("way to treat missing values", missing, ("refuse", "drop"))
    check_choice("way to treat text columns", text, ("refuse", "drop", "onehot"))
    check_choice("decimal mark", decimal or ".", (".", ","))
    wanted = str(target).strip().lower()
    source = Source(Path(path)).first_sheet(
        lambda sheet: find_header(sheet.lines, lambda names: wanted in names)
    )
    if not source.is_text or b"\0" in source.head:
        raise source.error(None, "it is neither text nor an .xlsx workbook; save it as CSV")
    remember_inputs([path])
    header, target_column = _header(source, str(target))
    rows = list(rows_below(source, header))
    used = _feature_columns(source, header, rows, target_column, ignore)
    rows = _complete_rows(source, header, rows, used, target_column, missing)
    feature_rows = [(line, [cells[column] for column in used]) for line, cells in rows]
    mark = decimal or decimal_mark(
        source, header, feature_rows, "give the mark with --decimal . or --decimal ,"
    )
    features = [feature for column in used for feature in _features(source, header, rows, column, mark, text)]
    if not features:
        raise source.error(header.line, "no feature column is left")
    labels = _classes(source, [cells[target_column] for _, cells in rows])
    names, values = zip(*features, strict=True)
    return Table(source.stem, np.column_stack(values), np.array(labels), names, header.names[target_column])


def _header(source: Source, target: str) -> tuple[Header, int]:
    """Find the row that names the target, and the target's column."""
    wanted = target.strip().lower()
    header = find_header(source.lines, lambda names: wanted in names)
    if header is None or _is_data_row(source, header, wanted):
        first_row = find_header(source.lines, lambda names: True)
        found = f"the first row has {some(first_row.names, 30)}" if first_row else "no header row was found"
        raise source.error(None, f"no column is called {target!r}; {found}")
    if len(header.names) > limits.TABLE_COLUMNS:
        raise source.error(
            header.line, f"{len(header.names):,} columns are above the limit of {limits.TABLE_COLUMNS:,}"
        )
    exact = [column for column, name in enumerate(header.names) if name == target]
    columns = exact or [column for column, name in enumerate(header.names) if name.lower() == wanted]
    if len(columns) > 1:
        raise source.error(header.line, f"{len(columns)} columns are called {target!r}")
    return header, columns[0]


def _is_data_row(source: Source, header: Header, target: str) -> bool:
    """Tell whether the target has matched a cell. A header may be numbers, such as wavelengths."""
    names = [name.lower() for name in header.names]
    named = [name for name in names if name]
    if named == [str(number) for number in range(len(named))]:  # what pandas calls columns without names
        return False
    above = find_header(source.lines[: header.line - 1], lambda cells: len(cells) >= len(names))
    mostly_numbers = 2 * sum(bool(re.fullmatch(r"[-+\d.,e% ]*\d%?", name)) for name in names) >= len(names)
    if above and mostly_numbers:
        return True
    column = names.index(target)
    return any(
        cells[column].lower() == target and cells != header.names for _, cells in rows_below(source, header)
    )


def _feature_columns(
    source: Source, header: Header, rows: list[_Row], target: int, ignore: Sequence[str]
) -> list[int]:
    names = [name.lower() for name in header.names]
    ignored = {str(name).lower() for name in listed(ignore)}
    if unknown := ignored.difference(names):
        raise source.error(header.line, f"there is no column {some(sorted(unknown))} to ignore")
    return [
        column
        for column, name in enumerate(header.names)
        if column != target
        and name.lower() not in ignored
        and not is_row_index(source, name, column, [cells[column] for _, cells in rows])
    ]


def _complete_rows(
    source: Source, header: Header, rows: list[_Row], used: list[int], target: int, missing: str
) -> list[_Row]:
    kept = []
    for line, cells in rows:
        gaps = [column for column in used if cells[column].lower() in _MISSING]
        if cells[target].lower() in _MISSING and cells[target].lower() not in _NAMES_FOR_A_CLASS:
            gaps.append(target)
        if not gaps:
            kept.append((line, cells))
        elif missing == "refuse":
            name = header.names[gaps[0]]
            raise source.error(
                line, f"column {name!r} has no value in this row; --missing drop leaves such rows out"
            )
    if len(kept) < len(rows):
        note(f"{source.path}: left out {counted(len(rows) - len(kept), 'row')} with missing values")
    if len(kept) < 2:
        raise source.error(None, f"the table has {counted(len(kept), 'complete row')}; at least 2 are needed")
    return kept


def _features(
    source: Source, header: Header, rows: list[_Row], column: int, mark: str, text: str
) -> list[tuple[str, Array]]:
    """Return the named features that one column gives: itself, none, or one for each of its texts."""
    name = header.names[column]
    cells = [row[column] for _, row in rows]
    values = numbers(cells, mark)
    is_bad = ~np.isfinite(values)
    if not is_bad.any():
        return [(name, values)]
    line, row = rows[is_bad.argmax()]
    found = f"column {name!r} holds {row[column]!r} in this row, which is not a finite number"
    if is_bad.mean() < 0.5:  # a slip in a column of numbers
        raise source.error(line, f"{found}; mend it, or leave the column out with --ignore")
    if text == "refuse":
        raise source.error(line, f"{found}; use --text onehot, --text drop or --ignore")
    if text == "drop":
        note(f"{source.path}: left out the text column {name!r}")
        return []
    categories = sorted(set(cells))
    if len(categories) > _MOST_CATEGORIES:
        raise source.error(
            None, f"column {name!r} has {len(categories)} different texts; leave it out with --ignore"
        )
    return [(f"{name}={category}", (np.array(cells) == category).astype(float)) for category in categories]


def _classes(source: Source, cells: Sequence[str]) -> list[str]:
    """Join 1 and 1.0, or yes and Yes. Warn of other names that may mean the same."""
    spellings = dict.fromkeys(cells)
    plain = {name: _plain_class(name) for name in spellings}
    first_spellings: dict[str, str] = {}
    joined = {name: first_spellings.setdefault(plain[name], name) for name in spellings}
    if pairs := [f"{first!r} and {name!r}" for name, first in joined.items() if name != first]:
        note(f"{source.path}: read one class in two spellings as one: {some(pairs, 3)}")
    alike: dict[str, str] = {}
    for name in first_spellings.values():
        first = alike.setdefault(re.sub(r"(?<=\w)[\s_-]+(?=[^\W\d])|^[0+]+(?=\d)", "", name.lower()), name)
        if first != name:
            how = "case" if first.lower() == name.lower() else "spelling"
            note(
                f"{source.path}: the classes {first!r} and {name!r} differ only in {how}, and are kept apart"
            )
    return [joined[cell] for cell in cells]


def _plain_class(name: str) -> str:
    """Letter case tells classes apart only in codes, such as a and A, or the genotypes Aa and AA."""
    is_word = sum(map(str.isalpha, name)) > 2 and name in (
        name.lower(),
        name.upper(),
        name.capitalize(),
        name.title(),
    )
    return name.lower() if is_word or name.lower() == "no" else re.sub(r"^([+-]?\d+)[.,]0+$", r"\1", name)
