"""Tables with a row for each residue. They have millions of rows, so each column becomes one small array."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from ssp_encode import limits
from ssp_encode._util.arrays import Array, object_array
from ssp_encode.dataset.alphabet import COIL_LETTERS
from ssp_encode.dataset.record import Record, are_scores
from ssp_encode.dataset.target import UNKNOWN, no_label
from ssp_encode.io.formats.tables import cells
from ssp_encode.io.formats.tables.columns import Columns
from ssp_encode.io.formats.tables.fields import CHAIN_ROLES, Fields, mark_chain, new_record
from ssp_encode.io.formats.tables.table import Block, Coded
from ssp_encode.io.merging import disagreement, fit_to

_STATE_ROLES = {"dssp3": 3, "dssp8": 8}
_RESIDUE_ROLES = ("residue", "mask", "score", "label", *_STATE_ROLES)
_IN_ORDER = np.arange(limits.CHAIN_LENGTH, dtype=np.int32).tobytes()
_ABSENT = {"residue": ord("X"), "mask": ord("0")}  # where a position has no row; labels are unknown there


class _HasScoresError(Exception):
    """A binary prediction's column has turned out to hold scores, and no classes."""


def read_residue_rows(columns: Columns) -> Iterator[Record]:
    try:
        rows = _Rows(columns)
    except _HasScoresError:
        columns.by_role["score"] = columns.by_role.pop("label")
        rows = _Rows(columns)
    chains = rows.by_chain()
    if chains and columns.has("position"):
        _check_size(columns, rows, chains)
    has_marks = columns.has(*CHAIN_ROLES)
    for number, members in enumerate(chains):
        values = {role: array[members] for role, array in rows.arrays.items()}
        chain = int(values["chain"][0])
        record = new_record(columns, int(values["line"][0]), rows.ids[chain], number + 1)
        if len(chains) == 1 and record.has_made_up_id:
            record.id = None  # the file's stem names it
            record.has_made_up_id = False
        record.fault = rows.faults.get(chain)
        if has_marks:
            mark_chain(record, columns, rows.marks[chain])
        if columns.layout and columns.has("residue") and not columns.target.reads_labels:
            yield from _predicted_states(record, columns, values)
        else:
            yield _filled(record, columns, values, rows.first_position)


