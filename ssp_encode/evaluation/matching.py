"""Reading predictions, and finding the chain that each belongs to. Nothing is dropped in silence."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypeAlias
from urllib.parse import unquote

import numpy as np

from ssp_encode._util.messages import note
from ssp_encode._util.types import Array, PathLike
from ssp_encode._util.wording import counted, some
from ssp_encode.dataset.chain import Prediction
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.states import class_table
from ssp_encode.errors import DataError
from ssp_encode.formats.letters import LABEL_LETTERS, stray
from ssp_encode.formats.record import ReadOptions, Record
from ssp_encode.formats.stored_records import records_of
from ssp_encode.loading.files import find_files
from ssp_encode.loading.label_letters import settle_labels
from ssp_encode.loading.merging import disagreement
from ssp_encode.loading.reading import read_files
from ssp_encode.loading.reporting import note_warnings

Predicted: TypeAlias = PathLike | Iterable[PathLike] | Iterable[Prediction] | Mapping[str, str]
_MEMORY = Path("the prediction")


def read_predictors(
    predicted: Predicted, versus: Predicted | None, truth: Dataset, s_means: str | None
) -> list[tuple[str, list[Record]]]:
    """Return the name and the records of one predictor, or of two."""
    if versus is not None:
        return [
            (some(_paths(one), 2) or name, _read(one, s_means))
            for name, one in (("the first", predicted), ("the second", versus))
        ]
    paths = _paths(predicted)
    if len(paths) == 2:
        rivals, names = [(str(path), _read(path, s_means, needed=False)) for path in paths], truth.names
        ours, theirs = ({at for record in records for at in _named(record, names)} for _, records in rivals)
        if 2 * len(ours & theirs) > min(len(ours), len(theirs)):
            note(f"{paths[0]} and {paths[1]} cover the same chains, so they are compared as two predictors")
            return rivals
    return [(some(paths, 2) or "the predictor", _read(predicted, s_means))]


def _paths(predicted: Predicted) -> list[PathLike]:
    items = predicted if isinstance(predicted, list | tuple) else [predicted]
    return [item for item in items if isinstance(item, str | os.PathLike)]


def _named(record: Record, names: Mapping[str, list[int]]) -> list[int]:
    return next(
        (
            names[name]
            for name in (record.id, unquote(record.id or ""), record.stem)
            if name and name in names
        ),
        [],
    )


def _read(predicted: Predicted, s_means: str | None, *, needed: bool = True) -> list[Record]:
    """Return a record for each predicted chain, and for each damaged file."""
    records, paths = list[Record](), list[PathLike]()
    if isinstance(predicted, Mapping):
        records = [
            Record(_MEMORY, id=name, labels=states.upper().encode()) for name, states in predicted.items()
        ]
    else:
        for item in [predicted] if isinstance(predicted, str | os.PathLike) else predicted:
            if isinstance(item, Prediction):
                records.append(
                    Record(
                        _MEMORY,
                        None,
                        item.id,
                        item.sequence.encode(),
                        item.states.encode(),
                        states=len(item.classes),
                    )
                )
            else:
                paths.append(item)
    for record in records:
        if found := stray(record.labels or b"", LABEL_LETTERS):
            record.refuse(f"unknown state {found}")
    if paths:
        contents = read_files(find_files(paths), ReadOptions(), {})
        records += contents.records
        records += [record for path, store in contents.stores.items() for record in records_of(store, path)]
    records = [record for record in records if record.labels or record.fault]
    if needed and not records:
        raise DataError(f"no predictions were found{' in ' + some(paths) if paths else ''}")
    settle_labels(records, s_means)
    note_warnings(records)
    return records


def match(records: Iterable[Record], truth: Dataset, states: int) -> tuple[dict[int, Array], dict[str, str]]:
    """Return predicted classes by the place of the chain in ``truth``, and faults by id.

    A prediction goes by its id, then its file stem, then a sequence that one chain alone has.
    """
    names, chains = truth.names, list(truth.each(states=states))
    by_sequence: dict[bytes, list[int]] = {}
    for at, chain in enumerate(chains):
        by_sequence.setdefault((chain.sequence or "").encode(), []).append(at)
    found, places, faults, orphans = dict[int, Array](), dict[int, str](), dict[str, str](), list[str]()
    claims = []
    for record in records:
        named = _named(record, names)
        claims.append((not named, named or by_sequence.get(record.sequence or b"-", []), record))
    for unnamed, owners, record in sorted(claims, key=lambda claim: claim[0]):
        if len(owners) != 1 or (unnamed and owners[0] in found):
            if record.fault:
                faults[record.name] = record.fault
            else:
                orphans.append(record.name)
            continue
        chain = chains[owners[0]]
        observed = Record(
            Path("the truth"),
            sequence=(chain.sequence and chain.sequence.encode()) or None,
            labels=(chain.states or "").encode(),
        )
        classes = class_table(states, truth.reduction)[np.frombuffer(record.labels or b"", np.uint8)]
        fault = (
            record.fault or disagreement(observed, record) or _unusable(record, classes, chain.states, states)
        )
        if not fault and owners[0] in found and not np.array_equal(found[owners[0]], classes):
            fault = (
                f"two predictions differ, {places[owners[0]]} and {record.place}; "
                "to compare two predictors, use --versus"
            )
        if fault:
            faults[chain.id] = fault
        else:
            found[owners[0]], places[owners[0]] = classes, record.place
    if not (found or faults):
        raise DataError(
            f"no prediction belongs to a chain: they are called {some(orphans, 3)}, "
            f"and the chains {some(truth.ids, 3)}"
        )
    if orphans:
        note(
            f"left out {counted(len(orphans), 'prediction')} for no single chain of the truth: "
            f"{some(orphans, 3)}"
        )
    return {at: classes for at, classes in found.items() if chains[at].id not in faults}, faults


def _unusable(record: Record, classes: Array, observed: str | None, states: int) -> str | None:
    if states == 8 and record.states == 3:
        return f"{record.place}: eight states were asked for, but the prediction has only three"
    gaps = [at for at in np.flatnonzero(classes < 0).tolist() if observed and observed[at] != "?"]
    return f"{record.place}: residue {gaps[0] + 1} is scored but has no prediction" if gaps else None
