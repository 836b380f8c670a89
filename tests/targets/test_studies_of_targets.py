"""Metrics against the plain twin, scores against scikit-learn and SciPy, and every command on every kind."""

import json

import h5py
import numpy as np
import pytest
from helpers import FIXTURES, write
from scipy import stats
from sklearn import metrics

import ssp_encode
from ssp_encode import load, load_model, rank, save, score, train
from ssp_encode.encoders import WindowEncoder
from ssp_encode.evaluation import pseudo_values
from ssp_encode.metrics.plain import plain_real_scores, plain_scores, plain_windows
from ssp_encode.preparation.prepare import Prepared
from ssp_encode.ranking import probe_plain
from ssp_encode.ranking.probe_network import Input, ProbeNetwork

MEASURES = {"binary": "auprc", "classes": "macro_f1", "real": "spearman"}


def flat(labels):
    """Return all residues' labels, and which of them are known."""
    values = np.concatenate([list(one) for one in labels.values()])
    return values, ~np.isnan(values) if values.dtype.kind == "f" else values != "?"


@pytest.mark.parametrize("spec", ["psoh", "pssm", "pssm@3+psoh"])
def test_the_metrics_equal_the_plain_twin(data, labels, kind, spec):
    (row,) = rank(data, spec, [5], probe="none").to_dict()["results"]
    one_hot = WindowEncoder("psoh", 1).fit_transform(data).astype(float)
    parts = {"psoh": (one_hot, 5), "pssm": (data.track("pssm"), 5), "pssm@3": (data.track("pssm"), 3)}
    table = np.hstack([plain_windows(parts[p][0], data.segments(), parts[p][1]) for p in spec.split("+")])
    values, known = flat(labels[kind])
    folds = np.repeat(Prepared.of(data, data.target()).folds(5, 0), data.chains.lengths)[known]
    if kind == "real":
        expected = {
            key: {"num": value}
            for key, value in plain_real_scores(table[known], values[known], folds).items()
        }
    else:
        names, classes = np.unique(values[known], return_inverse=True)
        twin = plain_scores(table[known], classes, folds, np.arange(len(names)))
        expected = {key: dict(zip([*names, "num"], scores, strict=True)) for key, scores in twin.items()}
        if kind == "classes":
            expected["mdm"]["num"] = None
    for metric, scores in expected.items():
        assert row[metric] == pytest.approx(scores, abs=1e-9)
    low, high = row["heldout_interval"]["num"]
    assert low < row["heldout"]["num"] < high < low + 0.15


@pytest.fixture(scope="module")
def model(data):
    return train(data.select(slice(40)), "psoh", 3)


def test_the_scores_equal_scikit_learns_and_scipys(cli, data, labels, kind, model):
    predictions = list(model.predict(data))
    values, known = flat(labels[kind])
    observed = values[known]
    if kind == "real":
        predicted = np.concatenate([one.values for one in predictions])[known]
        expected = {
            "pearson": stats.pearsonr(observed, predicted).statistic,
            "spearman": stats.spearmanr(observed, predicted).statistic,
            "rmse": metrics.root_mean_squared_error(observed, predicted),
            "mae": metrics.mean_absolute_error(observed, predicted),
        }
    else:
        states = np.array(list("".join(one.states for one in predictions)))[known]
        expected = {"mcc": metrics.matthews_corrcoef(observed, states)}
    if kind == "binary":
        scores = np.concatenate([one.probabilities[:, 1] for one in predictions])[known]
        expected["auroc"] = metrics.roc_auc_score(observed == "1", scores)
        expected["auprc"] = metrics.average_precision_score(observed == "1", scores)
        expected["f1"] = metrics.f1_score(observed, states, pos_label="1")
    elif kind == "classes":
        expected["accuracy"] = metrics.accuracy_score(observed, states)
        expected["macro_f1"] = metrics.f1_score(observed, states, average="macro")
    ours = score(predictions, data).to_dict()
    assert {key: ours[key] for key in expected} == pytest.approx(expected, abs=1e-9)
    assert ours[MEASURES[kind]] > 0.3

    save(data, "a.h5")
    model.save("m")
    cli("predict", "m", "a.h5", "-o", "p")
    cli("predict", "m", "a.h5", "--format", "fasta", "-o", "q")
    options = ["--truth", "a.h5", "--target", "mine", "--report", "r.html", "--csv", "r.csv", "--per-chain"]
    through_files = cli("score", "p", "--versus", "q", *options, "--json").json
    assert {key: through_files[key] for key in expected} == pytest.approx(expected, abs=1e-4)
    assert "difference" in cli("score", "p", "--versus", "q", *options, "--force").out


