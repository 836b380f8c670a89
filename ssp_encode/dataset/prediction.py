"""What a model predicts for a chain, and several such predictions as a table or a figure."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode.dataset.chain import Numbering, residue_frame
from ssp_encode.errors import UsageError
from ssp_encode.report.chain_drawing import CURVE_COLOURS, ChainPanel, Curve

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

_TITLES = {"states": "secondary structure", "eight_states": "eight states", "rsa": "accessibility"}
_DECIMALS = 7  # of a probability


@dataclass(frozen=True, eq=False)
class Prediction:
    """A model's states for one chain, as `Model.predict` yields them and `score` takes them.

    Attributes
    ----------
    id : str
        The chain's name.
    sequence : str
        Its residues.
    states : str
        The class of each residue: the likeliest, or for a binary target 1 from ``threshold`` upward. It is
        empty for a real target.
    probabilities : numpy.ndarray
        (residues, classes); each row sums to 1.
    classes : str
        The class of each column of ``probabilities``.
    values : numpy.ndarray or None
        For a real target, each residue's value.
    threshold : float or None
        For a binary target, the probability from which a residue is called positive.
    is_renamed : bool
        Whether a class goes by a symbol that the training's files used for another class.
    class_names : tuple of str or None
        Only for a target with one label a protein: each class as it was written. The arrays then have one
        row, and ``target`` is the prediction.
    target_name : str
        What is predicted: ``"states"``, ``"eight_states"``, or the name of another target.
    others : mapping
        A `Prediction` for each further target of the model, by its name.
    numbering : tuple or None
        Where the chain was read from a structure, its ``chain`` there and the ``numbers`` of its residues.
    """

    id: str
    sequence: str
    states: str
    probabilities: Array = field(repr=False)
    classes: str = "HEC"
    values: Array | None = field(default=None, repr=False)
    threshold: float | None = None
    is_renamed: bool = field(default=False, repr=False)
    class_names: tuple[str, ...] | None = field(default=None, repr=False)
    target_name: str = field(default="states", repr=False)
    others: Mapping[str, "Prediction"] = field(default_factory=dict, repr=False)
    numbering: Numbering | None = field(default=None, repr=False)

    @property
    def target(self) -> str | float | None:
        """The one class or number of the whole protein; None if each residue has its own."""
        if self.class_names is None:
            return None
        return (
            self.class_names[self.classes.index(self.states)]
            if self.values is None
            else float(self.values[0])
        )

    def plot(self, width: str | float | None = None) -> "Figure":
        """Draw the classes and their confidence, and a curve for each binary or real target.

        Parameters
        ----------
        width
            As in `Result.plot`.

        Returns
        -------
        matplotlib.figure.Figure
            What ``ssp-encode predict --plot`` saves.
        """
        return predictions_figure([self], width)

    def to_frame(self) -> "DataFrame":
        """Return a ``pandas.DataFrame`` with a row for each residue.

        Returns
        -------
        pandas.DataFrame
            ``id``, ``position`` (from 1) and ``residue``; then ``state`` and a probability for each class,
            such as ``p_H``, or for a real target ``value``. Each further target has a column under its
            name, with its classes, its values, or the probabilities of its positive class. These are the
            columns of ``predict -o all.csv``.
            A target of whole proteins has one row, with ``id``, ``prediction`` and the probabilities.
        """
        return predictions_frame([self])


class PredictionList(list[Prediction]):
    """The predictions of several chains."""

    def to_frame(self) -> "DataFrame":
        """Return one table of all of them, as `Prediction.to_frame` does for one."""
        return predictions_frame(self)


class PredictionStream(Iterator[Prediction]):
    """Predictions that are made as they are taken."""

    def __init__(self, predictions: Iterator[Prediction]) -> None:
        self._predictions = predictions

    def __next__(self) -> Prediction:
        return next(self._predictions)

    def to_frame(self) -> "DataFrame":
        """Take all that are left, and return one table of them."""
        return predictions_frame(list(self))


def predictions_frame(predictions: Sequence[Prediction]) -> "DataFrame":
    """Put one model's predictions into a table."""
    if predictions and predictions[0].class_names is not None:
        import pandas as pd

        return pd.DataFrame([{"id": one.id, **protein_cells(one)} for one in predictions])
    lengths = np.array([len(one.sequence) for one in predictions], int)
    frame = residue_frame(
        [one.id for one in predictions], lengths, "".join(one.sequence for one in predictions)
    )
    if not predictions:
        return frame
    first = predictions[0]
    if first.values is not None:
        frame["value"] = np.concatenate([np.asarray(one.values) for one in predictions])
    else:
        frame["state"] = list("".join(one.states for one in predictions))
        frame[[f"p_{state}" for state in first.classes]] = np.concatenate(
            [one.probabilities for one in predictions]
        )
    if first.threshold is not None:
        frame["threshold"] = first.threshold
    for name in first.others:
        frame[name] = [value for one in predictions for value in by_residue(one.others[name])]
    return frame.assign(**further_thresholds(first))


