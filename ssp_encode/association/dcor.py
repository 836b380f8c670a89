"""Distance covariance between all columns of a table (Székely, Rizzo and Bakirov 2007).

With a[i, j] = |x[i] − x[j]| and b likewise for y, both the plain and the bias-corrected statistic are blends
of three sums: Σ a[i, j] b[i, j], Σ a[i, ·] b[i, ·] and a[·, ·] b[·, ·]. Only the first is costly, and three
kernels compute it. None holds an n × n matrix.
"""

from dataclasses import dataclass

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode._util.threads import blas_threads, thread_count, thread_map
from ssp_encode.association import kernels
from ssp_encode.errors import DataError

KERNELS = ("counts", "product", "tree")
_DISTANCES_AT_ONCE = 1 << 22


@dataclass(frozen=True)
class _Sums:
    cross: Array  # (columns, columns): Σ a[i, j] b[i, j]
    rows: Array  # (columns, columns): Σ a[i, ·] b[i, ·]
    totals: Array  # (columns,): a[·, ·]


def distance_covariances(
    table: Array, *, bias_corrected: bool = False, threads: int | None = None, kernel: str | None = None
) -> Array:
    """Return the squared distance covariance of every pair of columns. The shape picks the kernel."""
    n = float(len(table))
    if bias_corrected and n < 4:
        raise DataError(f"the bias-corrected distance correlation needs at least 4 rows, not {len(table)}")
    table = np.ascontiguousarray(table, dtype=np.float64)
    sums = _by_counts(table, threads, forced=kernel == "counts") if kernel in (None, "counts") else None
    if sums is None:
        sums = _by_sorting(table, threads, kernel)
    totals = np.outer(sums.totals, sums.totals)
    if bias_corrected:
        covariances = (sums.cross - 2 * sums.rows / (n - 2) + totals / ((n - 1) * (n - 2))) / (n * (n - 3))
    else:
        covariances = (sums.cross - 2 * sums.rows / n + totals / n**2) / n**2
    # A column that is constant but for one row has a corrected variance of 0, which rounding would hide.
    varies = np.diag(covariances) > 1e-13 * np.diag(sums.cross) / n**2
    return np.asarray(covariances * np.outer(varies, varies))


def normalise(covariances: Array) -> Array:
    """Turn squared distance covariances into squared correlations; 0 beside a constant column."""
    variances = np.diag(covariances)
    scale = 1 / np.sqrt(np.where(variances > 0, variances, np.inf))
    return np.asarray(covariances * np.outer(scale, scale))


def plain_dcor_squared(table: Array, *, bias_corrected: bool = False) -> Array:
    """The twin: centre each full distance matrix, as the definition does."""
    n = len(table)
    centred = []
    for column in table.T:
        a = np.abs(column[:, None] - column)
        margin, whole = (n - 2, (n - 1) * (n - 2)) if bias_corrected else (n, n * n)
        a = a - a.sum(axis=0) / margin - a.sum(axis=1)[:, None] / margin + a.sum() / whole
        if bias_corrected:
            np.fill_diagonal(a, 0)
        norm = np.linalg.norm(a)
        centred.append(a.ravel() / norm if norm > 1e-9 * np.ptp(column) else np.zeros(n * n))
    return np.array(centred) @ np.array(centred).T


def _by_counts(table: Array, threads: int | None, *, forced: bool) -> _Sums | None:
    """Use joint count tables, O(n) per pair, if every column takes few values."""
    n, columns = table.shape
    most = kernels.MOST_LEVELS if forced else min(kernels.MOST_LEVELS, int(n**0.5))
    codes = np.empty((columns, n), np.uint8)
    levels = np.zeros((columns, kernels.MOST_LEVELS))
    sizes = np.zeros(columns, np.int64)
    if not kernels.code_levels(table, most, codes, levels, sizes):
        return None
    sums = _Sums(np.zeros((columns, columns)), np.zeros((columns, columns)), np.zeros(columns))
    margins = np.zeros_like(levels)
    for column, size in enumerate(sizes):
        values = levels[column, :size]
        counts = np.bincount(codes[column])
        margins[column, :size] = np.abs(values[:, None] - values) @ counts
        sums.totals[column] = margins[column, :size] @ counts

    def row(first: int) -> None:
        kernels.count_row(first, codes, levels, sizes, margins, sums.cross, sums.rows)

    list(thread_map(row, range(columns), threads))
    return sums


def _by_sorting(table: Array, threads: int | None, kernel: str | None) -> _Sums:
    n, columns = table.shape
    values = np.ascontiguousarray(table.T)
    order = np.argsort(values, axis=1)
    values = values - np.take_along_axis(values, order[:, [n // 2]], axis=1)  # an offset would cost precision
    ranks, margins = kernels.ranks_and_margins(values, order)
    if kernel is None:
        # Nanoseconds per row and pair of columns, as measured. They need be right only within a factor of 2.
        tree = 1.8 * np.log2(ranks.max(axis=1) + 2.0).mean() + 3
        kernel = "product" if n * (0.028 + 7.0 / columns) < tree else "tree"
    cross = np.zeros((columns, columns))
    if kernel == "tree":
        levels = ranks.max(axis=1).astype(np.int64) + 1
        order = order.astype(np.uint32)

        def row(first: int) -> None:
            kernels.tree_row(first, values, order, ranks, levels, margins, cross)

        list(thread_map(row, range(columns), threads))
    with blas_threads(thread_count(threads)):
        if kernel == "product":
            centred = np.ascontiguousarray(values.T)
            step = max(1, _DISTANCES_AT_ONCE // (n * columns))
            for start in range(0, n, step):
                distances = kernels.distances(centred, start, min(start + step, n))
                cross += 2 * (distances.T @ distances)
        return _Sums(cross, margins @ margins.T, margins.sum(axis=1))
