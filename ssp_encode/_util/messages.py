"""Notes and progress. Both go to the logger ``ssp_encode``, never to standard output."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

logger = logging.getLogger("ssp_encode")
_SECONDS_BETWEEN_LINES = 5.0


def note(message: str) -> None:
    """Tell the user something that affects the result."""
    logger.warning("%s", message)


def inform(message: str) -> None:
    """Tell the user how the work is going."""
    logger.info("%s", message)


def printable(text: str) -> str:
    """Escape control characters, so that a user's text cannot drive the terminal."""
    return "".join(
        character
        if character.isprintable() or character == "\n"
        else character.encode("unicode_escape").decode()
        for character in text
    )


@contextmanager
def progress(what: str, total: int, *, quiet: bool = False) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances a bar on a terminal, or logs a line now and then elsewhere."""
    if not quiet and logger.isEnabledFor(logging.INFO) and sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import MofNCompleteColumn, Progress

        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(what, total=total)
            yield lambda steps: bar.advance(task, steps)
        return
    done = 0
    last_line = time.monotonic()

    def advance(steps: int) -> None:
        nonlocal done, last_line
        done += steps
        if not quiet and time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
            last_line = time.monotonic()
            inform(f"{what}: {done:,} of {total:,}")

    yield advance
