"""What is predicted along a sequence, as plain shapes. The figure and the page both draw these.

Across, the unit is a residue. Downward, it is a point.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ssp_encode._util.arrays import Array

HELIX, STRAND, COIL = "#D55E00", "#0072B2", "#888888"
_KNOWN_COLOURS = {
    "HEC": (HELIX, STRAND, COIL),
    "HGIEBTSC": (HELIX, "#E69F00", "#CC79A7", STRAND, "#56B4E9", "#009E73", "#F0E442", "#BBBBBB"),
}
CURVE_COLOURS = ("#CC79A7", "#009E73", "#E69F00", "#56B4E9")

_TEXT_HEIGHT = 13
_BAND_HEIGHT = 18
_CURVE_HEIGHT = 24
_GAP = 7
_FAINT = 0.25
_ARROW_HEAD = 1.4  # residues


class Curve(NamedTuple):
    name: str
    values: Array
    limits: tuple[float, float]
    colour: str
    threshold: float | None = None


class ChainPanel(NamedTuple):
    """One chain, with a class for each residue unless ``called`` is empty."""

    name: str
    sequence: str
    numbers: Sequence[str]  # of the residues; empty for one without
    classes: str
    called: str
    curves: Sequence[Curve]
    is_faint: Array  # where the classes mean little

    @property
    def is_cartoon(self) -> bool:
        return self.classes == "HEC"


class Shape(NamedTuple):
    """A filled polygon, or a line."""

    points: Array  # (points, 2)
    colour: str
    opacity: float = 1
    is_dashed_line: bool = False


class Label(NamedTuple):
    """Text whose middle is at this height."""

    x: float
    y: float
    text: str
    is_small: bool = False


@dataclass
class Row:
    """One line of a wrapped chain."""

    letters: str
    letters_y: float
    height: float = 0
    shapes: list[Shape] = field(default_factory=list)
    ruler: list[Label] = field(default_factory=list)
    margin: list[Label] = field(default_factory=list)


def class_colours(classes: str) -> dict[str, str]:
    if classes in _KNOWN_COLOURS:
        return dict(zip(classes, _KNOWN_COLOURS[classes], strict=True))
    from ssp_encode.report.style import palette

    return dict(zip(classes, palette(len(classes)), strict=True))


def legend_entries(panels: Sequence[ChainPanel]) -> list[tuple[str, str, float]]:
    """Return the name, colour and opacity of each kind of shape that stands for a class."""
    first = panels[0]
    if not first.is_cartoon:
        return [(name, colour, 1) for name, colour in class_colours(first.classes).items() if first.called]
    faint = [("paler where disordered", HELIX, _FAINT)] if any(one.is_faint.any() for one in panels) else []
    return [("helix", HELIX, 1), ("strand", STRAND, 1), ("coil", COIL, 1), *faint]


def rows_of(panel: ChainPanel, per_row: int, number_step: int, *, has_letters: bool = True) -> Iterator[Row]:
    """Wrap a chain. The ruler shows the residues' numbers that are multiples of the step."""
    for start in range(0, len(panel.sequence), per_row):
        part = slice(start, start + per_row)
        row = Row(panel.sequence[part] if has_letters else "", 1.5 * _TEXT_HEIGHT)
        row.ruler = [
            Label(place + 0.5, _TEXT_HEIGHT / 2, number, is_small=True)
            for place, number in enumerate(panel.numbers[part])
            if number.isdecimal() and int(number) % number_step == 0
        ]
        row.height = _TEXT_HEIGHT * (1 + has_letters)
        if panel.called:
            _add_classes(row, panel, part)
        for curve in panel.curves:
            _add_curve(row, curve, part)
        row.height += _GAP
        yield row


def _add_classes(row: Row, panel: ChainPanel, part: slice) -> None:
    middle = row.height + _BAND_HEIGHT / 2
    colours = class_colours(panel.classes)
    stop = 0
    for (letter, is_faint), run in groupby(zip(panel.called[part], panel.is_faint[part], strict=True)):
        start, stop = stop, stop + len(list(run))
        ends_here = panel.called[part.start + stop : part.start + stop + 1] != letter
        upper: list[tuple[float, float]]  # the outline above the middle
        if not panel.is_cartoon:
            upper = [(start, 6.0), (stop, 6.0)]
        elif letter == "E" and ends_here:
            neck = max(stop - _ARROW_HEAD, start)
            upper = [(start, 4), (neck, 4), (neck, 8), (stop, 0)]
        elif letter == "H":
            row.shapes.append(_helix(start, stop, middle, _FAINT if is_faint else 1))
            continue
        else:
            half = 4 if letter == "E" else 0.8
            upper = [(start, half), (stop, half)]
        outline = [*((x, middle - y) for x, y in upper), *((x, middle + y) for x, y in upper[::-1])]
        row.shapes.append(Shape(np.array(outline), colours[letter], _FAINT if is_faint else 1))
    row.height += _BAND_HEIGHT


def _helix(start: int, stop: int, middle: float, opacity: float) -> Shape:
    """A ribbon that zigzags about once for each turn of 3.6 residues."""
    half_turns = max(round((stop - start) / 1.8), 1)
    x = np.concatenate([[start], start + (np.arange(half_turns) + 0.5) * (stop - start) / half_turns, [stop]])
    y = middle + np.concatenate([[0], np.resize([-4, 4], half_turns), [0]])
    return Shape(np.vstack([np.column_stack([x, y - 4]), np.column_stack([x, y + 4])[::-1]]), HELIX, opacity)


def _add_curve(row: Row, curve: Curve, part: slice) -> None:
    top = row.height + _GAP
    bottom = row.height = top + _CURVE_HEIGHT
    low, high = curve.limits

    def level(value: float | Array) -> Array:
        return np.asarray(np.interp(value, [low, high], [bottom, top]))

    levels = level(curve.values[part])
    length = len(levels)
    inner = np.column_stack([np.arange(length) + 0.5, levels])
    outline = np.vstack([[0, bottom], [0, levels[0]], inner, [length, levels[-1]], [length, bottom]])
    row.shapes.append(
        Shape(np.array([[0, top], [length, top], [length, bottom], [0, bottom]]), "#000000", 0.04)
    )
    row.shapes.append(Shape(outline, curve.colour, 0.8))
    if curve.threshold is not None:
        y = level(curve.threshold)
        row.shapes.append(Shape(np.array([[0, y], [length, y]]), "#333333", is_dashed_line=True))
    row.margin += [
        Label(0, top + 2, f"{high:.3g}", is_small=True),
        Label(0, bottom - 2, f"{low:.3g}", is_small=True),
        Label(0, (top + bottom) / 2, curve.name),
    ]
