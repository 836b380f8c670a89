"""Each family of language models, as a tiny model of its classes with random weights.

The expected values come from the whole network, given token numbers that are looked up by hand.
"""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tokenizers
import torch
import transformers
from helpers import EXAMPLES, ORDER, lacking, write
from sentencepiece.sentencepiece_model_pb2 import ModelProto

from ssp_encode import DataError, UsageError, embed, train

LETTERS = ORDER + "XBUZO"
SEQUENCES = ["MQIFVKTLTGKTITLEVEPS", "MQIFVKTLTGKTITLEVEP", "MUZOBJX", "M"]
SIZES = {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 32}
T5_SIZES = {"d_model": 16, "num_layers": 3, "num_heads": 2, "d_kv": 8, "d_ff": 32, "vocab_size": 32}


def numbers(sequence, vocabulary, read_as_x):
    return [vocabulary.index("X" if letter in read_as_x else letter) for letter in sequence]


def prot_t5():
    vocabulary = ["<pad>", "</s>", "<unk>", *LETTERS]
    model = ModelProto(trainer_spec={"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1})
    for token, kind in zip(vocabulary[:3], ["CONTROL", "CONTROL", "UNKNOWN"], strict=True):
        model.pieces.add(piece=token, type=kind)
    for letter in LETTERS:
        model.pieces.add(piece=f"▁{letter}")
    write("m/tokenizer_config.json", json.dumps({"extra_ids": 0}))
    write("m/spiece.model", model.SerializeToString())  # as in the real checkpoints
    network = transformers.T5EncoderModel(transformers.T5Config(**T5_SIZES))
    return network, lambda sequence: [*numbers(sequence, vocabulary, "UZOJ"), 1], 0


def prost_t5():
    """Its README puts <AA2fold> before the residues, and reads B as X too."""
    _, without_prefix, _ = prot_t5()
    prefix = 3 + len(LETTERS)
    write("m/added_tokens.json", json.dumps({"<AA2fold>": prefix, "<fold2AA>": prefix + 1}))
    network = transformers.T5EncoderModel(transformers.T5Config(**T5_SIZES))
    return network, lambda sequence: [prefix, *without_prefix(sequence.replace("B", "X"))], 1


def ankh():
    vocabulary = ["<pad>", "</s>", "<unk>", *LETTERS]
    core = tokenizers.Tokenizer(tokenizers.models.Unigram([(token, 0.0) for token in vocabulary], unk_id=2))
    core.post_processor = tokenizers.processors.TemplateProcessing("$A </s>", special_tokens=[("</s>", 1)])
    write("m/tokenizer.json", core.to_str())
    special = {"pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
    write("m/tokenizer_config.json", json.dumps({"tokenizer_class": "T5Tokenizer", **special}))
    network = transformers.T5EncoderModel(transformers.T5Config(**T5_SIZES, feed_forward_proj="gated-gelu"))
    return network, lambda sequence: [*numbers(sequence, vocabulary, "J"), 1], 0


def prot_bert():
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *LETTERS]
    write("m/vocab.txt", "\n".join(vocabulary))
    network = transformers.BertModel(transformers.BertConfig(**SIZES, vocab_size=len(vocabulary)))
    return network, lambda sequence: [2, *numbers(sequence, vocabulary, "UZOBJ"), 3], 1


def esm_c():
    if not hasattr(transformers, "EsmcModel"):
        lacking(f"transformers {transformers.__version__} has no ESM C")
    vocabulary = ["<cls>", "<pad>", "<eos>", "<unk>", *"LAGVSERTIDPKQNFYMHWCXBUZO"]
    transformers.EsmcTokenizer().save_pretrained("m")
    network = transformers.EsmcModel(transformers.EsmcConfig(**SIZES))
    return network, lambda sequence: [0, *numbers(sequence, vocabulary, "J"), 2], 1


@pytest.mark.parametrize("family", [prot_t5, prost_t5, ankh, prot_bert, esm_c])
@pytest.mark.parametrize("layers", [[0], [1, 2], [0, 3]], ids=str)
def test_layers_equal_those_of_the_whole_network(family, layers):
    torch.manual_seed(0)
    network, tokens, first = family()
    network.eval().save_pretrained("m")
    for chain in embed(SEQUENCES, "m", layers=layers, precision="float32"):
        with torch.no_grad():
            states = network(torch.tensor([tokens(chain.sequence)]), output_hidden_states=True).hidden_states
        for layer in layers:
            expected = states[layer][0, first:-1].numpy()
            np.testing.assert_allclose(chain.tracks[f"m.{layer}"], expected, rtol=2**-10, atol=1e-4)


@pytest.mark.parametrize("family", [prot_t5, ankh, prot_bert, esm_c])
def test_half_precision_is_close_and_recorded(family):
    family()[0].save_pretrained("m")
    full, half = (embed(SEQUENCES, "m", precision=precision) for precision in ("float32", "bfloat16"))
    assert 0 < np.abs(full.track("m.3") - half.track("m.3")).max() < 0.1
    assert half.info()["track_details"]["m.3"]["origin"]["precision"] == "bfloat16"


def test_t5_does_not_overflow_in_float16():
    torch.manual_seed(0)
    network = prot_t5()[0]
    with torch.no_grad():
        network.encoder.block[0].layer[1].DenseReluDense.wo.weight *= 1e5
    network.save_pretrained("m")
    full, half = (embed(SEQUENCES, "m", precision=precision) for precision in ("float32", "float16"))
    np.testing.assert_allclose(half.track("m.3"), full.track("m.3"), atol=0.02)


def test_a_model_that_was_trained_without_the_prefix_is_refused():
    prost_t5()[0].save_pretrained("m")
    data = embed(EXAMPLES, "m")
    track = data.tracks["m.3"]
    older = data.with_track("m.3", replace(track, origin=replace(track.origin, parameters=None)))
    with pytest.raises(DataError, match="the prefix that it needs"):
        train(older, "m.3", 1, epochs=1).predict(data)


def test_a_model_of_human_language_is_refused():
    transformers.BertConfig().save_pretrained("m")
    with pytest.raises(UsageError, match="none of the families"):
        embed(SEQUENCES, Path("m"))
