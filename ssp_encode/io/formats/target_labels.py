"""The labels or predictions of a declared target.

They come as three-line records, label files, CAID's predictions, or tables with a row per residue.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ssp_encode import limits
from ssp_encode._util.arrays import Array
from ssp_encode._util.escaping import from_cell
from ssp_encode.dataset.alphabet import are_labels, are_other_annotations, is_gene, looks_like_protein
from ssp_encode.dataset.declaration import Declaration, LabelError, tokens
from ssp_encode.dataset.record import ReadOptions, Record
from ssp_encode.io.formats.delimited import (
    Header,
    ambiguous_prediction,
    decimal_mark,
    find_header,
    numbers,
    prediction_name,
    rows_below,
)
from ssp_encode.io.formats.fasta import headed_records, set_split
from ssp_encode.io.formats.labels import digits
from ssp_encode.io.formats.polymers import letter_of
from ssp_encode.io.formats.source import Source

_RECORDS_EXAMINED = 200
_CAID_ROW = re.compile(rb"\s*\d+[ \t,;]+[A-Za-z][ \t,;]+[-+\d.,eE]*")
_MASK_NAME = re.compile(r"mask|resolved", re.IGNORECASE)

_COLUMN_NAMES = {
    "id": ("id", "chain", "chain_id", "protein", "name"),
    "position": ("position", "pos", "n"),
    "residue": ("residue", "aa", "res"),
    "label": ("target", "label", "state", "value", "prediction"),
    "score": ("p_1", "score", "probability"),
    "threshold": ("threshold",),
    "mask": ("mask",),
    "split": ("split", "set"),
}


# FASTA-like files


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
    if are_labels(labels.upper()) and not (are_other_annotations(labels.upper()) or labels.isdigit()):
        return None
    if re.search(rb"\d[.,]\d", labels):
        return "real"
    return None if not labels else "classes" if labels.translate(None, b"01-?;, ") else "binary"


# Tables with a row per residue


def _table_header(lines: Sequence[str]) -> Header | None:
    def accept(names: list[str]) -> bool:
        fields = _columns(names)
        return "position" in fields and not fields.keys().isdisjoint(("label", "score"))

    return find_header(lines, accept, or_blanks=True)


def _columns(names: Sequence[str]) -> dict[str, int]:
    """Of a field's names, the earliest in the list counts."""
    places = {name.lower(): place for place, name in enumerate(names)}
    return {
        field: places[name]
        for field, known in _COLUMN_NAMES.items()
        for name in known[::-1]
        if name in places
    }


def _predicted_columns(source: Source, header: Header, target: Declaration) -> dict[str, int]:
    """Find the columns of a prediction. The table may hold the truth too, which must not be scored."""
    columns = _columns(header.names)
    names = [name.lower() for name in header.names]
    if "p_1" in names and "p_2" in names:  # the probability of one class among several is no score
        del columns["score"]
    predicted = prediction_name(source, header.line, names)
    if own := predicted or next((name for name in ("state", "value") if name in names), None):
        columns["label"] = names.index(own)
        if predicted and target.kind == "real":
            columns.pop("score", None)
    elif "score" in columns and target.kind != "classes":
        columns.pop("label", None)
    elif "label" in columns:
        others = [name for place, name in enumerate(names) if name and place not in columns.values()]
        if others and names[columns["label"]] in ("label", "target"):
            raise source.error(header.line, ambiguous_prediction(names[columns["label"]], others))
    return columns


def detect_residue_table(source: Source) -> bool:
    return _table_header(source.opening) is not None


def read_residue_table(source: Source, options: ReadOptions) -> Iterator[Record]:
    header = _table_header(source.lines)
    if header is None:
        raise source.error(None, "the header row is too far down")
    target = options.target
    columns = _predicted_columns(source, header, target) if target.of_predictions else _columns(header.names)
    names = [name.lower() for name in header.names]
    is_own = any(name.startswith("p_") for name in names) and "state" in names
    rows = list(rows_below(source, header))
    cells = {field: np.array([row[column] for _, row in rows], object) for field, column in columns.items()}
    if "label" in cells:
        cells["label"] = np.array(list(map(from_cell, cells["label"])), object)
    lines = np.array([line for line, _ in rows])
    if target.kind == "real" and "label" in cells:
        cells["label"] = _plain_numbers(source, header, lines, cells["label"])
    positions = _positions(source, lines, cells["position"])
    chains = defaultdict(list)
    for row, name in enumerate(cells["id"] if "id" in cells else [None] * len(rows)):
        if name == "":
            raise source.error(int(lines[row]), "the row has no id")
        chains[name and from_cell(name).removeprefix(">")].append(row)
    for name, members in chains.items():
        record = Record(source.path, int(lines[members[0]]), name, is_renamed=is_own)
        record.predicted = (
            target.of_predictions
            or is_own
            or ("label" in columns and names[columns["label"]] == "prediction")
        )
        yield _fill_from_table(
            record, target, positions[members], {field: cells[field][members] for field in cells}
        )


def _plain_numbers(source: Source, header: Header, lines: Array, cells: Array) -> Array:
    """Undo decimal commas, thousands and percentages. What is no number stays, to be judged later."""
    mark = decimal_mark(source, header, [(line, [cell]) for line, cell in zip(lines, cells, strict=True)])
    values = numbers(cells.tolist(), mark)
    return np.where(np.isnan(values), cells, values.astype(str))


def _positions(source: Source, lines: Array, cells: Array) -> Array:
    """Return places from 0. The table counts from 1, unless it has a position 0."""
    values = numbers([re.sub(r"[.,]0{1,2}$", "", cell) for cell in cells], ".")
    is_bad = ~((values >= 0) & (values <= limits.CHAIN_LENGTH) & (values == values.round()))
    if is_bad.any():
        row = is_bad.argmax()
        raise source.error(
            int(lines[row]), f"{cells[row]!r} is no position from 1 to {limits.CHAIN_LENGTH:,}"
        )
    return np.asarray(values.astype(int) - (0 not in values))


def _fill_from_table(
    record: Record, target: Declaration, places: Array, cells: Mapping[str, Array]
) -> Record:
    """Put a chain's rows in order. A residue without a row has no label."""
    counts = np.bincount(places)
    if counts.max() > 1:
        return record.refuse(f"position {cells['position'][counts[places].argmax()]} has several rows")

    def in_order(field: str, absent: str) -> list[str] | None:
        if field not in cells:
            return None
        ordered = np.full(len(counts), absent, object)
        ordered[places] = cells[field]
        return list(ordered)

    record.may_be_longer = True
    if not counts.all():
        record.warnings = ("whose table skips positions, which get no label",)
    if residues := in_order("residue", "X"):
        record.with_sequence("".join(map(_letter, residues)).encode())
    if mask := in_order("mask", "0"):
        record.mask = digits(" ".join(mask).lower().replace("true", "1").replace("false", "0"))
    if "split" in cells and cells["split"][0]:
        set_split(record, cells["split"][0])
    if "threshold" in cells:
        record.threshold = float(cells["threshold"][0].replace(",", "."))
    scores = in_order("score", "") if target.of_predictions or "label" not in cells else None
    record.predicted |= scores is not None and target.kind != "real"
    return with_prediction(record, target, in_order("label", "?"), scores)


def _letter(cell: str) -> str:
    return cell.upper() if len(cell) == 1 else letter_of(cell.upper()) or "?"
