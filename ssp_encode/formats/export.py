"""Exporting a data set. Whatever is written here reads back as DATA."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import quote

import numpy as np

from ssp_encode._util.escaping import csv_text
from ssp_encode._util.types import Json
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.profiles import frequencies
from ssp_encode.dataset.selection import check_states, encodable, without
from ssp_encode.errors import UsageError
from ssp_encode.formats import npz


def header(chain_id: str, split: str | None = None) -> str:
    """Write a FASTA header. White space would end the id, so it is percent-encoded."""
    name = re.sub(r"\s", lambda found: quote(found[0]), chain_id)
    return f">{name}" + (f" SET={split.replace('validation', 'val')}\n" if split else "\n")


def _fasta(data: Dataset, states: int) -> Iterator[str]:
    return (f"{header(chain.id, chain.split)}{chain.sequence}\n" for chain in encodable(data, ()).each())


def _three_line(data: Dataset, states: int) -> Iterator[str]:
    data = encodable(without(data, data.chains.states == 0, "without labels"), ())
    return (
        f"{header(chain.id, chain.split)}{chain.sequence}\n{chain.states}\n"
        for chain in data.each((), states)
    )


def _csv(data: Dataset, states: int) -> Iterator[str]:
    data = encodable(data, ())
    yield csv_text([["id", "input", "dssp3", "dssp8", "split", "breaks"]])
    for chain, eight, known in zip(data.each(), data.each((), 8), data.chains.states, strict=True):
        breaks = " ".join(map(str, chain.breaks))
        yield csv_text(
            [
                [
                    chain.id,
                    chain.sequence,
                    chain.states,
                    eight.states if known == 8 else None,
                    chain.split,
                    breaks,
                ]
            ]
        )


def _jsonl(data: Dataset, states: int) -> Iterator[str]:
    for chain in data.each([name for name in ("pssm", "freq") if name in data.tracks], states):
        line: Json = {
            "id": chain.id,
            "sequence": chain.sequence,
            "states": chain.states,
            "pssm": None,
            "freq": None,
        }
        if "pssm" in chain.tracks:
            line["pssm"] = chain.tracks["pssm"].tolist()
        if "freq" in chain.tracks:
            residues = np.frombuffer((chain.sequence or "").encode(), np.uint8)
            line["freq"] = frequencies(chain.tracks["freq"], residues).round(12).tolist()
        extras = {"breaks": chain.breaks, "split": chain.split, "eight_states": states == 8}
        yield json.dumps(line | {key: value for key, value in extras.items() if value}) + "\n"


_TEXT_WRITERS: dict[str, Callable[[Dataset, int], Iterator[str]]] = {
    "jsonl": _jsonl,
    "fasta": _fasta,
    "three-line": _three_line,
    "csv": _csv,
}


def export_text(data: Dataset, kind: str, states: int) -> Iterator[str]:
    """Yield the text, chain by chain."""
    check_states(data, states)
    if kind not in _TEXT_WRITERS:
        raise UsageError(f"{kind} is no text, so it needs a file: add -o FILE")
    return _TEXT_WRITERS[kind](data, states)


def export_file(data: Dataset, kind: str, states: int, path: Path) -> None:
    """Write a text format, or .npz."""
    if kind == "npz":
        check_states(data, states)
        npz.write(data, path, states)
        return
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(export_text(data, kind, states))
