"""Reading predictions as records: from files, from our own models, or from a program that holds them by id.

Such a program gives classes as letters or numbers, probabilities, or real values.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ssp_encode._util.arrays import Array, as_array
from ssp_encode._util.memory import collector_paused
from ssp_encode._util.messages import some
from ssp_encode._util.types import PathLike, listed
from ssp_encode.dataset.alphabet import LABEL_LETTERS, stray
from ssp_encode.dataset.declaration import Declaration
from ssp_encode.dataset.inputs import records_of_labels
from ssp_encode.dataset.prediction import Prediction
from ssp_encode.dataset.record import Probabilities, ReadOptions, Record, settle
from ssp_encode.dataset.target import NO_CLASS, SecondaryStructure, Target
from ssp_encode.errors import DataError, UsageError
from ssp_encode.io.files import find_files
from ssp_encode.io.formats.tables.frames import is_frame
from ssp_encode.io.label_letters import normalise_labels
from ssp_encode.io.reading import read_files, read_frame
from ssp_encode.io.reporting import note_warnings, report_files

Predicted: TypeAlias = (
    PathLike | Mapping[str, Any] | Iterable[PathLike] | Iterable[Prediction] | Sequence[Mapping[str, Any]]
)

IN_MEMORY = Path("the prediction")
_SUM_TOLERANCE = 0.02  # half precision and two decimals both stay within it


@collector_paused()
def read_predictions(
    predicted: Predicted, target: Target, reading: ReadOptions, *, may_be_empty: bool = False
) -> list[Record]:
    """Return a record for each chain, and for each damaged file."""
    frames = [predicted] if is_frame(predicted) else []
    items = [] if frames or isinstance(predicted, Mapping) else listed(predicted)
    if others := [item for item in items if not isinstance(item, Prediction | str | os.PathLike)]:
        raise UsageError(f"a {type(others[0]).__name__} is neither a Prediction nor a path")
    paths = [item for item in items if not isinstance(item, Prediction)]
    labels = predicted if isinstance(predicted, Mapping) else {}
    kind = None if isinstance(target, SecondaryStructure) else target.kind
    declared = Declaration(
        target.name,
        kind,
        per_protein=target.per_protein,
        words={word: letter for letter, word in target.words},
        of_predictions=True,
    )

    def read(declared: Declaration) -> list[Record]:
        return _written(paths, frames, labels, target, replace(reading, target=declared))

    records = read(declared)
    if target.renames and _has_symbols_of_files(records, target, are_files=bool(paths)):
        records = read(replace(declared, renames=dict(target.renames)))
        if target.has_threshold and dict(target.renames).get("1") == "0":
            _turn_scores(records)
    if target.has_threshold:
        _set_own_threshold(records, target)
    own = [model_record(item, target) for item in items if isinstance(item, Prediction)]
    if target.per_protein:
        settle(own, declared)
    records += own
    records = [record for record in records if record.fault or record.stored(target) is not None]
    if not (records or may_be_empty):
        raise DataError(
            f"no predictions were found in {some(paths)}" if paths else "no predictions were found"
        )
    normalise_labels(records, reading.s_means)
    note_warnings(records)
    return records


def symbols_of(records: Iterable[Record]) -> set[str]:
    """Return the classes that are predicted for a target other than secondary structure."""
    stored = [
        values for record in records for values in (record.targets or {}).values() if values.dtype.kind == "u"
    ]
    return set(b"".join(values.tobytes() for values in stored).decode()) - {"?"}


def _has_symbols_of_files(records: Sequence[Record], target: Target, *, are_files: bool) -> bool:
    """Other programs write the symbols of the truth's files, where ours writes the classes made of them."""
    if any(record.fault for record in records) or symbols_of(records) - set(target.classes):
        return True
    return are_files and target.reuses_symbols and not any(record.is_renamed for record in records)


