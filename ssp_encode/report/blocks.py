"""Tables of text cells, and how numbers are written in them.

The terminal and the HTML report share them. As Markdown and as LaTeX, a user's text stays text.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ssp_encode._util.messages import printable
from ssp_encode._util.types import Interval

_MARKDOWN_SIGNS = re.compile(r"[\\`*_\[\]<>|&~$#!]")
_LATEX = str.maketrans(
    {
        **{sign: f"\\{sign}" for sign in "&%$#_{}"},
        **{sign: f"{{{sign}}}" for sign in "[]*"},  # after a row's end they would be its options
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "×": r"$\times$",
        "ρ": r"$\rho$",
        "–": "--",
    }
)


@dataclass(frozen=True)
class Block:
    """A table whose first ``labels`` columns are text, and the rest numbers."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1
    footnote: str = ""


def rounded(value: float | None, decimals: int) -> str:
    """Write a number, and an undefined one as a dash."""
    return "-" if value is None else f"{value:z.{decimals}f}"


def percent(value: float | None) -> str:
    """Write a score ×100.

    >>> percent(0.8176), percent(-0.0001), percent(None)
    ('81.8', '0.0', '-')
    """
    return rounded(None if value is None else 100 * value, 1)


def span(bounds: Interval | None) -> str:
    """Write an interval ×100."""
    return "-" if bounds is None else f"{percent(bounds.low)} to {percent(bounds.high)}"


def with_interval(value: float | None, bounds: Interval | None) -> str:
    """Write a score ×100 for a sentence, with its interval if it has one."""
    return percent(value) if bounds is None else f"{percent(value)} (95% interval {span(bounds)})"


def p_value(value: float) -> str:
    return f"{value:.2g}"


def markdown_table(block: Block) -> str:
    """Write a pipe table, with its title above and its footnote below."""
    rule = [":--" if column < block.labels else "--:" for column in range(len(block.header))]
    header, *rows = (list(map(_markdown, row)) for row in (block.header, *block.rows))
    table = "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))
    return (
        "\n\n".join(filter(None, [f"**{_markdown(block.title)}**", table, _markdown(block.footnote)])) + "\n"
    )


def latex_table(block: Block) -> str:
    """Write a floating table with the rules of booktabs. Its caption holds the title and the footnote."""
    columns = "l" * block.labels + "r" * (len(block.header) - block.labels)
    header, *rows = (" & ".join(map(_latex, row)) + r" \\" for row in (block.header, *block.rows))
    caption = _latex(f"{block.title}. {block.footnote}")
    lines = [
        r"\begin{table}",
        r"\centering\small",
        rf"\caption{{{caption}}}",
        rf"\begin{{tabular}}{{{columns}}}",
    ]
    lines += [r"\toprule", header, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}", r"\end{table}"]
    return "\n".join(lines) + "\n"


def _markdown(text: str) -> str:
    return _MARKDOWN_SIGNS.sub(r"\\\g<0>", _one_line(text))


def _latex(text: str) -> str:
    return re.sub(r"(?<!\S)-(?=\d)", "$-$", _one_line(text).translate(_LATEX))


def _one_line(text: str) -> str:
    return " ".join(printable(text).split())
