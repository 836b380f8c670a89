"""Keeping in memory what a ranking would otherwise read or compute again for each pass and each encoder."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ssp_encode._util.threads import thread_map
from ssp_encode._util.types import Array
from ssp_encode.dataset.columns import Column
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.encoders.encoder import Encoder, Part
from ssp_encode.ranking.channels import WIDE
from ssp_encode.ranking.study import Grid, Study

_BUDGET = 1 << 29  # bytes, for what is read; the stages' values and the first pass's get as much again
_LABEL_BYTES = 8


def with_shared_columns(data: Dataset, grid: Grid) -> Dataset:
    """Read the residues' columns and the tracks that several encoders use, as far as they fit."""
    room = _BUDGET

    def read(column: Column, uses: int) -> Column:
        nonlocal room
        size = math.prod(column.shape) * column.dtype.itemsize
        if uses < 2 or size > room:
            return column
        room -= size
        return column[:]

    columns = {name: read(column, len(grid)) for name, column in data.columns.items()}
    tracks = dict(data.tracks)
    for name, uses in Counter(name for encoder in grid for name in encoder.tracks).most_common():
        tracks[name] = replace(tracks[name], values=read(tracks[name].values, uses))
    return replace(data, columns=columns, tracks=tracks)


def turns(study: Study, grid: Grid) -> list[tuple[Grid, bool]]:
    """Cut the grid so that one wide track is finished, with both passes, before the next is read.

    Each part comes with whether its values fit in memory, where the second pass then finds them.
    """
    grids: dict[frozenset[str], dict[Encoder, Sequence[int]]] = {}
    for encoder, windows in grid.items():
        wide = frozenset(name for name in encoder.tracks if study.data.tracks[name].width > WIDE)
        grids.setdefault(wide, {})[encoder] = windows

    def size(encoder: Encoder) -> int:
        value_bytes = 4 if encoder.exact_dtype(study.data) == np.float16 else 8
        return study.data.residues * (value_bytes * encoder.width(study.data) + _LABEL_BYTES)

    return [(part, sum(map(size, part)) <= _BUDGET) for part in grids.values()]


def with_kept_stages(data: Dataset, grid: Grid, threads: int | None) -> tuple[Dataset, Grid]:
    """Apply the stages that learn once, as far as their values fit, and have the grid read those values."""
    learning = dict.fromkeys(
        part.at(None) for encoder in grid for part in encoder.parts if part.learns and part.track
    )
    rows = data.columns["sequence"].shape[0]
    sizes = np.cumsum([8 * rows * part.width(data) for part in learning])
    kept = [part for part, size in zip(learning, sizes, strict=True) if size <= _BUDGET]
    if not kept:
        return data, grid
    tracks = dict(data.tracks)
    for part, values in zip(
        kept, thread_map(lambda part: _values(part, data, rows), kept, threads), strict=True
    ):
        tracks[part.name] = replace(data.tracks[part.track or ""], values=values)

    def reading(encoder: Encoder) -> Encoder:
        return Encoder(tuple(replace(part, is_kept=part.at(None) in kept) for part in encoder.parts))

    return replace(data, tracks=tracks), {reading(encoder): windows for encoder, windows in grid.items()}


def _values(part: Part, data: Dataset, rows: int) -> Array:
    """Put each chain's values in the rows that the chain has in the data's other columns."""
    values = np.zeros((rows, part.width(data)))
    for batch in data.batches(8 * part.source_width(data)):  # small batches spare the allocator
        encoded = part(batch)
        for start, span in zip(batch.chains.starts.tolist(), batch.spans(), strict=True):
            values[start : start + span.stop - span.start] = encoded[span]
    return values
