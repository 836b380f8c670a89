"""Putting records end to end, as the arrays of a data set."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ssp_encode._util.arrays import Array, object_array
from ssp_encode._util.messages import counted, note
from ssp_encode.dataset.chain import SPLITS, ChainTable
from ssp_encode.dataset.columns import Column, join
from ssp_encode.dataset.declaration import with_classes
from ssp_encode.dataset.origin import PROFILE_TRACKS, Origin
from ssp_encode.dataset.record import Record
from ssp_encode.dataset.target import Target
from ssp_encode.dataset.tracks import ABSENT, PRESENT, STAND_IN, Track
from ssp_encode.errors import DataError


class Assembled(NamedTuple):
    """The first fields of a `Dataset`."""

    chains: ChainTable
    columns: Mapping[str, Column]
    tracks: Mapping[str, Track]
    targets: Mapping[str, Target]


def assemble(chains: Sequence[Record], targets: Iterable[Target] = ()) -> Assembled:
    """Put the chains end to end, with the labels of those targets that any of them has."""
    table = _chain_table(chains)
    sizes = table.lengths.tolist()

    def column(texts: Iterable[bytes | None], filler: bytes) -> Array:
        pieces = [text or filler * size for text, size in zip(texts, sizes, strict=True)]
        return np.frombuffer(b"".join(pieces), np.uint8)

    breaks = np.zeros(sum(sizes), np.uint8)
    for chain, start in zip(chains, table.starts.tolist(), strict=True):
        for position in chain.breaks:
            breaks[start + position] = 1
    columns = {
        "sequence": column((chain.sequence for chain in chains), b"?"),
        "labels": column((chain.labels for chain in chains), b"?"),
        "mask": column((chain.mask for chain in chains), b"1") - np.uint8(ord("0")),
        "breaks": breaks,
    }
    names = dict.fromkeys(name for chain in chains for name in chain.tracks or ())
    tracks = {name: _track(name, chains, table.lengths) for name in names}

    held = {}
    for target in targets:
        pieces = [chain.stored(target) for chain in chains]
        if any(piece is not None for piece in pieces):
            filled = [
                target.unknown(size) if piece is None else piece
                for piece, size in zip(pieces, sizes, strict=True)
            ]
            columns[target.column] = np.concatenate(filled)
            held[target.name] = with_classes(target, columns[target.column], table)
    return Assembled(table, columns, tracks, held)


def _chain_table(chains: Sequence[Record]) -> ChainTable:
    lengths = np.array([len(chain) for chain in chains])
    numbers: dict[object, int] = {}
    groups = [numbers.setdefault(chain.group, len(numbers)) if chain.group else -1 for chain in chains]
    return ChainTable(
        ids=object_array([chain.id for chain in chains]),
        aliases=object_array([chain.aliases for chain in chains]),
        starts=np.cumsum(lengths) - lengths,
        lengths=lengths,
        states=np.array([chain.states if chain.labels else 0 for chain in chains], np.uint8),
        split=np.array([SPLITS.index(chain.split) for chain in chains], np.uint8),
        group=np.array(groups),
    )


def _track(name: str, chains: Sequence[Record], lengths: Array) -> Track:
    pieces = [(chain.tracks or {}).get(name) for chain in chains]
    widths = {piece.shape[1] for piece in pieces if piece is not None}
    if len(widths) > 1:
        raise DataError(f"the track {name} has different widths in the data: {sorted(widths)}")
    status = [
        ABSENT if piece is None else STAND_IN if name in chain.stand_ins else PRESENT
        for chain, piece in zip(chains, pieces, strict=True)
    ]
    origins = [(chain.origins or {})[name] for chain, known in zip(chains, status, strict=True) if known]
    _check_alike(name, origins)
    if len({origin.pooling for origin in origins}) > 1:
        raise DataError(f"the track {name} is not pooled alike in all of the data; make it anew")
    lengths = np.ones_like(lengths) if origins[0].pooling else lengths
    return Track(join(pieces, lengths), np.array(status, np.uint8), _commonest_origin(name, origins))


def _check_alike(track: str, origins: Sequence[Origin]) -> None:
    """Refuse to join chains whose columns mean different things."""
    first, *others = {id(origin): origin for origin in origins}.values()
    for other in others:
        if track in PROFILE_TRACKS or other.program != first.program:
            continue  # these may be mixed, with a note
        in_other_order = first.columns and other.columns and first.columns != other.columns
        if change := "its columns differ" if in_other_order else first.change_to(other):
            raise DataError(f"the track {track} is not the same in all of the data: {change}; make it anew")


def _commonest_origin(track: str, origins: Sequence[Origin]) -> Origin:
    """Return the origin of most chains, with the other chains' programs added to it."""
    counts = dict(Counter(origin.program for origin in origins).most_common())
    commonest, *others = counts
    origin = next(origin for origin in origins if origin.program == commonest)
    if not others:
        return origin
    shares = ", ".join(f"{counted(count, 'chain')} from {program}" for program, count in counts.items())
    note(f"the track {track} mixes origins: {shares}")
    return replace(origin, mixed_with=tuple(others))
