"""Reading predictions, and finding the chain that each belongs to. Nothing is dropped in silence."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np

from ssp_encode._util.arguments import listed
from ssp_encode._util.messages import note
from ssp_encode._util.types import Array, PathLike
from ssp_encode._util.wording import counted, some
from ssp_encode.dataset.chain import Chain, Prediction
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.names import ChainIndex
from ssp_encode.dataset.target import NO_CLASS, Target
from ssp_encode.errors import DataError, UsageError
from ssp_encode.formats.letters import LABEL_LETTERS, stray
from ssp_encode.formats.record import ReadOptions, Record
from ssp_encode.loading.files import find_files
from ssp_encode.loading.label_letters import settle_labels
from ssp_encode.loading.merging import disagreement
from ssp_encode.loading.reading import read_files
from ssp_encode.loading.reporting import note_warnings

Predicted: TypeAlias = PathLike | Iterable[PathLike] | Iterable[Prediction] | Mapping[str, str]
_IN_MEMORY = Path("the prediction")


@dataclass(frozen=True)
class Predictor:
    """What one program has predicted: a record for each chain, and for each damaged file."""

    name: str
    records: Sequence[Record]


@dataclass(frozen=True)
class Matches:
    """A predictor's records, sorted to the chains of the truth."""

    classes: Mapping[int, Array]  # the predicted class numbers, by the chain's place
    faults: Mapping[str, str]  # why a chain's prediction cannot be used, by id


def read_predictors(
    predicted: Predicted, versus: Predicted | None, truth: Dataset, s_means: str | None
) -> list[Predictor]:
    """Read one predictor, or two."""
    if versus is not None:
        return [_predictor(predicted, "the first", s_means), _predictor(versus, "the second", s_means)]
    paths = _paths(predicted)
    if len(paths) == 2:
        rivals = [Predictor(str(path), _read(path, s_means, may_be_empty=True)) for path in paths]
        index = ChainIndex.of(truth)
        first, second = (_chains_named(rival, index) for rival in rivals)
        if 2 * len(first & second) > min(len(first), len(second)):
            note(f"{paths[0]} and {paths[1]} cover the same chains, so they are compared as two predictors")
            return rivals
    return [_predictor(predicted, "the predictor", s_means)]


def match(predictor: Predictor, truth: Dataset, target: Target) -> Matches:
    """Find each prediction's chain: by id, then by file stem, then by a sequence that it alone has."""
    observed = [_observed_record(chain) for chain in truth.each(target=target)]
    index = ChainIndex.of(truth)
    for chain, record in enumerate(observed):
        index.add_sequence(chain, record.sequence)

    accepted: dict[int, Record] = {}
    faults: dict[str, str] = {}
    orphans = []
    # Named predictions go first, so that none loses its chain to one that only has the same sequence.
    records = _in_wanted_states(predictor.records, target)
    for record in sorted(records, key=lambda record: not _named(record, index, observed)):
        named = _named(record, index, observed)
        chains = named or index.with_sequence(record.sequence)
        if record.has_made_up_id and not named:  # the program was given each of the twins
            chains = [chain for chain in chains if chain not in accepted][:1]
        if len(chains) == 1 and (named or chains[0] not in accepted):
            (chain,) = chains
            if fault := _fault(record, observed[chain], accepted.get(chain), target):
                faults[observed[chain].name] = fault
            else:
                accepted[chain] = record
        elif record.fault:
            faults[record.name] = record.fault
        else:
            orphans.append(record.name)

    if not (accepted or faults):
        raise DataError(
            f"no prediction belongs to a chain: they are called {some(orphans, 3)}, "
            f"and the chains {some(truth.ids, 3)}"
        )
    if orphans:
        note(
            f"left out {counted(len(orphans), 'prediction')} for no single chain of the truth: "
            f"{some(orphans, 3)}"
        )
    classes = {
        chain: _classes(record, target)
        for chain, record in accepted.items()
        if observed[chain].name not in faults
    }
    return Matches(classes, faults)


