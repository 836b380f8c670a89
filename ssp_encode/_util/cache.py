"""Finished pieces of a long job, kept so that it can resume."""

import hashlib
import json
import shutil
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from ssp_encode._util.atomic import BusyError, staged
from ssp_encode._util.messages import inform
from ssp_encode._util.types import Array, Json, PathLike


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
    """Name the cache folder for jobs that have no store."""
    from platformdirs import user_cache_path

    return user_cache_path("ssp_encode")


class Cache:
    """JSON values and arrays in a folder, each of them whole or absent. Without a folder, nothing is kept."""

    def __init__(self, folder: PathLike | None, topic: str) -> None:
        self._folder = None if folder is None else Path(folder) / topic

    def get(self, key: str) -> Any:
        """Return the value kept under ``key``, or None."""
        if self._folder is None:
            return None
        try:
            return json.loads((self._folder / f"{key}.json").read_bytes())
        except (OSError, ValueError):
            return None

    def resume(self, keys: Collection[str], what: str) -> tuple[Json, list[str]]:
        """Return the values that are kept and the keys that lack one, and say how many were finished."""
        done = {key: value for key in keys if (value := self.get(key)) is not None}
        if done:
            inform(f"{len(done):,} of {len(keys):,} {what} were finished before")
        return done, [key for key in keys if key not in done]

    def put(self, key: str, value: object) -> None:
        """Keep a value."""
        self._write(f"{key}.json", lambda file: file.write(json.dumps(value).encode()))

    def path(self, name: str) -> Path | None:
        """Return where to keep a file that the caller reads and writes itself."""
        if self._folder is None:
            return None
        self._folder.mkdir(parents=True, exist_ok=True)
        return self._folder / name

    def array_path(self, key: str, shape: tuple[int, ...]) -> Path | None:
        """Return the .npy file kept under ``key``, if it is whole and has this shape."""
        if self._folder is None:
            return None
        path = self._folder / f"{key}.npy"
        try:
            return path if np.load(path, mmap_mode="r").shape == shape else None
        except (OSError, ValueError, EOFError):
            return None

    def put_array(self, key: str, values: Array) -> None:
        """Keep an array."""
        self._write(f"{key}.npy", lambda file: np.save(file, values))

    def clear(self) -> None:
        """Delete what is kept on this topic, and the cache's folder if that leaves it empty."""
        if self._folder is not None:
            shutil.rmtree(self._folder, ignore_errors=True)
            with suppress(OSError):
                self._folder.parent.rmdir()

    def _write(self, name: str, write: Callable[[BinaryIO], object]) -> None:
        if self._folder is None:
            return
        self._folder.mkdir(parents=True, exist_ok=True)
        # Whoever else is writing this piece writes the same.
        with suppress(BusyError), staged(self._folder / name) as partial, partial.open("wb") as file:
            write(file)
