"""The errors that the package raises on purpose, and the checks that every layer shares."""

import importlib.util
import math
import re
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

# Each option that a message may name, and how it is given in Python.
PYTHON_ARGUMENTS = {
    "--against": "against=...",
    "--allow-missing": "allow_missing=True",
    "--classes": "load(classes=...)",
    "--clear-marks": "clear_marks=True",
    "--coefficient": "coefficient=...",
    "--column": "columns={ROLE: NAME}",
    "--cull": "cull=True",
    "--db": "database=...",
    "--decimal": "read_table(decimal=...)",
    "--device": "device=...",
    "--drop": "drop=True",
    "--encoders": "encoders=...",
    "--epochs": "epochs=...",
    "--fit-on": "fit_on=...",
    "--force": "force=True",
    "--format": "format=...",
    "--function": "load(tracks=...)",
    "--ignore": "read_table(ignore=...)",
    "--keep-overlap": "keep_overlap=True",
    "--label-order": "load(label_order=...)",
    "--language-model": "language_model=...",
    "--min-plddt": "load(min_plddt=...)",
    "--missing": "read_table(missing=...)",
    "--model": "model=...",
    "--name": "name=...",
    "--no-groups": "groups=False",
    "--per-protein": "load(per_protein=True)",
    "--predictions": "predictions=...",
    "--predictions-as-labels": "load(predictions_as_labels=True)",
    "--predictor": "predictors=...",
    "--precision": "precision=...",
    "--prefer": "load(prefer=...)",
    "--probe": "probe=...",
    "--reduction": "load(reduction=...)",
    "--role": "load(roles=...)",
    "--s-means": "s_means=...",
    "--sampled": "sampled=True",
    "--samples": "samples=...",
    "--scheduler": "scheduler=...",
    "--seeds": "seeds=...",
    "--skip-bad": "skip_bad=True",
    "--states": "states=...",
    "--target": "target=...",
    "--test NAME=DATA": "tests=...",
    "--test": "test=...",
    "--text": "read_table(text=...)",
    "--threshold": "threshold=...",
    "--track": "load(tracks=...)",
    "--unknown": "load(unknown=...)",
    "--versus": "versus=...",
    "--window": "window=...",
    "--windows": "windows=...",
}
# What stands in backticks is a whole command to type, so its options are passed over.
_OPTION = re.compile(rf"`[^`]*`|(?<![\w-])({'|'.join(PYTHON_ARGUMENTS)})(?![\w-])")


def with_python_arguments(message: str) -> str:
    """Add a line that gives Python's argument for each option that a message names.

    >>> print(with_python_arguments("a.h5 exists; use --force to replace it"))
    a.h5 exists; use --force to replace it
    In Python, give force=True for --force.
    """
    options = dict.fromkeys(filter(None, _OPTION.findall(message)))
    clauses = [f"{PYTHON_ARGUMENTS[option]} for {option}" for option in options]
    return f"{message}\nIn Python, give {', and '.join(clauses)}." if clauses else message


class SspEncodeError(ValueError):
    """A ``ValueError``, and the base of every error below. Its message is meant for the user.

    Where the message names an option of the commands, a last line gives Python's argument for it.
    """

    @property
    def message(self) -> str:
        """The message as a command prints it."""
        return super().__str__()

    def __str__(self) -> str:
        return with_python_arguments(self.message)


class UsageError(SspEncodeError):
    """An argument is wrong, whatever the data."""


class DataError(SspEncodeError):
    """The data, a store or a model cannot be used."""


class ProgramError(SspEncodeError):
    """An outside program, an optional package or a cluster is missing or has failed."""


class ParseError(DataError):
    """A `DataError` for a file that is damaged at a known place.

    Attributes
    ----------
    path : str
        The file.
    line : int or None
        The line, counted from 1; None if the fault lies in no single line.
    cause : str
        What is wrong there.
    """

    def __init__(self, path: object, line: int | None, cause: str) -> None:
        super().__init__(str(path), line, cause)
        self.path = str(path)
        self.line = line
        self.cause = cause

    @property
    def message(self) -> str:
        place = self.path if self.line is None else f"{self.path}:{self.line}"
        return f"{place}: {self.cause}"


class NotDataError(ParseError):
    """A sound file that is of no use as data. In a folder it is listed; named outright, it is refused."""


def check_choice(what: str, value: object, choices: Collection[object]) -> None:
    """Refuse a value that is not one of the choices."""
    if value not in choices:
        raise UsageError(f"unknown {what} {value!r}; choose from {', '.join(map(str, choices))}")


def whole_number(what: str, value: Any, *, least: int = 0, most: int | None = None) -> int:
    """Return a whole number of any type, such as NumPy's, as Python's own. Refuse one out of range."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise UsageError(f"{what} must be a whole number, not {value!r}")
    number = int(value)
    if number < least or (most is not None and number > most):
        allowed = f"at least {least}" if most is None else f"from {least} to {most:,}"
        raise UsageError(f"{what} must be {allowed}, not {number}")
    return number


def real_number(what: str, value: Any) -> float:
    """Return a finite number of any type as Python's own."""
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise UsageError(f"{what} must be a finite number, not {value!r}")
    return float(value)


def check_seed(seed: Any) -> int:
    """Return a seed that every random generator takes."""
    return whole_number("the seed", seed, most=2**32 - 1)


def check_version(path: object, what: str, version: int, newest: int) -> None:
    """Refuse a file whose format is newer than this release."""
    if version > newest:
        raise DataError(
            f"{path}: the {what} has version {version}, newer than this ssp_encode reads ({newest}); "
            "upgrade it"
        )


def require_extra(extra: str, *modules: str) -> None:
    """Say what to install if an optional module is missing."""
    for module in modules:
        if importlib.util.find_spec(module) is None:
            raise ProgramError(
                f"{module} is not installed; in the ssp_encode checkout, run: pip install '.[{extra}]'"
            )
