"""Adding a user's own features, from files or from a function, as a track."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ssp_encode import limits
from ssp_encode._util.magic import HDF5, NPY
from ssp_encode._util.messages import note
from ssp_encode._util.types import Array, Json, PathLike
from ssp_encode._util.wording import counted, some
from ssp_encode.dataset.chain import Chain
from ssp_encode.dataset.checks import check_track_name
from ssp_encode.dataset.columns import Column, Spool, join
from ssp_encode.dataset.dataset import Dataset, Track
from ssp_encode.errors import DataError
from ssp_encode.formats.properties import read_properties
from ssp_encode.formats.source import Source
from ssp_encode.loading.features import Matrix, hdf5_matrices, npy_matrices
from ssp_encode.loading.reporting import settle_damage

EncoderFunction: TypeAlias = Callable[[Chain], ArrayLike]
TrackSource: TypeAlias = PathLike | EncoderFunction


def function_name(function: EncoderFunction) -> str:
    """Name the track of a function."""
    name = getattr(getattr(function, "func", function), "__name__", type(function).__name__)
    return re.sub(r"[^a-z0-9_]", "", name.lower()) or "function"


def add_track(data: Dataset, name: str, source: TrackSource, *, skip_bad: bool = False) -> Dataset:
    """Check every chain's matrix and add them all, keeping in memory no more than a spool does."""
    name = check_track_name(name)
    matrices, origin = _matrices(data, source)
    known, spool, lengths = data.names, Spool(), data.chains.lengths
    pieces: list[Column | None] = [None] * len(data)
    faults, orphans, width = dict[int, str](), [], None
    for matrix in matrices:
        chains = next((known[alias] for alias in matrix.names if alias in known), [])
        if len(chains) != 1:
            orphans.append(matrix.names[0])
            continue
        values = "a second matrix for this chain" if pieces[chains[0]] is not None else matrix.values
        values = values if isinstance(values, str) else _checked(values, int(lengths[chains[0]]), width)
        if isinstance(values, str):
            faults[chains[0]] = f"{matrix.place}: {values}"
        else:
            pieces[chains[0]], width = spool.keep(values), values.shape[1]
    damaged = [{"id": data.chains.ids[at], "reason": reason} for at, reason in sorted(faults.items())]
    settle_damage(damaged, skip_bad=skip_bad, nothing_left=width is None)
    if width is None:
        found = (
            f"it has {some(orphans, 3)}, and the data has {some(data.ids, 3)}" if orphans else "it holds none"
        )
        raise DataError(f"track {name}: no matrix of {origin['source']} belongs to a chain; {found}")
    if orphans:
        note(
            f"track {name}: left out {counted(len(orphans), 'orphan')} with the id of no single chain: "
            f"{some(orphans, 3)}"
        )
    status = np.array([piece is not None for piece in pieces], np.uint8)
    data = data.with_track(name, Track(join(pieces, lengths), status, origin))
    data = replace(data, given=(*data.given, name), skipped=(*data.skipped, *damaged))
    return data.select(~np.isin(np.arange(len(data)), list(faults))) if faults else data


def _matrices(data: Dataset, source: TrackSource) -> tuple[Iterator[Matrix], Json]:
    if callable(source):
        return _computed(data, source, list(data.tracks)), {
            "program": "function",
            "source": function_name(source),
        }
    path = Path(source)
    origin = {"program": "file", "source": path.name}
    if path.exists() and not (path.is_dir() or path.is_file()):
        raise DataError(f"{path}: not a regular file or a folder")
    if path.is_dir() or (file := Source(path)).start.startswith(NPY):
        return npy_matrices(path), origin
    if file.start.startswith(HDF5):
        return hdf5_matrices(path), origin
    table = read_properties(file)
    return _computed(data, lambda chain: table[list((chain.sequence or "").encode())], []), origin


def _computed(data: Dataset, function: EncoderFunction, tracks: list[str]) -> Iterator[Matrix]:
    """Call a function on each chain. It sees no labels, so it cannot leak them."""
    place = f"the function {function_name(function)}"
    for chain in data.each(tracks):
        if chain.sequence is not None:
            try:
                values = np.array(function(replace(chain, states=None)))
            except Exception as error:
                raise DataError(
                    f"{place} failed on the chain {chain.id}: {type(error).__name__}: {error}"
                ) from error
            yield Matrix((chain.id,), place, values)


def _checked(values: Array, length: int, width: int | None) -> Array | str:
    """Return a (length, width) matrix, or the likely cause why this is none."""
    if not isinstance(values, np.ndarray) or values.dtype.kind not in "biuf":
        return "the values are not a matrix of numbers"
    if values.ndim == 3 and len(values) == 1:  # a batch of one
        values = values[0]
    if values.shape == (length,):
        values = values[:, None]
    if values.ndim != 2 or len(values) != length:
        return (
            f"the shape is {values.shape}, "
            f"but the chain has {length} residues{_likely_cause(values.shape, length)}"
        )
    if not 0 < values.shape[1] <= limits.TRACK_WIDTH or width not in (None, values.shape[1]):
        return f"there are {values.shape[1]} columns, " + (
            f"but other chains have {width}" if width else f"and the limit is 1 to {limits.TRACK_WIDTH:,}"
        )
    if not np.isfinite(values).all():
        row, column = np.argwhere(~np.isfinite(values))[0]
        cause = (
            "float16 may have overflowed"
            if values.dtype == np.float16
            else "look for a division by zero or an overflow"
        )
        found = "NaN" if np.isnan(values[row, column]) else "infinity"
        return f"residue {row + 1}, column {column + 1} holds {found}; {cause}"
    return np.ascontiguousarray(
        values, np.uint8 if values.dtype.kind == "b" else values.dtype.newbyteorder("=")
    )


def _likely_cause(shape: tuple[int, ...], length: int) -> str:
    if len(shape) == 1 or (len(shape) == 2 and shape[0] == 1):
        return "; this looks like one vector a protein, and a row a residue is needed"
    if len(shape) != 2:
        return "; if this is a stack of layers, give each as a track of its own" if shape else ""
    if shape[0] - length in (1, 2):
        return "; the special tokens at the start or end were probably left in"
    if shape[1] == length:
        return "; it is probably transposed"
    return (
        "; the model may have cut the chain short" if shape[0] < length else "; padding may have been left in"
    )
