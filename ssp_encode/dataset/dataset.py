"""Chains plus named tracks, read in batches of whole chains whether they sit in memory or in a store."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from ssp_encode._util.types import Array, Json
from ssp_encode._util.wording import some
from ssp_encode._version import VERSION
from ssp_encode.dataset.alphabet import NO_RESIDUE
from ssp_encode.dataset.chain import SPLITS, Chain
from ssp_encode.dataset.columns import Column, gather, gather_later
from ssp_encode.dataset.history import Facts, Ignored, Skipped
from ssp_encode.dataset.origin import Origin
from ssp_encode.dataset.states import REDUCTIONS, STATES, class_table, spell
from ssp_encode.errors import DataError, check_choice

ABSENT, PRESENT, STAND_IN = 0, 1, 2  # a track's status in a chain
RESIDUE_COLUMNS = ("sequence", "labels", "mask", "breaks")
_BATCH_RESIDUES = 1 << 16
_BATCH_VALUES = 1 << 24


@dataclass(frozen=True, eq=False)
class ChainTable:
    """Arrays with an entry per chain."""

    ids: Array
    aliases: Array  # tuples of other names, such as file stems
    starts: Array  # the first row in the residue columns
    lengths: Array
    states: Array  # 3 or 8; 0 without labels
    split: Array  # a place in SPLITS
    group: Array  # the homology group; −1 without one

    def take(self, chosen: Array | slice) -> "ChainTable":
        return ChainTable(*(getattr(self, column.name)[chosen] for column in fields(self)))


@dataclass(frozen=True, eq=False)
class Track:
    """A matrix with a row per residue."""

    values: Column
    status: Array  # per chain
    origin: Origin


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Protein chains with their labels and tracks. `load` makes one; it never changes.

    ``len(data)``, ``for chain in data``, ``data[id]``, `ids`, `subset` and `info` are public.
    """

    chains: ChainTable
    columns: Mapping[str, Column]  # RESIDUE_COLUMNS: ASCII, ASCII, True if scored, True after a break
    tracks: Mapping[str, Track]
    reduction: str = REDUCTIONS[0]
    facts: Facts = field(default_factory=Facts)
    skipped: tuple[Skipped, ...] = ()
    ignored: tuple[Ignored, ...] = ()
    sources: tuple[str, ...] = ()
    replaced: tuple[str, ...] = ()  # what has been overwritten since it was read from a store
    given: tuple[str, ...] = ()  # tracks that the user named when loading, and so wants ranked
    test_chosen: bool = False  # the user asked for the test chains by name

    def __len__(self) -> int:
        return len(self.chains.ids)

    def __repr__(self) -> str:
        tracks = ", ".join(self.tracks) or "none"
        return f"<Dataset: {len(self):,} chains, {self.residues:,} residues; tracks: {tracks}>"

    def __iter__(self) -> Iterator[Chain]:
        return self.each(self.tracks)

    def __getitem__(self, chain_id: str) -> Chain:
        for chain in self.select(self.chains.ids == chain_id):
            return chain
        raise KeyError(chain_id)

    @property
    def ids(self) -> list[str]:
        """The chains' ids, in order."""
        return list(self.chains.ids)

    @property
    def residues(self) -> int:
        return int(self.chains.lengths.sum())

    def subset(self, *splits: str, ids: Iterable[str] | None = None) -> "Dataset":
        """Keep the chains that the data marks "train", "validation" or "test", or that have these ids."""
        if ids is not None:
            wanted = {ids} if isinstance(ids, str) else set(ids)
            if (unknown := wanted.difference(self.ids)) or not wanted:
                raise DataError(
                    f"no chain has the id {some(sorted(unknown))}" if unknown else "no id was given"
                )
            kept = self.select(np.array([name in wanted for name in self.ids]))
            return kept.subset(*splits) if splits else kept
        for split in splits:
            check_choice("subset", split, SPLITS[1:])
        chosen = np.isin(self.chains.split, [SPLITS.index(split) for split in splits])
        if not chosen.any():
            raise DataError(
                f"no chain is marked as {' or '.join(splits)}; `split --test 0.2` marks a test set"
            )
        return replace(self.select(chosen), test_chosen="test" in splits)

    def info(self, states: int = 3) -> Json:
        """Return what ``info --json`` prints."""
        counts = self.class_counts(states).sum(axis=0)
        groups = self.chains.group[self.chains.group >= 0]
        return {
            "chains": len(self),
            "residues": self.residues,
            "labelled_chains": int(np.count_nonzero(self.chains.states)),
            "eight_state_chains": int(np.sum(self.chains.states == 8)),
            "scored_residues": int(counts.sum()),
            "states": {s: int(n) for s, n in zip(STATES[states], counts, strict=True) if n or states == 3},
            "reduction": self.reduction,
            "splits": {split: int(np.sum(self.chains.split == n)) for n, split in enumerate(SPLITS) if split},
            "groups": len(np.unique(groups)) or None,
            "resembling": self.facts.to_dict().get("resembling"),
            "tracks": list(self.tracks),
            "track_details": {
                name: {
                    "width": track.values.shape[1],
                    "chains": int(np.count_nonzero(track.status)),
                    "stand_ins": list(self.chains.ids[track.status == STAND_IN]),
                    "origin": track.origin.to_dict(),
                }
                for name, track in self.tracks.items()
            },
            "skipped": list(map(asdict, self.skipped)),
            "ignored": list(map(asdict, self.ignored)),
        }

    def account(self, states: int) -> Json:
        """Say what a result was measured on."""
        grouped = (self.chains.group >= 0).all()
        return {
            "chains": len(self),
            "residues": int(self.class_counts(states).sum()),
            "groups": len(np.unique(self.chains.group)) if grouped else None,
            "states": states,
            "reduction": self.reduction if (self.chains.states == 8).any() else None,
            "sources": list(self.sources),
            "version": VERSION,
        }

    def select(self, chosen: Array | slice) -> "Dataset":
        """Keep some chains. No residue is read or copied."""
        tracks = {name: Track(t.values, t.status[chosen], t.origin) for name, t in self.tracks.items()}
        part = replace(self, chains=self.chains.take(chosen), tracks=tracks)
        if "_census" in vars(self):
            vars(part)["_census"] = tuple(values[chosen] for values in self._census)
        return part

    def with_track(self, name: str, track: Track) -> "Dataset":
        """Add or replace a track whose rows follow this data set's chains, in order."""
        replaced = (*self.replaced, f"the track {name}") if name in self.tracks else self.replaced
        in_order = np.array_equal(self.chains.starts + self.chains.lengths, np.cumsum(self.chains.lengths))
        base = self if in_order else self._compact(self.tracks, gather_later)
        return replace(base, tracks={**base.tracks, name: track}, replaced=replaced)

    def with_chains(self, **columns: Any) -> "Dataset":
        return replace(self, chains=replace(self.chains, **columns))

    def having_replaced(self, what: str) -> "Dataset":
        """Remember that something was overwritten, so that saving to the same store asks for ``force``."""
        return replace(self, replaced=(*self.replaced, what))

    def loaded(self, tracks: Iterable[str]) -> "Dataset":
        """Read the chains into memory, with these tracks only."""
        return self._compact(tracks, gather)

    def batches(self, width: int = 1) -> Iterator["Dataset"]:
        """Yield runs of whole chains, about equally long, and small enough for features of this width."""
        return (self.select(slice(start, stop)) for start, stop in pairwise(self._cuts(width)))

    def batch_count(self, width: int) -> int:
        return len(self._cuts(width)) - 1

    def _cuts(self, width: int) -> Array:
        ends = np.cumsum(self.chains.lengths)
        count = -(-self.residues // max(min(_BATCH_RESIDUES, _BATCH_VALUES // width), 1))
        return np.unique(np.searchsorted(ends, np.linspace(0, self.residues, count + 1), "right"))

    def read(self, column: str) -> Array:
        """Read one of RESIDUE_COLUMNS for all chains."""
        return gather(self.columns[column], self.chains.starts, self.chains.lengths)

    def track(self, name: str) -> Array:
        """Read a track for all chains."""
        return gather(self.tracks[name].values, self.chains.starts, self.chains.lengths)

    def classes(self, states: int) -> Array:
        """Return each residue's class number; −1 where it is no sample."""
        return np.where(
            self.read("mask"), class_table(states, self.reduction).take(self.read("labels")), np.int8(-1)
        )

    def segments(self) -> Array:
        """Return the lengths of the stretches between chain ends and breaks."""
        cuts = np.union1d(np.cumsum(self.chains.lengths), np.append(np.flatnonzero(self.read("breaks")), 0))
        return np.diff(cuts)

    def spans(self) -> list[slice]:
        """Return each chain's rows in what `read` and `track` give."""
        return [slice(a, b) for a, b in pairwise([0, *np.cumsum(self.chains.lengths).tolist()])]

    def each(self, tracks: Iterable[str] = (), states: int = 3) -> Iterator[Chain]:
        """Yield the chains with only these tracks."""
        names = list(tracks)
        for batch in self.batches(1 + sum(self.tracks[name].values.shape[1] for name in names)):
            letters, labels = batch.read("sequence").tobytes().decode(), spell(batch.classes(states), states)
            values, breaks, table = (
                {name: batch.track(name) for name in names},
                batch.read("breaks"),
                batch.chains,
            )
            for at, rows in enumerate(batch.spans()):
                yield Chain(
                    table.ids[at],
                    None if ord(letters[rows.start]) == NO_RESIDUE else letters[rows],
                    labels[rows] if table.states[at] else None,
                    {name: values[name][rows].copy() for name in names if batch.tracks[name].status[at]},
                    tuple(np.flatnonzero(breaks[rows]).tolist()),
                    SPLITS[table.split[at]],
                )

    @property
    def names(self) -> dict[str, list[int]]:
        """Map each id, and each alias that is no id, to the chains that bear it."""
        names: dict[str, list[int]] = {}
        for at, aliases in enumerate(self.chains.aliases):
            for alias in aliases:
                names.setdefault(alias, []).append(at)
        return names | {name: [at] for at, name in enumerate(self.chains.ids)}

    @property
    def hashes(self) -> Array:
        """A 64-bit hash of each chain's sequence; 0 for a chain without one."""
        return self._census[0]

    def class_counts(self, states: int) -> Array:
        """Count each chain's samples by class, (chains, states)."""
        check_choice("number of states", states, STATES)
        reduced = class_table(states, self.reduction)[list(STATES[8].encode())]
        return np.asarray(self._census[1] @ np.eye(states, dtype=np.int64)[reduced])

    @cached_property
    def _census(self) -> tuple[Array, ...]:
        hashes, counts = [b""], [np.zeros((0, 8), np.int32)]
        for batch in self.batches():
            letters = batch.read("sequence").tobytes()
            hashes += [
                bytes(8)
                if letters[rows.start] == NO_RESIDUE
                else hashlib.blake2b(letters[rows], digest_size=8).digest()
                for rows in batch.spans()
            ]
            cells = np.repeat(9 * np.arange(len(batch)) + 1, batch.chains.lengths) + batch.classes(8)
            counts.append(np.bincount(cells, minlength=9 * len(batch)).reshape(-1, 9)[:, 1:].astype(np.int32))
        return np.frombuffer(b"".join(hashes), "<u8"), np.concatenate(counts)

    def _compact(self, tracks: Iterable[str], take: Callable[[Column, Array, Array], Column]) -> "Dataset":
        """Renumber the rows so that chains follow one another from row 0."""
        starts, lengths = self.chains.starts, self.chains.lengths
        return replace(
            self,
            chains=replace(self.chains, starts=np.cumsum(lengths) - lengths),
            columns={name: take(column, starts, lengths) for name, column in self.columns.items()},
            tracks={
                n: replace(self.tracks[n], values=take(self.tracks[n].values, starts, lengths))
                for n in tracks
            },
        )
