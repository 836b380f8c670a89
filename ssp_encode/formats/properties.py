"""Tables of amino-acid properties: a row for each amino acid, or a column for each."""

import numpy as np

from ssp_encode._util.types import Array
from ssp_encode._util.wording import some
from ssp_encode.dataset.alphabet import AMINO_ACIDS
from ssp_encode.formats.delimited import decimal_mark, find_header, numbers, rows_below
from ssp_encode.formats.source import Source


def read_properties(source: Source) -> Array:
    """Return a (256, properties) look-up by ASCII letter. Letters that the table lacks get zeros."""
    from Bio.Data.IUPACData import protein_letters_3to1_extended

    codes = {name.upper(): letter for name, letter in protein_letters_3to1_extended.items()}
    codes |= {letter: letter for letter in codes.values()}
    header = find_header(
        source.lines, lambda names: sum(map(bool, names)) > 1 or (len(names) == 2 and not names[0])
    )
    if header is None:
        raise source.error(
            None, "expected HDF5 embeddings, a folder of .npy files, or a table of amino-acid properties"
        )
    rows = [(header.index + 1, list(header.names)), *rows_below(source, header)]
    cells = np.array([row for _, row in rows], dtype=object)
    lines = np.broadcast_to(np.array([line for line, _ in rows])[:, None], cells.shape)
    mark = decimal_mark(source, header, rows[1:])
    if (
        sum(name.upper() in codes for name in header.names)
        >= 15
        > sum(row[0].upper() in codes for _, row in rows)
    ):
        cells, lines = cells.T, lines.T
    letters = np.array([[codes.get(cell.upper(), "") for cell in row] for row in cells])
    key = int((letters != "").sum(axis=0).argmax())
    first = (
        0 if letters[0, key] and letters[0, key] not in letters[1:, key] else 1
    )  # the header may be absent
    cells, lines, names = cells[first:], lines[first:], letters[first:, key].tolist()
    for at, name in enumerate(names):
        if not name or name in names[:at]:
            raise source.error(
                int(lines[at, key]), f"{cells[at, key]!r} is {'listed twice' if name else 'no amino acid'}"
            )
    if missing := [letter for letter in AMINO_ACIDS if letter not in names]:
        raise source.error(None, f"the property table lacks the amino acids {some(missing, 20)}")
    columns = []
    for column, places in zip(cells.T, lines.T, strict=True):
        values = numbers(list(column), mark)
        if (bad := ~np.isfinite(values)).all():  # names
            continue
        if bad.any():
            raise source.error(
                int(places[bad.argmax()]),
                f"{names[bad.argmax()]} has {column[bad.argmax()]!r}, which is not a finite number",
            )
        columns.append(values)
    if not columns:
        raise source.error(None, "the property table has no column of numbers")
    table = np.zeros((256, len(columns)))
    table[[ord(name) for name in names]] = np.column_stack(columns)
    return table
