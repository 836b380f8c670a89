import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from helpers import ESM_TOKENS, EXAMPLES, ORDER, contents, fasta, retrained, write
from safetensors.numpy import load_file, save_file

from ssp_encode import ProgramError, UsageError, embed, load, train
from ssp_encode.errors import DataError
from ssp_encode.preparation import esm2_backend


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
    monkeypatch.setattr(esm2_backend, "_BATCH_TOKENS", tokens)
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
    assert "no such folder" in cli("embed", EXAMPLES, "--model", "./void", "-o", "a.h5", status=1).err
    write("void/README", "")
    assert "cannot be loaded" in cli("embed", EXAMPLES, "--model", "void", "-o", "a.h5", status=1).err


def test_missing_weights_are_refused(tiny):
    shutil.copytree(tiny, "m")
    weights = load_file("m/model.safetensors")
    save_file(
        {name: values for name, values in weights.items() if ".layer.1." not in name}, "m/model.safetensors"
    )
    with pytest.raises(ProgramError, match=r"lacks the weights encoder\.layer\.1"):
        embed(["MKV"], "m")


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
    write("saprot/vocab.txt", "\n".join([*ESM_TOKENS[:4], *(f"{a}#" for a in ORDER), "<mask>"]))
    with pytest.raises(UsageError, match="one known token"):
        embed(["MKV"], "saprot")
