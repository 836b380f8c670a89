"""Language models' layers that a SPEC names and the data lacks.

They come in two steps. Planning gives the data tracks with a width and an origin but no values, so that every
check can be made before the long work. Making then embeds only the chains and the layers that a study uses.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import chain, count
from typing import Any

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode._util.types import PathLike
from ssp_encode.choices import NAMED_MODELS, NamedModel
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.tracks import Track
from ssp_encode.errors import UsageError
from ssp_encode.preparation.embed import add_layers, add_pooled_layers, namesake
from ssp_encode.preparation.embedding_cache import EmbeddingCache
from ssp_encode.preparation.language_models import LanguageModel, full_prefix

_BY_PREFIX = {model.prefix: model for model in NAMED_MODELS.values()}


@dataclass(frozen=True, eq=False)
class PlannedTrack(Track):
    """A layer that has not been embedded yet."""

    model: LanguageModel


@dataclass(frozen=True)
class _NoValues:
    shape: tuple[int, ...]

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(np.float16)

    def __getitem__(self, rows: slice) -> Array:
        raise AssertionError("a planned track was read before `with_made_tracks`")


def named_model(name: str) -> NamedModel | None:
    """Find a model by either of its names, such as esm2-8m and esm2_t6."""
    return NAMED_MODELS.get(name) or _BY_PREFIX.get(name)


def is_named_layer(track: str) -> bool:
    """Tell whether a track is a layer of one of the models that a SPEC can name."""
    return track.rpartition(".")[0] in _BY_PREFIX


def is_planned(data: Dataset, track: str) -> bool:
    return isinstance(data.tracks[track], PlannedTrack)


def held_tracks(data: Dataset) -> list[str]:
    """List the tracks that have values."""
    return [name for name in data.tracks if not is_planned(data, name)]


def with_planned_layers(data: Dataset, tracks: Iterable[str], device: str) -> Dataset:
    """Plan the models that these tracks belong to, as far as the data lacks the tracks."""
    for name in tracks:
        if name in data.tracks or not is_named_layer(name):
            continue
        named = _BY_PREFIX[name.rpartition(".")[0]]
        if name not in named.tracks:
            raise UsageError(f"{name} names no layer: {named.source} has the layers 0 to {named.layers}")
        data = _planned(data, open_named_model(data, named, device))
    return data


def open_named_model(data: Dataset, named: NamedModel, device: str) -> LanguageModel:
    """Open the model, at the revision of any layers that the data holds of it."""
    origins = (track.origin for track in data.tracks.values())
    revision = next((origin.revision for origin in origins if origin.model == named.source), None)
    model = LanguageModel(named.source, "all", named.prefix, device, revision=revision)
    if name := namesake(data, named.prefix, model):
        raise UsageError(
            f"the data's track {name} is from other weights ({data.tracks[name].origin.model}) than "
            f"{model.name}; add the layers that you want with `ssp-encode embed`"
        )
    return model


def with_planned_model(data: Dataset, source: PathLike) -> tuple[Dataset, LanguageModel]:
    """Plan every layer of any model. Its tracks get a longer name if the usual one is another model's."""
    model = LanguageModel(source, "all")

    def is_free(prefix: str) -> bool:
        is_reserved = prefix in _BY_PREFIX and _BY_PREFIX[prefix].source != model.checkpoint.name
        return not is_reserved and namesake(data, prefix, model) is None

    full = full_prefix(model.checkpoint.name)
    numbered = (f"{full}_{number}" for number in count(2))
    model.prefix = next(filter(is_free, chain([model.prefix, full], numbered)))
    return _planned(data, model), model


def _planned(data: Dataset, model: LanguageModel) -> Dataset:
    values = _NoValues((data.columns["sequence"].shape[0], model.width))
    status = (data.hashes != 0).astype(np.uint8)
    planned = {
        name: PlannedTrack(values, status, replace(model.origin, layer=layer), model)
        for name, layer in zip(model.tracks, model.layers, strict=True)
        if name not in data.tracks
    }
    return replace(data, tracks={**data.tracks, **planned})


def planned_models(data: Dataset, tracks: Iterable[str]) -> list[LanguageModel]:
    """List the models that these tracks still need, each at the layers that are needed of it."""
    layers: dict[LanguageModel, list[int]] = defaultdict(list)
    for name in tracks:
        if isinstance(track := data.tracks.get(name), PlannedTrack):
            layers[track.model].append(track.origin.layer or 0)
    return [model.at_layers(own) for model, own in layers.items()]


def with_made_tracks(data: Dataset, tracks: Iterable[str], cache: EmbeddingCache | None = None) -> Dataset:
    """Embed these chains for the planned ones among these tracks. If there are any, the other plans go."""
    planned = [name for name in tracks if name in data.tracks and is_planned(data, name)]
    models = planned_models(data, planned)
    pooled = {name: data.tracks[name].origin for name in planned if data.tracks[name].is_pooled}
    if models:
        data = replace(data, tracks={name: data.tracks[name] for name in held_tracks(data)})
    while models:  # each model's weights are let go before the next one's are read
        model = models.pop(0)
        if own := {name: origin for name, origin in pooled.items() if name.startswith(f"{model.prefix}.")}:
            data = add_pooled_layers(data, model, own, EmbeddingCache.shared())
        else:
            data = add_layers(data, model, cache or EmbeddingCache.shared())
    return data


def keep_layers(planned: Dataset, made: Dataset, tracks: Iterable[str]) -> None:
    """Copy some tracks, which were made for these chains in another cache, into the shared one."""
    cache = EmbeddingCache.shared()
    for model in planned_models(planned, tracks):
        for one in made.each(model.tracks):
            cache.put(model, one.sequence or "", [one.tracks[name] for name in model.tracks])
