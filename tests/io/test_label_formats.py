"""Sequences, labels and predictions: each format's traps."""

import numpy as np
import pytest
from helpers import ALPHABETICAL, ORDER, chains_in, fasta, only, write
from samples import EIGHT, SAMPLES, SEQUENCE, THREE, cif_text, dssp_text

from ssp_encode import DataError, load


def eight_states(path):
    return [chain.states for chain in chains_in(load(path), 8)]


@pytest.mark.parametrize(
    ("kind", "name", "sequence", "states"),
    [
        ("fasta", "one", SEQUENCE, None),
        ("labels", "one", None, THREE),
        ("bare", "stem", None, THREE),
        ("three-line", "one", SEQUENCE, THREE),
        ("ss_dis", "1ABC:a", SEQUENCE, "?" + THREE[1:]),
        ("dssp", "stem:A", SEQUENCE, THREE),
        ("mmcif", "stem:E", SEQUENCE, THREE),
        ("all", "stem", SEQUENCE, "?" + THREE[1:]),
        ("concise", "stem", SEQUENCE, THREE),
        ("csv", "stem:1", SEQUENCE, "?" + THREE[1:]),
        ("ss2", "stem", SEQUENCE, THREE),
        ("horiz", "stem", SEQUENCE, THREE),
        ("jnet", "stem", None, THREE),
        ("jsonl", "one", SEQUENCE, THREE),
        ("probabilities", "stem", SEQUENCE, THREE),
    ],
)
def test_recognised_by_content(kind, name, sequence, states):
    chain = next(iter(load(write("stem.txt", SAMPLES[kind]))))
    assert (chain.id, chain.sequence, chain.states) == (name, sequence, states)


def test_fasta_keeps_odd_letters_and_drops_a_final_stop(caplog):
    chain = only(write("a", ";comment\n>sp|P1/2:A.x rest\nmkxbz\n\njuo*k*\n"))
    assert (chain.id, chain.sequence) == ("sp|P1/2:A.x", "MKXBZJUO*K")
    assert "7 residues outside the twenty" in caplog.text


def test_a_wrapped_his_tag_is_no_label_line():
    assert only(write("a", f">one\n{SEQUENCE * 6}\nHHHHHH\n")).sequence == SEQUENCE * 6 + "HHHHHH"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        (">a\n>b\nMKV\n", "x.fasta:1: the record has no residues"),
        (">a\nMKV\n>a\nMKW\n", "duplicate id"),
        (">a\nMKV1AWRDYKV\n", "'1' at position 4"),
        (">a\n 1 mkvlawdryk qpstnefghi\n21 acdlv\n", "'1' at position 1"),
        (">a\nMK-VAWDRY\n>b\nMKVDW\n", "alignment"),
        (">a\nCCHHHHHHHQCCCCEEEEECC\n", "unknown state 'Q'"),
        (f">a\n{SEQUENCE}\n{THREE}\n>b\n{SEQUENCE}\n{THREE}\n>c\n{SEQUENCE}\n", "a line of labels"),
        (f">a\n{SEQUENCE * 2}\n{THREE * 2}C\n", "20 residues but 21 labels"),
        (SAMPLES["ss_dis"].replace("BS \n", "BS\n"), "trailing blanks may have been removed"),
        (dssp_text([]), "no residue rows"),
        (SAMPLES["concise"].replace("dssp:", "dssp:-"), "10 residues but dssp .* 11 labels"),
        (SAMPLES["csv"].replace("1.0 1.0 1.0", "...", 1), "printed array"),
        (SAMPLES["csv"].replace(THREE, THREE[1:]), "10 residues, but dssp3 has 9"),
        (SAMPLES["ss2"].replace("   4 L", "   5 L"), "row 5 follows row 3"),
        (SAMPLES["horiz"].replace("6789", "678"), "Conf has 9"),
        (SAMPLES["jnet"].replace("9,", "", 1), "JNETCONF has 9"),
        (">a\nGSGSGSGSPLE\n", "--role"),
        (SAMPLES["mmcif"].replace("summary.label_seq_id", "summary.other"), "summary lacks one of"),
    ],
)
def test_refused(text, cause):
    with pytest.raises(DataError, match=cause):
        load(write("x.fasta", text))


