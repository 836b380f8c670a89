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
from ssp_encode.dataset.states import STORED_LETTERS, check_reduction
from ssp_encode.errors import DataError, NotDataError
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
    absolute, stamp = path.resolve(), _stamp(path)
    with opened(path) as file:
        if text_of(file.attrs.get("format")) != FORMAT:
            raise NotDataError(
                path,
                None,
                "this HDF5 file is not an ssp_encode store; give embeddings with --track NAME=FILE",
            )
        if (version := int(file.attrs["version"])) > VERSION:
            raise DataError(
                f"{path}: the store has version {version}, newer than this ssp_encode reads ({VERSION}); "
                "upgrade it"
            )

        def whole(key: str) -> Array:
            array = array_at(file, key)
            if array.nbytes > limits.TEXT_BYTES or array.dtype.kind not in "iuS":
                raise ValueError(f"{key} is too large or of the wrong type")
            return np.asarray(array[()])

        def column(key: str) -> StoredColumn:
            array = array_at(file, key)
            return StoredColumn(absolute, stamp, key, array.shape, array.dtype)

        manifest, offsets = json.loads(whole("manifest").tobytes()), whole("chains/offsets").astype(np.int64)
        table = ChainTable(
            object_array([name.decode() for name in whole("chains/id").tolist()]),
            object_array(
                [tuple(json.loads(names)) if names else () for names in whole("chains/aliases").tolist()]
            ),
            offsets[:-1],
            np.diff(offsets),
            *(whole(f"chains/{name}") for name in ("states", "split", "group")),
        )
        data = Dataset(
            table,
            {name: column(f"residues/{name}") for name in RESIDUE_COLUMNS},
            {
                name: Track(column(f"tracks/{name}/values"), whole(f"tracks/{name}/status"), origin)
                for name, origin in manifest["tracks"].items()
            },
            check_reduction(manifest["reduction"]),
            dict(manifest["facts"]),
            tuple(manifest["skipped"]),
            sources=(str(path),),
        )
        check_dataset(data)
    return data
