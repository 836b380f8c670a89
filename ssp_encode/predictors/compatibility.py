"""Whether new data has the tracks that a model was trained on."""

from ssp_encode._util.messages import note
from ssp_encode._util.types import Json
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.origin import Origin
from ssp_encode.errors import DataError


def check_tracks(trained: Json, data: Dataset) -> None:
    """Refuse a track that is absent or of another width, and warn of one of another origin."""
    for name, known in trained.items():
        if name not in data.tracks:
            raise DataError(f"the model needs {Origin.from_dict(known['origin']).how_to_add(name)}")
        if (width := data.tracks[name].values.shape[1]) != known["width"]:
            raise DataError(
                f"the track {name} has {width} values a residue, "
                f"but the model was trained on {known['width']}"
            )
        then, now = Origin.from_dict(known["origin"]).maker, data.tracks[name].origin.maker
        if then != now:
            note(
                f"the model was trained on {name} from {then}, but this {name} is from {now}; "
                "expect lower accuracy"
            )
