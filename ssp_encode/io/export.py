"""`export`: a data set in a format that other programs read.

What is written reads back as the same data, or a note says what it lacks.
"""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from ssp_encode._util.atomic import replacing
from ssp_encode._util.escaping import csv_text
from ssp_encode._util.messages import note, some
from ssp_encode._util.types import Json, PathLike, finite_or_none
from ssp_encode.choices import EXPORT_FORMATS
from ssp_encode.dataset.chain import Chain
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.origin import PROFILE_TRACKS
from ssp_encode.dataset.profiles import frequencies
from ssp_encode.dataset.selection import check_target, encodable, without
from ssp_encode.dataset.target import REDUCTIONS, SecondaryStructure, Target, secondary_structure
from ssp_encode.errors import UsageError, check_choice
from ssp_encode.io.formats.fasta import fasta_header
from ssp_encode.io.formats.numpy_files import write_npz
from ssp_encode.io.load import Data, as_dataset


def export(
    data: Data, path: PathLike, format: str = "jsonl", *, states: int = 3, force: bool = False
) -> None:
    """Write the data out. It reads back as the same data, or a note says what the format cannot hold.

    Parameters
    ----------
    data
        The chains.
    path
        The file to write. It appears whole or not at all.
    format
        ``"jsonl"``, ``"fasta"``, ``"three-line"``, ``"csv"`` or ``"npz"``. Only the last holds every track.
    states
        3 or 8.
    force
        Replace the file if it exists.

    Raises
    ------
    UsageError
        If the format is none of those.
    DataError
        If the file exists and ``force`` is not set, or cannot be written.

    Examples
    --------
    >>> import ssp_encode
    >>> ssp_encode.export({"a": "MQIFVK"}, "a.fasta", "fasta")
    >>> ssp_encode.load("a.fasta").ids
    ['a']
    """
    check_choice("format", format, EXPORT_FORMATS)
    with replacing(path, force=force) as partial:
        data = as_dataset(data)
        export_file(data, format, data.target(states), partial)


def _fasta(data: Dataset, target: Target) -> Iterator[str]:
    """A protein's one label goes into its header, as biotrainer has it."""
    for chain in encodable(data, ()).each(target=target if target.per_protein else None):
        yield f"{fasta_header(chain.id, chain.split, label=_labels(chain))}{chain.sequence}\n"


def _three_line(data: Dataset, target: Target) -> Iterator[str]:
    data = without(data, ~data.was_labelled(target), "without labels")
    for chain in encodable(data, ()).each(target=target):
        labels = chain.states if _is_structure(target) else _labels(chain)
        yield f"{fasta_header(chain.id, chain.split)}{chain.sequence}\n{labels}\n"


def _labels(chain: Chain) -> str | None:
    """Write the labels of another target than secondary structure, with semicolons between real values."""
    if chain.target is None or isinstance(chain.target, str):
        return chain.target
    return ";".join(map(repr, np.ravel(chain.target).tolist()))


def _csv(data: Dataset, target: Target) -> Iterator[str]:
    """The table has a column for three states and one for eight, whatever the target."""
    data = encodable(data, ())
    rule = {"reduction": data.reduction} if _has_unusual_rule(data) else {}
    other = [] if _is_structure(target) else ["target"]
    grouped = ["group"] if (data.chains.group >= 0).any() else []
    yield csv_text([["id", "input", "dssp3", "dssp8", "split", "breaks", *rule, *other, *grouped]])
    chains = data.each(target=target if other else None)
    in_eight_states = data.each(target=secondary_structure(8))
    for chain, eight, given, group in zip(
        chains, in_eight_states, data.chains.states, _groups(data), strict=True
    ):
        dssp8 = eight.states if given == 8 else None
        breaks = " ".join(map(str, chain.breaks))
        row: list[object] = [
            chain.id,
            chain.sequence,
            chain.states,
            dssp8,
            chain.split,
            breaks,
            *rule.values(),
        ]
        row += [_labels(chain)] if other else []
        row += [group] if grouped else []
        yield csv_text([row])


