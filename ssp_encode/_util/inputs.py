"""Keeping a command from writing over a file that it reads, under whatever name."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from ssp_encode.errors import DataError

PathLike: TypeAlias = str | os.PathLike[str]  # as in types.py, which loads NumPy; --help must not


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
        _check(paths, files)


def inputs_so_far() -> list[Path]:
    """List the files that the command has read."""
    files = _current.get()
    return list(dict.fromkeys(map(Path, files.inputs))) if files else []


def remember_outputs(paths: Iterable[PathLike]) -> None:
    """Say that these files will be replaced."""
    if files := _current.get():
        files.outputs.update(filter(None, map(_identity, paths)))
        _check(files.inputs, files)


def _check(inputs: Iterable[PathLike], files: _Files) -> None:
    for path in inputs if files.outputs else ():
        if _identity(path) in files.outputs:
            raise DataError(f"{path} is an input, and would be lost; name another output")


def _identity(path: PathLike) -> tuple[int, int] | None:
    with suppress(OSError):
        status = Path(path).stat()
        # Some file systems number no files.
        return status.st_dev, status.st_ino or hash(os.path.realpath(path))
    return None
