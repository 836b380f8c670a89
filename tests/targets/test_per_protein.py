"""One label for each protein: reading it, pooling, the forecast, the model and its scores."""

import json
import re
import shlex
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from helpers import FIXTURES, ORDER, fasta, write
from scipy.stats import spearmanr
from sklearn.linear_model import Ridge
from sklearn.metrics import accuracy_score, average_precision_score, f1_score

import ssp_encode
from ssp_encode import DataError, UsageError, load
from ssp_encode.encoders.encoder import Encoder
from ssp_encode.metrics.ridge import INNER_FOLDS, PENALTIES, fit_ridge

PLACES = ["Cell membrane", "Nucleus", "Secreted"]
COLUMNS = {"real": "charge", "binary": "is_basic", "classes": "place"}


@pytest.fixture(scope="module")
def table():
    """The charge is that of the whole protein, and the first five residues tell the place."""
    random = np.random.default_rng(0)
    places = random.integers(3, size=240)
    sequences = [
        "".join(random.choice(list(("LIV", "KR", "ST")[place]), 5))
        + "".join(random.choice(list(ORDER), length))
        for place, length in zip(places, random.integers(30, 90, len(places)), strict=True)
    ]
    charges = np.array(
        [(sum(map(one.count, "KR")) - sum(map(one.count, "DE"))) / len(one) for one in sequences]
    )
    charges = (charges + random.normal(0, 0.02, len(charges))).round(4)
    return pd.DataFrame(
        {
            "id": [f"p{number}" for number in range(len(places))],
            "sequence": sequences,
            "charge": charges,
            "is_basic": charges > 0.05,
            "place": np.array(PLACES)[places],
        }
    )


def proteins(frame, kind, **options):
    return load(frame, target=f"{COLUMNS[kind]}={kind}", per_protein=True, **options)


def expected(frame, kind):
    return [str(int(label)) if kind == "binary" else label for label in frame[COLUMNS[kind]]]


def labels_of(data):
    return [chain.target for chain in data]


def test_every_way_to_give_the_labels(table, kind):
    column = COLUMNS[kind]
    labels = dict(zip(table["id"], table[column], strict=True))
    sequences = write("s.fasta", fasta(dict(zip(table["id"], table["sequence"], strict=True))))
    headers = {
        f"{row.id} TARGET={str(labels[row.id]).replace(' ', '%20')}": row.sequence
        for row in table.itertuples()
    }
    table[["id", column]].to_csv("labels.csv", index=False)
    options = {"target": f"{column}={kind}", "per_protein": True}
    for data in (
        load(table, **options),
        load(sequences, "labels.csv", **options),
        load(sequences, labels=labels, **options),
        load(write("biotrainer.fasta", fasta(headers)), **options),
    ):
        assert labels_of(data) == expected(table, kind)
        assert data.to_frame()["label"].tolist() == expected(table, kind)

    del options["per_protein"]
    for given in (
        [table],
        [sequences, "labels.csv"],
        [table.rename(columns={column: "label"})],
        ["biotrainer.fasta"],
    ):
        with pytest.raises(DataError, match="--per-protein"):
            load(*given, **options)
    with pytest.raises(DataError, match="--per-protein"):
        load(sequences, labels=labels, **options)


def test_labels_of_residues_are_not_taken_for_words():
    with pytest.raises(DataError, match="leave out --per-protein"):
        load(write("t.csv", f"sequence,label\n{ORDER * 2},{'HE' * 20}\n"), target="classes", per_protein=True)


