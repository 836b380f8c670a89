"""`save`."""

from ssp_encode._util.atomic import guarding_inputs, remember_inputs
from ssp_encode._util.types import PathLike
from ssp_encode.loading.given import Data, as_dataset
from ssp_encode.store.claim import saving


def save(data: Data, path: PathLike, *, force: bool = False) -> None:
    """Write a store: one HDF5 file that `load` and every command take as data.

    Saving to the store that the data came from adds to it. The file appears whole or not at all.

    Parameters
    ----------
    data
        The chains, with their labels, marks, groups and tracks.
    path
        The file to write.
    force
        Overwrite any other file, or replace or drop something that the store holds.

    Raises
    ------
    DataError
        If something would be lost and ``force`` is not set, the file is one that the data was read from and
        no store, or another command is writing it.

    Examples
    --------
    >>> import ssp_encode
    >>> ssp_encode.save(ssp_encode.load("demo"), "proteins.h5")
    >>> len(ssp_encode.load("proteins.h5"))
    1000
    """
    data = as_dataset(data)
    with guarding_inputs():
        remember_inputs(data.files)
        with saving(path, data.stores, force=force) as store:
            store.write(data)
