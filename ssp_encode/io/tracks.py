"""Adding a user's own features, from files, arrays or a function, as a track."""

import itertools
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ssp_encode import limits
from ssp_encode._util.arrays import Array, as_array
from ssp_encode._util.atomic import remember_inputs
from ssp_encode._util.messages import counted, note, some
from ssp_encode._util.types import PathLike
from ssp_encode.dataset.columns import Column, Spool, join
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.history import Skipped
from ssp_encode.dataset.names import EmbeddingIndex
from ssp_encode.dataset.origin import FUNCTION, GIVEN, Origin
from ssp_encode.dataset.tracks import (
    Matrix,
    MatrixError,
    Track,
    check_track_name,
    checked_matrix,
    largest_sizes,
)
from ssp_encode.errors import DataError, ParseError, UsageError
from ssp_encode.io.archives import as_zip, is_tar
from ssp_encode.io.files import find_files
from ssp_encode.io.formats.numpy_files import NpyStream, archive
from ssp_encode.io.formats.properties import has_properties, read_properties
from ssp_encode.io.formats.source import NPY, ZIP, Source, is_workbook
from ssp_encode.io.functions import EncoderFunction, function_description, function_fingerprint, function_name
from ssp_encode.io.reporting import report_damage
from ssp_encode.io.store import FORMAT, HDF5, array_at, opened, text_of

TrackSource: TypeAlias = PathLike | EncoderFunction | Mapping[str, ArrayLike]

_DECIDING_CHAINS = 9
_HASH = re.compile(r"[0-9a-f]{32}|[0-9a-f]{64}")
_PICKLED = "torch's .pt files are pickles, which are never loaded; save each matrix with numpy.save"


def add_track(
    data: Dataset, name: str, source: TrackSource, *, skip_bad: bool = False, may_be_pooled: bool = False
) -> Dataset:
    """Check every chain's matrix and add them all, keeping in memory no more than a spool does.

    For a target of whole proteins, a track may have one vector for each chain. Its first chains decide.
    """
    name = check_track_name(name)
    matrices, origin = _matrices(data, source)
    index = EmbeddingIndex(data)
    lengths = data.chains.lengths
    may_be_pooled = may_be_pooled or data.target().per_protein
    spool = Spool()
    pieces: list[Column | None] = [None] * len(data)
    faults: dict[int, str] = {}
    orphans: list[str] = []
    width = None
    largest = np.zeros(())  # of each column, where the type can hold values that are too small
    paired = _with_chains(matrices, index, orphans)
    first = list(itertools.islice(paired, _DECIDING_CHAINS if may_be_pooled else 0))
    vectors = sum(_is_one_vector(matrix.values, int(lengths[chain])) for matrix, chain in first)
    if vectors and 2 * vectors >= len(first):
        origin = replace(origin, pooling=GIVEN)
        lengths = np.ones_like(lengths)
    for matrix, chain in itertools.chain(first, paired):
        try:
            if pieces[chain] is not None:
                raise MatrixError("a second matrix for this chain")
            values = matrix.read()
            if origin.pooling and _is_one_vector(values, 0):
                values = values.reshape(1, -1)
            values = checked_matrix(values, int(lengths[chain]), width)
        except MatrixError as error:
            faults[chain] = f"{matrix.place}: {error}"
        else:
            pieces[chain] = spool.keep(values)
            width = values.shape[1]
            if values.dtype.itemsize > 2:
                largest = np.maximum(largest, largest_sizes(values))

    damaged = [Skipped(data.chains.ids[chain], reason) for chain, reason in sorted(faults.items())]
    is_widespread = len(faults) > sum(piece is not None for piece in pieces)
    report_damage(damaged, skip_bad=skip_bad, nothing_left=width is None, is_widespread=is_widespread)
    if width is None:
        found = (
            f"it has {some(orphans, 3)}, and the data has {some(data.ids, 3)}" if orphans else "it holds none"
        )
        raise DataError(f"track {name}: no matrix of {origin.source} belongs to a chain; {found}")
    _check_tiny_columns(name, largest)
    if orphans:
        note(
            f"track {name}: left out {counted(len(orphans), 'orphan')} with the id of no single chain: "
            f"{some(orphans, 3)}"
        )
    if callable(source) and function_fingerprint(source) != origin.fingerprint:
        # Its calls change the values that it names, as a cache's do, so only its code can be compared later.
        origin = replace(origin, fingerprint=str(origin.fingerprint).rpartition(":")[0])
    status = np.array([piece is not None for piece in pieces], np.uint8)
    data = data.with_track(name, Track(join(pieces, lengths), status, origin))
    read = (str(Path(source).absolute()),) if isinstance(source, str | os.PathLike) else ()
    data = replace(
        data, given=(*data.given, name), files=(*data.files, *read), skipped=(*data.skipped, *damaged)
    )
    return data.select(~np.isin(np.arange(len(data)), list(faults))) if faults else data


