"""PDB and mmCIF files through the real mkdssp."""

import gzip
import io
import subprocess
from pathlib import Path

import gemmi
import pytest
from Bio.PDB import MMCIFIO, PDBParser
from helpers import EXAMPLES, FIXTURES, chains_in, contents, need, only, write

from ssp_encode import DataError, load

CAPSID = gzip.decompress((FIXTURES / "1A8O.pdb.gz").read_bytes()).decode()
SEQUENCE = "MDIRQGPKEPFRDYVDRFYKTLRAEQASQEVKNWMTETLLVQNANPDCKTILKALGPGATLEEMMTACQG"


def lines(keep):
    return "".join(line for line in CAPSID.splitlines(keepends=True) if keep(line))


def is_atom(line):
    return line.startswith(("ATOM", "HETATM"))


def outside_gap(line):
    return not (is_atom(line) and 176 <= int(line[22:26]) <= 178)


@pytest.fixture(autouse=True)
def mkdssp():
    need("mkdssp")


@pytest.mark.parametrize("name", ["1A8O.pdb", "1A7G.cif"])
def test_equals_mkdssp_run_by_hand(name):
    write(name, gzip.decompress((FIXTURES / f"{name}.gz").read_bytes()))
    subprocess.run(["mkdssp", "--output-format=dssp", name, "out.dssp"], check=True, capture_output=True)
    rows = Path("out.dssp").read_text().split("  #  RESIDUE")[1].splitlines()[1:]
    (chain,) = chains_in(load(FIXTURES / f"{name}.gz"), 8)
    assert chain.id == f"{name[:4]}:{rows[0][11]}"
    assert chain.states == "".join(row[16] for row in rows).replace(" ", "C").replace("P", "C")


def test_pdb_and_mmcif_agree_and_selenomethionine_is_kept():
    assert contents(load(FIXTURES / "1A8O.pdb.gz")) == contents(load(FIXTURES / "1A8O.cif.gz"))
    assert only(FIXTURES / "1A8O.cif.gz").sequence == SEQUENCE


def test_protein_chains_of_the_first_model_only():
    chain = only(FIXTURES / "1LCD.pdb.gz")  # three models of a repressor on two DNA strands
    assert (chain.id, len(chain.sequence)) == ("1LCD:A", 51)


def test_unresolved_residues_are_masked_where_the_sequence_is_listed():
    chain = only(write("-a b|c.pdb", lines(outside_gap)))
    assert (chain.id, chain.sequence) == ("-a b|c:A", SEQUENCE)
    assert [at for at, state in enumerate(chain.states) if state == "?"] == [25, 26, 27]


def test_otherwise_the_break_is_recorded():
    chain = only(write("a.pdb", lines(lambda line: is_atom(line) and outside_gap(line))))
    assert (chain.sequence, chain.breaks) == (SEQUENCE[:25] + SEQUENCE[28:], (25,))


@pytest.mark.parametrize("name", ["A", "long"])
def test_mmcif_of_atoms_alone_is_not_read_as_coil(name):
    structure = PDBParser(QUIET=True).get_structure("a", io.StringIO(CAPSID))
    writer = MMCIFIO()
    structure[0]["A"].id = name
    writer.set_structure(structure)
    writer.save("a.cif")
    chain = only("a.cif")
    whole = only(FIXTURES / "1A8O.pdb.gz")
    assert (chain.id, chain.sequence, chain.states) == (f"a:{name}", SEQUENCE, whole.states)


def test_a_trace_of_alpha_carbons_is_refused():
    with pytest.raises(DataError, match=r"a\.pdb: .*backbone"):
        load(write("a.pdb", lines(lambda line: is_atom(line) and line[12:16] == " CA ")))


@pytest.mark.parametrize(
    ("command", "package"),
    [
        (["info", FIXTURES / "1A8O.pdb.gz"], "dssp"),
        (["profile", EXAMPLES, "--db", "x", "-o", "a.h5"], "ncbi-blast+"),
    ],
)
def test_a_missing_program_gets_one_line(cli, monkeypatch, command, package):
    monkeypatch.setenv("PATH", "")
    assert f"apt install {package}" in cli(*command, status=1).err.splitlines()[-1]


@pytest.mark.parametrize(
    "change",
    [lambda line: f"{line[:21]} {line[22:]}", lambda line: f"{line[:66]}\n"],
    ids=["no id", "no element"],
)
def test_what_some_versions_of_mkdssp_refuse(change):
    chain = only(write("a.pdb", "".join(map(change, lines(is_atom).splitlines(keepends=True)))))
    assert (chain.sequence, chain.states) == (SEQUENCE, only(FIXTURES / "1A8O.pdb.gz").states)


