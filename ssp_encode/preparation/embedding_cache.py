"""Embedded chains on disk, so that a run resumes and later commands reuse its work."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode._util.cache import CACHE_VARIABLE, Cache, Codec, digest, user_cache
from ssp_encode._util.messages import size_text
from ssp_encode._util.types import PathLike
from ssp_encode.dataset.columns import Column
from ssp_encode.errors import DataError
from ssp_encode.preparation.language_models import LanguageModel, full_prefix

_TOPIC = "embeddings"


@dataclass(frozen=True, slots=True)
class _CachedLayer:
    """One layer of one chain, left in the cache until it is read."""

    path: Path
    layer: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    def __getitem__(self, rows: slice) -> Array:
        return np.array(np.load(self.path, mmap_mode="r")[self.layer, rows])


def _read(path: Path) -> Sequence[Column]:
    values = np.load(path, mmap_mode="r")
    return [_CachedLayer(path, layer, values.shape[1:], values.dtype) for layer in range(len(values))]


def _save(values: Array, path: Path) -> None:
    with path.open("wb") as file:
        np.save(file, values)


def _write(layers: Sequence[Column], path: Path) -> None:
    _save(np.stack([layer[:] for layer in layers]), path)


_LAYERS = Codec(".npy", _read, _write)
_POOLED = Codec(".npy", np.load, _save)


@dataclass(frozen=True)
class EmbeddingCache:
    """Files of (layers, residues, width) values. Without a folder, nothing is kept."""

    folder: Path | None
    by_layer: bool = False  # each layer has a file of its own, so any later choice of layers finds it

    @classmethod
    def of_job(cls, folder: PathLike | None) -> "EmbeddingCache":
        """Return the cache of one job, which has one file for each chain however many its layers are."""
        return cls(None if folder is None else Path(folder))

    @classmethod
    def shared(cls) -> "EmbeddingCache":
        """Return the one cache of the tracks that are made on demand."""
        return cls(user_cache(), by_layer=True)

    def get(self, model: LanguageModel, sequence: str) -> list[Column] | None:
        """Return a sequence's layers; None if one of them is missing or damaged."""
        layers = [layer for files, key, _ in self._files(model, sequence) for layer in files.get(key) or ()]
        is_whole = [layer.shape for layer in layers] == [(len(sequence), model.width)] * len(model.layers)
        return layers if is_whole else None

    def put(self, model: LanguageModel, sequence: str, layers: Sequence[Column]) -> None:
        """Keep a sequence's layers."""
        for files, key, places in self._files(model, sequence):
            files.put(key, layers[places])

    def get_pooled(self, model: LanguageModel, sequence: str, pooling: str) -> Array | None:
        """Return a sequence's pooled (layers, width) values, if they reach from 0 to the model's last."""
        layers = self._pooled(model).get(digest(model.conditions, pooling, sequence))
        is_whole = (
            layers is not None and layers.shape[1:] == (model.width,) and len(layers) > model.layers[-1]
        )
        return layers if is_whole else None

    def put_pooled(self, model: LanguageModel, sequence: str, pooling: str, layers: Array) -> None:
        self._pooled(model).put(digest(model.conditions, pooling, sequence), layers)

    def _pooled(self, model: LanguageModel) -> Cache[Array]:
        return Cache(self.folder, f"{_TOPIC}/{full_prefix(model.checkpoint.name)}.pooled", _POOLED)

    def check_room(self, size: int) -> None:
        """Refuse, before the work, so many more bytes than the disk has room for."""
        if self.folder is None:
            return
        folder = self.folder.resolve()
        free = shutil.disk_usage(next(place for place in (folder, *folder.parents) if place.exists())).free
        if size > free:
            is_movable = folder.is_relative_to(user_cache().resolve())
            elsewhere = f", or name a folder on another disk in {CACHE_VARIABLE}" if is_movable else ""
            raise DataError(
                f"the embeddings need {size_text(size)} in {self.folder}, and its disk has {size_text(free)} "
                f"free; take fewer layers{elsewhere}"
            )

    def clear(self) -> None:
        """Delete the embeddings, and the folder if that leaves it empty."""
        Cache(self.folder, _TOPIC, _LAYERS).clear()

    def _files(self, model: LanguageModel, sequence: str) -> list[tuple[Cache[Sequence[Column]], str, slice]]:
        """List a sequence's files: each one's folder and key, and which of the model's layers it holds."""
        if not self.by_layer:
            key = digest(model.conditions, model.layers, sequence)
            return [(Cache(self.folder, _TOPIC, _LAYERS), key, slice(None))]
        key = digest(model.conditions, sequence)
        prefix = full_prefix(model.checkpoint.name)
        return [
            (Cache(self.folder, f"{_TOPIC}/{prefix}.{layer}", _LAYERS), key, slice(place, place + 1))
            for place, layer in enumerate(model.layers)
        ]