def _jsonl(data: Dataset, target: Target) -> Iterator[str]:
    chains = data.each([name for name in PROFILE_TRACKS if name in data.tracks], target)
    for chain, group in zip(chains, _groups(data), strict=True):
        line: Json = {
            "id": chain.id,
            "sequence": chain.sequence,
            "states": chain.states,
            "pssm": None,
            "freq": None,
            "group": group,
        }
        if not _is_structure(target):
            is_real = isinstance(chain.target, np.ndarray)
            line["target"] = list(map(finite_or_none, np.asarray(chain.target))) if is_real else chain.target
        if "pssm" in chain.tracks:
            line["pssm"] = chain.tracks["pssm"].tolist()
        if "freq" in chain.tracks:
            residues = np.frombuffer((chain.sequence or "").encode(), np.uint8)
            line["freq"] = frequencies(chain.tracks["freq"], residues).round(12).tolist()
        extras = {
            "breaks": chain.breaks,
            "split": chain.split,
            "predicted": target.name in data.facts.predicted,
            "eight_states": target.states == 8,
            "reduction": target.states == 8 and _has_unusual_rule(data) and data.reduction,
        }
        line |= {key: value for key, value in extras.items() if value}
        yield json.dumps(line) + "\n"


_TEXT_WRITERS: dict[str, Callable[[Dataset, Target], Iterator[str]]] = {
    "jsonl": _jsonl,
    "fasta": _fasta,
    "three-line": _three_line,
    "csv": _csv,
}


def _groups(data: Dataset) -> list[int | None]:
    return [group if group >= 0 else None for group in data.chains.group.tolist()]


def _has_unusual_rule(data: Dataset) -> bool:
    return data.reduction != REDUCTIONS[0] and bool((data.chains.states == 8).any())


def _is_structure(target: Target) -> bool:
    """The formats have fields of their own for secondary structure."""
    return isinstance(target, SecondaryStructure)


def _not_held(data: Dataset, kind: str, target: Target) -> Iterator[str]:
    """Name what the data has and a text format lacks."""
    is_fasta_like = kind in ("fasta", "three-line")
    is_other_target = not _is_structure(target)
    if kind == "fasta" and (data.chains.states.any() or (is_other_target and not target.per_protein)):
        yield "the labels"
    elif kind == "three-line" and is_other_target and data.chains.states.any():
        yield "the secondary structure"
    elif kind != "csv" and target.states != 8 and (data.chains.states == 8).any():
        yield "the eight states (without --states 8)"
    elif kind == "three-line" and _has_unusual_rule(data):
        yield f"the 8→3 rule (read it with --reduction {data.reduction})"
    if target.name in data.facts.predicted and kind in ("three-line", "csv"):
        yield "the fact that the labels are predictions"
    if is_other_target and (kind != "fasta" or target.per_protein):
        per_protein = " --per-protein" if target.per_protein else ""
        yield f"the target's kind (read it with --target {target.kind}{per_protein})"
    yield from (f"the target {name}" for name in data.targets if name != target.name)
    if is_fasta_like and any(batch.read("breaks").any() for batch in data.batches()):
        yield "the chain breaks"
    if is_fasta_like and any(re.search(r"\s", chain_id) for chain_id in data.ids):
        yield "white space in an id (it is percent-encoded)"
    if is_fasta_like and (data.chains.group >= 0).any():
        yield "the homology groups"
    yield from (f"the track {name}" for name in data.tracks if kind != "jsonl" or name not in PROFILE_TRACKS)


def export_text(data: Dataset, kind: str, target: Target) -> Iterator[str]:
    """Yield the text, chain by chain."""
    check_target(data, target)
    if kind not in _TEXT_WRITERS:
        raise UsageError(f"{kind} is not text, so it needs a file: add -o FILE")
    if kind == "three-line" and target.per_protein:
        raise UsageError("three-line records have a label for each residue; fasta has one for each protein")
    if lost := list(_not_held(data, kind, target)):
        note(f"{kind} cannot hold {some(lost, 10)}; npz holds everything")
    return _TEXT_WRITERS[kind](data, target)


def export_file(data: Dataset, kind: str, target: Target, path: Path) -> None:
    """Write a text format, or .npz."""
    if kind == "npz":
        check_target(data, target)
        write_npz(data, path, target)
        return
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(export_text(data, kind, target))
