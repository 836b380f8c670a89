"""Whether new data has the tracks that a model, or a stage, was fitted on."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode._util.messages import note, some
from ssp_encode.dataset.columns import Column, Reordered
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.origin import BUILT_IN_ENCODER, LANGUAGE_MODEL, Origin
from ssp_encode.dataset.tracks import Track
from ssp_encode.errors import DataError


@dataclass(frozen=True)
class TrainedTrack:
    """A track as it was in the training data."""

    width: int
    origin: Origin


def trained_tracks(data: Dataset, names: Iterable[str]) -> dict[str, TrainedTrack]:
    return {name: TrainedTrack(data.tracks[name].width, data.tracks[name].origin) for name in names}


def before_pooling(trained: Mapping[str, TrainedTrack], data: Dataset) -> dict[str, TrainedTrack]:
    """Put in place of each pooled track the one that it is pooled from, if it needs any.

    A language model's layer that the data lacks stays, as it is pooled while it is made.
    """
    needed = {}
    for name, track in trained.items():
        source, is_pooled, _ = name.partition(":")
        source = "freq" if source == "slbl" else source
        if not is_pooled or (track.origin.program == LANGUAGE_MODEL and source not in data.tracks):
            needed[name] = track
        elif track.origin.program != BUILT_IN_ENCODER:
            is_held_pooled = (
                source in data.tracks and data.tracks[source].origin.pooling == track.origin.pooling
            )
            origin = track.origin if is_held_pooled else replace(track.origin, pooling=None)
            needed[source] = TrainedTrack(track.width, origin)
    return needed


def with_trained_tracks(
    data: Dataset, trained: Mapping[str, TrainedTrack], fitted: str = "the model"
) -> Dataset:
    """Refuse a track that does not fit or is known to be another, and warn of one that may be.

    Named columns are put in their trained order, and a table's track is made again if the data lacks it.
    """
    for name, expected in trained.items():
        if name not in data.tracks and expected.origin.table:
            data = with_table(data, name, expected.origin)
    tracks = dict(data.tracks)
    for name, expected in trained.items():
        if name not in tracks:
            raise DataError(f"{fitted} needs {expected.origin.how_to_add(name)}")
        given = tracks[name] = _in_order(name, tracks[name], expected.origin.columns, fitted)
        if given.is_pooled != (expected.origin.pooling is not None):
            unit = "protein" if expected.origin.pooling else "residue"
            raise DataError(f"{fitted} was trained on a track {name} that has a row for each {unit}")
        if given.width != expected.width:
            raise DataError(
                f"the track {name} has {given.width} values per residue, "
                f"but {fitted} was trained on {expected.width}"
            )
        if conflict := expected.origin.conflict_with(given.origin):
            raise DataError(
                f"{fitted} was trained on another track {name}: {conflict}; "
                "train it again, or restore the track"
            )
        if given.origin.maker != expected.origin.maker:
            note(
                f"{fitted} was trained on {name} from {expected.origin.maker}, "
                f"but this {name} is from {given.origin.maker}; expect lower accuracy"
            )
        elif change := expected.origin.change_to(given.origin):
            note(f"{fitted} was trained on another track {name}: {change}; expect lower accuracy")
        elif expected.origin.is_beyond_checking(given.origin):
            note(
                f"{fitted} was saved by another release or version of Python, "
                f"so {given.origin.maker} cannot be checked"
            )
    return replace(data, tracks=tracks)


def _in_order(name: str, track: Track, wanted: tuple[str, ...] | None, fitted: str) -> Track:
    present = track.origin.columns
    if wanted is None or present is None or wanted == present:
        return track
    if set(wanted) != set(present):
        raise DataError(
            f"the track {name} has the columns {some(present, 10)}, but {fitted} was trained on "
            f"{some(wanted, 10)}"
        )
    values = Reordered(track.values, [present.index(column) for column in wanted])
    return replace(track, values=values, origin=replace(track.origin, columns=wanted, table=None))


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
