"""Small types, and the conversions to them. It loads no NumPy, so that ``--help`` can use it."""

import math
import os
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, SupportsFloat, TypeAlias

Json: TypeAlias = dict[str, Any]
PathLike: TypeAlias = str | os.PathLike[str]


class Interval(NamedTuple):
    """The bounds of a confidence interval."""

    low: float
    high: float

    def holds(self, value: float) -> bool:
        return self.low <= value <= self.high


def as_list(bounds: Interval | None) -> list[float] | None:
    """Return an interval as JSON holds it."""
    return None if bounds is None else list(bounds)


def as_lists(intervals: Mapping[str, Interval | None]) -> dict[str, list[float] | None]:
    """Return named intervals as JSON holds them."""
    return {name: as_list(bounds) for name, bounds in intervals.items()}


def finite_or_none(value: SupportsFloat) -> float | None:
    """Return a plain float, or None for NaN and infinity, which JSON cannot hold."""
    number = float(value)
    return number if math.isfinite(number) else None


def listed(items: Any) -> list[Any]:
    """Take one item or several. A text is one item, and not its letters.

    >>> listed("AR"), listed(3), listed(range(2))
    (['AR'], [3], [0, 1])
    """
    return list(items) if isinstance(items, Iterable) and not isinstance(items, str) else [items]