def _turn_scores(records: Iterable[Record]) -> None:
    """The files' class 1 has become the negative class, so its scores must run the other way."""
    for record in records:
        if record.scores is not None:
            record.scores = 1 - record.scores
            record.threshold = None


def _set_own_threshold(records: Sequence[Record], target: Target) -> None:
    """Where a program gives scores and calls, take the lowest score that it calls positive, as CAID does."""
    undecided = [record for record in records if record.threshold is None and not record.fault]
    called = [
        record.scores[target.numbers(stored) == 1]
        for record in undecided
        if record.scores is not None and (stored := record.stored(target)) is not None
    ]
    scores = np.concatenate([np.empty(0), *called])
    for record in undecided if np.isfinite(scores).any() else ():
        record.threshold = float(np.nanmin(scores))


def _written(
    paths: Sequence[PathLike],
    frames: Sequence[Any],
    labels: Mapping[str, ArrayLike],
    target: Target,
    options: ReadOptions,
) -> list[Record]:
    declared = options.target
    records = held_records(labels, target, declared)
    if paths:
        contents = read_files(find_files(paths), options, {})
        records += contents.records + contents.stored_records()
    records += [record for frame in frames for record in read_frame(frame, options)]
    report_files(records, options)
    settle(records, declared)
    for record in records if declared.reads_labels else ():
        record.targets = {
            name: values for name, values in (record.targets or {}).items() if name == declared.name
        }
    return records


def held_records(held: Mapping[str, ArrayLike], target: Target, declared: Declaration) -> list[Record]:
    """Make a record of each chain's prediction."""
    if target.per_protein:
        return records_of_labels(held, declared, IN_MEMORY)
    arrays = {name: as_array(values) for name, values in held.items() if not isinstance(values, str)}
    numbers = [array for array in arrays.values() if array.ndim == 1 and array.dtype.kind in "iu"]
    has_places = bool(numbers) and _are_places(np.unique(np.concatenate(numbers)), target)
    records = []
    for name, values in held.items():
        array = arrays.get(name)
        if array is not None and target.kind in ("binary", "real") and array.shape[1:] == (1,):
            array = array[:, 0]
        if array is None or array.dtype.kind in "OSU":
            records += records_of_labels({name: values}, declared, IN_MEMORY)
        elif array.ndim == 2 and target.kind != "real":
            records.append(_from_probabilities(str(name), array.astype(np.float64), target))
        elif array.ndim == 1 and array.dtype.kind in "iu" and has_places:
            records.append(_from_places(str(name), array, target))
        elif array.ndim == 1 and array.dtype.kind == "f" and target.kind == "binary":
            records.append(_from_scores(str(name), array.astype(np.float64), target))
        else:
            records += records_of_labels({name: array}, declared, IN_MEMORY)
    return records


def _are_places(numbers: Array, target: Target) -> bool:
    """Tell whether whole numbers are places among the classes, and not classes that are digits."""
    if target.kind in ("binary", "real"):
        return False
    symbols = {*target.classes, *dict(target.renames)}
    if not any(map(str.isdigit, symbols)) or "0123456789".startswith(target.classes):
        return True
    could_be_places = numbers.max(initial=0) < len(target.classes)
    if could_be_places and set(map(str, numbers.tolist())) <= symbols:
        raise DataError(
            f"the predicted numbers could be the classes {some(target.classes, 10)} or places among them; "
            "give strings or probabilities"
        )
    return bool(could_be_places)


def _with_classes(name: str, numbers: Array, target: Target) -> Record:
    return Record(IN_MEMORY, id=name, format="labels").with_stored(target, target.stored(numbers))


def _from_places(name: str, places: Array, target: Target) -> Record:
    if (is_stray := (places < NO_CLASS) | (places >= len(target.classes))).any():
        return Record(IN_MEMORY, id=name).refuse(
            f"residue {is_stray.argmax() + 1} has the class number {places[is_stray][0]}, "
            f"but {target.classes} are numbered from 0 to {len(target.classes) - 1}"
        )
    return _with_classes(name, places, target)


