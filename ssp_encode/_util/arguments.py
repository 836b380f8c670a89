"""Arguments that may be one thing or several."""

from collections.abc import Iterable
from typing import Any


def listed(items: Any) -> list[Any]:
    """Take one item or several. A text is one item, and not its letters.

    >>> listed("AR"), listed(3), listed(range(2))
    (['AR'], [3], [0, 1])
    """
    return list(items) if isinstance(items, Iterable) and not isinstance(items, str) else [items]
