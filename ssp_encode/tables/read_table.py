"""`read_table`: a plain table, as people save it."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np

from ssp_encode._util.messages import note
from ssp_encode._util.types import Array, PathLike
from ssp_encode._util.wording import counted, some
from ssp_encode.errors import check_choice
from ssp_encode.formats.delimited import Header, decimal_mark, find_header, numbers, rows_below
from ssp_encode.formats.source import Source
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
        A text file with commas, semicolons, tabs or bars. A title may stand above its header.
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
    source = Source(Path(path))
    header, target_column = _header(source, target)
    used = _feature_columns(source, header, target_column, ignore)
    rows = _complete_rows(source, header, used, target_column, missing)
    feature_rows = [(line, [cells[column] for column in used]) for line, cells in rows]
    mark = decimal or decimal_mark(source, header, feature_rows)
    features = [feature for column in used for feature in _features(source, header, rows, column, mark, text)]
    if not features:
        raise source.error(header.line, "no feature column is left")
    labels = [cells[target_column] for _, cells in rows]
    _note_spellings(source, labels)
    names, values = zip(*features, strict=True)
    return Table(source.stem, np.column_stack(values), np.array(labels), names, header.names[target_column])


def _header(source: Source, target: str) -> tuple[Header, int]:
    """Find the row that names the target, and the target's column."""
    wanted = target.strip().lower()
    header = find_header(source.lines, lambda names: wanted in names)
    if header is None:
        first_row = find_header(source.lines, lambda names: True)
        found = f"the first row has {some(first_row.names, 30)}" if first_row else "no header row was found"
        raise source.error(None, f"no column is called {target!r}; {found}")
    exact = [column for column, name in enumerate(header.names) if name == target]
    columns = exact or [column for column, name in enumerate(header.names) if name.lower() == wanted]
    if len(columns) > 1:
        raise source.error(header.line, f"{len(columns)} columns are called {target!r}")
    return header, columns[0]


def _feature_columns(source: Source, header: Header, target: int, ignore: Sequence[str]) -> list[int]:
    names = [name.lower() for name in header.names]
    ignored = {name.lower() for name in ignore}
    if unknown := ignored.difference(names):
        raise source.error(header.line, f"there is no column {some(sorted(unknown))} to ignore")
    if "" in names:
        note(
            f"{source.path}: column {names.index('') + 1} has no name, as a row index has none, "
            "and is left out"
        )
    return [column for column, name in enumerate(names) if name and column != target and name not in ignored]


def _complete_rows(source: Source, header: Header, used: list[int], target: int, missing: str) -> list[_Row]:
    rows = list(rows_below(source, header))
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


def _note_spellings(source: Source, labels: Sequence[str]) -> None:
    spellings: dict[str, str] = {}
    for label in dict.fromkeys(labels):
        first = spellings.setdefault(label.lower(), label)
        if first != label:
            note(
                f"{source.path}: the classes {first!r} and {label!r} differ only in case, and are kept apart"
            )
