"""Other people's per-residue features: HDF5 embeddings, and folders of .npy files."""

from collections.abc import Iterator
from pathlib import Path

from ssp_encode import limits
from ssp_encode._util.inputs import remember_inputs
from ssp_encode._util.magic import NPY
from ssp_encode._util.types import Array
from ssp_encode.errors import DataError, ParseError
from ssp_encode.formats.arrays import NpyStream
from ssp_encode.formats.source import Source
from ssp_encode.loading.files import find_files
from ssp_encode.loading.matrices import Matrix, MatrixError
from ssp_encode.store.layout import FORMAT, array_at, opened, text_of


def hdf5_matrices(path: Path) -> Iterator[Matrix]:
    """Read one array per chain, named by its ``original_id`` or its key, as biotrainer writes them."""
    with opened(path, "HDF5 file") as file:
        if text_of(file.attrs.get("format")) == FORMAT:
            raise DataError(f"{path} is a store; give it as data, not as a track")
        keys: list[str] = []
        file.visit_links(keys.append)
        groups = {key.rpartition("/")[0] for key in keys}  # a slash in an id makes a group
        for key in keys:
            if key in groups:
                continue
            array = array_at(file, key)
            original_id = array.attrs.get("original_id", key)
            name = text_of(original_id) or str(original_id)
            too_large = array.nbytes > limits.TEXT_BYTES
            values = MatrixError(f"the shape {array.shape} is beyond the limit") if too_large else array[()]
            yield Matrix((name, *name.split()[:1]), f"{path}, key {key}", values)


def npy_matrices(path: Path) -> Iterator[Matrix]:
    """Read one file per chain, named by its stem."""
    for file in find_files([path]).files:
        source = Source(file)
        if source.start.startswith(NPY) or file.suffix == ".npy":
            remember_inputs([file])
            try:
                with source.open() as stream:
                    values: Array | MatrixError = NpyStream(source, stream).whole()
            except ParseError as error:
                values = MatrixError(error.cause)
            yield Matrix((source.stem,), str(file), values)
