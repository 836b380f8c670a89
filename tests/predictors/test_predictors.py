import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import EXAMPLES, FIXTURES, fasta, write
from numpy.testing import assert_allclose
from safetensors import safe_open
from safetensors.numpy import load_file, save_file
from samples import SAMPLES

from ssp_encode import DataError, load, load_model, score, train
from ssp_encode.choices import MODELS
from ssp_encode.encoders import WindowEncoder
from ssp_encode.predictors.architectures import ARCHITECTURES

KINDS = [("mlp", "pssm:pca=8+freq:assorep", 5), ("paper-mlp", "pssm", 5), ("cnn", None, None)]


def probabilities(model, data, **options):
    return np.concatenate([prediction.probabilities for prediction in model.predict(data, **options)])


@pytest.fixture(scope="module")
def model_file(small, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "mlp.model"
    train(small, "pssm", 5, epochs=2).save(path)
    return path


@pytest.mark.slow
def test_mlp_on_jpred4(jpred4, blind):
    assert score(train(jpred4, "pssm", 17).predict(blind), blind).to_dict()["q3"] >= 0.81


@pytest.mark.parametrize(("kind", "encoder", "window"), KINDS)
def test_repeats_by_seed(small, kind, encoder, window):
    few = small.select(slice(20))
    first, again, other = (
        probabilities(train(few, encoder, window, model=kind, epochs=2, seed=seed, device="cpu"), few)
        for seed in (0, 0, 1)
    )
    assert np.array_equal(first, again)
    assert not np.allclose(first, other)


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "encoder", "window"), KINDS)
def test_learns_and_survives_saving(demo, small, kind, encoder, window):
    unseen = demo.select(slice(60, 90))
    model = train(small, encoder, window, model=kind, epochs=8, device="cpu")
    assert score(model.predict(unseen), unseen).to_dict()["q3"] > 0.6
    model.save("m")
    ours = probabilities(model, unseen)
    assert np.array_equal(ours, probabilities(load_model("m"), unseen))
    alone = [probabilities(model, unseen.select([at])) for at in range(len(unseen))]
    assert_allclose(np.concatenate(alone), ours, atol=1e-5)


def test_cnn_is_the_same_in_pieces(small, monkeypatch):
    model = train(small, model="cnn", epochs=1)
    whole = probabilities(model, small.select(slice(4)))
    monkeypatch.setattr("ssp_encode.predictors.networks._ROWS_AT_ONCE", 50)
    assert_allclose(probabilities(model, small.select(slice(4))), whole, atol=1e-5)


def test_mlp_equals_numpy_on_explicit_windows(small, model_file):
    weights = {name.removeprefix("network/"): values for name, values in load_file(model_file).items()}
    table = (WindowEncoder("pssm", 5).fit_transform(small) - np.tile(weights["mean"], 5)) / np.tile(
        weights["scale"], 5
    )
    hidden = np.maximum(table @ weights["hidden.weight"].T + weights["hidden.bias"], 0)
    odds = np.exp(hidden @ weights["output.weight"].T + weights["output.bias"])
    assert_allclose(
        probabilities(load_model(model_file), small), odds / odds.sum(axis=1, keepdims=True), atol=1e-5
    )


def test_paper_mlp_stops_after_thirty_epochs_without_gain():
    record = train(load(EXAMPLES), "pssm", 21, model="paper-mlp").record["training"]
    assert record["epochs"] == record["best_epoch"] + 30 and record["chains"] == 11


def test_marked_chains_stay_out_of_training(small):
    marked = small.with_chains(split=np.repeat(np.uint8([1, 2, 3]), [40, 12, 8]))
    model, plain = (train(data, "pssm:pca=6", 3, epochs=1) for data in (marked, small.select(slice(40))))
    assert np.array_equal(probabilities(model, small), probabilities(plain, small))
    assert model.record["validation"]["chains"] == 12


@pytest.mark.parametrize("kind", ["ss2", "horiz", "fasta", "csv"])
def test_every_format_scores_as_the_predictions_do(cli, model_file, small, small_store, kind):
    assert (
        "the training set has the sequence of"
        in cli("predict", model_file, small_store, "--format", kind, "-o", "p").err
    )
    expected = score(load_model(model_file).predict(small), small).to_dict()
    assert cli("score", "p", "--truth", small_store, "--json").json["per_chain"] == expected["per_chain"]
    assert "--force" in cli("predict", model_file, small_store, "--format", kind, "-o", "p", status=1).err


