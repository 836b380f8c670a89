"""Tables with a row per residue, of a declared target's labels or predictions."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ssp_encode import limits
from ssp_encode._util.arrays import Array
from ssp_encode._util.escaping import from_cell
from ssp_encode.dataset.declaration import Declaration
from ssp_encode.dataset.record import ReadOptions, Record
from ssp_encode.formats.delimited import Header, decimal_mark, find_header, numbers, rows_below
from ssp_encode.formats.fasta import set_split
from ssp_encode.formats.numbered_labels import digits
from ssp_encode.formats.residue_names import letter_of
from ssp_encode.formats.source import Source
from ssp_encode.formats.target_fasta import with_prediction

_NAMES = {
    "id": ("id", "chain", "chain_id", "protein", "name"),
    "position": ("position", "pos", "n"),
    "residue": ("residue", "aa", "res"),
    "label": ("target", "label", "state", "value", "prediction"),
    "score": ("p_1", "score", "probability"),
    "threshold": ("threshold",),
    "mask": ("mask",),
    "split": ("split", "set"),
}


def _header(lines: Sequence[str]) -> Header | None:
    def accept(names: list[str]) -> bool:
        fields = _columns(names)
        return "position" in fields and not fields.keys().isdisjoint(("label", "score"))

    return find_header(lines, accept, or_blanks=True)


def _columns(names: Sequence[str]) -> dict[str, int]:
    """Of a field's names, the earliest in the list counts."""
    places = {name.lower(): place for place, name in enumerate(names)}
    return {field: places[name] for field, known in _NAMES.items() for name in known[::-1] if name in places}


def detect(source: Source) -> bool:
    return _header(source.opening) is not None


def read(source: Source, options: ReadOptions) -> Iterator[Record]:
    header = _header(source.lines)
    if header is None:
        raise source.error(None, "the header row is too far down")
    target = options.target
    columns = _columns(header.names)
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
        record = Record(source.path, int(lines[members[0]]), name)
        yield _fill(record, target, positions[members], {field: cells[field][members] for field in cells})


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


def _fill(record: Record, target: Declaration, places: Array, cells: Mapping[str, Array]) -> Record:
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
    record.predicted = target.of_predictions or (scores is not None and target.kind != "real")
    return with_prediction(
        record,
        target,
        in_order("label", "?"),
        scores if target.kind != "real" or "label" not in cells else None,
    )


def _letter(cell: str) -> str:
    return cell.upper() if len(cell) == 1 else letter_of(cell.upper()) or "?"
