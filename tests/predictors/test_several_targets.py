"""A head that learns several targets, each from other chains, and what is made of its predictions."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import fasta, write

import ssp_encode
from ssp_encode import DataError, UsageError
from ssp_encode.dataset.target import Target

GROUPS = {"H": "HGI", "E": "EB", "C": "TSC"}
ALSO = ["eight_states", "rsa", "disorder"]


def invented(chain):
    """Labels that a residue's letter gives away, so that a short training must find them."""
    rsa = [0.9 if letter in "DEKR" else 0.0 for letter in chain.sequence]
    return np.array(rsa), "".join("1" if letter in "GP" else "0" for letter in chain.sequence)


@pytest.fixture(scope="module")
def chains(demo):
    """Each chain has only one of the three sets of labels. The last 30 have all, and are for testing."""
    data = demo.select(slice(150)).loaded([])
    kind = np.where(np.arange(150) < 120, np.arange(150) % 3, -1)
    by_residue = kind[data.chain_of_rows()]
    rsa, disorder = zip(*map(invented, data), strict=True)
    letters = np.frombuffer("".join(disorder).encode(), np.uint8)
    data = data.with_labels(Target.of("rsa", "real"), np.where(by_residue % 2, np.concatenate(rsa), np.nan))
    data = data.with_labels(
        Target.of("disorder", "binary"), np.where(by_residue % 3 == 2, letters, ord("?")).astype(np.uint8)
    )
    labels = np.where(by_residue > 0, ord("?"), data.read("labels")).astype(np.uint8)
    data = replace(data, columns={**data.columns, "labels": labels})
    marks = np.where(np.arange(150) < 15, 2, 0).astype(np.uint8)
    return data.with_chains(
        states=np.where(kind > 0, 0, 8).astype(np.uint8), group=np.arange(150), split=marks
    )


@pytest.fixture(scope="module")
def tested(chains):
    return chains.select(slice(120, None))


@pytest.fixture(scope="module")
def saved(chains, tmp_path_factory):
    path = tmp_path_factory.mktemp("several") / "all.model"
    ssp_encode.train(chains.select(slice(120)), "psoh", model="head", also=ALSO, epochs=4).save(path)
    return path


@pytest.fixture(scope="module")
def predictions(saved, tested):
    return ssp_encode.predict(saved, tested)


def truth(data, name):
    return replace(data, default_target=name)


def test_each_target_is_learnt_from_its_own_chains(predictions, tested, saved):
    assert ssp_encode.score(predictions, truth(tested, "rsa")).to_dict()["pearson"] > 0.9
    assert ssp_encode.score(predictions, truth(tested, "disorder")).to_dict()["f1"] > 0.9
    assert ssp_encode.score(predictions, tested).to_dict()["q3"] > 0.5
    assert ssp_encode.score(predictions, tested, states=8).to_dict()["q8"] > 0.36
    record = ssp_encode.load_model(saved).record
    assert [one["measure"] for one in record["also"]] == ["q8", "spearman", "auprc"]
    assert [one["validation"]["chains"] for one in record["also"]] == [5, 5, 5]


def test_accessibility_stays_within_what_was_seen(predictions):
    values = np.concatenate([one.others["rsa"].values for one in predictions])
    assert values.min() == 0 and values.max() <= 0.9


def test_three_states_and_eight_agree(predictions):
    for three in predictions:
        eight = three.others["eight_states"]
        assert all(fine in GROUPS[coarse] for coarse, fine in zip(three.states, eight.states, strict=True))
        for column, state in enumerate(three.classes):
            summed = sum(eight.probabilities[:, eight.classes.index(fine)] for fine in GROUPS[state])
            np.testing.assert_allclose(summed, three.probabilities[:, column], atol=1e-6)


def test_three_states_teach_nothing_of_the_eight(demo):
    """All helices of the chains with eight states are G, and H in the other chains must not undo that."""
    data = demo.select(slice(60)).loaded([])
    has_eight = np.arange(60) % 4 == 0
    three = data.target().stored(data.labels(data.target()))
    labels = np.where(has_eight[data.chain_of_rows()] & (three == ord("H")), ord("G"), three).astype(np.uint8)
    data = replace(data, columns={**data.columns, "labels": labels})
    data = data.with_chains(states=np.where(has_eight, 8, 3).astype(np.uint8))
    model = ssp_encode.train(data, "psoh", model="head", also="eight_states", epochs=3, groups=False)
    called = "".join(one.states for one in model.predict(data, states=8))
    assert "G" in called and "H" not in called


