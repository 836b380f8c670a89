"""Printing results. Tables are plain aligned text, which survives pipes, logs and narrow windows whole."""

import shutil
import sys
import textwrap
from pathlib import Path

from rich.cells import cell_len

from ssp_encode._util.messages import printable
from ssp_encode._util.types import Json
from ssp_encode._util.wording import counted, some
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.report import tables
from ssp_encode.report.tables import Block, percent, scope


def say(text: str) -> None:
    """Print a paragraph, wrapped on a terminal."""
    text = printable(text)
    print(
        textwrap.fill(text, shutil.get_terminal_size().columns, break_on_hyphens=False)
        if sys.stdout.isatty()
        else text
    )


def _show(block: Block) -> None:
    rows = [
        [printable(cell).replace("\n", " ") for cell in row] for row in [block.header, *block.rows] if row
    ]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    print(printable(block.title))
    for row in rows:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        cells = (
            cell + gap if at < block.labels else gap + cell
            for at, (cell, gap) in enumerate(zip(row, gaps, strict=True))
        )
        print(f"  {'  '.join(cells)}".rstrip())
    print(f"  {block.footnote}\n" if block.footnote else "")


def show(kind: str, record: Json, *, per_chain: bool) -> None:
    """Print a study's tables, and then its answer."""
    for block in [*([tables.per_chain(record)] if per_chain else []), *tables.BLOCKS[kind](record)]:
        _show(block)
    say(record["summary"])


def show_info(info: Json) -> None:
    """Print what `Dataset.info` returns."""
    scored = info["scored_residues"]
    facts = [
        ["labelled", f"{counted(info['labelled_chains'], 'chain')}, {counted(scored, 'scored residue')}"],
        [
            "states",
            "  ".join(f"{state} {percent(n / scored)}%" for state, n in info["states"].items())
            if scored
            else "none",
        ],
    ]
    if info["eight_state_chains"]:
        facts.append(
            [
                "eight states",
                f"{counted(info['eight_state_chains'], 'chain')}, reduced by {info['reduction']}",
            ]
        )
    if any(info["splits"].values()):
        facts.append(
            ["marked", ", ".join(f"{count:,} {name}" for name, count in info["splits"].items() if count)]
        )
    facts.append(["homology groups", f"{info['groups']:,}" if info["groups"] else "none"])
    _show(Block(f"{counted(info['chains'], 'chain')}, {counted(info['residues'], 'residue')}", [], facts, 2))
    rows = [
        [name, _origin(track), f"{track['width']:,}", f"{track['chains']:,}"]
        for name, track in info["track_details"].items()
    ]
    if rows:
        _show(Block("Tracks", ["name", "origin", "width", "chains"], rows, 2))
    if info["resembling"] is not None:
        rows = [[row["id"], row["resembles"], percent(row["identity"])] for row in info["resembling"]]
        _show(
            Block(
                f"{counted(len(rows), 'chain')} with a homologue in the other set",
                ["chain", "resembles", "identity"] if rows else [],
                rows,
                2,
            )
        )
    for title, key, name in (("Skipped", "skipped", "id"), ("Files passed over", "ignored", "file")):
        if info[key]:
            _show(Block(title, [], [[entry[name], entry["reason"]] for entry in info[key]], 2))


def _origin(track: Json) -> str:
    origin = track["origin"]
    text = " ".join(str(origin[key]) for key in ("program", "version", "model", "source") if key in origin)
    text += ", derived from freq" if "log_odds" in origin else ""
    text += f", mixed with {some(origin['mixed_with'])}" if "mixed_with" in origin else ""
    return text + (
        f"; stand-ins for {counted(len(track['stand_ins']), 'chain')}" if track["stand_ins"] else ""
    )


def show_saved(data: Dataset, path: Path) -> None:
    tracks = f", with the tracks {some(data.tracks, 8)}" if data.tracks else ""
    say(f"Wrote {counted(len(data), 'chain')} ({counted(data.residues, 'residue')}) to {path}{tracks}.")


def show_model(record: Json, path: Path) -> None:
    window, training = f" at window {record['window']}" if record["window"] else "", record["training"]
    text = (
        f"Trained {record['model']} on {record['encoder']}{window}, "
        f"for {counted(training['epochs'], 'epoch')} on {scope(training)}."
    )
    if validation := record["validation"]:
        text += (
            f" Q{record['states']} is {percent(validation['accuracy'])} on the "
            f"{counted(validation['chains'], 'validation chain')}."
        )
    say(f"{text} Wrote {path}.")
