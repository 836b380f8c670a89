"""Finding the files behind DATA arguments."""

import os
import re
import stat
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ssp_encode._util.messages import note
from ssp_encode._util.types import PathLike
from ssp_encode.choices import STANDARD_STREAM
from ssp_encode.dataset.history import Ignored
from ssp_encode.errors import DataError
from ssp_encode.io.formats.source import Opener, Source

DEMO = Path(__file__).parents[1] / "demo" / "demo.h5"
_PROSE = re.compile(r"(readme|license|licence|notice)(\.|$)|.*\.(md|rst)$", re.IGNORECASE)


@dataclass
class Found:
    """Files to read, each with whether the user named it outright, and files that are passed over."""

    files: dict[Path, bool] = field(default_factory=dict)
    ignored: list[Ignored] = field(default_factory=list)
    openers: dict[Path, Opener] = field(default_factory=dict)  # of the files that lie in an archive

    def source(self, path: Path) -> Source:
        return Source(path, opener=self.openers.get(path), may_be_piped=self.files[path])

    def pass_over(self, path: Path, reason: str) -> None:
        """Take a file off the list."""
        del self.files[path]
        self.ignore(path, reason)

    def ignore(self, path: Path, reason: str) -> None:
        self.ignored.append(Ignored(str(path), reason))


def find_files(arguments: Iterable[PathLike]) -> Found:
    """Walk folders in sorted order. A file that is reached twice is read once."""
    found = Found()
    seen: dict[tuple[int, int, str], Path] = {}
    for argument in arguments:
        if not os.fspath(argument):
            raise DataError("an empty path was given as data")
        if argument == "demo" and Path("demo").exists():
            note("`demo` is the data that ships with ssp_encode; write ./demo for your own")
        start = DEMO if argument == "demo" else Path(argument)
        if start == STANDARD_STREAM:
            found.files[start] = True
            continue
        for path, identity in _walk(start, start.name, found, frozenset()):
            first = seen.setdefault(identity, path)
            if first is path or path is start:
                found.files[first] = path is start
    return found


def matches(path: Path, pattern: str) -> bool:
    """Tell whether a pattern, such as ``*.hhm`` or ``runs/new``, names a file or a folder above it."""
    path = Path(os.path.abspath(path))  # noqa: PTH100  (links must keep their names)
    if path.is_relative_to(os.path.abspath(pattern)):  # noqa: PTH100
        return True
    return bool(Path(pattern).parts) and any(place.match(pattern) for place in (path, *path.parents))


def _walk(
    path: Path, name: str, found: Found, above: frozenset[Path]
) -> Iterator[tuple[Path, tuple[int, int, str]]]:
    """Yield each regular file with what tells it from any other. ``above`` guards against a loop of links."""
    try:
        status = path.stat()
        children = sorted(os.listdir(path)) if stat.S_ISDIR(status.st_mode) else None  # noqa: PTH208  (names sort faster)
    except OSError as error:
        is_broken_link = os.path.islink(path) and not os.path.exists(path)  # noqa: PTH110, PTH114  (they never raise)
        raise DataError(
            f"{path}: cannot be read: {'it is a broken link' if is_broken_link else error.strerror}"
        ) from None
    if stat.S_ISREG(status.st_mode) or (stat.S_ISFIFO(status.st_mode) and not above):
        # Identical files may be links to one, so the name counts too. Some file systems number no files.
        yield path, (status.st_dev, status.st_ino, name if status.st_ino else str(path))
    elif children is None:
        if not above:
            raise DataError(f"{path}: not a regular file, a pipe or a folder")
        found.ignore(path, "not a regular file")
    elif (real := path.resolve()) not in above:
        inside = above | {real}
        for child in children:
            if reason := reason_to_ignore(child):
                found.ignore(path / child, reason)
            else:
                yield from _walk(path / child, child, found, inside)


def reason_to_ignore(name: str) -> str | None:
    if name.startswith((".", "__MACOSX")):
        return "hidden"
    if _PROSE.match(name):
        return "documentation"
    return "a cache" if name.endswith(".cache") else None
