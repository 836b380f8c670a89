"""Tables with a row for each chain, whose labels are a line or a list in one cell."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ssp_encode import limits
from ssp_encode._util.arrays import Array
from ssp_encode.dataset.origin import PROFILE_TRACKS, UNKNOWN_ORIGIN
from ssp_encode.dataset.record import Record, joint_mask
from ssp_encode.dataset.target import REDUCTIONS
from ssp_encode.io.formats.labels import Blanks, are_numbers, digits, spell
from ssp_encode.io.formats.tables import cells
from ssp_encode.io.formats.tables.columns import STRUCTURE_ROLES, Columns
from ssp_encode.io.formats.tables.fields import Fields, mark_chain, new_record
from ssp_encode.io.formats.tables.table import Cell, as_text

_TAPE_ORDERS = {8: "GHIBESTC", 0: "HEC"}  # by the number of states that a record's column tells


def read_chain_rows(columns: Columns) -> Iterator[Record]:
    used = columns.used
    sequences = cells.filled(columns.sample("sequence"))
    have_stops = 2 * sum(sequence.endswith("*") for sequence in sequences) > len(sequences)
    records = []
    unlabelled = set()
    for number, row in enumerate(columns.table.rows(used), 1):
        fields = Fields(columns, dict(zip(used, row.cells, strict=True)))
        record = new_record(columns, row.line, fields.id, number)
        record.format = columns.table.format if columns.has("sequence") else "table of labels"
        try:
            if row.fault:
                raise ValueError(row.fault)
            _fill(record, columns, fields, has_stop=have_stops)
        except (ValueError, TypeError, OverflowError) as error:
            record.refuse(str(error))
        if not (record.has_labels or record.fault):
            if not record.sequence or (record.id, record.sequence, record.split) in unlabelled:
                continue  # the row says nothing, or nothing new
            unlabelled.add((record.id, record.sequence, record.split))
        records.append(record)
        yield record
        eight_states = fields.text("eight_states")
        if columns.is_own_json and columns.target.of_predictions and eight_states.isupper():  # and no flag
            yield replace(record, labels=eight_states.encode(), states=8)
    if columns.has("resolved") and columns.keys[columns.by_role["resolved"][0]] == "disorder":
        _check_disorder(columns, records)


def _fill(record: Record, columns: Columns, fields: Fields, *, has_stop: bool) -> None:
    """Give a record its row's cells. Raise ValueError for one that is damaged."""
    for role in ("sequence", "label", "mask", "resolved", *STRUCTURE_ROLES):
        for name, cell in fields.named(role):
            if "..." in cell:
                raise ValueError(f"the {name} cell holds '...', left by a printed array; values are lost")
    mark_chain(record, columns, [fields.of_chain()])
    roles = STRUCTURE_ROLES if columns.target.reads_labels else (*STRUCTURE_ROLES, "label")
    states = {name: _states(record, cell) for role in roles for name, cell in fields.named(role)}
    masks = {name: _flags(name, cell) for role in ("mask", "resolved") for name, cell in fields.named(role)}
    for _, cell in fields.named("label") if columns.target.reads_labels else ():
        record.with_target(columns.target, cell if isinstance(cell, str) else list(map(str, cell)))
    if isinstance(scores := fields.cell("score"), list):
        record.with_target(columns.target, "?" * len(scores))
        record.scores = columns.target.numbers(list(map(str, scores)))
    elif fields.named("score"):
        record.with_target(columns.target, fields.text("label") or "?")
        record.scores = columns.target.numbers([fields.text("score")])
    lengths = {name: len(values) for name, values in (states | masks).items()}
    if columns.has("sequence"):
        _check_sequence(record, lengths, has_stop=has_stop)

    record.labels = next(iter(states.values()), None)
    has_eight_states = fields.named("dssp8") or cells.flag(fields.text("eight_states")) == "1"
    record.states = 8 if record.labels and has_eight_states else 0
    if "primary" in columns.keys:
        spell(record, _TAPE_ORDERS[record.states])
    record.mask = joint_mask(list(masks.values()))
    record.resolved = masks.pop(columns.name_of("resolved"), None) if columns.has("resolved") else None
    record.evaluated = joint_mask(list(masks.values()))
    _fill_from_own_output(record, columns, fields)