def test_a_role_settles_a_doubt():
    path = write("x.fasta", ">a\nGSGSGSGSPLE\n")
    assert only(path, roles={"x.fasta": "sequences"}).sequence == "GSGSGSGSPLE"
    assert only(path, roles={"*.fasta": "labels"}).states == "HCHCHCHCCCE"


@pytest.mark.parametrize("coil", "CL-_ ")
def test_every_spelling_of_coil(coil):
    assert only(write("a", fasta({"a": THREE.replace("C", coil)}))).states == THREE


def test_s_is_decided_over_the_whole_set(caplog):
    strands = write("a", fasta({"a": "CCSSSSCCHHHHCC", "b": "CCCSSSSCCC"}))
    assert load(strands)["b"].states == "CCCEEEECCC"
    assert "S is read as strand" in caplog.text
    assert load(strands, s_means="bend")["b"].states == "C" * 10
    assert load(write("b", fasta({"a": "CCEEEESCHHHHCC", "b": "CCCSSSSCCC"})))["b"].states == "C" * 10


@pytest.mark.parametrize(
    ("rule", "states"),
    [("HGI/EB", "HHHEECCCC"), ("HG/EB", "HHCEECCCC"), ("H/EB", "HCCEECCCC"), ("H/E", "HCCECCCCC")],
)
def test_reductions(rule, states):
    assert only(write("a", ">a\nMKVLAWDRY\nHGIEBTSPC\n"), reduction=rule).states == states


def test_ss_txt_keeps_whole_lines_of_blanks(caplog):
    labels = " " * 75 + "\n" + "HHHH "
    chain = only(write("a", f">1ABC:A:sequence\n{'M' * 75}\nKVLAW\n>1ABC:A:secstr\n{labels}\n"))
    assert chain.states == "C" * 75 + "HHHHC"
    assert "cannot tell unresolved residues from coil" in caplog.text


def test_dssp_breaks_chains_disulphides_and_insertion_codes():
    rows = [
        ("1 ", "A", "M", " "),
        ("1A", "A", "a", "H"),
        "!",
        ("9 ", "A", "X", "E"),
        "!*",
        ("1 ", "b", "K", "P"),
    ]
    path = write("1abc.dssp", dssp_text(rows))
    assert [(c.id, c.sequence, c.states, c.breaks) for c in load(path)] == [
        ("1abc:A", "MCX", "CHE", (2,)),
        ("1abc:b", "K", "C", ()),
    ]
    assert only(path, chain="b").sequence == "K"
    with pytest.raises(DataError, match="no chain Z; the file has A, b"):
        load(path, chain="Z")


def test_mmcif_summary_tells_bridges_from_strands():
    assert eight_states(write("a", SAMPLES["mmcif"])) == [EIGHT]


def test_mmcif_range_written_as_pairs(cli):
    pairs = "_struct_conf_type.id STRN\n_struct_conf_type.criteria DSSP\n#\n_struct_conf.conf_type_id STRN\n"
    pairs += (
        "_struct_conf.beg_label_asym_id A\n_struct_conf.beg_label_seq_id 3\n_struct_conf.end_label_seq_id 5\n"
    )
    assert eight_states(write("a.cif", cif_text(pairs))) == ["CCEEECCCCC"]
    assert "B reads as E" in cli("info", "a.cif", "--states", 8).err


def test_barton_rows_of_another_length_give_a_one_hot_profile(caplog):
    chain = only(write("a.all", SAMPLES["all"].replace("K,F,", "K,")))
    assert chain.tracks["freq"].tolist() == np.eye(20)[[ORDER.index(a) for a in SEQUENCE]].tolist()
    assert "one-hot profile" in caplog.text


