"""Standard input and pipes, which can be read only once."""

import os
import select
import shutil
import sys
import tempfile
import weakref
from pathlib import Path
from typing import IO

STANDARD_STREAM = Path("-")
_SECONDS_FOR_A_WRITER = 5


class Copy:
    """All that a pipe, or standard input, has given, in a temporary file."""

    def __init__(self, pipe: Path) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115  (it lives as long as the copy)
        weakref.finalize(self, self._file.close)
        if pipe == STANDARD_STREAM:
            shutil.copyfileobj(sys.stdin.buffer, self._file)
        else:
            # A plain opening would wait for ever on a named pipe that nobody writes to.
            with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as stream:
                select.select([stream], [], [], _SECONDS_FOR_A_WRITER)
                os.set_blocking(stream.fileno(), True)
                shutil.copyfileobj(stream, self._file)
        self._file.flush()

    def open(self) -> IO[bytes]:
        """Read it from the start."""
        stream = os.fdopen(os.dup(self._file.fileno()), "rb")
        stream.seek(0)
        return stream
