"""Running outside programs: without a shell, in a scratch folder, and leaving no process behind."""

import shutil
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from ssp_encode.errors import ProgramError

_PACKAGES = {
    "psiblast": ("ncbi-blast+", "blast"),
    "blastp": ("ncbi-blast+", "blast"),
    "makeblastdb": ("ncbi-blast+", "blast"),
    "mkdssp": ("dssp", "dssp"),
    "mmseqs": ("mmseqs2", "mmseqs2"),
}
_ERROR_LINES = 8


def find_program(name: str) -> str:
    """Return a program's path, or say how to install it."""
    path = shutil.which(name)
    if path is None:
        debian, conda = _PACKAGES[name]
        raise ProgramError(
            f"{name} is not on the PATH; install it with `apt install {debian}` (Debian, Ubuntu), "
            f"or as the conda package {conda}"
        )
    return str(Path(path).absolute())


class Runner:
    """Runs programs from any thread. Leaving the ``with`` block ends those that still run."""

    def __init__(self) -> None:
        self._running: set[subprocess.Popen[bytes]] = set()
        self._lock = threading.Lock()
        self._closed = False

    def __enter__(self) -> Self:
        self._scratch = tempfile.TemporaryDirectory(prefix="ssp_encode-", ignore_cleanup_errors=True)
        self.scratch = Path(self._scratch.name)
        return self

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._closed = True
            for process in self._running:
                process.kill()
                process.wait()
        self._scratch.cleanup()

    @contextmanager
    def folder(self) -> Iterator[Path]:
        """Yield an empty folder. Work in it goes by fixed file names, which no id or path can upset."""
        with tempfile.TemporaryDirectory(dir=self.scratch, ignore_cleanup_errors=True) as name:
            yield Path(name)

    def run(self, name: str, *arguments: object, folder: Path | None = None) -> str:
        """Run a program and return its output. If it fails, raise its own error."""
        command = [find_program(name), *map(str, arguments)]
        with self._lock:
            if self._closed:
                raise ProgramError(f"{name} was not started, as the job has ended")
            process = subprocess.Popen(
                command, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE
            )
            self._running.add(process)
        output, errors = (part.decode(errors="replace").strip() for part in process.communicate())
        with self._lock:
            self._running.discard(process)
        if process.returncode:
            said = "\n".join((errors or output).splitlines()[-_ERROR_LINES:]) or "(no message)"
            raise ProgramError(f"{name} failed with status {process.returncode}: {said}")
        return output
