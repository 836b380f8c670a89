"""Whether new data has the tracks that a model was trained on."""

import shlex

from ssp_encode._util.messages import note
from ssp_encode._util.types import Json
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.encoders.encoder import missing_track
from ssp_encode.errors import DataError


def check_tracks(trained: Json, data: Dataset) -> None:
    """Refuse a track that is absent or of another width, and warn of one of another origin."""
    for name, known in trained.items():
        if name not in data.tracks:
            raise DataError(f"the model needs {_missing(name, known['origin'])}")
        if (width := data.tracks[name].values.shape[1]) != known["width"]:
            raise DataError(
                f"the track {name} has {width} values a residue, "
                f"but the model was trained on {known['width']}"
            )
        then, now = _described(known["origin"]), _described(data.tracks[name].origin)
        if then != now:
            note(
                f"the model was trained on {name} from {then}, but this {name} is from {now}; "
                "expect lower accuracy"
            )


def _described(origin: Json) -> str:
    """Name what made a track, without what may differ harmlessly: versions, folders and file names."""
    if origin["program"] == "transformers":
        return f"layer {origin['layer']} of {origin['model'].rpartition('/')[2]}"
    if origin["program"] == "function":
        return f"the function {origin['source']}"
    return " and ".join([origin["program"], *origin.get("mixed_with", ())])


def _missing(name: str, origin: Json) -> str:
    if name in ("pssm", "freq"):
        return missing_track(name)
    if origin["program"] == "transformers":
        options = [
            "--model",
            origin["model"],
            "--layers",
            str(origin["layer"]),
            "--name",
            name.rpartition(".")[0],
        ]
        return f"the track {name}; add it with `ssp-encode embed DATA {shlex.join(options)} -o STORE`"
    if origin["program"] == "function":
        return f"the track {name}; add it with --function {name}=FILE.py:{origin['source']}"
    return f"the track {name}; add it with --track {name}=FILE"