def _check_sequence(record: Record, lengths: dict[str, int], *, has_stop: bool) -> None:
    """Some tables write * for an odd residue, so a last one is a stop only where most sequences have one."""
    sequence = record.sequence or b""
    is_labelled = len(sequence) in (*lengths.values(), *map(len, (record.targets or {}).values()))
    record.with_sequence(sequence.removesuffix(b"*") if has_stop and not is_labelled else sequence)
    for name, length in lengths.items():
        if length != len(record):
            hint = f"; {record.hint}" if record.hint else ""
            record.refuse(f"the row has {len(record)} residues, but {name} has {length} values{hint}")


def _states(record: Record, cell: Cell) -> bytes:
    are_letters = isinstance(cell, list) and all(isinstance(one, str) and not one.isdigit() for one in cell)
    text = "".join(cell) if are_letters else as_text(cell)
    if are_numbers(text):
        return digits(text)
    letters = text.upper().encode()
    if letters.startswith(b"["):  # a printed list
        return letters.translate(None, b"[]'\", ")
    Blanks.of(letters).set_labels(record, letters, len(record.sequence or b"") or None)
    return record.labels or b""


def _flags(name: str, cell: Cell) -> bytes:
    flags = digits(as_text(cell).lower().replace("true", "1").replace("false", "0"))
    if flags.strip(b"01"):
        raise ValueError(f"the {name} cell holds something other than 0 and 1")
    return flags


def _fill_from_own_output(record: Record, columns: Columns, fields: Fields) -> None:
    """Read what only `export` and `predict` write."""
    record.reduction = fields.text("reduction") if fields.text("reduction") in REDUCTIONS else None
    record.breaks = tuple(map(int, fields.text("breaks").split()))
    if cells.flag(fields.text("predicted")) == "1":
        record.predicted = record.is_renamed = True
    if record.is_renamed and record.targets and record.threshold is not None and record.scores is None:
        scores = np.array(fields.cell("probabilities"), float).reshape(-1, 2)[:, 1]
        if columns.target.kind == "real":
            record.targets = {columns.target.name: scores}
        else:
            record.scores = scores
    if names := [name for name in PROFILE_TRACKS if fields.cell(name)]:
        record.tracks = {name: _track(name, fields.cell(name), len(record)) for name in names}
        record.origins = dict.fromkeys(names, UNKNOWN_ORIGIN)


def _track(name: str, rows: Any, length: int) -> Array:
    values = np.array(rows)
    if values.shape != (length, 20) or values.dtype.kind not in "if" or not np.isfinite(values).all():
        raise ValueError(f"{name} is not {length} rows of 20 finite numbers")
    if name == "freq" and values.min() < 0:
        raise ValueError("freq has a negative value")
    if np.abs(values).max() > limits.LARGEST_VALUE:
        raise ValueError(f"{name} has a value above the limit of {limits.LARGEST_VALUE:g}")
    fits_a_byte = values.dtype.kind == "i" and np.abs(values).max() < 128
    return values.astype(np.int8) if fits_a_byte else values


def _check_disorder(columns: Columns, records: Sequence[Record]) -> None:
    """NetSurfP's column called disorder has 1 for a resolved residue. Refuse one that means the opposite.

    Helices and strands lie in resolved residues. Where there are none to tell by, most residues are resolved.
    """
    sound = [record for record in records if record.resolved and not record.fault]
    is_resolved = np.frombuffer(b"".join(record.resolved or b"" for record in sound), np.uint8) == ord("1")
    labels = np.frombuffer(b"".join(record.labels or bytes(len(record)) for record in sound), np.uint8)
    is_structured = np.isin(labels, list(b"HE"))
    evidence = is_resolved[is_structured] if is_structured.any() else is_resolved
    if 2 * evidence.sum() < len(evidence):
        raise columns.table.error(
            None,
            "the column disorder must have 1 for a resolved residue, as in NetSurfP's tables, but here it "
            "seems to have 1 for a disordered one; to learn it, give --target disorder=binary, "
            "and to pass it over, give --column mask=",
        )
