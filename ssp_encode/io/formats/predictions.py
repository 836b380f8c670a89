"""Predictors' output: tables with a row per residue from any program, and PSIPRED's .horiz.

One reader serves all the tables, by a list of their layouts. The writers of .ss2, .horiz and CSV
are here too.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from ssp_encode._util.escaping import csv_text, from_cell
from ssp_encode.dataset.alphabet import sequence_fault
from ssp_encode.dataset.chain import Prediction
from ssp_encode.dataset.record import ReadOptions, Record
from ssp_encode.io.formats.delimited import Header, find_header, rows_below
from ssp_encode.io.formats.source import Source

_HORIZ_BLOCK = 60
_BANNER = "# PSIPRED HFORMAT"
PSIPRED_STATES = "HEC"  # the order of the probabilities that the writers are given


@dataclass(frozen=True)
class Layout:
    """The names of one program's columns, in lower case."""

    program: str
    position: str
    residue: str
    states: dict[int, str]  # the column of three states, of eight, or of each; programs predict them apart
    other_columns: tuple[str, ...]  # further columns, which tell it from other tables
    chain: str = "id"  # it may be absent
    banner: str | None = None  # what stands in place of a header; the columns are then in the order above

    @property
    def columns(self) -> list[str]:
        return [self.position, self.residue, *self.states.values(), *self.other_columns]

    def fits(self, names: Sequence[str]) -> bool:
        return self.banner is None and set(names) >= set(self.columns[1:])


LAYOUTS = (
    Layout("PSIPRED", "n", "aa", {3: "ss"}, tuple("che"), banner="# PSIPRED VFORMAT"),
    Layout("RaptorX", "n", "aa", {3: "ss"}, tuple("hec"), banner="#DeepConCNF_SS3"),
    Layout("RaptorX", "n", "aa", {8: "ss"}, tuple("hgiebtsl"), banner="#DeepConCNF_SS8"),
    Layout("Porter5", "#", "aa", {3: "ss"}, ("helix", "sheet", "coil")),
    Layout("Porter5", "#", "aa", {8: "ss"}, tuple("ghiebcst")),
    Layout("SPIDER3", "#", "seq", {3: "ss"}, ("asa", "phi", "psi")),
    Layout("SPOT-1D", "", "aa", {3: "ss3", 8: "ss8"}, ("p3h",)),
    Layout("NetSurfP", "n", "seq", {3: "q3", 8: "q8"}, ()),
    Layout("ssp_encode", "position", "residue", {8: "state"}, ("p_h", "p_g")),
    Layout("ssp_encode", "position", "residue", {3: "state"}, ("p_h",)),
)
_SEPARATORS = re.compile(r"\s*[;|]\s*|\s+|\s*,\s*")
_SCORE = re.compile(r"-?\d+(?:[.,]\d+)?(?:e-?\d+)?", re.IGNORECASE)
_BARE_ROW = re.compile(r"\s*\d{1,9}\s+[A-Za-z*]\s+[A-Za-z](?:\s+-?\d+\.\d+){3}\s*$")


class _Row(NamedTuple):
    line: int
    chain: str | int  # its id, or the number of the banner above it
    cells: dict[str, str]


def detect_prediction_table(source: Source) -> bool:
    return _by_banner(source) is not None or _header(source.opening) is not None


def read_prediction_table(source: Source, options: ReadOptions) -> Iterator[Record]:
    layout = _by_banner(source)
    if layout is not None:
        rows = _rows_under_banners(source, layout)
    elif header := _header(source.lines):
        layout = next(layout for layout in LAYOUTS if layout.fits([name.lower() for name in header.names]))
        rows = _rows_under_header(source, header, layout)
    else:
        raise source.error(None, "the header is damaged")
    chains = [list(chain) for _, chain in groupby(rows, lambda row: row.chain)]
    for number, chain in enumerate(chains, 1):
        _check_rows(source, chain, layout)
        residues = "".join(row.cells[layout.residue] for row in chain)
        for states, column in layout.states.items():
            record = predicted_record(source, residues, "".join(row.cells[column] for row in chain), states)
            if isinstance(chain[0].chain, str):
                record.id = chain[0].chain
            yield numbered(record, source, number, chain[0].line) if len(chains) > 1 else record


