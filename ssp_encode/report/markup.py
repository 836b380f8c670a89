"""Tables as Markdown and as LaTeX. A user's text stays text in both."""

import re

from ssp_encode._util.messages import printable
from ssp_encode.report.blocks import Block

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
