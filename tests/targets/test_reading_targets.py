"""Binary, many-class and real labels in every layout, in stores, and when they are bad."""

import gzip
import json
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from Bio.PDB import DSSP, PDBParser
from helpers import FIXTURES, contents, need, only, write
from samples import SAMPLES

from ssp_encode import Chain, DataError, Dataset, UsageError, load, save, train
from ssp_encode.dataset.target import secondary_structure

SEQUENCE = "MKVLAWDRYN"
LABELS = {
    "binary": ["0", "0", "1", "1", "?", "0", "1", "0", "0", "0"],
    "classes": ["H", "h", "h", "1", "?", "2", "2", "S", "S", "S"],
    "real": ["1.5", "-2", "0.25", "3", "?", "1e-3", "7", "7", "0", "12.5"],
}
LAYOUTS = {
    "three-line": lambda line, _: f">a x\r\n{SEQUENCE}\r\n{line}\r\n",
    "label file": lambda line, _: f">a\n{line}\n",
    "biotrainer": lambda line, _: f">a SET=val TARGET={line.replace('?', '0')} MASK=1111011111\n{SEQUENCE}\n",
    "table": lambda _, rows: "id,position,residue,target\n" + "".join(f"a,{n},{a},{v}\n" for n, a, v in rows),
    "spreadsheet": lambda _, rows: (
        "My labels\n\nTarget;ID;Position\n"
        + "".join(f"{v.replace('.', ',').strip('?')};a;{n}\n" for n, _, v in rows[::-1])
    ),
    "from zero, with a gap": lambda _, rows: (
        "id\tpos\taa\tlabel\n" + "".join(f"a\t{n - 1}\t{a}\t{v}\n" for n, a, v in rows if v != "?")
    ),
    "chains": lambda line, _: f"id,sequence,label\na,{SEQUENCE},{line}\n",
    "json": lambda line, _: json.dumps({"id": "a", "sequence": SEQUENCE, "target": line}),
}


def shown(labels):
    return labels if isinstance(labels, str | None) else [None if np.isnan(v) else v for v in labels]


def expected(kind):
    return [None if v == "?" else float(v) for v in LABELS[kind]] if kind == "real" else "".join(LABELS[kind])


def written(kind, layout):
    rows = [(n, *pair) for n, pair in enumerate(zip(SEQUENCE, LABELS[kind], strict=True), 1)]
    return write("labels", LAYOUTS[layout]((";" if kind == "real" else "").join(LABELS[kind]), rows))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout(kind, layout):
    chain = only(write("s", f">a\n{SEQUENCE}\n"), written(kind, layout), target=kind)
    assert (chain.sequence, shown(chain.target), chain.states) == (SEQUENCE, expected(kind), None)


@pytest.mark.parametrize("layout", ["three-line", "label file", "biotrainer", "table", "json"])
def test_the_kind_is_never_guessed(cli, kind, layout):
    message = cli("rank", write("s", f">a\n{SEQUENCE}\n"), written(kind, layout), status=1).err
    assert "--target" in message and kind in message.rpartition("--target")[2]


def test_flips_three_files():
    write("d/sequences.fasta", f">a\n{SEQUENCE}\n")
    write("d/sampled.fasta", ">a SET=test VALIDATION=False\n0011001000\n")
    write("d/mask.fasta", ">a\n1111011111\n")
    chain = only("d", target="binary")
    assert (chain.target, chain.split) == (expected("binary"), "test")
    Path("d/mask.fasta").rename("d/other.fasta")
    with pytest.raises(DataError, match="--role FILE=mask"):
        load("d", target="binary")


def test_arrays_and_named_classes():
    write("s", f">a\n{SEQUENCE[:3]}\n")
    assert only("s", target="binary", labels={"a": np.array([True, False, True])}).target == "101"
    assert only("s", target="binary", labels={"a": np.array([1, np.nan, 0])}).target == "1?0"
    assert only("s", target="binary", labels={"a": "D-U"}, classes="1=D,0=-", unknown="U").target == "10?"
    words = {"a": ["helix", "loop", "turn"]}
    assert (
        only("s", target="classes", labels=words, classes={"H": "helix", "C": ["loop", "turn"]}).target
        == "HCC"
    )


