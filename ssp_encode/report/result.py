"""What every result object offers: JSON, a table, a figure, and a display in notebooks."""

import copy
import html
from abc import ABC, abstractmethod
from typing import Any

from ssp_encode._util.types import Json


def flattened(row: Json) -> Json:
    """Turn nested values into columns.

    >>> flattened({"mdm": {"H": 0.5}, "interval": [0.1, 0.2]})
    {'mdm_H': 0.5, 'interval_low': 0.1, 'interval_high': 0.2}
    """
    flat: Json = {}
    for key, value in row.items():
        if key.endswith("interval") and value is None:
            continue
        if isinstance(value, list):
            value = dict(zip(("low", "high"), value, strict=True))
        if isinstance(value, dict):
            flat |= {f"{key}_{name}": item for name, item in flattened(value).items()}
        else:
            flat[key] = value
    return flat


class Result(ABC):
    """The outcome of a study."""

    @property
    @abstractmethod
    def summary(self) -> str:
        """The answer, in plain words."""

    @abstractmethod
    def to_dict(self) -> Json:
        """Return what ``--json`` prints."""

    @abstractmethod
    def plot(self) -> Any:
        """Return the main figure, a ``matplotlib.figure.Figure``."""

    def to_frame(self) -> Any:
        """Return what ``--csv`` writes, as a ``pandas.DataFrame``."""
        import pandas as pd

        return pd.DataFrame(self._rows())

    def _rows(self) -> list[Json]:
        return [flattened(row) for row in self.to_dict()["results"]]

    def _overview(self) -> Any:
        return self.to_frame()

    def _repr_html_(self) -> str:
        table = self._overview().to_html(float_format="{:.3f}".format, na_rep="", max_rows=60, border=0)
        return f"<p><strong>{html.escape(self.summary)}</strong></p>{table}"

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.summary}>"


class Recorded(Result):
    """A result that is wholly its JSON record."""

    def __init__(self, record: Json) -> None:
        self._record = record

    @property
    def summary(self) -> str:
        """The answer, in plain words."""
        return str(self._record["summary"])

    def to_dict(self) -> Json:
        """Return what ``--json`` prints."""
        return copy.deepcopy(self._record)
