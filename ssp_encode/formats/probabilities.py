"""The package's own CSV predictions: a row a residue, with a probability for each state."""

from collections.abc import Iterator

from ssp_encode.dataset.chain import Prediction
from ssp_encode.formats.delimited import Header, find_header, rows_below
from ssp_encode.formats.letters import sequence_fault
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
    names, sequence, labels = [name.lower() for name in header.names], "", ""
    for line, cells in rows_below(source, header):
        position, residue, state = (cells[names.index(name)] for name in _COLUMNS)
        if position != str(len(sequence) + 1) or len(residue) != 1 or len(state) != 1:
            raise source.error(line, f"expected position {len(sequence) + 1}, one residue and one state")
        sequence, labels = sequence + residue.upper(), labels + state.upper()
    if fault := sequence_fault(sequence.encode()):
        raise source.error(None, fault)
    yield Record(
        source.path,
        None,
        None,
        sequence.encode(),
        labels.encode(),
        states=8 if "p_g" in names else 3,
        predicted=True,
    )


def csv_prediction(prediction: Prediction) -> str:
    rows = zip(prediction.sequence, prediction.states, prediction.probabilities.tolist(), strict=True)
    lines = [
        f"{at},{residue},{state},{','.join(f'{p:.4f}' for p in row)}"
        for at, (residue, state, row) in enumerate(rows, 1)
    ]
    return "\n".join([",".join([*_COLUMNS, *(f"p_{state}" for state in prediction.classes)]), *lines, ""])
