"""The files for viewers, read by those programs, and the page and the figure of predictions."""

import gzip
import os
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import fasta, lacking, write

import ssp_encode
from ssp_encode import Prediction, UsageError
from ssp_encode.dataset.prediction import chain_panel
from ssp_encode.dataset.target import secondary_structure
from ssp_encode.io.load import as_input
from ssp_encode.io.prediction_files import write_predictions
from ssp_encode.predictors.page import predictions_page
from ssp_encode.report.chain_drawing import HELIX, STRAND, rows_of

STRUCTURE = Path(__file__).parents[1] / "fixtures/1A8O.pdb.gz"
ODD_IDS = ["sp|P04637|P53_HUMAN", "PF00001/5-16", "a;b=c%d>\"'<b>"]


def made_up(name, sequence, numbering=None):
    """Residues 2 to 5 are a helix, 7 to 9 a strand, and the last two disordered."""
    length = len(sequence)
    states = "CHHHHCEEE".ljust(length, "C")
    disorder = np.where(np.arange(length) < length - 2, 0.125, 0.75)

    def of(target, called, probabilities, classes, **more):
        return Prediction(name, sequence, called, probabilities, classes, target_name=target, **more)

    def likeliest(called, classes):
        return np.array([[0.2 / len(classes) + 0.8 * (one == own) for one in classes] for own in called])

    eight = states.replace("HC", "GC")
    calls = "11".rjust(length, "0")
    others = [
        of("eight_states", eight, likeliest(eight, "HGIEBTSC"), "HGIEBTSC"),
        of("rsa", "", np.empty((length, 0)), "", values=np.arange(length) / 100),
        of("disorder", calls, np.column_stack([1 - disorder, disorder]), "01", threshold=0.4),
    ]
    others = {one.target_name: one for one in others}
    return of("states", states, likeliest(states, "HEC"), "HEC", others=others, numbering=numbering)


def written(path, kind, ids=ODD_IDS):
    data = ssp_encode.load(dict.fromkeys(ids, "MKVLAAGDEWHT"))
    write_predictions(data, [made_up(chain.id, chain.sequence) for chain in data], path, kind, force=False)
    return data