def test_models_whose_ions_differ():
    assert contents(load(FIXTURES / "1LCD.cif.gz")) == contents(load(FIXTURES / "1LCD.pdb.gz"))


def test_chains_that_only_their_numbers_tell_apart():
    atoms = [f"{line[:21]} {line[22:66]}\n" for line in lines(is_atom).splitlines() if "HOH" not in line]
    moved = [f"{line[:30]}{float(line[30:38]) + 90:8.3f}{line[38:]}" for line in atoms]
    renamed = [line.replace("LYS ", "LYSH") for line in moved]
    data = load(write("a.pdb", "".join(atoms + renamed)))
    whole = only(FIXTURES / "1A8O.pdb.gz")
    assert [(c.id, c.sequence, c.states) for c in data] == [
        (f"a:{n}", SEQUENCE, whole.states) for n in (1, 2)
    ]


def test_a_residue_without_its_oxygen_is_masked():
    chain = only(write("a.pdb", lines(lambda line: is_atom(line) and line[13:26] != "O   GLU A 180")))
    assert chain.sequence == SEQUENCE and [at for at, state in enumerate(chain.states) if state == "?"] == [
        29
    ]


@pytest.mark.parametrize("scale", [1, 0.01])
@pytest.mark.parametrize("least", [70, 0.7])
def test_residues_of_low_confidence_are_masked(caplog, scale, least):
    atoms = lines(lambda line: is_atom(line) and "HOH" not in line).splitlines()
    write("a.pdb", "".join(f"{line[:60]}{scale * (int(line[22:26]) - 121):6.2f}\n" for line in atoms))
    assert only("a.pdb", min_plddt=least).states == "?" * 40 + only(FIXTURES / "1A8O.pdb.gz").states[40:]
    assert "--min-plddt" not in caplog.text
    assert only("a.pdb").states.count("?") == 40 and "masked below a pLDDT of 70" in caplog.text
    assert "?" not in only("a.pdb", min_plddt=0).states


def test_b_factors_of_an_experiment_are_no_confidence(caplog):
    assert "?" not in only(FIXTURES / "1A8O.cif.gz", min_plddt=70).states
    assert "does not apply" in caplog.text


def with_b_factors(value_of):
    atoms = lines(lambda line: is_atom(line) and "HOH" not in line).splitlines()
    return "".join(f"{line[:60]}{value_of(int(line[22:26]) - 151):6.2f}\n" for line in atoms)


def test_low_values_of_unknown_meaning_are_refused():
    write("a.pdb", with_b_factors(lambda place: 10 + place % 30))
    with pytest.raises(DataError, match="--min-plddt 0"):
        load("a.pdb")
    write("ranked_0.pdb", with_b_factors(lambda place: 30 if place < 35 else 90))
    assert only("ranked_0.pdb").states.count("?") == 35


def test_an_experiment_whose_method_is_in_a_loop_is_left_alone():
    structure = gemmi.read_structure(str(FIXTURES / "1A8O.cif.gz"))
    text = structure.make_mmcif_document().as_string()
    assert "loop_\n_exptl." in text
    assert only(write("a.cif", text), min_plddt=70).states == only(FIXTURES / "1A8O.cif.gz").states


@pytest.mark.parametrize(
    "names",
    [
        ["job_model.cif", "seed-1_sample-0/model.cif", "seed-1_sample-1/job_seed-1_sample-1_model.cif"],
        ["fold_job_model_0.cif", "fold_job_model_1.cif", "templates/fold_job_template_hit_0_chains_a.cif"],
        ["ranked_0.cif", "ranked_1.cif", "relaxed_model_1_pred_0.cif", "unrelaxed_model_1_pred_0.cif"],
    ],
)
def test_an_alphafold_job_gives_its_best_model_alone(names):
    for job in ("first", "second"):
        for name in names:
            write(f"results/{job}/{name.replace('job', job)}", (FIXTURES / "1A8O.cif.gz").read_bytes())
    data = load("results/first")
    assert data.ids == [f"{names[0].replace('job', 'first').removesuffix('.cif')}:A"]
    assert len(load("results").files) == 2


@pytest.mark.parametrize("mode", ["env", "pairgreedy-env", "env-nofilter", "paircomplete"])
def test_colabfolds_raw_alignments_are_passed_over(mode):
    write("out/job.a3m", f">101\n{SEQUENCE}\n>hit\n-{SEQUENCE[1:]}\n")
    write(f"out/job_{mode}/pair.a3m", f">101\n{SEQUENCE}\n>other\n--{SEQUENCE[2:]}\n")
    assert load("out").ids == ["job"]
