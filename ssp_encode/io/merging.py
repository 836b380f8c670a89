"""Making one chain of the records that were paired, or finding that they conflict."""

from collections.abc import Callable, Sequence

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode.dataset.alphabet import NO_RESIDUE
from ssp_encode.dataset.origin import PROFILE_TRACKS
from ssp_encode.dataset.record import PER_PROTEIN_HINT, Record, joint_mask
from ssp_encode.dataset.sites import mark_sites
from ssp_encode.dataset.target import STRUCTURE_NAME, no_label
from ssp_encode.io.files import matches

_MASK_ADVICE = ", or say that one is a mask with --role FILE=mask"
_WILDCARDS = list(b"X*")
_AMBIGUOUS = ("BD", "BN", "ZE", "ZQ", "JI", "JL", "UC", "OK")  # a letter, and one that it may be written for


class _ConflictError(Exception):
    """Two records of one chain disagree. The message says how."""


def disagreement(first: Record, second: Record) -> str | None:
    """Say how two records of one chain differ in length or residues. X matches anything, and B is D or N."""
    if len(first) != len(second):
        hint = min(first, second, key=len).hint
        if 4 * len(shorter := min(first, second, key=len)) < max(len(first), len(second)) and shorter.targets:
            hint = hint or PER_PROTEIN_HINT
        cause = f"the lengths differ: {_length(first)}, but {_length(second)}"
        return f"{cause}; {hint}" if hint else cause
    if not (first.sequence and second.sequence) or first.sequence == second.sequence:
        return None
    ours = np.frombuffer(first.sequence, np.uint8)
    theirs = np.frombuffer(second.sequence, np.uint8)
    differs = (ours != theirs) & ~np.isin(ours, _WILDCARDS) & ~np.isin(theirs, _WILDCARDS)
    for pair in _AMBIGUOUS if differs.any() else ():
        differs &= ~(np.isin(ours, list(pair.encode())) & np.isin(theirs, list(pair.encode())))
    if not differs.any():
        return None
    place = differs.argmax()
    return (
        f"the sequences differ: residue {place + 1} is {chr(ours[place])} in {first.place}, "
        f"but {chr(theirs[place])} in {second.place}"
    )


def _length(record: Record) -> str:
    what = "residues" if record.sequence else "labels" if record.has_labels else "mask values"
    return f"{record.place} has {len(record)} {what}"