@pytest.mark.parametrize("name", ["auroc", "auprc", "pearson", "spearman", "macro_f1"])
def test_pseudo_values_follow_the_score_when_residues_are_repeated(name):
    random = np.random.default_rng(0)
    signal = random.normal(size=3000)
    noisy = (signal + random.normal(size=3000)).round(1)
    observed, predicted, exact = {
        "auroc": (signal > 1, noisy, metrics.roc_auc_score),
        "auprc": (signal > 1, noisy, metrics.average_precision_score),
        "pearson": (signal, noisy, lambda *pair: stats.pearsonr(*pair).statistic),
        "spearman": (signal.round(1), noisy, lambda *pair: stats.spearmanr(*pair).statistic),
        "macro_f1": (
            np.digitize(signal, [0, 1.5]),
            np.digitize(noisy, [0, 1.5]),
            lambda *pair: metrics.f1_score(*pair, average="macro"),
        ),
    }[name]
    values = getattr(pseudo_values, name)(observed, predicted)
    samples = random.integers(3000, size=(40, 3000))
    resampled = [exact(observed[rows], predicted[rows]) for rows in samples]
    assert values.mean() == pytest.approx(exact(observed, predicted), abs=1e-12)
    assert np.std(values[samples].mean(axis=1) - resampled) < 0.1 * np.std(resampled)


def test_the_probes_gradient_for_real_values_equals_the_plain_twins():
    random = np.random.default_rng(0)
    values = random.normal(size=(50, 4)).astype(np.float32)
    labels = random.normal(size=50)
    network = ProbeNetwork([Input(values, 1)], 1, seed=0)
    network.differentiate([values], labels)
    weights = {name: getattr(network.weights, name) for name in ("hidden_bias", "output", "output_bias")}
    theirs = probe_plain.gradients({**weights, "hidden": network.weights.hidden[0]}, values, labels)
    np.testing.assert_allclose(network.gradients.hidden[0], theirs["hidden"], atol=1e-6)


def test_every_study(cli, data, kind):
    save(data, "a.h5")
    given = [
        "a.h5",
        "--target",
        "mine",
        "--encoders",
        "psoh",
        "--windows",
        "1,3",
        "--report",
        "r.html",
        "--force",
    ]
    ranking = cli("rank", *given, "--json").json
    assert (ranking["measure"], ranking["recommended"]["window"]) == (MEASURES[kind], 3)
    assert ("base rate" in ranking["summary"]) == (kind == "binary")
    assert cli("search", *given, "--json").json["recommended"]["window"] == 3
    validation = cli("validate", *given, "--folds", 3, "--no-cache", "--json").json
    assert validation["regret"] == 0 and validation["forecast_error"]["mean_absolute"] < 0.05
    for options in (["--sampled"], ["--coefficient", "dcor", "--samples", 500]):
        assert "Use one-hot at window 3" in cli("rank", *given, *options).out
    assert cli("info", *given[:3], "--json").json["kind"] == kind


@pytest.mark.slow
@pytest.mark.parametrize("architecture", ["cnn", "paper-mlp"])
def test_the_other_architectures(data, kind, architecture):
    trained = train(data, "psoh", None if architecture == "cnn" else 3, model=architecture, epochs=4)
    assert score(trained.predict(data), data).to_dict()[MEASURES[kind]] > 0.25


def test_encode(cli, data, labels, kind):
    save(data, "a.h5")
    cli("encode", "a.h5", "--target", "mine", "--encoder", "psoh", "--window", 1, "-o", "w.h5")
    values, known = flat(labels[kind])
    with h5py.File("w.h5") as file:
        if kind == "real":
            np.testing.assert_allclose(file["y"], values[known], rtol=1e-6)
        else:
            assert [file.attrs["states"][number] for number in file["y"][()]] == values[known].tolist()


