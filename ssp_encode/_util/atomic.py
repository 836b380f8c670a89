"""Writing files so that nothing is lost: no silent overwrite, no partial file, and never over an input."""

import errno
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

from ssp_encode._util.threads import interrupts_deferred
from ssp_encode._util.types import PathLike
from ssp_encode.errors import DataError, UsageError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_NO_LOCKS = (errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOTSUP)  # the last two differ on macOS


class BusyError(DataError):
    """Another process is writing the same file."""


def check_file_name(path: PathLike) -> None:
    """Refuse what cannot be meant as a file's name. A `Path` would drop the final slash."""
    name = os.fspath(path)
    if name == "-":
        raise UsageError("this cannot go to standard output (-); name a file")
    if name.endswith(("/", os.sep)):
        raise DataError(f"{name} is a folder; name a file")


def check_output(path: PathLike, *, force: bool, updating: bool = False) -> None:
    """Refuse an output path that cannot or must not be written. Call it before long work.

    Only a file that the command is ``updating`` may be one of its inputs.
    """
    check_file_name(path)
    path = Path(path)
    if not updating:
        remember_outputs([path])
    _check_replaceable(path, force=force)
    if not path.parent.is_dir():
        raise DataError(f"{path}: the folder {path.parent} does not exist")


def _check_replaceable(path: Path, *, force: bool) -> None:
    if path.is_dir():
        raise DataError(f"{path} is a folder; name a file")
    if path.exists() and not path.is_file():
        raise DataError(f"{path} is not a regular file")
    if path.exists() and not force:
        raise DataError(f"{path} exists; use --force to replace it")


@contextmanager
def staged(target: Path, workplace: Path | None = None, *, wait: bool = False) -> Iterator[Path]:
    """Yield a path at which to write a file or a folder. It becomes ``target`` only if the block succeeds.

    Where both are folders, the new files join those in the target. The path is a hidden one in ``workplace``,
    by default beside the target. A second writer is refused, unless it is told to ``wait``. The lock belongs
    to the process, so a killed writer blocks nobody, and the next writer removes what it left.
    """
    hidden = (workplace or target.parent) / f".{target.name}"
    with _sole_writer(target, Path(f"{hidden}.lock"), wait=wait) as is_locked:
        partial = Path(f"{hidden}.partial" if is_locked else f"{hidden}.{uuid.uuid4().hex}.partial")
        _remove(partial)
        try:
            yield partial
            if partial.is_dir() and target.is_dir():
                with interrupts_deferred():  # so that the folder gets all of the files or none
                    for file in list(partial.iterdir()):
                        file.replace(target / file.name)
            else:
                target.parent.mkdir(parents=True, exist_ok=True)
                partial.replace(target)
        except OSError as error:
            if error.errno in _NO_ROOM:
                raise DataError(f"{target} cannot be written: {error.strerror}") from None
            raise
        finally:
            _remove(partial)


@contextmanager
def replacing(path: PathLike, *, force: bool, updating: bool = False) -> Iterator[Path]:
    """Yield a temporary path that takes the place of a user's file if the block succeeds."""
    check_output(path, force=force, updating=updating)
    target = Path(path).resolve()
    with staged(target) as partial:
        _check_replaceable(Path(path), force=force)  # another writer may have finished in the meantime
        yield partial
        with partial.open("r+b") as written:
            os.fsync(written.fileno())
        if target.exists():
            partial.chmod(target.stat().st_mode)


@contextmanager
def filling(folder: PathLike, names: Iterable[str], *, force: bool) -> Iterator[Path]:
    """Yield a temporary folder, whose files move into ``folder`` if the block succeeds."""
    if os.fspath(folder) == "-":
        raise UsageError("a folder cannot go to standard output (-); name one")
    folder = Path(folder)
    target = folder.resolve()
    # The folder itself may be the only place that can be written, or on a file system of its own.
    workplace = next(place for place in (target, *target.parents) if place.exists())
    if not workplace.is_dir():
        raise DataError(f"{folder if workplace == target else workplace} is a file; name a folder")
    if workplace == target:
        files = [folder / name for name in names]
        remember_outputs(files)
        for file in files:
            _check_replaceable(file, force=force)
    with staged(target, workplace) as partial:
        partial.mkdir()
        yield partial


def write_text(path: PathLike, text: str, *, force: bool) -> None:
    """Write a whole text file, or nothing."""
    with replacing(path, force=force) as partial:
        partial.write_text(text, encoding="utf-8", newline="")


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def _sole_writer(target: Path, guard: Path, *, wait: bool) -> Iterator[bool]:
    """Yield whether the lock is held. Some network file systems have no locks, and must be written too."""
    from filelock import FileLock, Timeout

    lock = FileLock(guard)
    try:
        lock.acquire(blocking=wait)
    except Timeout:
        raise BusyError(f"{target} is being written by another command; wait for it to end") from None
    except OSError as error:
        if error.errno not in _NO_LOCKS:
            raise DataError(f"{target} cannot be written: {error.strerror}") from None
    try:
        yield lock.is_locked
    finally:
        with suppress(OSError):  # Windows cannot unlink an open file; there the release removes it
            guard.unlink()
        lock.release()


# Keeping a command from writing over a file that it reads, under whatever name


@dataclass
class _Files:
    inputs: list[PathLike] = field(default_factory=list)
    outputs: set[tuple[int, int]] = field(default_factory=set)  # those that exist already


_current: ContextVar[_Files | None] = ContextVar("files", default=None)


@contextmanager
def guarding_inputs() -> Iterator[None]:
    """Within the block, refuse a file that is both read and replaced, whichever of the two is known first."""
    token = _current.set(_Files())
    try:
        yield
    finally:
        _current.reset(token)


def remember_inputs(paths: Iterable[PathLike]) -> None:
    """Say that these files are read."""
    if files := _current.get():
        paths = list(paths)
        files.inputs += paths
        _check_inputs_survive(paths, files)


def inputs_so_far() -> list[Path]:
    """List the files that the command has read."""
    files = _current.get()
    return list(dict.fromkeys(map(Path, files.inputs))) if files else []


def remember_outputs(paths: Iterable[PathLike]) -> None:
    """Say that these files will be replaced."""
    if files := _current.get():
        files.outputs.update(filter(None, map(_identity, paths)))
        _check_inputs_survive(files.inputs, files)


def _check_inputs_survive(inputs: Iterable[PathLike], files: _Files) -> None:
    for path in inputs if files.outputs else ():
        if _identity(path) in files.outputs:
            raise DataError(f"{path} is an input, and would be lost; name another output")


def _identity(path: PathLike) -> tuple[int, int] | None:
    with suppress(OSError):
        status = Path(path).stat()
        # Some file systems number no files.
        return status.st_dev, status.st_ino or hash(os.path.realpath(path))
    return None
