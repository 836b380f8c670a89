"""Opening a store. Only the table of chains is read at once."""

import json
import os
import shutil
import tempfile
import weakref
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, cast

import numpy as np

from ssp_encode import limits
from ssp_encode._util.arrays import Array, object_array
from ssp_encode.dataset.alphabet import RESIDUE_LETTERS
from ssp_encode.dataset.chain import ChainTable
from ssp_encode.dataset.checks import check_dataset
from ssp_encode.dataset.dataset import RESIDUE_COLUMNS, Dataset
from ssp_encode.dataset.history import Facts, Skipped
from ssp_encode.dataset.origin import Origin
from ssp_encode.dataset.target import STORED_LETTERS, Target, check_reduction
from ssp_encode.dataset.tracks import Track
from ssp_encode.errors import DataError, NotDataError, check_version
from ssp_encode.store.layout import FORMAT, VERSION, array_at, opened, text_of

_ALLOWED = {"residues/sequence": RESIDUE_LETTERS + b"?", "residues/labels": STORED_LETTERS}


_live_files: "weakref.WeakSet[StoreFile]" = weakref.WeakSet()


class StoreFile:
    """A store as it was when it was opened. It is not held open, so it can be sent to a worker."""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.stamp = _stamp(path)
        self.kept: BinaryIO | None = None  # the old contents, once this process has replaced the file
        _live_files.add(self)

    def is_current(self) -> bool:
        return _stamp(self.path) == self.stamp

    def check(self) -> None:
        """Refuse a store that is missing, or is not the one that was opened."""
        if not self.is_current():
            raise DataError(f"{self.path}: the store has changed since it was opened; load it again")


def keep_readable(path: Path) -> None:
    """Let the data sets that read from a store outlive it. Call this before the file is replaced."""
    for file in list(_live_files):
        if file.kept is None and path.exists() and file.path == path.resolve() and file.is_current():
            file.kept = _old_contents(path)
            weakref.finalize(file, file.kept.close)


def _old_contents(path: Path) -> BinaryIO:
    if os.name != "nt":
        return path.open("rb", buffering=0)  # an open file outlasts its name
    copy = tempfile.TemporaryFile()  # noqa: SIM115  (Windows cannot replace a file that is open)
    with path.open("rb") as contents:
        shutil.copyfileobj(contents, copy)
    return cast(BinaryIO, copy)


def _stamp(path: Path) -> tuple[int, int]:
    try:
        status = path.stat()
    except OSError as error:
        raise DataError(f"{path}: the store cannot be read: {error.strerror}") from None
    return status.st_size, status.st_mtime_ns


@dataclass(frozen=True, eq=False)
class StoredColumn:
    """An array in a store."""

    file: StoreFile
    key: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    def is_same(self, other: object) -> bool:
        """Tell whether another column is this array of this store."""
        if not isinstance(other, StoredColumn):
            return False
        return (self.file.path, self.file.stamp, self.key) == (other.file.path, other.file.stamp, other.key)

    def __getitem__(self, rows: slice) -> Array:
        if self.file.kept is None:
            self.file.check()
        with opened(self.file.path, contents=self.file.kept) as file:
            values: Array = array_at(file, self.key)[rows]
            if self.key in _ALLOWED and values.tobytes().translate(None, _ALLOWED[self.key]):
                raise ValueError(f"{self.key} holds an unknown letter")
        return values


def open_store(path: Path) -> Dataset:
    """Open a store of this or any earlier version."""
    store = StoreFile(path)
    with opened(path) as file:
        _check_format(file, path)

        def column(key: str) -> StoredColumn:
            array = array_at(file, key)
            return StoredColumn(store, key, array.shape, array.dtype)

        manifest = json.loads(_whole(file, "manifest").tobytes())
        tracks = {
            name: Track(
                values=column(f"tracks/{name}/values"),
                status=_whole(file, f"tracks/{name}/status"),
                origin=Origin.from_dict(origin),
            )
            for name, origin in manifest["tracks"].items()
        }
        targets = {name: Target.from_dict(saved) for name, saved in manifest.get("targets", {}).items()}
        columns = {name: column(f"residues/{name}") for name in RESIDUE_COLUMNS}
        columns |= {target.column: column(f"targets/{name}/values") for name, target in targets.items()}
        data = Dataset(
            chains=_chain_table(file),
            columns=columns,
            targets=targets,
            tracks=tracks,
            reduction=check_reduction(manifest["reduction"]),
            facts=Facts.from_dict(manifest["facts"]),
            skipped=tuple(Skipped(chain["id"], chain["reason"]) for chain in manifest["skipped"]),
            sources=(str(path),),
            stores=(store.path,),
            has_own_rule=True,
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
