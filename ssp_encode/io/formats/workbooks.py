"""Excel's .xlsx workbooks, whose sheets are read as tab-separated text."""

import csv
import io
import re
import zipfile
import zlib
from typing import Any, BinaryIO

from ssp_encode import limits

_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?r="([A-Z]+)(\d+)"')


def sheet_texts(stream: BinaryIO) -> dict[str, bytes]:
    """Return the text of each sheet that has any, by name. Raise ValueError for what cannot be read."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        _check_size(stream)
        stream.seek(0)
        workbook = CalamineWorkbook.from_filelike(stream)
        sheets = {name: workbook.get_sheet_by_name(name) for name in workbook.sheet_names}
        texts = {name: _text(sheet.to_python(skip_empty_area=False)) for name, sheet in sheets.items()}
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise ValueError(f"it is a damaged workbook, or another kind of document ({error})") from None
    return {name: text for name, text in texts.items() if text.strip()}


def _check_size(stream: BinaryIO) -> None:
    """A sheet is read as a full rectangle, so one far cell could take all memory."""
    with zipfile.ZipFile(stream) as archive:
        if sum(member.file_size for member in archive.infolist()) > limits.TEXT_BYTES:
            raise ValueError(
                f"the workbook unpacks to more than the limit of {limits.TEXT_BYTES >> 20:,} MiB"
            )
        for name in archive.namelist():
            rows = 0
            column = b""
            for cell in _CELL.finditer(archive.read(name) if name.startswith("xl/worksheets/") else b""):
                rows = max(rows, int(cell[2]))
                column = max(column, cell[1], key=lambda letters: (len(letters), letters))
            columns = sum((letter - 64) * 26**place for place, letter in enumerate(column[::-1]))
            if rows * columns > limits.SHEET_CELLS:
                raise ValueError(
                    f"a sheet spans {rows:,} × {columns:,} cells, above the limit of {limits.SHEET_CELLS:,}"
                )


def _text(rows: list[list[Any]]) -> bytes:
    """A workbook holds every number as a float, but a class or a position reads best as it was typed."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    margin = min(
        (next(at for at, cell in enumerate(row) if cell != "") for row in rows if set(row) - {""}), default=0
    )
    for row in rows:
        cells = (
            int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in row[margin:]
        )
        writer.writerow(" ".join(cell.split("\n")) if isinstance(cell, str) else cell for cell in cells)
    return text.getvalue().encode()
