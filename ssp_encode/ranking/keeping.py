"""Keeping in memory what a ranking would otherwise read or compute again for each pass and each encoder."""

from collections import Counter
from dataclasses import replace

import numpy as np

from ssp_encode._util.threads import thread_map
from ssp_encode._util.types import Array
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.encoders.encoder import Encoder, Part
from ssp_encode.ranking.study import Grid

_BUDGET = 1 << 29  # bytes, for the tracks; the stages' values get as much again


def with_shared_tracks(data: Dataset, grid: Grid) -> Dataset:
    """Read the tracks that several encoders use, as far as they fit."""
    uses = Counter(name for encoder in grid for name in encoder.tracks)
    tracks = dict(data.tracks)
    room = _BUDGET
    for name, count in uses.most_common():
        values = tracks[name].values
        size = values.shape[0] * values.shape[1] * values.dtype.itemsize
        if count > 1 and size <= room:
            room -= size
            tracks[name] = replace(tracks[name], values=values[:])
    return replace(data, tracks=tracks)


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
