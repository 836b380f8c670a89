"""The HTML reports: each is one page with no script, whose figures are inlined."""

import base64
import hashlib
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import jinja2

from ssp_encode._util.messages import counted
from ssp_encode._version import VERSION
from ssp_encode.report.blocks import Block
from ssp_encode.report.chain_drawing import ChainPanel, Shape, legend_entries, rows_of
from ssp_encode.report.result import Result
from ssp_encode.report.style import figure_bytes

_RESIDUES_IN_A_ROW = 80
_MOST_LISTED = 10  # files of one folder

REFERENCES = {
    "Altschul et al. 1997": "Gapped BLAST and PSI-BLAST. Nucleic Acids Research 25:3389.",
    "Armano and Tamponi": "Exploiting Correlation-based Metrics to Assess Encoding Techniques.",
    "Atchley et al. 2005": "Solving the protein sequence metric problem. PNAS 102:6395.",
    "Demšar 2006": "Statistical comparisons of classifiers over multiple data sets. JMLR 7:1.",
    "Guo et al. 2017": "On calibration of modern neural networks. ICML.",
    "Henikoff and Henikoff 1992": "Amino acid substitution matrices from protein blocks. PNAS 89:10915.",
    "Holm 1979": "A simple sequentially rejective multiple test procedure. Scandinavian J. Statistics 6:65.",
    "Kabsch and Sander 1983": "Dictionary of protein secondary structure. Biopolymers 22:2577.",
    "Kawashima et al. 2008": "AAindex: amino acid index database. Nucleic Acids Research 36:D202.",
    "Kidera et al. 1985": "Statistical analysis of the physical properties of the 20 naturally occurring "
    "amino acids. Journal of Protein Chemistry 4:23.",
    "Liang et al. 2025": "A data representation method using distance correlation. Frontiers of Computer "
    "Science 19(1).",
    "Lin et al. 2023": "Evolutionary-scale prediction of atomic-level protein structure with a language "
    "model. Science 379:1123.",
    "Liu and Wang 2018": "SOV_refine. Source Code for Biology and Medicine 13:1.",
    "Loshchilov and Hutter 2019": "Decoupled weight decay regularization. ICLR.",
    "Rost et al. 1994": "Redefining the goals of protein secondary structure prediction. JMB 235:13.",
    "Steinegger and Söding 2017": "MMseqs2 enables sensitive protein sequence searching for the analysis of "
    "massive data sets. Nature Biotechnology 35:1026.",
    "Zemla et al. 1999": "A modified definition of Sov. Proteins 34:220.",
}


def page(result: Result, commands: Sequence[str], inputs: Iterable[Path] = ()) -> str:
    """Open with the answer, show the evidence, and end with all that it takes to repeat the study."""
    images = [
        (caption, base64.b64encode(figure_bytes(figure, "svg")).decode())
        for caption, figure, is_one_point in result.figures()
        if not is_one_point
    ]
    return _rendered(
        "report.html",
        title=result.title,
        summary=result.summary,
        figures=images,
        blocks=list(result.blocks()),
        details=result.details(),
        left_out=result.left_out(),
        notes=result.notes,
        methods=result.methods(),
        references=cited_in(result.methods()),
        commands=commands,
        version=VERSION,
        inputs=inputs_block(inputs),
    )


class ChainEntry(NamedTuple):
    """One chain of `chains_page`, with the cells of the line that opens it."""

    panel: ChainPanel
    cells: Sequence[str]


def chains_page(
    title: str,
    summary: str,
    header: Sequence[str],
    entries: Sequence[ChainEntry],
    commands: Sequence[str],
    inputs: Iterable[Path],
) -> str:
    """List the chains, each of which opens to show its drawing. A browser lays out only the open ones."""
    return _rendered(
        "chains.html",
        title=title,
        summary=summary,
        header=header,
        entries=entries,
        legend=legend_entries([entry.panel for entry in entries]),
        rows_of=partial(rows_of, per_row=_RESIDUES_IN_A_ROW, number_step=10),
        per_row=_RESIDUES_IN_A_ROW,
        points=_svg_points,
        commands=commands,
        version=VERSION,
        inputs=inputs_block(inputs),
    )


def _svg_points(shape: Shape) -> str:
    """A residue is ten units wide."""
    return " ".join(map(str, (shape.points * (10, 1)).round().astype(int).ravel().tolist()))


def _rendered(template: str, **values: object) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("ssp_encode.report"), autoescape=True, undefined=jinja2.StrictUndefined
    )
    text = templates.get_template(template).render(values)
    return text.encode(errors="replace").decode()  # a file name need not be Unicode


def inputs_block(paths: Iterable[Path]) -> Block:
    """Give each file its SHA-256, and a folder of many files one hash for them all."""
    folders: dict[Path, set[Path]] = defaultdict(set)
    for path in paths:
        if path.is_file():  # a pipe cannot be read again
            shown = _shown(path)
            folders[shown.parent].add(shown)
    rows = []
    footnote = ""
    for folder, files in sorted(folders.items()):
        hashes = {file: _sha256(file) for file in sorted(files)}
        if len(files) <= _MOST_LISTED:
            rows += [[str(file), value] for file, value in hashes.items()]
            continue
        listing = b"".join(os.fsencode(f"{value}  {file.name}\n") for file, value in hashes.items())
        rows.append([f"{folder}/ ({counted(len(files), 'file')})", hashlib.sha256(listing).hexdigest()])
        footnote = (
            "A folder's hash is that of what sha256sum prints for its files, in the order of their names."
        )
    return Block("Inputs", ["file", "SHA-256"], rows, labels=2, footnote=footnote)


def _shown(path: Path) -> Path:
    path = path.absolute()
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def cited_in(text: str) -> list[str]:
    return [f"{citation}. {work}" for citation, work in REFERENCES.items() if citation in text]
