"""Sorting records into chains: by id, then by file stem, then by a sequence that matches one chain only."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias
from urllib.parse import unquote

from ssp_encode._util.wording import some
from ssp_encode.formats.record import Record

Pile: TypeAlias = list[Record]  # the records of one chain; the first gives the id
_PROFILES = ("alignment", "stockholm", "hhm")
_WHOLE_CHAINS = ("store", "jsonl")
DOUBT = (
    "every letter is both a state and a residue; say which with --role FILE=labels or --role FILE=sequences"
)


@dataclass
class Paired:
    piles: list[Pile]
    orphans: list[tuple[Record, str]]  # each with the reason


def pair(records: Sequence[Record]) -> Paired:
    """Pair records. Those with sequences make chains; labels alone do so only if no file has a sequence."""
    _drop_placeholder_ids(records)
    index, orphans = _Index(), []
    sequenced = any(record.sequence for record in records)
    for record in sorted(records, key=_turn):
        piles = index.find(record)
        if len(piles) == 1:
            index.add(piles[0], record)
        elif piles and not record.fault:
            orphans.append(
                (
                    record,
                    f"it fits several chains ({some(pile[0].name for pile in piles)}); name it after one",
                )
            )
        elif record.sequence or record.fault or record.format in _WHOLE_CHAINS:
            index.start(record)
        elif record.doubtful:
            index.start(record.refuse(DOUBT))
        elif record.labels and not sequenced:
            index.start(record)
        elif _flip_part(record) and sequenced:
            index.start(record.refuse(f"{record.name} is missing from the sequences"))
        else:
            orphans.append((record, f"no {'sequence' if sequenced else 'chain'} has its id or file stem"))
    piles = list(index.by_id.values())
    _check_flip(piles)
    return Paired(piles, orphans)


def _turn(record: Record) -> int:
    if record.format in _WHOLE_CHAINS:
        return 0
    if record.sequence is None:
        return 5 if record.fault else 6 if record.labels else 7
    return 1 if record.format == "sequences" else 4 if record.predicted else 2 if record.labels else 3


class _Index:
    def __init__(self) -> None:
        self.by_id: dict[str, Pile] = {}
        self._by_alias: dict[str, list[Pile]] = {}
        self._by_sequence: dict[bytes, list[Pile]] = {}

    def start(self, record: Record) -> None:
        record.id = record.name
        pile = self.by_id.setdefault(record.id, [])
        self.add(pile, record)
        if record.sequence:
            self._by_sequence.setdefault(record.sequence, []).append(pile)

    def add(self, pile: Pile, record: Record) -> None:
        pile.append(record)
        if record.stem or record.aliases or record.id != pile[0].id:
            for name in (record.id, record.stem, *record.aliases):
                if (
                    name
                    and name != pile[0].id
                    and all(pile is not other for other in self._by_alias.get(name, ()))
                ):
                    self._by_alias.setdefault(name, []).append(pile)

    def find(self, record: Record) -> list[Pile]:
        name = record.id or record.stem or ""
        if pile := self.by_id.get(name) or ("%" in name and self.by_id.get(unquote(name))):
            # A stem such as 1 may be one chain's id and the name of another's files.
            if record.id or name not in self._by_alias:
                return [pile]
            return _nearest(record, [pile, *self._by_alias[name]])
        piles = self._by_alias.get(name, [])
        if not piles and record.stem:
            piles = (
                [self.by_id[record.stem]]
                if record.stem in self.by_id
                else self._by_alias.get(record.stem, [])
            )
        if piles and record.id:  # files of one kind, with ids of their own, hold different chains
            piles = [pile for pile in piles if pile[0].format != record.format]
        if piles or not record.sequence or record.format in ("sequences", "store"):
            return _nearest(record, piles) if len(piles) > 1 else piles
        piles = self._by_sequence.get(record.sequence, [])
        if any(
            other.format == record.format or _both_observed(record, other)
            for pile in piles[:50]
            for other in pile
        ):
            return []
        return piles


def _both_observed(record: Record, other: Record) -> bool:
    return bool(record.labels and other.labels) and not (record.predicted or other.predicted)


def _nearest(record: Record, piles: list[Pile]) -> list[Pile]:
    """Among chains of one name, prefer the same residues, then the closest folder."""

    def closeness(pile: Pile) -> tuple[bool, int]:
        shared = max(len(set(record.path.parents).intersection(other.path.parents)) for other in pile)
        return record.sequence == pile[0].sequence, shared

    best = max(map(closeness, piles))
    return [pile for pile in piles if closeness(pile) == best]


def _drop_placeholder_ids(records: Sequence[Record]) -> None:
    """Search programs call every query the same, such as "query" or "101". Such profiles go by file stem."""
    users = defaultdict(list)
    for record in records:
        if record.stem and record.format in _PROFILES:
            users[record.id].append(record)
    for sharing in users.values():
        if len({record.stem for record in sharing}) > 1:
            for record in sharing:
                record.id = None


def _flip_part(record: Record) -> bool:
    return record.format == "mask" or (record.format == "labels" and record.split is not None)


def _check_flip(piles: list[Pile]) -> None:
    """FLIP's three files must list the same chains: a missing mask or set would pass unseen."""
    for part in ("labels", "mask"):
        files = {
            id(pile): r.path
            for pile in piles
            for r in pile
            if r.format == part and (r.split or part == "mask")
        }
        if 0 < len(files) < len(piles):
            served = {id(pile[0].path): files[id(pile)] for pile in piles if id(pile) in files}
            for pile in piles:
                if id(pile) not in files and id(pile[0].path) in served and pile[0].format != "store":
                    pile[0].refuse(f"{pile[0].name} is missing from {served[id(pile[0].path)]}")
