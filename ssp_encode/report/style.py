"""What all figures share."""

import io
import re
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, TypedDict

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.colors import to_hex
from matplotlib.figure import Figure, FigureBase

from ssp_encode._util.arrays import Array
from ssp_encode._util.messages import note, some
from ssp_encode.errors import UsageError

# Okabe and Ito's palette, which colour-blind readers can tell apart. Markers differ too.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = "os^Dv<>PX"

# Those of Linux, Windows and macOS.
_EAST_ASIAN_FONTS = (
    "Noto Sans CJK SC", "Noto Sans CJK JP", "WenQuanYi Micro Hei", "Microsoft YaHei", "Malgun Gothic",
    "Arial Unicode MS",
)  # fmt: skip

_LEGEND_ROWS = 18
_MOST_NUMBERED_COLUMNS = 14
_NARROW = 5.5  # inches
_LONGEST_NAME = 44
_NARROW_NAME = 24
_SIZES = {"font.size": 10, "lines.linewidth": 1.5, "lines.markersize": 5.5, "axes.linewidth": 0.8}  # points
_SMALLEST_SCALE = 0.7  # journals want at least 7 points
_chosen_width: ContextVar[float | None] = ContextVar("width", default=None)
_SETTINGS: Any = {
    "text.parse_math": False,  # a $ in a user's name is a $
    "pdf.fonttype": 42,  # TrueType; journals refuse Type 3
    "savefig.dpi": 300,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "svg.hashsalt": "ssp_encode",
}

_NAMED = {"column": "85mm", "page": "175mm"}
_PER_INCH = {"mm": 25.4, "cm": 2.54, "in": 1}
_NARROWEST = 2.5
_WIDEST = 20


class _Shown(Figure):
    """A figure that a notebook displays without pyplot, and that is saved as a journal wants it."""

    def _repr_png_(self) -> bytes:
        return figure_bytes(self, "png", dpi=100)

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with matplotlib.rc_context(_SETTINGS):
            super().savefig(*arguments, **options)


@contextmanager
def at_width(width: str | float | None) -> Iterator[None]:
    """Lay out the block's figures for this width. None leaves each its own."""
    token = _chosen_width.set(inches(width))
    try:
        yield
    finally:
        _chosen_width.reset(token)


def is_narrow() -> bool:
    """Tell whether the figure has no room for a legend, or a second panel, at its side."""
    return (_chosen_width.get() or _NARROW) < _NARROW


def chosen_width(usual: float) -> float:
    return _chosen_width.get() or usual


def text_scale(usual_width: float) -> float:
    """Return how far a figure's text and height shrink at the chosen width."""
    return min(max(chosen_width(usual_width) / usual_width, _SMALLEST_SCALE), 1)


@contextmanager
def drawing(width: float, height: float) -> Iterator[Figure]:
    """Yield a figure of this size in inches. At a smaller chosen width, text and height shrink together."""
    chosen = chosen_width(width)
    scale = text_scale(width)
    sizes: Any = {key: scale * size for key, size in _SIZES.items()}
    with matplotlib.rc_context(_SETTINGS | sizes | {"font.family": _fonts()}), _noting_missing_letters():
        figure = _Shown(figsize=(chosen, scale * height), layout="constrained", dpi=100)
        yield figure
        figure.draw_without_rendering()  # ticks are made late, and must be made with these sizes


class SeriesStyle(TypedDict):
    color: str
    marker: str


def series(number: int, count: int) -> SeriesStyle:
    """Return the colour and marker of one series among so many."""
    return {"color": palette(count)[number], "marker": _MARKERS[number % len(_MARKERS)]}


def palette(count: int) -> list[str]:
    """Return so many colours, none of them twice. Beyond Okabe and Ito's, they differ in lightness."""
    if count <= len(COLOURS):
        return list(COLOURS[:count])
    return [to_hex(colour) for colour in matplotlib.colormaps["viridis"](np.linspace(0, 0.95, count))]


def shortened(name: str) -> str:
    """Break a long name into at most four lines, also after a +. A window or a layer keeps its number."""
    limit = _NARROW_NAME if is_narrow() else _LONGEST_NAME
    text = re.sub(r"\b(window|layer) (?=\d)", "\\1\N{NO-BREAK SPACE}", name).replace("+", "+ ")
    lines = textwrap.wrap(text, limit, max_lines=4, placeholder="…")
    return "\n".join(lines).replace("+ ", "+").replace("\N{NO-BREAK SPACE}", " ")


