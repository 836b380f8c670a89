"""`predict`, and writing predictions: a file for each chain, or all chains to one stream."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TextIO

from ssp_encode._util.atomic import filling, replacing
from ssp_encode._util.escaping import csv_text, file_names
from ssp_encode._util.types import Json, PathLike
from ssp_encode.choices import PREDICTION_FORMATS, STANDARD_STREAM
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.prediction import Prediction, PredictionList, protein_cells
from ssp_encode.dataset.target import EIGHT_STATES, SecondaryStructure, Target
from ssp_encode.errors import UsageError, check_choice
from ssp_encode.io.formats.fasta import fasta_header
from ssp_encode.io.formats.predictions import (
    PSIPRED_STATES,
    csv_header,
    csv_prediction,
    csv_rows,
    horiz_text,
    real_text,
    ss2_text,
)
from ssp_encode.io.load import Data, as_input
from ssp_encode.predictors.model import Model, as_model
from ssp_encode.preparation.recompute import TrackOptions

_PSIPRED_FORMATS = ("ss2", "horiz")
_ONE_FILE_FORMATS = ("csv", "jsonl", "fasta")


def predict(
    model: Model | PathLike,
    data: Data,
    folder: PathLike | None = None,
    format: str | None = None,
    *,
    device: str = "auto",
    database: PathLike | None = None,
    precision: str = "auto",
    language_model: PathLike | None = None,
    skip_bad: bool = False,
    force: bool = False,
) -> PredictionList:
    """Predict each chain, and perhaps write a file for each. `Model.predict` yields them one by one.

    Parameters
    ----------
    model
        A `Model`, a model file, or the name of a shipped predictor such as ``"esm2-35m"``.
    data
        A `Dataset`, paths, a mapping from ids to sequences, or a list of `Chain` objects or of sequences.
    folder
        Where to write ``<id>.<format>``. A name that ends in .csv, .jsonl or .fasta is one file for all
        chains. By default nothing is written.
    format
        ``"ss2"``, ``"horiz"``, ``"fasta"``, ``"csv"`` or ``"jsonl"``; by default the first that fits.
    device, database, precision, language_model, skip_bad
        As in `Model.predict`.
    force
        Replace files that exist.

    Returns
    -------
    list of Prediction
        One per chain, in order. Its ``to_frame()`` gives one table of them all.

    Raises
    ------
    UsageError
        If the format cannot hold the model's target.
    DataError
        If the model cannot be read, the data lacks a track that cannot be made, or a file exists.

    Examples
    --------
    >>> import ssp_encode
    >>> model = ssp_encode.train("demo", "psoh", 3, epochs=1)
    >>> [len(prediction.states) for prediction in ssp_encode.predict(model, {"a": "MQIFVK"})]
    [6]
    """
    model = as_model(model)
    kind = chosen_format(format, model.description.target, folder)
    chains, stream = model.prepared(
        as_input(data, model.description.target),
        TrackOptions(device, precision, database, language_model, skip_bad),
        None,
    )
    predictions = PredictionList(stream)
    if folder is not None:
        write_predictions(chains, predictions, folder, kind, force=force)
    return predictions


def _fasta(prediction: Prediction) -> str:
    if prediction.class_names is not None:
        return f"{fasta_header(prediction.id, label=str(prediction.target))}{prediction.sequence}\n"
    labels = prediction.states if prediction.values is None else ";".join(map(real_text, prediction.values))
    return f"{fasta_header(prediction.id, is_renamed=prediction.is_renamed)}{labels}\n"


def _jsonl(prediction: Prediction) -> str:
    line: Json = {"id": prediction.id, "sequence": prediction.sequence, "predicted": True}
    if prediction.class_names is not None:
        line["target"] = prediction.target
        if prediction.class_names:
            cells = protein_cells(prediction)
            line["classes"] = prediction.class_names
            line["probabilities"] = [cells[f"p_{name}"] for name in prediction.class_names]
        return (
            json.dumps(line | ({} if prediction.threshold is None else {"threshold": prediction.threshold}))
            + "\n"
        )
    if prediction.values is not None:
        return json.dumps(line | {"target": prediction.values.tolist()}) + "\n"
    is_structure = prediction.classes in (PSIPRED_STATES, EIGHT_STATES)
    line["states" if is_structure else "target"] = prediction.states
    if prediction.classes == EIGHT_STATES:
        line["eight_states"] = True
    if prediction.threshold is not None:
        line["threshold"] = prediction.threshold
    probabilities = [[float(f"{value:.7g}") for value in row] for row in prediction.probabilities.tolist()]
    return json.dumps(line | {"classes": prediction.classes, "probabilities": probabilities}) + "\n"


_WRITERS: dict[str, Callable[[Prediction], str]] = {
    "ss2": ss2_text,
    "horiz": horiz_text,
    "fasta": _fasta,
    "csv": csv_prediction,
    "jsonl": _jsonl,
}


def chosen_format(kind: str | None, target: Target, output: PathLike | None) -> str:
    """Fill in the default format, and refuse one that cannot hold the target or belies the file's name."""
    named = None if output is None else format_of_file(output)
    if named and kind not in (None, named):
        raise UsageError(f"{output} is named as one {named} file, which does not agree with --format {kind}")
    to_stream = output == STANDARD_STREAM
    is_structure = isinstance(target, SecondaryStructure)
    fits_psipred = is_structure and target.classes == PSIPRED_STATES
    kind = (
        kind
        or named
        or ("csv" if target.per_protein else "fasta" if to_stream else "ss2" if fits_psipred else "csv")
    )
    check_choice("format", kind, PREDICTION_FORMATS)
    if kind in _PSIPRED_FORMATS and not fits_psipred:
        predicted = "eight" if is_structure else target.name
        raise UsageError(
            f".{kind} files hold three states, and this model predicts {predicted}; use --format csv or fasta"
        )
    return kind


def format_of_file(output: PathLike) -> str | None:
    """Return the format of an output that is named as one file for all chains; None for a folder."""
    ending = Path(output).suffix.lower().removeprefix(".")
    return ending if ending in _ONE_FILE_FORMATS and not Path(output).is_dir() else None


def write_predictions(
    data: Dataset, predictions: Iterable[Prediction], output: PathLike, kind: str, *, force: bool
) -> None:
    """Write one file for all chains, or a folder with a file for each."""
    if format_of_file(output) is None:
        _write_files(data, predictions, output, kind, force=force)
        return
    with replacing(output, force=force) as partial, partial.open("w", encoding="utf-8", newline="") as stream:
        write_stream(predictions, stream, kind)


def _write_files(
    data: Dataset, predictions: Iterable[Prediction], folder: PathLike, kind: str, *, force: bool
) -> None:
    """Write ``<id>.<kind>`` for every chain, or nothing."""
    names = [f"{name}.{kind}" for name in file_names(data.ids)]
    with filling(folder, names, force=force) as partial:
        for name, prediction in zip(names, predictions, strict=True):
            (partial / name).write_text(_WRITERS[kind](prediction), encoding="utf-8", newline="")


def write_stream(predictions: Iterable[Prediction], stream: TextIO, kind: str) -> None:
    """Write each chain as soon as it is predicted. A table gets one header, and a column of ids."""
    for number, prediction in enumerate(predictions):
        if kind == "csv":
            heading = [] if number else [["id", *csv_header(prediction)]]
            stream.write(csv_text([*heading, *([prediction.id, *row] for row in csv_rows(prediction))]))
        else:
            stream.write(_WRITERS[kind](prediction))
        stream.flush()
