"""Sorting records into chains: by id, then by file stem, then by a sequence that matches one chain only."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from ssp_encode._util.messages import some
from ssp_encode.dataset.history import Skipped
from ssp_encode.dataset.names import ChainIndex
from ssp_encode.dataset.record import Record
from ssp_encode.io.formats.registry import PROFILE_FORMATS

ChainRecords: TypeAlias = list[Record]  # the records of one chain; the first gives the id
_SEARCH_RESULTS = ("alignment", "stockholm", "hhm")
_WHOLE_CHAINS = ("store", "jsonl")
_UNIPROT_ID = re.compile(r"(?:sp|tr)\|([\w-]+)\|(\w*)")  # its tables have the accession, or the entry's name
_LEAST_PRESENT = 0.9  # of the chains, in a whole file whose order is its own
_MOST_TWINS_EXAMINED = 50  # a sequence can recur thousands of times
_DOUBT = (
    "every letter is both a state and a residue; say which with --role FILE=labels or --role FILE=sequences"
)


@dataclass
class Paired:
    """The records of each chain, and those that belong to no single chain."""

    by_chain: list[ChainRecords] = field(default_factory=list)
    orphans: list[Skipped] = field(default_factory=list)
    index: ChainIndex = field(default_factory=ChainIndex)  # its numbers are places in ``by_chain``

    def start(self, record: Record) -> None:
        """Begin a chain that is named after this record."""
        record.id = record.name
        chain = self.index.add(record.id)
        if chain == len(self.by_chain):
            self.by_chain.append([])
        self.add(chain, record)
        self.index.add_sequence(chain, record.sequence)
        if "|" in record.id and (uniprot := _UNIPROT_ID.fullmatch(record.id)):
            self.index.add_aliases(chain, uniprot.groups())

    def add(self, chain: int, record: Record) -> None:
        """Give a chain a record, and the record's names."""
        chain_records = self.by_chain[chain]
        chain_records.append(record)
        if record.stem or record.aliases or record.id != chain_records[0].id:
            self.index.add_aliases(chain, (record.id, record.stem, *record.aliases))

    def orphan(self, record: Record, reason: str) -> None:
        self.orphans.append(Skipped(record.name, f"{record.place}: {reason}"))


def pair(records: Sequence[Record]) -> Paired:
    """Pair records. Those with sequences make chains; labels alone do so only if no file has a sequence."""
    _drop_placeholder_ids(records)
    _tell_namesakes_apart(records)
    paired = Paired()
    any_sequence = any(record.sequence for record in records)
    for record in sorted(records, key=_priority):
        chains = _candidates(record, paired)
        if len(chains) == 1:
            paired.add(chains[0], record)
        elif chains and not record.fault:
            names = some(paired.by_chain[chain][0].name for chain in chains)
            paired.orphan(record, f"it fits several chains ({names}); name it after one")
        elif record.sequence or record.fault or record.format in _WHOLE_CHAINS:
            paired.start(record)
        elif record.doubtful:
            paired.start(record.refuse(_DOUBT))
        elif record.sites is not None and not any_sequence:
            paired.orphan(record, "its sites need a sequence; add a FASTA file of the chains")
        elif record.has_labels and not any_sequence:
            paired.start(record)
        elif any_sequence and _is_flip_part(record):
            paired.start(record.refuse(f"{record.name} is missing from the sequences"))
        else:
            paired.orphan(record, f"no {'sequence' if any_sequence else 'chain'} has its id or file stem")
    for part in ("labels", "mask"):
        _check_flip(paired.by_chain, part)
    return paired


def drop_profiles(by_chain: Sequence[ChainRecords]) -> None:
    """Take the profile files out of each chain that has its residues from another file."""
    for chain_records in by_chain:
        others = [record for record in chain_records if record.format not in PROFILE_FORMATS]
        if len(others) == len(chain_records) or not (
            others and others[0].sequence and others[0] is chain_records[0]
        ):
            continue
        chain = chain_records[0]
        profiles = [record for record in chain_records if record not in others]
        names = [
            name for record in profiles for name in (record.id, record.stem) if name and name != chain.id
        ]
        chain.aliases = tuple(dict.fromkeys([*chain.aliases, *names]))
        if any(record.fault or len(record) != len(chain) for record in profiles):
            chain.warnings += ("with a damaged profile, which is not needed here",)
        chain_records[:] = others


def _priority(record: Record) -> int:
    """Order the records, so that the most telling one starts each chain and gives it its id."""
    if record.format in _WHOLE_CHAINS:
        return 0
    if record.sequence is not None:
        if record.format == "sequences":
            return 1
        if record.predicted:
            return 4
        return 2 if record.has_labels and not record.may_be_longer else 3
    if record.fault:
        return 5
    return 6 if record.has_labels else 7


