"""Records of the chains and labels that a program holds, checked as those of a file are."""

from collections import Counter
from collections.abc import Iterable, Mapping
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ssp_encode import limits
from ssp_encode._util.arrays import Array, as_array
from ssp_encode._util.messages import some
from ssp_encode._util.types import listed
from ssp_encode.dataset.alphabet import AMINO_ACIDS, GENE_FAULT, LABEL_LETTERS, is_gene, sequence_fault, stray
from ssp_encode.dataset.chain import SPLITS, Chain
from ssp_encode.dataset.declaration import Declaration
from ssp_encode.dataset.origin import PROFILE_TRACKS, UNKNOWN_ORIGIN
from ssp_encode.dataset.record import PER_PROTEIN_HINT, Record
from ssp_encode.dataset.tracks import MatrixError, check_track_name, checked_matrix
from ssp_encode.errors import DataError, UsageError


def records_of_chains(chains: Iterable[Chain], declared: Declaration) -> list[Record]:
    """Make a record of each chain, with its labels of the declared target."""
    records = []
    for chain in chains:
        if not isinstance(chain, Chain):
            raise UsageError(f"a {type(chain).__name__} is no Chain")
        try:
            records.append(_record(chain))
            if declared.reads_labels and chain.target is not None:
                records[-1].targets = _target_labels(chain.id, chain.target, declared, len(records[-1]))
        except (MatrixError, ValueError) as error:
            raise DataError(f"chain {chain.id}: {error}") from None
    if not records:
        raise DataError("no chain was given")
    ids = Counter(record.id for record in records)
    if repeated := [name for name, count in ids.items() if count > 1]:
        raise DataError(f"several chains have the id {some(repeated)}")
    return records


def _target_labels(
    chain_id: str, given: ArrayLike, declared: Declaration, length: int
) -> Mapping[str, Array] | None:
    (labels,) = records_of_labels({chain_id: given}, declared, Path("its target"))
    if labels.fault or len(labels) != length:
        raise ValueError(labels.fault or f"it has {length:,} residues, and its target {len(labels):,} labels")
    return labels.targets


def _record(chain: Chain) -> Record:
    if not isinstance(chain.id, str | Integral) or not 0 < len(str(chain.id)) <= limits.ID_LENGTH:
        raise ValueError(f"an id is a text of 1 to {limits.ID_LENGTH:,} characters")
    sequence = _letters("sequence", chain.sequence)
    labels = _letters("states", chain.states)
    if len(sequence) != len(labels):
        sequence = sequence.removesuffix(b"*")
    if fault := sequence_fault(sequence):
        raise ValueError(fault)
    if is_gene(sequence):
        raise ValueError(GENE_FAULT)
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
        Path("the given chains"),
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


def records_of_labels(
    labels: Mapping[str, ArrayLike], target: Declaration, place: Path = Path("the given labels")
) -> list[Record]:
    """Make records of the labels that a program holds, by id."""
    records = []
    for name, values in labels.items():
        record = Record(place, id=str(name), format="labels")
        if target.per_protein:
            record.with_target(
                target, ["" if one is None else str(one) for one in np.ravel(np.array(values, object))]
            )
        elif target.reads_labels:
            array = None if isinstance(values, str) else as_array(values)
            if array is not None and array.ndim != 1:
                raise DataError(
                    f"chain {name}: the labels have the shape {array.shape}, and not one for each residue"
                    + (f"; {PER_PROTEIN_HINT}" if not array.ndim else "")
                )
            is_boolean = array is not None and array.dtype == bool
            symbols = (
                str(values)
                if array is None
                else list(map(str, (1 * array if is_boolean else array).tolist()))
            )
            record.with_target(target, symbols)
        else:
            record.labels = "".join(map(str, listed(values))).upper().encode()
            if found := stray(record.labels, LABEL_LETTERS):
                record.refuse(f"unknown state {found}; other labels need a target")
        records.append(record)
    return records
