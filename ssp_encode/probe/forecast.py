"""What a probe foretells, and how two forecasts on the same chains differ."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ssp_encode._util.numbers import Interval, as_list
from ssp_encode._util.types import Array, Json
from ssp_encode.choices import LEVEL
from ssp_encode.dataset.bootstrap import interval, resampled_sums
from ssp_encode.evaluation.significance import sign_flip_test
from ssp_encode.report.blocks import p_value, percent, span, with_interval

MARGIN = 0.002  # a simpler setting may be forecast this much lower, and still be preferred


@dataclass(frozen=True, eq=False)
class Forecast:
    """A probe's score on the held-out residues."""

    hits: Array  # (units,): the residues that are right in each chain or group, or their pseudo-values' sum
    residues: Array  # (units,)
    seed: int

    @property
    def score(self) -> float:
        return float(self.hits.sum() / self.residues.sum())

    @cached_property
    def replicates(self) -> Array:
        """The score in each bootstrap sample of the units. One seed gives every forecast the same samples."""
        hits, residues = resampled_sums(np.column_stack([self.hits, self.residues]), self.seed).T
        return np.asarray(hits / residues)

    @property
    def interval(self) -> Interval | None:
        return interval(self.replicates)

    def to_dict(self) -> Json:
        return {"score": self.score, "interval": as_list(self.interval)}

    def cells(self) -> list[str]:
        """The score and its interval, for a table."""
        return [percent(self.score), span(self.interval)]

    def __str__(self) -> str:
        return with_interval(self.score, self.interval)


@dataclass(frozen=True, eq=False)
class Gain:
    """One forecast less another, paired by unit."""

    ours: Forecast
    theirs: Forecast

    @property
    def score(self) -> float:
        return self.ours.score - self.theirs.score

    @property
    def interval(self) -> Interval | None:
        return interval(self.ours.replicates - self.theirs.replicates)

    @property
    def is_tie(self) -> bool:
        """Whether the interval holds zero."""
        return self.interval is None or self.interval.holds(0)

    @cached_property
    def p(self) -> float:
        """Two-sided, from swapping the two probes' hits in random units."""
        hits = self.ours.hits[:, None], self.theirs.hits[:, None]
        return float(sign_flip_test(*hits, np.subtract, self.ours.seed)[0])

    def is_real(self, tries: int = 1) -> bool:
        """Tell whether it is positive and significant, as the best of so many tries (Bonferroni)."""
        return self.score > 0 and self.p < LEVEL / tries

    def to_dict(self) -> Json:
        return {"score": self.score, "interval": as_list(self.interval), "p": self.p}

    def cells(self) -> list[str]:
        """The gain, its interval and its p-value, for a table."""
        return [percent(self.score), span(self.interval), p_value(self.p)]

    def __str__(self) -> str:
        return f"{percent(self.score)} points (95% interval {span(self.interval)}, p = {p_value(self.p)})"
