"""Tables of amino-acid properties: a row for each amino acid, or a column for each."""

import re
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from ssp_encode import limits
from ssp_encode._util.arrays import Array
from ssp_encode._util.cache import digest
from ssp_encode._util.messages import note, some
from ssp_encode.dataset.alphabet import AMINO_ACIDS
from ssp_encode.errors import ParseError
from ssp_encode.io.formats.delimited import decimal_mark, find_header, is_row_index, numbers, rows_below
from ssp_encode.io.formats.source import Source

_MOST_AMINO_ACIDS = 15  # a row or column with so many names is the list of amino acids


@dataclass(frozen=True)
class Properties:
    """A property table's numbers."""

    values: Array  # (256, properties), by ASCII letter; letters that the table lacks have zeros
    names: tuple[str, ...] | None  # None unless each property has one of its own

    @property
    def by_letter(self) -> dict[str, list[float]]:
        rows = {chr(code): row.tolist() for code, row in enumerate(self.values)}
        return {letter: row for letter, row in rows.items() if letter in AMINO_ACIDS or any(row)}

    @property
    def fingerprint(self) -> str:
        """A hash of the values, whatever the order of named columns."""
        columns = self.values.T.tolist()
        return digest(dict(zip(self.names, columns, strict=True)) if self.names else columns)


def has_properties(source: Source) -> bool:
    with suppress(ParseError):
        return bool(read_properties(source))
    return False


def read_properties(source: Source) -> Properties:
    header = find_header(source.lines, lambda names: True)
    if header is None:
        raise source.error(
            None,
            "expected HDF5 embeddings, an .npz file, a folder of .npy files, "
            "or a table of amino-acid properties",
        )
    rows = [(header.line, header.names), *rows_below(source, header)]
    mark = decimal_mark(source, header, rows[1:])
    cells = np.array([row for _, row in rows], dtype=object)
    lines = np.broadcast_to(np.array([line for line, _ in rows])[:, None], cells.shape)
    letters = np.array([[_amino_acid(cell) for cell in row] for row in cells])
    if np.count_nonzero(letters[0]) >= _MOST_AMINO_ACIDS > np.count_nonzero(letters[:, 0]):
        cells = cells.T  # the table has a column per amino acid
        lines = lines.T
        letters = letters.T

    key = int(np.count_nonzero(letters, axis=0).argmax())  # the column that names the amino acids
    has_header = not letters[0, key] or letters[0, key] in letters[1:, key]
    body = slice(1 if has_header else 0, None)
    amino_acids = letters[body, key].tolist()
    _check_names(source, amino_acids, cells[body, key], lines[body, key])
    properties = []
    for column, (texts, places) in enumerate(zip(cells[body].T, lines[body].T, strict=True)):
        name = cells[0, column] if has_header else f"column {column + 1}"
        values = _property(source, name, amino_acids, texts, places, mark)
        if values is not None and not is_row_index(source, name, column, texts.tolist()):
            properties.append((name.lower(), values))
    if not properties:
        raise source.error(None, "the property table has no column of numbers")
    names, columns = zip(*properties, strict=True)
    table = np.zeros((256, len(columns)))
    table[[ord(letter) for letter in amino_acids]] = np.column_stack(columns)
    return Properties(table, names if has_header and len(set(names)) == len(names) else None)


def _amino_acid(cell: str) -> str:
    """Return the letter for a code of one or three letters; empty for any other text."""
    from Bio.Data.IUPACData import protein_letters_1to3_extended, protein_letters_3to1_extended

    code = cell.capitalize()
    return code if code in protein_letters_1to3_extended else protein_letters_3to1_extended.get(code, "")


def _check_names(source: Source, names: list[str], cells: Array, lines: Array) -> None:
    for row, name in enumerate(names):
        if not name or name in names[:row]:
            raise source.error(
                int(lines[row]), f"{cells[row]!r} is {'listed twice' if name else 'no amino acid'}"
            )
    if missing := [letter for letter in AMINO_ACIDS if letter not in names]:
        raise source.error(None, f"the property table lacks the amino acids {some(missing, 20)}")


def _property(
    source: Source, name: str, amino_acids: list[str], cells: Array, lines: Array, mark: str
) -> Array | None:
    """Return a column's numbers; None for a column of text."""
    values = numbers(list(cells), mark)
    is_bad = ~np.isfinite(values)
    if is_bad.all():
        are_names = len(set(cells)) == len(cells) and not re.search(r"\d", "".join(cells))
        if any(cells) and not are_names:
            note(f"{source.path}: left out the text column {name!r}, which holds {cells[0]!r}")
        return None
    if is_bad.any():
        row = is_bad.argmax()
        raise source.error(
            int(lines[row]), f"{amino_acids[row]} has {cells[row]!r}, which is not a finite number"
        )
    if 0 < np.abs(values).max() < limits.SMALLEST_VALUE:
        raise source.error(
            None, f"the values of {name!r} are all below the limit of {limits.SMALLEST_VALUE:g}; rescale them"
        )
    return values
