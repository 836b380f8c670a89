"""An array that may be too large for memory, and that other processes can read."""

import os
import tempfile
import weakref
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ssp_encode._util.types import Array

_MEMORY_BYTES = 256 << 20


class ScratchArray:
    """Zeros, in memory or mapped from a temporary file. A pickled copy of the latter maps the same file."""

    def __init__(self, shape: tuple[int, int], dtype: DTypeLike) -> None:
        self._path: str | None = None
        if shape[0] * shape[1] * np.dtype(dtype).itemsize <= _MEMORY_BYTES:
            self.array: Array = np.zeros(shape, dtype)
            return
        descriptor, self._path = tempfile.mkstemp(".npy", "ssp_encode-")
        os.close(descriptor)
        weakref.finalize(self, _remove, self._path, os.getpid())
        self.array = np.asarray(np.lib.format.open_memmap(self._path, "w+", dtype, shape))

    def __getstate__(self) -> dict[str, Any]:
        return {"path": self._path} if self._path else {"array": self.array}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._path = state.get("path")
        self.array = np.asarray(np.load(self._path, mmap_mode="r")) if self._path else state["array"]


def _remove(path: str, owner: int) -> None:
    if os.getpid() == owner:  # and not a forked worker
        Path(path).unlink(missing_ok=True)
