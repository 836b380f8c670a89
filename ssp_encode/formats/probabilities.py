"""The package's own CSV predictions: one row per residue, with a probability for each state."""

from collections.abc import Iterator

from ssp_encode.dataset.chain import Prediction
from ssp_encode.formats.delimited import Header, find_header, rows_below
from ssp_encode.formats.psipred import predicted_record
from ssp_encode.formats.record import ReadOptions, Record
from ssp_encode.formats.source import Source

_COLUMNS = ("position", "residue", "state")


def _header(lines: list[str]) -> Header | None:
    return find_header(lines, lambda names: {*_COLUMNS, "p_h"}.issubset(names))


def detect(source: Source) -> bool:
    return _header(source.opening) is not None


def read(source: Source, options: ReadOptions) -> Iterator[Record]:
    header = _header(source.lines)
    if header is None:
        raise source.error(None, "the header is damaged")
    names = [name.lower() for name in header.names]
    sequence = ""
    labels = ""
    for line, cells in rows_below(source, header):
        position, residue, state = (cells[names.index(name)] for name in _COLUMNS)
        if position != str(len(sequence) + 1) or len(residue) != 1 or len(state) != 1:
            raise source.error(line, f"expected position {len(sequence) + 1}, one residue and one state")
        sequence += residue
        labels += state
    yield predicted_record(source, sequence, labels, eight_states="p_g" in names)


def csv_prediction(prediction: Prediction) -> str:
    lines = [",".join([*_COLUMNS, *(f"p_{state}" for state in prediction.classes)])]
    rows = zip(prediction.sequence, prediction.states, prediction.probabilities.tolist(), strict=True)
    for position, (residue, state, probabilities) in enumerate(rows, 1):
        lines.append(",".join([str(position), residue, state, *(f"{value:.4f}" for value in probabilities)]))
    return "\n".join(lines) + "\n"
