"""What all figures share."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from matplotlib.colors import to_hex
from matplotlib.figure import Figure, FigureBase

from ssp_encode._util.types import Array

# Okabe and Ito's palette, which colour-blind readers can tell apart. Markers differ too.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = "os^Dv<>PX"

_LEGEND_ROWS = 18
_MOST_NUMBERED_COLUMNS = 14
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


def palette(count: int) -> list[str]:
    """Return so many colours, none of them twice. Beyond Okabe and Ito's, they differ in lightness."""
    if count <= len(COLOURS):
        return list(COLOURS[:count])
    return [to_hex(colour) for colour in matplotlib.colormaps["viridis"](np.linspace(0, 0.95, count))]


def legend(figure: FigureBase, handles: Sequence[Any], names: Sequence[str]) -> None:
    """Put a legend beside the axes. The blank keeps Matplotlib from hiding a name that starts with _."""
    labels = [f" {name}" for name in names]
    figure.legend(handles, labels, loc="outside right upper", ncols=1 + len(names) // _LEGEND_ROWS)


def shaded_table(
    axes: Any, values: Array, rows: Sequence[object], columns: Sequence[object], colours: str
) -> Any:
    """Draw a matrix with its numbers in the cells, where they fit. Return the image."""
    image = axes.imshow(values, cmap=colours, aspect="auto")
    axes.set_xticks(range(len(columns)), map(str, columns))
    axes.set_yticks(range(len(rows)), map(str, rows))
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    if len(columns) <= _MOST_NUMBERED_COLUMNS:
        for row, column in np.argwhere(np.isfinite(values)):
            value = values[row, column]
            brightness = np.dot(image.to_rgba(value)[:3], (0.3, 0.6, 0.1))
            colour = "white" if brightness < 0.5 else "black"
            axes.text(column, row, f"{value:.1f}", ha="center", va="center", color=colour)
    return image


def figure_bytes(figure: Figure, kind: str, dpi: int = 150) -> bytes:
    """Render a figure as "png", "svg" or "pdf". It holds no date, so one result always gives one file."""
    stream = io.BytesIO()
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(stream, format=kind, dpi=dpi, metadata=undated.get(kind))
    return stream.getvalue()
