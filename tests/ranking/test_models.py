"""Choosing a language model from a sample.

The models are tiny, with random weights. Labels that are cut from one layer make that layer the answer.
"""

import gc
import re
import shlex
import shutil
import weakref
from pathlib import Path

import numpy as np
import pytest
from helpers import ORDER, fasta, tiny_esm2, write

import ssp_encode
from ssp_encode import Chain, Dataset, rank
from ssp_encode.compute.workers import Threads
from ssp_encode.encoders.encoder import Encoder
from ssp_encode.io.tracks import add_track
from ssp_encode.preparation import esm2_backend
from ssp_encode.preparation.language_models import LanguageModel
from ssp_encode.preparation.prepare import Prepared, prepare
from ssp_encode.ranking import probe_network, samples
from ssp_encode.ranking.probe import Prober, SampleSize

CHAINS = 240
LENGTH = 25
FIRST = 40  # chains


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sizes")
    sizes = {"small": (4, 1), "large": (16, 4)}
    found = {name: tiny_esm2(folder / name, *size, spread=0.4) for name, size in sizes.items()}
    return found | {"twin": shutil.copytree(found["large"], folder / "twin")}


@pytest.fixture(scope="module")
def sequences():
    random = np.random.default_rng(0)
    return {f"c{number}": "".join(random.choice(list(ORDER), LENGTH)) for number in range(CHAINS)}


@pytest.fixture(scope="module")
def labels(models, sequences):
    """The sign of that direction in the large model's layer 3 which its other layers tell least of."""
    data = ssp_encode.embed(sequences, models["large"], layers="all")
    layers = [data.track(f"large.{layer}").astype(float) for layer in range(5)]
    own = np.linalg.qr(layers[3] - layers.pop(3).mean(axis=0))[0]
    others = np.column_stack([*layers, np.ones(len(own))])
    unexplained = own - others @ np.linalg.lstsq(others, own)[0]
    values = own @ np.linalg.svd(unexplained, full_matrices=False)[2][0]
    return ["".join(row) for row in np.where(values > 0, "1", "0").reshape(CHAINS, -1)]


@pytest.fixture(autouse=True)
def small_samples(monkeypatch):
    monkeypatch.setattr(samples, "FIRST_RESIDUES", FIRST * LENGTH)
    monkeypatch.setattr(samples, "FIRST_GROUPS", FIRST)
    monkeypatch.setattr(probe_network, "_FEWEST_STEPS", 30)


@pytest.fixture
def embedded(monkeypatch):
    """Record each model's name, layers and sequences as it runs. A measurement of speed is not recorded."""
    runs = []
    run = LanguageModel.run

    def recorded(self, sequences):
        if len(sequences) > 4:
            runs.append((self.prefix, self.layers, list(sequences)))
        return run(self, sequences)

    monkeypatch.setattr(LanguageModel, "run", recorded)
    monkeypatch.setattr("ssp_encode.preparation.embedding_speed._FEWEST_SECONDS", 0)
    return runs


def binary(sequences, labels):
    chains = [
        Chain(name, text, target=own) for (name, text), own in zip(sequences.items(), labels, strict=True)
    ]
    return Dataset.from_chains(chains, "binary")


def ranked(data, *models, **options):
    return rank(data, "onehot", [1], language_model=models, groups=False, **options)