@pytest.mark.parametrize(
    ("kind", "line", "cause"),
    [
        ("binary", "0011D01000", "'D' at position 5 is neither 0 nor 1"),
        ("binary", "001100100", "10 residues but 9 labels"),
        ("real", "1;2;x;4;5;6;7;8;9;10", "'x' at position 3 is no number"),
        ("real", "1;2;inf;4;5;6;7;8;9;10", "above the limit"),
        ("classes", "1.5;2;3;4;5;6;7;8;9;1", "--target real"),
    ],
)
def test_bad_labels_name_the_chain_and_the_cause(kind, line, cause):
    with pytest.raises(DataError, match=f"bad: .*{cause}"):
        load(write("a", f">bad\n{SEQUENCE}\n{line}\n"), target=kind)


def test_targets_that_cannot_be_learnt():
    write("s", f">a\n{SEQUENCE * 4}\n")
    with pytest.raises(DataError, match=r"only one class occurs.*\(a\) is 1"):
        train(load("s", target="binary", labels={"a": "1" * 40}), "psoh", 1)
    with pytest.raises(DataError, match=r"constant.*\(a\) has 2\.5"):
        train(load("s", target="real", labels={"a": [2.5] * 40}), "psoh", 1)
    with pytest.raises(DataError, match=r"chain a: .* limit of 32 classes"):
        load("s", target="classes", labels={"a": "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMN"})


def test_a_store_holds_several_targets_beside_secondary_structure(cli, small, small_store, labels):
    save(small, "a.h5")
    for kind in labels:
        save(load("a.h5", target=f"my_{kind}={kind}", labels=labels[kind]), "a.h5")
    assert contents(load("a.h5")) == contents(small)
    for kind in labels:
        stored = {chain.id: shown(chain.target) for chain in load("a.h5", target=f"my_{kind}")}
        assert stored == {name: shown(values) for name, values in labels[kind].items()}
    with h5py.File("a.h5") as file:
        assert file.attrs["version"] == 3
        assert file["targets/my_binary/values"][()].tobytes().decode() == "".join(labels["binary"].values())
    assert "would replace the target my_classes" in (
        cli("import", "a.h5", "--target", "my_classes", "--classes", "a=aA", "-o", "a.h5", status=1).err
    )
    with pytest.raises(DataError, match="it holds my_binary"):
        load("a.h5", target="absent")
    with pytest.raises(UsageError, match="is real, not binary"):
        load("a.h5", target="my_real=binary")


def test_a_store_of_version_1_takes_a_target_and_one_of_version_2_opens():
    old = load(FIXTURES / "store_v1.h5")
    labels = {chain.id: "1".ljust(len(chain.sequence), "0") for chain in old if chain.sequence}
    save(load(FIXTURES / "store_v1.h5", target="binary", labels=labels), "new.h5")
    assert contents(load("new.h5")) == contents(old)
    for kind in LABELS:
        assert shown(load(FIXTURES / "store_v2.h5", target=f"my_{kind}")["a"].target) == expected(kind)


@pytest.mark.parametrize("layout", ["jsonl", "csv", "three-line", "npz"])
def test_exports_read_back(cli, data, kind, layout):
    save(data, "a.h5")
    cli("export", "a.h5", "--target", "mine", "--format", layout, "-o", "out")
    back = load("out", target="mine" if layout == "npz" else kind)
    assert [shown(chain.target) for chain in back] == [shown(chain.target) for chain in data]


def test_rsa_equals_biopythons():
    need("mkdssp")
    write("a.pdb", gzip.decompress((FIXTURES / "1A8O.pdb.gz").read_bytes()).replace(b"MSE", b"MET"))
    subprocess.run(["mkdssp", "--output-format=dssp", "a.pdb", "a.dssp"], check=True, capture_output=True)
    model = PDBParser(QUIET=True).get_structure("a", "a.pdb")[0]
    theirs = [row[3] for row in DSSP(model, "a.dssp", acc_array="Wilke", file_type="DSSP")]
    np.testing.assert_allclose(only("a.dssp", target="rsa").target, theirs)
    np.testing.assert_allclose(only(FIXTURES / "1A8O.cif.gz", target="rsa").target, theirs, atol=0.011)