def _named(record: Record, index: ChainIndex, observed: Sequence[Record]) -> list[int]:
    """A number that a prediction has from its place in a file names a chain only if the residues agree."""
    chains = index.named(record.id, record.stem)
    if record.predicted and record.has_made_up_id:
        return [chain for chain in chains if observed[chain].sequence in (None, record.sequence)]
    return chains


def _in_wanted_states(records: Sequence[Record], target: Target) -> list[Record]:
    """Where a program predicts three states and eight apart, keep those that are scored."""
    wanted = {(record.name, record.sequence) for record in records if record.states == target.states}
    return [
        record
        for record in records
        if record.states == target.states
        or not record.predicted
        or (record.name, record.sequence) not in wanted
    ]


def _predictor(predicted: Predicted, default_name: str, s_means: str | None) -> Predictor:
    return Predictor(some(_paths(predicted), 2) or default_name, _read(predicted, s_means))


def _paths(predicted: Predicted) -> list[PathLike]:
    """Return the paths among the predictions, without using up an iterator."""
    items = predicted if isinstance(predicted, list | tuple) else [predicted]
    return [item for item in items if isinstance(item, str | os.PathLike)]


def _chains_named(predictor: Predictor, index: ChainIndex) -> set[int]:
    return {chain for record in predictor.records for chain in index.named(record.id, record.stem)}


def _read(predicted: Predicted, s_means: str | None, *, may_be_empty: bool = False) -> list[Record]:
    records: list[Record] = []
    paths: list[PathLike] = []
    if isinstance(predicted, Mapping):
        records = [_mapped_record(name, states) for name, states in predicted.items()]
    else:
        for item in listed(predicted):
            if isinstance(item, Prediction):
                records.append(_predicted_record(item))
            elif isinstance(item, str | os.PathLike):
                paths.append(item)
            else:
                raise UsageError(f"a {type(item).__name__} is neither a Prediction nor a path")
    for record in records:
        if found := stray(record.labels or b"", LABEL_LETTERS):
            record.refuse(f"unknown state {found}")
    if paths:
        contents = read_files(find_files(paths), ReadOptions(), {})
        records += contents.records + contents.stored_records()
    records = [record for record in records if record.labels or record.fault]
    if not (records or may_be_empty):
        raise DataError(
            f"no predictions were found in {some(paths)}" if paths else "no predictions were found"
        )
    settle_labels(records, s_means)
    note_warnings(records)
    return records


def _mapped_record(name: object, states: object) -> Record:
    if not isinstance(states, str):
        raise UsageError(f"chain {name}: the states must be text, not a {type(states).__name__}")
    return Record(_IN_MEMORY, id=str(name), labels=states.upper().encode())


def _predicted_record(prediction: Prediction) -> Record:
    return Record(
        _IN_MEMORY,
        id=prediction.id,
        sequence=prediction.sequence.encode(),
        labels=prediction.states.encode(),
        states=len(prediction.classes),
    )


def _observed_record(chain: Chain) -> Record:
    sequence = chain.sequence.encode() if chain.sequence else None
    return Record(Path("the truth"), id=chain.id, sequence=sequence, labels=(chain.states or "").encode())


def _classes(record: Record, target: Target) -> Array:
    return target.numbers(record.labels or b"")


def _fault(record: Record, observed: Record, earlier: Record | None, target: Target) -> str | None:
    """Say why a prediction cannot be scored against its chain."""
    if cause := record.fault or disagreement(observed, record):
        return cause
    if 0 < record.states < target.states:
        return f"{record.place}: eight states were asked for, but the prediction has only three"
    predicted = _classes(record, target)
    if observed.labels:
        gaps = (predicted == NO_CLASS) & (_classes(observed, target) != NO_CLASS)
        if gaps.any():
            return f"{record.place}: residue {gaps.argmax() + 1} is scored but has no prediction"
    if earlier is not None and not np.array_equal(_classes(earlier, target), predicted):
        places = f"{earlier.place} and {record.place}"
        return f"two predictions differ, {places}; to compare two predictors, use --versus"
    return None
