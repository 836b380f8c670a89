"""Profiles: frequencies from an alignment, and log-odds from frequencies."""

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode.dataset.alphabet import COLUMN, blosum62, one_hot

DERIVED = "derived from the frequencies with BLOSUM62 pseudocounts, in half bits"
_PSEUDOCOUNTS = 10  # as in Altschul et al. 1997
# Robinson and Robinson's amino-acid frequencies, which BLAST uses as its background.
_BACKGROUND = np.array(
    [7805, 5129, 4487, 5364, 1925, 4264, 6295, 7377, 2199, 5142,
     9019, 5744, 2243, 3856, 5203, 7120, 5841, 1330, 3216, 6441]
) / 100_000  # fmt: skip


def frequencies(weights: Array, sequence: Array) -> Array:
    """Scale rows to sum to 1. An all-zero row becomes the residue's one-hot."""
    values = weights.astype(np.float64)
    sums = values @ np.ones(values.shape[1])
    empty = np.flatnonzero(sums == 0)
    values[empty] = one_hot(sequence[empty])
    sums[empty] = 1
    values /= sums[:, None]
    return values


def alignment_frequencies(rows: Array) -> Array:
    """Turn an ASCII alignment, (depth, columns), into frequencies under Henikoff's position-based weights."""
    columns = COLUMN[rows].T
    row_weights = np.zeros(len(rows))
    for column in columns:
        counts = np.bincount(column, minlength=21)
        counts[20] = 0  # gaps and unknown residues carry no weight
        # Each kind of residue in a column gets an equal share, which its rows divide among them.
        shares = np.divide(1, counts * np.count_nonzero(counts), out=np.zeros(21), where=counts > 0)
        row_weights += shares[column]
    return frequencies(np.array([np.bincount(column, row_weights, 21)[:20] for column in columns]), rows[0])


def log_odds(profile: Array) -> Array:
    """Derive a chain's log-odds, in half bits, from frequencies whose rows sum to 1 or 0.

    The observed frequencies count for the alignment's diversity, the mean of e^entropy less one, against
    ten pseudocounts. A single sequence so gets about its BLOSUM62 rows.
    """
    substitution = _BACKGROUND * 2 ** (blosum62() / 2)
    substitution /= substitution.sum(axis=1, keepdims=True)
    observed = np.exp(-np.sum(profile * np.log(np.maximum(profile, 1e-30)), axis=1)).mean() - 1
    mixed = (observed * profile + _PSEUDOCOUNTS * profile @ substitution) / (observed + _PSEUDOCOUNTS)
    mixed[~profile.any(axis=1)] = _BACKGROUND
    return np.asarray(2 * np.log2(mixed / _BACKGROUND))
