"""The supervised methods that the AssoRep paper compares itself with, as scikit-learn transformers."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.feature_selection import SelectFromModel, SelectorMixin, mutual_info_classif
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import NearestNeighbors
from sklearn.utils.validation import check_is_fitted, validate_data

from ssp_encode._util.arrays import Array
from ssp_encode.errors import UsageError, whole_number


def logistic_regression(seed: int = 0) -> Any:
    """Return the paper's baseline: one-vs-rest liblinear logistic regression with C = 1."""
    return OneVsRestClassifier(LogisticRegression(solver="liblinear", random_state=seed))


class _Supervised(BaseEstimator):  # type: ignore[misc]
    def _checked(self, X: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
        table, labels = validate_data(self, X, y, dtype=np.float64, ensure_min_samples=2)
        self.classes_, classes = np.unique(labels, return_inverse=True)
        return table, classes

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class Cram(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Supervised):  # type: ignore[misc]
    """The original columns, then the class counts among a row's nearest training rows.

    A row that equals a training row leaves one such row out, so that no training row sees its own class.

    Parameters
    ----------
    n_neighbors
        The number of neighbours that are counted.
    continuous
        Add up to 0.5 to each count, according to how near those neighbours rank.

    Raises
    ------
    UsageError
        From ``fit``, if ``n_neighbors`` is not a positive whole number.

    References
    ----------
    It is reconstructed from its description in Liang, Qian, Guo and Zheng (2025).

    Examples
    --------
    >>> Cram(2).fit([[0.0], [1.0], [5.0], [6.0]], ["a", "a", "b", "b"]).transform([[0.4]]).tolist()
    [[0.4, 2.0, 0.0]]
    """

    def __init__(self, n_neighbors: int = 8, *, continuous: bool = False) -> None:
        self.n_neighbors = n_neighbors
        self.continuous = continuous

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Index the training rows."""
        whole_number("n_neighbors", self.n_neighbors, least=1)
        self.rows_, self.row_classes_ = self._checked(X, y)
        self.index_ = NearestNeighbors(n_neighbors=min(self.n_neighbors, len(self.rows_) - 1)).fit(self.rows_)
        self._n_features_out = self.n_features_in_ + len(self.classes_)
        return self

    def fit_transform(self, X: ArrayLike, y: ArrayLike) -> Array:
        """Fit, and describe each training row by its neighbours other than itself."""
        self.fit(X, y)
        return self._augmented(self.rows_, self.index_.kneighbors(return_distance=False))

    def transform(self, X: ArrayLike) -> Array:
        """Describe rows by their nearest training rows."""
        check_is_fitted(self)
        table = validate_data(self, X, dtype=np.float64, reset=False)
        nearest = self.index_.kneighbors(table, self.index_.n_neighbors + 1, return_distance=False)
        known = (self.rows_[nearest[:, 0]] == table).all(axis=1)
        return self._augmented(table, np.where(known[:, None], nearest[:, 1:], nearest[:, :-1]))

    def _augmented(self, table: Array, neighbours: Array) -> Array:
        members = self.row_classes_[neighbours][:, None, :] == np.arange(len(self.classes_))[:, None]
        counts = members.sum(axis=2)
        if not self.continuous:
            return np.hstack([table, counts])
        weights = 1 / np.sqrt(np.arange(1, neighbours.shape[1] + 1))
        most, least = (np.append(0, np.cumsum(ordered))[counts] for ordered in (weights, weights[::-1]))
        nearness = (members @ weights - least) / np.where(most - least > 1e-9, most - least, np.inf)
        return np.hstack([table, counts + 0.5 * nearness])


class SelectByInformation(SelectorMixin, _Supervised):  # type: ignore[misc]
    """Keeps the columns that have the most mutual information with the class.

    Parameters
    ----------
    share
        The share of the columns to keep, above 0 and at most 1.
    random_state
        Seeds the estimate of the information.

    Raises
    ------
    UsageError
        From ``fit``, if the share is out of its range.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> SelectByInformation(0.5).fit(*load_iris(return_X_y=True)).get_support().tolist()
    [False, False, True, True]
    """

    def __init__(self, share: float = 0.5, *, random_state: int = 0) -> None:
        self.share = share
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Estimate each column's information."""
        if not 0 < self.share <= 1:
            raise UsageError(f"share must be above 0 and at most 1, not {self.share!r}")
        self.scores_ = mutual_info_classif(*self._checked(X, y), random_state=self.random_state)
        return self

    def _get_support_mask(self) -> Array:
        check_is_fitted(self)
        places = np.argsort(np.argsort(-self.scores_, kind="stable"))
        return np.asarray(places < max(1, round(self.share * len(places))))


class SelectByRegression(SelectorMixin, _Supervised):  # type: ignore[misc]
    """Keeps the columns whose weights in one-vs-rest logistic regression are at least average.

    This is scikit-learn's ``SelectFromModel`` with its defaults.

    Examples
    --------
    >>> rows = [[0, 1], [1, 1], [8, 1], [9, 1]]
    >>> SelectByRegression().fit(rows, ["a", "a", "b", "b"]).transform(rows).shape
    (4, 1)
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit the regression and keep the columns whose weights are at least average."""
        selector = SelectFromModel(
            logistic_regression(),
            importance_getter=lambda model: np.vstack([one.coef_ for one in model.estimators_]),
        )
        table, classes = self._checked(X, y)
        self.support_ = (
            selector.fit(table, classes).get_support() if classes.any() else np.ones(table.shape[1], bool)
        )
        return self

    def _get_support_mask(self) -> Array:
        check_is_fitted(self)
        return np.asarray(self.support_)
