"""Plain tables of features and a class column."""

from collections.abc import Sequence
from pathlib import Path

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


def read_table(
    path: PathLike,
    target: str,
    *,
    missing: str = "refuse",
    text: str = "refuse",
    ignore: Sequence[str] = (),
    decimal: str | None = None,
) -> Table:
    """Read a delimited table. Column names ignore case.

    Parameters
    ----------
    missing : "refuse" or "drop"
        What to do with a row that lacks a value.
    text : "refuse", "drop" or "onehot"
        What to do with a column of text.
    ignore
        Columns to leave out.
    decimal : "." or ","
        The decimal mark, if the table does not show it.
    """
    check_choice("way to treat missing values", missing, ("refuse", "drop"))
    check_choice("way to treat text columns", text, ("refuse", "drop", "onehot"))
    check_choice("decimal mark", decimal or ".", (".", ","))
    source = Source(Path(path))
    header, at = _header(source, target)
    used = _feature_columns(source, header, at, ignore)
    rows = _complete(source, header, list(rows_below(source, header)), [*used, at], missing)
    mark = decimal or decimal_mark(source, header, [(line, [cells[i] for i in used]) for line, cells in rows])
    lines, columns = [line for line, _ in rows], []
    for index in used:
        columns += _columns(
            source, header.names[index], [cells[index] for _, cells in rows], lines, mark, text
        )
    if not columns:
        raise source.error(header.index + 1, "no feature column is left")
    labels = np.array([cells[at] for _, cells in rows])
    spellings: dict[str, str] = {}
    for label in dict.fromkeys(labels.tolist()):
        if (first := spellings.setdefault(label.lower(), label)) != label:
            note(f"{path}: the classes {first!r} and {label!r} differ only in case, and are kept apart")
    names, values = zip(*columns, strict=True)
    return Table(source.stem, np.column_stack(values), labels, names, header.names[at])


def _header(source: Source, target: str) -> tuple[Header, int]:
    wanted = target.strip().lower()
    header = find_header(source.lines, lambda names: wanted in names)
    if header is None:
        guess = find_header(source.lines, lambda names: True)
        found = f"the first row has {some(guess.names, 30)}" if guess else "no header row was found"
        raise source.error(None, f"no column is called {target!r}; {found}")
    matches = [i for i, name in enumerate(header.names) if name == target]
    matches = matches or [i for i, name in enumerate(header.names) if name.lower() == wanted]
    if len(matches) > 1:
        raise source.error(header.index + 1, f"{len(matches)} columns are called {target!r}")
    return header, matches[0]


def _feature_columns(source: Source, header: Header, target: int, ignore: Sequence[str]) -> list[int]:
    names, ignored = [name.lower() for name in header.names], {name.lower() for name in ignore}
    if unknown := ignored.difference(names):
        raise source.error(header.index + 1, f"there is no column {some(sorted(unknown))} to ignore")
    if "" in names:
        note(
            f"{source.path}: column {names.index('') + 1} has no name, as a row index has none, "
            "and is left out"
        )
    return [i for i, name in enumerate(names) if name and i != target and name not in ignored]


def _complete(
    source: Source, header: Header, rows: list[tuple[int, list[str]]], used: list[int], missing: str
) -> list[tuple[int, list[str]]]:
    kept = []
    for line, cells in rows:
        # "none" and "-" are fair names for a class.
        gaps = [
            i
            for i in used
            if cells[i].lower() in _MISSING and (i != used[-1] or cells[i].lower() not in ("-", "none"))
        ]
        if gaps and missing == "refuse":
            cause = (
                f"column {header.names[gaps[0]]!r} has no value in this row; "
                "--missing drop leaves such rows out"
            )
            raise source.error(line, cause)
        if not gaps:
            kept.append((line, cells))
    if len(kept) < len(rows):
        note(f"{source.path}: left out {counted(len(rows) - len(kept), 'row')} with missing values")
    if len(kept) < 2:
        raise source.error(None, f"the table has {counted(len(kept), 'complete row')}; at least 2 are needed")
    return kept


def _columns(
    source: Source, name: str, cells: list[str], lines: list[int], mark: str, text: str
) -> list[tuple[str, Array]]:
    values = numbers(cells, mark)
    bad = ~np.isfinite(values)
    if not bad.any():
        return [(name, values)]
    found = f"column {name!r} holds {cells[bad.argmax()]!r} in this row, which is not a finite number"
    if bad.mean() < 0.5:  # a slip in a column of numbers
        raise source.error(lines[bad.argmax()], f"{found}; mend it, or leave the column out with --ignore")
    if text == "refuse":
        raise source.error(lines[bad.argmax()], f"{found}; use --text onehot, --text drop or --ignore")
    if text == "drop":
        note(f"{source.path}: left out the text column {name!r}")
        return []
    categories = sorted(set(cells))
    if len(categories) > _MOST_CATEGORIES:
        raise source.error(
            None, f"column {name!r} has {len(categories)} different texts; leave it out with --ignore"
        )
    return [(f"{name}={category}", (np.array(cells) == category).astype(float)) for category in categories]
