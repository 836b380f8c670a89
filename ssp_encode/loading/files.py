"""Finding the files behind DATA arguments."""

import os
import re
import stat
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ssp_encode._util.messages import note
from ssp_encode._util.types import PathLike
from ssp_encode.dataset.history import Ignored
from ssp_encode.errors import DataError

DEMO = Path(__file__).parents[1] / "demo" / "demo.h5"
_PROSE = re.compile(r"(readme|license|licence|notice)(\.|$)|.*\.(md|rst)$", re.IGNORECASE)


@dataclass
class Found:
    """Files to read, each with whether the user named it outright, and files that are passed over."""

    files: dict[Path, bool] = field(default_factory=dict)
    ignored: list[Ignored] = field(default_factory=list)

    def ignore(self, path: Path, reason: str) -> None:
        self.ignored.append(Ignored(str(path), reason))


def find_files(arguments: Iterable[PathLike]) -> Found:
    """Walk folders in sorted order. A file that is reached twice is read once."""
    found, seen = Found(), dict[tuple[int, int, str], Path]()
    for argument in arguments:
        if argument == "demo" and Path("demo").exists():
            note("`demo` is the data that ships with ssp_encode; write ./demo for your own")
        start = DEMO if argument == "demo" else Path(argument)
        if not os.fspath(argument):
            raise DataError("an empty path was given as data")
        for path, status in _walk(start, found, frozenset()):
            first = seen.setdefault(
                (status.st_dev, status.st_ino, path.name if status.st_ino else str(path)), path
            )
            found.files[first] = found.files.get(first, False) or path is start
    return found


def matches(path: Path, pattern: str) -> bool:
    """Tell whether a pattern, such as ``*.hhm`` or ``runs/new``, names a file or a folder above it."""
    path = Path(os.path.abspath(path))  # noqa: PTH100  (links must keep their names)
    named = Path(os.path.abspath(pattern))  # noqa: PTH100
    return path.is_relative_to(named) or (
        bool(Path(pattern).parts) and any(p.match(pattern) for p in (path, *path.parents))
    )


def _walk(path: Path, found: Found, above: frozenset[Path]) -> Iterator[tuple[Path, os.stat_result]]:
    try:
        status = path.stat()
        children = sorted(path.iterdir(), key=str) if stat.S_ISDIR(status.st_mode) else None
    except OSError as error:
        cause = "it is a broken link" if os.path.islink(path) and not os.path.exists(path) else error.strerror  # noqa: PTH110, PTH114
        raise DataError(f"{path}: cannot be read: {cause}") from None
    if stat.S_ISREG(status.st_mode):
        yield path, status
    elif children is None:
        if not above:
            raise DataError(f"{path}: not a regular file or a folder; save piped data to a file first")
        found.ignore(path, "not a regular file")
    elif (real := path.resolve()) not in above:
        inside = above | {real}
        for child in children:
            name = child.name
            if name.startswith((".", "__MACOSX")):
                found.ignore(child, "hidden")
            elif _PROSE.match(name):
                found.ignore(child, "documentation")
            elif name.endswith(".cache"):
                found.ignore(child, "a cache")
            else:
                yield from _walk(child, found, inside)
