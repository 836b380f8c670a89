"""The association between every two columns of a table."""

import numpy as np
from numpy.typing import ArrayLike

from ssp_encode._util.arrays import Array, rescaled
from ssp_encode.association.dcor import distance_covariances, normalise
from ssp_encode.association.expansion import check_width
from ssp_encode.association.information import mic_matrix, nmi_matrix
from ssp_encode.errors import DataError, UsageError, check_choice

METHODS = ("dcor", "pearson", "spearman", "nmi", "mic", "mice")


def association_matrix(
    X: ArrayLike, method: str = "dcor", *, bias_corrected: bool = False, threads: int | None = None
) -> Array:
    """Measure the association between every two columns of a table.

    Parameters
    ----------
    X
        Finite numbers, (rows, columns).
    method
        ``"dcor"``, ``"pearson"``, ``"spearman"``, ``"nmi"``, ``"mic"`` or ``"mice"``.
    bias_corrected
        For ``"dcor"``, use the bias-corrected estimator. It estimates the *squared* correlation and can be
        negative; its root is returned with its sign, so that both forms share a scale.
    threads
        The number of cores to use; all by default.

    Returns
    -------
    numpy.ndarray
        A symmetric matrix, (columns, columns). A constant column has 0 throughout.

    Raises
    ------
    UsageError
        If the method is unknown, or has no bias-corrected form.
    DataError
        If the table has fewer than two rows, more than 5,120 columns, or a value that is not finite.

    References
    ----------
    Székely, Rizzo and Bakirov (2007) for distance correlation, Székely and Rizzo (2014) for its corrected
    form, and Reshef et al. (2011, 2016) for MIC and MICe.

    Examples
    --------
    >>> import numpy as np
    >>> x = np.linspace(-1, 1, 101)
    >>> parabola = np.column_stack([x, x**2])
    >>> round(float(association_matrix(parabola, "dcor")[0, 1]), 2)
    0.49
    >>> round(abs(float(association_matrix(parabola, "pearson")[0, 1])), 2)
    0.0
    """
    check_choice("association method", method, METHODS)
    if bias_corrected and method != "dcor":
        raise UsageError(f"only dcor has a bias-corrected form, not {method}")
    table = np.asarray(X, dtype=np.float64)
    if table.ndim != 2 or len(table) < 2 or not table.size:
        raise DataError(f"expected a table with at least 2 rows and 1 column, got the shape {table.shape}")
    if not np.isfinite(table).all():
        row, column = np.argwhere(~np.isfinite(table))[0]
        raise DataError(f"row {row}, column {column} (counted from 0) holds {table[row, column]}")
    check_width(table.shape[1])
    table = rescaled(table)
    if method == "dcor":
        squared = normalise(distance_covariances(table, bias_corrected=bias_corrected, threads=threads))
        squared = np.clip(squared, -1 if bias_corrected else 0, 1)
        return np.asarray(np.sign(squared) * np.sqrt(np.abs(squared)))
    if method == "nmi":
        return nmi_matrix(table, threads)
    if method in ("mic", "mice"):
        return mic_matrix(table, threads, equicharacteristic=method == "mice")
    if method == "spearman":
        from scipy.stats import rankdata

        table = rankdata(table, axis=0)
    table = table - table[0]
    table -= table.mean(axis=0)
    return np.asarray(np.clip(normalise(table.T @ table), -1, 1))
