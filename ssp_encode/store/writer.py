"""Writing a store, in batches and all or nothing."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ssp_encode.dataset.columns import Column, gather
from ssp_encode.dataset.dataset import RESIDUE_COLUMNS, Dataset
from ssp_encode.formats.arrays import HDF5
from ssp_encode.store.layout import FORMAT, VERSION
from ssp_encode.store.reader import open_store
from ssp_encode.support.cache import cache_beside, user_cache
from ssp_encode.support.errors import DataError, counted
from ssp_encode.support.output import replacing
from ssp_encode.support.types import Array, PathLike

_CHUNK_BYTES = 1 << 18


def save(data: Dataset, path: PathLike, *, force: bool = False) -> None:
    """Write a store.

    Saving to the store that the data came from adds to it. Replacing or dropping anything in it, or
    overwriting any other file, needs ``force``.
    """
    with saving(path, data.sources, force=force) as store:
        store.write(data)


def is_input_store(path: PathLike, sources: Iterable[PathLike]) -> bool:
    """Tell whether ``path`` is a store among the sources."""
    path = Path(path)
    if not path.is_file() or not any(Path(source).exists() and path.samefile(source) for source in sources):
        return False
    with path.open("rb") as stream:
        return stream.read(len(HDF5)) == HDF5


def cache_for(sources: Sequence[PathLike]) -> Path:
    """Name the cache of a job that writes no store: beside the store that it reads, or else the user's."""
    beside = (
        sources[0] != "demo"
        and is_input_store(sources[0], sources)
        and os.access(Path(sources[0]).parent, os.W_OK)
    )
    return cache_beside(sources[0]) if beside else user_cache()


@dataclass(frozen=True)
class Claim:
    """A store that this process alone may write."""

    path: Path
    partial: Path
    guarded: bool  # it is being added to, so nothing in it may be lost

    @property
    def cache(self) -> Path:
        return cache_beside(self.path)

    def check(self, data: Dataset, adding: Iterable[str] = ()) -> None:
        """Refuse data that, with these further tracks, would cost the store something that it holds."""
        if not self.guarded:
            return
        old = open_store(self.path)
        lost = [f"replace {what}" for what in data.replaced]
        lost += [f"replace the track {name}" for name in adding if name in old.tracks]
        lost += [f"drop the track {name}" for name in old.tracks if name not in data.tracks]
        if dropped := set(old.ids).difference(data.ids):
            lost.append(f"drop {counted(len(dropped), 'chain')}")
        if lost:
            raise DataError(f"{self.path}: this would {' and '.join(lost)}; use --force, or name a new store")

    def write(self, data: Dataset) -> None:
        self.check(data)
        _write(data, self.partial)


@contextmanager
def saving(path: PathLike, sources: Iterable[PathLike], *, force: bool) -> Iterator[Claim]:
    """Claim a store before long work. It is replaced when the block ends."""
    adding = is_input_store(path, sources)
    with replacing(path, force=force or adding) as partial:
        yield Claim(Path(path), partial, adding and not force)


def create_file(path: Path) -> Any:
    """Create an HDF5 file in the 1.10 layout, whose own structures carry checksums."""
    import h5py

    return h5py.File(path, "w", libver=("v110", "v110"), locking=False)


def create_array(file: Any, key: str, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Any:
    """Create a chunked, checksummed array. Wide floats stay uncompressed, as gzip gains little."""
    row_bytes = dtype.itemsize * int(np.prod(shape[1:]))
    chunks = (max(1, min(shape[0], _CHUNK_BYTES // row_bytes)), *shape[1:])
    packed = dtype.kind != "f" or row_bytes <= 160
    return file.create_dataset(
        key,
        shape,
        dtype,
        chunks=chunks,
        compression="gzip" if packed else None,
        shuffle=packed,
        fletcher32=True,
        track_times=False,
    )


def _write(data: Dataset, path: Path) -> None:
    table = data.chains
    manifest = {
        "reduction": data.reduction,
        "facts": data.facts,
        "skipped": data.skipped,
        "tracks": {name: track.origin for name, track in data.tracks.items()},
    }
    small: dict[str, Array] = {
        "manifest": np.frombuffer(json.dumps(manifest).encode(), np.uint8),
        "chains/id": np.array([name.encode() for name in table.ids]),
        "chains/aliases": np.array([json.dumps(names).encode() if names else b"" for names in table.aliases]),
        "chains/offsets": np.append(0, np.cumsum(table.lengths)).astype(np.int64),
        "chains/states": table.states.astype(np.uint8),
        "chains/split": table.split.astype(np.uint8),
        "chains/group": table.group.astype(np.int64),
    }
    large: dict[str, Column] = {f"residues/{name}": data.columns[name] for name in RESIDUE_COLUMNS}
    for name, track in data.tracks.items():
        small[f"tracks/{name}/status"], large[f"tracks/{name}/values"] = (
            track.status.astype(np.uint8),
            track.values,
        )
    with create_file(path) as file:
        file.attrs["format"], file.attrs["version"] = np.bytes_(FORMAT), VERSION
        for key, values in small.items():
            create_array(file, key, values.shape, values.dtype)[...] = values
        for key, column in large.items():
            array, at = create_array(file, key, (data.residues, *column.shape[1:]), column.dtype), 0
            for batch in data.batches(int(np.prod(column.shape[1:]))):
                array[at : at + batch.residues] = gather(column, batch.chains.starts, batch.chains.lengths)
                at += batch.residues
