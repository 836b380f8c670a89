"""Associations from mutual information: NMI, MIC (Reshef et al. 2011) and MICe (Reshef et al. 2016)."""

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode._util.compiled import kernel
from ssp_encode._util.threads import thread_map

_GRID_EXPONENT = 0.6  # grids have at most n^0.6 cells
_CLUMPS = 15  # candidate cuts for each column of a grid


def nmi_matrix(table: Array, threads: int | None) -> Array:
    """Return mutual information over mean entropy, with columns cut into log2(n) + 1 equally full bins."""
    n = len(table)
    bins = int(np.ceil(np.log2(len(table)))) + 1
    codes, of_column = _distinct_ranks(table)
    for code in codes:
        if code.max() >= bins:
            order = np.argsort(code)
            code[order] = _equipartition(code[order], bins)
    terms = _n_log_n(n)

    def joint_entropies(first: int) -> Array:
        cells = (np.bincount(codes[first] * bins + other) for other in codes[first:])
        return np.pad([np.log(n) - terms[counts].sum() / n for counts in cells], (first, 0))

    joint = _mirrored(np.array(list(thread_map(joint_entropies, range(len(codes)), threads))))
    varies = codes.any(axis=1)
    both = np.diag(joint) + np.diag(joint)[:, None]
    scores = 2 * (both - joint) / np.where(np.outer(varies, varies), both, np.inf)
    return np.asarray(np.clip(scores, 0, 1)[np.ix_(of_column, of_column)])


def mic_matrix(table: Array, threads: int | None, *, equicharacteristic: bool) -> Array:
    """Return the maximal information coefficient of every pair, or with ``equicharacteristic`` MICe."""
    ranks, of_column = _distinct_ranks(table)
    order = np.argsort(ranks, axis=1)
    ordered = np.take_along_axis(ranks, order, axis=1)
    terms = _n_log_n(len(table))

    def row(first: int) -> Array:
        return _best_grids(first, ordered, order, terms, equicharacteristic)

    one_way = np.array(list(thread_map(row, range(len(ranks)), threads)))
    return np.asarray(np.clip(np.maximum(one_way, one_way.T), 0, 1)[np.ix_(of_column, of_column)])


def _distinct_ranks(table: Array) -> tuple[Array, Array]:
    """Return the distinct orders of the columns, as rows of ranks, and the row that each column has.

    These associations depend on the order alone. All odd powers of a column share one, as do all even ones.
    """
    rows: dict[bytes, int] = {}
    ranks = (np.unique(column, return_inverse=True)[1].astype(np.int64) for column in table.T)
    of_column = np.array([rows.setdefault(rank.tobytes(), len(rows)) for rank in ranks])
    return np.array([np.frombuffer(rank, np.int64) for rank in rows]), of_column


def _mirrored(upper: Array) -> Array:
    return np.asarray(upper + np.triu(upper, 1).T)


def _n_log_n(n: int) -> Array:
    counts = np.arange(n + 1.0)
    return np.asarray(counts * np.log(np.maximum(counts, 1)))


@kernel
def _equipartition(ordered: Array, bins: int) -> Array:
    """Cut sorted values into bins of about equal size, keeping ties together."""
    n = len(ordered)
    assigned = np.empty(n, np.int64)
    start = 0
    current = 0
    filled = 0
    wanted = n / bins
    while start < n:
        stop = start + 1
        while stop < n and ordered[stop] == ordered[start]:
            stop += 1
        if filled and abs(filled + stop - start - wanted) >= abs(filled - wanted):
            current = current + 1
            filled = 0
            wanted = (n - start) / (bins - current)
        assigned[start:stop] = current
        filled += stop - start
        start = stop
    return assigned


@kernel
def _clumps(ordered: Array, rows: Array, most: int) -> Array:
    """Number the runs of points that share a row, where alone a cut can pay; merge down to ``most``."""
    n = len(ordered)
    clumps = np.empty(n, np.int64)
    start = 0
    current = -1
    previous = -1
    while start < n:
        stop = start + 1
        row = rows[start]
        while stop < n and ordered[stop] == ordered[start]:
            if rows[stop] != row:
                row = -1  # tied points in several rows are a clump of their own
            stop += 1
        if row < 0 or row != previous:
            current += 1
        clumps[start:stop] = current
        start = stop
        previous = row
    return _equipartition(clumps, most) if current >= most else clumps


@kernel
def _best_columns(clumps: Array, rows: Array, height: int, widest: int, terms: Array) -> float:
    """Find by dynamic programming the best normalised information of grids up to ``widest`` columns."""
    n = len(rows)
    count = clumps[-1] + 1
    before = np.zeros((count + 1, height), np.uint32)  # without a sign, an index needs no check
    for point in range(n):
        before[clumps[point] + 1, rows[point]] += 1
    for clump in range(count):
        for row in range(height):
            before[clump + 1, row] += before[clump, row]
    points = before.sum(axis=1)
    # best[stop, k]: the least n × conditional entropy of the first ``stop`` clumps in at most k + 1 columns
    best = np.zeros((count + 1, widest))
    least = np.empty(widest)  # a row of its own, so that the innermost loop can be vectorised
    for stop in range(1, count + 1):
        # A grid of two columns has one that starts with the first clump, and one that ends with the last.
        for start in range(stop if widest > 2 or stop == count else 1):
            cost = 0.0
            for row in range(height):
                cost -= terms[before[stop, row] - before[start, row]]
            cost += terms[points[stop] - points[start]]
            if start == 0:
                least[:] = cost
            earlier = best[start]
            for k in range(widest - 1):
                least[k + 1] = min(least[k + 1], earlier[k] + cost)
        best[stop] = least
    score = 0.0
    for k in range(1, widest):
        score = max(score, (best[count, 0] - best[count, k]) / n / np.log(min(k + 1, height)))
    return score


@kernel
def _best_grids(first: int, ordered: Array, order: Array, terms: Array, equicharacteristic: bool) -> Array:
    """Score one column, cut into equally full rows, against each column, cut where it pays most."""
    n = ordered.shape[1]
    cells = max(n**_GRID_EXPONENT, 4.0)
    scores = np.zeros(len(ordered))
    row_of = np.empty(n, np.int64)
    for bins in range(2, int(cells / 2) + 1):
        row_of[order[first]] = _equipartition(ordered[first], bins)
        height = row_of.max() + 1
        widest = int(cells / bins)
        for second in range(len(ordered) if height > 1 else 0):
            rows = row_of[order[second]]
            clumps = _clumps(ordered[second], rows, _CLUMPS * widest)
            allowed = min(widest, bins) if equicharacteristic else widest
            scores[second] = max(scores[second], _best_columns(clumps, rows, height, allowed, terms))
    return scores
