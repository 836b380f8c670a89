"""The labels or predictions of a declared target, in files that are no tables.

They come as three-line records, label files, or a row for each residue below a FASTA header.
"""

import re
from collections.abc import Iterator, Sequence

from ssp_encode.dataset.alphabet import is_gene, looks_like_protein
from ssp_encode.dataset.declaration import Declaration, LabelError, other_kind, tokens
from ssp_encode.dataset.record import ReadOptions, Record
from ssp_encode.errors import UsageError
from ssp_encode.io.formats.fasta import headed_records
from ssp_encode.io.formats.source import Source

_RECORDS_EXAMINED = 200
_CAID_ROW = re.compile(rb"\s*\d+[ \t,;]+[A-Za-z][ \t,;]+[-+\d.,eE]*")
_BARE_CAID_ROW = re.compile(r"\s*1\s+[A-Za-z]\s+([*.]\s+)?\d\.\d")
_DISO_STATES = {"*": "1", ".": "0"}
_LABELLED_ROW = re.compile(rb"\s*\S+[ \t]+-?\d+[A-Z]?[ \t]+[A-Z][ \t]+\S+[ \t]*(\n|$)")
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
    """A record may have a line for each of several targets. Those are its columns, after the residues."""
    chosen = [int(name) for name in options.columns.get("label", ()) if name.isdecimal() and int(name) > 1]
    for record, body in zip(headed_records(source, options), source.entries.bodies, strict=True):
        lines = _halves(body)
        if len(lines) == 2 or (len(lines) > 2 and chosen and chosen[0] <= len(lines)):
            record.with_sequence(lines[0].upper().removesuffix(b"*"))
            yield record.with_target(options.target, lines[chosen[0] - 1 if len(lines) > 2 else 1].decode())
        else:
            advice = f"; pick one with --column label=N, from 2 to {len(lines)}" if len(lines) > 2 else ""
            yield record.refuse(
                f"expected a line of residues and a line of labels, found {len(lines)} lines in all{advice}"
            )


def _halves(body: bytes) -> list[bytes]:
    """Return a record's lines. Residues and labels that are wrapped alike are joined."""
    lines = [line.strip() for line in body.split(b"\n") if line.strip()]
    half = len(lines) // 2
    lengths = list(map(len, lines))
    are_lines_of_labels = len(set(lengths)) == 1 and not looks_like_protein(b"".join(lines[1:2]))
    if half > 1 and lengths[:half] == lengths[half:] and not are_lines_of_labels:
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


def read_capitals(source: Source, options: ReadOptions) -> Iterator[Record]:
    """Read sequences whose positive residues are in capitals, as BepiPred writes epitopes."""
    if options.target.kind != "binary":
        raise UsageError("the role capitals gives binary labels; add --target binary")
    for record, letters in zip(headed_records(source, options), source.entries.letters, strict=True):
        residues = letters.removesuffix(b"*")
        labels = "".join("1" if letter.isupper() else "0" for letter in residues.decode())
        yield record.with_sequence(residues.upper()).with_target(options.target, labels)


def detect_labelled_rows(source: Source) -> bool:
    return any(_LABELLED_ROW.match(body) for body in source.entries.bodies[:3])


def read_labelled_rows(source: Source, options: ReadOptions) -> Iterator[Record]:
    """ScanNet's rows have the chain, the residue's number in its structure, the residue and the label."""
    for record, body in zip(headed_records(source, options), source.entries.bodies, strict=True):
        rows = [line.split() for line in body.decode().split("\n") if line.strip()]
        if odd := next((row for row in rows if len(row) != 4 or len(row[2]) != 1), None):
            found = " ".join(odd)[:40]
            yield record.refuse(f"expected rows of a chain, a number, a residue and a label, found {found!r}")
            continue
        chains = [row[0] for row in rows]
        record.breaks = tuple(place for place in range(1, len(rows)) if chains[place] != chains[place - 1])
        record.with_sequence("".join(row[2] for row in rows).upper().encode())
        yield record.with_target(options.target, [row[3] for row in rows])


def detect_caid(source: Source) -> bool:
    """Without a header, as a program writes one chain, the first row must have a score."""
    if source.entries.headers:
        return any(_CAID_ROW.match(body) for body in source.entries.bodies[:3])
    first = next((line for line in source.opening if not line.startswith("#")), "")
    return _BARE_CAID_ROW.match(first) is not None


def read_caid(source: Source, options: ReadOptions) -> Iterator[Record]:
    """A row has the position, the residue, a score and a state. Either of the last two may be empty.

    IUPred2A writes ANCHOR's score in place of the state, and that is passed over. A .diso file has
    the state first, as * or a point.
    """
    target = options.target
    records = headed_records(source, options) or [Record(source.path)]
    for record, body in zip(records, source.entries.bodies or [source.data], strict=True):
        lines = [line.strip() for line in body.decode().split("\n") if line.strip() and line[0] != "#"]
        rows = [
            [*re.split(r"\t|;" if re.search(r"[\t;]", line) else r"[, ] *", line), "", ""] for line in lines
        ]
        positions, residues, scores, states = (
            [row[column].strip() for row in rows if len(row) > 3] for column in range(4)
        )
        if set(scores) <= _DISO_STATES.keys():
            scores, states = states, [_DISO_STATES[state] for state in scores]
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
    if detect_labelled_rows(source):
        return other_kind(
            b"".join(line.split()[-1] for line in entries.bodies[0].split(b"\n") if line.strip())
        )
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
