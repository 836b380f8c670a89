"""Label files: FASTA-like, or one bare line, perhaps below its length as in an .ssd file."""

from collections.abc import Iterator
from enum import Enum

from ssp_encode.dataset.alphabet import COIL_LETTERS, are_labels, are_other_annotations, could_be_residues
from ssp_encode.dataset.record import ReadOptions, Record
from ssp_encode.errors import NotDataError
from ssp_encode.formats.fasta import OTHER_ANNOTATION, headed_records
from ssp_encode.formats.numbered_labels import are_numbers, digits
from ssp_encode.formats.source import Entries, Source

BLANKS_HINT = "blanks are coil, and trailing blanks may have been removed"


class Blanks(Enum):
    """What a blank among a file's labels means. That depends on how the file writes coil."""

    COIL = "it has no letter for coil"
    UNLABELLED = "coil is L, as in SidechainNet"
    DOUBTFUL = "coil is another letter"

    @classmethod
    def of(cls, labels: bytes) -> "Blanks":
        letters = {letter for letter in COIL_LETTERS if letter in labels}
        return cls.COIL if not letters else cls.UNLABELLED if letters == {ord("L")} else cls.DOUBTFUL

    def set_labels(self, record: Record, text: bytes, length: int | None = None) -> None:
        """Give a record the labels of an upper-case line, for a chain that may have a known length."""
        letters = text.translate(None, b" \t")
        record.labels = letters
        if self is Blanks.COIL:
            record.hint = BLANKS_HINT
        if b" " not in text or len(letters) == length:
            return
        positions = text.rstrip() if length and len(text.rstrip()) == length else text
        if self is Blanks.COIL or (self is Blanks.DOUBTFUL and Blanks.of(letters) is Blanks.COIL):
            record.labels = (
                letters if length is None and _is_spaced_out(text) and self is not Blanks.COIL else positions
            )
            record.hint = BLANKS_HINT
        elif self is Blanks.UNLABELLED:
            record.longer_labels = positions.replace(b" ", b"?")
            record.hint = "beside L, a blank is a residue without a label"
            if length or not _is_spaced_out(text):
                record.labels = record.longer_labels
        elif length or not _is_spaced_out(text):
            record.hint = "there are blanks beside a letter for coil; write C for coil, and ? for no label"


def _is_spaced_out(text: bytes) -> bool:
    """Tell whether blanks only surround the labels, or part them into blocks of one size."""
    blocks = text.strip().split(b" ")
    return len(blocks) == 1 or (len(blocks[0]) in (1, 5, 10) and len(set(map(len, blocks[:-1]))) == 1)


def detect(source: Source) -> bool:
    entries = source.entries
    if entries.headers:  # a label file whose every state is a blank has no letters at all
        return (
            are_labels(entries.text)
            or (not entries.text and b"  " in entries.bodies[0])
            or are_other_annotations(entries.text)
            or _are_numbered(entries)
        )
    *length, line = source.opening[:3]
    has_length = len(length) == 1 and length[0].strip().isdecimal()
    return (not length or has_length) and are_labels(line.encode().strip().upper())


def _are_numbered(entries: Entries) -> bool:
    return are_numbers(entries.text[:10_000].decode(errors="replace"))


def read(source: Source, options: ReadOptions) -> Iterator[Record]:
    entries = source.entries
    if entries.headers:
        records = headed_records(source, options)
    else:
        entries = _bare(source)
        records = [Record(source.path, entries.lines[0])]
    is_numbered = _are_numbered(entries)
    if not is_numbered and options.role is None and are_other_annotations(entries.text):
        raise NotDataError(source.path, entries.lines[0], OTHER_ANNOTATION)
    blanks = Blanks.of(entries.text)
    has_blanks = any(b" " in body for body in entries.bodies)
    doubtful = options.role is None and could_be_residues(entries.text)
    for record, body, letters in zip(records, entries.bodies, entries.letters, strict=True):
        if is_numbered:
            record.labels = digits(body.decode())
        elif has_blanks:
            blanks.set_labels(record, body.replace(b"\n", b"").upper())
        else:
            record.labels = letters.upper()
        record.doubtful = doubtful
        yield record if record.labels else record.refuse("the record has no labels")


def _bare(source: Source) -> Entries:
    *above, (number, line) = source.numbered()
    if above and int(above[0][1]) not in (len(line), len(line.strip())):
        raise source.error(number, f"the length is {int(above[0][1])}, but there are {len(line)} labels")
    return Entries(lines=[number], headers=[""], bodies=[line.encode()])
