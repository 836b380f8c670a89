"""Predictions for viewers: Jalview's annotations, GFF3, ChimeraX's attributes and a PyMOL script.

The first two count residues from 1 along the sequence, as their formats demand. The last two take the
numbers of the structure that the chain was read from.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from urllib.parse import quote

import numpy as np

from ssp_encode.dataset.prediction import (
    Prediction,
    by_residue,
    each_target,
    has_numbers,
    residue_numbers,
    title_of,
)
from ssp_encode.io.formats.fasta import fasta_header
from ssp_encode.report.chain_drawing import class_colours

JALVIEW_OPENING = "JALVIEW_ANNOTATION\n"
GFF3_OPENING = "##gff-version 3\n"

_JALVIEW_ICONS = {"H": "H", "E": "E", "C": ""}
_JALVIEW_COLOURS = {"binary": "CC79A7", "real": "009E73"}
# Terms of the Sequence Ontology. Coil is no feature, and the eight states would repeat the three.
_STRUCTURE_TYPES = {
    "states": {"H": "peptide_helix", "E": "beta_strand"},
    "eight_states": {
        "H": "alpha_helix", "G": "three_ten_helix", "I": "pi_helix", "E": "beta_strand", "B": "beta_strand",
        "T": "polypeptide_turn_motif",
    },
}  # fmt: skip
_DISORDER_TYPE = "intrinsically_unstructured_polypeptide_region"


def _cells(prediction: Prediction) -> Sequence[str]:
    """Return each residue's class, or its number in a few digits and without an exponent."""
    if not has_numbers(prediction):
        return prediction.states
    values = np.array(by_residue(prediction))
    digits = 3 - int(np.clip(np.log10(np.abs(values).max() or 1), -12, 2)) * (prediction.threshold is None)
    return [f"{value:.{digits}f}" for value in values.tolist()]


def jalview_text(prediction: Prediction) -> str:
    """Write a row for each target. Jalview reads the id ``name/5-80`` as a name and its first residue."""
    name = fasta_header(prediction.id)[1:-1]
    ranged = re.fullmatch(r"(.+)/(\d+)-\d+", name)
    lines = [["SEQUENCE_REF", *(ranged.groups() if ranged else (name, "1"))]]
    for one in each_target(prediction):
        # All rows stand below the last sequence, so a chain's first row tells whose they are.
        title = f"{title_of(one)}, {name}" if len(lines) == 1 else title_of(one)
        if has_numbers(one):
            kind = "real" if one.threshold is None else "binary"
            lines.append(["LINE_GRAPH", title, "|".join(_cells(one))])
            lines.append(["COLOUR", title, _JALVIEW_COLOURS[kind]])
            if one.threshold is not None:
                lines.append(["GRAPHLINE", title, str(one.threshold), "threshold", "555555"])
        elif one.target_name == "states":
            lines.append(["NO_GRAPH", title, "|".join(map(_JALVIEW_ICONS.__getitem__, one.states))])
        else:  # without bars, Jalview would draw any letter as a part of a protein's or an RNA's structure
            bars = {
                letter: f"1,{letter if letter.isalnum() else '*'},[{colour[1:]}]"
                for letter, colour in class_colours(one.classes).items()
            }
            lines.append(["BAR_GRAPH", title, "|".join(map(bars.__getitem__, one.states))])
    return "".join("\t".join(line) + "\n" for line in lines)


def gff3_text(prediction: Prediction) -> str:
    """Write a feature for each helix, strand and region, whose score is its mean probability.

    A real target has a feature for each residue, unless it stands beside others.
    """
    name = quote(prediction.id, safe=".:^*$@!+_?-|").replace("~", "%7E")
    lines = [f"##sequence-region {name} 1 {len(prediction.sequence)}"]
    shown = [one for one in each_target(prediction) if one is prediction or one.values is None]
    for one in shown:
        if one.target_name == "eight_states" and "states" in (other.target_name for other in shown):
            continue
        for kind, title, residues, score in _features(one):
            attributes = f"Name={quote(title, safe=' ')}"
            if numbers := prediction.numbering and list(filter(None, prediction.numbering.numbers[residues])):
                attributes += f";structure_residues={quote(numbers[0])}..{quote(numbers[-1])}"
            cells = [name, "ssp_encode", kind, residues.start + 1, residues.stop, f"{score:.4g}", ".", "."]
            lines.append("\t".join([*map(str, cells), attributes]))
    return "\n".join(lines) + "\n"


