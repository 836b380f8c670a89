"""Label files: FASTA-like, or one bare line."""

from collections.abc import Iterator

from ssp_encode.formats.entries import Entries
from ssp_encode.formats.fasta import headed_records
from ssp_encode.formats.letters import are_labels, could_be_residues
from ssp_encode.formats.record import ReadOptions, Record
from ssp_encode.formats.source import Source

BLANKS_HINT = "blanks are coil, and trailing blanks may have been removed"


def detect(source: Source) -> bool:
    entries = source.entries
    if entries.headers:  # a label file whose every state is a blank has no letters at all
        return are_labels(entries.text) or (not entries.text and b"  " in entries.bodies[0])
    return len(source.opening) == 1 and are_labels(source.opening[0].encode().strip().upper())


def read(source: Source, options: ReadOptions) -> Iterator[Record]:
    entries = source.entries
    if entries.headers:
        records = headed_records(source)
    else:
        entries = Entries(lines=[1], headers=[""], bodies=[source.data])
        records = [Record(source.path, 1)]
    keep_blanks = blanks_are_coil(entries.text) and any(b" " in body for body in entries.bodies)
    doubtful = options.role is None and could_be_residues(entries.text)
    for record, body, letters in zip(records, entries.bodies, entries.letters, strict=True):
        record.labels = (body.replace(b"\n", b"") if keep_blanks else letters).upper()
        record.doubtful = doubtful
        record.hint = BLANKS_HINT if keep_blanks else ""
        yield record if record.labels else record.refuse("the record has no labels")


def blanks_are_coil(labels: bytes) -> bool:
    """Tell whether a file's labels leave coil to blanks, having no letter for it."""
    return not any(letter in labels for letter in b"CL-_")
