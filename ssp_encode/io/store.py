"""The HDF5 store: its layout, and opening and writing one. docs/store.md specifies it."""

import io
import json
import math
import os
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, BinaryIO, cast

import numpy as np

from ssp_encode import limits
from ssp_encode._util.arrays import Array, object_array
from ssp_encode._util.threads import interrupts_deferred
from ssp_encode.dataset.alphabet import NO_RESIDUE, RESIDUE_LETTERS
from ssp_encode.dataset.chain import SPLITS, ChainTable
from ssp_encode.dataset.columns import Column, FileColumn, Stretch, gather
from ssp_encode.dataset.dataset import RESIDUE_COLUMNS, Dataset
from ssp_encode.dataset.history import Facts, Skipped
from ssp_encode.dataset.origin import PROFILE_TRACKS, Origin
from ssp_encode.dataset.record import Record, mask_text
from ssp_encode.dataset.target import STORED_LETTERS, Target, check_reduction, is_known
from ssp_encode.dataset.tracks import ABSENT, STAND_IN, TRACK_NAME, Track
from ssp_encode.errors import DataError, NotDataError, SspEncodeError, check_version

FORMAT = "ssp_encode store"
VERSION = 3

HDF5 = b"\x89HDF\r\n\x1a\n"

_ALLOWED = {"residues/sequence": RESIDUE_LETTERS + b"?", "residues/labels": STORED_LETTERS}


_live_files: "weakref.WeakSet[StoreFile]" = weakref.WeakSet()

_CHUNK_BYTES = 1 << 18
_WIDE_ROW_BYTES = 160


@contextmanager
def opened(path: Path, what: str = "store", contents: BinaryIO | None = None) -> Iterator[Any]:
    """Open an HDF5 file, or its ``contents``, to read. What goes wrong in the block is reported as damage.

    Writers replace the file, so no lock is needed. HDF5 refuses that for a file which the user has open with
    a lock, unless the driver is another.
    """
    import h5py

    try:
        with h5py.File(contents) if contents else h5py.File(path, "r", "stdio", locking=False) as file:
            yield file
    except SspEncodeError:
        raise
    except (OSError, KeyError, ValueError, TypeError, RuntimeError, IndexError, AttributeError) as error:
        raise DataError(f"{path}: the {what} is damaged or truncated ({error})") from None


def array_at(file: Any, key: str) -> Any:
    """Return an HDF5 data set, refusing links and data that live in other files."""
    import h5py

    node = file
    for name in key.split("/"):
        link = node.get(name, getlink=True)
        if link is None:
            raise KeyError(f"{key} is missing")
        if not isinstance(link, h5py.HardLink):
            raise DataError(f"{file.filename}: {key} is a link, and links are not followed")
        node = node[name]
    if not isinstance(node, h5py.Dataset):
        raise KeyError(f"{key} is no array")
    if node.is_virtual or node.external:
        raise DataError(f"{file.filename}: {key} keeps its data in another file, and links are not followed")
    return node


def text_of(attribute: object) -> str | None:
    """Return an HDF5 attribute as text, if it is text."""
    if isinstance(attribute, bytes):
        return attribute.decode(errors="replace")
    return attribute if isinstance(attribute, str) else None


# Opening a store. Only the table of chains is read at once.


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
class StoredColumn(FileColumn):
    """An array in a store."""

    file: StoreFile
    key: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    @property
    def shared_file(self) -> StoreFile | None:
        return None if self.file.kept else self.file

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


# Writing a store


class _OutputFile(io.FileIO):
    """A file that keeps a failed write to itself. HDF5 crashes when it closes a file after such a failure."""

    failure: OSError | None = None

    def write(self, data: Any) -> int:
        rest = memoryview(data).cast("B")
        size = len(rest)
        try:
            while rest:
                rest = rest[super().write(rest) :]
        except OSError as error:
            self.failure = self.failure or error
        return size

    def truncate(self, size: int | None = None) -> int:
        try:
            return super().truncate(size)
        except OSError as error:
            self.failure = self.failure or error
            return size or 0

    def check(self) -> None:
        if self.failure:
            raise self.failure


@contextmanager
def create_file(path: Path) -> Iterator[tuple[Any, Callable[[], None]]]:
    """Create an HDF5 file in the 1.10 layout, whose own structures carry checksums.

    With it comes a function that raises a failed write's error or an interrupt, so that a loop ends early.
    """
    import h5py

    with _OutputFile(path, "w+") as output, interrupts_deferred() as check_interrupts:

        def check() -> None:
            output.check()
            check_interrupts()

        try:
            with h5py.File(output, "w", libver=("v110", "v110")) as file:
                yield file, check
        finally:
            output.check()


