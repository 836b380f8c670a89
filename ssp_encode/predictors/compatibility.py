"""Whether new data has the tracks that a model was trained on."""

from collections.abc import Mapping

from ssp_encode._util.messages import note
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.errors import DataError
from ssp_encode.predictors.record import TrainedTrack


def check_tracks(trained: Mapping[str, TrainedTrack], data: Dataset) -> None:
    """Refuse a track that is absent or of another width, and warn of one of another origin."""
    for name, expected in trained.items():
        if name not in data.tracks:
            raise DataError(f"the model needs {expected.origin.how_to_add(name)}")
        given = data.tracks[name]
        if given.width != expected.width:
            raise DataError(
                f"the track {name} has {given.width} values per residue, "
                f"but the model was trained on {expected.width}"
            )
        if given.origin.maker != expected.origin.maker:
            note(
                f"the model was trained on {name} from {expected.origin.maker}, "
                f"but this {name} is from {given.origin.maker}; expect lower accuracy"
            )
