"""Opening a store. Only the table of chains is read at once."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ssp_encode import limits
from ssp_encode._util.types import Array
from ssp_encode.dataset.alphabet import RESIDUE_LETTERS
from ssp_encode.dataset.checks import check_dataset, object_array
from ssp_encode.dataset.dataset import RESIDUE_COLUMNS, ChainTable, Dataset, Track
from ssp_encode.dataset.history import Facts, Skipped
from ssp_encode.dataset.origin import Origin
from ssp_encode.dataset.target import STORED_LETTERS, check_reduction
from ssp_encode.errors import DataError, NotDataError, check_version
from ssp_encode.store.layout import FORMAT, VERSION, array_at, opened, text_of

_ALLOWED = {"residues/sequence": RESIDUE_LETTERS + b"?", "residues/labels": STORED_LETTERS}


def _stamp(path: Path) -> tuple[int, int]:
    try:
        status = path.stat()
    except OSError as error:
        raise DataError(f"{path}: the store cannot be read: {error.strerror}") from None
    return status.st_size, int(status.st_mtime)


@dataclass(frozen=True)
class StoredColumn:
    """An array in a store. It holds no open file, so it can be sent to a worker that sees the same path."""

    path: Path
    stamp: tuple[int, int]
    key: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    def check(self) -> None:
        """Refuse a store that is missing, or is not the one that was opened."""
        if _stamp(self.path) != self.stamp:
            raise DataError(f"{self.path}: the store has changed since it was opened; load it again")

    def __getitem__(self, rows: slice) -> Array:
        self.check()
        with opened(self.path) as file:
            values: Array = array_at(file, self.key)[rows]
            if self.key in _ALLOWED and values.tobytes().translate(None, _ALLOWED[self.key]):
                raise ValueError(f"{self.key} holds an unknown letter")
        return values


def open_store(path: Path) -> Dataset:
    """Open a store of this or any earlier version."""
    absolute = path.resolve()
    stamp = _stamp(path)
    with opened(path) as file:
        _check_format(file, path)

        def column(key: str) -> StoredColumn:
            array = array_at(file, key)
            return StoredColumn(absolute, stamp, key, array.shape, array.dtype)

        manifest = json.loads(_whole(file, "manifest").tobytes())
        tracks = {
            name: Track(
                values=column(f"tracks/{name}/values"),
                status=_whole(file, f"tracks/{name}/status"),
                origin=Origin.from_dict(origin),
            )
            for name, origin in manifest["tracks"].items()
        }
        data = Dataset(
            chains=_chain_table(file),
            columns={name: column(f"residues/{name}") for name in RESIDUE_COLUMNS},
            tracks=tracks,
            reduction=check_reduction(manifest["reduction"]),
            facts=Facts.from_dict(manifest["facts"]),
            skipped=tuple(Skipped(chain["id"], chain["reason"]) for chain in manifest["skipped"]),
            sources=(str(path),),
        )
        check_dataset(data)
    return data


def _check_format(file: Any, path: Path) -> None:
    if text_of(file.attrs.get("format")) != FORMAT:
        cause = "this HDF5 file is not an ssp_encode store; give embeddings with --track NAME=FILE"
        raise NotDataError(path, None, cause)
    check_version(path, "store", int(file.attrs["version"]), VERSION)


def _whole(file: Any, key: str) -> Array:
    """Read one of the small arrays, which hold whole numbers or text."""
    array = array_at(file, key)
    if array.nbytes > limits.TEXT_BYTES or array.dtype.kind not in "iuS":
        raise ValueError(f"{key} is too large or of the wrong type")
    return np.asarray(array[()])


def _chain_table(file: Any) -> ChainTable:
    ids = [name.decode() for name in _whole(file, "chains/id").tolist()]
    aliases = [tuple(json.loads(names)) if names else () for names in _whole(file, "chains/aliases").tolist()]
    offsets = _whole(file, "chains/offsets").astype(np.int64)
    return ChainTable(
        ids=object_array(ids),
        aliases=object_array(aliases),
        starts=offsets[:-1],
        lengths=np.diff(offsets),
        states=_whole(file, "chains/states"),
        split=_whole(file, "chains/split"),
        group=_whole(file, "chains/group"),
    )