def test_the_right_layer_from_a_sample_and_the_commands_that_follow(cli, models, sequences, labels, embedded):
    write(
        "my data.txt",
        fasta({name: f"{text}\n{own}" for (name, text), own in zip(sequences.items(), labels, strict=True)}),
    )
    command = [
        "rank",
        "my data.txt",
        "--target",
        "site=binary",
        "--encoders",
        "onehot",
        "--windows",
        1,
        "--no-groups",
    ]
    command += ["--language-model", models["large"], "--language-model", models["small"]]
    outcome = cli(*command, "--json", "--plot", "a.png", "--report", "a.html", "--csv", "a.csv")
    found = outcome.json

    assert f"on {FIRST} of the {CHAINS} chains (1,000 residues) will take about" in outcome.err
    assert [(name, len(texts)) for name, _, texts in embedded] == [("large", FIRST), ("small", FIRST)]
    assert found["recommended"] == {"encoder": "large.3", "window": 1}
    layers = {f"large.{layer}" for layer in range(5)} | {"small.0", "small.1"}
    assert {row["encoder"] for row in found["results"]} == {"psoh", *layers}
    small, large = found["models"]
    assert (small["name"], small["gain"], small["bytes_per_residue"]) == (str(models["small"]), None, 8)
    assert (large["layer"], large["for_data"]["bytes"]) == (3, CHAINS * LENGTH * 16 * 2)
    assert large["for_10000_proteins"]["bytes"] == 10_000 * LENGTH * 16 * 2
    assert large["gain"]["score"] == pytest.approx(large["forecast"]["score"] - small["forecast"]["score"])
    assert large["gain"]["interval"][0] > 0.1

    kept = [folder.name for folder in Path("user.cache/embeddings").glob("large.*")]
    assert len(kept) == 3 and "large.3" in kept and not list(Path("user.cache/samples").glob("*"))
    again = cli(*command, "--json").json
    assert len(embedded) == 2 and (again["results"], again["models"]) == (found["results"], found["models"])

    _, embed, train = found["summary"].split("\n")
    cli(*shlex.split(embed)[1:])
    assert "mlp on large.3 at window 1" in cli(*shlex.split(train)[1:]).out


def test_the_sample_grows_only_for_the_models_in_the_running(
    models, sequences, labels, embedded, monkeypatch
):
    """Two copies of one model are made to stay in doubt, and the first of them counts as the cheaper."""
    monkeypatch.setattr("ssp_encode.ranking.model_comparison.tolerance_for", lambda measure: -1e-9)
    found = ranked(binary(sequences, labels), *models.values()).to_dict()
    assert [row["chains"] for row in found["models"]] == [FIRST, CHAINS, CHAINS]
    assert found["recommended"]["encoder"] == "large.3" and re.search(
        r"ties with \S+, layer 3", found["summary"]
    )
    for name, count in {"small": FIRST, "large": CHAINS, "twin": CHAINS}.items():
        texts = [text for model, _, own in embedded if model == name for text in own]
        assert len(texts) == len(set(texts)) == count
    assert max(len(layers) for _, layers, _ in embedded[3:]) <= 3


def test_a_model_that_adds_nothing_gives_way_to_one_hot_on_all_chains(models, sequences, embedded):
    labels = ["".join("01"[letter in "KRH"] for letter in text) for text in sequences.values()]
    ranking = ranked(binary(sequences, labels), models["large"])
    assert ranking.recommended == ("psoh", 1) and ranking.to_dict()["chains"] == CHAINS
    assert "No language model is worth its cost" in ranking.summary
    assert ranking.summary.endswith("ssp_encode.train(data, 'onehot', 1)")
    assert sum(len(texts) for _, _, texts in embedded) < CHAINS
    ranking.plot("column")


def test_random_labels_carry_no_signal(models, sequences):
    random = np.random.default_rng(1)
    labels = ["".join(random.choice(list("01"), LENGTH)) for _ in sequences]
    ranking = ranked(binary(sequences, labels).select(slice(60)), models["small"])
    assert ranking.recommended is None and "No setting carries signal" in ranking.summary
    ranking.plot()


def test_a_baseline_stays_and_gains_are_corrected_for_the_dropped_layers_too(models, sequences, labels):
    ranking = ranked(binary(sequences, labels), models["large"], baseline="large.0@1")
    assert (ranking.baseline, ranking.recommended) == (("large.0", 1), ("large.3", 1))
    surest = min((row.gain for row in ranking.rows), key=lambda gain: gain.p_uncorrected)
    assert surest.p_value / surest.p_uncorrected > len(ranking.to_dict()["results"])


def test_one_model_is_in_memory_at_a_time_and_an_interrupted_run_resumes(
    models, sequences, labels, embedded, monkeypatch
):
    alive = weakref.WeakSet()
    start = esm2_backend.Esm2.__init__
    others = []

    def watched(self, *arguments):
        others.append(len(alive))
        alive.add(self)
        if len(others) == 2:
            raise KeyboardInterrupt
        start(self, *arguments)

    monkeypatch.setattr(esm2_backend.Esm2, "__init__", watched)
    data = binary(sequences, labels)
    with pytest.raises(KeyboardInterrupt):
        ranked(data, models["large"], models["small"])
    gc.collect()
    assert ranked(data, models["large"], models["small"]).recommended == ("large.3", 1)
    assert [name for name, _, _ in embedded] == ["large", "small"] and others == [0, 0, 0]


