"""Writing files so that nothing is lost: no silent overwrite, no partial file, one writer."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ssp_encode._util.types import PathLike
from ssp_encode.errors import DataError


def check_output(path: PathLike, *, force: bool) -> None:
    """Refuse an output path that cannot or must not be written. Call it before long work."""
    path = Path(path)
    if path.is_dir():
        raise DataError(f"{path} is a folder; name a file")
    if path.exists() and not path.is_file():
        raise DataError(f"{path} is not a regular file")
    if path.exists() and not force:
        raise DataError(f"{path} exists; use --force to replace it")
    if not path.parent.is_dir():
        raise DataError(f"{path}: the folder {path.parent} does not exist")


@contextmanager
def replacing(path: PathLike, *, force: bool) -> Iterator[Path]:
    """Yield a temporary path that takes the place of ``path`` if the block succeeds.

    A second writer is refused for as long as the block runs. The lock belongs to the process, so a killed
    writer blocks nobody, and the next writer overwrites what it left.
    """
    from filelock import FileLock, Timeout

    check_output(path, force=force)
    target = Path(path).resolve()
    partial, guard = (target.with_name(f".{target.name}.{ending}") for ending in ("partial", "lock"))
    lock = FileLock(guard)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise DataError(f"{path} is being written by another command; wait for it to end") from None
    try:
        check_output(path, force=force)
        yield partial
        with partial.open("r+b") as written:
            os.fsync(written.fileno())
        if target.exists():
            partial.chmod(target.stat().st_mode)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
        with suppress(OSError):  # Windows cannot unlink an open file; there the release removes it
            guard.unlink()
        lock.release()


@contextmanager
def filling(folder: PathLike, names: Iterable[str], *, force: bool) -> Iterator[Path]:
    """Yield a temporary folder, whose files move into ``folder`` if the block succeeds."""
    folder = Path(folder)
    if folder.exists() and not folder.is_dir():
        raise DataError(f"{folder} is a file; name a folder")
    new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        for name in names:
            check_output(folder / name, force=force)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".", suffix=".partial") as partial:
            yield Path(partial)
            for path in Path(partial).iterdir():
                path.replace(folder / path.name)
    finally:
        if new and not any(folder.iterdir()):
            folder.rmdir()


def write_text(path: PathLike, text: str, *, force: bool) -> None:
    """Write a whole text file, or nothing."""
    with replacing(path, force=force) as partial:
        partial.write_text(text, encoding="utf-8", newline="")
