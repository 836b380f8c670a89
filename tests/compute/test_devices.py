"""Devices that cannot run, and memory that runs out. The failed allocations are torch's own."""

import numpy as np
import pytest
import torch
from helpers import EXAMPLES

from ssp_encode import ProgramError, embed, train
from ssp_encode._util.threads import limited_to
from ssp_encode.compute import devices
from ssp_encode.predictors.networks import EncodedData
from ssp_encode.preparation import esm2_backend


def allocate_too_much(*arguments):
    torch.empty(1 << 55)


@pytest.mark.skipif(torch.cuda.is_available(), reason="it needs a card that torch cannot run on")
def test_a_card_that_is_reported_but_runs_no_kernel(monkeypatch, caplog):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert devices.choose_device("auto") == "cpu"
    assert "cannot run on the cuda device" in caplog.text
    with pytest.raises(ProgramError, match="use --device cpu"):
        devices.choose_device("cuda")


def test_a_batch_that_does_not_fit_is_halved(tiny, monkeypatch):
    expected = embed(EXAMPLES, tiny, name="t", device="cpu", precision="float32").track("t.2")
    values = esm2_backend.Esm2.values
    sizes = []

    def within_three_chains(self, chains, layers):
        sizes.append(len(chains))
        return values(self, chains, layers) if len(chains) <= 3 else allocate_too_much()

    monkeypatch.setattr(esm2_backend.Esm2, "values", within_three_chains)
    with limited_to(1):
        halved = embed(EXAMPLES, tiny, name="t", device="cpu", precision="float32").track("t.2")
    np.testing.assert_allclose(halved, expected, rtol=2**-10, atol=1e-4)
    assert sizes[0] > 6 and sum(size > 3 for size in sizes) <= 4


@pytest.mark.parametrize(
    ("owner", "step", "job"),
    [(esm2_backend.Esm2, "values", "running"), (esm2_backend, "Esm2", "loading")],
)
def test_a_model_that_does_not_fit_is_refused(tiny, monkeypatch, owner, step, job):
    monkeypatch.setattr(owner, step, allocate_too_much)
    with pytest.raises(ProgramError, match=f"ran out of memory while {job}.*smaller model"):
        embed(EXAMPLES, tiny, device="cpu")


def test_a_training_that_does_not_fit_is_refused(monkeypatch):
    monkeypatch.setattr(EncodedData, "of", allocate_too_much)
    with pytest.raises(ProgramError, match="ran out of memory while training mlp on psoh"):
        train(EXAMPLES, "psoh", 1, device="cpu")
