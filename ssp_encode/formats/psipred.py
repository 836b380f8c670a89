"""PSIPRED's layouts: .horiz is read and written here, and .ss2 written."""

from collections.abc import Iterator

from ssp_encode.dataset.chain import Prediction
from ssp_encode.dataset.record import ReadOptions, Record
from ssp_encode.formats.predictions import numbered, predicted_record
from ssp_encode.formats.source import Source

_BLOCK = 60
_BANNER = "# PSIPRED HFORMAT"
PSIPRED_STATES = "HEC"  # the order of the probabilities that the writers are given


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
    for start in range(0, length, _BLOCK):
        block = slice(start, min(start + _BLOCK, length))
        ruler = "".join(f"{position:10d}" for position in range(start + 10, block.stop + 1, 10))
        text += f"\nConf: {confidence[block]}\nPred: {prediction.states[block]}\n"
        text += f"  AA: {prediction.sequence[block]}\n      {ruler}\n\n"
    return text
