"""Computing the tracks that some data lacks, in the way that their origins record.

A model needs this for new data, and any study may use it, since it lies below them all.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from ssp_encode._util.cache import user_cache
from ssp_encode._util.messages import progress
from ssp_encode._util.types import Json, PathLike
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.origin import LANGUAGE_MODEL, PROFILE_TRACKS, Origin
from ssp_encode.dataset.selection import predictable
from ssp_encode.dataset.track_checks import TrainedTrack, before_pooling, with_trained_tracks
from ssp_encode.errors import DataError
from ssp_encode.preparation.embed import add_layers, add_layers_to_batch, add_pooled_layers
from ssp_encode.preparation.embedding_cache import EmbeddingCache
from ssp_encode.preparation.language_models import LanguageModel
from ssp_encode.preparation.profile import profile

_PROFILE_ARGUMENTS = {
    "num_iterations": "rounds",
    "inclusion_ethresh": "evalue",
    "max_target_seqs": "max_hits",
}


@dataclass(frozen=True)
class TrackOptions:
    """The user's choices on how tracks are computed."""

    device: str = "auto"
    precision: str = "auto"
    database: PathLike | None = None
    language_model: PathLike | None = None  # in place of the recorded one, such as a copy in a folder
    skip_bad: bool = False  # go on without the chains that still lack a track


def with_profiles(
    data: Dataset, trained: Mapping[str, TrainedTrack], options: TrackOptions, fitted: str = "the model"
) -> Dataset:
    """Search the database for the profiles that the data lacks, with the training's parameters."""
    lacking = [name for name in PROFILE_TRACKS if name in trained and name not in data.tracks]
    if not lacking:
        return data
    if options.database is None:
        raise DataError(f"{fitted} needs {trained[lacking[0]].origin.how_to_add(lacking[0])}, or give --db")
    recorded: Json = dict(trained[lacking[0]].origin.parameters or {})
    arguments = {argument: recorded[key] for key, argument in _PROFILE_ARGUMENTS.items() if key in recorded}
    return profile(data, options.database, cache=user_cache(), **arguments)


class Embedder:
    """Adds the language models' tracks that some data lacks, to a few chains at a time."""

    def __init__(self, data: Dataset, trained: Mapping[str, TrainedTrack], options: TrackOptions) -> None:
        self.tracks = {
            name: track
            for name, track in trained.items()
            if name not in data.tracks and track.origin.program == LANGUAGE_MODEL
        }
        by_model: dict[tuple[str, str], list[Origin]] = defaultdict(list)
        for name, track in self.tracks.items():
            by_model[name.rpartition(".")[0], str(track.origin.model)].append(track.origin)
        self._models = [
            _language_model(prefix, origins, options) for (prefix, _), origins in by_model.items()
        ]

    def whole(self, data: Dataset) -> Dataset:
        """Return all the chains with the tracks, through the cache of those that are made on demand."""
        for model in self._models:
            own = model.at_layers(model.layers)
            if pooled := self._pooled(model):
                data = add_pooled_layers(data, own, pooled, EmbeddingCache.shared())
            else:
                data = add_layers(data, own, EmbeddingCache.shared())
        return data

    def batches(self, data: Dataset, *, quiet: bool) -> Iterator[Dataset]:
        """Yield the chains in order, with the tracks, and show how fast they are made and used."""
        for model in self._models:
            model.load()  # its time is no part of the speed
        width = sum(track.width for track in self.tracks.values()) or 1
        with progress("Predicting residues", data.residues, quiet=quiet, with_speed=True) as advance:
            for number, batch in enumerate(data.batches(width)):
                for model in self._models:  # a residue counts as done when the last model has embedded it
                    count = advance if model is self._models[-1] else _ignore
                    if pooled := self._pooled(model):
                        batch = add_pooled_layers(batch, model, pooled, EmbeddingCache(None), count)
                    else:
                        batch = add_layers_to_batch(batch, model, count)
                yield with_trained_tracks(batch, self.tracks) if number == 0 else batch
                if not self._models:
                    advance(batch.residues)

    def _pooled(self, model: LanguageModel) -> dict[str, Origin]:
        """Return the origins of the pooled tracks that are wanted of a model."""
        return {
            name: replace(model.origin, layer=track.origin.layer, pooling=track.origin.pooling)
            for name, track in self.tracks.items()
            if track.origin.pooling and name.rpartition(".")[0] == model.prefix
        }


def _ignore(residues: int) -> None:
    pass


def with_trained_layers(data: Dataset, trained: Mapping[str, TrainedTrack], device: str = "auto") -> Dataset:
    """Make the language models' layers that the training data had, and that this data lacks."""
    return Embedder(data, before_pooling(trained, data), TrackOptions(device)).whole(data)


def with_all_tracks(
    data: Dataset,
    trained: Mapping[str, TrainedTrack],
    options: TrackOptions,
    fitted: str,
) -> Dataset:
    """Return the chains that a model can read, with its tracks made at once so that several can read them."""
    trained = before_pooling(trained, data)
    data = Embedder(data, trained, options).whole(with_profiles(data, trained, options, fitted))
    return predictable(with_trained_tracks(data, trained, fitted), trained, skip_bad=options.skip_bad)


def _language_model(prefix: str, origins: list[Origin], options: TrackOptions) -> LanguageModel:
    origin = origins[0]
    source = options.language_model or str(origin.model)
    was_a_folder = origin.revision is None and "/" not in str(origin.model)
    if was_a_folder and options.language_model is None and not Path(source).is_dir():
        track = origin.how_to_add(f"{prefix}.{origin.layer}")
        raise DataError(f"the model needs {track}, or name the folder {source} with --language-model")
    revision = None if options.language_model else origin.revision
    layers = [int(one.layer or 0) for one in origins]
    return LanguageModel(source, layers, prefix, options.device, options.precision, revision)
