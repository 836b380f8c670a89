"""The siblings of the cases: longer, joined, mixed and saved again."""

import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from helpers import EXAMPLES, FIXTURES, ORDER, contents, fasta, need, only, pssm_text, write

from ssp_encode import DataError, load, read_table, score

CASES = FIXTURES / "cases"
FIRST = "MKVLAEDLRKWFGNTVTIEG"
SECOND = "GSYTLKVEPNGDWAQRMIEALS"
STATES = "CCHHHHHHHHHCCCEEEECC"


def test_each_chain_of_a_complex_gets_the_profile_of_its_own_rows():
    rows = ["-KILAEDMRKWFGNTVTIEG", "-KILAEDMRKWFGNTVTIEG", "MKVLSEDLRKWFGNTVTIE-"]
    alone = only(write("a.a3m", fasta({"q": FIRST, **{f"h{n}": row for n, row in enumerate(rows)}})))
    data = load(CASES / "a3m-colabfold-complex/pair.a3m")
    assert data.ids == ["pair:A", "pair:B"]
    np.testing.assert_array_equal(data["pair:A"].tracks["freq"], alone.tracks["freq"])


def test_a_zipped_result_folder_with_copies_of_a_chain():
    need("mkdssp")
    model = (CASES / "pdb-bare-ter/model.pdb").read_text()
    first_chain = model[: model.index("TER")]
    copy = "".join(
        f"{line[:21]}C{line[22:30]}{float(line[30:38]) + 90:8.3f}{line[38:]}\n"
        for line in first_chain.splitlines()
    )
    alignment = "#13,15\t2,1\n>101\t102\nGDANILKCLRYRLYISTSQRDDFLNTVV\n"
    with zipfile.ZipFile("job.result.zip", "w") as archive:
        archive.writestr("job/job.a3m", alignment)
        archive.writestr("job/job_env/uniref.a3m", ">101\nGDANILKCLRYRL\n>hit\nGDANILKCLRYRA\n")
        archive.writestr("job/job_scores_rank_001_alphafold2_model_2_seed_000.json", '{"plddt": [1]}')
        for kind, rank in (("unrelaxed", 1), ("relaxed", 1), ("unrelaxed", 2)):
            atoms = model.replace("END\n", copy) if kind == "relaxed" else first_chain
            archive.writestr(f"job/job_{kind}_rank_00{rank}_alphafold2_model_2_seed_000.pdb", atoms)
    data = load("job.result.zip")
    assert data.ids == ["job:A", "job:B", "job:C"]
    assert all(chain.states and "pssm" in chain.tracks for chain in data)


def test_identical_chains_share_a_profile():
    data = load(write("s", fasta({"a": FIRST, "b": FIRST, "c": SECOND})), write("x.pssm", pssm_text(FIRST)))
    assert ["pssm" in chain.tracks for chain in data] == [True, True, False]


def test_three_and_eight_states_are_scored_apart():
    rows = "".join(f"p,{residue},{n},C,H\n" for n, residue in enumerate("MKVL", 1))
    write("n.csv", "id,seq,n,q3,q8\n" + rows)
    truth = write("t", ">p\nMKVL\nHGGH\n")
    assert score("n.csv", truth).to_dict()["q3"] == 0
    assert score("n.csv", truth, states=8).to_dict()["q8"] == 0.5


def test_netsurfp_saved_from_r():
    clean = CASES / "netsurfp2-csv/results.csv"
    table = pd.read_csv(clean).rename(columns=lambda name: name.replace("[", ".").replace("]", "."))
    table.index += 1
    table.to_csv("r.csv", quoting=2)
    assert contents(load("r.csv")) == contents(load(clean))
    table.loc[3, "q3"] = "NA"
    table.to_csv("r.csv")
    with pytest.raises(DataError, match=r"r\.csv:4: 'NA' in the column q3 is no state"):
        load("r.csv")
    table.sort_values("seq").to_csv("r.csv")
    with pytest.raises(DataError, match="missing, repeated or sorted"):
        load("r.csv")


def test_nameless_predictions_of_twins_go_to_each():
    one = "# PSIPRED VFORMAT\n\n" + "".join(f"{n} {a} H 0.1 0.8 0.1\n" for n, a in enumerate("MKV", 1))
    truth = write("t", ">a\nMKV\nHHH\n>b\nMKV\nHCC\n")
    assert score(write("all.ss2", 2 * one), truth).to_dict()["q3"] == pytest.approx(4 / 6)


@pytest.mark.parametrize(
    "text",
    [
        f"sequence,ss3\n{FIRST},NUMBERS\n".replace("NUMBERS", " ".join(str("ECH".index(s)) for s in STATES)),
        json.dumps({"sequence": FIRST, "label": ["ECH".index(s) for s in STATES]}),
        f">a\n{FIRST}\n{STATES.translate(str.maketrans('ECH', '012'))}\n",
        f">a\n{STATES.translate(str.maketrans('ECH', '012'))}\n",
    ],
)
def test_numbered_labels_need_their_order(text):
    assert only(write("a", text), label_order="E,C,H").states == STATES
    with pytest.raises(DataError, match="--label-order"):
        load("a")
    with pytest.raises(DataError, match="beyond the order"):
        load("a", label_order="EC")


