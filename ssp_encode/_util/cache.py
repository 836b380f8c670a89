"""Finished pieces of a long job, kept so that it can resume."""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from ssp_encode._util.atomic import BusyError, staged
from ssp_encode._util.messages import inform
from ssp_encode._util.types import PathLike

Value = TypeVar("Value")

CACHE_VARIABLE = "SSP_ENCODE_CACHE"
_temporary: ContextVar[Path | None] = ContextVar("temporary_cache", default=None)


def digest(*parts: object) -> str:
    """Hash values that JSON can hold."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def content_digest(paths: Iterable[Path]) -> str:
    """Hash files by their names and all their bytes."""
    hashes = []
    for path in paths:
        with path.open("rb") as file:
            hashes.append((path.name, hashlib.file_digest(file, "sha256").hexdigest()))
    return digest(hashes)


def file_stamps(paths: Iterable[Path]) -> list[tuple[str, int, int]]:
    """Tell files apart by name, size and time, as they may be too large to hash."""
    return sorted(
        (path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in paths if path.is_file()
    )


def cache_beside(store: PathLike) -> Path:
    """Name the cache folder of a store."""
    return Path(f"{store}.cache")


def user_cache() -> Path:
    """Name the cache folder for jobs that have no store, and for the tracks that are made on demand."""
    from platformdirs import user_cache_path

    return _temporary.get() or Path(os.environ.get(CACHE_VARIABLE) or user_cache_path("ssp_encode"))


@contextmanager
def temporary_user_cache() -> Iterator[None]:
    """Within the block, have an empty folder stand in for the user's cache, and then delete it."""
    with tempfile.TemporaryDirectory(prefix="ssp_encode-") as folder:
        token = _temporary.set(Path(folder))
        try:
            yield
        finally:
            _temporary.reset(token)


@dataclass(frozen=True)
class Codec(Generic[Value]):
    """How a cache's values become files, and come back."""

    suffix: str
    read: Callable[[Path], Value]
    write: Callable[[Value, Path], object]


JSON: Codec[Any] = Codec(
    ".json",
    lambda path: json.loads(path.read_bytes()),
    lambda value, path: path.write_text(json.dumps(value)),
)


def records_codec(record: Callable[..., Value]) -> Codec[Value]:
    """Keep instances of a dataclass as JSON."""
    return Codec(
        JSON.suffix, lambda path: record(**JSON.read(path)), lambda value, path: JSON.write(vars(value), path)
    )


class Cache(Generic[Value]):
    """Values in a folder, a file for each, which is whole or absent. Without a folder, nothing is kept."""

    def __init__(self, folder: PathLike | None, topic: str, codec: Codec[Value]) -> None:
        self._folder = None if folder is None else Path(folder) / topic
        self._codec = codec

    def get(self, key: str) -> Value | None:
        """Return the value kept under ``key``; None if it is missing or damaged."""
        if self._folder is None:
            return None
        try:
            return self._codec.read(self._folder / f"{key}{self._codec.suffix}")
        except (OSError, ValueError, EOFError):
            return None

    def put(self, key: str, value: Value) -> None:
        """Keep a value. If another process is writing the same key, its value is as good."""
        if self._folder is None:
            return
        self._folder.mkdir(parents=True, exist_ok=True)
        with suppress(BusyError), staged(self._folder / f"{key}{self._codec.suffix}") as partial:
            self._codec.write(value, partial)

    def resume(self, keys: Collection[str], what: str) -> tuple[dict[str, Value], list[str]]:
        """Return the values that are kept and the keys that lack one, and say how many were finished."""
        done = {key: value for key in keys if (value := self.get(key)) is not None}
        if done:
            inform(f"{len(done):,} of {len(keys):,} {what} were finished before")
        return done, [key for key in keys if key not in done]

    def clear(self) -> None:
        """Delete what is kept on this topic, and the cache's folder if that leaves it empty."""
        if self._folder is not None:
            shutil.rmtree(self._folder, ignore_errors=True)
            with suppress(OSError):
                self._folder.parent.rmdir()