@pytest.mark.parametrize("ending", ["csv", "jsonl"])
@pytest.mark.parametrize(
    ("target", "states", "key"),
    [(None, 3, "q3"), (None, 8, "q8"), ("rsa", 3, "rmse"), ("disorder", 3, "auroc"), ("disorder", 3, "mcc")],
)
def test_one_file_is_scored_for_each_target(saved, tested, predictions, ending, target, states, key):
    ssp_encode.predict(saved, tested, f"all.{ending}")
    data = truth(tested, target) if target else tested
    ours, expected = (
        ssp_encode.score(one, data, states=states, groups=False).to_dict()[key]
        for one in (f"all.{ending}", predictions)
    )
    assert ours == pytest.approx(expected, abs=1e-5)


def test_the_table_and_the_lines_hold_every_target(cli, saved, tested, predictions):
    write("in.fasta", fasta({chain.id: chain.sequence for chain in tested}))
    cli("predict", saved, "in.fasta", "-o", "all.csv")
    pd.testing.assert_frame_equal(
        pd.read_csv("all.csv"), predictions.to_frame(), check_dtype=False, atol=1e-4
    )
    line = json.loads(cli("predict", saved, "in.fasta", "--format", "jsonl", "-o", "-").out.splitlines()[0])
    others = predictions[0].others
    assert (line["states"], line["eight_states"]) == (predictions[0].states, others["eight_states"].states)
    assert line["rsa"] == pytest.approx(others["rsa"].values, abs=1e-5)
    assert line["disorder"] == pytest.approx(others["disorder"].probabilities[:, 1], abs=1e-5)


def test_one_target_is_picked(cli, saved, tested, predictions):
    write("in.fasta", fasta({chain.id: chain.sequence for chain in tested}))
    others = predictions[0].others
    for option, name in ((["--states", 8], "eight_states"), (["--target", "Disorder"], "disorder")):
        assert cli("predict", saved, "in.fasta", *option, "-o", "-").out.split()[1] == others[name].states
    cli("predict", saved, "in.fasta", "--target", "rsa", "-o", "rsa.csv")
    assert list(pd.read_csv("rsa.csv")) == ["id", "position", "residue", "value"]


def test_a_target_that_the_model_lacks_is_refused_with_those_it_has(cli, saved, tested, predictions):
    write("in.fasta", fasta({"a": "MKVLA"}))
    refusal = cli("predict", saved, "in.fasta", "--target", "binding", "-o", "out", status=2).err
    assert "it predicts 3 states, 8 states, rsa, disorder" in refusal and not Path("out").exists()
    other = tested.with_labels(Target.of("binding", "binary"), tested.columns["targets/disorder"])
    with pytest.raises(UsageError, match="does not predict binding"):
        ssp_encode.score(predictions, truth(other, "binding"))


def test_a_benchmark_takes_the_target_of_its_test_set(saved, tested, predictions):
    data = truth(tested, "disorder")
    (row,) = ssp_encode.benchmark(None, {"test": data}, predictors={"ours": saved}).to_dict()["results"]
    assert row["auroc"] == pytest.approx(ssp_encode.score(predictions, data).to_dict()["auroc"])


def test_relatives_of_test_chains_stay_out_whatever_labels_they_have(chains):
    marks = np.where(np.arange(150) == 149, 3, 1).astype(np.uint8)
    data = chains.with_chains(split=marks, group=np.where(np.arange(150) == 1, 149, np.arange(150)))
    model = ssp_encode.train(data, "psoh", model="head", also="rsa", epochs=1)
    assert np.isin(data.hashes[[1, 4]], model.training_hashes).tolist() == [False, True]


def test_what_cannot_be_learnt_together_is_refused(cli, chains):
    ssp_encode.save(chains, "all.h5")
    train = ["train", "all.h5", "--encoder", "psoh@1", "-o", "m"]
    assert "--model head" in cli(*train, "--also", "rsa", status=2).err
    assert "rsa, disorder, eight_states" in cli(*train, "--model", "head", "--also", "x", status=2).err
    with pytest.raises(DataError, match="no chain has labels for rsa"):
        ssp_encode.train(chains.select(slice(0, 120, 3)), "psoh", model="head", also="rsa")


def test_version_3_still_predicts_the_same():
    fixtures = Path(__file__).parents[1] / "fixtures"
    found = ssp_encode.predict(fixtures / "several_v3.model", {"a": "MKDEGPLLVAGPRK"}).to_frame()
    pd.testing.assert_frame_equal(
        found, pd.read_csv(fixtures / "several_v3.csv"), check_dtype=False, atol=2e-4
    )


def test_a_json_line_has_three_states_with_their_own_probabilities(chains, tested):
    model = ssp_encode.train(
        chains.select(slice(0, 60, 3)), "psoh", model="head", states=8, also="states", epochs=1
    )
    (prediction,) = ssp_encode.predict(model, tested.select(slice(1)), "one.jsonl")
    line = json.loads(Path("one.jsonl").read_text())
    assert line["eight_states"] == prediction.states and line["classes"] == "HEC"
    assert "".join("HEC"[place] for place in np.argmax(line["probabilities"], axis=1)) == line["states"]
