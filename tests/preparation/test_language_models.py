import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from helpers import EXAMPLES, ORDER, contents, fasta, write
from safetensors.numpy import load_file, save_file

from ssp_encode import ProgramError, UsageError, embed, load, train
from ssp_encode.errors import DataError
from ssp_encode.preparation import forward_passes

TOKENS = ["<cls>", "<pad>", "<eos>", "<unk>", *"LAGVSERTIDPKQNFYMHWCXBUZO.-", "<null_1>", "<mask>"]


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """ESM-2's architecture with random weights, and room for 40 residues."""
    folder = tmp_path_factory.mktemp("models") / "Tiny model"
    config = transformers.EsmConfig(
        vocab_size=len(TOKENS),
        hidden_size=16,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=32,
        max_position_embeddings=44,
        position_embedding_type="rotary",
        pad_token_id=1,
        mask_token_id=32,
        token_dropout=True,
    )
    torch.manual_seed(0)
    transformers.EsmModel(config).save_pretrained(folder)
    transformers.EsmTokenizer(str(write(folder / "vocab.txt", "\n".join(TOKENS)))).save_pretrained(folder)
    return folder


def plain(name):
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModel.from_pretrained(name).eval()

    @torch.no_grad()
    def layers(sequence):
        return [
            state[0, 1:-1].numpy()
            for state in model(
                **tokenizer(sequence, return_tensors="pt"), output_hidden_states=True
            ).hidden_states
        ]

    return layers


def assert_close(ours, theirs):
    assert ours.dtype == np.float16
    np.testing.assert_allclose(ours, theirs, rtol=2**-10, atol=1e-4)


@pytest.mark.parametrize("tokens", [1, 2048])
def test_esm2_equals_a_plain_call_whatever_the_batch(esm2, monkeypatch, tokens):
    monkeypatch.setitem(forward_passes._BATCH_TOKENS, "cpu", tokens)
    layers = plain(esm2)
    data = load(EXAMPLES / "sequences.fasta").select(slice(4))
    for chain in embed(data, esm2, layers="all", device="cpu", precision="float32"):
        for number, values in enumerate(layers(chain.sequence)):
            assert_close(chain.tracks[f"esm2_t6.{number}"], values)


def test_long_chains_and_odd_letters(tiny):
    long = "".join(np.random.default_rng(0).choice(list(ORDER), 80))
    data = embed(
        load(write("s", fasta({"long": long, "odd": "MKJ*JUW"}))), tiny, name="t", precision="float32"
    )
    layers = plain(tiny)
    expected = [layers(long[:40])[2][:30], layers(long[20:60])[2][10:30], layers(long[40:])[2][10:]]
    assert_close(data["long"].tracks["t.2"], np.concatenate(expected))
    assert_close(data["odd"].tracks["t.2"], layers("MKXXXUW")[2])


def test_it_resumes_and_its_layers_rank(cli, tiny):
    embed(load(EXAMPLES).select(slice(5)), tiny, layers=[0, 2], cache="a.h5.cache")
    assert (
        "7 sequences; 5 were finished"
        in cli("embed", EXAMPLES, "--model", tiny, "--layers", "0,2", "-o", "a.h5").err
    )
    assert not Path("a.h5.cache").exists()
    fresh = embed(load(EXAMPLES), tiny, layers=[0, 2])
    assert [row[:6] for row in contents(load("a.h5"))] == [row[:6] for row in contents(fresh)]
    assert_close(load("a.h5").track("tiny_model.2"), fresh.track("tiny_model.2"))
    rows = cli("rank", "a.h5", "--encoders", "tiny_model.*", "--windows", 1, "--json").json["results"]
    assert [row["encoder"] for row in rows] == ["tiny_model.0", "tiny_model.2"]
    assert (
        "replace the track tiny_model.2" in cli("embed", "a.h5", "--model", tiny, "-o", "a.h5", status=1).err
    )