def predicted_record(source: Source, residues: str, labels: str, states: int = 3) -> Record:
    """Make the record of one chain's predicted states."""
    sequence = residues.upper().encode()
    if fault := sequence_fault(sequence):
        raise source.error(None, fault)
    return Record(
        source.path, sequence=sequence, labels=labels.upper().encode(), states=states, predicted=True
    )


def numbered(record: Record, source: Source, number: int, line: int) -> Record:
    """Place one of a file's several chains, and name it after the file if it has no id."""
    record.line = line
    record.has_made_up_id = record.id is None
    record.id = record.id or f"{source.stem}:{number}"
    return record


def _by_banner(source: Source) -> Layout | None:
    """PSIPRED's rows are known without their banner too."""
    for line in source.opening[:10]:
        for layout in LAYOUTS:
            if layout.banner and _has_banner(line, layout.banner):
                return layout
    first = next((line for line in source.opening if not line.startswith("#")), "")
    return LAYOUTS[0] if _BARE_ROW.match(first) and not _header(source.opening) else None


def _has_banner(line: str, banner: str) -> bool:
    return _SEPARATORS.sub(" ", line[:100].lstrip('" ')).lower().startswith(banner.lower())


def _header(lines: Sequence[str]) -> Header | None:
    return find_header(lines, lambda names: any(layout.fits(names) for layout in LAYOUTS), or_blanks=True)


def _rows_under_banners(source: Source, layout: Layout) -> Iterator[_Row]:
    banners = 0
    has_banner = any(_has_banner(line, str(layout.banner)) for line in source.opening[:10])
    for number, line in source.numbered():
        banners += _has_banner(line, str(layout.banner))
        text = line.replace('"', "").strip(" \t,;|")
        if not text or text.startswith("#") or (has_banner and not banners):
            continue
        has_other_separator = re.search(r"[\s;|]", text)  # so that a comma is a decimal mark
        cells = re.split(r"\s*[;|]\s*|,?\s+" if has_other_separator else ",", text)
        if len(cells) != len(layout.columns) or not all(map(_SCORE.fullmatch, cells[3:])):
            raise source.error(
                number, f"expected a number, a residue, a state and {len(layout.other_columns)} scores"
            )
        yield _Row(number, banners, dict(zip(layout.columns, cells, strict=True)))


def _rows_under_header(source: Source, header: Header, layout: Layout) -> Iterator[_Row]:
    names = [name.lower() for name in header.names]
    starts = 0
    first_position = None
    for line, cells in rows_below(source, header):
        named = dict(zip(names, cells, strict=True))
        position = named.get(layout.position)
        first_position = first_position or position
        starts += position is not None and position == first_position  # files were joined
        chain_id = from_cell(named.get(layout.chain, "")).removeprefix(">").split()
        if layout.chain in named and not chain_id:
            raise source.error(line, "the row has no id")
        yield _Row(line, chain_id[0] if chain_id else starts, named)


def _check_rows(source: Source, rows: Sequence[_Row], layout: Layout) -> None:
    first = 0 if not layout.position and re.fullmatch(r"0([.,]0+)?", rows[0].cells.get("", "")) else 1
    for expected, row in enumerate(rows, first):
        position = row.cells.get(layout.position, str(expected))
        if re.sub(r"[.,]0+$", "", position) != str(expected):
            raise source.error(
                row.line, f"row {position} follows row {expected - 1}; rows are missing, repeated or sorted"
            )
        for column in (layout.residue, *layout.states.values()):
            if len(row.cells[column]) != 1:
                what = "residue" if column == layout.residue else "state"
                raise source.error(row.line, f"{row.cells[column]!r} in the column {column} is no {what}")


