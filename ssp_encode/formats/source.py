"""A file as every reader sees it: unpacked, decoded, with plain line ends, and within the limits."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, cast
from urllib.parse import unquote

from ssp_encode import limits
from ssp_encode.errors import ParseError
from ssp_encode.formats.entries import Entries, starts_like_fasta

_HEAD_BYTES = 1 << 18
_UTF16 = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
# Endings that may be stacked, as in 1abc.fasta.pssm.gz.
_ENDINGS = frozenset(
    [
        "a2m",
        "a3m",
        "afa",
        "ali",
        "all",
        "aln",
        "ascii",
        "blast",
        "cif",
        "concise",
        "csv",
        "dssp",
        "ent",
        "fa",
        "faa",
        "fas",
        "fasta",
        "fsa",
        "gz",
        "hhm",
        "horiz",
        "jnet",
        "labels",
        "mat",
        "mmcif",
        "msa",
        "mtx",
        "npy",
        "npz",
        "pdb",
        "pep",
        "profile",
        "pssm",
        "seq",
        "ss",
        "ss2",
        "ss3",
        "ss8",
        "sto",
        "txt",
    ]
)


def stem_of(name: str) -> str:
    """Strip a file name of its endings, of a leading ``>`` and of percent-encoding.

    >>> stem_of(">1abc.fasta.pssm.gz"), stem_of("154l-1-AUTO.1.all"), stem_of("1abc%3AA.ss2")
    ('1abc', '154l-1-AUTO.1', '1abc:A')
    """
    parts = name.removesuffix(".gz").split(".")
    if len(parts) > 1 and not parts[-1].isdigit():
        parts.pop()
    while len(parts) > 1 and parts[-1].lower() in _ENDINGS:
        parts.pop()
    return unquote(".".join(parts).removeprefix(">").encode(errors="replace").decode()) or name


class Source:
    """One file. Only its head is read until a reader asks for more."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self.open() as stream:
            self.start: bytes = stream.read(_HEAD_BYTES)
        self.head = _normalised(self.start)

    @property
    def stem(self) -> str:
        return stem_of(self.path.name)

    def error(self, line: int | None, cause: str) -> ParseError:
        """Make an error about this file."""
        return ParseError(self.path, line, cause)

    @contextmanager
    def open(self) -> Iterator[io.BufferedIOBase]:
        """Open the unpacked bytes."""
        try:
            with self.path.open("rb") as raw:
                yield gzip.GzipFile(fileobj=raw) if raw.peek(2)[:2] == b"\x1f\x8b" else raw
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise self.error(None, f"the compressed data is damaged or cut short ({error})") from None
        except OSError as error:
            raise self.error(None, f"cannot be read: {error.strerror or error}") from None

    @contextmanager
    def open_text(self) -> Iterator[io.TextIOWrapper]:
        """Open a text that is too large to hold."""
        with self.open() as stream:
            yield io.TextIOWrapper(
                cast(BinaryIO, stream), "utf-16" if self.start.startswith(_UTF16) else "utf-8-sig", "replace"
            )

    @cached_property
    def data(self) -> bytes:
        """The whole text, as UTF-8 with LF line ends."""
        if len(self.start) < _HEAD_BYTES:
            return self.head
        with self.open() as stream:
            whole = stream.read(limits.LINE_BYTES)
            if len(whole) == limits.LINE_BYTES:
                stream.seek(0)
                self._check_size(stream)
                stream.seek(0)
                whole = stream.read()
        return _normalised(whole)

    @cached_property
    def text(self) -> str:
        """The whole text. What is not UTF-8 is taken as the Windows code page, as spreadsheets save it."""
        try:
            return self.data.decode()
        except UnicodeDecodeError:
            return self.data.decode("cp1252", "replace")

    @cached_property
    def lines(self) -> list[str]:
        """The lines, without their ends."""
        return self.text.split("\n")

    @cached_property
    def opening(self) -> list[str]:
        """The first lines that are not blank, for telling formats apart."""
        lines = self.head.lstrip(b"\n").split(b"\n", 200)[:200]
        return [line.decode("latin-1") for line in lines if line.strip()] or [""]

    @cached_property
    def entries(self) -> Entries:
        """The records, if the file is FASTA-like; otherwise none."""
        return Entries.parse(self.data if starts_like_fasta(self.head) else b"")

    def numbered(self) -> Iterator[tuple[int, str]]:
        """Yield the lines that are not blank, with their numbers."""
        return ((number, line) for number, line in enumerate(self.lines, 1) if line.strip())

    def _check_size(self, stream: io.BufferedIOBase) -> None:
        """Go through a large file without keeping it."""
        size = lines = since_line_end = 0
        while block := stream.read(1 << 20):
            size, lines = size + len(block), lines + block.count(b"\n")
            end = max(block.rfind(b"\n"), block.rfind(b"\r"))
            since_line_end = since_line_end + len(block) if end < 0 else len(block) - end - 1
            if since_line_end > limits.LINE_BYTES:
                raise self.error(
                    lines + 1, f"the line is longer than the limit of {limits.LINE_BYTES >> 20} MiB"
                )
            if size > limits.TEXT_BYTES or lines > limits.LINES:
                limit = f"{limits.TEXT_BYTES >> 20:,} MiB or {limits.LINES:,} lines"
                raise self.error(
                    None, f"unpacks to more than the limit of {limit}; split it into several files"
                )


def _normalised(data: bytes) -> bytes:
    if data.startswith(_UTF16):
        data = data.decode("utf-16", "replace").encode()
    data = data.removeprefix(codecs.BOM_UTF8)
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data
