"""Making one chain of the records that were paired, or finding that they conflict."""

from collections.abc import Callable, Sequence

import numpy as np

from ssp_encode.dataset.columns import Column
from ssp_encode.dataset.origin import Origin
from ssp_encode.formats.record import Record
from ssp_encode.loading.files import matches

_PROFILE = ("pssm", "freq")
_WILDCARDS = list(b"X*")


class _ConflictError(Exception):
    pass


def disagreement(first: Record, second: Record) -> str | None:
    """Say how two records of one chain differ in length or residues. X matches anything."""
    if len(first) != len(second):
        hint = (second if len(second) < len(first) else first).hint
        sizes = [
            f"{record.place} has {len(record)} "
            f"{'residues' if record.sequence else 'labels' if record.labels else 'mask values'}"
            for record in (first, second)
        ]
        return f"the lengths differ: {sizes[0]}, but {sizes[1]}" + (f"; {hint}" if hint else "")
    if not (first.sequence and second.sequence) or first.sequence == second.sequence:
        return None
    ours, theirs = np.frombuffer(first.sequence, np.uint8), np.frombuffer(second.sequence, np.uint8)
    differing = np.flatnonzero((ours != theirs) & ~np.isin(ours, _WILDCARDS) & ~np.isin(theirs, _WILDCARDS))
    if not len(differing):
        return None
    at = differing[0]
    return (
        f"the sequences differ: residue {at + 1} is {chr(ours[at])} in {first.place}, "
        f"but {chr(theirs[at])} in {second.place}"
    )


class Merger:
    """Merges piles of records, each into its first. ``prefer`` picks among candidates by path or format."""

    def __init__(self, prefer: Sequence[str]) -> None:
        self._prefer = prefer
        self.replaced: set[str] = set()  # what a store held and has lost to a preferred file

    def merge(self, pile: list[Record]) -> Record:
        """Return the chain; its ``fault`` is set if any record is damaged or two conflict."""
        chain = pile[0]
        for record in pile:
            if record.fault:
                chain.fault = record.fault
                return chain
        if len(pile) > 1:
            try:
                self._merge(chain, pile)
            except _ConflictError as conflict:
                chain.fault = str(conflict)
        if chain.stem and chain.stem != chain.id and chain.stem not in chain.aliases:
            chain.aliases += (chain.stem,)
        return chain

    def _merge(self, chain: Record, pile: list[Record]) -> None:
        for record in pile[1:]:
            if cause := disagreement(chain, record):
                twin = record.format == chain.format and record.name == chain.id
                raise _ConflictError(f"duplicate id: {cause}" if twin else cause)
            chain.sequence = chain.sequence or record.sequence
            chain.warnings += record.warnings
            if record.breaks:
                chain.breaks = tuple({*chain.breaks, *record.breaks})
            if record.stem or record.aliases or record.id != chain.id:
                names = (*chain.aliases, record.id, record.stem, *record.aliases)
                chain.aliases = tuple(name for name in dict.fromkeys(names) if name and name != chain.id)
        self._labels(chain, pile)
        if marked := [record for record in pile if record.split]:
            chain.split = self._pick(marked, "set", _same_split).split
        if tracked := [record for record in pile if record.tracks]:
            self._tracks(chain, tracked)

    def _labels(self, chain: Record, pile: list[Record]) -> None:
        best = [record for record in pile if record.labels]
        if len(best) > 1:
            top = max(map(_label_quality, best))
            best = [record for record in best if _label_quality(record) == top]
        chosen = self._pick(best, "labels", _same_labels) if best else chain
        masks = [r.mask for r in pile if r.mask and (r not in best or r.labels == chosen.labels)]
        chain.mask = bytes(map(min, *masks)) if len(masks) > 1 else masks[0] if masks else None
        chain.labels, chain.states, chain.predicted = chosen.labels, chosen.states, chosen.predicted
        chain.merged_bridges = chosen.merged_bridges

    def _tracks(self, chain: Record, tracked: list[Record]) -> None:
        if len(tracked) == 1:
            chain.tracks, chain.origins, chain.stand_ins = (
                tracked[0].tracks,
                tracked[0].origins,
                tracked[0].stand_ins,
            )
            return
        others = dict.fromkeys(
            name for record in tracked for name in record.tracks or () if name not in _PROFILE
        )
        tracks, origins, stand_ins = dict[str, Column](), dict[str, Origin](), list[str]()
        for names in [_PROFILE, *((name,) for name in others)]:  # a profile's two tracks come from one file
            having = [record for record in tracked if set(names).intersection(record.tracks or ())]
            having = [record for record in having if names[0] not in record.stand_ins] or having
            if having:
                what = "profile" if names == _PROFILE else f"track {names[0]}"
                chosen = self._pick(having, what, _same_tracks(names))
                tracks |= {name: values for name, values in (chosen.tracks or {}).items() if name in names}
                origins |= {name: origin for name, origin in (chosen.origins or {}).items() if name in names}
                stand_ins += [name for name in chosen.stand_ins if name in names]
        chain.tracks, chain.origins, chain.stand_ins = tracks, origins, tuple(stand_ins)

    def _pick(self, candidates: list[Record], what: str, same: Callable[[Record, Record], bool]) -> Record:
        if len(candidates) == 1:
            return candidates[0]
        left = candidates
        for pattern in self._prefer:
            left = [
                record for record in left if pattern == record.format or matches(record.path, pattern)
            ] or left
        for other in left[1:]:
            if not same(left[0], other):
                raise _ConflictError(
                    f"two candidates for its {what} differ, {left[0].place} and {other.place}; "
                    "pick with --prefer FOLDER or --prefer '*.ending'"
                )
        if any(
            record.format == "store" and record not in left and not same(record, left[0])
            for record in candidates
        ):
            self.replaced.add(f"the {what} of some chains")
        return left[0]


def _label_quality(record: Record) -> tuple[bool, int, bool]:
    return not record.predicted, record.states, not record.merged_bridges


def _same_split(first: Record, second: Record) -> bool:
    return first.split == second.split


def _same_labels(first: Record, second: Record) -> bool:
    return first.labels == second.labels


def _same_tracks(names: Sequence[str]) -> Callable[[Record, Record], bool]:
    def same(first: Record, second: Record) -> bool:
        ours, theirs = first.tracks or {}, second.tracks or {}
        return all(
            (name in ours) == (name in theirs)
            and (name not in ours or np.array_equal(ours[name][:], theirs[name][:]))
            for name in names
        )

    return same