def test_a_test_set_with_other_classes(small_store, labels):
    data = load(small_store, target="classes", labels=labels["classes"])
    test = load(small_store, target="classes", labels=labels["classes"], classes="0=z").select(slice(40, 60))
    by_hand = score(train(data, "psoh", 3, epochs=2).predict(test), test).to_dict()
    (row,) = ssp_encode.validate(
        data, "psoh", [3], test=test, epochs=2, probe="none", keep_overlap=True
    ).to_dict()["results"]
    assert row["macro_f1"] == pytest.approx(by_hand["macro_f1"]) and row["by_class"]["recall"]["0"] == 0


def test_no_fold_loses_a_rare_class(small, small_store):
    rare = {
        chain.id: ("1" if place % 12 == 0 else "0").ljust(len(chain.sequence), "0")
        for place, chain in enumerate(small)
    }
    data = load(small_store, target="binary", labels=rare)
    for seed in range(5):
        assert sorted(Prepared.of(data, data.target()).folds(5, seed)[::12]) == [0, 1, 2, 3, 4]


def test_the_threshold_is_chosen_on_the_validation_chains(small_store, labels):
    data = load(small_store, target="binary", labels=labels["binary"])
    data = data.with_chains(split=np.repeat(np.array([1, 2, 3], np.uint8), 20))
    model = train(data, "psoh", 3)
    validation = data.subset("validation")
    predictions = list(model.predict(validation))
    scores = [
        score(predictions, validation, threshold=value).to_dict()["f1"] for value in (None, 0.1, 0.3, 0.5)
    ]
    assert scores[0] == max(scores) > scores[-1]


@pytest.mark.parametrize("kind", MEASURES)
def test_models_of_version_2_still_predict(kind):
    (prediction,) = load_model(FIXTURES / f"{kind}_v2.model").predict(["MKVLAWDRYN"])
    expected = json.loads((FIXTURES / "models_v2.json").read_text())[kind]
    numbers = prediction.values if kind == "real" else prediction.probabilities
    np.testing.assert_allclose(numbers, expected["numbers"], atol=1e-4)
    assert prediction.states == expected["states"]


def test_caid3_gives_the_organisers_figures(cli, benchmark):
    folder = benchmark / "targets/caid3"
    options = ["--truth", folder / "disorder_pdb.fasta", "--target", "binary", "--allow-missing", "--json"]
    scores = cli("score", folder / "AIUPred.caid", *options).json
    published = {"auroc": 0.8990, "auprc": 0.8594, "mcc": 0.6089, "f1": 0.7404}
    assert {key: round(scores[key], 4) for key in published} == published
    assert scores["confusion"] == {"0": {"0": 55_073, "1": 12_679}, "1": {"0": 5_474, "1": 25_892}}


def test_tmbeds_own_predictions(benchmark):
    folder = benchmark / "targets/tmbed"
    truth = load(folder / "cv_00_a.fasta", target="classes", unknown="U", classes="H=Hh,B=Bb,1=i,2=o")
    assert score(folder / "cv_00.pred", truth).to_dict()["accuracy"] == 741_019 / 750_037


def test_scores_by_id_and_their_threshold():
    truth = load(write("t", ">a\nMKVLAW\n00101-\n"), target="binary")
    predicted = {"a": np.array([0.1, 0.4, 0.35, 0.2, 0.8, np.nan])}
    assert score(predicted, truth).to_dict()["auroc"] == pytest.approx(5 / 6)
    assert score(predicted, truth).to_dict()["f1"] == pytest.approx(2 / 3)
    assert score(predicted, truth, threshold=0.35).to_dict()["f1"] == pytest.approx(4 / 5)
    assert score({"a": "001001"}, truth).to_dict()["auroc"] is None


def test_benchmark_gives_what_train_and_score_give(data, kind):
    training, test = data.select(slice(40)), data.select(slice(35, 60))
    result = ssp_encode.benchmark(
        training, {"t": test}, ["psoh@3", "psoh@1"], epochs=1, seeds=1, keep_overlap=True
    )
    model = ssp_encode.train(training, "psoh@3", epochs=1)
    by_hand = ssp_encode.score(model.predict(test), test, trained_on=training, keep_overlap=True).to_dict()
    cell = result.to_dict()["results"][0]
    for key in (result.to_dict()["measure"], "intervals", "overlap", "log_loss"):
        assert cell[key] == by_hand[key]
    assert result.plot("column") and result.to_latex() and result.methods()
