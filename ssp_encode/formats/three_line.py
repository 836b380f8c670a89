"""Three-line records: header, sequence, labels."""

from collections.abc import Iterator

from ssp_encode.formats.fasta import headed_records
from ssp_encode.formats.labels import BLANKS_HINT, blanks_are_coil
from ssp_encode.formats.letters import are_labels, could_be_residues, sequence_fault
from ssp_encode.formats.record import ReadOptions, Record
from ssp_encode.formats.source import Source


def detect(source: Source) -> bool:
    """Look for residues above labels. In wrapped FASTA, a last line such as HHHHHH is short and rare."""
    bodies = source.entries.bodies[:200]
    records = [
        lines
        for body in bodies
        if len(lines := body.upper().strip(b"\n").replace(b"\n\n", b"\n").split(b"\n", 3)) > 1
    ]
    pairs = [(lines[0].strip(), lines[1]) for lines in records if len(b"".join(lines[2:]).strip()) == 0]
    fitting = [
        (residues, labels)
        for residues, labels in pairs
        if are_labels(labels)
        and b"-" not in residues
        and (
            len(residues) in (len(labels), len(labels.strip()))
            or (len(labels) > 12 and not could_be_residues(labels))
        )
    ]
    return 2 * len(fitting) > len(pairs) and not are_labels(b"".join(residues for residues, _ in fitting))


def read(source: Source, options: ReadOptions) -> Iterator[Record]:
    bodies = [[line for line in body.upper().split(b"\n") if line] for body in source.entries.bodies]
    blanks = blanks_are_coil(b"".join(lines[1] for lines in bodies if len(lines) > 1))
    for record, lines in zip(headed_records(source), bodies, strict=True):
        lines = [line for at, line in enumerate(lines) if line.strip() or (blanks and at == 1)]
        if len(lines) != 2:
            yield record.refuse(
                f"expected a line of residues and a line of labels, found {len(lines)} in all"
            )
            continue
        record.sequence, record.labels = lines[0].strip(), lines[1] if blanks else lines[1].strip()
        record.hint = BLANKS_HINT if blanks else ""
        if len(record.sequence) == len(record.labels) + 1:
            record.sequence = record.sequence.removesuffix(b"*")
        yield record.refuse(fault) if (fault := sequence_fault(record.sequence)) else record
