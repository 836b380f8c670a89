"""Labels that are numbers. Data sets differ in the order of the states, so the user has to give it."""

import re

from ssp_encode.dataset.alphabet import LABEL_LETTERS, stray
from ssp_encode.dataset.record import Record
from ssp_encode.errors import UsageError

_NUMBERS = re.compile(r"[-\d\s.,;\[\]()]*\d[-\d\s.,;\[\]()]*")
_DIGITS = b"0123456789"


def check_order(order: str | None) -> str | None:
    """Return the standard spelling of an order such as ``H,E,C``."""
    if order is None:
        return None
    letters = re.sub(r"[\s,]", "", order.upper())
    if not 1 < len(letters) <= len(_DIGITS) or stray(letters.encode(), LABEL_LETTERS):
        raise UsageError(
            f"the order of the labels is a state for each number from 0, such as HEC; not {order!r}"
        )
    return letters


def are_numbers(text: str) -> bool:
    return _NUMBERS.fullmatch(text) is not None


def digits(text: str) -> bytes:
    """Read 210, 2 1 0, [2.0, 1.0, 0.0] or 2,0 1,0 0,0 as a digit per residue, and a negative number as ``?``.

    >>> digits("[2.0, -100, 0]"), digits("1,0 0,0"), digits("1,0,0")
    (b'2?0', b'10', b'100')
    """
    if re.search(r"\d[.]0|\d,0+ ", text):
        text = re.sub(r"[.,]0+(?=[ ,;\]]|$)", "", text)
    return re.sub(r"[\s,;\[\]()]", "", re.sub(r"-\d+", "?", text)).encode()


def spell(record: Record, order: str | None) -> None:
    """Turn a record's digits into states, if its labels are digits."""
    labels = record.labels or b""
    if not labels.lstrip(b"?")[:1].isdigit() or labels.translate(None, _DIGITS + b"?"):
        return
    if order is None:
        record.refuse(
            "the labels are numbers; say which state each stands for, in order from 0, "
            "as in --label-order HEC, or read them with --target binary, classes or real"
        )
    elif found := stray(labels, _DIGITS[: len(order)] + b"?"):
        record.refuse(f"the label {found} is beyond the order {order}")
    else:
        record.labels = labels.translate(bytes.maketrans(_DIGITS[: len(order)], order.encode()))
