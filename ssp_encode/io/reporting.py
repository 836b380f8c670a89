"""Telling the user what was wrong with the data, all at once."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from ssp_encode._util.messages import counted, note, some
from ssp_encode.dataset.alphabet import AMINO_ACIDS
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.history import Skipped
from ssp_encode.dataset.record import FileNotes, ReadOptions, Record
from ssp_encode.dataset.target import STRUCTURE_NAME, is_known
from ssp_encode.errors import DataError

_MOST_LISTED = 10
_MANY = 10  # files, or chains in a file
# A fault that one of these would mend lies in how the file is read, so the file is not called damaged.
_NAMES_AN_OPTION = re.compile(r"--(target|classes|column|unknown|label-order|per-protein|role|s-means)\b")
_STRUCTURE_FORMATS = ("dssp", "mmcif", "stride", "ss.txt", "store")


def report_damage(
    damaged: Sequence[Skipped], *, skip_bad: bool, nothing_left: bool, is_widespread: bool
) -> None:
    """Stop for damaged chains, or say that they are skipped.

    A fault that is widespread lies in how a file is read, and the chains that escape it may be misread too.
    """
    if not damaged:
        return
    are_sound = all(_NAMES_AN_OPTION.search(chain.reason) for chain in damaged)
    count = counted(len(damaged), "unread chain" if are_sound else "damaged chain")
    listed = "".join(f"\n  {chain}" for chain in damaged[:_MOST_LISTED])
    if len(damaged) > _MOST_LISTED:
        where = "" if nothing_left or (is_widespread and not skip_bad) else "; `info --skip-bad` lists them"
        listed += f"\n  and {len(damaged) - _MOST_LISTED:,} more{where}"
    if are_sound and (nothing_left or (is_widespread and not skip_bad)):
        raise DataError(f"the data needs another option to be read:{listed}")
    if are_sound and not skip_bad:
        raise DataError(f"some chains need another option to be read (--skip-bad goes on without):{listed}")
    if nothing_left or not skip_bad:
        advice = "(most of a file)" if is_widespread else "(--skip-bad goes on without)"
        advice = "and no sound one" if nothing_left else advice
        raise DataError(f"{count} {advice}:{listed}")
    note(f"skipped {count}:{listed}")


def affects_most_of_a_file(by_chain: Sequence[Sequence[Record]]) -> bool:
    """Judge merged chains by their records. A small file among many does not count."""
    totals = Counter(record.path for records in by_chain for record in records)
    damaged = [records for records in by_chain if records[0].fault]
    affected = Counter(record.path for records in damaged for record in records)
    return 2 * len(damaged) > len(by_chain) or any(
        2 * count > totals[path] and (totals[path] >= _MANY or len(totals) < _MANY)
        for path, count in affected.items()
    )


def mark_differing_twins(chains: Iterable[Record]) -> None:
    """Warn of identical sequences whose labels differ. A structure's copies of one chain often do."""
    firsts: dict[bytes, Record] = {}
    for chain in chains:
        if not (chain.sequence and chain.has_labels) or chain.format in _STRUCTURE_FORMATS:
            continue
        first = firsts.setdefault(chain.sequence, chain)
        if first is not chain and _labels_differ(first, chain):
            for twin in (first, chain):
                twin.warnings += ("whose labels differ from those of an identical sequence; all are kept",)


def _labels_differ(first: Record, second: Record) -> bool:
    ours, theirs = (
        {
            **(record.targets or {}),
            **({STRUCTURE_NAME: np.frombuffer(record.labels, np.uint8)} if record.labels else {}),
        }
        for record in (first, second)
    )
    return any(
        ((ours[name] != theirs[name]) & is_known(ours[name]) & is_known(theirs[name])).any()
        for name in ours.keys() & theirs.keys()
    )


def report_orphans(orphans: Sequence[Skipped], *, nothing_left: bool) -> None:
    """Say that the labels and profiles which belong to no chain are left out."""
    if nothing_left:
        raise DataError(f"the data holds neither sequences nor labels: {orphans[0].reason}")
    if orphans:
        names = some((orphan.id for orphan in orphans), 3)
        note(
            f"left out {counted(len(orphans), 'orphan')} ({names}), such as {orphans[0].reason}; "
            "`info` lists them"
        )


def note_warnings(chains: Iterable[Record]) -> None:
    """Give each kind of warning once, with a count."""
    affected: dict[str, dict[str, None]] = defaultdict(dict)
    for chain in chains:
        for warning in chain.warnings:
            affected[warning][chain.name] = None
    for warning, names in affected.items():
        note(f"{counted(len(names), 'chain')} {warning}: {some(names, 3)}")


def note_odd_letters(data: Dataset) -> None:
    """Count the residues outside the twenty, in a data set whose residues are in memory."""
    if odd := data.read("sequence").tobytes().translate(None, AMINO_ACIDS.encode() + b"?"):
        letters = ", ".join(sorted(set(odd.decode())))
        note(
            f"{counted(len(odd), 'residue')} outside the twenty ({letters}): kept as positions, "
            "with a one-hot of zeros"
        )


def report_files(records: Iterable[Record], options: ReadOptions, *, quiet: bool = False) -> list[FileNotes]:
    """Give each remark on a file once. Refuse a column's name that no table has, as it may be misspelt."""
    files = list(dict.fromkeys(record.file_notes for record in records if record.file_notes))
    tables = [file for file in files if file.columns]
    for role, names in options.columns.items() if tables else ():
        is_for_these = (role == "prediction") == options.target.of_predictions
        is_for_these &= not options.target.is_unused or role in ("id", "sequence", "split")
        if is_for_these and not any(role in table.named_roles for table in tables):
            cause = (
                f"no table has the column {some(names)}; {tables[0].path} has {some(tables[0].columns, 30)}"
            )
            if not options.target.of_predictions:
                raise DataError(cause)
            note(cause)  # the name may be meant for another predictor
    remarks = defaultdict(list)
    for file in () if quiet else files:
        for remark in file.remarks:
            remarks[remark].append(file.path)
    for remark, paths in remarks.items():
        note(f"{some(paths, 2)}: {remark}")
    return files
