"""What marks a store, and how HDF5 files are opened safely."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from ssp_encode.errors import DataError, SspEncodeError

FORMAT = "ssp_encode store"
VERSION = 2

HDF5 = b"\x89HDF\r\n\x1a\n"


@contextmanager
def opened(path: Path, what: str = "store", contents: BinaryIO | None = None) -> Iterator[Any]:
    """Open an HDF5 file, or its ``contents``, to read. What goes wrong in the block is reported as damage.

    Writers replace the file, so no lock is needed. HDF5 refuses that for a file which the user has open with
    a lock, unless the driver is another.
    """
    import h5py

    try:
        with h5py.File(contents) if contents else h5py.File(path, "r", "stdio", locking=False) as file:
            yield file
    except SspEncodeError:
        raise
    except (OSError, KeyError, ValueError, TypeError, RuntimeError, IndexError, AttributeError) as error:
        raise DataError(f"{path}: the {what} is damaged or truncated ({error})") from None


def array_at(file: Any, key: str) -> Any:
    """Return an HDF5 data set, refusing links and data that live in other files."""
    import h5py

    node = file
    for name in key.split("/"):
        link = node.get(name, getlink=True)
        if link is None:
            raise KeyError(f"{key} is missing")
        if not isinstance(link, h5py.HardLink):
            raise DataError(f"{file.filename}: {key} is a link, and links are not followed")
        node = node[name]
    if not isinstance(node, h5py.Dataset):
        raise KeyError(f"{key} is no array")
    if node.is_virtual or node.external:
        raise DataError(f"{file.filename}: {key} keeps its data in another file, and links are not followed")
    return node


def text_of(attribute: object) -> str | None:
    """Return an HDF5 attribute as text, if it is text."""
    if isinstance(attribute, bytes):
        return attribute.decode(errors="replace")
    return attribute if isinstance(attribute, str) else None