def run(program, *arguments):
    if not shutil.which(program):
        lacking(f"{program} is not installed")
    system = os.environ | {"PATH": os.defpath}  # Debian's PyMOL needs Debian's Python
    done = subprocess.run(
        [shutil.which(program), *arguments], env=system, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("viewers") / "m.model"
    ssp_encode.train(ssp_encode.load("demo").select(slice(30)), "psoh", 3, epochs=1).save(path)
    return path


def test_genometools_accepts_the_features_and_their_types():
    written("all.gff3", "gff3")
    assert run("gt", "gff3validator", "-typecheck", "so", "all.gff3") == "input is valid GFF3\n"
    rows = [line.split("\t") for line in Path("all.gff3").read_text().splitlines() if line.startswith("sp|")]
    assert [(row[2][:13], *row[3:6]) for row in rows] == [
        ("peptide_helix", "2", "5", "0.8667"),
        ("beta_strand", "7", "9", "0.8667"),
        ("intrinsically", "11", "12", "0.75"),
    ]


@pytest.mark.parametrize("target", ["eight_states", "rsa", "disorder"])
def test_genometools_accepts_each_target_alone(target):
    prediction = made_up("a", "MKVLAAGDEWHT").others[target]
    if target == "eight_states":
        prediction = replace(prediction, states="HGIEBTSCCCCC")
    write_predictions(ssp_encode.load({"a": "MKVLAAGDEWHT"}), [prediction], "a.gff3", "gff3", force=False)
    assert run("gt", "gff3validator", "-typecheck", "so", "a.gff3") == "input is valid GFF3\n"


def test_jalviews_rows_follow_its_format():
    written("all.jva", "jalview")
    rows = [line.split("\t") for line in Path("all.jva").read_text().splitlines()]
    assert rows[0] == ["JALVIEW_ANNOTATION"]
    references = [row[1:] for row in rows if row[0] == "SEQUENCE_REF"]
    assert references[:2] == [["sp|P04637|P53_HUMAN", "1"], ["PF00001", "5"]]
    assert rows[2] == ["NO_GRAPH", "secondary structure, sp|P04637|P53_HUMAN", "|H|H|H|H||E|E|E|||"]
    assert ["LINE_GRAPH", "disorder", "|".join(["0.125"] * 10 + ["0.750"] * 2)] in rows


@pytest.mark.slow
def test_pymol_colours_the_residues_by_their_own_numbers():
    """1A8O's chain starts at residue 151, with a selenomethionine."""
    data = as_input(STRUCTURE, secondary_structure(3))
    (chain,) = data
    prediction = made_up('"); raise SystemExit #', chain.sequence, data.numbering[chain.id])
    write_predictions(data, [prediction], "a.pml", "pymol", force=False)
    write(
        "check.pml",
        'iterate predicted_rsa_A and name CA, print("RSA", resi, round(b, 2))\n'
        'iterate predicted_states_A and name CA, print("COLOUR", resi, hex(color)[-6:])\n',
    )
    output = run("pymol", "-cq", STRUCTURE, "a.pml", "check.pml")
    assert not re.search("error|warning|^ssp_encode:", output, re.IGNORECASE | re.MULTILINE)
    values = {int(number): float(value) for number, value in re.findall(r"^RSA (\d+) (\S+)", output, re.M)}
    assert values == {151 + place: place / 100 for place in range(70)}
    colours = dict(re.findall(r"^COLOUR (\d+) (\S+)", output, re.M))
    assert (colours["152"], colours["157"]) == (HELIX[1:].lower(), STRAND[1:].lower())


@pytest.mark.slow
def test_pymol_says_when_the_structure_is_another_chain():
    data = ssp_encode.load({"a": "MKVLAAGDEW" * 200})
    write_predictions(data, [made_up("a", data["a"].sequence)], "a.pml", "pymol", force=False)
    output = run("pymol", "-cq", STRUCTURE, "a.pml")
    assert re.search("^ssp_encode: the structure is not the predicted chain", output, re.MULTILINE)
    assert "Error" not in output


def test_chimerax_gets_the_structures_numbers_and_no_mkdssp_is_needed(cli, model, monkeypatch):
    monkeypatch.setenv("PATH", "")
    cli("predict", model, STRUCTURE, "-o", "a.defattr")
    lines = Path("a.defattr").read_text().splitlines()
    assert lines[:2] == ["attribute: predicted_states", "recipient: residues"]
    found = [re.fullmatch(r'\t/A:(\d+)\t"[HEC]"', line)[1] for line in lines[2:]]
    assert found == [str(number) for number in range(151, 221)]


def test_insertion_codes_are_kept_and_unresolved_residues_have_no_number(cli, model):
    lines = gzip.decompress(STRUCTURE.read_bytes()).decode().splitlines(keepends=True)
    is_atom = [line.startswith(("ATOM", "HETATM")) for line in lines]
    kept = [
        f"{line[:22]} 159A{line[27:]}" if atom and line[22:26] == " 160" else line
        for line, atom in zip(lines, is_atom, strict=True)
        if not (atom and line[22:26] in (" 170", " 171"))
    ]
    write("gap.pdb", "".join(kept))
    text = cli("predict", model, "gap.pdb", "--format", "chimerax", "-o", "-").out
    numbers = re.findall(r"/A:(\w+)", text)
    assert len(numbers) == 68 and numbers[8:11] == ["159", "159A", "161"] and numbers[18:20] == ["169", "172"]


def test_chains_of_no_structure_get_no_common_file(cli, model):
    write("in.fasta", fasta({"a": "MKVLA", "b": "GGSGG"}))
    assert "give a folder" in cli("predict", model, "in.fasta", "-o", "a.pml", status=2).err
    assert "numbered from 1" in cli("predict", model, "in.fasta", "--format", "pymol", "-o", "out").err
    assert sorted(path.name for path in Path("out").iterdir()) == ["a.pml", "b.pml"]


def test_files_have_readable_names_and_find_their_chains_again(model):
    """The sequences are the same, so only the names can tell the files apart."""
    chains = [ssp_encode.Chain(name, "MKVLAAGDEWHT", "CHHHHCEEECCC") for name in (ODD_IDS[0], "1abc:A")]
    ssp_encode.predict(model, chains, "out")
    assert sorted(path.name for path in Path("out").iterdir()) == ["1abc_A.ss2", "sp_P04637_P53_HUMAN.ss2"]
    assert ssp_encode.score("out", chains).to_dict()["chains"] == 2


def test_a_strand_has_one_arrow_head_even_if_it_is_wrapped():
    first, second = rows_of(chain_panel(made_up("a", "MKVLAAGDEWHT")), per_row=8, number_step=10)
    strands = [
        [len(shape.points) for shape in row.shapes if shape.colour == STRAND] for row in (first, second)
    ]
    assert strands == [[4], [8]]
    assert [label.text for label in second.ruler] == ["10"] and second.letters == "EWHT"


def test_a_binary_target_shows_its_probability_and_its_threshold():
    (curve,) = chain_panel(made_up("a", "MKVLAAGDEWHT").others["disorder"]).curves
    assert (curve.values[0], curve.values[-1], curve.threshold) == (0.125, 0.75, 0.4)


@pytest.mark.parametrize("length", [12, 400, 3000])
def test_the_figure_is_landscape(length):
    width, height = made_up("a", "A" * length).plot().get_size_inches()
    assert width > 1.5 * height


def test_the_page_lists_each_chain_and_keeps_names_as_text():
    page = predictions_page([made_up(name, "MKVLAAGDEWHT") for name in ODD_IDS], "m", "", [])
    assert page.count("<details") == 3 and "<b>" not in page and "&lt;b&gt;" in page
    assert "<span>12</span><span>33%</span><span>25%</span>" in page


def test_a_page_of_too_many_chains_is_refused_at_once(cli, model, monkeypatch):
    monkeypatch.setattr("ssp_encode.limits.CHAINS_ON_A_PAGE", 1)
    write("in.fasta", fasta({"a": "MKVLA", "b": "GGSGG"}))
    assert "at most 1" in cli("predict", model, "in.fasta", "-o", "a.csv", "--report", "a.html", status=2).err
    assert not Path("a.csv").exists()


def test_a_whole_proteins_value_is_for_no_viewer():
    frame = {name: letter * 20 for name, letter in zip("abcdef", "MKVLDE", strict=True)}
    data = ssp_encode.load(
        frame, labels=dict(zip(frame, range(6), strict=True)), target="real", per_protein=True
    )
    with pytest.raises(UsageError, match="one value for each protein"):
        ssp_encode.predict(ssp_encode.train(data), frame, "a.gff3")
