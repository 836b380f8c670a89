"""What a store would lose if other data took its place. It goes by the contents, whatever changed them."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from ssp_encode._util.arrays import Array, by_first_appearance
from ssp_encode._util.messages import counted
from ssp_encode.dataset.alphabet import NO_RESIDUE
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.target import is_known
from ssp_encode.dataset.tracks import PRESENT
from ssp_encode.store.reader import StoredColumn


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
