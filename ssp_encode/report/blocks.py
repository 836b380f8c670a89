"""Tables of text cells, which the terminal and the HTML report share, and how numbers are written in them."""

from collections.abc import Sequence
from dataclasses import dataclass

from ssp_encode._util.types import Interval


@dataclass(frozen=True)
class Block:
    """A table whose first ``labels`` columns are text, and the rest numbers."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1
    footnote: str = ""


def percent(value: float | None) -> str:
    """Write a score ×100, and an undefined one as a dash.

    >>> percent(0.8176), percent(-0.0001), percent(None)
    ('81.8', '0.0', '-')
    """
    return "-" if value is None else f"{round(100 * value, 1) + 0.0:.1f}"  # adding 0.0 drops the sign of −0.0


def span(bounds: Interval | None) -> str:
    """Write an interval ×100."""
    return "-" if bounds is None else f"{percent(bounds.low)} to {percent(bounds.high)}"


def with_interval(value: float | None, bounds: Interval | None) -> str:
    """Write a score ×100 for a sentence, with its interval if it has one."""
    return percent(value) if bounds is None else f"{percent(value)} (95% interval {span(bounds)})"


def p_value(value: float) -> str:
    return f"{value:.2g}"
