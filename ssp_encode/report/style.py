"""What all figures share."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from ssp_encode._util.types import Array

# Okabe and Ito's palette, which colour-blind readers can tell apart. Markers differ too.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = "os^Dv<>PX"
_SETTINGS: Any = {
    "text.parse_math": False,  # a $ in a user's name is a $
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "svg.hashsalt": "ssp_encode",
}


class _Shown(Figure):
    """A figure that a notebook displays without pyplot."""

    def _repr_png_(self) -> bytes:
        return figure_bytes(self, "png", dpi=100)


@contextmanager
def drawing(width: float, height: float) -> Iterator[Figure]:
    """Yield a figure of this size in inches."""
    with matplotlib.rc_context(_SETTINGS):
        yield _Shown(figsize=(width, height), layout="constrained")


def series(number: int) -> dict[str, Any]:
    """Return the colour and marker of a series."""
    return {"color": COLOURS[number % len(COLOURS)], "marker": _MARKERS[number % len(_MARKERS)]}


def legend(figure: Figure, handles: Sequence[Any], names: Sequence[str]) -> None:
    figure.legend(
        handles, [f" {name}" for name in names], loc="outside right upper", ncols=1 + len(names) // 18
    )


def shaded_table(
    axes: Any, values: Array, rows: Sequence[object], columns: Sequence[object], colours: str
) -> Any:
    """Draw a matrix with its numbers in the cells, where they fit."""
    image = axes.imshow(values, cmap=colours, aspect="auto")
    axes.set_xticks(range(len(columns)), map(str, columns))
    axes.set_yticks(range(len(rows)), map(str, rows))
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    for row, column in np.argwhere(np.isfinite(values)) if len(columns) <= 14 else ():
        dark = np.dot(image.to_rgba(values[row, column])[:3], (0.3, 0.6, 0.1)) < 0.5
        axes.text(
            column,
            row,
            f"{values[row, column]:.1f}",
            ha="center",
            va="center",
            color="white" if dark else "black",
        )
    return image


def figure_bytes(figure: Figure, kind: str, dpi: int = 150) -> bytes:
    """Render a figure as "png", "svg" or "pdf"."""
    stream = io.BytesIO()
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(
            stream,
            format=kind,
            dpi=dpi,
            metadata={"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind),
        )
    return stream.getvalue()