def create_array(file: Any, key: str, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Any:
    """Create a chunked, checksummed array. Wide floats stay uncompressed, as gzip gains little on them."""
    row_bytes = dtype.itemsize * math.prod(shape[1:])
    chunk_rows = max(1, min(shape[0], _CHUNK_BYTES // row_bytes))
    compressed = dtype.kind != "f" or row_bytes <= _WIDE_ROW_BYTES
    return file.create_dataset(
        key,
        shape,
        dtype,
        chunks=(chunk_rows, *shape[1:]),
        compression="gzip" if compressed else None,
        shuffle=compressed,
        fletcher32=True,
        track_times=False,
    )


def write_store(data: Dataset, path: Path) -> None:
    """Write a new store. The residues' arrays go batch by batch, so they need not fit in memory."""
    columns: dict[str, Column] = {f"residues/{name}": data.columns[name] for name in RESIDUE_COLUMNS}
    columns |= {
        f"targets/{name}/values": data.columns[target.column] for name, target in data.targets.items()
    }
    columns |= {
        f"tracks/{name}/values": track.values for name, track in data.tracks.items() if not track.is_pooled
    }
    with create_file(path) as (file, check_writes):
        file.attrs["format"] = np.bytes_(FORMAT)
        file.attrs["version"] = VERSION
        for key, values in _small_arrays(data).items():
            create_array(file, key, values.shape, values.dtype)[...] = values
        for name in filter(lambda name: data.tracks[name].is_pooled, data.tracks):
            values = data.track(name)
            create_array(file, f"tracks/{name}/values", values.shape, values.dtype)[...] = values
        for key, column in columns.items():
            array = create_array(file, key, (data.residues, *column.shape[1:]), column.dtype)
            start = 0
            for batch in data.batches(math.prod(column.shape[1:])):
                stop = start + batch.residues
                array[start:stop] = gather(column, batch.chains.starts, batch.chains.lengths)
                start = stop
                check_writes()


def _small_arrays(data: Dataset) -> dict[str, Array]:
    """Return the manifest, and the arrays that have an entry per chain."""
    table = data.chains
    manifest = {
        "reduction": data.reduction,
        "facts": data.facts.to_dict(),
        "skipped": [asdict(chain) for chain in data.skipped],
        "tracks": {name: track.origin.to_dict() for name, track in data.tracks.items()},
        "targets": {name: target.to_dict() for name, target in data.targets.items()},
    }
    return {
        "manifest": np.frombuffer(json.dumps(manifest).encode(), np.uint8),
        "chains/id": np.array([name.encode() for name in table.ids]),
        "chains/aliases": np.array([json.dumps(names).encode() if names else b"" for names in table.aliases]),
        "chains/offsets": np.append(0, np.cumsum(table.lengths)).astype(np.int64),
        "chains/states": table.states.astype(np.uint8),
        "chains/split": table.split.astype(np.uint8),
        "chains/group": table.group.astype(np.int64),
        **{f"tracks/{name}/status": track.status.astype(np.uint8) for name, track in data.tracks.items()},
    }


# Checking a data set that comes back from a file


def check_dataset(data: Dataset) -> None:
    """Raise ValueError unless the arrays' shapes and types agree."""
    _check_chains(data)
    dtypes = {target.column: target.stored_dtype for target in data.targets.values()}
    for name, column in data.columns.items():
        dtype = np.dtype(dtypes.get(name, np.uint8))
        if column.shape != (data.residues,) or column.dtype != dtype:
            raise ValueError(f"{name} is not {data.residues} values of {dtype}")
    for name, track in data.tracks.items():
        _check_track(name, track, len(data) if track.is_pooled else data.residues)


def _check_chains(data: Dataset) -> None:
    table = data.chains
    statuses = [track.status for track in data.tracks.values()]
    numbers = [table.lengths, table.states, table.split, table.group, *statuses]
    if not len(data) or any(values.shape != table.ids.shape for values in [table.aliases, *numbers]):
        raise ValueError("the arrays of chains differ in length")
    if any(values.dtype.kind not in "iu" for values in numbers) or len(set(table.ids)) < len(data):
        raise ValueError("an array of chains has the wrong type, or an id is repeated")
    if table.starts[0] or not 0 < table.lengths.min() <= table.lengths.max() <= limits.CHAIN_LENGTH:
        raise ValueError("the chain offsets are out of order or beyond the limit")
    if not (np.isin(table.states, (0, 3, 8)).all() and np.isin(table.split, range(len(SPLITS))).all()):
        raise ValueError("a chain has an unknown number of states or an unknown split")


def _check_track(name: str, track: Track, rows: int) -> None:
    shape = track.values.shape
    widths = (20,) if name in PROFILE_TRACKS else range(1, limits.TRACK_WIDTH + 1)
    fits = len(shape) == 2 and shape[0] == rows and shape[1] in widths
    if not fits or track.values.dtype.kind not in "iuf":
        raise ValueError(f"the track {name} has the shape {shape} for {rows} rows")
    if not TRACK_NAME.fullmatch(name):
        raise ValueError(f"the track {name!r} has a bad name")


# Taking a stored data set apart, so that it can be paired with other files


def records_of(data: Dataset, path: Path) -> Iterator[Record]:
    """Yield a record for each chain. Tracks stay where they are until they are needed."""
    origins = {name: track.origin for name, track in data.tracks.items()}
    for batch in data.batches():
        table = batch.chains
        sequence = batch.read("sequence").tobytes()
        labels = batch.read("labels").tobytes()
        mask = mask_text(batch.read("mask"))
        breaks = batch.read("breaks")
        targets = {name: batch.read(target.column) for name, target in data.targets.items()}
        bounds = {
            name: np.cumsum(track.places(table), axis=0).T.tolist() for name, track in batch.tracks.items()
        }
        for chain, rows in enumerate(batch.spans()):
            tracks = {name: track for name, track in batch.tracks.items() if track.status[chain] != ABSENT}
            yield Record(
                path,
                id=table.ids[chain],
                sequence=None if sequence[rows.start] == NO_RESIDUE else sequence[rows],
                labels=labels[rows] if table.states[chain] else None,
                mask=mask[rows],
                targets={
                    name: values[rows] for name, values in targets.items() if is_known(values[rows]).any()
                },
                split=SPLITS[table.split[chain]],
                states=int(table.states[chain]),
                breaks=tuple(np.flatnonzero(breaks[rows]).tolist()),
                tracks={name: Stretch(track.values, *bounds[name][chain]) for name, track in tracks.items()},
                origins=origins,
                stand_ins=tuple(name for name, track in tracks.items() if track.status[chain] == STAND_IN),
                group=(path, int(table.group[chain])) if table.group[chain] >= 0 else None,
                aliases=table.aliases[chain],
                predicted_targets=data.facts.predicted,
                format="store",
            )
