"""Laying segments of rows end to end, with gaps between them."""

import numpy as np

from ssp_encode._util.types import Array


def spaced(segments: Array, gap: int) -> tuple[Array, int]:
    """Lay segments out with ``gap`` empty rows around each; return every residue's row, and the row count."""
    shifts = np.repeat(gap * np.arange(1, len(segments) + 1), segments)
    return np.arange(len(shifts)) + shifts, len(shifts) + gap * (len(segments) + 1)
