"""The labels or predictions of a declared target, in files that are no tables.

They come as three-line records, label files, or a row for each residue below a FASTA header.
"""

import re
from collections.abc import Iterator, Sequence

from ssp_encode.dataset.alphabet import is_gene, looks_like_protein
from ssp_encode.dataset.declaration import Declaration, LabelError, other_kind, tokens
from ssp_encode.dataset.record import ReadOptions, Record
from ssp_encode.io.formats.fasta import headed_records
from ssp_encode.io.formats.source import Source

_RECORDS_EXAMINED = 200
_CAID_ROW = re.compile(rb"\s*\d+[ \t,;]+[A-Za-z][ \t,;]+[-+\d.,eE]*")
_MASK_NAME = re.compile(r"mask|resolved", re.IGNORECASE)


def detect_target_three_line(source: Source) -> bool:
    """Look for residues above other symbols. Wrapped sequences have lines of one width."""
    bodies = [_halves(body) for body in source.entries.bodies[:_RECORDS_EXAMINED]]
    pairs = [lines for lines in bodies if len(lines) > 1]
    residues, labels = (b"".join(lines[place] for lines in pairs) for place in (0, 1))
    if not residues.replace(b"*", b"").isalpha() or not looks_like_protein(residues):
        return False
    widths = {len(lines[0]) for lines in pairs}
    are_never_wrapped = len(widths) > 2 and all(len(lines[0]) == len(lines[1]) for lines in pairs)
    is_annotated = not labels.isalpha() or 2 * len(labels) > len(residues)
    return are_never_wrapped or (is_annotated and not looks_like_protein(labels))


def read_target_three_line(source: Source, options: ReadOptions) -> Iterator[Record]:
    for record, body in zip(headed_records(source, options), source.entries.bodies, strict=True):
        lines = _halves(body)
        if len(lines) != 2:
            yield record.refuse(
                f"expected a line of residues and a line of labels, found {len(lines)} in all"
            )
        else:
            record.with_sequence(lines[0].upper().removesuffix(b"*"))
            yield record.with_target(options.target, lines[1].decode())


def _halves(body: bytes) -> list[bytes]:
    """Return a record's lines. Residues and labels that are wrapped alike are joined."""
    lines = [line.strip() for line in body.split(b"\n") if line.strip()]
    half = len(lines) // 2
    lengths = list(map(len, lines))
    if half > 1 and lengths[:half] == lengths[half:]:
        return [b"".join(lines[:half]), b"".join(lines[half:])]
    return lines


def detect_target_mask(source: Source) -> bool:
    """Binary labels look the same, so the name decides."""
    return bool(_MASK_NAME.search(source.path.name)) and not source.entries.text.translate(None, b"01")


def detect_target_labels(source: Source) -> bool:
    entries = source.entries
    return bool(entries.text) and "TARGET=" not in entries.headers[0] and not looks_like_protein(entries.text)


def read_target_labels(source: Source, options: ReadOptions) -> Iterator[Record]:
    for record, body in zip(headed_records(source, options), source.entries.bodies, strict=True):
        lines = body.decode().split("\n")
        are_listed = re.search(rb"[;,]|\d\.\d", body) or any(len(line.split()) > 1 for line in lines)
        labels = (
            [token for line in lines if line.strip() for token in tokens(line)]
            if are_listed
            else "".join(body.decode().split())
        )
        yield record.with_target(options.target, labels)


def detect_caid(source: Source) -> bool:
    return any(_CAID_ROW.match(body) for body in source.entries.bodies[:3])


def read_caid(source: Source, options: ReadOptions) -> Iterator[Record]:
    """A row has the position, the residue, a score and a state. Either of the last two may be empty.

    IUPred2A writes ANCHOR's score in place of the state, and that is passed over.
    """
    target = options.target
    for record, body in zip(headed_records(source, options), source.entries.bodies, strict=True):
        lines = [line.strip() for line in body.decode().split("\n") if line.strip()]
        rows = [
            [*re.split(r"\t|;" if re.search(r"[\t;]", line) else r"[, ] *", line), "", ""] for line in lines
        ]
        positions, residues, scores, states = (
            [row[column].strip() for row in rows if len(row) > 3] for column in range(4)
        )
        record.predicted = True
        has_states = any(states) and not any(
            re.search(r"[.,]\d", state) and not re.fullmatch(r"[01][.,]0", state) for state in states
        )
        if positions != [str(number) for number in range(1, len(rows) + 1)]:
            yield record.refuse(
                "the positions do not count up from 1; rows are missing, repeated or cut short"
            )
            continue
        record.with_sequence("".join(residues).upper().encode())
        yield with_prediction(record, target, states if has_states else None, scores if any(scores) else None)


def with_prediction(
    record: Record, target: Declaration, states: Sequence[str] | None, scores: Sequence[str] | None
) -> Record:
    """Set a prediction that has classes, numbers or both."""
    if target.kind == "real":
        return record.with_target(target, scores or states or [])
    if target.kind == "binary" and scores:
        try:
            record.scores = target.numbers(scores)
        except LabelError as error:
            return record.refuse(str(error))
    return record.with_target(target, states or ["?"] * len(scores or ()))


def suggested_kind(source: Source) -> str | None:
    """Name the kind that would read a file which is no secondary structure. This serves only a message."""
    entries = source.entries
    if detect_caid(source):
        return "binary"
    attribute = re.search(r"\sTARGET=(\S+)", entries.headers[0])
    if attribute:
        labels = attribute[1].encode()
    elif detect_target_three_line(source):
        labels = b"".join(b"".join(_halves(body)[1:]) for body in entries.bodies[:_RECORDS_EXAMINED])
    else:
        text = entries.text[:100_000]
        is_numbered_sequence = looks_like_protein(text.translate(None, b"0123456789"))
        is_sequence = is_numbered_sequence or is_gene(entries.letters[0].upper())
        labels = text if detect_target_labels(source) and not is_sequence else b""
    return other_kind(labels)
