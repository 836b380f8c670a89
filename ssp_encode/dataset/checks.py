"""Checks on track names, and on a data set that comes back from a file."""

import numpy as np

from ssp_encode import limits
from ssp_encode.dataset.chain import SPLITS
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.origin import PROFILE_TRACKS
from ssp_encode.dataset.tracks import TRACK_NAME, Track


def check_dataset(data: Dataset) -> None:
    """Raise ValueError unless the arrays' shapes and types agree."""
    _check_chains(data)
    dtypes = {target.column: target.stored_dtype for target in data.targets.values()}
    for name, column in data.columns.items():
        dtype = np.dtype(dtypes.get(name, np.uint8))
        if column.shape != (data.residues,) or column.dtype != dtype:
            raise ValueError(f"{name} is not {data.residues} values of {dtype}")
    for name, track in data.tracks.items():
        _check_track(name, track, data.residues)


def _check_chains(data: Dataset) -> None:
    table = data.chains
    statuses = [track.status for track in data.tracks.values()]
    numbers = [table.lengths, table.states, table.split, table.group, *statuses]
    if not len(data) or any(values.shape != table.ids.shape for values in [table.aliases, *numbers]):
        raise ValueError("the arrays of chains differ in length")
    if any(values.dtype.kind not in "iu" for values in numbers) or len(set(table.ids)) < len(data):
        raise ValueError("an array of chains has the wrong type, or an id is repeated")
    if table.starts[0] or not 0 < table.lengths.min() <= table.lengths.max() <= limits.CHAIN_LENGTH:
        raise ValueError("the chain offsets are out of order or beyond the limit")
    if not (np.isin(table.states, (0, 3, 8)).all() and np.isin(table.split, range(len(SPLITS))).all()):
        raise ValueError("a chain has an unknown number of states or an unknown split")


def _check_track(name: str, track: Track, residues: int) -> None:
    shape = track.values.shape
    widths = (20,) if name in PROFILE_TRACKS else range(1, limits.TRACK_WIDTH + 1)
    fits = len(shape) == 2 and shape[0] == residues and shape[1] in widths
    if not fits or track.values.dtype.kind not in "iuf":
        raise ValueError(f"the track {name} has the shape {shape} for {residues} residues")
    if not TRACK_NAME.fullmatch(name):
        raise ValueError(f"the track {name!r} has a bad name")
