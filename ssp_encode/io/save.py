"""`save`, and the claim on a store that keeps what it holds from being lost.

What would be lost is found by comparing the contents, so no command has to keep track of what it changes.
"""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ssp_encode._util.arrays import Array, by_first_appearance
from ssp_encode._util.atomic import guarding_inputs, remember_inputs, replacing
from ssp_encode._util.cache import cache_beside, user_cache
from ssp_encode._util.messages import counted, some
from ssp_encode._util.types import PathLike
from ssp_encode.dataset.alphabet import NO_RESIDUE
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.target import is_known
from ssp_encode.dataset.tracks import PRESENT
from ssp_encode.errors import DataError
from ssp_encode.io.load import Data, as_dataset
from ssp_encode.io.store import HDF5, StoredColumn, keep_readable, open_store, write_store

_FROM_PYTHON = "# then saved from Python, perhaps with changes"


def save(data: Data, path: PathLike, *, force: bool = False) -> None:
    """Write a store: one HDF5 file that `load` and every command take as data.

    Saving to the store that the data came from adds to it. The file appears whole or not at all.

    Parameters
    ----------
    data
        The chains, with their labels, split, groups and tracks.
    path
        The file to write.
    force
        Overwrite any other file, or replace or drop something that the store holds.

    Raises
    ------
    DataError
        If something would be lost and ``force`` is not set, the file is one that the data was read from and
        no store, or another command is writing it.

    Examples
    --------
    >>> import ssp_encode
    >>> ssp_encode.save(ssp_encode.load("demo"), "proteins.h5")
    >>> len(ssp_encode.load("proteins.h5"))
    1000
    """
    data = as_dataset(data)
    with guarding_inputs():
        remember_inputs(data.files)
        with saving(path, data.stores, force=force) as store:
            # The earlier commands alone would not make this store again.
            is_after_a_command = data.facts.commands[-1:] not in ((), (_FROM_PYTHON,))
            store.write(data, _FROM_PYTHON if is_after_a_command else None)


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

    def write(self, data: Dataset, command: str | None) -> None:
        """Write the data, and add the command that has made it to those that it remembers."""
        self.check(data)
        commands = (*data.facts.commands, *filter(None, [command]))
        write_store(replace(data, facts=replace(data.facts, commands=commands)), self.partial)
        keep_readable(self.path)


@contextmanager
def saving(path: PathLike, sources: Sequence[PathLike], *, force: bool) -> Iterator[Claim]:
    """Claim a store before long work. It is replaced when the block ends."""
    adding = is_input_store(path, sources)
    with replacing(path, force=force or adding, updating=adding) as partial:
        yield Claim(Path(path), partial, adding and not force)


def losses(old: Dataset, new: Dataset) -> Iterator[str]:
    """Word each loss like "drop 3 chains". To add chains, or what a chain lacked, is no loss."""
    places = {chain_id: place for place, chain_id in enumerate(new.ids)}
    is_kept = np.array([chain_id in places for chain_id in old.ids])
    if not is_kept.all():
        yield f"drop {counted(int(np.sum(~is_kept)), 'chain')}"
    if new.reduction != old.reduction:
        yield f"replace the 8→3 rule {old.reduction}"
    yield from (f"drop the track {name}" for name in old.tracks if name not in new.tracks)
    yield from (f"drop the target {name}" for name in old.targets if name not in new.targets)

    old = old.select(is_kept)
    new = new.select(np.array([places[chain_id] for chain_id in old.ids], int))
    same_length = old.chains.lengths == new.chains.lengths
    changes = Counter({"the sequence": int(np.sum(~same_length))})
    changes["the mark"] = int(np.sum((old.chains.split != 0) & (old.chains.split != new.chains.split)))
    changes.update(_residue_changes(old.select(same_length), new.select(same_length)))
    yield from (f"replace {what} of {counted(count, 'chain')}" for what, count in changes.items() if count)
    if _regrouped(old.chains.group, new.chains.group):
        yield "replace the homology groups"
    for name in old.tracks:
        if name in new.tracks and _track_differs(name, old.select(same_length), new.select(same_length)):
            yield f"replace the track {name}"


def _residue_changes(old: Dataset, new: Dataset) -> Counter[str]:
    """Count the chains in which each column changes."""
    changes: Counter[str] = Counter()
    for places in old.batch_slices(1):
        before = old.select(places)
        after = new.select(places)
        had_labels = np.repeat(before.chains.states > 0, before.chains.lengths)
        had = {
            "sequence": before.read("sequence") != NO_RESIDUE,
            "labels": had_labels,
            "mask": had_labels | (before.read("mask") == 0),
            "breaks": had_labels | (before.read("breaks") == 1),
        }
        had |= {
            target.column: is_known(before.read(target.column))
            for name, target in old.targets.items()
            if name in new.targets
        }
        for column, was_there in had.items():
            differs = was_there & (before.read(column) != after.read(column))
            if column == "labels":
                differs |= had_labels & np.repeat(
                    before.chains.states != after.chains.states, before.chains.lengths
                )
            changes[f"the {column.replace('targets/', 'target ')}"] += len(
                np.unique(before.chain_of_rows()[differs])
            )
    return changes


def _regrouped(old: Array, new: Array) -> bool:
    had = old >= 0
    same = np.array_equal(by_first_appearance(old[had]), by_first_appearance(new[had]))
    return bool((new[had] < 0).any()) or not same


def _track_differs(name: str, old: Dataset, new: Dataset) -> bool:
    """Compare the values of the chains that have real ones. A stand-in may give way."""
    had = old.tracks[name].status == PRESENT
    old = old.select(had)
    new = new.select(had)
    before = old.tracks[name]
    after = new.tracks[name]
    if before.width != after.width or (after.status != PRESENT).any():
        return True
    is_untouched = isinstance(after.values, StoredColumn) and after.values.is_same(before.values)
    if is_untouched and np.array_equal(old.chains.starts, new.chains.starts):
        return False
    return any(
        not np.array_equal(old.select(places).track(name), new.select(places).track(name))
        for places in old.batch_slices(before.width)
    )
