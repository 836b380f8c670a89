"""Other people's per-residue features: HDF5 embeddings, .npz files, and folders of .npy files."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from ssp_encode import limits
from ssp_encode._util.arrays import Array
from ssp_encode._util.atomic import remember_inputs
from ssp_encode.dataset.tracks import Matrix, MatrixError
from ssp_encode.errors import DataError, ParseError
from ssp_encode.formats.arrays import NpyStream, archive
from ssp_encode.formats.source import NPY, Source
from ssp_encode.loading.files import find_files
from ssp_encode.store.layout import FORMAT, array_at, opened, text_of

_PICKLED = "torch's .pt files are pickles, which are never loaded; save each matrix with numpy.save"


def hdf5_matrices(path: Path) -> Iterator[Matrix]:
    """Read one array per chain, named by its ``original_id`` or its key, as biotrainer writes them."""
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
            yield Matrix(_names(text_of(original_id) or str(original_id)), f"{path}, key {key}", values)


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
