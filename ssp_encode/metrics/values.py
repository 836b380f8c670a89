"""One metric's values for one set of features."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ssp_encode._util.arrays import Array
from ssp_encode._util.types import Interval, finite_or_none

OVERALL = "num"  # the key of the value over all classes, as in Armano and Tamponi's tables


@dataclass(frozen=True)
class MetricValues:
    """A value for each class against the rest, and one under OVERALL. An undefined value is None."""

    values: Mapping[str, float | None]
    intervals: Mapping[str, Interval | None] | None = None  # under the same keys

    @classmethod
    def of(cls, values: Array, classes: Iterable[str]) -> "MetricValues":
        """Name an array that has an entry per class and then the overall one."""
        return cls(dict(zip([*classes, OVERALL], map(finite_or_none, values), strict=True)))

    def listing(self, classes: Iterable[str]) -> "MetricValues":
        """Name these classes, also those that did not occur and so have no value."""
        keys = [*classes, OVERALL]
        intervals = None if self.intervals is None else {key: self.intervals.get(key) for key in keys}
        return MetricValues({key: self.values.get(key) for key in keys}, intervals)

    @property
    def classes(self) -> list[str]:
        return [key for key in self.values if key != OVERALL]

    @property
    def overall(self) -> float | None:
        return self.values[OVERALL]

    @property
    def sortable(self) -> float:
        """The overall value, for sorting: an undefined one is the worst of all."""
        return -math.inf if self.overall is None else self.overall

    @property
    def interval(self) -> Interval | None:
        """The 95% interval of the overall value."""
        return None if self.intervals is None else self.intervals[OVERALL]
