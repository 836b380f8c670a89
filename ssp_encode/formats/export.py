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
from ssp_encode.dataset.origin import PROFILE_TRACKS
from ssp_encode.dataset.profiles import frequencies
from ssp_encode.dataset.selection import check_target, encodable, without
from ssp_encode.dataset.target import EIGHT_STATES, Target
from ssp_encode.errors import UsageError
from ssp_encode.formats import npz


def header(chain_id: str, split: str | None = None) -> str:
    """Write a FASTA header. White space would end the id, so it is percent-encoded."""
    name = re.sub(r"\s", lambda found: quote(found[0]), chain_id)
    mark = f" SET={split.replace('validation', 'val')}" if split else ""
    return f">{name}{mark}\n"


def _fasta(data: Dataset, target: Target) -> Iterator[str]:
    chains = encodable(data, ()).each()
    return (f"{header(chain.id, chain.split)}{chain.sequence}\n" for chain in chains)


def _three_line(data: Dataset, target: Target) -> Iterator[str]:
    data = without(data, data.chains.states == 0, "without labels")
    chains = encodable(data, ()).each(target=target)
    return (f"{header(chain.id, chain.split)}{chain.sequence}\n{chain.states}\n" for chain in chains)


def _csv(data: Dataset, target: Target) -> Iterator[str]:
    """The table has a column for three states and one for eight, whatever the target."""
    data = encodable(data, ())
    yield csv_text([["id", "input", "dssp3", "dssp8", "split", "breaks"]])
    in_eight_states = data.each(target=data.target(8))
    for chain, eight, given in zip(data.each(), in_eight_states, data.chains.states, strict=True):
        dssp8 = eight.states if given == 8 else None
        breaks = " ".join(map(str, chain.breaks))
        yield csv_text([[chain.id, chain.sequence, chain.states, dssp8, chain.split, breaks]])


def _jsonl(data: Dataset, target: Target) -> Iterator[str]:
    for chain in data.each([name for name in PROFILE_TRACKS if name in data.tracks], target):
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
        extras = {
            "breaks": chain.breaks,
            "split": chain.split,
            "eight_states": target.classes == EIGHT_STATES,
        }
        line |= {key: value for key, value in extras.items() if value}
        yield json.dumps(line) + "\n"


_TEXT_WRITERS: dict[str, Callable[[Dataset, Target], Iterator[str]]] = {
    "jsonl": _jsonl,
    "fasta": _fasta,
    "three-line": _three_line,
    "csv": _csv,
}


def export_text(data: Dataset, kind: str, target: Target) -> Iterator[str]:
    """Yield the text, chain by chain."""
    check_target(data, target)
    if kind not in _TEXT_WRITERS:
        raise UsageError(f"{kind} is not text, so it needs a file: add -o FILE")
    return _TEXT_WRITERS[kind](data, target)


def export_file(data: Dataset, kind: str, target: Target, path: Path) -> None:
    """Write a text format, or .npz."""
    if kind == "npz":
        check_target(data, target)
        npz.write(data, path, target)
        return
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(export_text(data, kind, target))
