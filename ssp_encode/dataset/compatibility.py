"""Whether new data has the tracks that a model, or a stage, was fitted on."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from ssp_encode._util.messages import note, some
from ssp_encode.dataset.columns import Picked
from ssp_encode.dataset.dataset import Dataset, Track
from ssp_encode.dataset.lookup import with_table
from ssp_encode.dataset.origin import Origin
from ssp_encode.errors import DataError


@dataclass(frozen=True)
class TrainedTrack:
    """A track as it was in the training data."""

    width: int
    origin: Origin


def trained_tracks(data: Dataset, names: Iterable[str]) -> dict[str, TrainedTrack]:
    return {name: TrainedTrack(data.tracks[name].width, data.tracks[name].origin) for name in names}


def conformed(data: Dataset, trained: Mapping[str, TrainedTrack], fitted: str = "the model") -> Dataset:
    """Refuse a track that does not fit, and warn of a changed one.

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
        if given.width != expected.width:
            raise DataError(
                f"the track {name} has {given.width} values per residue, "
                f"but {fitted} was trained on {expected.width}"
            )
        if given.origin.maker != expected.origin.maker:
            note(
                f"{fitted} was trained on {name} from {expected.origin.maker}, "
                f"but this {name} is from {given.origin.maker}; expect lower accuracy"
            )
        elif change := expected.origin.change_to(given.origin):
            note(f"{fitted} was trained on another track {name}: {change}; expect lower accuracy")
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
    values = Picked(track.values, [present.index(column) for column in wanted])
    return Track(values, track.status, replace(track.origin, columns=wanted, table=None))