@pytest.mark.parametrize("sample", ["ss_dis", "csv"])
def test_unresolved_residues_are_disorder(sample):
    assert next(iter(load(write("a", SAMPLES[sample]), target="disorder"))).target == "1000000000"
    with pytest.raises(DataError, match="files that mark unresolved residues"):
        load(write("b", SAMPLES["three-line"]), target="disorder")


def test_every_target_of_a_store_is_read_without_choosing_it():
    save([Chain("a", SEQUENCE, "CCHHHHCEEC"), Chain("b", "MKV", "CEC")], "all.h5")
    save(load("all.h5", target="site=binary", labels={"a": "0011?01000"}), "all.h5")
    save(load("all.h5", target="area=real", labels={"b": [0.5, 2.0, 3.5]}), "all.h5")

    data = load("all.h5", target="area")
    site, area = data.targets["site"], data.targets["area"]
    assert data.labels(site).tolist() == [0, 0, 1, 1, -1, 0, 1, 0, 0, 0, -1, -1, -1]
    assert shown(data.labels(area)) == [None] * 10 + [0.5, 2.0, 3.5]
    assert data.counts(site).tolist() == [[6, 3], [0, 0]]
    assert data.counts(area).tolist() == [[0], [3]]
    assert data.select(slice(1, 2)).counts(site).tolist() == [[0, 0]]
    assert data.counts(secondary_structure(3)).tolist() == [[4, 2, 4], [0, 1, 2]]
    assert [chain.target for chain in data.each(target=site)] == ["0011?01000", None]


def test_a_store_with_one_target_needs_no_option(cli):
    write("a.txt", ">a\nMKVLAEDLRKW\n00110000100\n")
    cli("import", "a.txt", "--target", "site=binary", "-o", "one.h5")
    assert cli("info", "one.h5", "--json").json["states"] == {"0": 8, "1": 3}
    cli("import", "one.h5", "a.txt", "--target", "other=binary", "-o", "two.h5")
    cli("import", "one.h5", write("b.txt", ">a\nMKVLAEDLRKW\nCCHHHHHHHCC\n"), "-o", "both.h5")
    for store in ("two.h5", "both.h5"):
        assert cli("info", store, "--json").json["target"] == cli("info", "demo", "--json").json["target"]


def listed_labels(*lines, **options):
    """Read label files of three residues each, and return their labels."""
    sequences = {str(number): "MKV" for number in range(len(lines))}
    path = write("labels", "".join(f">{number}\n{line}\n" for number, line in enumerate(lines)))
    return [shown(chain.target) for chain in load(sequences, path, **options)]


@pytest.mark.parametrize(
    ("classes", "lines", "read_as"),
    [
        ("M=membrane|helix", ["membrane;i;o", "helix;i;i"], ["Mio", "Mii"]),
        ("M=helix", ["i;o;e"], ["ioe"]),
        ("C=ctsl", ["c;t;s", "l;h;h"], ["CCC", "Chh"]),
        ("S=SP", ["P;P;O", "SP;SP;O"], ["PPO", "SSO"]),
        ("S=SP", ["P;P;O", "S;S;O"], ["SSO", "SSO"]),
        ("H=Hh,h=loop", ["H;h;loop"], ["HHh"]),
    ],
)
def test_a_word_does_not_rename_its_letters(classes, lines, read_as):
    assert listed_labels(*lines, target="classes", classes=classes) == read_as


@pytest.mark.parametrize(
    "line",
    [
        "False;True;FALSE",
        "no;Yes;no",
        "-1;1;-1",
        "-1.0 +1 −1",
        "0\t1\t0",
        "0E+00;1.0e+00;0,0",
        "[np.int64(0), np.int64(1), 0]",
    ],
)
def test_the_usual_spellings_of_binary_labels(line):
    assert listed_labels(line, target="binary") == ["010"]


def test_whole_numbers_between_tabs_stay_whole():
    assert listed_labels("12\t7\t100", target="real") == [[12, 7, 100]]