def test_csv_with_blanks_lists_and_an_evaluation_mask():
    row = 'M K V W, C H H E, C G H B, "[0.0, 1.0, 1.0, 1.0]", "[1.0, 1.0, 0.0, 1.0]"\n'
    data = load(write("t.csv", "input, dssp3, dssp8, disorder, cb513_mask\n" + row * 2))
    assert [(chain.id, chain.sequence, chain.states) for chain in data] == [
        (f"t:{n}", "MKVW", "?H?E") for n in (1, 2)
    ]


def flip(mask_ids="abc"):
    sets = {
        "a SET=train VALIDATION=False": THREE,
        "b SET=train VALIDATION=True": THREE,
        "c SET=test VALIDATION=False": THREE,
    }
    write("flip/sequences.fasta", fasta(dict.fromkeys("abc", SEQUENCE)))
    write("flip/sampled.fasta", fasta(sets))
    write("flip/mask.fasta", fasta(dict.fromkeys(mask_ids, "0111111111")))
    return "flip"


def test_flip():
    assert [(c.split, c.states) for c in load(flip())] == [
        (s, "?" + THREE[1:]) for s in ("train", "validation", "test")
    ]
    assert load("flip", subset=["train", "test"]).ids == ["a", "c"]
    with pytest.raises(DataError, match=r"c is missing from .*mask\.fasta"):
        load(flip("ab"))


def test_biotrainer_attributes():
    chain = only(write("a", f">a TARGET={THREE} MASK=1111111110 SET=val\n{SEQUENCE}\n"))
    assert (chain.states, chain.split) == (THREE[:-1] + "?", "validation")


def test_cullpdb():
    array = np.zeros((1, 700, 57), np.float32)
    array[0, 3:, [21, 30, 56]] = 1
    array[0, :3, 33:56] = 0.5
    for at, (residue, state) in enumerate(zip("EDX", "LBG", strict=True)):
        array[0, at, ["ACEDGFIHKMLNQPSRTWVYX".index(residue), 22 + "LBEGIHST".index(state)]] = 1
    array[0, 0, 35 + "ACDEFGHIKLMNPQRSTVWXY".index("Y")] = 1 / (1 + np.exp(-3))
    np.save("cull.npy", array.reshape(1, -1))
    chain = only("cull.npy")
    assert (chain.id, chain.sequence, chain.states) == ("cull:1", "EDX", "CEH")
    assert chain.tracks["pssm"][0] == pytest.approx(3 * np.eye(20)[ORDER.index("Y")], abs=1e-5)
    np.save("other.npy", np.zeros((2, 5)))
    with pytest.raises(DataError, match="is not CullPDB's"):
        load("other.npy")


def test_netsurfp():
    array = np.zeros((1, 6, 68), np.float32)
    array[0, :4, 50:53] = 1
    array[0, [0, 1], [51, 52]] = 0
    array[0, [0, 1, 2], [ALPHABETICAL.index(a) for a in "MKC"]] = 1
    array[0, :4, 20 + ALPHABETICAL.index("D")] = 1
    array[0, range(4), [57 + "GHIBESTC".index(state) for state in "CCBG"]] = 1
    np.savez("n.npz", pdbids=np.array(["1abc-A"]), data=array)
    chain = only("n.npz")
    assert (chain.id, chain.sequence, chain.states) == ("1abc-A", "MKCX", "??EH")
    assert chain.tracks["freq"].argmax(axis=1).tolist() == [ORDER.index("D")] * 4


def test_nothing_is_unpickled():
    np.savez("n.npz", pdbids=np.array([{"a": 1}], object), data=np.zeros((1, 6, 68)))
    with pytest.raises(DataError, match="pickled data is never loaded"):
        load("n.npz")
