"""NumPy's .npy layout, read a row at a time and never unpickled."""

import math
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from tokenize import TokenError
from typing import Any

import numpy as np

from ssp_encode import limits
from ssp_encode._util.arrays import Array
from ssp_encode.formats.source import ZIP, Source


class NpyStream:
    """An array whose header has been read."""

    def __init__(self, source: Source, stream: Any) -> None:
        self._source = source
        self._stream = stream
        try:
            is_version_1 = np.lib.format.read_magic(stream) == (1, 0)
            read_header = (
                np.lib.format.read_array_header_1_0 if is_version_1 else np.lib.format.read_array_header_2_0
            )
            self.shape, self._by_columns, self.dtype = read_header(stream)
        except (ValueError, SyntaxError, TokenError, TypeError) as error:
            raise source.error(None, f"the array's header is damaged ({error})") from None
        if self.dtype.kind not in "biufSU":
            raise source.error(
                None, "the array holds Python objects or records; pickled data is never loaded"
            )
        if self._size(self.shape) > limits.ARRAY_BYTES or min(self.shape, default=0) < 0:
            limit = f"{limits.ARRAY_BYTES >> 30} GiB"
            raise source.error(None, f"the shape {self.shape} is beyond the limit of {limit}")

    def whole(self) -> Array:
        """Read all of it."""
        return self._read(self.shape).reshape(self.shape, order="F" if self._by_columns else "C")

    def rows(self) -> Iterator[Array]:
        """Read along the first axis."""
        if self._by_columns:
            return iter(self.whole())
        count, *row_shape = self.shape
        return (self._read(tuple(row_shape)).reshape(row_shape) for _ in range(count))

    def _size(self, shape: tuple[int, ...]) -> int:
        return int(math.prod(shape) * self.dtype.itemsize)

    def _read(self, shape: tuple[int, ...]) -> Array:
        size = self._size(shape)
        if size > limits.TEXT_BYTES:
            limit = f"{limits.TEXT_BYTES >> 20:,} MiB"
            raise self._source.error(None, f"an array of shape {shape} is beyond the limit of {limit}")
        data = self._stream.read(size)
        if len(data) < size:
            raise self._source.error(
                None, f"the file is truncated: it ends inside an array of shape {self.shape}"
            )
        return np.frombuffer(data, self.dtype)


@contextmanager
def archive(source: Source) -> Iterator[zipfile.ZipFile]:
    """Open an .npz file."""
    try:
        with source.open() as stream, zipfile.ZipFile(stream) as opened:
            yield opened
    except (zipfile.BadZipFile, zlib.error, RuntimeError, KeyError) as error:
        raise source.error(None, f"the archive is damaged, truncated or incomplete ({error})") from None


def has_member(source: Source, name: str) -> bool:
    """Tell whether the file is an .npz with this array."""
    if not source.start.startswith(ZIP) or b".npy" not in source.start[:200]:
        return False
    with archive(source) as opened:
        return f"{name}.npy" in opened.namelist()


def member(source: Source, opened: zipfile.ZipFile, name: str) -> NpyStream:
    """Open one array of an .npz file."""
    return NpyStream(source, opened.open(f"{name}.npy"))


def spelled(one_hot: Array, letters: str, absent: str) -> bytes:
    """Turn one-hot rows into letters; ``absent`` stands for a row of zeros."""
    codes = np.frombuffer(letters.encode(), np.uint8)[one_hot.argmax(axis=1)]
    return np.where(one_hot.any(axis=1), codes, ord(absent)).astype(np.uint8).tobytes()
