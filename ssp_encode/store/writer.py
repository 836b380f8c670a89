"""Writing the arrays of a store."""

import io
import json
import math
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode.dataset.columns import Column, gather
from ssp_encode.dataset.dataset import RESIDUE_COLUMNS, Dataset
from ssp_encode.store.layout import FORMAT, VERSION

_CHUNK_BYTES = 1 << 18
_WIDE_ROW_BYTES = 160


class _Output(io.FileIO):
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

    with _Output(path, "w+") as output, interrupts_deferred() as check_interrupts:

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
    columns |= {f"tracks/{name}/values": track.values for name, track in data.tracks.items()}
    with create_file(path) as (file, check_writes):
        file.attrs["format"] = np.bytes_(FORMAT)
        file.attrs["version"] = VERSION
        for key, values in _small_arrays(data).items():
            create_array(file, key, values.shape, values.dtype)[...] = values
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


@contextmanager
def interrupts_deferred() -> Iterator[Callable[[], None]]:
    """Yield a function that raises an interrupt which has arrived in the block. The block's end does too."""
    arrived: list[int] = []

    def check() -> None:
        if arrived:
            raise KeyboardInterrupt

    is_main = threading.current_thread() is threading.main_thread()
    usual = signal.default_int_handler
    numbers = [
        number for number in (signal.SIGINT, signal.SIGTERM) if is_main and signal.getsignal(number) is usual
    ]
    for number in numbers:
        signal.signal(number, lambda number, frame: arrived.append(number))
    try:
        yield check
    finally:
        for number in numbers:
            signal.signal(number, usual)
    check()
