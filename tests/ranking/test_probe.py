"""The probe against its plain twin, and the twin against torch."""

import numpy as np
import pytest
from helpers import random_chains
from scipy.stats import binomtest

from ssp_encode import load, rank
from ssp_encode.dataset.target import secondary_structure
from ssp_encode.ranking import probe, probe_plain
from ssp_encode.ranking.probe_network import (
    DECAY,
    EPSILON,
    MOMENTUM,
    SQUARES_MOMENTUM,
    Input,
    ProbeNetwork,
    learning_rates,
    predict_together,
    train_together,
    training_batches,
)
from ssp_encode.stats import Estimate

ROWS = np.arange(3, 903)


@pytest.fixture
def problem():
    """A network over two parts, their windows written out, and four classes that depend on them."""
    random = np.random.default_rng(0)
    inputs = [Input(random.standard_normal((906, width), "f4"), window) for width, window in [(3, 7), (5, 1)]]
    columns = [
        values[ROWS + offset]
        for values, window in inputs
        for offset in range(-(window // 2), window // 2 + 1)
    ]
    windows = np.hstack(columns).astype(float)
    return ProbeNetwork(inputs, 4, seed=1), windows, np.abs(windows[:, [0, 10, 20, 25]]).argmax(axis=1)


def named(weights):
    arrays = [np.vstack(weights.hidden), weights.hidden_bias, weights.output, weights.output_bias]
    names = ["hidden", "hidden_bias", "output", "output_bias"]
    return {name: values.astype(float) for name, values in zip(names, arrays, strict=True)}


def test_the_gradients_equal_the_twins(problem):
    network, windows, labels = problem
    network.weights.vector[:] = np.random.default_rng(2).normal(0, 0.2, len(network.weights.vector))
    network.differentiate(network.gather(ROWS), labels)
    expected = probe_plain.gradients(named(network.weights), windows, labels)
    for name, gradient in named(network.gradients).items():
        assert np.abs(expected[name]).max() > 1e-3
        assert gradient == pytest.approx(expected[name], abs=1e-6)


@pytest.mark.parametrize("decay", [DECAY, 10])
def test_a_short_run_equals_the_twins(problem, decay):
    network, windows, labels = problem
    batches = training_batches(len(ROWS), seed=0)[:25]
    start = named(network.weights)
    expected = probe_plain.train(start, windows, labels, batches, decay)
    train_together([network], ROWS[batches], labels[batches], [[decay] * len(network.weights.hidden)])
    for name, values in named(network.weights).items():
        assert np.abs(values - start[name]).max() > 0.01
        assert values == pytest.approx(expected[name], abs=1e-4)
    predicted = predict_together([network], ROWS)[0].argmax(axis=0)
    assert np.array_equal(predicted, probe_plain.probabilities(expected, windows).argmax(axis=1))


def test_the_twin_equals_torch(problem):
    torch = pytest.importorskip("torch")
    network, windows, labels = problem
    batches = training_batches(len(ROWS), seed=0)[:25]
    weights = {
        name: torch.tensor(values, requires_grad=True) for name, values in named(network.weights).items()
    }
    groups = [
        {"params": [weights["hidden"], weights["output"]], "weight_decay": DECAY},
        {"params": [weights["hidden_bias"], weights["output_bias"]], "weight_decay": 0},
    ]
    optimiser = torch.optim.AdamW(groups, betas=(MOMENTUM, SQUARES_MOMENTUM), eps=EPSILON)
    for batch, rate in zip(batches, learning_rates(len(batches)), strict=True):
        for group in optimiser.param_groups:
            group["lr"] = rate
        optimiser.zero_grad()
        hidden = torch.relu(torch.tensor(windows[batch]) @ weights["hidden"] + weights["hidden_bias"])
        logits = hidden @ weights["output"].T + weights["output_bias"]
        torch.nn.functional.cross_entropy(logits, torch.tensor(labels[batch])).backward()
        optimiser.step()
    for name, values in probe_plain.train(named(network.weights), windows, labels, batches).items():
        assert values == pytest.approx(weights[name].detach().numpy(), abs=1e-9)


def forecasts(data, *grid, **options):
    return [row["forecast"] for row in rank(data, *grid, probe="all", **options).to_dict()["results"]]


def test_settings_that_share_their_batches_get_the_forecasts_that_they_get_alone(small, monkeypatch):
    grid = (["pssm", "freq+psoh@3", "pssm@9+freq@1", "pssm@5+freq@3"], [1, 5, 9, 13])
    sizes = []

    def counting(networks, *arguments):
        sizes.append(len(networks))
        train_together(networks, *arguments)

    monkeypatch.setattr("ssp_encode.ranking.probe.train_together", counting)
    together = forecasts(small, *grid)
    assert max(sizes) == 3
    monkeypatch.setattr("ssp_encode.ranking.probe._MOST_TOGETHER", 1)
    alone = forecasts(small, *grid)
    assert [one["score"] for one in together] == pytest.approx([one["score"] for one in alone], abs=1e-3)


def test_the_seed_alone_decides(small, small_store):
    grid = (["pssm:pca=5", "freq+psoh@1"], [1, 5])
    expected = forecasts(small, *grid, threads=1)
    assert forecasts(load(small_store), *grid, threads=4) == expected
    assert forecasts(small, *grid, seed=1) != expected
    backwards = small.select(np.arange(len(small))[::-1])
    assert forecasts(backwards, "freq+psoh@1", [1, 5]) == expected[2:]


@pytest.mark.parametrize(("scale", "shift"), [(1e-30, 0), (1e28, 0), (1, 1e9)])
def test_a_tracks_units_do_not_matter(small_store, scale, shift):
    data = load(
        small_store, tracks={"other": lambda chain: chain.tracks["pssm"].astype(float) * scale + shift}
    )
    plain_units, other_units = forecasts(data, ["pssm", "other"], [1])
    assert other_units["score"] == pytest.approx(plain_units["score"], abs=0.005)


def test_held_out_chains_are_not_learnt():
    """The labels are random, and a network can learn those of its training chains by heart."""
    (forecast,) = forecasts(random_chains(0, count=80), "pssm", [9])
    assert forecast["score"] < 0.38


def test_a_large_set_is_sampled(demo, monkeypatch):
    fold = np.arange(len(demo)) % 3
    assert probe.draw_chains(demo, secondary_structure(3), fold, probe.most_residues(20), seed=0).all()
    drawn = probe.draw_chains(demo, secondary_structure(3), fold, probe.most_residues(4096), seed=0)
    residues = np.bincount(fold[drawn], demo.chains.lengths[drawn])
    assert residues == pytest.approx([probe.MOST_VALUES / 4096 / 3] * 3, rel=0.1)

    monkeypatch.setattr(probe, "MOST_RESIDUES", 9000)
    (row,) = rank(demo, "pssm@5").rows
    assert 9000 <= row.forecast.sums.values[..., 1].sum() < 10_500


def test_a_gain_is_paired():
    """Each of 12 chains gains one residue, which is far less than the chains differ by."""
    hits = np.arange(20.0, 80, 5)
    theirs = Estimate.of_mean(hits, np.full(12, 100), seed=0)
    gain = Estimate.of_mean(hits + 1, np.full(12, 100), seed=0) - theirs
    assert theirs.interval.high - theirs.interval.low > 0.1
    assert [gain.value, *gain.interval] == pytest.approx([0.01] * 3)
    mixed = Estimate.of_mean(hits + np.repeat([1, -1], [9, 3]), np.full(12, 100), seed=0) - theirs
    assert mixed.p_value == pytest.approx(binomtest(9, 12).pvalue, abs=0.015)
    assert (
        gain.is_significant_gain,
        mixed.is_significant_gain,
        gain.best_of(1000).is_significant_gain,
    ) == (True, False, False)
