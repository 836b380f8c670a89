"""The metrics for any table of features and classes."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ssp_encode import limits
from ssp_encode._util.arrays import Array, rescaled
from ssp_encode.choices import METRICS
from ssp_encode.errors import DataError, UsageError, check_seed, real_number
from ssp_encode.metrics.linear import fit_linear
from ssp_encode.metrics.maxsum import correlation_ratios, crmss
from ssp_encode.metrics.moments import Moments
from ssp_encode.metrics.values import MetricValues

FOLDS = 5
_COLUMNS_AT_ONCE = 64  # keeps the Gram matrices small where only their diagonals are needed


def score_table(
    X: ArrayLike, y: ArrayLike, *, groups: ArrayLike | None = None, alpha: float = 1.0, seed: int = 0
) -> dict[str, dict[str, float | None]]:
    """Score how well the columns of a table tell its classes apart.

    Parameters
    ----------
    X
        The features, (rows, columns).
    y
        Each row's class.
    groups
        Each row's group. The rows of one group share a held-out fold.
    alpha
        The weight of redundancy in CR-MSS.
    seed
        Seeds the folds.

    Returns
    -------
    dict
        ``"mdm"``, ``"crmss"``, ``"wcrm"`` and ``"heldout"``, each with a value per class and the overall
        one, ``"num"``. For MDM's ``num``, the classes are numbered 1, 2, 3 ... in sorted order.

    Raises
    ------
    DataError
        If ``y`` holds no classes, only one, or one called ``"num"``, or there are fewer than five rows or
        groups.

    References
    ----------
    Armano and Tamponi, *Exploiting Correlation-based Metrics to Assess Encoding Techniques*, define the
    first three metrics.

    Examples
    --------
    >>> score_table([[0], [1], [0], [1], [4], [5], [4], [5]], list("aaaabbbb"))["mdm"]["num"]  # 16/17
    0.94117647...
    """
    table, names, classes = _checked(X, y)
    if "num" in names:
        raise DataError("a class is called num, as the overall score is; rename it")
    if table.shape[1] > limits.MIXED_COLUMNS:
        raise DataError(f"{table.shape[1]:,} columns are above the limit of {limits.MIXED_COLUMNS:,}")
    if not 0 <= real_number("alpha", alpha) <= 1:
        raise UsageError(f"alpha runs from 0 to 1, not {alpha}")
    seed = check_seed(seed)
    group = np.arange(len(table)) if groups is None else np.asarray(groups)
    if group.shape != (len(table),):
        raise DataError(f"there are {len(table):,} rows, but the groups have the shape {group.shape}")
    moments = Moments.of_table(table, classes, len(names), _folds(group, seed))
    sizes = [table.shape[1]]
    fit = fit_linear(moments, sizes, coding=np.arange(1.0, len(names) + 1))
    scores = fit.scores() | {"crmss": crmss(moments, sizes, alpha)}
    return {metric: dict(MetricValues.of(scores[metric][0], names).values) for metric in METRICS}


def correlation_ratio(X: ArrayLike, y: ArrayLike) -> Array:
    """Measure each column's between-class share of its variance, η².

    It serves as a score function for scikit-learn's ``SelectKBest``. For a single column, CR-MSS and WCRM
    both equal η².

    Parameters
    ----------
    X
        The features, (rows, columns).
    y
        Each row's class.

    Returns
    -------
    numpy.ndarray
        A value from 0 to 1 for each column; 0 for a constant one.

    Raises
    ------
    DataError
        If there is only one class.

    Examples
    --------
    >>> correlation_ratio([[0, 0], [0, 1], [2, 0], [2, 1]], list("aabb")).tolist()
    [1.0, 0.0]
    """
    table, names, classes = _checked(X, y)
    one_fold = np.zeros(len(table), int)
    parts = np.array_split(table, math.ceil(table.shape[1] / _COLUMNS_AT_ONCE), axis=1)
    ratios = [correlation_ratios(Moments.of_table(part, classes, len(names), one_fold)) for part in parts]
    return np.concatenate(ratios)[:, -1]


def check_classes(names: Array, rows: int, column: str) -> None:
    """Refuse a column, given its distinct values, that cannot be a table's classes."""
    if len(names) < 2:
        raise DataError(f"{column}: every row has the class {names[0]!s}; at least two classes are needed")
    if names.dtype.kind == "f" and np.isnan(names).any():
        raise DataError(f"{column} holds NaN; every row needs a class")
    if len(names) > max(rows / 2, 2):
        raise DataError(
            f"{column} has {len(names):,} different values in {rows:,} rows; the target must hold classes"
        )
    if len(names) > limits.CLASSES:
        raise DataError(f"{column} has {len(names):,} classes, and the limit is {limits.CLASSES:,}")


def _checked(X: ArrayLike, y: ArrayLike) -> tuple[Array, list[str], Array]:
    """Return the features, the classes' names, and each row's class number."""
    from sklearn.utils import check_X_y

    try:
        table, labels = check_X_y(X, y, dtype=np.float64)
    except ValueError as error:
        raise DataError(str(error).splitlines()[0]) from None
    names, classes = np.unique(labels, return_inverse=True)
    check_classes(names, len(classes), "the target")
    return rescaled(table), [str(name) for name in names], classes


def _folds(groups: Array, seed: int) -> Array:
    from sklearn.model_selection import GroupKFold

    count = len(np.unique(groups))
    if count < FOLDS:
        raise DataError(f"held-out scores need at least {FOLDS} rows or groups, not {count}")
    folds = np.empty(len(groups), int)
    splits = GroupKFold(FOLDS, shuffle=True, random_state=seed).split(groups, groups=groups)
    for fold, (_, rows) in enumerate(splits):
        folds[rows] = fold
    return folds
