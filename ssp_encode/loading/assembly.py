"""Building a data set from merged records."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from ssp_encode._util.messages import note
from ssp_encode._util.types import Array
from ssp_encode._util.wording import counted
from ssp_encode.dataset.chain import SPLITS, Chain
from ssp_encode.dataset.checks import object_array
from ssp_encode.dataset.columns import join
from ssp_encode.dataset.dataset import ABSENT, PRESENT, STAND_IN, ChainTable, Dataset, Track
from ssp_encode.errors import DataError
from ssp_encode.formats.letters import sequence_fault, stray
from ssp_encode.formats.record import Record

_UNKNOWN_ORIGIN = {"program": "unknown"}


def assemble(chains: Sequence[Record]) -> Dataset:
    """Put the chains end to end."""
    sizes = [len(chain) for chain in chains]
    lengths, sized = np.array(sizes), list(zip(chains, sizes, strict=True))
    starts, groups = np.cumsum(lengths) - lengths, dict[object, int]()
    table = ChainTable(
        object_array([chain.id for chain in chains]),
        object_array([chain.aliases for chain in chains]),
        starts,
        lengths,
        np.array([chain.states if chain.labels else 0 for chain in chains], np.uint8),
        np.array([SPLITS.index(chain.split) for chain in chains], np.uint8),
        np.array([groups.setdefault(chain.group, len(groups)) if chain.group else -1 for chain in chains]),
    )
    breaks = np.zeros(lengths.sum(), np.uint8)
    breaks[
        [start + at for chain, start in zip(chains, starts.tolist(), strict=True) for at in chain.breaks]
    ] = 1
    columns = {
        "sequence": _column([chain.sequence or b"?" * size for chain, size in sized]),
        "labels": _column([chain.labels or b"?" * size for chain, size in sized]),
        "mask": _column([chain.mask or b"1" * size for chain, size in sized]) - np.uint8(ord("0")),
        "breaks": breaks,
    }
    names = dict.fromkeys(name for chain in chains for name in chain.tracks or ())
    return Dataset(table, columns, {name: _track(name, chains, lengths) for name in names})


def as_dataset(chains: Dataset | Iterable[Chain | str]) -> Dataset:
    """Build a data set from chains, or bare sequences, that a program holds. A data set stays as it is."""
    if isinstance(chains, Dataset):
        return chains
    records = []
    for number, given in enumerate([chains] if isinstance(chains, str | Chain) else chains, 1):
        chain = Chain(str(number), given) if isinstance(given, str) else given
        sequence, labels = (chain.sequence or "").upper().encode(), (chain.states or "").encode()
        if fault := sequence_fault(sequence):
            raise DataError(f"chain {chain.id}: {fault}")
        if any(len(part) != len(sequence) for part in (labels or sequence, *chain.tracks.values())) or stray(
            labels, b"HEC?"
        ):
            raise DataError(
                f"chain {chain.id}: every residue needs a row in each track, and H, E, C or ? in the states"
            )
        origins = dict.fromkeys(chain.tracks, _UNKNOWN_ORIGIN)
        records.append(
            Record(
                Path(),
                None,
                chain.id,
                sequence,
                labels,
                split=chain.split,
                states=3,
                breaks=chain.breaks,
                tracks=chain.tracks,
                origins=origins,
            )
        )
    if not records:
        raise DataError("no chain was given")
    return assemble(records)


def _column(pieces: list[bytes]) -> Array:
    return np.frombuffer(b"".join(pieces), np.uint8)


def _track(name: str, chains: Sequence[Record], lengths: Array) -> Track:
    pieces = [(chain.tracks or {}).get(name) for chain in chains]
    if len(widths := {piece.shape[1] for piece in pieces if piece is not None}) > 1:
        raise DataError(f"the track {name} has different widths in the data: {sorted(widths)}")
    status = [
        ABSENT if piece is None else STAND_IN if name in chain.stand_ins else PRESENT
        for chain, piece in zip(chains, pieces, strict=True)
    ]
    origins = [(chain.origins or {})[name] for chain, known in zip(chains, status, strict=True) if known]
    programs = Counter(origin["program"] for origin in origins).most_common()
    origin = next(origin for origin in origins if origin["program"] == programs[0][0])
    if len(programs) > 1:
        origin = {**origin, "mixed_with": [program for program, _ in programs[1:]]}
        note(
            f"the track {name} mixes origins: "
            + ", ".join(f"{counted(n, 'chain')} from {p}" for p, n in programs)
        )
    return Track(join(pieces, lengths), np.array(status, np.uint8), origin)
