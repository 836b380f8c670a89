"""Scores with their uncertainty: a bootstrap over groups of chains, and tests of differences.

docs/methods.md gives the reasons for each choice.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from statistics import NormalDist
from typing import TypedDict

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode._util.types import Interval, as_list, finite_or_none
from ssp_encode.choices import LEVEL

REPLICATES = 1000
MOST_GROUPS = 2000
_REPLICATES_AT_ONCE = 250
_ENDS = np.array([0.025, 0.975])
COMPARED_SEEDS = 3  # two trainings of one setting differ too, so a test between settings needs several
FEWEST_GROUPS = 10  # with fewer, no interval holds as often as it claims
_UNBOUNDED = ("rmse", "mae", "sov94")  # all other scores end at 1
_LOST_GROUPS = 2

_PERMUTATIONS = 10_000
_PERMUTATIONS_AT_ONCE = 500


@dataclass(frozen=True, eq=False)
class Resampled:
    """A value with its bootstrap replicates. Subtracting another on the same resamples gives a paired one."""

    value: float
    replicates: Array
    influences: Array  # how much each group moves the value, or something in proportion to that

    @cached_property
    def freedom(self) -> float:
        """The degrees of freedom of the replicates' variance, which are few if a few groups decide it."""
        squares = self.influences[np.isfinite(self.influences)] ** 2
        return float(squares.sum() ** 2 / (squares**2).sum()) if (squares**2).any() else math.inf

    def bounds(self, comparisons: int = 1) -> Interval | None:
        """Return the 95% interval, as one of so many (Bonferroni). It is None if the value is undefined.

        The percentile interval is widened as Student's t widens a normal one.
        """
        defined = self.replicates[np.isfinite(self.replicates)]
        groups = len(self.influences)
        if groups < 2 or not len(defined) or not math.isfinite(self.value):
            return None
        widening = t_quantile(LEVEL / comparisons, self.freedom) / t_quantile(LEVEL, math.inf)
        low, high = (np.quantile(defined, _ENDS) - self.value) * widening * math.sqrt(groups / (groups - 1))
        return Interval(self.value + min(float(low), 0), self.value + max(float(high), 0))

    @property
    def interval(self) -> Interval | None:
        """The interval that is shown."""
        return self.bounds() if len(self.influences) >= FEWEST_GROUPS else None

    def is_zero(self, comparisons: int = 1) -> bool:
        """Tell whether the interval holds zero."""
        bounds = self.bounds(comparisons)
        return bounds is None or bounds.holds(0)

    def __sub__(self, other: "Resampled") -> "Resampled":
        return Resampled(
            self.value - other.value, self.replicates - other.replicates, self.influences - other.influences
        )


@dataclass(frozen=True, eq=False)
class GroupSums:
    """What one predictor got right, summed within each group of chains, and the scores that follow."""

    values: Array  # (groups, seeds, sums); the seeds are those of the trainings
    scores_of: Callable[[Array], Mapping[str, Array]]  # from totals, (..., sums), to the scores by key
    seed: int  # of the bootstrap and the permutations; it draws the same groups for every predictor
    informative: int | None = None  # where classes may be rare, how many groups have more than the commonest
    _p_values: dict["GroupSums", Mapping[str, float]] = field(default_factory=dict, init=False)

    @property
    def has_intervals(self) -> bool:
        return (len(self.values) if self.informative is None else self.informative) >= FEWEST_GROUPS

    @cached_property
    def by_seed(self) -> Mapping[str, Array]:
        return self.scores_of(self.values.sum(axis=0))

    @cached_property
    def resampled(self) -> Mapping[str, Resampled]:
        """Each score, as the mean over the seeds."""
        totals = self.values.sum(axis=0)
        replicates = self.scores_of(resampled_sums(self.values, self.seed))
        without_each = self.scores_of(totals - self.values)
        resampled = {}
        for key, by_seed in self.by_seed.items():
            value = float(by_seed.mean())
            resampled[key] = Resampled(
                value, replicates[key].mean(axis=1), value - without_each[key].mean(axis=1)
            )
        return resampled

    def p_values_against(self, other: "GroupSums") -> Mapping[str, float]:
        """Test all scores of two single models at once, since drawing the permutations takes most time."""
        if other not in self._p_values:
            self._p_values[other] = _permutation_test(self, other)
        return self._p_values[other]


