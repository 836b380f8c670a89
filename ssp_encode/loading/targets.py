"""Settling the targets other than secondary structure: which the data holds, and which is worked on."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ssp_encode import limits
from ssp_encode._util.arrays import Array, as_array
from ssp_encode._util.messages import counted, note, some
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.target import UNKNOWN, Target
from ssp_encode.errors import DataError, UsageError
from ssp_encode.formats.declaration import DERIVED_KINDS, Declaration, LabelError
from ssp_encode.formats.letters import LABEL_LETTERS, stray
from ssp_encode.formats.record import Record
from ssp_encode.loading.merging import masked_labels

_FEWEST_VALUES = 4  # that differ; among fewer, none stands out as a sentinel


def given_records(
    labels: Mapping[str, Any], target: Declaration, place: Path = Path("the given labels")
) -> list[Record]:
    """Make records of the labels that a program holds, by id."""
    records = []
    for name, values in labels.items():
        record = Record(place, id=str(name), format="labels")
        if target.reads_labels:
            array = None if isinstance(values, str) else as_array(values)
            if array is not None and array.ndim != 1:
                raise DataError(
                    f"chain {name}: the labels have the shape {array.shape}, and not one for each residue"
                )
            is_boolean = array is not None and array.dtype == bool
            record.with_target(
                target,
                values if array is None else list(map(str, (1 * array if is_boolean else array).tolist())),
            )
        else:
            record.labels = "".join(map(str, values)).upper().encode()
            if found := stray(record.labels, LABEL_LETTERS):
                record.refuse(f"unknown state {found}; other labels need a target")
        records.append(record)
    return records


def derive(records: Iterable[Record], name: str) -> None:
    """Give the target ``rsa`` or ``disorder`` to the records whose files tell it."""
    for record in records:
        if record.fault:
            continue
        if name == "rsa" and record.accessibility is not None:
            shares = np.minimum(record.accessibility / _largest_areas(record.sequence or b""), 1)
            record.targets = {name: masked_labels(shares, record.mask)}
        elif name == "disorder" and record.resolved:
            unresolved = np.frombuffer(record.resolved.translate(bytes.maketrans(b"01", b"10")), np.uint8)
            record.targets = {name: masked_labels(unresolved, record.evaluated)}


def _largest_areas(sequence: bytes) -> Array:
    """Return each residue's theoretical maximum, by Tien et al. (2013); NaN outside the twenty."""
    from Bio.Data.PDBData import protein_letters_3to1, residue_sasa_scales

    areas = np.full(256, np.nan)
    for name, area in residue_sasa_scales["Wilke"].items():
        areas[ord(protein_letters_3to1[name])] = area
    return areas.take(np.frombuffer(sequence, np.uint8))


def with_targets(
    data: Dataset, chains: Sequence[Record], known: Iterable[Target], declared: Declaration
) -> Dataset:
    """Give a data set that was assembled from these chains their targets. ``known`` are the stores' own."""
    definitions: dict[str, Target] = {}
    kind = declared.kind or DERIVED_KINDS.get(declared.name)
    new = [Target.of(declared.name, kind, renames=declared.renames.items())] if kind else []
    if not declared.reads_labels:
        known = list(known)
        new = [target for target in new if all(other.name != target.name for other in known)]
    for target in [*known, *new]:
        first = definitions.setdefault(target.name, target)
        if not first.has_kind_of(target):
            raise DataError(
                f"the target {target.name} is both {first.kind} and {target.kind}; give one another name"
            )
    for name, target in definitions.items():
        pieces = [(chain.targets or {}).get(name) for chain in chains]
        if any(piece is not None for piece in pieces):
            filled = [
                target.unknown(len(chain)) if piece is None else piece
                for chain, piece in zip(chains, pieces, strict=True)
            ]
            data = _with_classes(data, target, np.concatenate(filled))
    return data