class _Rows:
    """The whole table: an array for each role, and what belongs to a chain by the chain's number."""

    def __init__(self, columns: Columns) -> None:
        self._columns = columns
        self._numbers: dict[tuple[str, str], int] = {}  # by the id, or without one by the sequence
        self._numbers_of_rows: dict[tuple[str, ...], int] = {}
        self.marks: list[list[dict[str, str]]] = []
        self.faults: dict[int, str] = {}
        pieces = defaultdict(list)
        used = columns.used
        real_roles = ("score", "label") if columns.target.kind == "real" else ("score",)
        numeric = [place for role in real_roles for place in columns.by_role.get(role, ())]
        for block in columns.table.blocks(used, numeric):
            for role, array in self._read(
                _without_fillers(block, [columns.table.names[c] for c in used])
            ).items():
                pieces[role].append(array)
        self.arrays = {role: np.concatenate(pieces.pop(role)) for role in list(pieces)}
        self.ids = [chain_id for chain_id, _ in self._numbers]
        self.first_position = int(self.arrays.get("position", np.ones(1)).min(initial=1))
        if not columns.target.reads_labels:
            for role in self.arrays.keys() & {"label", *_STATE_ROLES}:
                _decide_blanks(self.arrays[role])

    def by_chain(self) -> Sequence[Array | slice]:
        """Return each chain's rows. A program's files may have been joined, so its chains need no ids."""
        if not self.ids:
            return []
        chains = self.arrays["chain"]
        order = None if (chains[1:] >= chains[:-1]).all() else np.argsort(chains, kind="stable")
        if self._columns.layout and not self._columns.has("id") and "position" in self.arrays:
            starts = np.flatnonzero(self.arrays["position"] == self.arrays["position"][0]).tolist()
        else:
            starts = [0, *np.cumsum(np.bincount(chains)).tolist()[:-1]]
        spans = list(map(slice, starts, [*starts[1:], len(chains)]))
        return spans if order is None else [order[span] for span in spans]

    def _read(self, block: Block) -> dict[str, Array]:
        if not len(block.lines):
            return {}
        columns = self._columns
        by_place = dict(zip(columns.used, block.columns, strict=True))
        arrays = {"line": block.lines.astype(np.int32), "chain": self._chains(block, by_place)}
        if columns.has("position"):
            arrays["position"] = self._positions(block, by_place[columns.by_role["position"][0]])
        for role in filter(columns.has, _RESIDUE_ROLES):
            read = [
                self._values(role, place, by_place[place], block, arrays) for place in columns.by_role[role]
            ]
            arrays[role] = reduce(np.minimum, read)  # only masks can be several
        return arrays

    def _chains(self, block: Block, by_place: Mapping[int, Coded]) -> Array:
        """Return each row's chain. Rows that say the same of their chain are looked at only once."""
        by_role = self._columns.by_role
        places = [place for role in ("id", *CHAIN_ROLES) for place in by_role.get(role, ())]
        kinds = np.zeros(len(block.lines), np.int64)  # rows of one kind have the same cells in these columns
        for count, place in enumerate(places):
            codes, values = by_place[place]
            kinds = (
                np.unique(kinds * len(values) + codes, return_inverse=True)[1]
                if count
                else codes.astype(np.int64, copy=False)
            )
        starts = np.flatnonzero(np.append(True, kinds[1:] != kinds[:-1]))
        firsts = np.full(kinds.max() + 1, len(kinds))
        np.minimum.at(firsts, kinds[starts], starts)
        rows = np.sort(firsts[firsts < len(kinds)])
        texts = (object_array(by_place[place].texts())[by_place[place].codes[rows]] for place in places)
        known = self._numbers_of_rows
        numbers = np.zeros(len(firsts), np.int32)
        for kind, line, *cells_of_row in zip(
            kinds[rows].tolist(), block.lines[rows].tolist(), *texts, strict=True
        ):
            if (row := tuple(cells_of_row)) not in known:
                known[row] = self._chain_of(Fields(self._columns, dict(zip(places, row, strict=True))), line)
            numbers[kind] = known[row]
        return numbers.take(kinds)

    def _chain_of(self, fields: Fields, line: int) -> int:
        chain_id = fields.id
        if self._columns.has("id") and not chain_id:
            raise self._columns.table.error(line, "the row has no id")
        if self._columns.layout:  # NetSurfP writes the whole FASTA header
            chain_id = chain_id.partition(" ")[0]
        number = self._numbers.setdefault(
            (chain_id, "" if chain_id else fields.text("sequence")), len(self.marks)
        )
        if number == len(self.marks):
            self.marks.append([])
        if marks := fields.of_chain():
            self.marks[number].append(marks)
        return number

    def _positions(self, block: Block, column: Coded) -> Array:
        texts = column.texts()
        numbers = [cells.whole_number(text) for text in texts]
        known = [-1 if number is None or number > limits.CHAIN_LENGTH else number for number in numbers]
        positions = np.array(known, np.int32).take(column.codes)
        if positions.min() < 0:
            row = positions.argmin()
            cause = f"{texts[column.codes[row]]!r} is no position from 1 to {limits.CHAIN_LENGTH:,}"
            if self._columns.has("residue"):
                cause += "; to take each chain's rows in their order, give --column position="
            raise self._columns.table.error(int(block.lines[row]), cause)
        return positions

    def _values(
        self, role: str, place: int, column: Coded, block: Block, arrays: Mapping[str, Array]
    ) -> Array:
        """Return a column's stored values. A chain is damaged by the first of them that is refused."""
        columns = self._columns
        target = columns.target
        if (
            role == "label"
            and target.may_be_scores
            and not columns.has("score")
            and are_scores(column.texts())
        ):
            raise _HasScoresError
        if role == "score" and not target.is_unused:
            target = replace(target, kind="real")
        is_target = role == "score" or (role == "label" and target.reads_labels)
        if is_target:
            is_real = target.kind == "real"
            stored, is_refused = target.stored(
                columns.table.plain_numbers(column, block.lines) if is_real else column.texts()
            )
        else:
            letters = [_LETTER_READERS.get(role, _state)(text) or "\0" for text in column.texts()]
            stored = np.frombuffer("".join(letters).encode(), np.uint8)
            is_refused = stored == 0
        if is_refused.any():
            texts = column.texts()
            refused = np.flatnonzero(is_refused[column.codes])
            _, firsts = np.unique(arrays["chain"][refused], return_index=True)
            beside = [texts[code] for code in column.codes[:1000]]
            for row in refused[firsts].tolist():
                text = texts[column.codes[row]]
                cause = target.cause(text, beside) if is_target else _CAUSES.get(role, "is no state")
                cause = f"{text!r} in the column {columns.table.names[place]} {cause}"
                error = columns.table.error(int(block.lines[row]), cause)
                self.faults.setdefault(int(arrays["chain"][row]), error.message)
        return np.asarray(stored.take(column.codes))


def _state(text: str) -> str | None:
    """A number is kept as a digit, for which the user gives the order of the states."""
    if text.startswith("-") and text[1:2].isdigit():
        return "?"
    letter = text.upper() if cells.whole_number(text) is None else str(cells.whole_number(text))
    return (letter or " ") if len(letter) < 2 and letter.isascii() else None


_LETTER_READERS = {"residue": cells.residue_in, "mask": cells.flag}
_CAUSES = {"residue": "is no residue", "mask": "is neither 0 nor 1"}


