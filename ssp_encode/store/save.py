"""`save`, and the claim on a store that keeps what it holds from being lost."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ssp_encode._util.atomic import replacing
from ssp_encode._util.cache import cache_beside, user_cache
from ssp_encode._util.magic import HDF5
from ssp_encode._util.types import PathLike
from ssp_encode._util.wording import counted
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.errors import DataError
from ssp_encode.store.reader import open_store
from ssp_encode.store.writer import write_store


def save(data: Dataset, path: PathLike, *, force: bool = False) -> None:
    """Write a store: one HDF5 file that `load` and every command take as data.

    Saving to the store that the data came from adds to it. The file appears whole or not at all.

    Parameters
    ----------
    data
        The chains, with their labels, marks, groups and tracks.
    path
        The file to write.
    force
        Overwrite any other file, or replace or drop something that the store holds.

    Raises
    ------
    DataError
        If something would be lost and ``force`` is not set, or another command is writing the file.

    Examples
    --------
    >>> import ssp_encode
    >>> ssp_encode.save(ssp_encode.load("demo"), "proteins.h5")
    >>> len(ssp_encode.load("proteins.h5"))
    1000
    """
    with saving(path, data.sources, force=force) as store:
        store.write(data)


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
        lost = [f"replace {what}" for what in data.replaced]
        lost += [f"replace the track {name}" for name in adding if name in old.tracks]
        lost += [f"drop the track {name}" for name in old.tracks if name not in data.tracks]
        if dropped := set(old.ids).difference(data.ids):
            lost.append(f"drop {counted(len(dropped), 'chain')}")
        if lost:
            raise DataError(f"{self.path}: this would {' and '.join(lost)}; use --force, or name a new store")

    def write(self, data: Dataset) -> None:
        self.check(data)
        write_store(data, self.partial)


@contextmanager
def saving(path: PathLike, sources: Iterable[PathLike], *, force: bool) -> Iterator[Claim]:
    """Claim a store before long work. It is replaced when the block ends."""
    adding = is_input_store(path, sources)
    with replacing(path, force=force or adding) as partial:
        yield Claim(Path(path), partial, adding and not force)
