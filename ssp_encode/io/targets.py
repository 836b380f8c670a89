"""The targets other than secondary structure: which the data holds, and which the user means."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode._util.messages import some
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.declaration import (
    DERIVED_KINDS,
    Declaration,
    LabelError,
    with_classes,
)
from ssp_encode.dataset.record import Record
from ssp_encode.dataset.target import Target
from ssp_encode.errors import DataError, UsageError
from ssp_encode.io.merging import masked_labels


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


def defined_targets(stored: Sequence[Target], declared: Declaration) -> list[Target]:
    """List the targets that the chains may have: those of the stores, and the one that is declared."""
    targets = list(stored)
    kind = declared.kind or DERIVED_KINDS.get(declared.name)
    is_stored = any(target.name == declared.name for target in stored)
    if kind and not declared.is_unused and (declared.reads_labels or not is_stored):
        targets.append(Target.of(declared.name, kind, renames=declared.renames.items()))
    by_name: dict[str, Target] = {}
    for target in targets:
        first = by_name.setdefault(target.name, target)
        if not first.has_kind_of(target):
            raise DataError(
                f"the target {target.name} is both {first.kind} and {target.kind}; give one another name"
            )
    return list(by_name.values())


def with_declared_target(data: Dataset, declared: Declaration, *, is_new: bool) -> Dataset:
    """Make the declared target the default. A stored one may still lose or rename labels."""
    name = declared.name
    of_kind = [target.name for target in data.targets.values() if target.kind == declared.kind]
    if name not in data.targets and name == declared.kind and len(of_kind) == 1:
        (name,) = of_kind
    if name not in data.targets:
        if declared.kind and not of_kind:  # sequences alone, to be predicted or given labels later
            return data.with_default_target(name, declared.kind)
        raise DataError(_lacking(data, declared))
    if declared.kind not in (None, data.targets[name].kind):
        raise UsageError(f"the target {name} is {data.targets[name].kind}, not {declared.kind}")
    if not is_new and (declared.unknown or declared.renames):
        data = _read_again(data, data.targets[name], declared)
    data = replace(data, default_target=name)
    if is_new:
        declared.check_sentinels(data.labels(data.targets[name]), data.chains)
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
    declared = declared.settled(target.classes.encode())
    labels = list(map(repr, stored.tolist())) if target.kind == "real" else stored.tobytes().decode()
    try:
        stored = replace(declared, kind=target.kind).read(labels)
    except LabelError as error:
        raise UsageError(f"the target {target.name}: {error}") from None
    earlier = {symbol: declared.renames.get(read_as, read_as) for symbol, read_as in target.renames}
    renamed = replace(target, renames=tuple({**declared.renames, **earlier}.items()))
    return data.with_labels(with_classes(renamed, stored, data.chains), stored)
