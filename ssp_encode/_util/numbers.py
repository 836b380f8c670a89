"""Numbers as results hold them."""

import math
from collections.abc import Mapping
from typing import NamedTuple, SupportsFloat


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
