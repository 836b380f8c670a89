"""Settling what label letters mean. That is decided over a whole set, never for one chain."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from ssp_encode.formats.letters import stray
from ssp_encode.formats.record import Record

_COIL = bytes.maketrans(b"L-_ ", b"CCCC")
_COIL_AND_STRAND = bytes.maketrans(b"L-_ S", b"CCCCE")
_OWN_SET = 5  # this many like files in a folder are a set apart from those in other folders


def settle_labels(records: Iterable[Record], s_means: str | None) -> None:
    """Rewrite labels in the stored letters, and set each record's number of states."""
    for members in _sets(records):
        letters = b"".join([record.labels or b"" for record in members])
        declared, bends = members[0].states, b"S" in letters
        eight = any(letter in letters for letter in b"GIBTP")
        guessed = bends and not (eight or b"E" in letters)
        strand = declared != 8 and (s_means == "strand" or (s_means is None and guessed))
        states = declared or (8 if eight or (bends and not strand) else 3)
        table = _COIL_AND_STRAND if strand else _COIL
        for record in members:
            record.labels, record.states = (record.labels or b"").translate(table), states
            if strand and s_means is None:
                record.warnings += (
                    "whose labels have S but none of E, B, G, I and T, "
                    "so S is read as strand (see --s-means)",
                )
            if declared == 3 and (found := stray(record.labels, b"HEC?")):
                record.refuse(f"unknown state {found}; this format has only H, E and coil")


def _sets(records: Iterable[Record]) -> Iterable[list[Record]]:
    """A file of several chains is a set; so are the like files that hold one each."""
    sets: dict[object, list[Record]] = defaultdict(list)
    single = []
    for record in records:
        if record.labels is None or record.fault or record.format == "store":
            continue
        if record.stem is None:
            sets[id(record.path), record.states].append(record)
        else:
            single.append(
                (record, (record.format, record.states, record.path.suffix), record.path.parts[:-1])
            )
    sizes = Counter((kind, folder) for _, kind, folder in single)
    for record, kind, folder in single:
        sets[kind, folder if sizes[kind, folder] >= _OWN_SET else None].append(record)
    return sets.values()
