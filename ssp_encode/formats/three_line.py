"""Three-line records: header, sequence, labels."""

from collections.abc import Iterator

from ssp_encode.formats.fasta import headed_records
from ssp_encode.formats.labels import BLANKS_HINT, blanks_are_coil
from ssp_encode.formats.letters import are_labels, could_be_residues
from ssp_encode.formats.record import ReadOptions, Record
from ssp_encode.formats.source import Source

_RECORDS_EXAMINED = 200


def detect(source: Source) -> bool:
    """Look for residues above labels, in most of the records that have two lines."""
    pairs = list(filter(None, map(_two_lines, source.entries.bodies[:_RECORDS_EXAMINED])))
    if not pairs:
        return False
    sequences = [residues for residues, labels in pairs if _fit_together(residues, labels)]
    return 2 * len(sequences) > len(pairs) and not are_labels(b"".join(sequences))


def _two_lines(body: bytes) -> tuple[bytes, bytes] | None:
    lines = body.upper().strip(b"\n").replace(b"\n\n", b"\n").split(b"\n", 2)
    if len(lines) < 2 or b"".join(lines[2:]).strip():
        return None
    return lines[0].strip(), lines[1]


def _fit_together(residues: bytes, labels: bytes) -> bool:
    """Lengths may differ in a damaged record. But in wrapped FASTA, a last line such as HHHHHH is short."""
    if not are_labels(labels) or b"-" in residues:
        return False
    if len(residues) in (len(labels), len(labels.strip())):
        return True
    return len(labels) > 12 and not could_be_residues(labels)


def read(source: Source, options: ReadOptions) -> Iterator[Record]:
    bodies = [[line for line in body.upper().split(b"\n") if line] for body in source.entries.bodies]
    keep_blanks = blanks_are_coil(b"".join(lines[1] for lines in bodies if len(lines) > 1))
    for record, body in zip(headed_records(source), bodies, strict=True):
        lines = [line for place, line in enumerate(body) if line.strip() or (keep_blanks and place == 1)]
        if len(lines) != 2:
            yield record.refuse(
                f"expected a line of residues and a line of labels, found {len(lines)} in all"
            )
            continue
        sequence = lines[0].strip()
        record.labels = lines[1] if keep_blanks else lines[1].strip()
        record.hint = BLANKS_HINT if keep_blanks else ""
        if len(sequence) == len(record.labels) + 1:
            sequence = sequence.removesuffix(b"*")
        yield record.with_sequence(sequence)
