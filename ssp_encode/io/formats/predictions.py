"""Predicted secondary structure as .ss2 and .horiz, and the writers of those and of CSV.

Predictions that have a header are read as any other table is.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ssp_encode._util.escaping import csv_text
from ssp_encode.dataset.alphabet import sequence_fault
from ssp_encode.dataset.prediction import Prediction, by_residue, further_thresholds, protein_cells
from ssp_encode.dataset.record import ReadOptions, Record
from ssp_encode.io.formats.source import Source

_HORIZ_BLOCK = 60
_BANNER = "# PSIPRED HFORMAT"
PSIPRED_STATES = "HEC"  # the order of the probabilities that the writers are given


class _Layout(NamedTuple):
    """Below its banner, a row has a position, a residue, a state and a score for each state."""

    banner: str
    states: int


_PSIPRED = _Layout("# PSIPRED VFORMAT", 3)
_LAYOUTS = (
    _PSIPRED,
    _Layout("#DeepConCNF_SS3", 3),
    _Layout("#DeepConCNF_SS8", 8),
)  # the others are RaptorX's
_SEPARATORS = re.compile(r"\s*[;|]\s*|\s+|\s*,\s*")
_SCORE = re.compile(r"-?\d+(?:[.,]\d+)?(?:e-?\d+)?", re.IGNORECASE)
_BARE_ROW = re.compile(r"\s*\d{1,9}\s+[A-Za-z*]\s+[A-Za-z](?:\s+-?\d+\.\d+){3}\s*$")


def detect_ss2(source: Source) -> bool:
    return _layout(source) is not None


def read_ss2(source: Source, options: ReadOptions) -> Iterator[Record]:
    layout = _layout(source) or _PSIPRED
    chains: dict[int, tuple[int, list[str], list[str]]] = {}  # by the number of banners above each
    for banners, line, (position, residue, state, *_) in _rows(source, layout):
        _, residues, states = chains.setdefault(banners, (line, [], []))
        if re.sub(r"[.,]0+$", "", position) != str(len(residues) + 1):
            raise source.error(
                line, f"row {position} follows row {len(residues)}; rows are missing, repeated or sorted"
            )
        for what, cell in (("residue", residue), ("state", state)):
            if len(cell) != 1:
                raise source.error(line, f"{cell!r} is no {what}")
        residues.append(residue)
        states.append(state)
    for number, (line, residues, states) in enumerate(chains.values(), 1):
        record = predicted_record(source, "".join(residues), "".join(states), layout.states)
        yield numbered(record, source, number, line) if len(chains) > 1 else record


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


def _layout(source: Source) -> _Layout | None:
    """PSIPRED's rows are known without their banner too, unless a comment names the columns."""
    for line in source.opening[:10]:
        for layout in _LAYOUTS:
            if _has_banner(line, layout.banner):
                return layout
    first = next((line for line in source.opening if not line.startswith("#")), "")
    has_header = any(re.match(r"#\s+AA\s+SS\s", line, re.IGNORECASE) for line in source.opening[:10])
    return _PSIPRED if _BARE_ROW.match(first) and not has_header else None


def _has_banner(line: str, banner: str) -> bool:
    return _SEPARATORS.sub(" ", line[:100].lstrip('" ')).lower().startswith(banner.lower())


def _rows(source: Source, layout: _Layout) -> Iterator[tuple[int, int, list[str]]]:
    """Yield each row's cells, after the number of banners above it and its line."""
    banners = 0
    has_banner = any(_has_banner(line, layout.banner) for line in source.opening[:10])
    for number, line in source.numbered():
        banners += _has_banner(line, layout.banner)
        text = line.replace('"', "").strip(" \t,;|")
        if not text or text.startswith("#") or (has_banner and not banners):
            continue
        has_other_separator = re.search(r"[\s;|]", text)  # so that a comma is a decimal mark
        cells = re.split(r"\s*[;|]\s*|,?\s+" if has_other_separator else ",", text)
        if len(cells) != 3 + layout.states or not all(map(_SCORE.fullmatch, cells[3:])):
            raise source.error(number, f"expected a number, a residue, a state and {layout.states} scores")
        yield banners, number, cells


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
    if prediction.class_names is not None:
        return list(protein_cells(prediction))
    further = [*prediction.others, *further_thresholds(prediction)]
    if prediction.values is not None:
        return ["position", "residue", "value", *further]
    threshold = [] if prediction.threshold is None else ["threshold"]
    probabilities = [f"p_{state}" for state in prediction.classes]
    return ["position", "residue", "state", *probabilities, *threshold, *further]


def csv_rows(prediction: Prediction) -> list[list[object]]:
    """A binary prediction is scored by its probabilities, so it has more digits, and states its threshold."""
    if prediction.class_names is not None:
        return [list(protein_cells(prediction).values())]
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
    thresholds = further_thresholds(prediction).values()
    rows = zip(prediction.sequence, cells, *map(by_residue, prediction.others.values()), strict=True)
    return [
        [position, residue, *own, *further, *thresholds]
        for position, (residue, own, *further) in enumerate(rows, 1)
    ]


def csv_prediction(prediction: Prediction) -> str:
    """A protein's one row has its id too, so that it is a table of proteins."""
    if prediction.class_names is not None:
        return csv_text([["id", *csv_header(prediction)], [prediction.id, *csv_rows(prediction)[0]]])
    return csv_text([csv_header(prediction), *csv_rows(prediction)])
