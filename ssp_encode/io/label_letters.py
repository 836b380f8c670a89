"""Deciding what label letters mean. That is done over a whole set, never for one chain."""

import re
from collections import defaultdict
from collections.abc import Iterable

from ssp_encode.dataset.alphabet import stray
from ssp_encode.dataset.record import Record

_COIL = bytes.maketrans(b"L-_~ ", b"CCCCC")
_COIL_AND_STRAND = bytes.maketrans(b"L-_~ S", b"CCCCCE")
_OWN_SET = 5  # this many like files in a folder are a set apart from those in other folders
_LONG_LOOPS = 40  # coil residues in a chain; DSSP finds a turn or a bend among far fewer


def normalise_labels(records: Iterable[Record], s_means: str | None) -> None:
    """Rewrite labels in the stored letters, and set each record's number of states."""
    for members in _sets(records):
        _normalise_set(members, s_means)


def _normalise_set(members: list[Record], s_means: str | None) -> None:
    letters = b"".join([record.labels or b"" for record in members])
    declared_states = members[0].states  # 0 unless the format tells
    has_s = b"S" in letters
    has_other_states = any(letter in letters for letter in b"GIBTP")
    seems_strand = s_means is None and has_s and not has_other_states and not any(map(_has_e_and_s, members))
    s_is_strand = declared_states != 8 and (s_means == "strand" or seems_strand)
    has_bends = has_s and not s_is_strand
    states = declared_states or (8 if has_other_states or has_bends else 3)
    table = _COIL_AND_STRAND if s_is_strand else _COIL
    for record in members:
        if s_is_strand and seems_strand and b"S" in (record.labels or b""):
            record.warnings += (
                "whose labels have S but none of E, B, G, I and T, so S is read as strand (see --s-means)",
            )
        record.labels = (record.labels or b"").translate(table)
        record.longer_labels = record.longer_labels and record.longer_labels.translate(table)
        record.states = states
        if states == 8 and not declared_states and b"T" not in record.labels:
            _check_alphabet(record, s_means)
        if declared_states == 3 and (found := stray(record.labels, b"HEC?")):
            record.refuse(f"unknown state {found}; this format has only H, E and coil")


def _has_e_and_s(record: Record) -> bool:
    return b"E" in (record.labels or b"") and b"S" in (record.labels or b"")


def _check_alphabet(record: Record, s_means: str | None) -> None:
    """Look for a chain in three states among those in eight."""
    labels = record.labels or b""
    strands = re.findall(b"S+", labels)
    if s_means is None and strands and not labels.translate(None, b"HSC?"):
        if min(map(len, strands)) > 1 and sum(map(len, strands)) >= max(4 * len(strands), 6):
            record.refuse(
                "S seems to mean strand here, but bend in the other chains; convert it, or give --s-means"
            )
    elif not labels.translate(None, b"HEC?") and labels.count(b"C") >= _LONG_LOOPS and b"E" in labels:
        record.warnings += ("whose labels seem to have three states, among others with eight",)


def _sets(records: Iterable[Record]) -> Iterable[list[Record]]:
    """A file of several chains is a set; so are the like files that hold one each."""
    sets: dict[object, list[Record]] = defaultdict(list)
    by_folder = defaultdict(list)
    for record in records:
        if record.labels is None or record.fault or record.format == "store":
            continue
        if record.stem is None:
            sets[record.path, record.states].append(record)
        else:
            kind = (record.format, record.states, record.path.suffix)
            by_folder[kind, record.path.parts[:-1]].append(record)
    for (kind, folder), alike in by_folder.items():
        sets[kind, folder if len(alike) >= _OWN_SET else None] += alike
    return sets.values()
