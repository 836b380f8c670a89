"""Finished pieces of a long job, kept so that it can resume."""

import hashlib
import json
import uuid
from pathlib import Path
from typing import Any

from ssp_encode.support.types import PathLike


def digest(*parts: object) -> str:
    """Hash values that JSON can hold."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def cache_beside(store: PathLike) -> Path:
    """Name the cache folder of a store."""
    return Path(f"{store}.cache")


def user_cache() -> Path:
    """Name the cache folder for jobs that have no store."""
    from platformdirs import user_cache_path

    return user_cache_path("ssp_encode")


class Cache:
    """JSON values in a folder, each of them whole or absent. Without a folder, nothing is kept."""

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

    def put(self, key: str, value: object) -> None:
        """Keep a value."""
        if self._folder is None:
            return
        self._folder.mkdir(parents=True, exist_ok=True)
        partial = self._folder / f".{uuid.uuid4().hex}"
        try:
            partial.write_text(json.dumps(value), encoding="utf-8")
            partial.replace(self._folder / f"{key}.json")
        finally:
            partial.unlink(missing_ok=True)
