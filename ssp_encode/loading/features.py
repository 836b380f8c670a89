"""Other people's per-residue features: HDF5 embeddings, and folders of .npy files."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ssp_encode import limits
from ssp_encode._util.magic import NPY
from ssp_encode._util.types import Array
from ssp_encode.errors import DataError, ParseError
from ssp_encode.formats.arrays import NpyStream
from ssp_encode.formats.source import Source
from ssp_encode.loading.files import find_files
from ssp_encode.store.layout import FORMAT, array_at, opened, text_of


class Matrix(NamedTuple):
    """One chain's features, or the reason why they cannot be read."""

    names: tuple[str, ...]
    place: str
    values: Array | str


def hdf5_matrices(path: Path) -> Iterator[Matrix]:
    """Read a data set a chain, named by its ``original_id`` or its key, as biotrainer writes them."""
    with opened(path, "HDF5 file") as file:
        if text_of(file.attrs.get("format")) == FORMAT:
            raise DataError(f"{path} is a store; give it as data, not as a track")
        keys: list[str] = []
        file.visit_links(keys.append)
        parents = {key.rpartition("/")[0] for key in keys}  # a slash in an id makes a group
        for key in keys:
            if key not in parents:
                array = array_at(file, key)
                name = array.attrs.get("original_id", key)
                name = text_of(name) or str(name)
                values = (
                    array[()]
                    if array.nbytes <= limits.TEXT_BYTES
                    else f"the shape {array.shape} is beyond the limit"
                )
                yield Matrix((name, *name.split()[:1]), f"{path}, key {key}", values)


def npy_matrices(path: Path) -> Iterator[Matrix]:
    """Read a file a chain, named by its stem."""
    for file in find_files([path]).files:
        source = Source(file)
        if source.start.startswith(NPY) or file.suffix == ".npy":
            try:
                with source.open() as stream:
                    values: Array | str = NpyStream(source, stream).whole()
            except ParseError as error:
                values = error.cause
            yield Matrix((source.stem,), str(file), values)
