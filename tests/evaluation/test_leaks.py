"""No headline holds a leak under default options, whatever programs the machine has."""

import numpy as np
import pytest
from helpers import mutant, plain

import ssp_encode
from ssp_encode import DataError, UsageError, benchmark, rank, score, search, train, validate

QUICK = {"encoders": "psoh@3", "epochs": 1}


@pytest.fixture(autouse=True)
def no_programs(monkeypatch):
    monkeypatch.setenv("PATH", "")


@pytest.fixture(scope="module")
def sets(small):
    """The test set has a copy of a training chain, four mutants of others, and twenty strangers."""
    chains = plain(small)
    training, strangers = chains[:40], chains[40:]
    mutants = [mutant(chain, len(chain.sequence) // 10, 0) for chain in training[1:5]]
    return training, [training[0], *mutants, *strangers]


def q3(model, chains):
    return score(model.predict(chains), chains).to_dict()["q3"]


@pytest.mark.slow
def test_plain_rank_of_real_families_gives_the_answer_of_split(benchmark):
    """After `split` with MMseqs2, 7702351 recommended pssm, and forecast 78.4 for freq at 21."""
    result = rank(benchmark / "proteins/families/families.h5").to_dict()
    forecasts = {(row["encoder"], row["window"]): row["forecast"] for row in result["results"]}
    assert result["recommended"]["encoder"] == "pssm"
    assert forecasts["freq", 21]["score"] == pytest.approx(0.784, abs=0.01)


def test_point_mutants_do_not_flatter_one_hot(cli, small):
    ssp_encode.save(
        [mutant(chain, 1, seed) for chain in small.select(slice(30)) for seed in range(6)], "scan.h5"
    )
    command = ["rank", "scan.h5", "--encoders", "psoh@13", "--json"]
    usual, ungrouped = (cli(*command, *options).json for options in ([], ["--no-groups"]))
    assert (usual["groups"], ungrouped["groups"]) == (30, None)
    assert usual["results"][0]["forecast"]["score"] < 0.6 < 0.8 < ungrouped["results"][0]["forecast"]["score"]


@pytest.mark.parametrize("others", [0, 8])
@pytest.mark.parametrize("study", [rank, search, validate])
def test_one_family_is_refused_with_the_option(small, study, others):
    first, *rest = plain(small)
    chains = [mutant(first, 2, seed) for seed in range(30)] + rest[:others]
    with pytest.raises(DataError, match="--no-groups"):
        study(chains, "psoh@3")
    assert rank(chains, "psoh@3", groups=False, probe="none").to_dict()["chains"] == 30 + others


def test_benchmark_drops_training_chains_and_keeps_the_test_set_whole(sets):
    training, test = sets
    result = benchmark(training, {"t": test}, **QUICK)
    (cell,) = result.to_dict()["results"]
    assert cell["chains"] == 25 and cell["q3"] == q3(train(training[5:], "psoh@3", epochs=1), test)
    assert sorted(cell["overlap"]["dropped"]) == sorted(chain.id for chain in training[:5])
    assert "left out 5 chains" in result.summary and "were left out" in result.methods()


def test_a_published_protocol_can_be_kept(sets):
    training, test = sets
    model = train(training, "psoh@3", epochs=1)
    result = benchmark(training, {"t": test}, **QUICK, keep_overlap=True)
    (cell,) = result.to_dict()["results"]
    overlap = cell["overlap"]
    assert (overlap["identical"], overlap["homologous"]) == ([test[0].id], [chain.id for chain in test[1:5]])
    assert (cell["q3"], overlap["without"]["q3"]) == (q3(model, test), q3(model, test[5:]))
    assert "overlaps t" in result.summary
    paper = validate(training, test=test, **QUICK, protocol="paper", model="mlp").to_dict()
    assert (paper["results"][0]["q3"], paper["results"][0]["without_overlap"]["q3"]) == (
        cell["q3"],
        q3(model, test[5:]),
    )


def test_validate_and_train_drop_the_relatives_of_test_chains(sets):
    training, test = sets
    test = test[1:]
    expected = q3(train([training[0], *training[5:]], "psoh@3", epochs=1), test)
    marked = plain(training, split="train") + plain(test, split="test")
    given = validate(training, test=test, **QUICK, probe="none").to_dict()
    assert given["results"][0]["q3"] == expected
    assert validate(marked, **QUICK, folds=2, probe="none").to_dict()["marked_test"]["q3"] == expected
    assert q3(train(marked, "psoh@3", epochs=1), test) == expected
    assert train(marked, "psoh@3", epochs=1, keep_overlap=True).record["training"]["chains"] == 40


def test_nothing_to_train_on_or_to_score_is_refused(sets):
    training, test = sets
    with pytest.raises(DataError, match=r"every training chain is related.*--no-groups.*--keep-overlap"):
        benchmark(training[1:5], {"t": test[1:5]}, **QUICK)
    assert (
        benchmark(training[1:5], {"t": test[1:5]}, **QUICK, groups=False).to_dict()["results"][0]["chains"]
        == 4
    )
    with pytest.raises(DataError, match="none is left to score"):
        score({chain.id: chain.states for chain in test[:5]}, test[:5], trained_on=training)


def test_a_fixed_predictor_is_scored_on_the_unrelated_chains(cli, sets):
    training, test = sets
    model = train(training, "psoh@3", epochs=1)
    model.save("mine")
    ssp_encode.save(training, "training.h5")
    ssp_encode.save(test, "test.h5")
    cli("predict", "mine", "test.h5", "-o", "out")
    unrelated = score(model.predict(test[5:]), test[5:]).to_dict()
    scored = cli("score", "out", "--truth", "test.h5", "--trained-on", "training.h5", "--json").json
    table = cli(
        "benchmark",
        "training.h5",
        "--test",
        "test.h5",
        "--predictor",
        "mine",
        "--predictions",
        "out",
        "--json",
    ).json
    for result in (scored, *table["results"]):
        assert [result[key] for key in ("chains", "q3", "intervals")] == [
            20,
            unrelated["q3"],
            unrelated["intervals"],
        ]
        assert (result["whole"]["chains"], result["whole"]["q3"]) == (25, q3(model, test))
    assert (
        f"With the 5 chains that the training set overlaps, Q3 is {100 * q3(model, test):.1f}"
        in scored["summary"]
    )


def test_no_score_without_overlap_is_given_where_no_search_was_made(sets):
    training, test = sets
    model = train(training, "psoh@3", epochs=1)
    result = score(model.predict(test), test, trained_on=model)
    found = result.to_dict()
    assert (found["chains"], found["overlap"]["homologous"], found["overlap"]["without"]) == (24, None, None)
    assert list(result.blocks())[-1].rows[0][-1] == "-" and "not homologues" in result.summary


def test_related_chains_do_not_validate(sets):
    training, test = sets
    marked = plain(training, split="train") + plain(test[1:], split="validation")
    model = train(marked, "psoh@3", epochs=1)
    assert model.record["validation"] == {"chains": 20, "accuracy": q3(model, test[5:]), "base_rate": None}
    assert train(marked, "psoh@3", epochs=1, keep_overlap=True).record["validation"]["chains"] == 24
    assert train(marked[:44], "psoh@3", epochs=1).record["validation"] is None


def test_score_takes_the_marked_test_set_unless_others_are_asked_for(small):
    data = small.with_chains(split=np.repeat([1, 2, 3], [30, 20, 10]).astype(np.uint8))
    predicted = {chain.id: chain.states for chain in small}
    truths = (data, data.select(slice(50)), data.subset("train", "test"))
    assert [score(predicted, truth).to_dict()["chains"] for truth in truths] == [10, 20, 40]


def test_mutants_in_a_test_set_do_not_narrow_its_interval(small):
    chains = plain(small)[:12]
    copies = [mutant(chain, 1, seed) for chain in chains for seed in range(9)]
    few, many = (
        np.diff(score({one.id: "C" * len(one.sequence) for one in truth}, truth).to_dict()["intervals"]["q3"])
        for truth in (chains, copies)
    )
    assert many == pytest.approx(few, rel=0.2)


def test_a_stage_is_not_fitted_on_a_test_set(small):
    test = small.with_chains(split=np.full(60, 3, np.uint8))
    with pytest.raises(UsageError, match="--fit-on"):
        ssp_encode.encode(test, "scma:pca=8", 1, "test.h5")
    assert ssp_encode.encode(test, "scma:pca=8", 1, "test.h5", fit_on=small)[1] == 8