@dataclass(frozen=True, eq=False)
class Estimate:
    """One score with its 95% interval. Subtracting another on the same groups gives a `Difference`."""

    sums: GroupSums
    key: str

    @classmethod
    def of_mean(
        cls, totals: Array, counts: Array, seed: int, informative: int | None = None, key: str = "mean"
    ) -> "Estimate":
        """Estimate a mean over residues, given each group's total, for one seed or each, and its residues."""
        by_seed = totals.reshape(len(totals), -1)
        sums = np.stack(np.broadcast_arrays(by_seed, counts[:, None]), axis=-1)
        return cls(GroupSums(sums, partial(_mean, key), seed, informative), key)

    @property
    def by_seed(self) -> Array:
        return self.sums.by_seed[self.key]

    @cached_property
    def value(self) -> float:
        """The mean over the seeds; NaN if the score is undefined."""
        return float(self.by_seed.mean())

    @property
    def spread(self) -> float | None:
        """The standard deviation over the seeds, if there are several."""
        return finite_or_none(self.by_seed.std(ddof=1)) if len(self.by_seed) > 1 else None

    @property
    def groups(self) -> int:
        return len(self.sums.values)

    @property
    def resampled(self) -> Resampled:
        return self.sums.resampled[self.key]

    @cached_property
    def interval(self) -> Interval | None:
        """The interval, within the score's range.

        A predictor can get a whole chain's class wrong, as it can a membrane protein's sides, and too seldom
        for a sample to show it. So for such classes the interval allows for further groups with a score of 0.
        """
        if not self.sums.has_intervals or (bounds := self.resampled.interval) is None:
            return None
        low, high = bounds
        if (groups := self.sums.informative) is not None:
            low = min(low, self.value * groups / (groups + _LOST_GROUPS))
        if np.nanmin(self.resampled.replicates) >= 0:
            low = max(low, 0.0)
        return Interval(low, high if self.key in _UNBOUNDED else min(high, 1.0))

    def __sub__(self, other: "Estimate") -> "Difference":
        return Difference(self, other)


class DifferenceJson(TypedDict):
    value: float
    interval: list[float] | None
    p_value: float
    p_uncorrected: float
    significant: bool


@dataclass(frozen=True, eq=False)
class Difference:
    """One estimate less another, paired by group. The tests are two-sided."""

    ours: Estimate
    theirs: Estimate
    p_corrected: float | None = None  # where it is one of several comparisons

    @property
    def key(self) -> str:
        return self.ours.key

    @property
    def value(self) -> float:
        return self.ours.value - self.theirs.value

    @cached_property
    def interval(self) -> Interval | None:
        if not self.ours.sums.has_intervals:
            return None
        return self._test_over_seeds[0] if self.has_seeds else self._resampled.interval

    @property
    def p_uncorrected(self) -> float:
        if self.has_seeds:
            return self._test_over_seeds[1]
        return self.ours.sums.p_values_against(self.theirs.sums)[self.key]

    @property
    def p_value(self) -> float:
        return self.p_uncorrected if self.p_corrected is None else self.p_corrected

    def is_tie(self, comparisons: int = 1) -> bool:
        """Tell whether the interval holds zero, as one of so many."""
        return self.ours.groups < 2 or self._resampled.is_zero(comparisons)

    def at_most(self, comparisons: int = 1) -> float:
        """Return the upper end of that interval."""
        bounds = self._resampled.bounds(comparisons)
        return math.inf if bounds is None else bounds.high

    @property
    def is_significant(self) -> bool:
        return self.p_value < LEVEL

    @property
    def is_significant_gain(self) -> bool:
        return self.value > 0 and self.is_significant

    def best_of(self, tries: int) -> "Difference":
        """Correct the p-value for having been chosen among so many (Bonferroni)."""
        return replace(self, p_corrected=min(self.p_uncorrected * tries, 1))

    def to_dict(self) -> DifferenceJson:
        return {
            "value": self.value,
            "interval": as_list(self.interval),
            "p_value": self.p_value,
            "p_uncorrected": self.p_uncorrected,
            "significant": self.is_significant,
        }

    @property
    def has_seeds(self) -> bool:
        return self.ours is not self.theirs and max(len(self.ours.by_seed), len(self.theirs.by_seed)) > 1

    @cached_property
    def _resampled(self) -> Resampled:
        return self.ours.resampled - self.theirs.resampled

    @cached_property
    def _test_over_seeds(self) -> tuple[Interval | None, float]:
        return _seeds_test(self._resampled, [self.ours.by_seed, self.theirs.by_seed])


def _mean(key: str, sums: Array) -> Mapping[str, Array]:
    return {key: sums[..., 0] / np.where(sums[..., 1] > 0, sums[..., 1], np.nan)}


def pooled_groups(group: Array, seed: int) -> Array:
    """Pool groups at random into at most MOST_GROUPS. Sums over pools vary as those over groups do."""
    count = int(group.max()) + 1
    if count <= MOST_GROUPS:
        return group
    return np.asarray(np.random.default_rng(seed).permutation(count)[group] % MOST_GROUPS)