def has_numbers(prediction: Prediction) -> bool:
    """Tell a real or binary target, whose residues are shown by a number and not by a class."""
    return prediction.values is not None or prediction.threshold is not None


def by_residue(prediction: Prediction) -> Sequence[str] | list[float]:
    """Return one value for each residue: a real value, the positive class's probability, or a class."""
    if prediction.values is not None:
        return list(prediction.values.tolist())
    if prediction.threshold is not None:
        return list(prediction.probabilities[:, 1].astype(float).round(_DECIMALS).tolist())
    return prediction.states


def further_thresholds(prediction: Prediction) -> dict[str, float]:
    """Return the thresholds of the further binary targets, by the names of their columns."""
    others = prediction.others.items()
    return {f"{name}_threshold": one.threshold for name, one in others if one.threshold is not None}


def protein_cells(prediction: Prediction) -> dict[str, object]:
    """Return what a table has for a whole protein's prediction, by the columns' names."""
    names = [f"p_{name}" for name in prediction.class_names or ()]
    probabilities = [float(f"{value:.7g}") for value in prediction.probabilities[0].tolist()]
    threshold = {} if prediction.threshold is None else {"threshold": prediction.threshold}
    return {"prediction": prediction.target, **dict(zip(names, probabilities, strict=True)), **threshold}


def each_target(prediction: Prediction) -> list[Prediction]:
    """Return the prediction of the main target, and then those of the others."""
    return [prediction, *prediction.others.values()]


def title_of(prediction: Prediction) -> str:
    """Name the target in a figure or a viewer."""
    return _TITLES.get(prediction.target_name, prediction.target_name)


def check_drawable(*, per_protein: bool) -> None:
    if per_protein:
        raise UsageError("a whole protein's prediction is one value, so there is nothing to draw along it")


def predictions_figure(predictions: Sequence[Prediction], width: str | float | None) -> "Figure":
    """Draw one model's predictions, a chain below the other."""
    from ssp_encode.report.figures import along_chains
    from ssp_encode.report.style import at_width

    with at_width(width):
        return along_chains(list(map(chain_panel, predictions)))


def chain_panel(prediction: Prediction) -> ChainPanel:
    """Say what is drawn: the main target's classes and confidence, and a curve for each numeric target."""
    check_drawable(per_protein=prediction.class_names is not None)
    has_classes = not has_numbers(prediction)
    curves = (
        [Curve("confidence", prediction.probabilities.max(axis=1), (0, 1), "#AAAAAA")] if has_classes else []
    )
    binary = [one for one in each_target(prediction) if one.threshold is not None]
    real = [one for one in each_target(prediction) if one.values is not None]
    for one, colour in zip([*binary, *real], cycle(CURVE_COLOURS)):
        values = np.array(by_residue(one))
        is_share = one.values is None or (one.target_name == "rsa" and 0 <= values.min() <= values.max() <= 1)
        limits = (0, 1) if is_share else (float(values.min()), float(values.max()))
        curves.append(Curve(title_of(one), values, limits, colour, one.threshold))
    length = len(prediction.sequence)
    disorder = prediction.others.get("disorder") if prediction.classes == "HEC" else None
    return ChainPanel(
        name=prediction.id,
        sequence=prediction.sequence,
        numbers=residue_numbers(prediction),
        classes=prediction.classes,
        called=prediction.states if has_classes else "",
        curves=curves,
        is_faint=np.array(list(disorder.states)) == "1"
        if disorder and disorder.states
        else np.zeros(length, bool),
    )


def residue_numbers(prediction: Prediction) -> Sequence[str]:
    """Return the structure's numbers, where there is one, and otherwise count from 1."""
    if prediction.numbering:
        return prediction.numbering.numbers
    return [str(number) for number in range(1, len(prediction.sequence) + 1)]