def _decide_blanks(states: Array) -> None:
    """An empty cell is coil, as in DSSP's own files, unless the table has a letter for that."""
    if np.isin(states, list(COIL_LETTERS)).any() or np.isin(states, list(b"0123456789")).any():
        states[states == ord(" ")] = UNKNOWN


def _without_fillers(block: Block, names: Sequence[str]) -> Block:
    """Drop the empty rows, and the header that files which were joined repeat."""
    if not block.columns:
        return block
    is_filler = np.zeros(len(block.lines), bool)
    for filler in ([""] * len(names), names):
        matches = np.ones(len(block.lines), bool)
        for column, text in zip(block.columns, filler, strict=True):
            is_text = column.values.dtype == object
            is_alike = column.values == text if is_text else np.isnan(column.values) & (not text)
            if not is_alike.any():
                break
            matches &= is_alike[column.codes]
        else:
            is_filler |= matches
    if not is_filler.any():
        return block
    kept = []
    for column in block.columns:
        used, codes = np.unique(column.codes[~is_filler], return_inverse=True)
        kept.append(Coded(codes, column.values[used]))
    return Block(block.lines[~is_filler], kept)


def _check_size(columns: Columns, rows: _Rows, chains: Sequence[Array | slice]) -> None:
    """A few rows at far positions would make long chains."""
    positions = rows.arrays["position"]
    if len(chains) * int(positions.max()) <= limits.TEXT_BYTES:
        return
    if sum(int(positions[members].max()) for members in chains) > limits.TEXT_BYTES:
        raise columns.table.error(None, f"the chains pass the limit of {limits.TEXT_BYTES:,} residues in all")


def _filled(record: Record, columns: Columns, values: dict[str, Array], first_position: int) -> Record:
    """Put a chain's rows in order. A residue without a row has no label."""
    target = columns.target
    record.format = "residue table"
    record.is_renamed = columns.is_own_prediction
    record.may_be_longer = "position" in values and (columns.has_labels or target.is_unused)
    if "position" in values:
        values = _in_order(record, values, first_position)
    whole_sequence = record.sequence
    record.sequence = values["residue"].tobytes() if "residue" in values else None
    record.mask = values["mask"].tobytes() if "mask" in values else None
    if not target.reads_labels:
        role = next((role for role in (*_STATE_ROLES, "label") if role in values), None)
        record.labels = values[role].tobytes() if role else None
        record.states = 8 if role == "dssp8" else 0
    elif target.kind == "real" and "score" in values:
        record.targets = {target.name: values["score"]}
    elif "label" in values or "score" in values:
        record.scores = None if target.is_unused else values.get("score")
        labels = values["label"] if "label" in values else np.full(len(values["score"]), UNKNOWN, np.uint8)
        record.targets = {target.name: labels}
    return _on_sequence(record, whole_sequence) if whole_sequence else record


def _in_order(record: Record, values: dict[str, Array], first_position: int) -> dict[str, Array]:
    """The table counts from 1, unless it has a position 0."""
    places = values["position"] - first_position
    if places.tobytes() == _IN_ORDER[: places.nbytes]:
        return values
    counts = np.bincount(places)
    if counts.max() > 1:
        record.refuse(
            f"position {counts.argmax() + first_position} has several rows; "
            "if they are of different chains, give --column id=NAME for each column that tells them apart"
        )
    if not counts.all():
        record.warnings += ("whose table skips positions, which get no label",)
    ordered = {}
    for role, array in values.items():
        ordered[role] = np.full(len(counts), _ABSENT.get(role, no_label(array.dtype)), array.dtype)
        ordered[role][places] = array
    return ordered


def _on_sequence(record: Record, sequence: bytes) -> Record:
    """The table has the chain's whole sequence in each row."""
    whole = Record(record.path, record.line).with_sequence(sequence)
    fit_to(record, whole)
    if cause := whole.fault or disagreement(whole, record):
        record.fault = record.fault or cause
    record.sequence = sequence
    record.may_be_longer = False
    return record


def _predicted_states(record: Record, columns: Columns, values: Mapping[str, Array]) -> Iterator[Record]:
    """A program lists every residue in order, and may predict three states and eight apart."""
    positions = values.get("position", np.arange(len(values["line"])))
    first = 0 if positions[0] == 0 and not (columns.has("position") and columns.name_of("position")) else 1
    if (is_wrong := positions != np.arange(len(positions)) + first).any():
        row = int(is_wrong.argmax())
        raise columns.table.error(
            int(values["line"][row]),
            f"row {positions[row]} follows row {row + first - 1}; rows are missing, repeated or sorted",
        )
    for role in filter(values.__contains__, (*_STATE_ROLES, "label")):
        states = _STATE_ROLES.get(role, 0)
        labels = values[role].tobytes()
        yield replace(
            record, sequence=values["residue"].tobytes(), labels=labels, states=states, format="ss2"
        )