def _is_one_vector(values: object, length: int) -> bool:
    """A vector as long as its chain has one value for each residue."""
    return isinstance(values, np.ndarray) and values.ndim > 0 and values.size == values.shape[-1] != length


def _with_chains(
    matrices: Iterable[Matrix], index: EmbeddingIndex, orphans: list[str]
) -> Iterator[tuple[Matrix, int]]:
    """Pair each matrix with its chains, or list it among the orphans. A sequence's hash outranks any name."""
    for matrix in matrices:
        key = matrix.sequence_hash
        if key and (chains := index.with_hash(key)):
            yield from ((matrix, chain) for chain in chains)
        elif key and key != matrix.names[0]:
            orphans.append(f"{matrix.names[0]} (of another sequence)")
        elif len(chains := index.named(*matrix.names)) == 1:
            yield matrix, chains[0]
        else:
            orphans.append(matrix.names[0])


def _check_tiny_columns(name: str, largest: Array) -> None:
    """Refuse a track of tiny values. A few such columns are common in embeddings, and only draw a note."""
    is_tiny = (largest > 0) & (largest < limits.SMALLEST_VALUE)
    limit = f"below the limit of {limits.SMALLEST_VALUE:g}"
    if is_tiny.any() and largest.max() < limits.SMALLEST_VALUE:
        raise DataError(f"track {name}: all values are {limit}; rescale them")
    if is_tiny.any():
        columns = some(np.flatnonzero(is_tiny) + 1)
        note(
            f"track {name}: the values in column {columns} are all {limit}, and may count as 0; rescale them"
        )


def _matrices(data: Dataset, source: TrackSource) -> tuple[Iterator[Matrix], Origin]:
    """Tell what kind of source this is, and start to read it."""
    if callable(source):
        origin = Origin(
            FUNCTION,
            source=function_name(source),
            fingerprint=function_fingerprint(source),
            description=function_description(source),
        )
        return _computed(data, source, list(data.tracks)), origin
    if isinstance(source, Mapping):
        matrices = (Matrix((str(name),), "the given arrays", as_array(source[name])) for name in source)
        return matrices, Origin("arrays", source="the given arrays")
    if not isinstance(source, str | os.PathLike):
        raise UsageError(
            "a track comes from a path, a function or a mapping from ids to arrays, "
            f"not from a {type(source).__name__}"
        )
    path = Path(source)
    remember_inputs([path])
    origin = Origin("file", source=path.name)
    if path.is_dir():
        return npy_matrices(path), origin
    if path.exists() and not (path.is_file() or path.is_fifo()):
        raise DataError(f"{path}: not a regular file, a pipe or a folder")
    file = Source(path)
    if file.start.startswith((NPY, HDF5)):
        file.check_plain_file("an array")
    if file.start.startswith(NPY):
        return npy_matrices(path), origin
    if file.start.startswith(HDF5):
        return hdf5_matrices(path), origin
    if is_tar(file):
        return npz_matrices(Source(path, opener=as_zip(file))), origin
    if file.start.startswith(ZIP) and not is_workbook(file.start):
        return npz_matrices(file), origin
    table = read_properties(file.first_sheet(has_properties))
    origin = replace(origin, fingerprint=table.fingerprint, columns=table.names, table=table.by_letter)
    return _computed(
        data, lambda chain: table.values[list((chain.sequence or "").encode())], [], str(path)
    ), origin


