"""A file as every reader sees it: unpacked, decoded, with plain line ends, and within the limits."""

import io
import math
import os
import re
import select
import shutil
import sys
import tempfile
import weakref
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import IO, BinaryIO, TypeAlias
from urllib.parse import unquote
from zipfile import BadZipFile, ZipExtFile

import numpy as np
from charset_normalizer import CharsetMatch, from_bytes
from xopen import xopen

from ssp_encode import limits
from ssp_encode._util.messages import note
from ssp_encode.choices import STANDARD_STREAM
from ssp_encode.errors import NotDataError, ParseError, SspEncodeError
from ssp_encode.io.formats.workbooks import sheet_texts

_HEAD_BYTES = 1 << 18
_BUFFER_BYTES = 1 << 15  # most PSSMs then take one read, and naming a size spares a system call
_OPENING_LINES = 200
_READ_BYTES = os.O_RDONLY | getattr(os, "O_BINARY", 0)  # Windows translates line ends without the second flag
Opener: TypeAlias = Callable[[], IO[bytes]]
NOT_TEXT = "it is not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8"
# Endings that may be stacked, as in 1abc.fasta.pssm.gz.
_ENDINGS = frozenset({
    "a2m", "a3m", "afa", "ali", "all", "aln", "ascii", "blast", "cif", "concise", "csv", "dssp", "ent", "fa",
    "faa", "fas", "fasta", "fsa", "gz", "hhm", "horiz", "jnet", "labels", "mat", "mmcif", "msa", "mtx", "npy",
    "npz", "pdb", "pep", "profile", "pssm", "seq", "ss", "ss2", "ss3", "ss8", "sto", "txt",
    "gff", "gff3", "parquet", "3line", "json", "jsonl", "spd33", "ssd", "stride", "tsv", "xlsx",
})  # fmt: skip

_FASTA_COMMENT = re.compile(rb"^[;#].*", re.MULTILINE)
_FASTA_OPENING = re.compile(rb"(?:[ \t\0]*\n|[;#].*\n)*+[ \t]*>")

_SECONDS_FOR_A_WRITER = 5

NPY = b"\x93NUMPY"
ZIP = b"PK\x03\x04"


def starts_like_fasta(head: bytes) -> bool:
    """Tell whether the first line that is no comment starts with ``>``."""
    return _FASTA_OPENING.match(head) is not None


@dataclass(frozen=True)
class Entries:
    """Parallel lists, one item per record."""

    lines: list[int]
    headers: list[str]
    bodies: list[bytes]  # as written, with line ends

    @classmethod
    def parse(cls, data: bytes) -> "Entries":
        entries = cls([], [], [])
        opening = _FASTA_OPENING.match(data)
        if opening is None:
            return entries
        line = data.count(b"\n", 0, opening.end()) + 1
        data = data[opening.end() :].replace(b"\0", b"")
        if (b";" in data and b"\n;" in data) or (b"#" in data and b"\n#" in data):  # one byte is found faster
            data = _FASTA_COMMENT.sub(b"", b">" + data)[1:]
        for record in data.split(b"\n>"):
            header, _, body = record.partition(b"\n")
            entries.lines.append(line)
            entries.headers.append(header.decode())
            entries.bodies.append(body)
            line += record.count(b"\n") + 1
        return entries

    @cached_property
    def ids(self) -> list[str]:
        """Each header up to its first blank."""
        return [(header.split(None, 1) or [""])[0] for header in self.headers]

    @cached_property
    def letters(self) -> list[bytes]:
        """Each body without white space."""
        together = b"".join(self.bodies)
        if b" " in together or b"\t" in together:
            return [body.translate(None, b" \t\n") for body in self.bodies]
        return [body.replace(b"\n", b"") for body in self.bodies]

    @cached_property
    def text(self) -> bytes:
        """All letters, in upper case."""
        return b"".join(self.letters).upper()


NO_ENTRIES = Entries([], [], [])


class TemporaryCopy:
    """All that a function has written, in a temporary file that can be read again and again."""

    def __init__(self, write: Callable[[IO[bytes]], None]) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115  (it lives as long as the copy)
        weakref.finalize(self, self._file.close)
        write(self._file)
        self._file.flush()

    def open(self) -> IO[bytes]:
        """Read it from the start."""
        stream = os.fdopen(os.dup(self._file.fileno()), "rb")
        stream.seek(0)
        return stream


