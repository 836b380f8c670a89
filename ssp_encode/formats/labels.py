"""Label files: FASTA-like, or one bare line."""

from collections.abc import Iterator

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
        records, bodies, letters, text = headed_records(source), entries.bodies, entries.letters, entries.text
    else:
        text = source.data.translate(None, b" \t\n").upper()
        records, bodies, letters = [Record(source.path, 1)], [source.data], [text]
    blanks = blanks_are_coil(text) and any(b" " in body for body in bodies)
    doubtful = options.role is None and could_be_residues(text)
    for record, body, labels in zip(records, bodies, letters, strict=True):
        record.labels, record.doubtful = (body.replace(b"\n", b"") if blanks else labels).upper(), doubtful
        record.hint = BLANKS_HINT if blanks else ""
        yield record if record.labels else record.refuse("the record has no labels")


def blanks_are_coil(labels: bytes) -> bool:
    """Tell whether a file's labels leave coil to blanks, having no letter for it."""
    return not any(letter in labels for letter in b"CL-_")
