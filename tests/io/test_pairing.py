"""Finding files and pairing them into chains."""

import gzip

import pytest
from helpers import fasta, only, pssm_text, write
from samples import EIGHT, SAMPLES, SEQUENCE, THREE

from ssp_encode import DataError, load

OTHER = "ACDKWYMNQR"


def test_by_id_and_never_by_order():
    data = load(
        write("s", fasta({"a": SEQUENCE, "b": OTHER})), write("l", fasta({"b": "E" * 10, "a": THREE}))
    )
    assert [(chain.id, chain.states) for chain in data] == [("a", THREE), ("b", "E" * 10)]


def test_by_stem_in_a_folder_as_people_keep_it():
    write("set/fasta/7.fasta", fasta({"d1abca_": SEQUENCE}))
    write("set/deep/er/>7.fasta.pssm.gz", gzip.compress(SAMPLES["pssm"].encode()))
    write("set/7.dssp", SAMPLES["bare"])
    for name in ("README", ".DS_Store", "run.sh"):
        write(f"set/{name}", "not data\n")
    data = load("set")
    assert (data.ids, data["d1abca_"].states, list(data.tracks)) == (["d1abca_"], THREE, ["pssm", "freq"])
    assert len(data.info()["ignored"]) == 3


def test_by_a_sequence_that_one_chain_alone_has():
    write("job1.pssm", SAMPLES["pssm"])
    assert "pssm" in load(write("s", fasta({"a": OTHER, "b": SEQUENCE})), "job1.pssm")["b"].tracks
    data = load(write("s", fasta({"a": SEQUENCE, "b": SEQUENCE})), "job1.pssm")
    assert data.info()["track_details"]["pssm"]["chains"] == 2
    data = load("s", write("job2.ss2", SAMPLES["ss2"]))
    assert "fits several chains" in data.info()["skipped"][0]["reason"]


def test_orphans_are_listed(cli):
    outcome = cli(
        "info", write("s", fasta({"a": SEQUENCE})), write("l", fasta({"a": THREE, "z": THREE})), "--json"
    )
    assert [entry["id"] for entry in outcome.json["skipped"]] == ["z"]
    assert "1 orphan (z)" in outcome.err


def test_all_damaged_chains_are_listed_at_once(cli):
    write("d/s.fasta", fasta({"good": OTHER, "short": SEQUENCE, "cut": SEQUENCE}))
    write("d/l.fasta", fasta({"good": THREE, "short": THREE[1:]}))
    write("d/cut.pssm", SAMPLES["pssm"][:900])
    message = cli("info", "d", status=1).err
    assert "2 damaged chains" in message and "cut.pssm:7" in message and "has 9 labels" in message
    info = cli("info", "d", "--skip-bad", "--json").json
    assert (info["chains"], {entry["id"] for entry in info["skipped"]}) == (1, {"short", "cut"})


def test_one_id_for_two_sequences():
    with pytest.raises(DataError, match="duplicate id"):
        load(write("1.fa", fasta({"a": SEQUENCE})), write("2.fa", fasta({"a": OTHER})))


def test_two_candidates_need_a_choice():
    write("d/a.fasta", fasta({"a": SEQUENCE}))
    write("d/old/a.pssm", pssm_text(SEQUENCE, [[1] * 20] * 10))
    write("d/new/a.pssm", pssm_text(SEQUENCE, [[2] * 20] * 10))
    with pytest.raises(DataError, match=r"two candidates for its profile.*--prefer"):
        load("d")
    assert [only("d", prefer=folder).tracks["pssm"][0, 0] for folder in ("old", "d/new")] == [1, 2]


def test_eight_states_beat_three_and_observed_beats_predicted():
    write("a.fasta", fasta({"a": SEQUENCE}))
    write("a.ss2", SAMPLES["ss2"])
    write("a.ss3", fasta({"a": "E" * 10}))
    write("a.ss8", fasta({"a": EIGHT}))
    assert only("a.fasta", "a.ss3", "a.ss8").states == THREE
    assert only("a.fasta", "a.ss2", "a.ss3").states == "E" * 10
    assert only("a.fasta", "a.ss2").states == THREE


@pytest.mark.parametrize(("path", "cause"), [("empty", "no data was found"), ("absent", "cannot be read")])
def test_nothing_to_read(cli, path, cause):
    write("empty/README", "words")
    assert cause in cli("info", path, status=1).err


def test_a_subset_by_id(small):
    assert small.subset(ids=small.ids[4:1:-1]).ids == small.ids[2:5]
    with pytest.raises(DataError, match="no chain has the id nope"):
        small.subset(ids=["nope"])