def _from_scores(name: str, scores: Array, target: Target) -> Record:
    """A binary target's scores count as probabilities if they lie between 0 and 1."""
    if np.isinf(scores).any():
        return Record(IN_MEMORY, id=name).refuse(
            f"residue {np.isinf(scores).argmax() + 1} has an infinite score"
        )
    record = _with_classes(name, np.full(len(scores), NO_CLASS), target)
    record.scores = scores
    if not ((scores < 0) | (scores > 1)).any():
        record.probabilities = Probabilities(np.column_stack([1 - scores, scores]), target.classes)
    return record


def _from_probabilities(name: str, rows: Array, target: Target) -> Record:
    if isinstance(target, SecondaryStructure) and rows.shape[1] in (3, 8):
        target = target.in_states(rows.shape[1])
    if rows.shape[1] != len(target.classes):
        return Record(IN_MEMORY, id=name).refuse(
            f"its shape is {rows.shape}; probabilities have a row for each residue, "
            f"and a column for each of {some(target.classes, 10)}"
        )
    sums = rows.sum(axis=1)
    if (is_wrong := (rows < 0).any(axis=1) | (np.abs(sums - 1) > _SUM_TOLERANCE)).any():
        return Record(IN_MEMORY, id=name).refuse(
            f"the values of residue {is_wrong.argmax() + 1} are no probabilities that sum to 1; "
            "logits need a softmax first"
        )
    record = _with_classes(name, np.where(np.isnan(sums), NO_CLASS, rows.argmax(axis=1)), target)
    record.probabilities = Probabilities(rows / sums[:, None], target.classes)
    record.scores = rows[:, 1] if target.kind == "binary" else None
    return record


def model_record(prediction: Prediction, target: Target) -> Record:
    """Make a record of what one of our models has predicted."""
    if prediction.others and target.key != prediction.target_name:
        names = [prediction.target_name, *prediction.others]
        if target.key not in names:
            raise UsageError(f"the model does not predict {target.key}; it predicts {some(names, 20)}")
        prediction = prediction.others[target.key]
    record = Record(IN_MEMORY, id=prediction.id, sequence=prediction.sequence.encode())
    is_per_protein = prediction.class_names is not None
    if (target.kind == "real") != (prediction.values is not None) or target.per_protein != is_per_protein:
        raise UsageError(
            f"the prediction for {prediction.id} is of another kind than the target {target.name}"
        )
    if is_per_protein:
        return _with_one_prediction(record, prediction, target)
    if prediction.values is not None:
        record.targets = {target.name: np.asarray(prediction.values, np.float64)}
        return record
    if np.shape(prediction.probabilities) == (len(prediction.states), len(prediction.classes)):
        record.probabilities = Probabilities(np.asarray(prediction.probabilities), prediction.classes)
    if isinstance(target, SecondaryStructure):
        record.labels = prediction.states.encode()
        record.states = len(prediction.classes)
        found = stray(record.labels, LABEL_LETTERS)
        return record.refuse(f"unknown state {found}") if found else record
    if target.kind == "binary" and prediction.classes == target.classes:
        record.scores = prediction.probabilities[:, 1]
        record.threshold = prediction.threshold
    return record.with_target(Declaration(target.name, target.kind).settled(), prediction.states)


def _with_one_prediction(record: Record, prediction: Prediction, target: Target) -> Record:
    """A model and the truth may have other letters for the same words, so the words are compared."""
    record.with_target(
        Declaration(target.name, target.kind, per_protein=True).settled(), str(prediction.target)
    )
    letters = {target.named(letter).lower(): letter for letter in target.classes}
    classes = "".join(letters.get(name.lower(), "?") for name in prediction.class_names or ())
    if classes and "?" not in classes:
        record.probabilities = Probabilities(np.asarray(prediction.probabilities), classes)
    if target.kind == "binary" and prediction.classes == target.classes:
        record.scores = prediction.probabilities[:, 1]
        record.threshold = prediction.threshold
    return record
