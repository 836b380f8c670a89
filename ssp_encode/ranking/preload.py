"""Keeping in memory what a ranking would otherwise read or compute again for each pass and each encoder.

Nothing here changes a score.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode._util.threads import thread_map
from ssp_encode.dataset.columns import Column
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.encoders.encoder import Encoder, Part, fit_together
from ssp_encode.preparation.prepare import Prepared
from ssp_encode.ranking.channels import WIDE
from ssp_encode.ranking.screen_data import Grid

_BUDGET = 1 << 29  # bytes, for what is read; the stages' values and the first pass's get as much again
_LABEL_BYTES = 8


def fit_and_preload(
    prepared: Prepared, grid: Grid, seed: int, threads: int | None, *, is_local: bool, reads_all: bool
) -> tuple[Prepared, Grid]:
    """Fit the grid's stages, and return the chains with as much in memory as pays and fits.

    Workers on a cluster read their own chunks, so nothing is loaded for them. The values of stages are kept
    only for a ranking that ``reads_all`` residues, and not a sample.
    """
    data = _with_shared_columns(prepared.chains, grid) if is_local else prepared.chains
    fitted = dict(zip(fit_together(grid, data, seed, threads), grid.values(), strict=True))
    if is_local and reads_all:
        data = _with_stage_values(data, fitted, threads)
    return replace(prepared, chains=data), fitted


def _with_shared_columns(data: Dataset, grid: Grid) -> Dataset:
    """Read the residues' columns and the tracks that several encoders use, as far as they fit."""
    free_bytes = _BUDGET

    def read(column: Column, uses: int) -> Column:
        nonlocal free_bytes
        size = math.prod(column.shape) * column.dtype.itemsize
        if uses < 2 or size > free_bytes:
            return column
        free_bytes -= size
        return column[:]

    columns = {name: read(column, len(grid)) for name, column in data.columns.items()}
    tracks = dict(data.tracks)
    for name, uses in Counter(name for encoder in grid for name in encoder.tracks).most_common():
        tracks[name] = replace(tracks[name], values=read(tracks[name].values, uses))
    return replace(data, columns=columns, tracks=tracks)


def _with_stage_values(data: Dataset, grid: Grid, threads: int | None) -> Dataset:
    """Apply the stages that learn once, and add their values as tracks, as far as they fit."""
    learning = dict.fromkeys(
        part.at(None) for encoder in grid for part in encoder.parts if part.learns and part.track
    )
    rows = data.columns["sequence"].shape[0]
    sizes = np.cumsum([8 * rows * part.width(data) for part in learning])
    kept = [part for part, size in zip(learning, sizes, strict=True) if size <= _BUDGET]
    if not kept:
        return data
    tracks = dict(data.tracks)
    for part, values in zip(
        kept, thread_map(lambda part: _values(part, data, rows), kept, threads), strict=True
    ):
        tracks[part.name] = replace(data.tracks[part.track or ""], values=values)
    return replace(data, tracks=tracks)


def _values(part: Part, data: Dataset, rows: int) -> Array:
    """Put each chain's values in the rows that the chain has in the data's other columns."""
    values = np.zeros((rows, part.width(data)))
    for batch in data.batches(8 * part.source_width(data)):  # small batches spare the allocator
        encoded = part(batch)
        for start, span in zip(batch.chains.starts.tolist(), batch.spans(), strict=True):
            values[start : start + span.stop - span.start] = encoded[span]
    return values


class Round(NamedTuple):
    """Encoders that are scored together, with both passes, before the next are read."""

    grid: Grid
    fits_in_memory: bool  # the second pass can then take its values from the first


def rounds(data: Dataset, grid: Grid) -> list[Round]:
    """Give each wide track a round of its own, so that memory does not grow with the number of layers."""
    grids: dict[frozenset[str], dict[Encoder, Sequence[int]]] = {}
    for encoder, windows in grid.items():
        reading = _reading_stage_values(encoder, data)
        wide = frozenset(name for name in reading.tracks if data.tracks[name].width > WIDE)
        grids.setdefault(wide, {})[reading] = windows

    def size(encoder: Encoder) -> int:
        value_bytes = 4 if encoder.exact_dtype(data) == np.float16 else 8
        return data.residues * (value_bytes * encoder.width(data) + _LABEL_BYTES)

    return [Round(part, sum(map(size, part)) <= _BUDGET) for part in grids.values()]


def _reading_stage_values(encoder: Encoder, data: Dataset) -> Encoder:
    """Have each part whose values are in memory read those, in place of its source."""
    return Encoder(
        tuple(
            replace(part, is_preloaded=part.learns and part.at(None).name in data.tracks)
            for part in encoder.parts
        )
    )
