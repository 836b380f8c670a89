"""Data sets that come back from a file: checking them, and taking them apart to pair with other files."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ssp_encode.dataset.alphabet import NO_RESIDUE
from ssp_encode.dataset.chain import SPLITS
from ssp_encode.dataset.columns import Stretch
from ssp_encode.dataset.dataset import STAND_IN, Dataset
from ssp_encode.formats.record import Record
from ssp_encode.support import limits
from ssp_encode.support.errors import UsageError
from ssp_encode.support.types import Array

TRACK_NAME = re.compile(r"[a-z0-9_][a-z0-9_.-]{0,99}")
RESERVED_NAMES = (
    "psoh",
    "scma",
    "freq",
    "pssm",
    "slbl",
    "onehot",
    "blosum",
    "frequencies",
)  # built-in encoders


def check_track_name(name: str) -> str:
    """Return the standard spelling of a name that a user gives a track."""
    if name.lower() in RESERVED_NAMES or not TRACK_NAME.fullmatch(name.lower()):
        raise UsageError(
            f"a track cannot be called {name!r}: use letters, digits, _ . and -, "
            "and no built-in encoder's name"
        )
    return name.lower()


def object_array(items: Sequence[object]) -> Array:
    """Make a one-dimensional array of Python objects, tuples included."""
    return np.fromiter(items, object, len(items))


def check_dataset(data: Dataset) -> None:
    """Raise ValueError unless the arrays' shapes and types agree."""
    table, rows = data.chains, data.residues
    per_chain = [
        table.aliases,
        table.lengths,
        table.states,
        table.split,
        table.group,
        *(t.status for t in data.tracks.values()),
    ]
    if not len(data) or any(values.shape != table.ids.shape for values in per_chain):
        raise ValueError("the arrays of chains differ in length")
    if any(values.dtype.kind not in "iu" for values in per_chain[1:]) or len(set(table.ids)) < len(data):
        raise ValueError("an array of chains has the wrong type, or an id is repeated")
    if table.starts[0] or not 0 < table.lengths.min() <= table.lengths.max() <= limits.CHAIN_LENGTH:
        raise ValueError("the chain offsets are out of order or beyond the limit")
    if not (np.isin(table.states, (0, 3, 8)).all() and np.isin(table.split, range(len(SPLITS))).all()):
        raise ValueError("a chain has an unknown number of states or an unknown split")
    for name, column in data.columns.items():
        if column.shape != (rows,) or column.dtype != np.uint8:
            raise ValueError(f"{name} is not {rows} bytes")
    for name, track in data.tracks.items():
        shape, widths = (
            track.values.shape,
            (20,) if name in ("pssm", "freq") else range(1, limits.TRACK_WIDTH + 1),
        )
        if (
            len(shape) != 2
            or shape[0] != rows
            or shape[1] not in widths
            or track.values.dtype.kind not in "iuf"
        ):
            raise ValueError(f"the track {name} has the shape {shape} for {rows} residues")
        if not TRACK_NAME.fullmatch(name) or not isinstance(track.origin["program"], str):
            raise ValueError(f"the track {name!r} has a bad name or origin")


def records_of(data: Dataset, path: Path) -> Iterator[Record]:
    """Yield a record for each chain. Tracks stay where they are until they are needed."""
    origins = {name: track.origin for name, track in data.tracks.items()}
    for batch in data.batches():
        sequence, labels, table = (
            batch.read("sequence").tobytes(),
            batch.read("labels").tobytes(),
            batch.chains,
        )
        mask, breaks = ((batch.read("mask") != 0) + np.uint8(ord("0"))).tobytes(), batch.read("breaks")
        for at, rows in enumerate(batch.spans()):
            start, status = (
                int(table.starts[at]),
                {name: track.status[at] for name, track in batch.tracks.items()},
            )
            yield Record(
                path,
                id=table.ids[at],
                sequence=None if sequence[rows.start] == NO_RESIDUE else sequence[rows],
                labels=labels[rows] if table.states[at] else None,
                mask=mask[rows],
                split=SPLITS[table.split[at]],
                states=int(table.states[at]),
                breaks=tuple(np.flatnonzero(breaks[rows]).tolist()),
                tracks={
                    n: Stretch(t.values, start, start + rows.stop - rows.start)
                    for n, t in data.tracks.items()
                    if status[n]
                },
                origins=origins,
                stand_ins=tuple(name for name in status if status[name] == STAND_IN),
                group=(path, int(table.group[at])) if table.group[at] >= 0 else None,
                aliases=table.aliases[at],
                format="store",
            )
