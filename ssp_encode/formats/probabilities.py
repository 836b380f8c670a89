"""Writing the package's own CSV predictions: one row per residue, with a probability for each state."""

from ssp_encode.dataset.chain import Prediction

_COLUMNS = ("position", "residue", "state")


def csv_prediction(prediction: Prediction) -> str:
    lines = [",".join([*_COLUMNS, *(f"p_{state}" for state in prediction.classes)])]
    rows = zip(prediction.sequence, prediction.states, prediction.probabilities.tolist(), strict=True)
    for position, (residue, state, probabilities) in enumerate(rows, 1):
        lines.append(",".join([str(position), residue, state, *(f"{value:.4f}" for value in probabilities)]))
    return "\n".join(lines) + "\n"
