"""Tests of whether methods differ, over folds and over tables (Demšar 2006)."""

import warnings
from dataclasses import asdict, dataclass

import numpy as np
from scipy import stats

from ssp_encode._util.arrays import Array
from ssp_encode._util.types import Json, finite_or_none
from ssp_encode.choices import LEVEL


@dataclass(frozen=True)
class Friedman:
    """Iman and Davenport's form of the Friedman test, and Nemenyi's critical difference."""

    statistic: float  # infinite if every table gives the same order
    p_value: float
    critical_value: float
    critical_difference: float

    def to_dict(self) -> Json:
        values = {key: finite_or_none(value) for key, value in asdict(self).items()}
        return values | {"significant": self.p_value < LEVEL}


def average_ranks(accuracies: Array) -> Array:
    """Rank the methods on each table, (tables, methods), the best first, and average over the tables."""
    return np.asarray(stats.rankdata(-accuracies.round(12), axis=1).mean(axis=0))


def friedman(ranks: Array, tables: int) -> Friedman:
    """Test whether methods with these average ranks over several tables are all alike."""
    methods = len(ranks)
    excess = float(np.sum(ranks**2)) - methods * (methods + 1) ** 2 / 4
    chi_squared = max(12 * tables / (methods * (methods + 1)) * excess, 0.0)
    slack = tables * (methods - 1) - chi_squared
    statistic = (tables - 1) * chi_squared / slack if slack > 1e-9 else np.inf
    null = stats.f(methods - 1, (methods - 1) * (tables - 1))
    studentized = stats.studentized_range.ppf(1 - LEVEL, methods, np.inf)
    difference = studentized * np.sqrt(methods * (methods + 1) / (12 * tables))
    return Friedman(statistic, float(null.sf(statistic)), float(null.isf(LEVEL)), float(difference))


def paired_verdict(ours: Array, theirs: Array) -> str:
    """Return "win", "tie" or "loss" by a two-sided paired t-test."""
    with warnings.catch_warnings():
        # A gain that is the same in every fold has no variance.
        warnings.simplefilter("ignore", RuntimeWarning)
        test = stats.ttest_rel(ours, theirs)
    if test.pvalue < LEVEL:  # equal scores give NaN, which is a tie
        return "win" if test.statistic > 0 else "loss"
    return "tie"
