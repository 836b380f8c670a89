"""The metrics for any table of features and classes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ssp_encode._util.types import Array
from ssp_encode.choices import METRICS
from ssp_encode.errors import DataError
from ssp_encode.metrics.linear import fit_linear
from ssp_encode.metrics.maxsum import correlation_ratios, crmss
from ssp_encode.metrics.moments import Moments

FOLDS = 5
Scores = dict[str, float | None]


def named(values: Array, classes: Sequence[str]) -> Scores:
    """Name a row of scores by class and ``num``; NaN becomes None."""
    return {
        name: float(value) if np.isfinite(value) else None
        for name, value in zip([*classes, "num"], values, strict=True)
    }


def score_table(
    X: ArrayLike, y: ArrayLike, *, groups: ArrayLike | None = None, alpha: float = 1.0, seed: int = 0
) -> dict[str, Scores]:
    """Score how well the columns of ``X`` tell the classes ``y`` apart.

    Returns ``{"mdm", "crmss", "wcrm", "heldout"}``, each with a value per class and ``"num"``. MDM's ``num``
    numbers the classes 1, 2, 3 ... in sorted order. Rows of one group share a held-out fold.

    >>> score_table([[0], [1], [0], [1], [4], [5], [4], [5]], list("aaaabbbb"))["mdm"]["num"]  # 16/17
    0.94117647...
    """
    from sklearn.model_selection import GroupKFold

    table, names, classes = _checked(X, y)
    units = np.arange(len(table)) if groups is None else np.asarray(groups)
    if len(np.unique(units)) < FOLDS:
        raise DataError(f"held-out scores need at least {FOLDS} rows or groups, not {len(np.unique(units))}")
    folds = np.empty(len(table), int)
    for fold, (_, rows) in enumerate(
        GroupKFold(FOLDS, shuffle=True, random_state=seed).split(table, groups=units)
    ):
        folds[rows] = fold
    moments, sizes = Moments.of_table(table, classes, len(names), folds), [table.shape[1]]
    fit = fit_linear(moments, sizes, np.arange(1.0, len(names) + 1))
    scores = (fit.mdm, crmss(moments, sizes, alpha), fit.wcrm, fit.heldout)
    return {metric: named(values[0], names) for metric, values in zip(METRICS, scores, strict=True)}


def correlation_ratio(X: ArrayLike, y: ArrayLike) -> Array:
    """Return η² of each column, as a score function for scikit-learn's ``SelectKBest``.

    For a single column, CR-MSS and WCRM both equal η².
    """
    table, names, classes = _checked(X, y)
    ratios = [
        correlation_ratios(Moments.of_table(part, classes, len(names), np.zeros(len(table), int)))[:, -1]
        for part in np.array_split(table, -(-table.shape[1] // 64), axis=1)  # keeps the Gram matrices small
    ]
    return np.concatenate(ratios)


def _checked(X: ArrayLike, y: ArrayLike) -> tuple[Array, list[str], Array]:
    from sklearn.utils import check_X_y

    table, labels = check_X_y(X, y, dtype=np.float64)
    names, classes = np.unique(labels, return_inverse=True)
    if len(names) < 2:
        raise DataError(f"every row has the class {names[0]!s}; at least two classes are needed")
    return table, [str(name) for name in names], classes
