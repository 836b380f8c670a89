"""Poolings: the ways in which a chain's rows become one."""

import re
from collections.abc import Sequence

import numpy as np

from ssp_encode._util.arrays import Array

DEFAULT_POOLING = "mean"
# Signal peptides and most other sorting signals lie within so many residues of an end.
COMPARED_POOLINGS = (DEFAULT_POOLING, "max", "first=30", "last=30")
_POOLING = re.compile(r"mean|max|(first|last)=[1-9]\d{0,5}")


def is_pooling(text: str) -> bool:
    return _POOLING.fullmatch(text) is not None


def pooled(values: Array, pooling: str) -> Array:
    """Pool one chain's (..., residues, width) values. ``first=K`` and ``last=K`` are means.

    >>> [pooled(np.array([[1], [2], [6]]), name).item() for name in ("mean", "max", "first=2", "last=9")]
    [3.0, 6.0, 1.5, 3.0]
    """
    name, _, count = pooling.partition("=")
    if name == "max":
        return np.asarray(values.max(axis=-2), np.float64)
    rows = {"mean": slice(None), "first": slice(int(count or 0)), "last": slice(-int(count or 0), None)}[name]
    return np.asarray(values[..., rows, :].mean(axis=-2, dtype=np.float64))


def pooling_title(pooling: str) -> str:
    """Say what a text calls a pooling."""
    return {"mean": "mean", "max": "maximum"}.get(pooling) or f"{pooling.replace('=', ' ')} residues"


def pooling_sentence(poolings: Sequence[str]) -> str:
    """Describe poolings for a methods paragraph."""
    words = [f"{'the mean of the' if '=' in one else 'their'} {pooling_title(one)}" for one in poolings]
    return f"Each protein's values were pooled by {', or '.join(words)}."
