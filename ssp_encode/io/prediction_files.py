"""Writing predictions: a file for each chain, or all chains to one file or stream."""

import json
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TextIO

from ssp_encode._util.atomic import filling, replacing
from ssp_encode._util.escaping import csv_text, readable_file_names
from ssp_encode._util.messages import counted, note
from ssp_encode._util.types import Json, PathLike
from ssp_encode.choices import PREDICTION_FORMATS, STANDARD_STREAM
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.prediction import Prediction, by_residue, further_thresholds, protein_cells
from ssp_encode.dataset.target import EIGHT_STATES, SecondaryStructure, Target
from ssp_encode.errors import UsageError, check_choice
from ssp_encode.io.formats import viewers
from ssp_encode.io.formats.fasta import fasta_header
from ssp_encode.io.formats.predictions import (
    PSIPRED_STATES,
    csv_header,
    csv_prediction,
    csv_rows,
    horiz_text,
    real_text,
    ss2_text,
)


class _Writer(NamedTuple):
    text: Callable[[Prediction], str]
    ending: str
    opening: str = ""  # of a file, however many chains follow


def _fasta_text(prediction: Prediction) -> str:
    if prediction.class_names is not None:
        return f"{fasta_header(prediction.id, label=str(prediction.target))}{prediction.sequence}\n"
    labels = prediction.states if prediction.values is None else ";".join(map(real_text, prediction.values))
    return f"{fasta_header(prediction.id, is_renamed=prediction.is_renamed)}{labels}\n"


def _jsonl_text(prediction: Prediction) -> str:
    if prediction.classes == EIGHT_STATES and "states" in prediction.others:
        # The key `states` must go with `classes` and `probabilities`, so the three states come first.
        others = {"eight_states": replace(prediction, others={}), **prediction.others}
        prediction = replace(others.pop("states"), others=others)
    line: Json = {"id": prediction.id, "sequence": prediction.sequence, "predicted": True}
    if prediction.class_names is not None:
        line["target"] = prediction.target
        if prediction.class_names:
            cells = protein_cells(prediction)
            line["classes"] = prediction.class_names
            line["probabilities"] = [cells[f"p_{name}"] for name in prediction.class_names]
    elif prediction.values is not None:
        line["target"] = prediction.values.tolist()
    else:
        is_structure = prediction.classes in (PSIPRED_STATES, EIGHT_STATES)
        line["states" if is_structure else "target"] = prediction.states
        if prediction.classes == EIGHT_STATES:
            line["eight_states"] = True
        line["classes"] = prediction.classes
        rows = prediction.probabilities.tolist()
        line["probabilities"] = [[float(f"{value:.7g}") for value in row] for row in rows]
    if prediction.threshold is not None:
        line["threshold"] = prediction.threshold
    further = {name: by_residue(one) for name, one in prediction.others.items()}
    return json.dumps(line | further | further_thresholds(prediction)) + "\n"


_WRITERS = {
    "ss2": _Writer(ss2_text, "ss2"),
    "horiz": _Writer(horiz_text, "horiz"),
    "fasta": _Writer(_fasta_text, "fasta"),
    "csv": _Writer(csv_prediction, "csv"),
    "jsonl": _Writer(_jsonl_text, "jsonl"),
    "jalview": _Writer(viewers.jalview_text, "jva", viewers.JALVIEW_OPENING),
    "gff3": _Writer(viewers.gff3_text, "gff3", viewers.GFF3_OPENING),
    "chimerax": _Writer(viewers.chimerax_text, "defattr"),
    "pymol": _Writer(viewers.pymol_text, "pml"),
}
_PSIPRED_FORMATS = ("ss2", "horiz")
_PROTEIN_FORMATS = ("csv", "jsonl", "fasta")
_STRUCTURE_FORMATS = ("chimerax", "pymol")


def chosen_format(kind: str | None, target: Target, output: PathLike | None) -> str:
    """Fill in the default format, and refuse one that cannot hold the target or belies the file's name."""
    named = None if output is None else format_of_file(output)
    if named and kind not in (None, named):
        raise UsageError(f"{output} is named as one {named} file, which does not agree with --format {kind}")
    to_stream = output == STANDARD_STREAM
    is_structure = isinstance(target, SecondaryStructure)
    fits_psipred = is_structure and target.classes == PSIPRED_STATES
    kind = (
        kind
        or named
        or ("csv" if target.per_protein else "fasta" if to_stream else "ss2" if fits_psipred else "csv")
    )
    check_choice("format", kind, PREDICTION_FORMATS)
    if kind in _PSIPRED_FORMATS and not fits_psipred:
        predicted = "eight" if is_structure else target.name
        raise UsageError(
            f".{kind} files hold three states, and this model predicts {predicted}; use --format csv or fasta"
        )
    if target.per_protein and kind not in _PROTEIN_FORMATS:
        raise UsageError(
            f"{kind} shows residues, and this model predicts one value for each protein; use csv"
        )
    return kind


def format_of_file(output: PathLike) -> str | None:
    """Return the format of an output that is named as one file for all chains; None for a folder."""
    ending = Path(output).suffix.lower().removeprefix(".")
    named = [
        kind for kind, writer in _WRITERS.items() if writer.ending == ending and kind not in _PSIPRED_FORMATS
    ]
    return named[0] if named and not Path(output).is_dir() else None


def check_numbering(data: Dataset, output: PathLike, kind: str) -> None:
    """A viewer of structures finds a residue by its chain and its number, so these must be distinct."""
    if kind not in _STRUCTURE_FORMATS:
        return
    chains = [data.numbering[name].chain for name in data.ids if name in data.numbering]
    is_one_file = output == STANDARD_STREAM or format_of_file(output)
    if is_one_file and len(data) > 1 and len(set(filter(None, chains))) < len(data):
        raise UsageError(
            f"one {kind} file is for one structure, and these {len(data):,} chains are not those of one; "
            f"give a folder, as in -o predictions --format {kind}"
        )
    if unnumbered := len(data) - len(chains):
        note(
            f"the residues of {counted(unnumbered, 'chain')} are numbered from 1; "
            "to get a structure's own numbers, give its file"
        )


def write_predictions(
    data: Dataset, predictions: Iterable[Prediction], output: PathLike, kind: str, *, force: bool
) -> None:
    """Write one file for all chains, or a folder with a file for each. They appear whole or not at all."""
    if format_of_file(output):
        with (
            replacing(output, force=force) as partial,
            partial.open("w", encoding="utf-8", newline="") as stream,
        ):
            write_stream(predictions, stream, kind)
        return
    writer = _WRITERS[kind]
    names = [f"{name}.{writer.ending}" for name in readable_file_names(data.ids)]
    with filling(output, names, force=force) as partial:
        for name, prediction in zip(names, predictions, strict=True):
            (partial / name).write_text(
                writer.opening + writer.text(prediction), encoding="utf-8", newline=""
            )


def write_stream(predictions: Iterable[Prediction], stream: TextIO, kind: str) -> None:
    """Write each chain as soon as it is predicted. A table gets one header, and a column of ids."""
    stream.write(_WRITERS[kind].opening)
    for number, prediction in enumerate(predictions):
        if kind == "csv":
            heading = [] if number else [["id", *csv_header(prediction)]]
            stream.write(csv_text([*heading, *([prediction.id, *row] for row in csv_rows(prediction))]))
        else:
            stream.write(_WRITERS[kind].text(prediction))
        stream.flush()