def sum_by_group(values: Array, group: Array) -> Array:
    """Sum a row for each chain into a row for each group."""
    sums = np.zeros((group.max() + 1, *values.shape[1:]))
    np.add.at(sums, group, values)
    return sums


def resampled_sums(values: Array, seed: int) -> Array:
    """Sum bootstrap samples along the first axis. One seed draws the same groups for any values."""
    count = len(values)
    sums = _times_drawn(count, seed) @ np.ascontiguousarray(values).reshape(count, -1)
    return np.asarray(sums).reshape(REPLICATES, *values.shape[1:])


@lru_cache(maxsize=1)
def _times_drawn(count: int, seed: int) -> Array:
    """Return how often each sample holds each group. Drawing costs far more than summing."""
    random = np.random.default_rng(seed)
    row_starts = count * np.arange(_REPLICATES_AT_ONCE)[:, None]
    times = np.empty((REPLICATES, count))
    for rows in np.split(times, REPLICATES // _REPLICATES_AT_ONCE):
        draws = random.integers(count, size=rows.shape)
        rows[...] = np.bincount((row_starts + draws).ravel(), minlength=draws.size).reshape(draws.shape)
    return times


def t_quantile(level: float, freedom: float) -> float:
    """Return the two-sided critical value of Student's t, by Abramowitz and Stegun's series 26.7.5.

    SciPy has the exact one, but loading it would add a fifteenth to the time of a ranking.

    >>> round(t_quantile(0.05, 4), 2)
    2.78
    """
    z = NormalDist().inv_cdf(1 - level / 2)
    terms = (
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    return sum(term / freedom**power for power, term in enumerate(terms))


def pairs_among(count: int) -> int:
    """Count the comparisons that picking the best of so many settings, and testing it, amounts to."""
    return max(math.comb(count, 2), 1)


def _permutation_test(ours: GroupSums, theirs: GroupSums) -> Mapping[str, float]:
    """Return each score's p-value, from swapping two predictors' sums in random groups."""
    our_total, their_total = (sums.values[:, 0].sum(axis=0) for sums in (ours, theirs))
    gaps = ours.values[:, 0] - theirs.values[:, 0]

    def distances(moved: Array) -> Array:
        """Return the size of each score's difference, once these sums have changed sides."""
        our_scores = ours.scores_of(our_total - moved)
        their_scores = ours.scores_of(their_total + moved)
        return np.stack([np.abs(our_scores[key] - their_scores[key]) for key in our_scores], axis=-1)

    seen = distances(np.zeros_like(our_total))
    random = np.random.default_rng(ours.seed)
    as_extreme = np.zeros(len(seen))
    for _ in range(_PERMUTATIONS // _PERMUTATIONS_AT_ONCE):
        is_swapped = random.integers(2, size=(_PERMUTATIONS_AT_ONCE, len(gaps)))
        as_extreme += (distances(is_swapped.astype(float) @ gaps) >= seen - 1e-12).sum(axis=0)
    return dict(zip(ours.by_seed, ((as_extreme + 1) / (_PERMUTATIONS + 1)).tolist(), strict=True))


def _seeds_test(gain: Resampled, seeds: Sequence[Array]) -> tuple[Interval | None, float]:
    """Test a gain against what both the choice of chains and the choice of seeds could make of nothing.

    ``seeds`` holds each side's score for each of its seeds.
    """
    from scipy import stats

    sources: list[tuple[float, float]] = [
        (scores.var(ddof=1) / len(scores), len(scores) - 1) for scores in seeds if len(scores) > 1
    ]
    groups = len(gain.influences)
    sources.append((float(np.nanvar(gain.replicates)), min(gain.freedom, groups - 1)))
    variance = sum(part for part, _ in sources)
    if groups < 2 or not variance > 0:
        return None, 1.0
    freedom = variance**2 / sum(part**2 / degrees for part, degrees in sources)  # Welch and Satterthwaite
    null = stats.t(freedom, scale=math.sqrt(variance))
    margin = float(null.isf(LEVEL / 2))
    return Interval(gain.value - margin, gain.value + margin), float(2 * null.sf(abs(gain.value)))


def holm(p_values: Sequence[float]) -> list[float]:
    """Correct p-values for their number.

    >>> holm([0.125, 0.5, 0.0625])
    [0.25, 0.5, 0.1875]
    """
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return list(np.minimum(corrected, 1).tolist())


def holm_corrected(family: Sequence[Difference], others: int = 0) -> list[Difference]:
    """Correct the p-values of some comparisons for their number, and for so many others that were made."""
    p_values = holm([difference.p_uncorrected for difference in family] + [1.0] * others)[: len(family)]
    return [replace(difference, p_corrected=p) for difference, p in zip(family, p_values, strict=True)]
