"""Reading predictions, from files or from a program, as records."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from ssp_encode._util.messages import some
from ssp_encode._util.types import PathLike, listed
from ssp_encode.dataset.chain import Prediction
from ssp_encode.dataset.declaration import STRUCTURE_DECLARATION, Declaration
from ssp_encode.dataset.record import ReadOptions, Record
from ssp_encode.dataset.target import SecondaryStructure, Target
from ssp_encode.errors import DataError, UsageError
from ssp_encode.evaluation.given import held_records, model_record
from ssp_encode.io.files import find_files
from ssp_encode.io.label_letters import settle_labels
from ssp_encode.io.reading import read_files
from ssp_encode.io.reporting import note_warnings

Predicted: TypeAlias = (
    PathLike | Mapping[str, Any] | Iterable[PathLike] | Iterable[Prediction] | Sequence[Mapping[str, Any]]
)


def read_predictions(
    predicted: Predicted, target: Target, s_means: str | None, *, may_be_empty: bool = False
) -> list[Record]:
    """Return a record for each chain, and for each damaged file."""
    items = [] if isinstance(predicted, Mapping) else listed(predicted)
    if others := [item for item in items if not isinstance(item, Prediction | str | os.PathLike)]:
        raise UsageError(f"a {type(others[0]).__name__} is neither a Prediction nor a path")
    paths = [item for item in items if not isinstance(item, Prediction)]
    labels = predicted if isinstance(predicted, Mapping) else {}
    declared = STRUCTURE_DECLARATION
    if not isinstance(target, SecondaryStructure):
        declared = Declaration(target.name, target.kind, of_predictions=True)
    records = _written(paths, labels, target, declared)
    # Another program may write the symbols of the truth's files, where ours writes the classes made of them.
    is_foreign = any(record.fault for record in records) or symbols_of(records) - set(target.classes)
    if target.renames and is_foreign:
        records = _written(paths, labels, target, replace(declared, renames=dict(target.renames)))
    records += [model_record(item, target) for item in items if isinstance(item, Prediction)]
    records = [record for record in records if record.fault or record.stored(target) is not None]
    if not (records or may_be_empty):
        raise DataError(
            f"no predictions were found in {some(paths)}" if paths else "no predictions were found"
        )
    settle_labels(records, s_means)
    note_warnings(records)
    return records


def symbols_of(records: Iterable[Record]) -> set[str]:
    """Return the classes that are predicted for a target other than secondary structure."""
    stored = [
        values for record in records for values in (record.targets or {}).values() if values.dtype.kind == "u"
    ]
    return set(b"".join(values.tobytes() for values in stored).decode()) - {"?"}


def _written(
    paths: Sequence[PathLike], labels: Mapping[str, Any], target: Target, declared: Declaration
) -> list[Record]:
    records = held_records(labels, target, declared)
    if paths:
        contents = read_files(find_files(paths), ReadOptions(target=declared), {})
        records += contents.records + contents.stored_records()
    for record in records if declared.reads_labels else ():
        record.targets = {
            name: values for name, values in (record.targets or {}).items() if name == declared.name
        }
    return records
