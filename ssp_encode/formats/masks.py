"""FLIP's mask files: FASTA-like, with 1 for a resolved residue and 0 for the rest."""

from collections.abc import Iterator

from ssp_encode.dataset.record import ReadOptions, Record
from ssp_encode.formats.fasta import headed_records
from ssp_encode.formats.source import Source


def detect(source: Source) -> bool:
    sample = source.entries.text[:10_000]
    return b"22" not in sample and len(sample.translate(None, b"01")) < 0.1 * len(sample)


def read(source: Source, options: ReadOptions) -> Iterator[Record]:
    for record, letters in zip(headed_records(source, options), source.entries.letters, strict=True):
        record.mask = record.resolved = letters
        yield record if letters else record.refuse("the record has no mask")
