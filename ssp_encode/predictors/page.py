"""The page of ``predict --report``."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from ssp_encode._util.messages import counted
from ssp_encode.dataset.prediction import Prediction, chain_panel, each_target, title_of
from ssp_encode.report.page import ChainEntry, chains_page


def predictions_page(
    predictions: Sequence[Prediction], model: str, commands: Sequence[str], inputs: Iterable[Path]
) -> str:
    sentences = [f"{counted(len(predictions), 'chain')}, as {model} predicts."]
    for one in each_target(predictions[0]):
        if one.threshold is not None:
            sentences.append(
                f"The dashed line is the threshold for {title_of(one)}, a probability of {one.threshold:g}."
            )
    entries = [ChainEntry(chain_panel(one), list(_overview(one).values())) for one in predictions]
    return chains_page(
        "Predictions", " ".join(sentences), list(_overview(predictions[0])), entries, commands, inputs
    )


def _overview(prediction: Prediction) -> dict[str, str]:
    """Sum a chain up in a few cells, by their headings."""
    length = len(prediction.sequence)
    cells = {"residues": f"{length:,}"}
    for one in each_target(prediction):
        if one.target_name == "states":
            cells["helix"] = f"{one.states.count('H') / length:.0%}"
            cells["strand"] = f"{one.states.count('E') / length:.0%}"
        elif one.threshold is not None:
            cells[title_of(one)] = f"{one.states.count('1') / length:.0%}"
        elif one.values is not None:
            cells[f"mean {title_of(one)}"] = f"{one.values.mean():#.2g}"
    return cells
