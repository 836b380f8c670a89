"""The tests of whether predictors differ on the same chains. docs/methods.md gives the reasons."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ssp_encode._util.numbers import Interval
from ssp_encode._util.types import Array
from ssp_encode.choices import LEVEL
from ssp_encode.dataset.bootstrap import interval, resampled_sums
from ssp_encode.evaluation.assessment import Difference, Differences
from ssp_encode.evaluation.measures import Measures

_PERMUTATIONS = 10_000
_PERMUTATIONS_AT_ONCE = 500


def differences(ours: Array, theirs: Array, measures: Measures, seed: int) -> Differences:
    """Subtract the second predictor's scores from the first's. The sums are (units, seeds, sums)."""
    keys = list(measures.overall(ours.sum(axis=0)))

    def scores(sums: Array) -> Array:
        return np.stack(list(measures.overall(sums).values()), axis=-1)

    def gains(our_sums: Array, their_sums: Array) -> Array:
        return np.asarray(scores(our_sums) - scores(their_sums))

    by_seed = [scores(sums.sum(axis=0)) for sums in (ours, theirs)]
    values = by_seed[0].mean(axis=0) - by_seed[1].mean(axis=0)
    resampled = [scores(resampled_sums(sums, seed)).mean(axis=1) for sums in (ours, theirs)]
    replicates = resampled[0] - resampled[1]
    has_seeds = max(map(len, by_seed)) > 1
    permuted = None if has_seeds else sign_flip_test(ours[:, 0], theirs[:, 0], gains, seed)
    found = {}
    for column, key in enumerate(keys):
        value = float(values[column])
        if key == "base_rate" or not math.isfinite(value):
            continue
        if permuted is None:
            seeds = [side[:, column] for side in by_seed]
            bounds, p = seeds_test(value, replicates[:, column], len(ours), seeds)
        else:
            bounds, p = interval(replicates[:, column]), float(permuted[column])
        found[key] = Difference(value, bounds if len(ours) > 1 else None, p, p)
    return found


def sign_flip_test(ours: Array, theirs: Array, gains: Callable[[Array, Array], Array], seed: int) -> Array:
    """Return two-sided p-values from swapping two predictors' rows, (units, sums), at random.

    ``gains`` maps the two column sums to the differences that are tested.
    """
    random = np.random.default_rng(seed)
    our_total = ours.sum(axis=0)
    their_total = theirs.sum(axis=0)
    seen = np.abs(gains(our_total, their_total))
    as_extreme = 0
    for _ in range(_PERMUTATIONS // _PERMUTATIONS_AT_ONCE):
        swapped = random.integers(2, size=(_PERMUTATIONS_AT_ONCE, len(ours)))
        moved = swapped.astype(float) @ (ours - theirs)
        as_extreme += (np.abs(gains(our_total - moved, their_total + moved)) >= seen - 1e-12).sum(axis=0)
    return np.asarray((as_extreme + 1) / (_PERMUTATIONS + 1))


def seeds_test(
    gain: float, replicates: Array, units: int, seeds: Sequence[Array]
) -> tuple[Interval | None, float]:
    """Test a gain against what both the choice of chains and the choice of seeds could make of nothing.

    ``replicates`` are its bootstrap values, and ``seeds`` holds each side's score for each of its seeds.
    """
    from scipy import stats

    sources = [(scores.var(ddof=1) / len(scores), len(scores) - 1) for scores in seeds if len(scores) > 1]
    sources.append((np.nanvar(replicates), units - 1))
    variance = sum(part for part, _ in sources)
    if units < 2 or not variance > 0:
        return None, 1.0
    freedom = variance**2 / sum(part**2 / degrees for part, degrees in sources)  # Welch and Satterthwaite
    null = stats.t(freedom, scale=math.sqrt(variance))
    margin = float(null.isf(LEVEL / 2))
    return Interval(gain - margin, gain + margin), float(2 * null.sf(abs(gain)))


def holm(p_values: Sequence[float]) -> list[float]:
    """Correct p-values for their number.

    >>> holm([0.125, 0.5, 0.0625])
    [0.25, 0.5, 0.1875]
    """
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return list(np.minimum(corrected, 1).tolist())


def corrected(comparisons: Sequence[Differences]) -> list[Differences]:
    """Apply Holm's correction to each score, over the comparisons that have it."""
    adjusted = [dict(comparison) for comparison in comparisons]
    for key in {key for comparison in comparisons for key in comparison}:
        family = [comparison for comparison in adjusted if key in comparison]
        p_values = holm([comparison[key].p_uncorrected for comparison in family])
        for comparison, p in zip(family, p_values, strict=True):
            comparison[key] = replace(comparison[key], p_value=p)
    return list(adjusted)
