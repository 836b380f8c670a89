"""Telling the user what was wrong with the data, all at once."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from ssp_encode._util.messages import counted, note, some
from ssp_encode.dataset.alphabet import AMINO_ACIDS
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.history import Skipped
from ssp_encode.dataset.record import FileNotes, ReadOptions, Record
from ssp_encode.errors import DataError

_MOST_LISTED = 10


def report_damage(damaged: Sequence[Skipped], *, skip_bad: bool, nothing_left: bool) -> None:
    """Stop for damaged chains, or say that they are skipped."""
    if not damaged:
        return
    count = counted(len(damaged), "damaged chain")
    listed = "".join(f"\n  {chain}" for chain in damaged[:_MOST_LISTED])
    if len(damaged) > _MOST_LISTED:
        where = "" if nothing_left else "; `info --skip-bad` lists them"
        listed += f"\n  and {len(damaged) - _MOST_LISTED:,} more{where}"
    if nothing_left or not skip_bad:
        advice = "and no sound one" if nothing_left else "(--skip-bad goes on without)"
        raise DataError(f"{count} {advice}:{listed}")
    note(f"skipped {count}:{listed}")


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


def report_files(records: Iterable[Record], options: ReadOptions) -> list[FileNotes]:
    """Give each remark on a file once. Refuse a column's name that no table has, as it may be misspelt."""
    files = list(dict.fromkeys(record.file_notes for record in records if record.file_notes))
    tables = [file for file in files if file.columns]
    for role, names in options.columns.items() if tables else ():
        is_for_these = (role == "prediction") == options.target.of_predictions
        if is_for_these and not any(role in table.named_roles for table in tables):
            cause = (
                f"no table has the column {some(names)}; {tables[0].path} has {some(tables[0].columns, 30)}"
            )
            if not options.target.of_predictions:
                raise DataError(cause)
            note(cause)  # the name may be meant for another predictor
    remarks = defaultdict(list)
    for file in files:
        for remark in file.remarks:
            remarks[remark].append(file.path)
    for remark, paths in remarks.items():
        note(f"{some(paths, 2)}: {remark}")
    return files