def test_minus_one_beside_zero_is_not_taken_for_a_class():
    lines = ("0;1;0", "-1;-1;-1")
    with pytest.raises(DataError, match="give --unknown -1"):
        listed_labels(*lines, target="binary")
    assert listed_labels(*lines, target="binary", unknown=-1) == ["010", None]
    with pytest.raises(DataError, match=r"chain b: .*--unknown -1"):
        chains = [Chain("a", "MK", target=[0, 1]), Chain("b", "MK", target=[-1, -1])]
        Dataset.from_chains(chains, "binary")


@pytest.mark.parametrize("kind", ["binary", "classes"])
@pytest.mark.parametrize(
    ("labels", "advice"),
    [([12, 45, 46], "--column sites="), ([0, 1, -2], "--unknown -2"), ([0, 999, 1], "--unknown 999")],
)
def test_no_class_is_advised_for_a_position_or_a_missing_label(kind, labels, advice):
    with pytest.raises(DataError, match=advice) as refusal:
        load({"a": "MKV"}, labels={"a": labels}, target=kind)
    assert "--classes" not in str(refusal.value)


def test_no_class_is_advised_for_a_residue():
    with pytest.raises(DataError, match="'M' at position 1 is a residue, and no label"):
        load({"a": SEQUENCE}, labels={"a": SEQUENCE}, target="binary")


def test_capitals_are_labels_if_the_user_says_so():
    write("e.fasta", ">a\nmkVLawdrYn\n")
    with pytest.raises(DataError, match=r"--role e\.fasta=capitals"):
        load("e.fasta", target="binary")
    chain = only("e.fasta", target="binary", roles={"e.fasta": "capitals"})
    assert (chain.sequence, chain.target) == (SEQUENCE, "0011000010")


def test_one_of_several_lines_of_labels():
    write("a", f">a\n{SEQUENCE}\n0011000010\n1000000000\n0000000001\n")
    assert only("a", target="binary", columns={"label": 3}).target == "1000000000"


@pytest.mark.parametrize(
    ("name", "line", "cause"),
    [
        ("labels", "--11------", "only one class occurs.* add 0=- to --classes"),
        ("labels", "0000000000", "only one class occurs.* is 0"),
        ("labels", "??????????", "no residue has a label.* masked or mean no label"),
        ("resolved_sites", "0011000010", "no residue has a label.* --role resolved_sites=labels"),
    ],
)
def test_a_target_without_two_classes_is_refused_with_its_cause(name, line, cause):
    with pytest.raises(DataError, match=cause):
        load({"a": SEQUENCE}, write(name, f">a\n{line}\n"), target="binary")


@pytest.mark.parametrize(("damaged", "is_advised"), [(2, True), (8, False)])
def test_skipping_is_advised_only_for_a_few_chains(damaged, is_advised):
    def records(prefix, bad):
        return "".join(f">{prefix}{n}\n{SEQUENCE}\n001100001{'D' if n < bad else '0'}\n" for n in range(12))

    with pytest.raises(DataError, match=f"b{damaged - 1}: .* give --unknown D") as refusal:
        load(write("a", records("a", 0)), write("b", records("b", damaged)), target="binary")
    assert ("--skip-bad" in str(refusal.value)) is is_advised


def test_flips_labels_may_lack_some_chains_but_not_their_end(caplog):
    names = [f"s{number}" for number in range(100)]
    write("sequences.fasta", "".join(f">{name}\n{SEQUENCE}\n" for name in names))
    records = [
        f">{name} SET=train VALIDATION=False\n0011000010\n" for name in names if name not in ("s7", "s40")
    ]
    data = load("sequences.fasta", write("sampled.fasta", "".join(records)), target="binary")
    assert [chain.id for chain in data if chain.target is None] == ["s7", "s40"]
    assert "2 chains that sampled.fasta lacks" in caplog.text
    for cut_short in (records[:90], records[::-1][:70]):
        with pytest.raises(DataError, match="seems to be cut short"):
            load("sequences.fasta", write("sampled.fasta", "".join(cut_short)), target="binary")
