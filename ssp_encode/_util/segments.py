"""Laying segments of rows end to end, with gaps between them."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ssp_encode._util.types import Array


def spaced(segments: Array, gap: int) -> tuple[Array, int]:
    """Lay segments out with ``gap`` empty rows around each; return every residue's row, and the row count."""
    shifts = np.repeat(gap * np.arange(1, len(segments) + 1), segments)
    return np.arange(len(shifts)) + shifts, len(shifts) + gap * (len(segments) + 1)


def runs(rows: Array) -> Iterator[tuple[slice, slice]]:
    """Yield each segment's residues and rows. Copying by slices is far faster than by row numbers.

    >>> [(residues.start, place.start, place.stop) for residues, place in runs(np.array([1, 2, 4]))]
    [(0, 1, 3), (2, 4, 5)]
    """
    starts = np.flatnonzero(np.diff(rows, prepend=-2) != 1)
    for (start, stop), row in zip(
        pairwise([*starts.tolist(), len(rows)]), rows[starts].tolist(), strict=True
    ):
        yield slice(start, stop), slice(row, row + stop - start)