def _candidates(record: Record, paired: Paired) -> list[int]:
    """Return the chains that a record could belong to, once ties have been broken."""
    name = record.id or record.stem or ""
    is_profile = record.format in PROFILE_FORMATS
    if is_profile and record.has_made_up_id and (twins := _twins_without_profile(record, paired)):
        return twins
    chain = paired.index.with_id(name)
    if chain is not None:
        if record.id:
            return [chain]
        # A stem such as 1 may be one chain's id and the name of another's files.
        return _nearest(record, [chain, *paired.index.with_alias(name)], paired.by_chain)
    chains = paired.index.named(name, record.stem)
    if chains and record.id:  # files of one kind, with ids of their own, hold different chains
        chains = [chain for chain in chains if paired.by_chain[chain][0].format != record.format]
    if chains or record.format in ("sequences", "store"):
        return _nearest(record, chains, paired.by_chain)
    if is_profile:
        return _twins_without_profile(record, paired)
    twins = paired.index.with_sequence(record.sequence)
    if record.predicted and record.has_made_up_id:  # the program was given each of the twins
        return [
            chain
            for chain in twins
            if not any(_is_same_prediction(record, other) for other in paired.by_chain[chain])
        ][:1]
    others = (other for chain in twins[:_MOST_TWINS_EXAMINED] for other in paired.by_chain[chain])
    return [] if any(_plays_same_part(record, other) for other in others) else twins


def _twins_without_profile(record: Record, paired: Paired) -> list[int]:
    """Return one chain that has the record's residues and lacks its kind of file. The rest will share it."""
    twins = paired.index.with_sequence(record.sequence)[:_MOST_TWINS_EXAMINED]
    free = [
        chain for chain in twins if all(other.format != record.format for other in paired.by_chain[chain])
    ]
    stem = (record.id or record.stem or "").partition(":")[0]
    return sorted(free, key=lambda chain: paired.by_chain[chain][0].name.partition(":")[0] != stem)[:1]


def _is_same_prediction(record: Record, other: Record) -> bool:
    return other.path == record.path and other.states == record.states


def _tell_namesakes_apart(records: Sequence[Record]) -> None:
    """Files of one name in several folders may hold different chains. Then the folder joins the id."""
    namesakes = defaultdict(list)
    for record in records:
        if record.has_made_up_id:
            namesakes[record.format, record.path.name].append(record)
    for members in namesakes.values():
        folders = {record.path.absolute().parent for record in members} if len(members) > 1 else set()
        sequences = {(record.name, record.sequence) for record in members}
        if len(folders) > 1 and len(sequences) > len({record.name for record in members}):
            shared = os.path.commonpath(list(folders))
            for record in members:
                folder = record.path.absolute().parent.relative_to(shared)
                record.id = "/".join([*folder.parts, record.name])


def _plays_same_part(record: Record, other: Record) -> bool:
    """Two records that give the same thing are two chains with one sequence, not one chain."""
    both_observed = bool((record.labels and other.labels) or (record.targets and other.targets)) and not (
        record.predicted or other.predicted
    )
    return both_observed or record.format == other.format


def _nearest(record: Record, chains: list[int], by_chain: Sequence[ChainRecords]) -> list[int]:
    """Among chains of one name, prefer the same residues, then the closest folder."""
    if len(chains) < 2:
        return chains
    folders = set(record.path.parents)

    def closeness(chain: int) -> tuple[bool, int]:
        shared_folders = max(len(folders.intersection(other.path.parents)) for other in by_chain[chain])
        return record.sequence == by_chain[chain][0].sequence, shared_folders

    best = max(map(closeness, chains))
    return [chain for chain in chains if closeness(chain) == best]


def _drop_placeholder_ids(records: Sequence[Record]) -> None:
    """Search programs call every query the same, such as "query" or "101". Such profiles go by file stem."""
    by_id = defaultdict(list)
    for record in records:
        if record.stem and record.format in _SEARCH_RESULTS:
            by_id[record.id].append(record)
    for namesakes in by_id.values():
        if len({record.stem for record in namesakes}) > 1:
            for record in namesakes:
                record.id = None


def _is_flip_part(record: Record) -> bool:
    return record.format == "mask" or (record.format == "labels" and record.split is not None)


def _check_flip(by_chain: Sequence[ChainRecords], part: str) -> None:
    """FLIP's three files should list the same chains: a missing mask or set would pass unseen.

    Some of its sets have a few sequences without labels. Those stay, unless the file seems cut short.
    """
    parts = {
        chain: record
        for chain, chain_records in enumerate(by_chain)
        for record in chain_records
        if record.format == part and _is_flip_part(record)
    }
    if not 0 < len(parts) < len(by_chain):
        return
    companions = {by_chain[chain][0].path: record.path for chain, record in parts.items()}
    for sequences, companion in companions.items():
        chains = [chain for chain, (first, *_) in enumerate(by_chain) if first.path == sequences]
        is_cut_short = _seems_cut_short([parts[chain].line if chain in parts else None for chain in chains])
        for first, *others in (by_chain[chain] for chain in chains if chain not in parts):
            if first.format == "store":
                continue
            if is_cut_short:
                first.refuse(f"{first.name} is missing from {companion}, which seems to be cut short")
            elif part == "labels":
                first.warnings += (f"that {companion} lacks, which have no labels",)
            elif any(record.has_labels for record in (first, *others)):
                first.refuse(f"{first.name} is missing from {companion}")


def _seems_cut_short(lines: Sequence[int | None]) -> bool:
    """Judge a file by the line that it has for each chain, in the order of the sequences, or None."""
    present = [line for line in lines if line is not None]
    if present != sorted(present):  # its end could have held any of the chains
        return len(present) < _LEAST_PRESENT * len(lines)
    listed = lines.index(present[-1]) + 1
    chance_of_a_gap = 1 - len(present) / listed
    return bool(chance_of_a_gap ** (len(lines) - listed) < 0.01)
