"""Tracks that give each amino acid a row of a table."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode.dataset.columns import Column
from ssp_encode.dataset.dataset import Dataset, Track
from ssp_encode.dataset.origin import Origin


@dataclass(frozen=True, slots=True)
class _LookedUp:
    letters: Column
    table: Array  # by ASCII letter

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.letters.shape[0], self.table.shape[1])

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.table.dtype

    def __getitem__(self, rows: slice) -> Array:
        return self.table.take(self.letters[rows], axis=0)


def with_table(data: Dataset, name: str, origin: Origin) -> Dataset:
    """Add the track of the table that an origin holds. A letter that the table lacks gets zeros."""
    rows = origin.table or {}
    table = np.zeros((256, len(rows["A"])))
    table[[ord(letter) for letter in rows]] = list(rows.values())
    track = Track(_LookedUp(data.columns["sequence"], table), (data.hashes != 0).astype(np.uint8), origin)
    return replace(data, tracks={**data.tracks, name: track})