def legend(figure: FigureBase, handles: Sequence[Any], names: Sequence[str], *, below: bool = False) -> None:
    """Put a legend beside the axes, or in a narrow figure below them."""
    labels = [f" {shortened(name)}" for name in names]  # Matplotlib would hide a name that starts with _
    if not (below or is_narrow()):
        figure.legend(handles, labels, loc="outside right upper", ncols=1 + len(names) // _LEGEND_ROWS)
        return
    whole: Any = figure.figure
    font_inches = matplotlib.rcParams["font.size"] / 72
    entry_inches = font_inches * (3 + 0.6 * max(len(line) for label in labels for line in label.split("\n")))
    columns = max(int(whole.get_figwidth() / entry_inches), 1)
    box = figure.legend(
        handles, labels, loc="outside lower center", ncols=columns, columnspacing=1, handletextpad=0.2
    )
    whole.set_figheight(whole.get_figheight() + box.get_window_extent().height / whole.dpi)


def shaded_table(
    axes: Any, values: Array, rows: Sequence[object], columns: Sequence[object], colours: str
) -> Any:
    """Draw a matrix with its numbers in the cells, where they fit. Return the image."""
    image = axes.imshow(values, cmap=colours, aspect="auto")
    axes.set_xticks(range(len(columns)), map(str, columns))
    axes.set_yticks(range(len(rows)), [shortened(str(row)) for row in rows])
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    if len(columns) <= _MOST_NUMBERED_COLUMNS:
        for row, column in np.argwhere(np.isfinite(values)):
            value = values[row, column]
            brightness = np.dot(image.to_rgba(value)[:3], (0.3, 0.6, 0.1))
            colour = "white" if brightness < 0.5 else "black"
            axes.text(column, row, f"{value:.1f}", ha="center", va="center", color=colour)
    return image


def figure_bytes(figure: Figure, kind: str, dpi: int = 300) -> bytes:
    """Render a figure in a format such as "pdf". It holds no date, so one result always gives one file."""
    stream = io.BytesIO()
    options: dict[str, Any] = {
        "svg": {"metadata": {"Date": None}},
        "pdf": {"metadata": {"CreationDate": None}},
        "tif": {"pil_kwargs": {"compression": "tiff_lzw"}},
        "tiff": {"pil_kwargs": {"compression": "tiff_lzw"}},
    }
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # `drawing` has noted them
        figure.savefig(stream, format=kind, dpi=dpi, **options.get(kind, {}))
    return stream.getvalue()


@cache
def _fonts() -> list[str]:
    """List the usual font and the installed ones that Matplotlib tries for a letter that it lacks."""
    installed = set(font_manager.get_font_names())
    return ["sans-serif", *(name for name in _EAST_ASIAN_FONTS if name in installed)]


@contextmanager
def _noting_missing_letters() -> Iterator[None]:
    """Turn Matplotlib's warnings, one for each letter that no font has, into one note."""
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
        yield
    numbers = re.findall(r"Glyph (\d+) ", " ".join(str(warning.message) for warning in caught))
    if letters := dict.fromkeys(chr(int(number)) for number in numbers):
        note(
            f"no font at hand has the letters {some(letters)}, so a figure shows boxes for them; "
            "use other names, or install Noto Sans CJK for Chinese, Japanese and Korean"
        )


def inches(width: str | float | None) -> float | None:
    """Read a width. A bare number is in inches.

    >>> [round(inches(width), 2) for width in ("column", "12,7 cm", 7)]
    [3.35, 5.0, 7.0]
    """
    if width is None:
        return None
    text = str(width).strip().lower().replace(",", ".")
    found = re.fullmatch(r"(\d{1,4}(?:\.\d+)?) *(mm|cm|in)?", _NAMED.get(text, text))
    length = float(found[1]) / _PER_INCH[found[2] or "in"] if found else 0
    if not _NARROWEST <= length <= _WIDEST:
        raise UsageError(
            f"a figure's width is column, page, or a length from {_NARROWEST} to {_WIDEST} inches "
            f"such as 85mm or 3.5in; not {width!r}"
        )
    return length