def _computed(
    data: Dataset, function: EncoderFunction, tracks: list[str], place: str = ""
) -> Iterator[Matrix]:
    """Call a function on each chain. It sees no labels, so it cannot leak them."""
    place = place or f"the function {function_name(function)}"
    for chain in data.each(tracks):
        if chain.sequence is not None:
            try:
                values = np.array(function(replace(chain, states=None, target=None)))
            except (Exception, SystemExit) as error:
                raise DataError(
                    f"{place} failed on the chain {chain.id}: {type(error).__name__}: {error}"
                ) from error
            yield Matrix((chain.id,), place, values)


def hdf5_matrices(path: Path) -> Iterator[Matrix]:
    """Read one array per chain. Its key is a name, or a hash of its sequence beside an ``original_id``."""
    with opened(path, "HDF5 file") as file:
        if text_of(file.attrs.get("format")) == FORMAT:
            raise DataError(f"{path} is a store; give it as data, not as a track")
        keys: list[str] = []
        file.visit_links(keys.append)
        groups = {key.rpartition("/")[0] for key in keys}  # a slash in an id makes a group
        groups |= {str(parent) for group in groups for parent in PurePosixPath(group).parents}
        for key in keys:
            if key in groups:
                continue
            array = array_at(file, key)
            original_id = array.attrs.get("original_id", key)
            too_large = array.nbytes > limits.TEXT_BYTES
            values = MatrixError(f"the shape {array.shape} is beyond the limit") if too_large else array[()]
            names = _names(text_of(original_id) or str(original_id))
            yield Matrix(names, f"{path}, key {key}", values, key if _HASH.fullmatch(key) else None)


def npy_matrices(path: Path) -> Iterator[Matrix]:
    """Read one file per chain, named by its stem. A slash in a header makes a folder."""
    files = find_files([path]).files
    if files and all(file.suffix == ".pt" for file in files):
        raise DataError(f"{path}: {_PICKLED}")
    for file in files:
        source = Source(file)
        if source.start.startswith(NPY) or file.suffix == ".npy":
            remember_inputs([file])
            with source.open() as stream:
                values = _whole(source, stream)
            whole_name = (
                file.relative_to(path).as_posix().removesuffix(".npy") if path.is_dir() else source.stem
            )
            yield Matrix((source.stem, *_names(whole_name), *_names(source.stem)), str(file), values)


def npz_matrices(source: Source) -> Iterator[Matrix]:
    """Read what ``numpy.savez`` writes, or a zipped folder of .npy files."""
    with archive(source) as file:
        names = [
            name for name in file.namelist() if name.endswith(".npy") and not name.startswith("__MACOSX")
        ]
        if any(name.endswith(".pkl") for name in file.namelist()):
            raise DataError(f"{source.path}: {_PICKLED}")
        for name in names:
            key = name.removesuffix(".npy")
            with file.open(name) as stream:
                values = _whole(source, stream)
            yield Matrix((*_names(key), *_names(key.rpartition("/")[2])), f"{source.path}, key {key}", values)


def _whole(source: Source, stream: object) -> Array | MatrixError:
    try:
        return NpyStream(source, stream).whole()
    except ParseError as error:
        return MatrixError(error.cause)


def _names(key: str) -> tuple[str, ...]:
    """A key may be a whole FASTA header, whose first word is the id."""
    return (key, *key.removeprefix(">").split()[:1])
