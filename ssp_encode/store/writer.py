"""Writing a store, in batches and all or nothing."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from ssp_encode._util.types import Array
from ssp_encode.dataset.columns import Column, gather
from ssp_encode.dataset.dataset import RESIDUE_COLUMNS, Dataset
from ssp_encode.store.layout import FORMAT, VERSION

_CHUNK_BYTES = 1 << 18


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


def write_store(data: Dataset, path: Path) -> None:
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
