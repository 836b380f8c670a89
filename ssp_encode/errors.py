"""The errors that the package raises on purpose."""

import importlib.util
from collections.abc import Collection


class SspEncodeError(ValueError):
    """Base of every error below. The message is complete and meant for the user."""


class UsageError(SspEncodeError):
    """An argument is wrong, whatever the data."""


class DataError(SspEncodeError):
    """The data, a store or a model cannot be used."""


class ProgramError(SspEncodeError):
    """An outside program, an optional package or a cluster is missing or has failed."""


class ParseError(DataError):
    """A file is damaged at a known place."""

    def __init__(self, path: object, line: int | None, cause: str) -> None:
        super().__init__(str(path), line, cause)
        self.path, self.line, self.cause = str(path), line, cause

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}" if self.line is None else f"{self.path}:{self.line}: {self.cause}"


def check_choice(what: str, value: object, choices: Collection[object]) -> None:
    """Refuse a value that is not one of the choices."""
    if value not in choices:
        raise UsageError(f"unknown {what} {value!r}; choose from {', '.join(map(str, choices))}")


def require_extra(extra: str, *modules: str) -> None:
    """Say what to install if an optional module is missing."""
    for module in modules:
        if importlib.util.find_spec(module) is None:
            raise ProgramError(
                f"{module} is not installed; in the ssp_encode checkout, run: pip install '.[{extra}]'"
            )


class NotDataError(ParseError):
    """A sound file that is of no use as data. In a folder it is listed; named outright, it is refused."""