@pytest.mark.parametrize("layout", ["h5", "csv", "jsonl", "fasta", "npz"])
def test_stores_and_exports_read_back(table, kind, layout):
    vectors = {name: np.arange(3.0) + number for number, name in enumerate(table["id"])}
    data = proteins(table, kind, tracks={"mine": vectors}).subset(ids=table["id"][::2])
    if layout == "h5":
        ssp_encode.save(data, "out")
    else:
        ssp_encode.export(data, "out", layout)
    is_whole = layout in ("h5", "npz")
    back = load("out") if is_whole else load("out", target=kind, per_protein=True)
    assert labels_of(back) == expected(table, kind)[::2]
    if is_whole:
        joined = load("out", write("more.fasta", ">new\nMKV\n"), target=COLUMNS[kind])
        for read in (back, joined):
            assert read["p4"].tracks["mine"].tolist() == [4, 5, 6]


def test_poolings(table):
    data = proteins(table, "real")
    sequence = table["sequence"][7]
    one_hot = np.array([[letter == column for column in ORDER] for letter in sequence], float)
    for spec, row in {
        "onehot:mean": one_hot.mean(axis=0),
        "onehot:max": one_hot.max(axis=0),
        "onehot:first=5": one_hot[:5].mean(axis=0),
        "onehot:last=500:sqrt": np.sqrt(one_hot.mean(axis=0)),
        "onehot:logistic:mean": (1 / (1 + np.exp(-one_hot))).mean(axis=0),
    }.items():
        encoder = Encoder.parse(spec)
        np.testing.assert_allclose(encoder(encoder.supplied(data).as_proteins())[7], row, rtol=1e-6)


@pytest.mark.parametrize("shape", [(60, 8), (40, 100), (2500, 5)])
@pytest.mark.parametrize("classes", [0, 3])
def test_ridge_equals_scikit_learns(shape, classes):
    random = np.random.default_rng(1)
    values = random.normal(size=shape) * random.uniform(1, 9, shape[1]) + 100
    signal = values[:, 0] - 100 + random.normal(size=len(values))
    labels = np.digitize(signal, [-2, 2]) if classes else signal
    wanted = np.eye(3)[labels] if classes else labels[:, None]
    groups = np.arange(len(values)) // 2
    scaled = (values - values.mean(axis=0)) / values.std(axis=0)

    def error(penalty):
        folds = (groups % INNER_FOLDS == number for number in range(INNER_FOLDS))
        fits = ((Ridge(penalty).fit(scaled[~out], wanted[~out]), out) for out in folds)
        return sum(
            np.square(fit.predict(scaled[out]).reshape(-1, wanted.shape[1]) - wanted[out]).sum()
            for fit, out in fits
        )

    ridge = fit_ridge(values, labels, groups, classes or 1)
    assert error(ridge.penalty) == pytest.approx(min(map(error, PENALTIES * shape[1])), rel=1e-5)
    theirs = Ridge(ridge.penalty).fit(scaled, wanted).predict(scaled).reshape(wanted.shape)
    np.testing.assert_allclose(ridge(values) / ridge.temperature, theirs, atol=1e-7)


def test_rank_compares_the_poolings(table):
    assert ssp_encode.rank(proteins(table, "real"), "onehot").recommended.encoder == "psoh:mean"
    by_place = ssp_encode.rank(proteins(table, "classes"), ["onehot", "onehot:first=5"])
    assert by_place.recommended.encoder == "psoh:first=5"
    assert len(by_place.to_dict()["results"]) == 5


def test_the_forecast_is_of_the_model_that_train_gives(table):
    from ssp_encode.preparation.prepare import prepare

    data = proteins(table, "real")
    (row,) = ssp_encode.rank(data, "onehot:mean").to_dict()["results"]
    folds = prepare(data, data.target(), [], groups=True).folds(3, 0)
    scores = []
    for fold in range(3):
        model = ssp_encode.train(data.select(folds != fold), "onehot")
        predicted = [one.target for one in model.predict(data.select(folds == fold))]
        scores.append(spearmanr(predicted, table["charge"][folds == fold]).statistic)
    assert row["forecast"]["score"] == pytest.approx(np.average(scores, weights=np.bincount(folds)), abs=1e-3)


