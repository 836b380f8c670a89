"""Chains plus named tracks, read in batches of whole chains whether they sit in memory or in a store."""

import hashlib
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode._util.labels import is_scored
from ssp_encode._util.messages import counted, some
from ssp_encode._util.types import Json
from ssp_encode.dataset.alphabet import NO_RESIDUE
from ssp_encode.dataset.assembly import assemble
from ssp_encode.dataset.chain import SPLITS, Chain, ChainTable, Numbering, residue_frame
from ssp_encode.dataset.columns import Column, gather, gather_later
from ssp_encode.dataset.declaration import STRUCTURE_DECLARATION, Declaration
from ssp_encode.dataset.history import Facts, Ignored, Skipped
from ssp_encode.dataset.inputs import records_of_chains
from ssp_encode.dataset.origin import homology_sentence, tracks_sentences
from ssp_encode.dataset.overview import Overview, Scope, TrackOverview
from ssp_encode.dataset.record import settle
from ssp_encode.dataset.target import (
    REDUCTIONS,
    STRUCTURE_NAME,
    SecondaryStructure,
    Spread,
    Target,
    secondary_structure,
)
from ssp_encode.dataset.tracks import STAND_IN, Track
from ssp_encode.errors import DataError, UsageError, check_choice

if TYPE_CHECKING:
    from pandas import DataFrame

