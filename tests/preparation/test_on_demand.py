"""Layers that a SPEC names and the data lacks, made by the real ESM-2 8M."""

import re
import shutil
from pathlib import Path
from types import SimpleNamespace

import h5py
import numpy as np
import pytest
from helpers import EXAMPLES, plain

import ssp_encode
from ssp_encode import Chain, DataError, UsageError, load, rank, train
from ssp_encode.encoders import ChainDataset, WindowEncoder
from ssp_encode.preparation.language_models import LanguageModel


@pytest.fixture(scope="module")
def chains():
    return [Chain(chain.id, chain.sequence[:30], chain.states[:30]) for chain in load(EXAMPLES)]


@pytest.fixture(scope="module")
def stored(esm2, chains):
    return ssp_encode.embed(chains, esm2, layers=[1, 2])


@pytest.fixture
def embedded(esm2, monkeypatch):
    """Record the layers and the number of sequences of each run of a model."""
    runs = []
    run = LanguageModel.run

    def recorded(self, sequences):
        runs.append((self.layers, len(sequences)))
        return run(self, sequences)

    monkeypatch.setattr(LanguageModel, "run", recorded)
    return runs


def test_every_command_gets_the_values_of_embed_from_one_pass(chains, stored, embedded):
    expected = stored.track("esm2_t6.2")
    ssp_encode.encode(chains, "ESM2-8M.2", 1, "a.h5", all_residues=True)
    with h5py.File("a.h5") as file:
        np.testing.assert_array_equal(file["X"], expected)
    np.testing.assert_array_equal(WindowEncoder("esm2_t6.2", 1).fit_transform(chains), expected)
    np.testing.assert_array_equal(np.vstack([item.x for item in ChainDataset(chains, "esm2-8m.2")]), expected)
    model = train(chains, "esm2-8m.2:pca=4", 1, epochs=1)
    assert model.record["tracks"] == train(stored, "esm2_t6.2:pca=4", 1, epochs=1).record["tracks"]
    assert embedded == [([2], 12)]
    assert [folder.name for folder in Path("user.cache/embeddings").iterdir()] == ["esm2_t6_8m_ur50d.2"]


def test_train_embeds_no_test_chain(chains, embedded):
    train(plain(chains[:9]) + plain(chains[9:], split="test"), "esm2-8m.1", epochs=1)
    assert embedded == [([1], 9)]


def test_validate_and_benchmark_embed_each_set_once_for_all_layers(chains, stored, embedded):
    specs = ["esm2-8m.1", "esm2-8m.2"]
    options = {"epochs": 1, "seeds": 1, "baseline": "esm2-8m.2"}
    table = ssp_encode.benchmark(chains[:8], {"t": chains[8:]}, specs, **options).to_dict()
    assert embedded == [([1, 2], 8), ([1, 2], 4)]
    training, test = stored.select(slice(8)), stored.select(slice(8, None))
    assert (
        table["results"] == ssp_encode.benchmark(training, {"t": test}, specs, **options).to_dict()["results"]
    )

    def validated(data, test):
        return ssp_encode.validate(data, specs, [1], test=test, epochs=1).to_dict()["results"]

    assert validated(chains[:8], chains[8:]) == validated(training, chains[8:]) == validated(training, test)
    assert len(embedded) == 2


def test_validate_embeds_a_marked_test_set(chains, embedded):
    data = plain(chains[:9]) + plain(chains[9:], split="test")
    ssp_encode.validate(data, "esm2-8m.1", [1], folds=2, epochs=1)
    assert embedded == [([1], 9), ([1], 3)]


def test_the_command_that_rank_ends_with_embeds_nothing_again(cli, embedded):
    ssp_encode.save(EXAMPLES, "a.h5")
    out = cli("rank", "a.h5", "--encoders", "esm2-8m.[56]", "--reduction", "H/E").out
    command = out.splitlines()[1].split()
    assert command[:6] == ["ssp-encode", "train", "a.h5", "--reduction", "H/E", "--encoder"]
    assert command[6] in ("esm2-8m.5", "esm2-8m.6")
    embedded.clear()
    cli(*command[1:], "--epochs", 1)
    assert embedded == []


def test_no_cache_keeps_no_embeddings(cli, chains, embedded):
    ssp_encode.save(chains, "a.h5")
    cli(
        "validate",
        "a.h5",
        "--encoders",
        "esm2-8m.1",
        "--windows",
        1,
        "--folds",
        2,
        "--epochs",
        1,
        "--no-cache",
    )
    assert embedded and list(Path().iterdir()) == [Path("a.h5")]


def test_the_tracks_of_a_store_are_ranked_by_default_and_need_no_model(stored, embedded):
    ssp_encode.save(stored, "a.h5")
    for encoders, others in ((None, ["psoh", "scma"]), ("esm2-8m.*", [])):
        found = rank("a.h5", encoders, [1], probe="none").to_dict()
        assert [row["encoder"] for row in found["results"]] == [*others, "esm2_t6.1", "esm2_t6.2"]
    assert embedded == []


def test_a_track_of_the_users_keeps_a_models_name(chains, embedded):
    own = {chain.id: np.ones((30, 3)) for chain in chains}
    ssp_encode.save(chains, "a.h5")
    data = load("a.h5", tracks={"esm2-8m": own, "esm2-8m.1": own})
    assert len(ChainDataset(data, "esm2-8m+esm2-8m.1").feature_names) == 6 and embedded == []


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("esm2-8m", "all 7 layers of that model; name one"),
        ("esm2-8m.7", "has the layers 0 to 6"),
        ("esm2-3b.1", "esm2-650m"),
    ],
)
def test_what_names_no_layer_is_refused(chains, spec, message):
    with pytest.raises(UsageError, match=message):
        train(chains, spec, 1)


def test_layers_of_other_weights_are_not_mixed_in(chains, esm2, tiny):
    data = ssp_encode.embed(chains, tiny, name="esm2_t6")
    with pytest.raises(UsageError, match=r"esm2_t6\.2 is from other weights"):
        train(data, "esm2-8m.1", 1)


def test_a_tuned_copy_gets_a_name_of_its_own(chains, tiny):
    shutil.copytree(tiny, "esm2_t6_tuned")
    found = rank(chains, "onehot", [1], language_model="esm2_t6_tuned", probe="none").to_dict()
    assert found["results"][-1]["encoder"] == "esm2_t6_tuned.2"


def test_a_full_disk_is_refused_before_the_work(chains, embedded, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=1000))
    with pytest.raises(DataError, match="SSP_ENCODE_CACHE"):
        train(chains, "esm2-8m.1", 1)
    assert embedded == []


def test_embed_and_predict_say_their_cost_and_speed(cli, small_store, tiny, monkeypatch):
    monkeypatch.setattr("ssp_encode._util.messages._SECONDS_BETWEEN_LINES", 0)
    _, first, second, *_, last = cli(
        "embed", small_store, "--model", tiny, "--layers", "all", "-o", "a.h5"
    ).err.splitlines()
    assert f"{load(small_store).residues * 3 * 16 * 2 / 1e6:.0f} MB on disk" in first
    assert re.search(r"[\d,]+ a second, about .* left", second) and last.endswith(" a second")
    train(load("a.h5").select(slice(9)), "tiny_model.0", 1, epochs=1).save("m")
    err = cli("predict", "m", EXAMPLES / "sequences.fasta", "--language-model", tiny, "-o", "out").err
    assert re.search(r"Predicting residues: .* a second, about .* left", err)
