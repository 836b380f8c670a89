"""Whatever a program gives as data: a data set, paths, or chains that it holds."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from numbers import Integral
from pathlib import Path
from typing import Any, TypeAlias

from ssp_encode import limits
from ssp_encode._util.arrays import Array, as_array
from ssp_encode._util.messages import some
from ssp_encode._util.types import PathLike
from ssp_encode.dataset.alphabet import AMINO_ACIDS
from ssp_encode.dataset.chain import SPLITS, Chain
from ssp_encode.dataset.checks import check_track_name
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.origin import PROFILE_TRACKS, UNKNOWN_ORIGIN
from ssp_encode.errors import DataError, UsageError
from ssp_encode.formats.declaration import STRUCTURE_DECLARATION, Declaration
from ssp_encode.formats.letters import sequence_fault, stray
from ssp_encode.formats.record import Record
from ssp_encode.loading.assembly import assemble
from ssp_encode.loading.load import load
from ssp_encode.loading.matrices import MatrixError, checked_matrix
from ssp_encode.loading.reporting import note_nucleotides
from ssp_encode.loading.targets import chosen, given_records, with_targets

Data: TypeAlias = Dataset | PathLike | Chain | Iterable[PathLike | Chain] | Mapping[str, str]
_LONGEST_WORD = 20


def as_dataset(data: Data) -> Dataset:
    """Load paths, or build a data set from chains, from sequences, or from sequences by id."""
    if isinstance(data, Dataset):
        return data
    if hasattr(data, "columns") or not isinstance(data, Iterable | os.PathLike | Chain):
        raise UsageError(
            f"a {type(data).__name__} is no data; give a Dataset, paths, chains, or sequences by id"
        )
    if isinstance(data, Mapping):
        return from_chains([Chain(name, sequence) for name, sequence in data.items()])
    if isinstance(data, str) and not _is_sequence_alone(data):
        return load(data)
    items: list[Any] = [data] if isinstance(data, str | os.PathLike | Chain) else list(data)
    if any(map(_is_path, items)):
        return load(items)
    return from_chains(
        [
            item if isinstance(item, Chain) else Chain(str(number), item)
            for number, item in enumerate(items, 1)
        ]
    )


def from_chains(chains: Iterable[Chain], target: str | None = None) -> Dataset:
    """Build a data set, after checking the chains as those of a file are checked."""
    declared = STRUCTURE_DECLARATION if target is None else Declaration.parse(target, (), None)
    if target is not None and not declared.reads_labels:
        raise UsageError(
            f"the target is binary, classes or real, with perhaps NAME= before it; not {target!r}"
        )
    records = []
    for chain in chains:
        if not isinstance(chain, Chain):
            raise UsageError(f"a {type(chain).__name__} is no Chain")
        try:
            records.append(_record(chain))
            if declared.reads_labels and chain.target is not None:
                records[-1].targets = _target_labels(chain, declared, len(records[-1]))
        except (MatrixError, ValueError) as error:
            raise DataError(f"chain {chain.id}: {error}") from None
    if not records:
        raise DataError("no chain was given")
    ids = Counter(record.id for record in records)
    if repeated := [name for name, count in ids.items() if count > 1]:
        raise DataError(f"several chains have the id {some(repeated)}")
    note_nucleotides(records)
    data = assemble(records)
    return (
        chosen(with_targets(data, records, (), declared), declared, is_new=True)
        if declared.reads_labels
        else data
    )


def _target_labels(chain: Chain, declared: Declaration, length: int) -> Mapping[str, Array] | None:
    (labels,) = given_records({chain.id: chain.target}, declared, Path("its target"))
    if labels.fault or len(labels) != length:
        raise ValueError(labels.fault or f"it has {length:,} residues, and its target {len(labels):,} labels")
    return labels.targets


def _is_sequence_alone(text: str) -> bool:
    """A misspelt path such as "dta" could be a peptide, so only capitals or a long word count as one."""
    return text.isalpha() and (text.isupper() or len(text) > _LONGEST_WORD)


def _is_path(item: object) -> bool:
    if not isinstance(item, str):
        return isinstance(item, os.PathLike)
    is_capitals = item.isalpha() and item.isupper()
    return item == "demo" or (not is_capitals and os.path.exists(item))  # noqa: PTH110  (it never raises)


def _record(chain: Chain) -> Record:
    if not isinstance(chain.id, str | Integral) or not 0 < len(str(chain.id)) <= limits.ID_LENGTH:
        raise ValueError(f"an id is a text of 1 to {limits.ID_LENGTH:,} characters")
    sequence = _letters("sequence", chain.sequence)
    labels = _letters("states", chain.states)
    if len(sequence) != len(labels):
        sequence = sequence.removesuffix(b"*")
    if fault := sequence_fault(sequence):
        raise ValueError(fault)
    length = len(sequence)
    if length > limits.CHAIN_LENGTH:
        raise ValueError(f"the chain has {length:,} residues; the limit is {limits.CHAIN_LENGTH:,}")
    if (labels and len(labels) != length) or stray(labels, b"HEC?"):
        raise ValueError("every residue needs H, E, C or ? in the states")
    if not all(isinstance(place, Integral) and 0 < place < length for place in chain.breaks):
        raise ValueError(f"a break lies before one of the residues 1 to {length - 1}, not at {chain.breaks}")
    split = "validation" if chain.split == "val" else chain.split
    if split not in SPLITS:
        raise ValueError(f"unknown split {split!r}; choose from {some(SPLITS[1:])}")
    tracks = {name: _track(name, values, length) for name, values in chain.tracks.items()}
    return Record(
        Path(),
        id=str(chain.id),
        sequence=sequence,
        labels=labels,
        split=split,
        states=3,
        breaks=tuple(map(int, chain.breaks)),
        tracks=tracks,
        origins=dict.fromkeys(tracks, UNKNOWN_ORIGIN),
    )


def _letters(what: str, text: object) -> bytes:
    from Bio.Seq import Seq

    if not isinstance(text, str | Seq | None):
        raise ValueError(f"the {what} must be text, not a {type(text).__name__}")
    return str(text or "").upper().encode()


def _track(name: str, values: Any, length: int) -> Array:
    is_profile = name in PROFILE_TRACKS
    if not is_profile and check_track_name(name) != name:
        raise ValueError(f"a track's name is in lower case, unlike {name!r}")
    try:
        matrix = checked_matrix(as_array(values), length, len(AMINO_ACIDS) if is_profile else None)
    except MatrixError as error:
        raise MatrixError(f"the track {name}: {error}") from None
    if name == "freq" and matrix.min() < 0:
        raise MatrixError("the track freq has a negative value")
    return matrix
