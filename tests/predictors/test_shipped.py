"""The predictors that ship. Only the smallest one's language model is downloaded."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import EXAMPLES, ORDER, fasta, lacking, write

import ssp_encode
from ssp_encode.choices import SHIPPED
from ssp_encode.predictors.model_file import model_path

UBIQUITIN = "MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKESTLHLVLRLRGG"


@pytest.fixture(scope="module")
def smallest():
    model = ssp_encode.load_model("esm2-8m")
    try:
        list(model.predict(["MKV"]))
    except ssp_encode.ProgramError as error:
        lacking(str(error))
    return model


@pytest.mark.parametrize("name", SHIPPED)
def test_each_is_small_pinned_and_listed(cli, name):
    assert model_path(name).stat().st_size <= 3_000_000
    record = ssp_encode.load_model(name.upper()).record
    assert record["states"] == 3 and record["training"]["sources"][0] == "netsurfp"
    assert all(len(track["origin"]["revision"]) == 40 for track in record["tracks"].values())
    assert name in cli("predict", "--help").out


@pytest.mark.parametrize("name", SHIPPED)
def test_none_was_trained_on_a_test_chain(benchmark, name):
    tested = ssp_encode.load(benchmark / "netsurfp", subset="test")
    assert not np.isin(tested.hashes, ssp_encode.load_model(name).training_hashes).any()


def test_ubiquitin_has_its_helix_and_its_first_hairpin(smallest):
    """PDB entry 1UBQ has strands at 2 to 7 and 12 to 16, and a helix at 23 to 34."""
    (prediction,) = smallest.predict({"ubiquitin": UBIQUITIN})
    assert prediction.states[2:6] == "EEEE" and prediction.states[12:15] == "EEE"
    assert prediction.states[23:32] == "H" * 9
    np.testing.assert_allclose(prediction.probabilities.sum(axis=1), 1, rtol=1e-5)


@pytest.mark.slow
def test_odd_chains_get_a_prediction(smallest):
    long = "".join(np.random.default_rng(0).choice(list(ORDER), 1100))
    chains = {"long": long, "one": "M", "odd": "MKXXUVLAAGU"}
    assert [len(one.states) for one in smallest.predict(chains)] == [1100, 1, 11]


@pytest.mark.parametrize("kind", ["fasta", "csv", "jsonl"])
def test_standard_output_scores_as_the_predictions_do(cli, smallest, kind):
    truth = ssp_encode.load(EXAMPLES).select(slice(3))
    write("in.fasta", fasta({chain.id: chain.sequence for chain in truth}))
    write(f"out.{kind}", cli("predict", "esm2-8m", "in.fasta", "--format", kind, "-o", "-").out)
    expected = ssp_encode.score(smallest.predict(truth), truth).to_dict()["q3"]
    assert ssp_encode.score(f"out.{kind}", truth).to_dict()["q3"] == expected > 0.6


def test_one_line_has_every_property(cli, smallest):
    """In 1UBQ, I3, V26 and I30 are buried, and K63 and R74 exposed. A tag and a linker are disordered."""
    write("in.fasta", fasta({"ubq": f"MGSSHHHHHHSSGSGSGSGS{UBIQUITIN}"}))
    line = json.loads(cli("predict", "esm2-8m", "in.fasta", "--format", "jsonl", "-o", "-").out)
    rsa, disorder = np.array(line["rsa"][19:]), np.array(line["disorder"])
    assert rsa[[3, 26, 30]].max() < 0.2 and rsa[[63, 74]].min() > 0.3
    assert disorder[:15].min() > line["disorder_threshold"] > disorder[22:90].max()
    assert line["eight_states"][43:52] == "H" * 9


def test_a_folder_and_a_figure(cli, smallest):
    write("in.fasta", fasta({"ubq": UBIQUITIN}))
    cli("predict", "esm2-8m", "in.fasta", "--format", "jsonl", "-o", "out", "--plot", "ubq.png")
    assert json.loads(Path("out/ubq.jsonl").read_text())["sequence"] == UBIQUITIN
    assert Path("ubq.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_predicting_imports_nothing_that_it_does_not_need(smallest):
    write("in.fasta", fasta({"ubq": UBIQUITIN}))
    command = [sys.executable, "-X", "importtime", "-m", "ssp_encode", "predict", "esm2-8m", "in.fasta"]
    done = subprocess.run(
        [*command, "--device", "cpu", "-o", "-"], capture_output=True, text=True, check=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "torch" in imported and not imported & {"transformers", "pandas", "sklearn", "matplotlib", "numba"}


def test_offline_it_says_what_is_missing(cli, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", "empty")
    out, err = cli("predict", "esm2-8m", EXAMPLES / "sequences.fasta", "-o", "-", status=1)
    assert not out and "hf download facebook/esm2_t6_8M_UR50D --revision" in err