def test_a_model_recomputes_its_tracks_from_a_folder(cli, tiny):
    cli("embed", EXAMPLES, "--model", tiny, "--layers", "1,2", "--precision", "float32", "-o", "a.h5")
    spec = "tiny_model.2:pca=4+tiny_model.1"
    cli("train", "a.h5", "--encoder", spec, "--model", "head", "--epochs", 30, "-o", "m")
    sequences = EXAMPLES / "sequences.fasta"
    assert "--language-model" in cli("predict", "m", sequences, "-o", "-", status=1).err
    remade = cli("predict", "m", sequences, "--language-model", tiny, "--precision", "float32", "-o", "-")
    assert remade.out == cli("predict", "m", "a.h5", "-o", "-").out
    assert set(remade.out.split()[1]) == set("HEC")


def test_bad_layers_and_models(cli, tiny):
    assert (
        "layers 0 to 2" in cli("embed", EXAMPLES, "--model", tiny, "--layers", 3, "-o", "a.h5", status=2).err
    )
    write("void/README", "")
    assert "cannot be loaded" in cli("embed", EXAMPLES, "--model", "void", "-o", "a.h5", status=1).err


def retrained(tiny, folder):
    """Copy the tiny model, with other weights."""
    shutil.copytree(tiny, folder)
    weights = load_file(Path(folder, "model.safetensors"))
    save_file({name: -values for name, values in weights.items()}, Path(folder, "model.safetensors"))
    return folder


def test_missing_weights_are_refused(tiny):
    shutil.copytree(tiny, "m")
    weights = load_file("m/model.safetensors")
    save_file(
        {name: values for name, values in weights.items() if ".layer.1." not in name}, "m/model.safetensors"
    )
    with pytest.raises(ProgramError, match=r"lacks the weights encoder\.layer\.1"):
        embed(["MKV"], "m")


@pytest.mark.slow
def test_another_revision_on_the_hub_is_embedded_again(tiny):
    """The hub's client reads its settings once, so this takes a process of its own."""
    snapshots = Path("hub/models--lab--tiny/snapshots")
    shutil.copytree(tiny, snapshots / ("a" * 40))
    retrained(tiny, snapshots / ("b" * 40))
    write("hub/models--lab--tiny/refs/main", "")
    script = """
import json, pathlib, ssp_encode
for commit in "ab":
    pathlib.Path("hub/models--lab--tiny/refs/main").write_text(commit * 40)
    data = ssp_encode.embed(["MKV"], "lab/tiny", cache="cache")
    origin = data.info()["track_details"]["tiny.2"]["origin"]
    print(json.dumps([origin["revision"], data["1"].tracks["tiny.2"].tolist()]))
try:
    ssp_encode.embed(["MKV"], "lab/absent", revision="c" * 40)
except ssp_encode.ProgramError as error:
    print(error)
"""
    offline = {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": "hub"}
    *runs, error = subprocess.check_output(
        [sys.executable, "-c", script], env=offline, text=True
    ).splitlines()
    (first_revision, first), (second_revision, second) = map(json.loads, runs)
    assert (first_revision, second_revision) == ("a" * 40, "b" * 40) and first != second
    assert "not on this machine" in error and f"hf download lab/absent --revision {'c' * 40}" in error


def test_two_models_never_share_a_track(tiny):
    shutil.copytree(tiny, "esm1v_t33_650M_UR90S_1")
    data = embed(EXAMPLES, "esm1v_t33_650M_UR90S_1")
    with pytest.raises(UsageError, match="--name"):
        embed(data, retrained(tiny, "esm1v_t33_650M_UR90S_2"))
    model = train(data, "esm1v_t33.2", 1, epochs=1)
    with pytest.raises(DataError, match="the weights of esm1v_t33_650M_UR90S_1 were"):
        model.predict(embed(["MKV"], retrained(tiny, "tuned/esm1v_t33_650M_UR90S_1")))


def test_a_vocabulary_of_pairs_is_refused(tiny):
    shutil.copytree(tiny, "saprot")
    write("saprot/vocab.txt", "\n".join([*TOKENS[:4], *(f"{a}#" for a in ORDER), "<mask>"]))
    with pytest.raises(UsageError, match="one known token"):
        embed(["MKV"], "saprot")
