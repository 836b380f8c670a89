"""Finding the chain that each prediction belongs to. Nothing is dropped in silence."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode._util.labels import is_scored
from ssp_encode._util.memory import collector_paused
from ssp_encode._util.messages import counted, note, some
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.names import ChainIndex
from ssp_encode.dataset.record import Record
from ssp_encode.dataset.target import NO_CLASS, Target
from ssp_encode.errors import DataError
from ssp_encode.evaluation.predicted_values import PredictedValues
from ssp_encode.io.merging import disagreement, fit_to

_TRUTH = Path("the truth")
_USUAL_THRESHOLD = 0.5


@dataclass(frozen=True)
class Matches:
    """A predictor's records, sorted to the chains of the truth."""

    values_by_chain: Mapping[int, PredictedValues]  # by the chain's place
    faults: Mapping[str, str]  # why a chain's prediction cannot be used, by id
    threshold: float | None  # of a binary prediction's scores, if all chains have the same


@collector_paused()
def match(records: Sequence[Record], truth: Dataset, target: Target, threshold: float | None) -> Matches:
    """Find each prediction's chain: by id, then by file stem, then by a sequence that it alone has."""
    observed = list(_observed_records(truth, target))
    index = ChainIndex.of(truth)
    for chain, record in enumerate(observed):
        index.add_sequence(chain, record.sequence)

    accepted: dict[int, Record] = {}
    faults: dict[str, str] = {}
    orphans = []
    # Named predictions go first, so that none loses its chain to one that only has the same sequence.
    records = _in_wanted_states(records, target)
    with_chains = [(record, _named(record, index, observed)) for record in records]
    for record, named in sorted(with_chains, key=lambda pair: not pair[1]):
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
    values_by_chain = {
        chain: _predicted_values(record, target, threshold)
        for chain, record in accepted.items()
        if observed[chain].name not in faults
    }
    thresholds = {_threshold(record, threshold) for record in accepted.values() if record.scores is not None}
    return Matches(values_by_chain, faults, thresholds.pop() if len(thresholds) == 1 else None)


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


def _observed_records(truth: Dataset, target: Target) -> Iterator[Record]:
    for batch in truth.batches():
        stored = target.stored(batch.labels(target))
        residues = batch.read("sequence").tobytes()
        for chain_id, rows, has_sequence, has_labels in zip(
            batch.ids,
            batch.spans(),
            (batch.hashes != 0).tolist(),
            batch.was_labelled(target).tolist(),
            strict=True,
        ):
            record = Record(_TRUTH, id=chain_id, sequence=residues[rows] if has_sequence else None)
            yield record.with_stored(target, stored[rows]) if has_labels else record


def _labels(record: Record, target: Target) -> Array:
    """Return a record's class numbers or real values."""
    stored = record.stored(target)
    return target.numbers(b"" if stored is None else stored)


def _predicted_values(record: Record, target: Target, threshold: float | None) -> PredictedValues:
    """Where a binary prediction has scores, they decide, and its classes do not."""
    probabilities = None
    if given := record.probabilities:
        probabilities = given.values.astype(np.float64) @ target.membership(given.classes)
    rows = slice(1 if target.per_protein else None)
    if record.scores is None:
        labels = _labels(record, target)[rows]
        return (
            PredictedValues(labels, None, probabilities) if target.classes else PredictedValues(values=labels)
        )
    scores = record.scores[rows]
    is_positive = scores.astype(np.float64) >= _threshold(record, threshold)
    return PredictedValues(np.where(np.isnan(scores), NO_CLASS, is_positive), scores, probabilities)


def _threshold(record: Record, given: float | None) -> float:
    return next(value for value in (given, record.threshold, _USUAL_THRESHOLD) if value is not None)


def _fault(record: Record, observed: Record, earlier: Record | None, target: Target) -> str | None:
    """Say why a prediction cannot be scored against its chain."""
    if not record.fault:
        fit_to(record, observed)
    if cause := record.fault or disagreement(observed, record):
        return cause
    if 0 < record.states < target.states:
        return f"{record.place}: eight states were asked for, but the prediction has only three"
    predicted = _compared(record, target)
    if observed.has_labels:
        gaps = ~is_scored(predicted) & is_scored(_labels(observed, target))
        if gaps.any():
            return f"{record.place}: residue {gaps.argmax() + 1} is scored but has no prediction"
    if earlier is not None and not np.array_equal(_compared(earlier, target), predicted, equal_nan=True):
        places = f"{earlier.place} and {record.place}"
        return f"two predictions differ, {places}; to compare two predictors, use --versus"
    return None


def _compared(record: Record, target: Target) -> Array:
    return _labels(record, target) if record.scores is None else record.scores
