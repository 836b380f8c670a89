"""The claim on a store, which keeps what it holds from being lost."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ssp_encode._util.atomic import replacing
from ssp_encode._util.cache import cache_beside, user_cache
from ssp_encode._util.messages import some
from ssp_encode._util.types import PathLike
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.errors import DataError
from ssp_encode.store.layout import HDF5
from ssp_encode.store.losses import losses
from ssp_encode.store.reader import keep_readable, open_store
from ssp_encode.store.writer import write_store


def is_input_store(path: PathLike, sources: Iterable[PathLike]) -> bool:
    """Tell whether ``path`` is a store among the sources."""
    path = Path(path)
    if not path.is_file() or not any(Path(source).exists() and path.samefile(source) for source in sources):
        return False
    with path.open("rb") as stream:
        return stream.read(len(HDF5)) == HDF5


def cache_for(sources: Sequence[PathLike]) -> Path:
    """Name the cache of a job that writes no store: beside the store that it reads, or else the user's."""
    first = sources[0]
    if first != "demo" and is_input_store(first, sources) and os.access(Path(first).parent, os.W_OK):
        return cache_beside(first)
    return user_cache()


@dataclass(frozen=True)
class Claim:
    """A store that this process alone may write."""

    path: Path
    partial: Path
    guarded: bool  # it is being added to, so nothing in it may be lost

    @property
    def cache(self) -> Path:
        return cache_beside(self.path)

    def check(self, data: Dataset, adding: Iterable[str] = ()) -> None:
        """Refuse data that, with these further tracks, would cost the store something that it holds."""
        if not self.guarded:
            return
        old = open_store(self.path)
        lost = [*losses(old, data), *(f"replace the track {name}" for name in adding if name in old.tracks)]
        if lost:
            raise DataError(f"{self.path}: this would {some(lost, 6)}; use --force, or name a new store")

    def write(self, data: Dataset) -> None:
        self.check(data)
        write_store(data, self.partial)
        keep_readable(self.path)


@contextmanager
def saving(path: PathLike, sources: Sequence[PathLike], *, force: bool) -> Iterator[Claim]:
    """Claim a store before long work. It is replaced when the block ends."""
    adding = is_input_store(path, sources)
    with replacing(path, force=force or adding, updating=adding) as partial:
        yield Claim(Path(path), partial, adding and not force)