def chosen(data: Dataset, declared: Declaration, *, is_new: bool) -> Dataset:
    """Pick the target to work on. One that was not read just now may still lose or rename labels."""
    name = declared.name
    of_kind = [target.name for target in data.targets.values() if target.kind == declared.kind]
    if name not in data.targets and name == declared.kind and len(of_kind) == 1:
        (name,) = of_kind
    if name not in data.targets:
        if declared.kind and not of_kind:  # sequences alone, to be predicted or given labels later
            rows = data.columns["sequence"].shape[0]
            empty = Target.of(name, declared.kind, "01")
            return replace(data.with_labels(empty, empty.unknown(rows)), default_target=name)
        raise DataError(_lacking(data, declared))
    if declared.kind not in (None, data.targets[name].kind):
        raise UsageError(f"the target {name} is {data.targets[name].kind}, not {declared.kind}")
    if not is_new and (declared.unknown or declared.renames):
        data = _read_again(data, data.targets[name], declared)
    data = replace(data, default_target=name)
    if is_new and declared.kind == "real":
        _note_sentinels(data, data.targets[name])
    return data


def _lacking(data: Dataset, declared: Declaration) -> str:
    sources = {
        "rsa": "it comes from DSSP files and structures",
        "disorder": "it comes from files that mark unresolved residues",
    }
    held = f"it holds {some(data.targets)}" if data.targets else "it holds none beside secondary structure"
    advice = sources.get(
        declared.name, "labels in files are read with --target [NAME=]binary, classes or real"
    )
    return f"the data has no target {declared.name}; {held}, and {advice}"


def _read_again(data: Dataset, target: Target, declared: Declaration) -> Dataset:
    stored = data.columns[target.column][:]
    labels = list(map(repr, stored.tolist())) if target.kind == "real" else stored.tobytes().decode()
    try:
        stored = replace(declared, kind=target.kind).read(labels)
    except LabelError as error:
        raise UsageError(f"the target {target.name}: {error}") from None
    earlier = {symbol: declared.renames.get(read_as, read_as) for symbol, read_as in target.renames}
    return _with_classes(
        data, replace(target, renames=tuple({**declared.renames, **earlier}.items())), stored
    )


def _with_classes(data: Dataset, target: Target, stored: Array) -> Dataset:
    """Add a target, whose classes are the symbols that occur."""
    if target.kind == "classes":
        symbols = [code for code in np.flatnonzero(np.bincount(stored)).tolist() if code != UNKNOWN]
        if len(symbols) > limits.TARGET_CLASSES:
            firsts = sorted(int(np.argmax(stored == code)) for code in symbols)
            chain = np.searchsorted(data.chains.starts, firsts[limits.TARGET_CLASSES], "right") - 1
            raise DataError(
                f"chain {data.ids[chain]}: the target {target.name} passes the limit of "
                f"{limits.TARGET_CLASSES} "
                f"classes here, and has {len(symbols)} in all; merge some with --classes"
            )
        target = Target.of(target.name, target.kind, bytes(symbols).decode(), target.renames)
    return data.with_labels(target, stored)


def _note_sentinels(data: Dataset, target: Target) -> None:
    """Warn of a whole number, such as 999, that lies further from the other values than those span."""
    values = data.labels(target)
    distinct = np.unique(values[~np.isnan(values)])
    for ordered in (distinct, distinct[::-1]) if len(distinct) >= _FEWEST_VALUES else ():
        extreme = ordered[-1]
        if extreme.is_integer() and abs(extreme - ordered[-2]) >= abs(ordered[-2] - ordered[0]):
            chains = np.unique(data.chain_of_rows()[values == extreme])
            note(
                f"{counted(int(np.sum(values == extreme)), 'residue')} of {some(data.chains.ids[chains], 3)} "
                f"have the value {extreme:g}, far from all others; if it means no label, "
                f"give --unknown {extreme:g}"
            )
