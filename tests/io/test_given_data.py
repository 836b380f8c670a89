"""The library checks what it is given, as the command line does."""

import json

import numpy as np
import pandas as pd
import pytest
from helpers import EXAMPLES, ORDER, write

import ssp_encode
from ssp_encode import Chain, DataError, SspEncodeError, UsageError, load
from ssp_encode.encoders import WindowEncoder


@pytest.fixture(scope="module")
def model():
    return ssp_encode.train(EXAMPLES, "psoh", 5, epochs=1)


def test_mappings_paths_and_demo_are_data(model):
    assert [(p.id, p.sequence) for p in model.predict({"first": "MKVLAAGIVG"})] == [("first", "MKVLAAGIVG")]
    assert [p.sequence for p in model.predict("MKV")] == ["MKV"]
    assert len(list(model.predict("demo"))) == len(list(model.predict(["demo"]))) == 1000
    assert ssp_encode.rank("demo", "psoh", 1, probe="none").to_dict()["chains"] == 1000
    assert ssp_encode.score(model.predict(EXAMPLES), str(EXAMPLES)).to_dict()["chains"] == 12
    with pytest.raises(DataError, match="dta: cannot be read"):
        model.predict("dta")


@pytest.mark.parametrize("data", [None, 3, pd.DataFrame({"MKV": [1]}), [3], {"a": 3}])
def test_other_things_are_refused(model, data):
    with pytest.raises(SspEncodeError):
        model.predict(data)


def test_membership():
    data = load(EXAMPLES)
    assert "1CCW_C" in data and data["1CCW_C"] in data and "none" not in data


def test_numpy_numbers_reach_json():
    three, one = np.int64(3), np.int32(1)
    ssp_encode.train(EXAMPLES, "psoh", three, epochs=one, seed=one, states=three).save("w.model")
    assert ssp_encode.load_model("w.model").record["window"] == 3
    results = [
        ssp_encode.rank(EXAMPLES, "psoh", np.array([1, 3]), seed=one, alpha=np.float32(0.5), threads=one),
        ssp_encode.validate(EXAMPLES, "psoh", [one], folds=three, epochs=one, top=one, seed=one),
        ssp_encode.search(EXAMPLES, "psoh", [one], seed=one),
        ssp_encode.score({c.id: c.states for c in load(EXAMPLES)}, EXAMPLES, seed=one),
    ]
    assert all(json.loads(json.dumps(result.to_dict()))["chains"] == 12 for result in results)


@pytest.mark.parametrize("options", [{"seed": -1}, {"seed": 0.5}, {"epochs": 1.5}, {"window": True}])
def test_numbers_are_checked(options):
    with pytest.raises(UsageError):
        ssp_encode.train(EXAMPLES, "psoh", **{"window": 1, **options})


@pytest.mark.parametrize(
    ("chains", "cause"),
    [
        ([Chain("a", "ACD", breaks=(5,)), Chain("b", "KLMNP")], "chain a: a break"),
        ([Chain("a", "ACD"), Chain("a", "KLM")], "several chains have the id a"),
        ([Chain("a", "ACD", split="dev2")], "chain a: unknown split"),
        ([Chain("a", "ACD", tracks={"t": np.full(3, np.nan)})], "chain a: the track t: residue 1"),
        ([Chain("a", "ACD", tracks={"pssm": np.ones((3, 21))})], "chain a: the track pssm"),
        ([Chain("a", "A" * 100_001)], "chain a: .* the limit"),
    ],
)
def test_chains_are_checked(model, chains, cause):
    with pytest.raises(DataError, match=cause):
        model.predict(chains)


def test_the_plain_meaning_of_chains(model):
    assert [p.id for p in model.predict([Chain("a", "acd", split="val")])] == ["a"]
    rows = WindowEncoder("t", 3).fit_transform([Chain("a", "ACD", tracks={"t": np.ones(3)})])
    assert rows.tolist() == [[0, 1, 1], [1, 1, 1], [1, 1, 0]]
    fitted = WindowEncoder("t", 1).fit([Chain("a", "AC", tracks={"t": np.eye(2)})])
    with pytest.raises(DataError, match="3 values per residue"):
        fitted.transform([Chain("b", "ACD", tracks={"t": np.eye(3)})])


@pytest.mark.parametrize("factor", [1e200, 1e31, 1e-31, 1e-200])
def test_extreme_tracks_are_refused(factor):
    write("p.csv", "aa,x\n" + "".join(f"{a},{(1 + (a in 'AVIL')) * factor}\n" for a in ORDER))
    for source in ("p.csv", lambda chain: np.full(len(chain.sequence), factor)):
        with pytest.raises(DataError, match="rescale"):
            load(EXAMPLES, tracks={"p": source})


@pytest.mark.parametrize("factor", [4e29, 1.1e-30])
@pytest.mark.parametrize(("spec", "copies"), [("t", 1), ("t:pca=2", 1), ("t", 60)])
def test_tracks_just_within_the_limits_give_the_unscaled_results(small_store, spec, copies, factor):
    results = []
    for scale in (1, factor):

        def track(chain, scale=scale):
            rows = [[1 + (a in "AVILMFWC"), 1 + (a in "PGND")] * copies for a in chain.sequence]
            return np.float32(scale) * np.array(rows, np.float32)

        data = load(small_store, tracks={"t": track})
        (row,) = ssp_encode.rank(data, spec, [5]).to_dict()["results"]
        q3 = ssp_encode.score(ssp_encode.train(data, spec, 5, epochs=2).predict(data), data).to_dict()["q3"]
        results.append([row["heldout"]["num"], *row["heldout_interval"]["num"], row["forecast"]["score"], q3])
    np.testing.assert_allclose(*results, atol=3e-3)


def test_sequences_and_labels_by_id(model):
    sequences = {"b": "MKV", "a": "GG"}
    labels = {"a": [1, 1], "b": [0, 1, 0]}
    for kind in (dict, pd.Series):
        data = load(kind(sequences), labels=kind(labels), target="binary")
        assert [(chain.id, chain.sequence, chain.target) for chain in data] == [
            ("b", "MKV", "010"),
            ("a", "GG", "11"),
        ]
    with pytest.raises(DataError, match="3 residues"):
        load(sequences, labels={"b": [0, 1]}, target="binary")
    with pytest.raises(DataError, match="several chains have the id a"):
        load(pd.Series(["MKV", "GG"], ["a", "a"]))

    assert [one.id for one in model.predict(pd.Series([Chain("c", "MKV")]))] == ["c"]
    assert [one.id for one in model.predict(pd.Series(sequences))] == ["b", "a"]
    assert [one.id for one in model.predict(pd.Series(["MKV", "GG"], [7, 0]))] == ["7", "0"]
