"""Standard input and pipes, which can be read only once."""

import os
import select
import shutil
import sys
import tempfile
from pathlib import Path
from typing import IO

STANDARD_STREAM = Path("-")
_SECONDS_FOR_A_WRITER = 5


def copy_of(pipe: Path) -> IO[bytes]:
    """Read a pipe, or standard input, into a temporary file."""
    copy = tempfile.TemporaryFile()  # noqa: SIM115  (the caller keeps it)
    if pipe == STANDARD_STREAM:
        shutil.copyfileobj(sys.stdin.buffer, copy)
    else:
        # A plain opening would wait for ever on a named pipe that nobody writes to.
        with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as stream:
            select.select([stream], [], [], _SECONDS_FOR_A_WRITER)
            os.set_blocking(stream.fileno(), True)
            shutil.copyfileobj(stream, copy)
    copy.flush()
    return copy