class Merger:
    """Merges each chain's records into the first. ``prefer`` picks among candidates by path or format."""

    def __init__(self, prefer: Sequence[str], declared: str | None) -> None:
        self._declared = declared  # the target that the files' labels are read as
        self._prefer = prefer

    def merge(self, chain_records: list[Record]) -> Record:
        """Return the chain; its ``fault`` is set if any record is damaged or two conflict."""
        chain = chain_records[0]
        for record in chain_records:
            if record.fault:
                chain.fault = record.fault
                return chain
        if len(chain_records) > 1 or (chain.targets and (chain.mask or chain.predicted)):
            try:
                self._merge(chain, chain_records)
            except _ConflictError as conflict:
                chain.fault = str(conflict)
        if chain.stem and chain.stem != chain.id and chain.stem not in chain.aliases:
            chain.aliases += (chain.stem,)
        return chain

    def _merge(self, chain: Record, chain_records: list[Record]) -> None:
        for record in chain_records[1:]:
            fit_to(record, chain)
            if record.fault:
                raise _ConflictError(record.fault)
            if record.longer_labels and len(record.longer_labels) == len(chain):
                record.labels = record.longer_labels
            if cause := disagreement(chain, record):
                is_duplicate = record.format == chain.format and record.name == chain.id
                raise _ConflictError(f"duplicate id: {cause}" if is_duplicate else cause)
            chain.sequence = chain.sequence or record.sequence
            chain.group = chain.group or record.group
            chain.numbering = chain.numbering or record.numbering
            chain.warnings += record.warnings
            if record.breaks:
                chain.breaks = tuple({*chain.breaks, *record.breaks})
            if record.stem or record.aliases or record.id != chain.id:
                names = (*chain.aliases, record.id, record.stem, *record.aliases)
                chain.aliases = tuple(name for name in dict.fromkeys(names) if name and name != chain.id)
        predicted = _only_predicted(chain_records)
        if any(record.targets for record in chain_records):
            self._merge_targets(chain, chain_records)
        self._merge_labels(chain, chain_records)
        chain.predicted = False
        chain.predicted_targets = predicted
        if marked := [record for record in chain_records if record.split]:
            chain.split = self._pick(marked, "set", _same_split).split
        if tracked := [record for record in chain_records if record.tracks]:
            self._merge_tracks(chain, tracked)

    def _merge_labels(self, chain: Record, chain_records: list[Record]) -> None:
        """Take the best labels. A candidate that loses takes its mask with it; all other masks apply."""
        candidates = [record for record in chain_records if record.labels]
        chosen = candidates[0] if candidates else chain
        losers = []
        if len(candidates) > 1:
            observed = _observed(candidates, STRUCTURE_NAME)
            if self._preferred(candidates)[0] not in observed and self._prefer:
                chain.warnings += ("whose observed labels win over predictions, whatever is preferred",)
            preferred = self._preferred(observed)
            best = max(map(_label_quality, preferred))
            finest = [record for record in preferred if _label_quality(record) == best]
            chosen = self._pick(finest, "labels", _same_labels)
            competing = [record for record in observed if record in finest or record not in preferred]
            losers = [record for record in competing if record.labels != chosen.labels]
        chain.mask = joint_mask(
            [record.mask for record in chain_records if record.mask and record not in losers]
        )
        chain.labels = chosen.labels
        chain.states = chosen.states
        chain.merged_bridges = chosen.merged_bridges
        chain.reduction = chosen.reduction

    def _merge_targets(self, chain: Record, chain_records: list[Record]) -> None:
        """A mask that stands beside no secondary structure goes with the target that the files give."""
        masked = [one for one in chain_records if one.mask and not one.labels and one.format != "store"]
        merged = {}
        for name in dict.fromkeys(name for record in chain_records for name in record.targets or ()):
            candidates = [record for record in chain_records if name in (record.targets or ())]
            chosen = self._pick(_observed(candidates, name), f"target {name}", _same_target(name))
            merged[name] = (chosen.targets or {})[name]
            if name == self._declared:
                masks = [one.mask for one in masked if one.mask and (one is chosen or not one.targets)]
                merged[name] = masked_labels(merged[name], joint_mask(masks))
        for record in masked if self._declared in merged else ():
            record.mask = None
        chain.targets = merged

    def _merge_tracks(self, chain: Record, tracked: list[Record]) -> None:
        sources = (
            dict.fromkeys(tracked[0].tracks or (), tracked[0])
            if len(tracked) == 1
            else self._track_sources(tracked)
        )
        tracks = {name: (source.tracks or {})[name] for name, source in sources.items()}
        origins = {name: (source.origins or {})[name] for name, source in sources.items()}
        chain.stand_ins = tuple(name for name, source in sources.items() if name in source.stand_ins)
        chain.tracks = tracks
        chain.origins = origins

    def _track_sources(self, tracked: list[Record]) -> dict[str, Record]:
        """Pick the record that gives each track. A profile's two tracks come from one file."""
        every_name = dict.fromkeys(name for record in tracked for name in record.tracks or ())
        others = [(name,) for name in every_name if name not in PROFILE_TRACKS]
        sources: dict[str, Record] = {}
        for names in [PROFILE_TRACKS, *others]:
            candidates = [record for record in tracked if set(names).intersection(record.tracks or ())]
            real = [record for record in candidates if names[0] not in record.stand_ins]
            if candidates:
                what = "profile" if names == PROFILE_TRACKS else f"track {names[0]}"
                chosen = self._pick(real or candidates, what, _same_tracks(names))
                sources |= {name: chosen for name in chosen.tracks or () if name in names}
        return sources

    def _pick(self, candidates: list[Record], what: str, same: Callable[[Record, Record], bool]) -> Record:
        """Return the preferred candidate, or any if those that are left all say the same."""
        if len(candidates) == 1:
            return candidates[0]
        chosen, *others = self._preferred(candidates)
        for other in others:
            if not same(chosen, other):
                raise _ConflictError(
                    f"two candidates for its {what} differ, {chosen.place} and {other.place}; "
                    "pick with --prefer FOLDER or --prefer '*.ending'"
                    + _MASK_ADVICE
                    * what.startswith("target")
                )
        return chosen

    def _preferred(self, candidates: list[Record]) -> list[Record]:
        """Narrow the candidates down by each pattern in turn."""
        for pattern in self._prefer:
            candidates = [record for record in candidates if is_named_by(record, pattern)] or candidates
        return candidates


def is_named_by(record: Record, pattern: str) -> bool:
    """Tell whether a pattern of ``prefer`` names a record's format or file."""
    return pattern == record.format or matches(record.path, pattern)


def _observed(candidates: list[Record], name: str) -> list[Record]:
    """Observed labels win over predictions."""
    return [record for record in candidates if not record.predicts(name)] or candidates


