"""Settling what label letters mean. That is decided over a whole set, never for one chain."""

from collections import defaultdict
from collections.abc import Iterable

from ssp_encode.formats.letters import stray
from ssp_encode.formats.record import Record

_COIL = bytes.maketrans(b"L-_ ", b"CCCC")
_COIL_AND_STRAND = bytes.maketrans(b"L-_ S", b"CCCCE")
_OWN_SET = 5  # this many like files in a folder are a set apart from those in other folders


def settle_labels(records: Iterable[Record], s_means: str | None) -> None:
    """Rewrite labels in the stored letters, and set each record's number of states."""
    for members in _sets(records):
        _settle_set(members, s_means)


def _settle_set(members: list[Record], s_means: str | None) -> None:
    letters = b"".join([record.labels or b"" for record in members])
    declared_states = members[0].states  # 0 unless the format tells
    has_s = b"S" in letters
    has_other_states = any(letter in letters for letter in b"GIBTP")
    seems_strand = s_means is None and has_s and not has_other_states and b"E" not in letters
    s_is_strand = declared_states != 8 and (s_means == "strand" or seems_strand)
    has_bends = has_s and not s_is_strand
    states = declared_states or (8 if has_other_states or has_bends else 3)
    for record in members:
        record.labels = (record.labels or b"").translate(_COIL_AND_STRAND if s_is_strand else _COIL)
        record.states = states
        if s_is_strand and seems_strand:
            record.warnings += (
                "whose labels have S but none of E, B, G, I and T, so S is read as strand (see --s-means)",
            )
        if declared_states == 3 and (found := stray(record.labels, b"HEC?")):
            record.refuse(f"unknown state {found}; this format has only H, E and coil")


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