def test_search_takes_the_best_layers_from_chains_that_it_may_see(models, sequences, labels, embedded):
    data = binary(sequences, labels)
    found = ssp_encode.search(data, "onehot", [1], language_model=models["large"], groups=False)
    assert "large.3" in found.recommended.encoder
    (_, all_layers, sample), (_, kept, rest) = embedded
    assert (len(all_layers), len(kept), len(sample) + len(rest)) == (5, 3, CHAINS)
    prepared = prepare(data, data.target(), [], groups=False)
    assert not {chain.sequence for chain in prepared.chains.select(prepared.folds(5, 0) == 0)} & set(sample)


def test_samples_are_nested_and_keep_a_rare_class_whatever_the_order_of_the_files(sequences):
    data = binary(sequences, [f"{int(number < 20)}".ljust(LENGTH, "0") for number in range(CHAINS)])

    def drawn(data, doublings):
        prepared = prepare(data, data.target(), [], groups=False)
        return set(samples.draw_sample(prepared, 0, 16, doublings).prepared.chains.ids)

    assert len(drawn(data, 0) & set(data.ids[:20])) == 15 and len(drawn(data, 0)) < FIRST + 15
    assert drawn(data, 0) < drawn(data, 1) < drawn(data, 2) == set(data.ids)
    assert drawn(data.select(np.arange(CHAINS)[::-1]), 0) == drawn(data, 0)


def test_a_sample_takes_strangers_before_relatives(sequences, labels):
    data = binary(sequences, labels).with_chains(group=np.arange(CHAINS) // 4)
    sample = samples.draw_sample(Prepared.of(data, data.target()), 0, 16).prepared
    assert len(sample.chains) == len(set(sample.groups)) == FIRST


def test_useless_columns_cost_less_on_a_sample(small):
    """On all the data they would cost little, so the sample's forecast must not hold them against a model."""
    random = np.random.default_rng(0)
    data = add_track(small, "noise", lambda chain: random.normal(size=(len(chain.sequence), 600)))
    prepared = prepare(data, data.target(), [], groups=False)
    settings = [Encoder.parse(spec) for spec in ("pssm@5", "pssm@5+noise@1")]

    def loss(share):
        prober = Prober(prepared, SampleSize.of(settings, data), 0, Threads(1), share=share)
        narrow, wide = prober.forecasts(settings)
        return narrow.value - wide.value

    assert loss(0.01) < loss(1) - 0.02


def test_a_beaten_baseline_is_not_embedded_for_all_chains(models, sequences, embedded):
    labels = ["".join("01"[letter in "KRH"] for letter in text) for text in sequences.values()]
    ranking = ranked(binary(sequences, labels), models["small"], baseline="small.1@1")
    assert ranking.recommended == ("psoh", 1)
    assert sum(len(texts) for _, _, texts in embedded) < CHAINS


def test_a_model_that_leads_but_ties_is_not_said_to_be_as_close_as_another_window(
    models, sequences, labels, monkeypatch
):
    monkeypatch.setattr("ssp_encode.stats.Difference.is_tie", lambda *arguments: True)
    ranking = ranked(binary(sequences, labels).select(slice(FIRST)), models["large"])
    assert ranking.recommended == ("psoh", 1) and ranking.to_dict()["best"]["encoder"] == "large.3"
    assert "within 0.2 points" not in ranking.summary and "large, layer 3" in ranking.summary


def test_a_sample_that_is_rich_in_a_rare_class_promises_no_higher_score(models, sequences, labels):
    rare = [own if number < 16 else "?" * 5 + "0" * (LENGTH - 5) for number, own in enumerate(labels)]
    data = binary(sequences, rare)
    ranking = rank(data, "large.3", language_model=models["large"], groups=False)
    assert any("commoner than in the data: 1 is" in note for note in ranking.notes)
    assert "may score lower" in ranking.summary and "score higher" not in ranking.summary
