"""AssoRep, its ablation and its forerunner AF, as scikit-learn transformers."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from ssp_encode._util.arrays import Array
from ssp_encode.association.expansion import Whitening, check_width, mixing, powers, standardisation
from ssp_encode.association.matrix import association_matrix
from ssp_encode.errors import whole_number


class _Expansion(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    order: int

    def _fit_powers(self, X: ArrayLike) -> Array:
        order = whole_number("order", self.order, least=1)
        table = validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
        check_width(table.shape[1], order)
        self.mean_, self.scale_ = standardisation(table)
        return powers(table, self.mean_, self.scale_, self.order)

    def _checked(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        return np.asarray(validate_data(self, X, dtype=np.float64, reset=False))


class _Whitened(_Expansion):
    n_components: int | None

    def associations(self, expanded: Array) -> Array:
        """Return the matrix R for these powers."""
        raise NotImplementedError

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Learn the scaling, the associations and the components. ``y`` is ignored."""
        if self.n_components is not None:
            whole_number("n_components", self.n_components, least=1)
        expanded = self._fit_powers(X)
        self.association_ = self.associations(expanded)
        self.whitening_ = Whitening.fit(expanded, mixing(self.association_, self.order))
        self.n_components_ = self.whitening_.projection[:, : self.n_components].shape[1]
        self._n_features_out = self.n_components_
        return self

    def transform(self, X: ArrayLike) -> Array:
        """Return the whitened components, strongest first."""
        return self.whitening_(
            powers(self._checked(X), self.mean_, self.scale_, self.order), self.n_components_
        )


class AssoRep(_Whitened):
    """Powers of the standardised columns, mixed by their associations, then whitened PCA.

    It is a scikit-learn transformer, whose ``fit`` needs no classes.

    Parameters
    ----------
    order
        The highest power, the paper's L.
    n_components
        The most components to keep; by default all that the data's rank allows.
    method, bias_corrected, threads
        As in `association_matrix`.

    Attributes
    ----------
    association_ : numpy.ndarray
        The associations between the powers, (columns × order, columns × order).
    n_components_ : int
        The number of components that were kept.

    Raises
    ------
    UsageError
        From ``fit``, if a parameter is not valid.

    References
    ----------
    Liang, Qian, Guo and Zheng (2025), *A data representation method using distance correlation*.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> AssoRep(order=3, n_components=6).fit_transform(load_iris().data).shape
    (150, 6)
    """

    def __init__(
        self,
        order: int = 2,
        n_components: int | None = None,
        *,
        method: str = "dcor",
        bias_corrected: bool = False,
        threads: int | None = None,
    ) -> None:
        self.order = order
        self.n_components = n_components
        self.method = method
        self.bias_corrected = bias_corrected
        self.threads = threads

    def associations(self, expanded: Array) -> Array:
        """Return the matrix R for these powers."""
        return association_matrix(
            expanded, self.method, bias_corrected=self.bias_corrected, threads=self.threads
        )


class Powers(_Whitened):
    """The ablation of `AssoRep`: the same steps, with the identity for the association matrix.

    Parameters
    ----------
    order
        The highest power.
    n_components
        The most components to keep; by default all that the data's rank allows.

    Raises
    ------
    UsageError
        From ``fit``, if a parameter is not a positive whole number.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> Powers(order=2).fit_transform(load_iris().data).shape
    (150, 8)
    """

    def __init__(self, order: int = 2, n_components: int | None = None) -> None:
        self.order = order
        self.n_components = n_components

    def associations(self, expanded: Array) -> Array:
        """Return the identity."""
        return np.eye(expanded.shape[1])


class AssociationFusion(_Expansion):
    """AF, the forerunner of `AssoRep`: powers mixed by Pearson's correlations, without PCA.

    Parameters
    ----------
    order
        The highest power.
    keep_original
        Put the original columns first, which gives AF+X.

    Raises
    ------
    UsageError
        From ``fit``, if the order is not a positive whole number.

    References
    ----------
    It is reconstructed from its description in Liang, Qian, Guo and Zheng (2025).

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> AssociationFusion(order=2, keep_original=True).fit_transform(load_iris().data).shape
    (150, 12)
    """

    def __init__(self, order: int = 2, *, keep_original: bool = False) -> None:
        self.order = order
        self.keep_original = keep_original

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Learn the scaling and the correlations. ``y`` is ignored."""
        self.mixing_ = mixing(association_matrix(self._fit_powers(X), "pearson"), self.order)
        self._n_features_out = len(self.mixing_) + self.keep_original * self.n_features_in_
        return self

    def transform(self, X: ArrayLike) -> Array:
        """Return the mixed powers, after the original columns if those are kept."""
        table = self._checked(X)
        mixed = powers(table, self.mean_, self.scale_, self.order) @ self.mixing_
        return np.hstack([table, mixed]) if self.keep_original else np.asarray(mixed)
