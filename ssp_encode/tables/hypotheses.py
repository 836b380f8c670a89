"""Tests of whether methods differ, over folds and over tables (Demšar 2006)."""

from dataclasses import dataclass

import numpy as np

from ssp_encode._util.types import Array
from ssp_encode.choices import LEVEL


@dataclass(frozen=True)
class Friedman:
    """Iman and Davenport's form of the Friedman test, and Nemenyi's critical difference."""

    statistic: float
    p_value: float
    critical_value: float
    critical_difference: float


def friedman(average_ranks: Array, data_sets: int) -> Friedman:
    """Test whether k methods, with these average ranks over several data sets, are all alike."""
    from scipy import stats

    k, n = len(average_ranks), data_sets
    chi_squared = max(12 * n / (k * (k + 1)) * (float(np.sum(average_ranks**2)) - k * (k + 1) ** 2 / 4), 0.0)
    slack = n * (k - 1) - chi_squared  # none is left when every data set gives the same order
    statistic = (n - 1) * chi_squared / slack if slack > 1e-9 else np.inf
    null = stats.f(k - 1, (k - 1) * (n - 1))
    difference = stats.studentized_range.ppf(1 - LEVEL, k, np.inf) * np.sqrt(k * (k + 1) / (12 * n))
    return Friedman(statistic, float(null.sf(statistic)), float(null.isf(LEVEL)), float(difference))


def paired_verdict(ours: Array, theirs: Array) -> str:
    """Return "win", "tie" or "loss" by a two-sided paired t-test."""
    from scipy import stats

    gains = ours - theirs
    margin = stats.t.isf(LEVEL / 2, len(gains) - 1) * gains.std(ddof=1) / np.sqrt(len(gains))
    if abs(gains.mean()) <= margin + 1e-12:
        return "tie"
    return "win" if gains.mean() > 0 else "loss"
