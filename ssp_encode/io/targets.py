"""The targets other than secondary structure: which the data holds, and which the user means."""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode._util.labels import is_scored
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

_MOST_CAUSES = 3


def derive(records: Iterable[Record], name: str) -> None:
    """Give the target ``rsa`` or ``disorder`` to the records whose files tell it."""
    for record in records:
        if record.fault:
            continue
        if name == "rsa" and record.accessibility is not None:
            shares = relative_accessibility(record.accessibility, record.sequence or b"")
            record.targets = {name: masked_labels(shares, record.mask)}
        elif name == "disorder" and record.resolved:
            unresolved = np.frombuffer(record.resolved.translate(bytes.maketrans(b"01", b"10")), np.uint8)
            record.targets = {name: masked_labels(unresolved, record.evaluated)}


def relative_accessibility(exposed: Array, sequence: bytes) -> Array:
    """Divide areas by each residue's theoretical maximum, by Tien et al. (2013); NaN outside the twenty."""
    from Bio.Data.PDBData import protein_letters_3to1, residue_sasa_scales

    areas = np.full(256, np.nan)
    for name, area in residue_sasa_scales["Wilke"].items():
        areas[ord(protein_letters_3to1[name])] = area
    return np.asarray(np.minimum(exposed / areas.take(np.frombuffer(sequence, np.uint8)), 1))


def defined_targets(stored: Sequence[Target], declared: Declaration) -> list[Target]:
    """List the targets that the chains may have: those of the stores, and the one that is declared."""
    targets = list(stored)
    kind = declared.kind or DERIVED_KINDS.get(declared.name)
    is_stored = any(target.name == declared.name for target in stored)
    if kind and not declared.is_unused and (declared.reads_labels or not is_stored):
        targets.append(declared.target(kind))
    by_name: dict[str, Target] = {}
    for target in targets:
        first = by_name.setdefault(target.name, target)
        if not first.has_kind_of(target):
            raise DataError(
                f"the target {target.name} is both {first.full_kind} and {target.full_kind}; "
                "give one another name"
            )
        if first.words != target.words:
            raise DataError(
                f"the target {target.name} has other classes in one part of the data than in another; "
                "import all of its files at once"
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
    if declared.per_protein and not data.targets[name].per_protein:
        raise UsageError(f"the target {name} has a label for each residue; leave out --per-protein")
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


def check_declared(
    data: Dataset, records: Sequence[Record], advice: Sequence[str], *, per_protein: bool
) -> None:
    """Refuse a declared target that ends with no label or with one class, and give the likely cause.

    ``advice`` is that of the files which gave no labels.
    """
    target = data.target()
    if target.name in data.facts.predicted:
        return
    counts = data.counts(target).sum(axis=0)
    if not counts.any():
        causes = [*_causes_of_no_label(data, records), *advice] or ["add label files to the data"]
        raise DataError(
            f"no {'protein' if per_protein else 'residue'} has a label of the target {target.name}; "
            + "\n".join(causes[:_MOST_CAUSES])
        )
    occurring = target.among(counts).classes
    is_new = any(target.name in (record.targets or ()) and not record.definitions for record in records)
    if len(occurring) == 1 and is_new:  # a store opens, whatever it holds
        raise DataError(
            f"only one class occurs: every labelled {target.unit} ({some(data.ids, 3)}) "
            f"is {target.named(occurring)}"
            + ("" if target.per_protein else _cause_of_one_class(data, records, occurring))
        )


def _causes_of_no_label(data: Dataset, records: Sequence[Record]) -> Iterator[str]:
    name = data.default_target
    labelled = [record for record in records if name in (record.targets or ())]
    left_out = {chain.id for chain in data.skipped}
    if labelled and all(record.name in left_out for record in labelled):
        yield (
            f"the labels are those of {some((record.name for record in labelled), 3)}, but the chains are "
            f"called {some(data.ids, 3)}; if a table has other ids too, give --column id=NAME"
        )
    elif labelled:
        yield f"all labels of {labelled[0].path} are masked or mean no label, as - and ? do"
    elif mask := next((record for record in records if record.format == "mask"), None):
        role = shlex.quote(f"{mask.path}=labels")
        yield f"{mask.path} is read as a mask because of its name; if it holds the labels, give --role {role}"


def _cause_of_one_class(data: Dataset, records: Sequence[Record], only: str) -> str:
    target = data.target()
    labels = data.select(data.has_labels(target)).labels(target)
    if any(record.format == "sites" for record in records):
        return "; the sites cover no residue, or all of them"
    if is_scored(labels).all():
        return "; check that the right file and column are read, and what --classes merges"
    if any(record.format == "residue table" for record in records) and only == "1":
        return "; if the table lists only the positive residues, read its positions with --column sites=NAME"
    other = "1" if only == "0" else "0"
    return f"; the other residues have no label, so if - stands for a class, add {other}=- to --classes"