def _features(prediction: Prediction) -> Iterator[tuple[str, str, slice, float]]:
    """Yield each feature's type, name, residues and score."""
    name = prediction.target_name
    if prediction.values is not None:
        for place, value in enumerate(prediction.values.tolist()):
            yield "polypeptide_region", name, slice(place, place + 1), value
        return
    stop = 0
    for letter, run in groupby(prediction.states):
        residues = slice(stop, stop := stop + len(list(run)))
        score = float(prediction.probabilities[residues, prediction.classes.index(letter)].mean())
        if name in _STRUCTURE_TYPES:
            if kind := _STRUCTURE_TYPES[name].get(letter):
                yield kind, re.sub(r"\w*peptide_", "", kind).replace("_", " "), residues, score
        elif prediction.threshold is None:
            yield "polypeptide_region", f"{name} {letter}", residues, score
        elif letter == "1":
            yield _DISORDER_TYPE if name == "disorder" else "polypeptide_region", name, residues, score


def _word(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "_", name)


def chimerax_text(prediction: Prediction) -> str:
    """Write an attribute of the residues for each target, such as ``predicted_disorder``."""
    chain = prediction.numbering.chain if prediction.numbering else ""
    opening = f"/{chain}" if chain.isalnum() else ""
    lines = []
    for one in each_target(prediction):
        lines += [f"attribute: predicted_{_word(one.target_name)}", "recipient: residues"]
        cells = _cells(one) if has_numbers(one) else [f'"{letter}"' for letter in one.states]
        residues = zip(residue_numbers(prediction), cells, strict=True)
        lines += [f"\t{opening}:{number}\t{cell}" for number, cell in residues if number]
    return "\n".join(lines) + "\n"


_PYMOL_SCRIPT = """\
# Predictions by ssp_encode. Open the structure in PyMOL, and then this file.
# Each target gets a coloured copy of the chain, and the first is shown. A number becomes the B-factor.
python
from pymol import cmd


def show_predictions(chain, suffix, residues, targets):
    originals = [name for name in cmd.get_object_list() if not name.startswith("predicted_")]
    if not originals:
        print("ssp_encode: open the structure first")
        return
    source = "model %s and polymer.protein" % originals[-1]
    place_of = {{residue: place for place, residue in enumerate(residues)}}
    atoms = []
    cmd.iterate(source, "atoms.append((index, chain, resi, oneletter))", space={{"atoms": atoms}})
    atoms = [atom for atom in atoms if chain in (None, atom[1])]
    strangers = {{atom[2] for atom in atoms if atom[2:] not in place_of and atom[3] != "?"}}
    if strangers or not atoms:
        print("ssp_encode: the structure is not the predicted chain; %d residues differ" % len(strangers))
    number_place = {{number: place for (number, _), place in place_of.items() if number not in strangers}}
    indices = [atom[0] for atom in atoms if atom[2] in number_place]
    cmd.select_list("_predicted", originals[-1], indices, mode="index")
    for order, (target, values, colours) in enumerate(targets):
        copy = "predicted_" + target + suffix
        cmd.create(copy, "_predicted")
        cmd.show_as("cartoon", copy)
        space = {{"value": {{number: values[place] for number, place in number_place.items()}}}}
        if isinstance(colours, dict):
            space["colour"] = {{name: cmd.get_color_index(code) for name, code in colours.items()}}
            cmd.alter(copy, "color = colour[value[resi]]", space=space)
            cmd.recolor(copy)
        else:
            cmd.alter(copy, "b = value[resi]", space=space)
            cmd.spectrum("b", "blue_white_red", copy, *colours)
        if order:
            cmd.disable(copy)
    cmd.hide("everything", "_predicted")
    cmd.delete("_predicted")


show_predictions({chain!a}, {suffix!a}, {residues!a}, {targets!a})
python end
"""


def pymol_text(prediction: Prediction) -> str:
    """Write a script that leaves the structure's own B-factors as they are. The user's text is only data."""
    targets: list[tuple[str, object, object]] = []
    for one in each_target(prediction):
        if has_numbers(one):
            values = list(map(float, _cells(one)))
            limits = (0, 1) if one.threshold or one.target_name == "rsa" else (min(values), max(values))
            targets.append((_word(one.target_name), values, limits))
        else:
            colours = {letter: f"0x{code[1:]}" for letter, code in class_colours(one.classes).items()}
            targets.append((_word(one.target_name), one.states, colours))
    chain = prediction.numbering.chain if prediction.numbering else None
    return _PYMOL_SCRIPT.format(
        chain=chain,
        suffix=f"_{_word(chain)}" if chain else "",
        residues=list(zip(residue_numbers(prediction), prediction.sequence, strict=True)),
        targets=targets,
    )
