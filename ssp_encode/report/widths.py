"""The width that a user chooses for a figure."""

import re

from ssp_encode.errors import UsageError

_NAMED = {"column": "85mm", "page": "175mm"}
_PER_INCH = {"mm": 25.4, "cm": 2.54, "in": 1}
_NARROWEST = 2.5
_WIDEST = 20


def inches(width: str | float | None) -> float | None:
    """Read a width. A bare number is in inches.

    >>> [round(inches(width), 2) for width in ("column", "12,7 cm", 7)]
    [3.35, 5.0, 7.0]
    """
    if width is None:
        return None
    text = str(width).strip().lower().replace(",", ".")
    found = re.fullmatch(r"(\d{1,4}(?:\.\d+)?) *(mm|cm|in)?", _NAMED.get(text, text))
    length = float(found[1]) / _PER_INCH[found[2] or "in"] if found else 0
    if not _NARROWEST <= length <= _WIDEST:
        raise UsageError(
            f"a figure's width is column, page, or a length from {_NARROWEST} to {_WIDEST} inches "
            f"such as 85mm or 3.5in; not {width!r}"
        )
    return length
