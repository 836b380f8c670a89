"""Writing files so that nothing is lost: no silent overwrite, no partial file, one writer."""

import os
import shutil
import uuid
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
def staged(target: Path, partial: Path | None = None) -> Iterator[Path]:
    """Yield a path at which to write a file or a folder. It becomes ``target`` only if the block succeeds.

    Where both are folders, the new files join those in the target. By default the path is a new hidden one
    beside the target.
    """
    partial = partial or _hidden_in(target.parent)
    try:
        yield partial
        if partial.is_dir() and target.is_dir():
            for file in partial.iterdir():
                file.replace(target / file.name)
        else:
            partial.replace(target)
    finally:
        if partial.is_dir():
            shutil.rmtree(partial, ignore_errors=True)
        else:
            partial.unlink(missing_ok=True)


@contextmanager
def replacing(path: PathLike, *, force: bool) -> Iterator[Path]:
    """Yield a temporary path that takes the place of a user's file if the block succeeds.

    A second writer is refused for as long as the block runs. The lock belongs to the process, so a killed
    writer blocks nobody, and the next writer overwrites what it left.
    """
    check_output(path, force=force)
    target = Path(path).resolve()
    with _sole_writer(path, target), staged(target, target.with_name(f".{target.name}.partial")) as partial:
        check_output(path, force=force)  # another writer may have finished in the meantime
        yield partial
        with partial.open("r+b") as written:
            os.fsync(written.fileno())
        if target.exists():
            partial.chmod(target.stat().st_mode)


@contextmanager
def filling(folder: PathLike, names: Iterable[str], *, force: bool) -> Iterator[Path]:
    """Yield a temporary folder, whose files move into ``folder`` if the block succeeds."""
    folder = Path(folder)
    if folder.exists() and not folder.is_dir():
        raise DataError(f"{folder} is a file; name a folder")
    if folder.exists():
        for name in names:
            check_output(folder / name, force=force)
    # The folder itself may be the only place that can be written, or on a file system of its own.
    with staged(folder, _hidden_in(folder) if folder.exists() else None) as partial:
        partial.mkdir(parents=True)
        yield partial


def write_text(path: PathLike, text: str, *, force: bool) -> None:
    """Write a whole text file, or nothing."""
    with replacing(path, force=force) as partial:
        partial.write_text(text, encoding="utf-8", newline="")


def _hidden_in(folder: Path) -> Path:
    return folder / f".{uuid.uuid4().hex}.partial"


@contextmanager
def _sole_writer(name: PathLike, target: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout

    guard = target.with_name(f".{target.name}.lock")
    lock = FileLock(guard)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise DataError(f"{name} is being written by another command; wait for it to end") from None
    try:
        yield
    finally:
        with suppress(OSError):  # Windows cannot unlink an open file; there the release removes it
            guard.unlink()
        lock.release()