def _only_predicted(chain_records: Sequence[Record]) -> tuple[str, ...]:
    """Name the targets for which a chain has predictions and no observed labels."""
    if not any(record.predicted or record.predicted_targets for record in chain_records):
        return ()
    given = [(name, record.predicts(name)) for record in chain_records for name in record.target_names]
    return tuple(dict.fromkeys(name for name, _ in given if (name, False) not in given))


def _label_quality(record: Record) -> tuple[int, bool]:
    """Eight states beat three, unless a program has predicted both apart. Bridges are better told apart."""
    return -record.states if record.predicted else record.states, not record.merged_bridges


def masked_labels(stored: Array, mask: bytes | None) -> Array:
    """Take a target's labels from the residues that a mask does not score."""
    if mask is None:
        return stored
    return np.where(np.frombuffer(mask, np.uint8) == ord("1"), stored, no_label(stored.dtype))


def fit_to(record: Record, chain: Record) -> None:
    """Give a record that lists only some residues the length of its chain."""
    if record.sites is not None:
        mark_sites(record, chain)
    elif record.may_be_longer:
        _lengthen(record, len(chain))
        record.may_be_longer = False


def _lengthen(record: Record, length: int) -> None:
    """Add unknown residues without labels."""
    missing = max(length - (1 if record.of_protein is not None else len(record)), 0)
    record.labels = record.labels and record.labels + b"?" * missing
    record.sequence = record.sequence and record.sequence.ljust(length, b"X")
    record.mask = record.mask and record.mask + b"0" * missing
    record.targets = {
        name: np.append(stored, np.full(missing, no_label(stored.dtype), stored.dtype))
        for name, stored in (record.targets or {}).items()
    }
    if record.scores is not None:
        record.scores = np.append(record.scores, np.full(missing, np.nan))
    if missing and record.of_protein is None:
        record.warnings += ("whose table ends before the sequence does; the rest gets no label",)


def _same_target(name: str) -> Callable[[Record, Record], bool]:
    """A store's labels have been masked, and those of the file that it was made from have not yet."""

    def same(first: Record, second: Record) -> bool:
        ours, theirs = (
            masked_labels((record.targets or {})[name], None if record.format == "store" else record.mask)
            for record in (first, second)
        )
        return ours.dtype == theirs.dtype and np.array_equal(ours, theirs, equal_nan=True)

    return same


def _same_split(first: Record, second: Record) -> bool:
    return first.split == second.split


def _same_labels(first: Record, second: Record) -> bool:
    return first.labels == second.labels


def _same_tracks(names: Sequence[str]) -> Callable[[Record, Record], bool]:
    def same(first: Record, second: Record) -> bool:
        ours = first.tracks or {}
        theirs = second.tracks or {}
        return all(
            (name in ours) == (name in theirs)
            and (name not in ours or np.array_equal(ours[name][:], theirs[name][:]))
            for name in names
        )

    return same


def share_profiles(chains: Sequence[Record]) -> None:
    """Give a chain without a profile that of an identical chain."""
    lacking = [chain for chain in chains if chain.sequence and "pssm" not in (chain.tracks or ())]
    if len(lacking) == len(chains):
        return
    sources = {
        chain.sequence: chain
        for chain in (sorted(chains, key=lambda chain: chain.name, reverse=True) if lacking else ())
        if "pssm" in (chain.tracks or ()) and not chain.stand_ins
    }
    for chain in lacking:
        if source := sources.get(chain.sequence):
            tracks = {
                name: values for name, values in (source.tracks or {}).items() if name in PROFILE_TRACKS
            }
            chain.tracks = {**tracks, **(chain.tracks or {})}
            chain.origins = {**(source.origins or {}), **(chain.origins or {})}


def drop_predictions(chains: list[Record]) -> tuple[str, ...]:
    """Take the predictions from the chains of each target for which other chains have observed labels.

    Return the other targets that have predictions. Those can be shown and converted, as nothing is mixed up.
    """
    with_predictions = [chain for chain in chains if chain.predicted or chain.predicted_targets]
    predicted = {name for chain in with_predictions for name in chain.target_names if chain.predicts(name)}
    mixed = {
        name
        for name in predicted
        if any(name in chain.target_names and not chain.predicts(name) for chain in chains)
    }
    for chain in with_predictions:
        dropped = [name for name in chain.target_names if name in mixed and chain.predicts(name)]
        if dropped:
            chain.sequence = chain.sequence or bytes([NO_RESIDUE]) * len(chain)
            chain.labels = None if STRUCTURE_NAME in dropped else chain.labels
            chain.targets = {
                name: stored for name, stored in (chain.targets or {}).items() if name not in dropped
            }
            chain.warnings += ("with only predictions, which are no labels without --predictions-as-labels",)
    return tuple(sorted(predicted - mixed))
