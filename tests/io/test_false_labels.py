"""What is no label is not taken for one."""

import hashlib

import h5py
import numpy as np
import pytest
from helpers import fasta, only, write

import ssp_encode
from ssp_encode import DataError, load

SEQUENCE = "MKVLAEDLRKWFGNTVTIEG"


@pytest.fixture
def project(small):
    """Twelve chains are predicted to be all coil, and half of them have observed labels."""
    chains = list(small)[:12]
    write("project/sequences.fasta", fasta({f"p{n}": chain.sequence for n, chain in enumerate(chains)}))
    write("project/labels.fasta", fasta({f"p{n}": chain.states for n, chain in enumerate(chains[:6])}))
    for number, chain in enumerate(chains):
        rows = (f"{at:4d} {letter} C   1.000  0.000  0.000\n" for at, letter in enumerate(chain.sequence, 1))
        write(f"project/psipred/p{number}.ss2", "# PSIPRED VFORMAT\n\n" + "".join(rows))
    observed = "".join(chain.states for chain in chains[:6])
    return observed.count("C") / len(observed)


def test_predictions_are_not_scored_against_themselves(cli, project):
    cli("import", "project", "-o", "project.h5")
    for truth in ("project", "project.h5"):
        result = cli("score", "project/psipred", "--truth", truth, "--json").json
        assert (result["chains"], result["q3"]) == (6, pytest.approx(project))


def test_a_store_remembers_that_predictions_were_taken_for_labels(cli, project):
    cli("import", "project", "--predictions-as-labels", "-o", "project.h5")
    result = cli("score", "project/psipred", "--truth", "project.h5", "--json").json
    assert result["chains"] == 12 and "another program's predictions" in result["notes"][0]


@pytest.mark.parametrize("copy", [["import"], ["export"], ["export", "--format", "npz"]])
def test_predictions_alone_can_be_converted_and_never_become_labels(cli, project, copy):
    cli(*copy, "project/psipred", "-o", "copy")
    assert set(load("copy")["p0"].states) == {"C"}
    for study in (
        ["rank"],
        ["encode", "--encoder", "psoh@1", "-o", "x.h5"],
        ["score", "project/psipred", "--truth"],
    ):
        assert "--predictions-as-labels" in cli(*study, "copy", status=1).err
    assert (
        cli("score", "project/psipred", "--truth", "copy", "--predictions-as-labels", "--json").json["q3"]
        == 1
    )
    assert load("copy", "project/labels.fasta").info()["labelled_chains"] == 6


def test_a_predicted_target_is_no_label_either():
    write("s.fasta", fasta({"a": SEQUENCE, "b": SEQUENCE[::-1]}))
    write("a.txt", f">a\n{SEQUENCE}\n{'01' * 10}\n")
    write("b.caid", ">b\n" + "".join(f"{at}\t{aa}\t0.9\t1\n" for at, aa in enumerate(SEQUENCE[::-1], 1)))
    assert [chain.target for chain in load("s.fasta", "a.txt", "b.caid", target="binary")] == [
        "01" * 10,
        None,
    ]


@pytest.mark.parametrize("sentinels", [[999, 999], [999.9, 1.5], [-999, 999], [1e6, 1e6]])
def test_a_far_value_is_refused_until_it_is_declared(sentinels):
    write("s", f">a\n{SEQUENCE}\n")
    options = {"target": "real", "labels": {"a": [*np.linspace(-5, 16, 18), *sentinels]}}
    with pytest.raises(DataError, match=r"--unknown [-\d.]+ if it means no label, or --unknown none"):
        load("s", **options)
    assert np.nanmax(only("s", **options, unknown=sentinels).target) == 16
    assert only("s", **options, unknown="none").target.max() == max(sentinels)


def test_chezod_without_its_mask_is_refused(benchmark):
    text = (benchmark / "targets/chezod/disorder.fasta").read_text().replace(" MASK=", " OTHER=")
    with pytest.raises(DataError, match="--unknown 999 "):
        load(write("unmasked.fasta", text), target="real")


@pytest.mark.parametrize("states", ["CCCCHHHHHHHCCEEEECCC", "C" * 20])
def test_a_disorder_column_with_1_for_disorder_is_refused(states):
    disordered = "1" * 4 + "0" * 16
    for name, layout in (
        ("a.csv", "input,dssp3,disorder\n{},{},{}\n"),
        ("a.jsonl", '{{"sequence": "{}", "ss3": "{}", "disorder": "{}"}}\n'),
    ):
        with pytest.raises(DataError, match="1 for a disordered one"):
            load(write(name, layout.format(SEQUENCE, states, disordered)))
        resolved = disordered.translate(str.maketrans("01", "10"))
        assert only(write(name, layout.format(SEQUENCE, states, resolved))).states == "????" + states[4:]


@pytest.mark.parametrize("gene", ["ATGGCGTACGTTAGC" * 20, "augcguacguuagcy" + "augcguacguuagcn" * 3])
def test_genes_are_refused_and_short_peptides_are_not(gene):
    write("gene.fasta", fasta({"gene": gene}))
    with pytest.raises(DataError, match=r"gene\.fasta:1: these are the letters of DNA or RNA"):
        load("gene.fasta")
    with pytest.raises(DataError, match="DNA or RNA"):
        ssp_encode.Dataset.from_chains([ssp_encode.Chain("gene", gene)])
    assert len(load("gene.fasta", roles={"gene.fasta": "sequences"})) == 1
    assert len(load(write("p.fasta", fasta({"a": "GATTACAGATTACAGATTACA", "b": "GA" * 30})))) == 2


@pytest.mark.parametrize(
    "key_of",
    [
        lambda sequence: hashlib.sha256(f"{sequence}_{len(sequence)}".encode()).hexdigest(),
        lambda sequence: hashlib.md5(sequence.encode()).hexdigest(),
    ],
)
def test_embeddings_go_by_the_hash_of_their_sequence(key_of):
    write(
        "s.fasta", fasta({"a": SEQUENCE, "b": SEQUENCE[::-1], "twin": SEQUENCE, "edited": "W" + SEQUENCE[1:]})
    )
    with h5py.File("e.h5", "w") as file:
        for value, (name, sequence) in enumerate(
            {"b": SEQUENCE, "a": SEQUENCE[::-1], "edited": "A" + SEQUENCE[1:]}.items()
        ):
            file.create_dataset(key_of(sequence), data=np.full((20, 2), float(value))).attrs[
                "original_id"
            ] = name
    found = {
        chain.id: chain.tracks["e"][0, 0] for chain in load("s.fasta", tracks={"e": "e.h5"}) if chain.tracks
    }
    assert found == {"a": 0, "b": 1, "twin": 0}
