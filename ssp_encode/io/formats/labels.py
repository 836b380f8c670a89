"""Secondary structure as lines of letters or numbers.

These are label files, three-line records, FLIP's masks, and the RCSB's ss.txt and ss_dis.txt. A label file is
FASTA-like, or one bare line, perhaps below its length as in an .ssd file.
"""

import re
from collections.abc import Iterator
from enum import Enum

from ssp_encode.dataset.alphabet import (
    COIL_LETTERS,
    LABEL_LETTERS,
    are_labels,
    are_other_annotations,
    could_be_residues,
    stray,
)
from ssp_encode.dataset.record import ReadOptions, Record
from ssp_encode.errors import NotDataError, UsageError
from ssp_encode.io.formats.fasta import OTHER_ANNOTATION, headed_records
from ssp_encode.io.formats.source import Entries, Source

BLANKS_HINT = "blanks are coil, and trailing blanks may have been removed"

_RECORDS_EXAMINED = 200
_SCORES = re.compile(rb"\s*(?:\d+[.,]\d*(?:E[-+]?\d+)?\s*)+")

_RCSB_KINDS = ("sequence", "secstr", "disorder")
_RCSB_RESOLVED = bytes.maketrans(b"-X", b"10")

_NUMBERS = re.compile(r"[-\d\s.,;\[\]()]*\d[-\d\s.,;\[\]()]*")
_DIGITS = b"0123456789"


# Label files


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


def detect_labels(source: Source) -> bool:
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


def read_labels(source: Source, options: ReadOptions) -> Iterator[Record]:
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


# Three-line records: a header, a sequence and labels. Both may be wrapped alike, and scores may follow.


def detect_three_line(source: Source) -> bool:
    """Look for residues above labels, in most of the records that have a second line."""
    bodies = [
        lines for body in source.entries.bodies[:_RECORDS_EXAMINED] if len(lines := _record_lines(body)) > 1
    ]
    pairs = [(lines[0].strip(), lines[1], len(lines)) for lines in map(_unwrapped, bodies)]
    sequences = [residues for residues, labels, count in pairs if _fit_together(residues, labels, count)]
    return 2 * len(sequences) > len(pairs) and not are_labels(b"".join(sequences))


def _record_lines(body: bytes) -> list[bytes]:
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


def read_three_line(source: Source, options: ReadOptions) -> Iterator[Record]:
    bodies = [_unwrapped(_record_lines(body)) for body in source.entries.bodies]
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


# FLIP's masks, with 1 for a resolved residue and 0 for the rest


def detect_mask(source: Source) -> bool:
    sample = source.entries.text[:10_000]
    return b"22" not in sample and len(sample.translate(None, b"01")) < 0.1 * len(sample)


def read_mask(source: Source, options: ReadOptions) -> Iterator[Record]:
    for record, letters in zip(headed_records(source, options), source.entries.letters, strict=True):
        record.mask = record.resolved = letters
        yield record if letters else record.refuse("the record has no mask")


# The RCSB's ss.txt and ss_dis.txt


def detect_rcsb(source: Source) -> bool:
    return source.entries.headers[0].rstrip().endswith((":sequence", ":secstr"))


def read_rcsb(source: Source, options: ReadOptions) -> Iterator[Record]:
    entries = source.entries
    records: dict[str, Record] = {}
    bodies: dict[str, dict[str, bytes]] = {}  # by chain, then by kind
    for line, header, body in zip(entries.lines, entries.ids, entries.bodies, strict=True):
        name, _, kind = header.rpartition(":")
        if kind not in _RCSB_KINDS or not name:
            raise source.error(line, f"the header {header!r} does not end in :sequence, :secstr or :disorder")
        if name not in records:
            records[name] = Record(source.path, line, name, states=8, hint=BLANKS_HINT)
            bodies[name] = {}
        if kind in bodies[name]:
            records[name].refuse(f"duplicate id: {header} appears again on line {line}")
        bodies[name][kind] = body.translate(None, b"\n" if kind == "secstr" else b"\n \t").upper()
    with_disorder = any("disorder" in kinds for kinds in bodies.values())
    for name, record in records.items():
        yield _fill_rcsb(record, bodies[name], with_disorder=with_disorder)


def _fill_rcsb(record: Record, bodies: dict[str, bytes], *, with_disorder: bool) -> Record:
    needed = _RCSB_KINDS if with_disorder else _RCSB_KINDS[:2]
    if missing := [kind for kind in needed if kind not in bodies]:
        return record.refuse(f"the chain has no {missing[0]} record")
    record.labels = bodies["secstr"]
    if not with_disorder:
        record.warnings = ("from ss.txt, which cannot tell unresolved residues from coil (ss_dis.txt can)",)
    elif found := stray(bodies["disorder"], b"-X"):
        record.refuse(f"the disorder record holds {found}")
    else:
        record.mask = record.resolved = bodies["disorder"].translate(_RCSB_RESOLVED)
    return record.with_sequence(bodies["sequence"])


# Labels that are numbers. Data sets differ in the order of the states, so the user has to give it.


def check_order(order: str | None) -> str | None:
    """Return the standard spelling of an order such as ``H,E,C``."""
    if order is None:
        return None
    letters = re.sub(r"[\s,]", "", order.upper())
    if not 1 < len(letters) <= len(_DIGITS) or stray(letters.encode(), LABEL_LETTERS):
        raise UsageError(
            f"the order of the labels is a state for each number from 0, such as HEC; not {order!r}"
        )
    return letters


def are_numbers(text: str) -> bool:
    return _NUMBERS.fullmatch(text) is not None


def digits(text: str) -> bytes:
    """Read 210, 2 1 0, [2.0, 1.0, 0.0] or 2,0 1,0 0,0 as a digit per residue, and a negative number as ``?``.

    >>> digits("[2.0, -100, 0]"), digits("1,0 0,0"), digits("1,0,0")
    (b'2?0', b'10', b'100')
    """
    if re.search(r"\d[.]0|\d,0+ ", text):
        text = re.sub(r"[.,]0+(?=[ ,;\]]|$)", "", text)
    return re.sub(r"[\s,;\[\]()]", "", re.sub(r"-\d+", "?", text)).encode()


def spell(record: Record, order: str | None) -> None:
    """Turn a record's digits into states, if its labels are digits."""
    labels = record.labels or b""
    if not labels.lstrip(b"?")[:1].isdigit() or labels.translate(None, _DIGITS + b"?"):
        return
    if order is None:
        record.refuse(
            "the labels are numbers; say which state each stands for, in order from 0, "
            "as in --label-order HEC, or read them with --target binary, classes or real"
        )
    elif found := stray(labels, _DIGITS[: len(order)] + b"?"):
        record.refuse(f"the label {found} is beyond the order {order}")
    else:
        record.labels = labels.translate(bytes.maketrans(_DIGITS[: len(order)], order.encode()))
