"""Three-line records: header, sequence, labels. Both may be wrapped alike, and scores may follow."""

import re
from collections.abc import Iterator

from ssp_encode.dataset.alphabet import are_labels, are_other_annotations, could_be_residues
from ssp_encode.dataset.record import ReadOptions, Record
from ssp_encode.formats.fasta import OTHER_ANNOTATION, headed_records
from ssp_encode.formats.labels import Blanks
from ssp_encode.formats.source import Source

_RECORDS_EXAMINED = 200
_SCORES = re.compile(rb"\s*(?:\d+[.,]\d*(?:E[-+]?\d+)?\s*)+")


def detect(source: Source) -> bool:
    """Look for residues above labels, in most of the records that have a second line."""
    bodies = [lines for body in source.entries.bodies[:_RECORDS_EXAMINED] if len(lines := _lines(body)) > 1]
    pairs = [(lines[0].strip(), lines[1], len(lines)) for lines in map(_unwrapped, bodies)]
    sequences = [residues for residues, labels, count in pairs if _fit_together(residues, labels, count)]
    return 2 * len(sequences) > len(pairs) and not are_labels(b"".join(sequences))


def _lines(body: bytes) -> list[bytes]:
    """The second line may be all blanks, which are coil."""
    lines = [line for line in body.upper().split(b"\n") if line]
    return [line for place, line in enumerate(lines) if line.strip() or place == 1]


def _unwrapped(lines: list[bytes]) -> list[bytes]:
    half = len(lines) // 2
    lengths = list(map(len, lines))
    if half > 1 and lengths[:half] == lengths[half:] and not are_labels(lines[1]):
        return [b"".join(lines[:half]), b"".join(lines[half:])]
    return lines


def _fit_together(residues: bytes, labels: bytes, lines: int) -> bool:
    """Lengths may differ in a damaged record. But in wrapped FASTA, a last line such as HHHHHH is short."""
    if b"-" in residues or not (are_labels(labels) or are_other_annotations(labels) or labels.isdigit()):
        return False
    if len(residues) in (len(labels), len(labels.strip())):
        return True
    return lines == 2 and len(labels) > 12 and not could_be_residues(labels)


def read(source: Source, options: ReadOptions) -> Iterator[Record]:
    bodies = [_unwrapped(_lines(body)) for body in source.entries.bodies]
    every_label = b"".join(lines[1] for lines in bodies if len(lines) > 1)
    if are_other_annotations(every_label.replace(b" ", b"")) and not every_label.isdigit():
        raise source.error(source.entries.lines[0], OTHER_ANNOTATION)
    blanks = Blanks.of(every_label)
    for record, lines in zip(headed_records(source, options), bodies, strict=True):
        if len(lines) < 2 or not all(map(_SCORES.fullmatch, lines[2:])):
            yield record.refuse(
                f"expected a line of residues and a line of labels, found {len(lines)} in all"
            )
            continue
        sequence = lines[0].strip()
        record.predicted = len(lines) > 2
        blanks.set_labels(record, lines[1], len(sequence.removesuffix(b"*")))
        if len(sequence) == len(record.labels or b"") + 1:
            sequence = sequence.removesuffix(b"*")
        yield record.with_sequence(sequence)