def test_shuffled_labels_give_no_signal(table, kind):
    random = np.random.default_rng(0)
    wide = {name: random.normal(size=400) for name in table["id"]}
    shuffled = table.assign(**{COLUMNS[kind]: random.permutation(table[COLUMNS[kind]])})
    ranking = ssp_encode.rank(proteins(shuffled, kind, tracks={"wide": wide}))
    assert ranking.recommended is None and "No encoder carries signal" in ranking.summary


def test_ready_embeddings_are_tracks(table):
    """UniProt's file has a vector under each accession. It has more values than there are proteins."""
    random = np.random.default_rng(0)
    direction = random.normal(size=300)
    with h5py.File("per-protein.h5", "w") as file:
        for row in table.itertuples():
            file[row.id] = (5 * row.charge * direction + random.normal(size=300)).astype(np.float16)
    data = proteins(table, "real", tracks={"t5": "per-protein.h5"})
    assert ssp_encode.rank(data).recommended.encoder == "t5"
    model = ssp_encode.train(data.select(slice(160)), "t5")
    assert ssp_encode.score(model.predict(data), data.select(slice(160, None))).to_dict()["spearman"] > 0.9
    with pytest.raises(UsageError, match="needs t5 for each residue"):
        ssp_encode.train(data, "t5:max")
    with pytest.raises(DataError, match="--per-protein"):
        load(table[["id", "sequence"]], tracks={"t5": "per-protein.h5"})


def test_a_first_protein_as_long_as_its_vector_misleads_nothing(table):
    width = len(table["sequence"][0])
    data = proteins(table, "real", tracks={"mine": {name: np.arange(width) for name in table["id"]}})
    assert data["p1"].tracks["mine"].tolist() == list(range(width))


@pytest.mark.parametrize("ending", ["csv", "jsonl", "fasta"])
def test_from_a_table_to_scores(cli, table, kind, ending):
    """The test set lacks a class, so that its letters for the words are not the model's."""
    test = table[160:].query("place != 'Cell membrane'")
    table[:160].to_csv("train.csv", index=False)
    test.to_csv("test.csv", index=False)
    declared = ["--target", f"{COLUMNS[kind]}={kind}", "--per-protein"]
    said = [cli("train", "train.csv", *declared, "--encoder", "onehot", "-o", "m")]
    said.append(cli("predict", "m", "test.csv", "-o", f"p.{ending}"))
    said.append(cli("score", f"p.{ending}", "--truth", "test.csv", *declared, "--per-chain"))
    assert not re.search("residue|window", "".join(one.out for one in said))

    model = ssp_encode.load_model("m")
    frame = model.predict(test).to_frame()
    assert frame["id"].tolist() == test["id"].tolist()
    truth = expected(test, kind)
    if kind == "real":
        wanted = {"spearman": spearmanr(frame["prediction"], truth).statistic}
    elif kind == "binary":
        wanted = {"f1": f1_score(truth, frame["prediction"], pos_label="1")}
        wanted |= (
            {} if ending == "fasta" else {"auprc": average_precision_score(test["is_basic"], frame["p_1"])}
        )
    else:
        assert "Cell membrane" in set(frame["prediction"])
        wanted = {
            "accuracy": accuracy_score(truth, frame["prediction"]),
            "macro_f1": f1_score(truth, frame["prediction"], average="macro"),
        }
    from_file = cli("score", f"p.{ending}", "--truth", "test.csv", *declared, "--json").json
    held = ssp_encode.score(model.predict(test), proteins(test, kind)).to_dict()
    for scores in (from_file, held):
        assert {key: scores[key] for key in wanted} == pytest.approx(wanted, abs=1e-6)
        assert kind != "classes" or set(scores["confusion"]) == set(PLACES)


