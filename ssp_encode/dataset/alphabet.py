"""The amino acids, in the order of every encoder's columns."""

from functools import cache

import numpy as np

from ssp_encode._util.arrays import Array

AMINO_ACIDS = "ARNDCQEGHILKMFPSTWYV"
ALPHABETICAL = "ACDEFGHIKLMNPQRSTVWY"
RESIDUE_LETTERS = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ*"
NO_RESIDUE = ord("?")  # fills a chain that has labels but no sequence

# A letter's column; 20 for any other letter.
COLUMN = np.full(256, 20, np.uint8)
COLUMN[list(AMINO_ACIDS.encode())] = range(20)
ONE_HOT = np.eye(21, 20)


def one_hot(sequence: Array) -> Array:
    """Encode ASCII residues as (residues, 20); a letter outside the twenty is all zeros."""
    return ONE_HOT.take(COLUMN.take(sequence), axis=0)


def reordered(values: Array, order: str) -> Array:
    """Take the twenty amino acids' columns, in our order, from columns named by ``order``."""
    return values[:, [order.index(letter) for letter in AMINO_ACIDS]]


@cache
def blosum62() -> Array:
    """Return BLOSUM62, (20, 20), in half bits."""
    from Bio.Align import substitution_matrices

    matrix = substitution_matrices.load("BLOSUM62")
    return np.array([[matrix[a, b] for b in AMINO_ACIDS] for a in AMINO_ACIDS])
