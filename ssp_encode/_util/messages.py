"""Notes, progress, and the wording of lists and counts. Messages go to the logger ``ssp_encode``."""

import logging
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from ssp_encode.errors import with_python_arguments

logger = logging.getLogger("ssp_encode")
_SECONDS_BETWEEN_LINES = 5.0
_collectors: ContextVar[tuple[list[str], ...]] = ContextVar("collectors", default=())


def note(message: str) -> None:
    """Tell the user something that affects the result."""
    logger.warning("%s", with_python_arguments(message), extra={"for_command": message})
    for notes in _collectors.get():
        if message not in notes:
            notes.append(message)


@contextmanager
def collecting_notes() -> Iterator[list[str]]:
    """Yield a list that gathers the block's notes, each once, even if the logger shows none."""
    notes: list[str] = []
    token = _collectors.set((*_collectors.get(), notes))
    try:
        yield notes
    finally:
        _collectors.reset(token)


def notes_so_far() -> list[str]:
    """Return what the outermost `collecting_notes` has gathered: in a command, all since its start."""
    return list(next(iter(_collectors.get()), ()))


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
def progress(
    what: str, total: int, *, quiet: bool = False, with_speed: bool = False
) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances a bar on a terminal, or logs a line now and then elsewhere.

    Where all steps cost about the same, ``with_speed`` adds their speed and the time that is left.
    """
    done = 0
    start = last_line = time.perf_counter()

    def outlook() -> str:
        speed = done / (time.perf_counter() - start)
        return f"{speed:,.0f} a second, about {time_text((total - done) / speed)} left"

    def log(steps: int) -> None:
        nonlocal done, last_line
        done += steps
        if not quiet and done and time.perf_counter() - last_line > _SECONDS_BETWEEN_LINES:
            last_line = time.perf_counter()
            inform(f"{what}: {done:,} of {total:,}{f'; {outlook()}' if with_speed else ''}")

    if not quiet and logger.isEnabledFor(logging.INFO) and sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

        ending = "{task.fields[outlook]}" if with_speed else TimeRemainingColumn()
        columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), ending)
        with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(what, total=total, outlook="")

            def draw(steps: int) -> None:
                nonlocal done
                done += steps
                bar.update(task, completed=done, outlook=outlook() if done else "")

            yield draw
    else:
        yield log
    if with_speed and done and not quiet:
        seconds = time.perf_counter() - start
        inform(f"{what}: {done:,} in {time_text(seconds)}, {done / seconds:,.0f} a second")


def some(names: Iterable[object], most: int = 5) -> str:
    """List the first few names, and count the rest."""
    listed = [str(name) for name in names]
    rest = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + rest


def counted(number: int, noun: str) -> str:
    """Put a number before its noun.

    >>> counted(1, "chain"), counted(1200, "chain")
    ('1 chain', '1,200 chains')
    """
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def size_text(size: float) -> str:
    """Write a number of bytes.

    >>> size_text(31_400_000), size_text(2.61e9), size_text(40_000)
    ('31 MB', '2.6 GB', 'under 1 MB')
    """
    if size >= 1e9:
        return f"{size / 1e9:,.1f} GB"
    return f"{size / 1e6:,.0f} MB" if size >= 1e6 else "under 1 MB"


def time_text(seconds: float) -> str:
    """Write a duration in the unit that suits it.

    >>> time_text(0.2), time_text(100), time_text(200), time_text(1500), time_text(9000)
    ('1 s', '100 s', '3.3 min', '25 min', '2.5 h')
    """
    if seconds < 120:
        return f"{max(seconds, 1):.0f} s"
    amount, unit = (seconds / 60, "min") if seconds < 7200 else (seconds / 3600, "h")
    return f"{amount:,.{0 if amount >= 10 else 1}f} {unit}"
