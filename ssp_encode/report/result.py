"""What every study returns: a result that shows itself as a sentence, tables, figures and JSON."""

import html
import platform
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from functools import wraps
from typing import TYPE_CHECKING, ClassVar, NamedTuple, ParamSpec, TypeVar

from ssp_encode._util.messages import collecting_notes
from ssp_encode._util.types import Interval, Json
from ssp_encode._version import VERSION
from ssp_encode.report.blocks import Block

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame


Arguments = ParamSpec("Arguments")
Outcome = TypeVar("Outcome", bound="Result")
# These make several columns where they are known, and else none.
_NESTED = ("interval", "forecast", "gain", "without_overlap")


class Captioned(NamedTuple):
    caption: str
    figure: "Figure"
    is_one_point: bool = False  # it adds nothing to the answer, so a report leaves it out


class Result(ABC):
    """The outcome of a study, such as `rank` or `score`. It displays itself in Jupyter.

    `summary`, `notes`, `to_dict`, `to_frame`, `plot` and `methods` are public.
    """

    title: ClassVar[str]  # the question that the study answers
    notes: tuple[str, ...] = ()
    """What the study has said that bears on its result."""

    @property
    @abstractmethod
    def summary(self) -> str:
        """The answer, in plain words."""

    def to_dict(self) -> Json:
        """Return what the command prints with ``--json``. Its scores are unscaled."""
        return self.findings() | {"notes": list(self.notes)}

    @abstractmethod
    def findings(self) -> Json:
        """Return the keys of `to_dict` that are the study's own."""

    def set_notes(self, notes: Iterable[str]) -> None:
        vars(self)["notes"] = tuple(notes)  # the subclasses are frozen

    def to_frame(self) -> "DataFrame":
        """Return what the command writes with ``--csv``, as a ``pandas.DataFrame``."""
        import pandas as pd

        rows = self._rows()
        # The keys are flattened one by one, so that each keeps its place even if the first row lacks a value.
        parts = [pd.DataFrame([flattened({key: row[key]}) for row in rows]) for key in next(iter(rows), ())]
        return pd.concat(parts, axis=1) if parts else pd.DataFrame()

    def plot(self, width: str | float | None = None) -> "Figure":
        """Draw the main figure, which the command saves with ``--plot``.

        Parameters
        ----------
        width
            ``"column"`` (85 mm), ``"page"`` (175 mm), a length such as ``"120mm"``, or a number of inches.

        Returns
        -------
        matplotlib.figure.Figure
            Laid out for that width.
        """
        from ssp_encode.report.style import at_width

        with at_width(width):
            return next(self.figures()).figure

    @abstractmethod
    def blocks(self) -> Iterator[Block]:
        """Yield the tables that the terminal and the report show, first the one that decides."""

    def details(self) -> Block | None:
        """Return a long table, which the report folds away and the terminal shows only on request."""
        return None

    @abstractmethod
    def figures(self) -> Iterator[Captioned]:
        """Draw the figures one by one, the main one first."""

    @abstractmethod
    def methods(self) -> str:
        """Return a paragraph to paste into a paper: each step with its source, the versions and the seed."""

    def left_out(self) -> list[str]:
        """Name the chains that were not scored, each with the reason."""
        return []

    def _rows(self) -> list[Json]:
        """Return the rows of `to_frame`, before their nested values become columns."""
        return list(self.findings()["results"])

    @abstractmethod
    def _overview(self) -> "DataFrame":
        """Return the table that a notebook shows."""

    def _repr_html_(self) -> str:
        table = self._overview().to_html(float_format="{:.3f}".format, na_rep="", max_rows=60, border=0)
        answer, *commands = html.escape(self.summary).split("\n  ")
        return f"<p><strong>{answer}</strong></p>{''.join(f'<pre>{line}</pre>' for line in commands)}{table}"

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.summary}>"


def with_notes(study: Callable[Arguments, Outcome]) -> Callable[Arguments, Outcome]:
    """Make a study put its notes into its result."""

    @wraps(study)
    def run(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Outcome:
        with collecting_notes() as notes:
            result = study(*arguments, **keywords)
        result.set_notes(notes)
        return result

    return run


def flattened(row: Json) -> Json:
    """Turn nested values into columns.

    >>> flattened({"mdm": {"H": 0.5}, "interval": [0.1, 0.2]})
    {'mdm_H': 0.5, 'interval_low': 0.1, 'interval_high': 0.2}
    """
    flat: Json = {}
    for key, value in row.items():
        if key.endswith(_NESTED) and value is None:
            continue
        if isinstance(value, list):
            value = Interval(*value)._asdict()
        if isinstance(value, dict):
            flat |= {f"{key}_{name}": item for name, item in flattened(value).items()}
        else:
            flat[key] = value
    return flat


def methods_paragraph(sentences: Iterable[str], seed: int, *libraries: str) -> str:
    """Join sentences, each only once, and end with the versions and the seed."""
    from importlib.metadata import version

    versions = [f"Python {platform.python_version()}", *(f"{name} {version(name)}" for name in libraries)]
    software = f"The analysis used ssp_encode {VERSION} ({', '.join(versions)}) with seed {seed}."
    return " ".join([*dict.fromkeys(sentences), software])
