"""PSIPRED's .ss2 and .horiz predictions, read and written."""

import re
from collections.abc import Iterator

from ssp_encode.dataset.chain import Prediction
from ssp_encode.formats.letters import sequence_fault
from ssp_encode.formats.record import ReadOptions, Record
from ssp_encode.formats.source import Source

_ROW = re.compile(r"\s*(\d{1,9})\s+([A-Za-z*])\s+([A-Za-z])(?:\s+-?\d+\.\d+){3}\s*$")
_BLOCK = 60
PSIPRED_STATES = "HEC"  # the order of the probabilities that the writers are given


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
    yield predicted_record(source, "".join(row[2] for row in rows), "".join(row[3] for row in rows))


def read_horiz(source: Source, options: ReadOptions) -> Iterator[Record]:
    rows = {"Conf": "", "Pred": "", "AA": ""}
    for _, line in source.numbered():
        key, _, value = line.strip().partition(":")
        if key in rows:
            rows[key] += value.strip()
    if len({len(row) for row in rows.values()}) > 1:
        lengths = ", ".join(f"{key} has {len(row)}" for key, row in rows.items())
        raise source.error(None, f"the rows differ in length: {lengths}")
    yield predicted_record(source, rows["AA"], rows["Pred"])


def predicted_record(source: Source, residues: str, labels: str, *, eight_states: bool = False) -> Record:
    """Make the record of a file that holds one chain's predicted states."""
    sequence = residues.upper().encode()
    if fault := sequence_fault(sequence):
        raise source.error(None, fault)
    states = 8 if eight_states else 3
    return Record(
        source.path, sequence=sequence, labels=labels.upper().encode(), states=states, predicted=True
    )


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
    for start in range(0, length, _BLOCK):
        block = slice(start, min(start + _BLOCK, length))
        ruler = "".join(f"{position:10d}" for position in range(start + 10, block.stop + 1, 10))
        text += f"\nConf: {confidence[block]}\nPred: {prediction.states[block]}\n"
        text += f"  AA: {prediction.sequence[block]}\n      {ruler}\n\n"
    return text