def test_benchmark_and_reports_speak_of_proteins(cli, table, kind):
    table.assign(split=np.where(table.index < 160, "train", "test")).to_csv("t.csv", index=False)
    declared = ["t.csv", "--target", f"{COLUMNS[kind]}={kind}", "--per-protein"]
    encoders = ["--encoders", "onehot:mean,onehot:max+atchley:mean:pca=2"]
    for command in (["rank", "--baseline", "onehot:max"], ["benchmark"]):
        said = cli(*command, *declared, *encoders, "--report", "r.html", "--force").out
        page = re.sub(r"<(style|svg).*?</\1>", "", Path("r.html").read_text(), flags=re.DOTALL)
        results = page.partition("<h2>Methods")[0]  # which define an encoder by what it gives each residue
        assert not re.search("residue|window", said + results) and "window" not in page


def test_a_language_model_is_pooled_as_it_runs(cli, table, esm2, monkeypatch):
    monkeypatch.setenv("SSP_ENCODE_CACHE", str(Path("cache").absolute()))
    table[:60].to_csv("t.csv", index=False)
    declared = ["--target", "place=classes", "--per-protein"]
    said = cli("rank", "t.csv", *declared, "--encoders", "esm2-8m.1:first=5,esm2-8m.2:mean").out
    assert "Use ESM-2 8M, layer 1 (first 5 residues)" in said
    sizes = [np.load(path).shape for path in Path("cache").rglob("*.npy")]
    assert set(sizes) == {(3, 320)}

    cli(*shlex.split(said.splitlines()[1])[1:])
    new = table[60:70][["id", "sequence"]]
    by_residue = ssp_encode.embed(load(new), "esm2-8m", layers=[1], precision="float32")
    model = ssp_encode.load_model("best.model")
    ours, theirs = (model.predict(data, precision="float32").to_frame() for data in (new, by_residue))
    assert ours["prediction"].tolist() == table["place"][60:70].tolist()
    np.testing.assert_allclose(ours.filter(like="p_"), theirs.filter(like="p_"), atol=0.01)

    cli(
        "embed",
        "t.csv",
        *declared,
        "--model",
        "esm2-8m",
        "--layers",
        "1",
        "--precision",
        "float32",
        "-o",
        "means.h5",
    )
    first = table[:1][["id", "sequence"]]
    (whole,) = ssp_encode.embed(load(first), "esm2-8m", layers=[1], precision="float32")
    mean = whole.tracks["esm2_t6.1"].astype(float).mean(axis=0)
    np.testing.assert_allclose(load("means.h5")["p0"].tracks["esm2_t6.1"], mean, atol=0.01)
    for spec in ("esm2-8m.1", "esm2-8m.1:mean"):
        assert len(ssp_encode.predict(ssp_encode.train("means.h5", spec), new)) == len(new)


def test_what_needs_residues_is_refused(table, small):
    data = proteins(table, "real")
    for call, cause in (
        (lambda: ssp_encode.rank(data, "onehot", [5]), "there is no window"),
        (lambda: ssp_encode.train(data, "onehot@5"), "has a window"),
        (lambda: ssp_encode.train(data, "onehot", model="cnn"), "is learnt by ridge"),
        (lambda: ssp_encode.rank(data, "onehot:pca=2:mean"), "before any stage that learns"),
        (lambda: ssp_encode.search(data), "search needs a label for each residue"),
        (lambda: ssp_encode.rank(small, "onehot:mean"), "needs a target with --per-protein"),
    ):
        with pytest.raises(UsageError, match=cause):
            call()


def test_a_store_and_a_model_of_version_3_open():
    wanted = json.loads((FIXTURES / "version_3.json").read_text())
    data = load(FIXTURES / "store_v3.h5")
    assert labels_of(data) == wanted["labels"]
    assert [chain.tracks["mine"].tolist() for chain in data] == wanted["vectors"]
    predictions = ssp_encode.predict(FIXTURES / "ridge_v3.model", data)
    assert [one.target for one in predictions] == wanted["predicted"]
    np.testing.assert_allclose(
        [one.probabilities[0] for one in predictions], wanted["probabilities"], atol=1e-5
    )