def _copy_pipe(pipe: Path, copy: IO[bytes]) -> None:
    if pipe == STANDARD_STREAM:
        shutil.copyfileobj(sys.stdin.buffer, copy)
        return
    # A plain opening would wait for ever on a named pipe that nobody writes to.
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as stream:
        select.select([stream], [], [], _SECONDS_FOR_A_WRITER)
        os.set_blocking(stream.fileno(), True)
        shutil.copyfileobj(stream, copy)


def stem_of(name: str) -> str:
    """Strip a file name of its endings, of a leading ``>`` and of percent-encoding.

    >>> stem_of(">1abc.fasta.pssm.gz"), stem_of("154l-1-AUTO.1.all"), stem_of("1abc%3AA.ss2")
    ('1abc', '154l-1-AUTO.1', '1abc:A')
    """
    parts = re.sub(r"\.(gz|bz2|xz)$", "", name).split(".")
    if len(parts) > 1 and not parts[-1].isdigit():
        parts.pop()
    while len(parts) > 1 and parts[-1].lower() in _ENDINGS:
        parts.pop()
    stem = ".".join(parts).removeprefix(">")
    return unquote(stem.encode(errors="replace").decode()) or name  # a file name need not be Unicode


class Source:
    """One file. Only its start is read until a reader asks for more."""

    def __init__(self, path: Path, *, opener: Opener | None = None, may_be_piped: bool = True) -> None:
        """``opener`` gives the bytes of what is no file of its own, such as a member of an archive."""
        self.path = path
        if opener is None and may_be_piped and (path == STANDARD_STREAM or path.is_fifo()):
            opener = TemporaryCopy(partial(_copy_pipe, path)).open
        self._opener = opener
        with self.open() as stream:
            self.start: bytes = stream.read(_HEAD_BYTES)
        self.is_small = len(self.start) < _HEAD_BYTES  # its start is then all of it
        self._charset = _charset(self.start if self.is_small else _without_cut_character(self.start))
        self.head = _plain(self._charset) if self._charset else b""  # the start as text; empty if it is none

    def sheets(self) -> list["Source"]:
        """Return a workbook's sheets as texts, or any other file alone."""
        if not is_workbook(self.start):
            return [self]
        try:
            with self.open() as stream:
                texts = sheet_texts(io.BytesIO(stream.read(limits.TEXT_BYTES)))
        except SspEncodeError:
            raise
        except ValueError as error:
            raise NotDataError(self.path, None, str(error)) from None
        if not texts:
            raise NotDataError(self.path, None, "the workbook is empty")
        return [Source(self.path, opener=partial(io.BytesIO, text)) for text in texts.values()]

    def first_sheet(self, fits: Callable[["Source"], object]) -> "Source":
        """Return the first of `sheets` that fits, or else the first. Say so where several fit."""
        sheets = self.sheets()
        fitting = [sheet for sheet in sheets if len(sheets) > 1 and fits(sheet)]
        if len(fitting) > 1:
            note(f"{self.path}: {len(fitting)} sheets would do, and only the first of them is read")
        return (fitting or sheets)[0]

    @property
    def stem(self) -> str:
        return "stdin" if self.path == STANDARD_STREAM else stem_of(self.path.name)

    @property
    def is_plain_file(self) -> bool:
        return self._opener is None

    def check_plain_file(self, what: str) -> None:
        """Refuse a pipe or an archive's member for a format that is read from its file, bit by bit."""
        if not self.is_plain_file:
            raise NotDataError(self.path, None, f"{what} cannot be piped or lie in an archive; name its file")

    @property
    def is_text(self) -> bool:
        return self._charset is not None

    def has_ending(self, endings: Collection[str]) -> bool:
        """Tell whether the name ends in one of these, perhaps before a further one such as .gz."""
        return any(f".{ending}" in endings for ending in self.path.name.split(".")[1:][-2:])

    def error(self, line: int | None, cause: str) -> ParseError:
        """Make an error about this file."""
        return ParseError(self.path, line, cause)

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        """Open the unpacked bytes."""
        is_packed = False
        try:
            # A file that is opened by its descriptor has no name, so xopen goes by the content alone.
            with (
                self._open_raw() as raw,
                xopen(raw, "rb", threads=0) as stream,
            ):
                is_packed = stream is not raw or isinstance(raw, ZipExtFile)
                yield stream
        except (SspEncodeError, MemoryError):
            raise
        except Exception as error:  # each decompressor has errors of its own
            if is_packed or isinstance(error, BadZipFile | RuntimeError):
                raise self.error(None, f"the compressed data is damaged or cut short ({error})") from None
            if isinstance(error, OSError):
                raise self.error(None, f"cannot be read: {error.strerror or error}") from None
            raise

    @contextmanager
    def open_text(self) -> Iterator[io.TextIOWrapper]:
        """Open a text that is too large to hold."""
        encoding = self._charset.encoding if self._charset else "utf_8"
        with self.open() as stream:
            yield io.TextIOWrapper(stream, encoding.replace("utf_8", "utf_8_sig"), "replace")

    @cached_property
    def data(self) -> bytes:
        """The whole text, as UTF-8 with LF line ends."""
        if self.is_small and self._charset:
            return self.head
        charset = _charset(self._whole())
        if charset is None:
            raise self.error(None, NOT_TEXT)
        return _plain(charset)

    @cached_property
    def text(self) -> str:
        return self.data.decode()

    @cached_property
    def lines(self) -> list[str]:
        """The lines, without their ends."""
        return self.text.split("\n")

    @cached_property
    def opening(self) -> list[str]:
        """The first lines that are not blank, for telling formats apart."""
        lines = self.head.lstrip(b"\n").split(b"\n", _OPENING_LINES)[:_OPENING_LINES]
        return [line.decode() for line in lines if line.strip()] or [""]

    @cached_property
    def entries(self) -> Entries:
        """The records, if the file is FASTA-like; otherwise none."""
        return Entries.parse(self.data) if starts_like_fasta(self.head) else NO_ENTRIES

    def numbered(self) -> Iterator[tuple[int, str]]:
        """Yield the lines that are not blank, with their numbers."""
        return ((number, line) for number, line in enumerate(self.lines, 1) if line.strip())

    def first_lines(self, most: int) -> list[str]:
        """Return the first lines, as far as they are known without reading on."""
        lines = self.head.split(b"\n", most)
        is_last_whole = self.is_small and len(lines) <= most
        return [line.decode() for line in (lines if is_last_whole else lines[:-1])]

    def _open_raw(self) -> IO[bytes]:
        if self._opener:
            return self._opener()
        return os.fdopen(os.open(self.path, _READ_BYTES), "rb", _BUFFER_BYTES)

    def _whole(self) -> bytes:
        with self.open() as stream:
            whole = stream.read(limits.LINE_BYTES)
        if len(whole) < limits.LINE_BYTES:
            return whole
        self.check_size()
        with self.open() as stream:
            return stream.read()

    def check_size(self) -> None:
        """Go through a large file without keeping it."""
        is_json_list = self.head.lstrip().startswith(b"[{")  # it is written as one line
        size = 0
        line_feeds = 0
        returns = 0
        line_length = 0
        with self.open() as stream:
            while block := stream.read(1 << 20):
                size += len(block)
                line_feeds += count_lines(block)
                returns += count_lines(block, b"\r")
                lines = max(line_feeds, returns)
                line_end = max(block.rfind(b"\n"), block.rfind(b"\r"))
                line_length = line_length + len(block) if line_end < 0 else len(block) - line_end - 1
                if line_length > limits.LINE_BYTES and not is_json_list:
                    raise self.error(
                        lines + 1, f"the line is longer than the limit of {limits.LINE_BYTES >> 20} MiB"
                    )
                if size > limits.TEXT_BYTES or lines > limits.LINES:
                    limit = f"{limits.TEXT_BYTES >> 20:,} MiB or {limits.LINES:,} lines"
                    raise self.error(
                        None, f"unpacks to more than the limit of {limit}; split it into several files"
                    )


def count_lines(text: bytes, end: bytes = b"\n") -> int:
    """NumPy counts short lines several times as fast as ``bytes.count`` does."""
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == end[0]))


def _charset(content: bytes) -> CharsetMatch | None:
    """Sequences and tables do not read like prose, so the library is given no sample to judge that by."""
    return from_bytes(
        content,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        preemptive_behaviour=False,
    ).best()


def _plain(charset: CharsetMatch) -> bytes:
    text = charset.output()
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text


def _without_cut_character(start: bytes) -> bytes:
    """End the start of a longer file with ASCII, and on a whole unit of UTF-16."""
    end = len(start)
    while end and start[end - 1] > 127:
        end -= 2
    return start[:end]


def is_workbook(start: bytes) -> bool:
    """Tell by the name of the archive's first file, which is one of a workbook's own."""
    return start.startswith(ZIP) and start[30:].startswith(
        (b"[Content_Types].xml", b"xl/", b"docProps/", b"_rels/")
    )
