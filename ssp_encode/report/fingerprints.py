"""The hashes by which a report names its inputs."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from ssp_encode._util.messages import counted
from ssp_encode.report.blocks import Block

_MOST_LISTED = 10  # files of one folder


def inputs_block(paths: Iterable[Path]) -> Block:
    """Give each file its SHA-256, and a folder of many files one hash for them all."""
    folders: dict[Path, set[Path]] = defaultdict(set)
    for path in paths:
        if path.is_file():  # a pipe cannot be read again
            shown = _shown(path)
            folders[shown.parent].add(shown)
    rows = []
    footnote = ""
    for folder, files in sorted(folders.items()):
        hashes = {file: _sha256(file) for file in sorted(files)}
        if len(files) <= _MOST_LISTED:
            rows += [[str(file), value] for file, value in hashes.items()]
            continue
        listing = b"".join(os.fsencode(f"{value}  {file.name}\n") for file, value in hashes.items())
        rows.append([f"{folder}/ ({counted(len(files), 'file')})", hashlib.sha256(listing).hexdigest()])
        footnote = (
            "A folder's hash is that of what sha256sum prints for its files, in the order of their names."
        )
    return Block("Inputs", ["file", "SHA-256"], rows, labels=2, footnote=footnote)


def _shown(path: Path) -> Path:
    path = path.absolute()
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
