"""Users' text as file names and spreadsheet cells."""

import csv
import hashlib
import io
import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence

# Any unusual character, a leading dot or dash, a final dot, and the first letter of a device name on Windows.
_UNSAFE = re.compile(r"[^A-Za-z0-9_.+-]|^[.-]|\.$|^(?i:(?=(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))).")
_LONGEST = 180
_FORMULA_START = ("=", "+", "-", "@", "\t", "\r")


def file_names(ids: Sequence[str]) -> list[str]:
    """Give each id a file name that is valid on any system and distinct whatever the case.

    Unsafe characters are percent-encoded, so ``urllib.parse.unquote`` gives the id back.

    >>> file_names(["1abc:A", "../x", "1abc_A", "1abc_a", "NUL"])
    ['1abc%3AA', '%2E.%2Fx', '1abc_%41', '1abc_a', '%4EUL']
    """
    spellings = Counter(name.lower() for name in ids)
    names = []
    for name in ids:
        unsafe = re.compile(f"[A-Z]|{_UNSAFE.pattern}") if spellings[name.lower()] > 1 else _UNSAFE
        safe = unsafe.sub(lambda found: "".join(f"%{byte:02X}" for byte in found[0].encode()), name)
        if len(safe) > _LONGEST:
            safe = f"{safe[: _LONGEST - 17]}~{hashlib.sha256(name.encode()).hexdigest()[:16]}"
        names.append(safe)
    return names


def as_cell(value: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if isinstance(value, str) and value.lstrip("' ").startswith(_FORMULA_START):
        return value if re.fullmatch(r"[+-]\d+(\.\d+)?(e[+-]?\d+)?", value) else f"'{value}"
    return value


def from_cell(text: str) -> str:
    """Undo `as_cell`."""
    return text[1:] if text.startswith("'") and as_cell(text[1:]) == text else text


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """Format rows as CSV in which no cell is a formula. NaN is written as an empty cell."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for row in rows:
        writer.writerow(
            "" if isinstance(value, float) and math.isnan(value) else as_cell(value) for value in row
        )
    return text.getvalue()