def test_an_unknown_split_word_is_refused():
    rows = "".join(f"{FIRST},{STATES},{name}\n" for name in ("Train set", "casp12", "test_hard", "excluded"))
    table = write("a.csv", f"seq,ss3,split\n{rows}")
    with pytest.raises(DataError, match=r"a\.csv:5: the set 'excluded' is unknown"):
        load(table)
    assert [chain.split for chain in load(table, skip_bad=True)] == ["train", "test", "test"]


@pytest.mark.parametrize(
    "line",
    [
        "SSSSOOOMMMMMMMMMMIII",
        "iiiiiHHHHHHHHHHooooo",
        "I" * 20,
        "DDDDDDOOOOOOOOOOOODD",
        "BBEEBBMMEEBBEEBBEEEE",
    ],
)
@pytest.mark.parametrize("others", [0, 5])
def test_other_annotations_never_join_a_sequence(line, others):
    wrapped = "".join(f">s{n}\n{SECOND[:15]}\n{SECOND[15:]}\n" for n in range(others))
    with pytest.raises(DataError, match=r"topology|labels and no sequence"):
        load(write("a", f"{wrapped}>a\n{FIRST}\n{line}\n"))


def test_topology_as_tmbed_publishes_it(benchmark):
    for name in ("beta.fasta", "cv_00.pred"):
        with pytest.raises(DataError, match="topology"):
            load(benchmark / "targets/tmbed" / name)


def test_wrapped_three_line_records():
    chain = only(write("a", f">a\n{FIRST[:12]}\n{FIRST[12:]}\n{STATES[:12]}\n{STATES[12:]}\n"))
    assert (chain.sequence, chain.states) == (FIRST, STATES)


@pytest.mark.parametrize(
    ("labels", "states"),
    [("  LHHL", "??CHHC"), ("LHHL  ", "CHHC??"), ("LLHHLL ", "CCHHCC"), ("L L H H L L", "CCHHCC")],
)
def test_blanks_beside_l(labels, states):
    write("s", ">a\nMKVLAE\n")
    assert only("s", write("l", f">a\n{labels}\n")).states == states


def test_a_blank_beside_c_is_refused():
    with pytest.raises(DataError, match="blanks beside a letter for coil"):
        load(write("a", ">a\nMKVLAE\nCH  HC\n"))


def test_s_as_strand_among_eight_states_is_refused():
    with pytest.raises(DataError, match="S seems to mean strand here"):
        load(write("a", fasta({"a": "CCHHHGGGTTSEEEC", "b": "CCSSSSSCCSSSSCC"})))


def test_files_of_one_name_keep_their_folders_in_their_ids():
    assert load(CASES / "csv-same-name").ids == ["test/data:1", "train/data:1", "train/data:2"]


def test_an_archive_beside_its_own_contents_is_passed_over():
    shutil.make_archive("d/again", "zip", shutil.copytree(EXAMPLES / "pssm", "d/pssm"))
    assert load("d").info()["ignored"][0]["reason"].startswith("an archive among other data")
    shutil.rmtree("d/pssm")
    assert contents(load("d")) == contents(load(EXAMPLES / "pssm"))
    with pytest.raises(DataError, match="damaged or truncated"):
        load(write("cut.zip", Path("d/again.zip").read_bytes()[:-50]))


def test_workbooks():
    table = pd.read_csv(EXAMPLES / "composition.csv")
    with pd.ExcelWriter("book.xlsx") as book:
        pd.DataFrame({"Read me": ["Amino-acid composition"]}).to_excel(book, sheet_name="About", index=False)
        table.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
        pd.DataFrame({"aa": list(ORDER), "x": np.arange(20) / 8}).to_excel(
            book, sheet_name="Scale", index=False
        )
    read = read_table("book.xlsx", "class")
    np.testing.assert_array_equal(read.features, table[list(ORDER)])
    assert read.labels.tolist() == table["class"].tolist()
    assert only(write("s", ">s\nAV\n"), tracks={"p": "book.xlsx"}).tracks["p"].tolist() == [[0], [19 / 8]]


def test_a_workbook_with_a_far_cell_is_refused():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1000000"] = "class"
    book.save("far.xlsx")
    with pytest.raises(DataError, match="above the limit"):
        read_table("far.xlsx", "class")


def test_a_slash_in_a_header_makes_a_folder():
    np.save(write("emb/a/1-3 a peptide.npy", ""), np.ones((3, 2)))
    assert only(write("s", ">a/1-3 a peptide\nMKV\n"), tracks={"e": "emb"}).tracks["e"].shape == (3, 2)