def test_ss2_columns_are_coil_helix_strand(cli, model_file):
    cli("predict", model_file, EXAMPLES, "-o", "p")
    first = next(load_model(model_file).predict(load(EXAMPLES)))
    assert_allclose(np.loadtxt(f"p/{first.id}.ss2", usecols=(4, 5, 3)), first.probabilities, atol=0.00051)


def test_eight_states_and_awkward_ids(cli, small_store):
    cli("train", small_store, "--encoder", "psoh", "--window", 3, "--states", 8, "--epochs", 1, "-o", "m")
    write(
        "t",
        "".join(
            f">{name}\nMKVLAWDRY{last}\nCHHGTEEBSC\n"
            for name, last in zip(["1abc_A", "1abc_a", "../x"], "ACD", strict=True)
        ),
    )
    cli("predict", "m", "t", "-o", "p")
    assert len({path.name.lower() for path in Path("p").glob("*.csv")}) == 3
    record = cli("score", "p", "--truth", "t", "--states", 8, "--json").json
    assert record["chains"] == 3 and record["q8"] <= record["q3"] and list(record["mcc"]) == list("HGEBTSC")
    assert "hold three states" in cli("predict", "m", "t", "--format", "ss2", "-o", "q", status=2).err


def test_missing_track_and_other_origin(cli, model_file):
    assert (
        "ssp-encode profile"
        in cli("predict", model_file, write("s", fasta({"a": "MKVW"})), "-o", "p", status=1).err
    )
    assert not Path("p").exists()
    assert (
        "from promod3, but this pssm is from hhsuite"
        in cli("predict", model_file, write("h", SAMPLES["hhm"]), "-o", "p").err
    )


def test_labels_of_another_rule_draw_a_warning(demo, caplog):
    model = train(demo.select(slice(100)), "psoh", 1, epochs=1)
    model.predict(demo.select(slice(100, 200)))
    assert "count G as" not in caplog.text
    model.predict(replace(demo.select(slice(100, 200)), reduction="H/EB"))
    assert "count G as helix and these labels as coil" in caplog.text


def test_damaged_foreign_and_newer_files(model_file):
    whole = model_file.read_bytes()
    with safe_open(model_file, "numpy") as file:
        header = json.loads(file.metadata()["ssp_encode"])
    save_file(load_file(model_file), "newer", {"ssp_encode": json.dumps({**header, "version": 99})})
    save_file({"a": np.zeros(1)}, "foreign")
    files = {
        "damaged or truncated": write("cut", whole[:-9]),
        "checksum": write("flipped", whole[:-1] + bytes([whole[-1] ^ 1])),
        "version 99, newer": "newer",
        "not an ssp_encode model": "foreign",
        "no such model": "absent",
    }
    for cause, path in files.items():
        with pytest.raises(DataError, match=cause):
            load_model(path)


@pytest.mark.parametrize("kind", ["mlp", "paper-mlp", "cnn"])
def test_version_1_still_predicts_the_same(kind):
    model = load_model(FIXTURES / f"{kind}_v1.model")
    expected = json.loads((FIXTURES / "models_v1.json").read_text())
    assert_allclose(probabilities(model, load(FIXTURES / "store_v1.h5")), expected[kind], atol=1e-4)


@pytest.mark.skipif(torch.cuda.is_available(), reason="this machine has a GPU")
def test_an_absent_device(cli):
    assert (
        "no cuda device"
        in cli("train", EXAMPLES, "--model", "cnn", "--device", "cuda", "-o", "m", status=1).err
    )


def test_the_command_line_offers_every_architecture():
    assert tuple(ARCHITECTURES) == MODELS


@pytest.mark.skipif(not torch.cuda.is_available(), reason="this machine has no GPU")
@pytest.mark.parametrize(("kind", "encoder", "window"), KINDS)
def test_a_gpu_agrees_with_the_processor(small, kind, encoder, window):
    model = train(small, encoder, window, model=kind, epochs=2, device="cuda")
    assert_allclose(
        probabilities(model, small, device="cuda"), probabilities(model, small, device="cpu"), atol=1e-2
    )
