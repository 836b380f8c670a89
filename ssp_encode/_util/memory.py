"""Managing memory: arrays that spill to a file, handing back freed memory, and the cycle collector."""

import ctypes
import gc
import os
import platform
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from ssp_encode._util.arrays import Array

_MEMORY_BYTES = 256 << 20


class ScratchArray:
    """Zeros, in memory or mapped from a temporary file. A pickled copy of the latter maps the same file."""

    def __init__(self, shape: tuple[int, int], dtype: DTypeLike) -> None:
        self._path: str | None = None
        if shape[0] * shape[1] * np.dtype(dtype).itemsize <= _MEMORY_BYTES:
            self._held: list[Array] = [np.zeros(shape, dtype)]
            return
        descriptor, self._path = tempfile.mkstemp(".npy", "ssp_encode-")
        os.close(descriptor)
        self._held = []
        weakref.finalize(self, _remove, self._path, self._held, os.getpid())
        self._held.append(np.asarray(np.lib.format.open_memmap(self._path, "w+", dtype, shape)))

    @property
    def array(self) -> Array:
        return self._held[0]

    def __getstate__(self) -> tuple[str | None, Array | None]:
        return self._path, None if self._path else self.array

    def __setstate__(self, state: tuple[str | None, Array | None]) -> None:
        self._path, array = state
        self._held = [np.asarray(np.load(self._path, mmap_mode="r") if self._path else array)]


def _remove(path: str, held: list[Array], owner: int) -> None:
    """Unmap the file first, since Windows deletes no file that is mapped."""
    if os.getpid() == owner:  # and not a forked worker
        held.clear()
        with suppress(FileNotFoundError, PermissionError):  # on Windows, a worker may still map it
            Path(path).unlink()


def return_freed_memory() -> None:
    """Hand back what glibc has kept, with the gaps between live arrays, which add up over a long run."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


@contextmanager
def collector_paused() -> Iterator[None]:
    """Skip the collections that many small, lasting objects would set off in vain."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()