RESIDUE_COLUMNS = ("sequence", "labels", "mask", "breaks")
_HASHES = "hashes"  # a column of `as_proteins`, whose chains no longer have their residues
_BATCH_RESIDUES = 1 << 16
_BATCH_VALUES = 1 << 24


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Protein chains with their labels and tracks. `load` or `from_chains` makes one, and it never changes.

    ``len(data)`` counts the chains, iterating yields each as a `Chain`, ``data[id]`` returns one of
    them, and ``id in data`` looks for it. Beside these, `ids`, `subset`, `info` and `to_frame` are public.

    Examples
    --------
    >>> import ssp_encode
    >>> data = ssp_encode.load("demo")
    >>> len(data)
    1000
    >>> chain = data[data.ids[0]]
    >>> chain.tracks["pssm"].shape == (len(chain.sequence), 20)
    True
    """

    chains: ChainTable
    columns: Mapping[str, Column]  # RESIDUE_COLUMNS: ASCII, ASCII, True if scored, True after a break
    tracks: Mapping[str, Track]
    targets: Mapping[str, Target] = field(default_factory=dict)  # all but secondary structure
    default_target: str = STRUCTURE_NAME  # the one that was named when loading; only `target` looks at it
    reduction: str = REDUCTIONS[0]
    facts: Facts = field(default_factory=Facts)
    skipped: tuple[Skipped, ...] = ()
    ignored: tuple[Ignored, ...] = ()
    sources: tuple[str, ...] = ()  # as the user named them
    stores: tuple[Path, ...] = ()  # the stores that were read, wherever the program goes afterwards
    files: tuple[str, ...] = ()  # and the other files
    has_own_rule: bool = False  # the 8→3 rule was chosen, by the user or by a store
    given: tuple[str, ...] = ()  # tracks that the user named when loading, and so wants ranked
    chosen_splits: tuple[str, ...] = ()  # those that the user asked for by name
    set_aside: int = 0  # the test chains that a study has left out
    numbering: Mapping[str, Numbering] = field(default_factory=dict)  # of the chains from structures, by id

    def __len__(self) -> int:
        return len(self.chains.ids)

    def __repr__(self) -> str:
        tracks = ", ".join(self.tracks) or "none"
        return f"<Dataset: {len(self):,} chains, {self.residues:,} residues; tracks: {tracks}>"

    def __iter__(self) -> Iterator[Chain]:
        return self.each(self.tracks, self.target())

    def __contains__(self, chain: object) -> bool:
        chain_id = chain.id if isinstance(chain, Chain) else chain
        return isinstance(chain_id, str) and chain_id in self._places

    def __getitem__(self, chain_id: str) -> Chain:
        place = self._places[chain_id]
        return next(iter(self.select(slice(place, place + 1))))

    @staticmethod
    def from_chains(
        chains: Iterable[Chain],
        target: str | None = None,
        *,
        unknown: str | float | Iterable[str | float] = (),
    ) -> "Dataset":
        """Build a data set from chains that a program holds.

        Parameters
        ----------
        chains
            They are checked as those of a file are.
        target
            ``"binary"``, ``"classes"`` or ``"real"``, with perhaps ``NAME=`` before it, to work on each
            chain's ``target`` in place of its ``states``.
        unknown
            As in `load`.

        Returns
        -------
        Dataset
            The chains, in order.

        Raises
        ------
        DataError
            If an id is repeated, or a chain's labels or tracks do not fit its sequence.

        Examples
        --------
        >>> from ssp_encode import Chain, Dataset
        >>> Dataset.from_chains([Chain("a", "MKV", "CEE", {"mass": [[149], [146], [117]]})])
        <Dataset: 1 chains, 3 residues; tracks: mass>
        """
        if target is None:
            return Dataset(*assemble(records_of_chains(chains, STRUCTURE_DECLARATION)))
        declared = Declaration.parse(target, unknown, None)
        if declared.kind is None:
            raise UsageError(
                f"the target is binary, classes or real, with perhaps NAME= before it; not {target!r}"
            )
        records = records_of_chains(chains, declared)
        settle(records, declared)
        if damaged := next((record for record in records if record.fault), None):
            raise DataError(f"chain {damaged.id}: {damaged.fault}")
        data = Dataset(*assemble(records, [Target.of(declared.name, declared.kind)]))
        data = data.with_default_target(declared.name, declared.kind)
        declared.check_sentinels(data.labels(data.target()), data.chains)
        return data

    @property
    def ids(self) -> list[str]:
        """The chains' ids, in order."""
        return list(self.chains.ids)

    def subset(self, *splits: str, ids: Iterable[str] | None = None) -> "Dataset":
        """Keep the chains that are in one of these sets, or have one of these ids.

        Parameters
        ----------
        *splits
            Any of ``"train"``, ``"validation"`` and ``"test"``.
        ids
            The chains to keep. With sets too, a chain must meet both conditions.

        Returns
        -------
        Dataset
            Those chains, in the order that they have here.

        Raises
        ------
        UsageError
            If a set is none of the three.
        DataError
            If an id is unknown, or no chain is in one of the sets.

        Examples
        --------
        >>> import ssp_encode
        >>> data = ssp_encode.load("demo")
        >>> len(data.subset(ids=data.ids[:10]))
        10
        """
        if ids is not None:
            kept = self._with_ids({ids} if isinstance(ids, str) else set(ids))
            return kept.subset(*splits) if splits else kept
        splits = tuple("validation" if split == "val" else split for split in splits)
        for split in splits:
            check_choice("subset", split, SPLITS[1:])
        chosen = np.isin(self.chains.split, [SPLITS.index(split) for split in splits])
        if not chosen.any():
            raise DataError(
                f"no chain is marked as {' or '.join(splits)}; `split --test 0.2` marks a test set"
            )
        return replace(self.select(chosen), chosen_splits=splits)

    def info(self, states: int = 3) -> Json:
        """Count the chains, residues, classes and tracks, and list what was left out.

        Parameters
        ----------
        states
            3 or 8: the states in which the residues are counted.

        Returns
        -------
        dict
            What ``ssp-encode info --json`` prints.

        Raises
        ------
        UsageError
            If ``states`` is neither 3 nor 8.

        Examples
        --------
        >>> import ssp_encode
        >>> list(ssp_encode.load("demo").info()["states"])
        ['H', 'E', 'C']
        """
        return self.overview(self.target(states)).to_dict()

    def to_frame(self, states: int = 3) -> "DataFrame":
        """Return a ``pandas.DataFrame`` with a row for each residue. It holds no tracks.

        Parameters
        ----------
        states
            3 or 8: the states in which secondary structure is given.

        Returns
        -------
        pandas.DataFrame
            The columns ``id``, ``position`` (from 1), ``residue`` and ``label``, which is missing where a
            residue is not scored. ``split`` and ``group`` follow if some chains have them. With a label for
            each protein, a row is a protein, and has ``id``, ``sequence`` and ``label``.

        Examples
        --------
        >>> from ssp_encode import Chain, Dataset
        >>> Dataset.from_chains([Chain("a", "MKV", "CEE")]).to_frame()
          id  position residue label
        0  a         1       M     C
        1  a         2       K     E
        2  a         3       V     E
        """
        import pandas as pd

        target = self.target(states)
        table = self.as_proteins().chains if target.per_protein else self.chains
        if target.per_protein:
            labels_of_proteins = [chain.target for chain in self.each(target=target)]
            frame = pd.DataFrame({"id": self.ids, "sequence": self.sequences(), "label": labels_of_proteins})
        else:
            frame = residue_frame(table.ids, table.lengths, self.read("sequence").tobytes().decode())
            frame["residue"] = frame["residue"].mask(np.repeat(self.hashes == 0, table.lengths))
            labels = self.labels(target)
            shown = target.shown(labels)
            frame["label"] = pd.Series(list(shown) if isinstance(shown, str) else shown).where(
                is_scored(labels)
            )
        if table.split.any():
            frame["split"] = np.repeat(np.array(SPLITS)[table.split], table.lengths)
        if (table.group >= 0).any():
            groups = pd.Series(np.repeat(table.group, table.lengths), dtype="Int64")
            frame["group"] = groups.where(groups >= 0)
        return frame

    # Describing the data

    @property
    def residues(self) -> int:
        return int(self.chains.lengths.sum())

    @cached_property
    def hashes(self) -> Array:
        """A 64-bit hash of each chain's sequence; 0 for a chain without one."""
        if _HASHES in self.columns:
            return self.read(_HASHES)
        hashes = []
        for batch in self.batches():
            letters = batch.read("sequence").tobytes()
            hashes += [_sequence_hash(letters[rows]) for rows in batch.spans()]
        return np.frombuffer(b"".join(hashes), "<u8")

    def target(self, states: int = 3) -> Target:
        """Return the target that the user means: the one that was named when loading, in these states.

        A public function calls this once, and hands the target to all the code below it.
        """
        if self.default_target == STRUCTURE_NAME:
            return secondary_structure(states, self.reduction)
        if states != 3:
            raise UsageError(
                f"the number of states is for secondary structure, not for the target {self.default_target}"
            )
        return self.targets[self.default_target]

    def target_like(self, other: Target) -> Target:
        """Return this data's counterpart of another's target: in the same states, and with its classes."""
        return self.target(other.states or 3).including(other.classes)

    def counts(self, target: Target) -> Array:
        """Count each chain's scored residues by class, (chains, classes). Real values are one class."""
        stored_as = {STRUCTURE_NAME: secondary_structure(8), **self.targets}[target.name]
        if target.name not in self._stored_counts:
            none = np.zeros((0, stored_as.outputs), np.int32)
            by_batch = [batch._count(stored_as) for batch in self.batches()]
            self._stored_counts[target.name] = np.concatenate([none, *by_batch])
        return target.regrouped(self._stored_counts[target.name], stored_as)

    def occurring(self, target: Target) -> Target:
        """Return the target with only the classes that occur in this data, and with its values' scale."""
        return self.scaled(target.among(self.counts(target).sum(axis=0)))

    def scaled(self, target: Target) -> Target:
        """Return the target that standardises real values as they lie in this data."""
        spread = self.spread(target)
        return target if spread is None else target.scaled(spread.mean, spread.deviation or 1.0)

    def spread(self, target: Target) -> Spread | None:
        """Describe a target's real values, if it has any."""
        return target.spread(batch.labels(target) for batch in self.batches())

    def was_labelled(self, target: Target) -> Array:
        """Tell which chains were given labels. For secondary structure, all of those may be masked."""
        if isinstance(target, SecondaryStructure):
            return np.asarray(self.chains.states > 0)
        return self.has_labels(target)

    def has_labels(self, target: Target) -> Array:
        """Tell which chains have a residue to score."""
        return np.asarray(self.counts(target).any(axis=1))

    def content_hash(self, target: Target, track: str | None) -> str:
        """Hash a track, or without one all else that learning the target depends on."""
        columns = dict.fromkeys([*RESIDUE_COLUMNS, target.column])
        content = hashlib.sha256(self.chains.lengths.tobytes() + self.chains.group.tobytes())
        for batch in self.batches(self.tracks[track].width if track else 1):
            for values in [batch.track(track)] if track else map(batch.read, columns):
                content.update(values.tobytes())
        return content.hexdigest()

    def scope(self, target: Target, tracks: Iterable[str] = ()) -> Scope:
        """Say what a result on these chains is measured on, and how these of their tracks were made."""
        all_grouped = (self.chains.group >= 0).all()
        preparation = []
        if self.set_aside:
            preparation.append(
                f"A further {counted(self.set_aside, target.chain_word)} were marked as test, and left out."
            )
        is_test_set = (self.chains.split == SPLITS.index("test")).all()
        if self.facts.test_seed is not None and (self.set_aside or is_test_set):
            preparation.append(f"The test set was drawn in whole groups, with seed {self.facts.test_seed}.")
        if all_grouped and self.facts.groups:
            preparation += [
                homology_sentence(self.facts.groups),
                "A group was a connected set of homologues.",
            ]
        if self.facts.predictions_as_labels:
            preparation.append("Some labels were another program's predictions.")
        counts = self.counts(target).sum(axis=0)
        was_reduced = bool((self.chains.states == 8).any())
        return Scope(
            chains=len(self),
            residues=int(counts.sum()),
            groups=len(np.unique(self.chains.group)) if all_grouped else None,
            states=target.states or len(target.classes),
            reduction=target.reduction if was_reduced else None,
            sources=self.sources,
            target=target.name,
            kind=target.kind,
            base_rate=target.base_rate(counts),
            per_protein=target.per_protein,
            preparation=(*preparation, target.methods(was_reduced=was_reduced)),
            tracks=tuple(tracks_sentences((name, self.tracks[name].origin) for name in tracks)),
        )

    def overview(self, target: Target) -> Overview:
        """Gather what `info` returns."""
        table = self.chains
        counts = self.counts(target).sum(axis=0)
        by_class = dict(zip(target.classes, counts.tolist(), strict=False))
        members = {name: table.split == number for number, name in enumerate(SPLITS) if name}
        tracks = {
            name: TrackOverview(
                width=track.width,
                chains=int(np.count_nonzero(track.status)),
                stand_ins=tuple(table.ids[track.status == STAND_IN]),
                origin=track.origin,
            )
            for name, track in self.tracks.items()
        }
        return Overview(
            chains=len(self),
            residues=self.residues,
            target=target,
            targets=self.targets,
            spread=self.spread(target),
            scored_residues=int(counts.sum()),
            labelled_chains=int(self.was_labelled(target).sum()),
            eight_state_chains=int(np.sum(table.states == 8)),
            class_counts={target.named(letter): by_class[letter] for letter in target.listed(counts)},
            reduction=self.reduction,
            splits={name: int(chosen.sum()) for name, chosen in members.items()},
            split_residues={name: int(table.lengths[chosen].sum()) for name, chosen in members.items()},
            split_scored_residues={
                name: int(self.counts(target)[chosen].sum()) for name, chosen in members.items()
            },
            groups=len(np.unique(table.group[table.group >= 0])) or None,
            resembling=self.facts.resembling,
            tracks=tracks,
            skipped=self.skipped,
            ignored=self.ignored,
            commands=self.facts.commands,
        )

    # Making other data sets from this one

    def select(self, chosen: Array | slice) -> "Dataset":
        """Keep some chains. No residue is read or copied."""
        tracks = {name: track.select(self.chains, chosen) for name, track in self.tracks.items()}
        part = replace(self, chains=self.chains.take(chosen), tracks=tracks)
        if "hashes" in vars(self):
            vars(part)["hashes"] = self.hashes[chosen]
        part._stored_counts.update(
            {name: counts[chosen] for name, counts in list(self._stored_counts.items())}
        )
        return part

    def with_track(self, name: str, track: Track) -> "Dataset":
        """Add or replace a track whose rows follow this data set's chains, in order."""
        in_order = np.array_equal(self.chains.starts + self.chains.lengths, np.cumsum(self.chains.lengths))
        data = self if in_order else self._compact(self.tracks, gather_later)
        return replace(data, tracks={**data.tracks, name: track})

    def with_labels(self, target: Target, stored: Array) -> "Dataset":
        """Add or replace a target, given the stored form of its labels for every row of the columns."""
        columns = {**self.columns, target.column: stored}
        return replace(self, columns=columns, targets={**self.targets, target.name: target})

    def with_default_target(self, name: str, kind: str) -> "Dataset":
        """Make this the target that the user means. Data that lacks it gets it without labels."""
        data = self
        if name not in self.targets:
            empty = Target.of(name, kind, "01")
            data = self.with_labels(empty, empty.unknown(self.columns["sequence"].shape[0]))
        return replace(data, default_target=name)

    def with_chains(self, **columns: Any) -> "Dataset":
        """Replace arrays of the `ChainTable`."""
        return replace(self, chains=replace(self.chains, **columns))

    def loaded(self, tracks: Iterable[str]) -> "Dataset":
        """Read the chains into memory, with these tracks only."""
        return self._compact(tracks, gather)

    def as_proteins(self) -> "Dataset":
        """Make each chain one row, which has its pooled tracks and the labels of its first residue.

        A target of whole proteins keeps its labels there. All that works on residues then serves for
        proteins, at window 1. The sequences are lost, so homologues must be found before.
        """
        if _HASHES in self.columns:
            return self
        ones = np.ones(len(self), int)
        columns = {name: gather(column, self.chains.starts, ones) for name, column in self.columns.items()}
        pooled = {name: track for name, track in self.tracks.items() if track.is_pooled}
        return replace(
            self,
            chains=replace(self.chains, starts=np.arange(len(self)), lengths=ones),
            columns={**columns, _HASHES: self.hashes},
            tracks=pooled,
        )

    def batches(self, width: int = 1) -> Iterator["Dataset"]:
        """Yield runs of whole chains, about equally long, and small enough for features of this width."""
        return (self.select(chains) for chains in self.batch_slices(width))

    def batch_slices(self, width: int) -> list[slice]:
        """Return the places of each batch's chains."""
        return batch_slices(self.chains.lengths, width)

    # Reading residues. These read all chains at once, so call them on a batch.

    def read(self, column: str) -> Array:
        """Read one of RESIDUE_COLUMNS, or the column of a target."""
        return gather(self.columns[column], self.chains.starts, self.chains.lengths)

    def sequences(self) -> list[str | None]:
        """Read each chain's residues, batch by batch; None for a chain without them."""
        sequences: list[str | None] = []
        for batch in self.batches():
            letters = batch.read("sequence").tobytes().decode()
            sequences += [
                None if ord(letters[rows.start]) == NO_RESIDUE else letters[rows] for rows in batch.spans()
            ]
        return sequences

    def track(self, name: str) -> Array:
        """Read a track, (residues, width), or a pooled one, (chains, width)."""
        return gather(self.tracks[name].values, *self.tracks[name].places(self.chains))

    def labels(self, target: Target) -> Array:
        """Return each residue's class number, or NO_CLASS where it is not scored; or real values with NaN."""
        return target.read(self.read)

    def segments(self) -> Array:
        """Return the lengths of the stretches between chain ends and breaks."""
        cuts = np.union1d(np.cumsum(self.chains.lengths), np.append(np.flatnonzero(self.read("breaks")), 0))
        return np.diff(cuts)

    def spans(self) -> list[slice]:
        """Return each chain's rows in what `read` and `track` give."""
        return [slice(start, stop) for start, stop in pairwise([0, *np.cumsum(self.chains.lengths).tolist()])]

    def chain_of_rows(self) -> Array:
        """Return the place of each residue's chain."""
        return np.repeat(np.arange(len(self)), self.chains.lengths)

    def each(self, tracks: Iterable[str] = (), target: Target | None = None) -> Iterator[Chain]:
        """Yield the chains, batch by batch, with only these tracks.

        Every chain has its three states. A ``target`` gives it eight in their place, or other labels as well.
        """
        names = list(tracks)
        structure = secondary_structure(3, self.reduction)
        if isinstance(target, SecondaryStructure):
            structure, target = target, None
        for batch in self.batches(1 + sum(self.tracks[name].width for name in names)):
            letters = batch.read("sequence").tobytes().decode()
            states = structure.spell(batch.labels(structure))
            breaks = batch.read("breaks")
            values = {name: batch.track(name) for name in names}
            labels = batch._labels_by_chain(target) if target else [None] * len(batch)
            for chain, rows in enumerate(batch.spans()):
                yield Chain(
                    id=batch.chains.ids[chain],
                    sequence=None if ord(letters[rows.start]) == NO_RESIDUE else letters[rows],
                    states=states[rows] if batch.chains.states[chain] else None,
                    tracks={
                        name: values[name][chain if batch.tracks[name].is_pooled else rows].copy()
                        for name in names
                        if batch.tracks[name].status[chain]
                    },
                    breaks=tuple(np.flatnonzero(breaks[rows]).tolist()),
                    split=SPLITS[batch.chains.split[chain]],
                    target=labels[chain],
                )

    def _labels_by_chain(self, target: Target) -> Sequence[str | float | Array | None]:
        labels = self.labels(target)
        if target.per_protein:
            return [target.of_protein(labels[rows.start]) for rows in self.spans()]
        return [
            target.shown(labels[rows]) if is_scored(labels[rows]).any() else None for rows in self.spans()
        ]

    @cached_property
    def _places(self) -> dict[str, int]:
        return {chain_id: place for place, chain_id in enumerate(self.chains.ids)}

    @cached_property
    def _stored_counts(self) -> dict[str, Array]:
        """For each target that has been counted, each chain's residues in each class that is stored."""
        return {}

    def _count(self, target: Target) -> Array:
        """Each chain has a cell for each class, after one for the residues without a class."""
        width = target.outputs + 1
        cells = width * self.chain_of_rows() + 1 + target.counted_as(self.labels(target))
        return np.bincount(cells, minlength=width * len(self)).reshape(-1, width)[:, 1:].astype(np.int32)

    def _with_ids(self, wanted: set[str]) -> "Dataset":
        if not wanted:
            raise DataError("no id was given")
        if unknown := wanted.difference(self.ids):
            raise DataError(f"no chain has the id {some(sorted(unknown))}")
        return self.select(np.array([chain_id in wanted for chain_id in self.ids]))

    def _compact(self, tracks: Iterable[str], take: Callable[[Column, Array, Array], Column]) -> "Dataset":
        """Renumber the rows so that chains follow one another from row 0."""
        lengths = self.chains.lengths

        def taken(column: Column) -> Column:
            return take(column, self.chains.starts, lengths)

        return replace(
            self,
            chains=replace(self.chains, starts=np.cumsum(lengths) - lengths),
            columns={name: taken(column) for name, column in self.columns.items()},
            tracks={
                name: replace(track, values=take(track.values, *track.places(self.chains)), rows=None)
                for name, track in ((name, self.tracks[name]) for name in tracks)
            },
        )


def batch_slices(lengths: Array, width: int) -> list[slice]:
    """Cut chains of these lengths into runs, about equally long, and small enough for this width."""
    residues = int(lengths.sum())
    most_residues = max(min(_BATCH_RESIDUES, _BATCH_VALUES // width), 1)
    even_cuts = np.linspace(0, residues, math.ceil(residues / most_residues) + 1)
    cuts = np.unique(np.searchsorted(np.cumsum(lengths), even_cuts, "right"))
    return [slice(start, stop) for start, stop in pairwise(cuts.tolist())]


def _sequence_hash(letters: bytes) -> bytes:
    return bytes(8) if letters[0] == NO_RESIDUE else hashlib.blake2b(letters, digest_size=8).digest()