# PSIPRED's layouts


def detect_horiz(source: Source) -> bool:
    return source.opening[0].startswith((_BANNER, "Conf: "))


def read_horiz(source: Source, options: ReadOptions) -> Iterator[Record]:
    chains: list[tuple[int, dict[str, str]]] = []
    for number, line in source.numbered():
        if line.startswith(_BANNER) or not chains:
            chains.append((number, {"Conf": "", "Pred": "", "AA": ""}))
        key, _, value = line.strip().partition(":")
        if key in chains[-1][1]:
            chains[-1][1][key] += value.strip()
    for number, (first_line, rows) in enumerate(chains, 1):
        if len({len(row) for row in rows.values()}) > 1:
            lengths = ", ".join(f"{key} has {len(row)}" for key, row in rows.items())
            raise source.error(first_line, f"the rows differ in length: {lengths}")
        record = predicted_record(source, rows["AA"], rows["Pred"])
        yield numbered(record, source, number, first_line) if len(chains) > 1 else record


def ss2_text(prediction: Prediction) -> str:
    """Write one row per residue, with the probabilities of coil, helix and strand."""
    rows = zip(prediction.sequence, prediction.states, prediction.probabilities.tolist(), strict=True)
    lines = (
        f"{position:4d} {residue} {state}  {coil:6.3f} {helix:6.3f} {strand:6.3f}\n"
        for position, (residue, state, (helix, strand, coil)) in enumerate(rows, 1)
    )
    # Rosetta's fragment picker insists on the first four words.
    return "# PSIPRED VFORMAT (PSIPRED format, by ssp_encode)\n\n" + "".join(lines)


def horiz_text(prediction: Prediction) -> str:
    """Write blocks of 60. As in PSIPRED, confidence is the lead of the best state over the next."""
    leads = (best - second for *_, second, best in map(sorted, prediction.probabilities.tolist()))
    confidence = "".join(str(min(int(10 * lead), 9)) for lead in leads)
    length = len(prediction.sequence)
    text = "# PSIPRED HFORMAT (PSIPRED format, by ssp_encode)\n"
    for start in range(0, length, _HORIZ_BLOCK):
        block = slice(start, min(start + _HORIZ_BLOCK, length))
        ruler = "".join(f"{position:10d}" for position in range(start + 10, block.stop + 1, 10))
        text += f"\nConf: {confidence[block]}\nPred: {prediction.states[block]}\n"
        text += f"  AA: {prediction.sequence[block]}\n      {ruler}\n\n"
    return text


# The package's own CSV: a row per residue, with a probability for each class


def real_text(value: float) -> str:
    """Write a real value so that it cannot be taken for a row of digits."""
    return repr(float(value))


def csv_header(prediction: Prediction) -> list[str]:
    if prediction.values is not None:
        return ["position", "residue", "value"]
    threshold = [] if prediction.threshold is None else ["threshold"]
    return ["position", "residue", "state", *(f"p_{state}" for state in prediction.classes), *threshold]


def csv_rows(prediction: Prediction) -> list[list[object]]:
    """A binary prediction is scored by its probabilities, so it has more digits, and states its threshold."""
    if prediction.values is not None:
        cells = [[real_text(value)] for value in prediction.values.tolist()]
    else:
        digits, threshold = (
            (".4f", []) if prediction.threshold is None else (".7g", [str(prediction.threshold)])
        )
        cells = [
            [state, *(format(value, digits) for value in probabilities), *threshold]
            for state, probabilities in zip(prediction.states, prediction.probabilities.tolist(), strict=True)
        ]
    rows = enumerate(zip(prediction.sequence, cells, strict=True), 1)
    return [[position, residue, *rest] for position, (residue, rest) in rows]


def csv_prediction(prediction: Prediction) -> str:
    return csv_text([csv_header(prediction), *csv_rows(prediction)])
