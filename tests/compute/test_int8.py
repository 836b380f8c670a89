"""ESM-2 in 8-bit integers, against float32."""

import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from helpers import EXAMPLES

from ssp_encode import UsageError, embed, load, train
from ssp_encode._util.threads import limited_to
from ssp_encode.compute import devices, model_layers
from ssp_encode.preparation import esm2_backend

pytestmark = pytest.mark.skipif(not devices.has_int8(), reason="int8 needs an x86 processor with AVX2")


@pytest.fixture
def chains():
    return load(EXAMPLES).select(slice(4))


def last_layer(chains, model, precision):
    return embed(chains, model, device="cpu", precision=precision).track("esm2_t6.6").astype(float)


def relative_error(rounded, exact):
    """It is a share of how much the values differ between residues, which a cosine would flatter."""
    return np.linalg.norm(rounded - exact) / np.linalg.norm(exact - exact.mean(axis=0))


@pytest.mark.parametrize("lowest", [None, -0.17])
def test_a_layer_keeps_small_rows_beside_large_ones(lowest):
    torch.manual_seed(0)
    weights, bias = torch.randn(96, 64), torch.randn(96)
    sizes = torch.logspace(0, 4, 37)[:, None]
    origin = 1000 * (torch.arange(64) == 3) if lowest is None else lowest * torch.ones(64)
    rows = origin + sizes * (torch.randn(37, 64) if lowest is None else torch.rand(37, 64))
    layer = model_layers.linear_layer(weights, bias, "int8", lowest)
    layer(origin[None].float().clone())
    errors = layer(rows.clone()).double() - (rows.double() @ weights.T.double() + bias)
    assert (errors.std(dim=1) < 0.03 * 8 * sizes[:, 0]).all()  # an output's deviation is about 8 sizes


def test_nan_reaches_its_own_row_alone():
    rows = torch.ones(3, 8)
    rows[1, 2] = torch.nan
    outputs = model_layers.linear_layer(torch.ones(4, 8), torch.zeros(4), "int8", 0)(rows)
    assert outputs.isnan().all(dim=1).tolist() == [False, True, False]


@pytest.mark.parametrize(("tokens", "size"), [(1, 1), (37, 1), (800, 1), (37, 30)])
def test_attention_in_bfloat16_is_a_softmax(tokens, size):
    """The keys lie far from zero, and the last case's scores are too large for powers without a shift."""
    torch.manual_seed(0)
    chain = torch.randn(tokens, 3, 3, 16)
    chain[:, 0] *= size
    chain[:, 1] += 20
    queries, keys, values = chain.double().permute(1, 2, 0, 3)
    expected = ((queries @ keys.mT / 4).softmax(dim=-1) @ values).transpose(0, 1)
    torch.testing.assert_close(
        model_layers._attention_in_bfloat16(chain).double(), expected, rtol=0, atol=0.03
    )


@pytest.mark.parametrize("has_bfloat16", [False, True])
def test_the_values_are_close(esm2, chains, monkeypatch, has_bfloat16):
    monkeypatch.setattr(model_layers, "has_bfloat16", lambda: has_bfloat16)
    assert 0 < relative_error(last_layer(chains, esm2, "int8"), last_layer(chains, esm2, "float32")) < 0.1


@pytest.mark.slow
def test_the_values_are_close_without_vnni(esm2, chains):
    """Such a processor adds pairs of products in 16 bits, and oneDNN can be told to act as one."""
    program = (
        "import sys, numpy, ssp_encode;"
        "data = ssp_encode.load(sys.argv[1]).select(slice(4));"
        "data = ssp_encode.embed(data, 'esm2-8m', device='cpu', precision='int8');"
        "numpy.save('values', data.track('esm2_t6.6'))"
    )
    subprocess.run(
        [sys.executable, "-c", program, EXAMPLES], env=os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}, check=True
    )
    assert relative_error(np.load("values.npy"), last_layer(chains, esm2, "float32")) < 0.1


def test_a_chain_has_the_same_values_in_any_company_and_on_any_threads(esm2, chains, monkeypatch):
    with limited_to(2):
        together = last_layer(chains, esm2, "int8")
        alone = last_layer(chains.select([3]), esm2, "int8")
    np.testing.assert_array_equal(alone, together[-len(alone) :])
    monkeypatch.setattr(esm2_backend, "_BATCH_TOKENS", 1)
    with limited_to(1):
        np.testing.assert_array_equal(last_layer(chains, esm2, "int8"), together)


@pytest.mark.parametrize(
    ("instructions", "measured", "other"),
    [
        ({"avx2"}, "int8", "float32"),
        ({"avx2", "avx512_bf16"}, "int8", "bfloat16"),
        ({"avx2", "avx512_bf16", "amx_bf16"}, "bfloat16", "bfloat16"),
        (set(), "float32", "float32"),
    ],
)
def test_a_track_records_what_auto_took(esm2, tiny, monkeypatch, instructions, measured, other):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: dict.fromkeys(instructions, True))
    for model, expected in ((esm2, measured), (tiny, other)):
        (track,) = embed(["MKV"], model, device="cpu").info()["track_details"].values()
        assert track["origin"]["precision"] == expected


def test_it_is_refused_where_the_processor_lacks_it(tiny, monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)
    with pytest.raises(UsageError, match="int8 is for ESM-2 on an x86 processor"):
        embed(["MKV"], tiny, device="cpu", precision="int8")


@pytest.mark.parametrize(("trained", "used"), [("int8", "float32"), ("float32", "int8")])
def test_a_model_predicts_in_another_precision(esm2, chains, trained, used):
    model = train(embed(EXAMPLES, esm2, device="cpu", precision=trained), "esm2-8m.6", 1)
    same, other = (
        np.concatenate(
            [one.probabilities for one in model.predict(chains, device="cpu", precision=precision)]
        )
        for precision in (trained, used)
    )
    assert 0 < np.abs(same - other).mean() < 0.02
