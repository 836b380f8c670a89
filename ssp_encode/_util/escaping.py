"""Users' text as file names and spreadsheet cells."""

import csv
import hashlib
import io
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

# A leading dot or dash, a final dot, and the first letter of a device name on Windows.
_UNSAFE_NAME = re.compile(r"^[.-]|\.$|^(?i:(?=(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))).")
_UNSAFE = re.compile(rf"[^A-Za-z0-9_.+-]|{_UNSAFE_NAME.pattern}")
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


def readable_name(chain_id: str) -> str:
    """Put _ in place of each run of characters that a file name should not have."""
    return re.sub(r"[^\w.+-]+", "_", chain_id)


def readable_file_names(ids: Sequence[str]) -> list[str]:
    """As `file_names`, but take the `readable_name` wherever that is safe and distinct.

    >>> readable_file_names(["sp|P04637|P53_HUMAN", "α-synuclein", "../x", "1abc:A", "1abc_A"])
    ['sp_P04637_P53_HUMAN', 'α-synuclein', '%2E.%2Fx', '1abc%3AA', '1abc_A']
    """
    names = list(map(readable_name, ids))
    folded = [unicodedata.normalize("NFKC", name).casefold() for name in names]
    spellings = Counter(folded)
    return [
        name
        if spellings[key] == 1 and len(name.encode()) <= _LONGEST and not _UNSAFE_NAME.search(name)
        else safe
        for name, key, safe in zip(names, folded, file_names(ids), strict=True)
    ]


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
