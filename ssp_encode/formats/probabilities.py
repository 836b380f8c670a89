"""Writing the package's own CSV predictions: one row per residue, with a probability for each class."""

from ssp_encode._util.escaping import csv_text
from ssp_encode.dataset.chain import Prediction


def real_text(value: float) -> str:
    """Write a real value so that it cannot be taken for a row of digits."""
    return repr(float(f"{value:.6g}"))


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
