"""The group of commands, and how a run ends: its messages and exit status."""

import _thread
import ctypes
import io
import logging
import os
import platform
import signal
import sys
import threading
from typing import NoReturn

import click

from ssp_encode._util.atomic import guarding_inputs
from ssp_encode._util.messages import collecting_notes, logger, printable
from ssp_encode._util.threads import threads_at_work
from ssp_encode._version import VERSION
from ssp_encode.cli import choosing, data, options, predicting, preparing, scoring, tables
from ssp_encode.cli.help import Jobs
from ssp_encode.errors import SspEncodeError, UsageError

_TRIM_THRESHOLD = -1  # mallopt's names, from malloc.h
_MMAP_THRESHOLD = -3

_INTERRUPTED = 130
_JOBS = {
    "Choose a representation": (choosing.rank_command, choosing.search_command, choosing.validate_command),
    "Train and predict": (predicting.train_command, predicting.predict_command),
    "Score predictors": (scoring.score_command, scoring.benchmark_command),
    "Prepare data": (
        data.info_command,
        data.import_command,
        preparing.split_command,
        preparing.profile_command,
        preparing.embed_command,
        data.export_command,
        data.encode_command,
    ),
    "Plain tables, without proteins": (tables.enhance_command, tables.compare_command),
}


@click.group(
    cls=Jobs,
    jobs={job: list(map(options.for_every_command, own)) for job, own in _JOBS.items()},
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True, "max_content_width": 110},
)
@options.quiet
@click.version_option(VERSION, prog_name="ssp-encode")
def commands() -> None:
    """Tell which representation a protein predictor should use, what it will score, and what it will cost.

    A representation is an encoding, a profile or a language model's layer. The labels may be secondary
    structure, binding sites or any others, for each residue or for each protein. Give them as you have them:
    tables, FASTA files, structures or folders. The word demo stands for data that is built in.

    \b
    Examples:
      ssp-encode rank demo
      ssp-encode rank binding.csv --target binary --encoders onehot,esm2-8m,esm2-35m
      ssp-encode predict esm2-35m sequences.fasta -o predicted.csv --report predicted.html
    """


class _Messages(logging.Handler):
    """Writes to standard error, each note once."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (text := printable(getattr(record, "for_command", record.getMessage()))) not in self._said:
            self._said.add(text)
            print(f"note: {text}" if record.levelno >= logging.WARNING else text, file=sys.stderr, flush=True)


def _fail(message: str, status: int) -> NoReturn:
    print(f"error: {printable(message)}", file=sys.stderr, flush=True)
    sys.exit(status)


def run(arguments: list[str] | None = None) -> NoReturn:
    """Run one command. Status 0 is done, 1 bad data or a failed step, 2 bad usage, 130 interrupted."""
    logger.handlers = [_Messages()]
    logger.propagate = False
    logger.setLevel(logging.INFO)
    try:
        with guarding_inputs(), collecting_notes():
            status = commands.main(arguments, "ssp-encode", standalone_mode=False)
        sys.stdout.flush()
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except SspEncodeError as error:
        _fail(error.message, 2 if isinstance(error, UsageError) else 1)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), 1)
    except MemoryError:
        _fail("out of memory; give fewer features or less data at once, or use fewer cores with -j", 1)
    except (click.Abort, KeyboardInterrupt):
        _fail("interrupted", _INTERRUPTED)
    sys.exit(status or 0)


def _interrupt_again(lost: "sys.UnraisableHookArgs") -> None:
    """Python drops an interrupt that arrives during a finaliser, of which h5py runs many."""
    if lost.exc_type is KeyboardInterrupt:
        threading.Timer(0.001, _thread.interrupt_main, [signal.SIGTERM]).start()
    else:
        sys.__unraisablehook__(lost)


def _keep_freed_memory() -> None:
    """Let glibc keep up to 512 MB. By default it hands them back, and then faults each page in again.

    This retunes the whole process for good, so the library leaves it to the program.
    """
    if platform.libc_ver()[0] == "glibc":
        library = ctypes.CDLL(None)
        library.mallopt(_MMAP_THRESHOLD, 32 << 20)  # the most that older versions take
        library.mallopt(_TRIM_THRESHOLD, 512 << 20)


def main() -> NoReturn:
    """The program ``ssp-encode``."""
    # A job scheduler's stop cleans up as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.unraisablehook = _interrupt_again
    _keep_freed_memory()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    try:
        run()
    except SystemExit as ending:
        if ending.code == _INTERRUPTED and threads_at_work():
            os._exit(_INTERRUPTED)  # a plain exit would wait for them to finish their training
        raise
