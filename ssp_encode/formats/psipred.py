"""PSIPRED's .ss2 and .horiz predictions, read and written."""

import re
from collections.abc import Iterator

from ssp_encode._util.types import Array
from ssp_encode.formats.letters import sequence_fault
from ssp_encode.formats.record import ReadOptions, Record
from ssp_encode.formats.source import Source

_ROW = re.compile(r"\s*(\d{1,9})\s+([A-Za-z*])\s+([A-Za-z])(?:\s+-?\d+\.\d+){3}\s*$")
_BLOCK = 60


def detect_ss2(source: Source) -> bool:
    first = next((line for line in source.opening if not line.startswith("#")), "")
    return source.opening[0].startswith("# PSIPRED VFORMAT") or _ROW.match(first) is not None


def detect_horiz(source: Source) -> bool:
    return source.opening[0].startswith(("# PSIPRED HFORMAT", "Conf: "))


def read_ss2(source: Source, options: ReadOptions) -> Iterator[Record]:
    rows: list[re.Match[str]] = []
    for number, line in source.numbered():
        if line.startswith("#"):
            continue
        if (row := _ROW.match(line)) is None:
            raise source.error(number, "expected a number, a residue, a state and three scores")
        if int(row[1]) != len(rows) + 1:
            raise source.error(number, f"row {row[1]} follows row {len(rows)}; rows are missing or repeated")
        rows.append(row)
    yield _prediction(source, "".join(row[2] for row in rows), "".join(row[3] for row in rows))


def read_horiz(source: Source, options: ReadOptions) -> Iterator[Record]:
    parts = {"Conf": "", "Pred": "", "AA": ""}
    for _, line in source.numbered():
        key, _, value = line.strip().partition(":")
        if key in parts:
            parts[key] += value.strip()
    if len({len(value) for value in parts.values()}) > 1:
        raise source.error(
            None, "the rows differ in length: " + ", ".join(f"{k} has {len(v)}" for k, v in parts.items())
        )
    yield _prediction(source, parts["AA"], parts["Pred"])


def _prediction(source: Source, residues: str, labels: str) -> Record:
    if fault := sequence_fault(residues.upper().encode()):
        raise source.error(None, fault)
    return Record(
        source.path, None, None, residues.upper().encode(), labels.upper().encode(), states=3, predicted=True
    )


def ss2_text(sequence: str, states: str, probabilities: Array) -> str:
    """Write a prediction whose probabilities are in the order H, E, C."""
    rows = (
        f"{at:4d} {residue} {state}  {coil:6.3f} {helix:6.3f} {strand:6.3f}\n"
        for at, (residue, state, (helix, strand, coil)) in enumerate(
            zip(sequence, states, probabilities.tolist(), strict=True), 1
        )
    )
    return "# PSIPRED VFORMAT (ssp_encode)\n\n" + "".join(rows)


def horiz_text(sequence: str, states: str, probabilities: Array) -> str:
    """Write blocks of 60. As in PSIPRED, confidence is the lead of the best state over the next."""
    confidence = "".join(str(min(int(10 * (p[-1] - p[-2])), 9)) for p in map(sorted, probabilities.tolist()))
    text = "# PSIPRED HFORMAT (ssp_encode)\n"
    for start in range(0, len(sequence), _BLOCK):
        block = slice(start, start + _BLOCK)
        ruler = "".join(f"{at:10d}" for at in range(start + 10, min(block.stop, len(sequence)) + 1, 10))
        text += (
            f"\nConf: {confidence[block]}\nPred: {states[block]}\n  AA: {sequence[block]}\n      {ruler}\n\n"
        )
    return text
