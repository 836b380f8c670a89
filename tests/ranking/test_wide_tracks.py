"""A language model's layers, which are multiplied in single precision."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ssp_encode import load, rank, save
from ssp_encode.dataset.origin import Origin
from ssp_encode.dataset.tracks import Track
from ssp_encode.metrics.float16 import widened
from ssp_encode.metrics.plain import plain_scores
from ssp_encode.preparation.prepare import Prepared
from ssp_encode.ranking import preload
from ssp_encode.ranking.screen_data import ScreenData

WIDTH = 120


@pytest.fixture(scope="module")
def chains(demo):
    return demo.select(slice(60)).loaded(["pssm"])


def with_layer(chains, name, values):
    return chains.with_track(name, Track(values, np.ones(len(chains), np.uint8), Origin("test")))


def layer(chains, kind):
    random = np.random.default_rng(0)
    values = chains.track("pssm") @ random.normal(size=(20, WIDTH)) / 10
    values += random.normal(size=values.shape)
    if kind == "input embedding":  # one row for each amino acid, so most columns depend on the others
        values = random.normal(size=(256, WIDTH))[chains.read("sequence")]
    if kind == "outliers":
        values[:, 3] += 400
        values[:, 4] = 7.3
        values[::500, 5] = 3000
        values[:, 6] *= 1e-4
    return values.astype(np.float16)


def test_every_finite_half_is_widened_exactly():
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    finite = halves[np.isfinite(halves)].reshape(-1, 2)
    assert widened(finite).tobytes() == finite.astype(np.float32).tobytes()
    assert widened(finite[::3, ::-1]).tobytes() == finite[::3, ::-1].astype(np.float32).tobytes()


@pytest.mark.parametrize("kind", ["plain", "input embedding", "outliers"])
def test_single_precision_agrees_with_the_twin_and_with_double(chains, kind):
    values = layer(chains, kind)
    data = with_layer(with_layer(chains, "half", values), "double", values.astype(np.float64))
    half, double = rank(data, "half,double", [1], probe="none").to_dict()["results"]
    study = ScreenData.of(Prepared.of(data, data.target()), 0)
    labels = study.labels(data)
    folds = study.fold[data.chain_of_rows()]
    scored = labels >= 0
    expected = plain_scores(values[scored].astype(float), labels[scored], folds[scored], study.coding)
    for metric, scores in expected.items():
        assert_allclose(list(half[metric].values()), scores, atol=5e-5, rtol=1e-5)
    assert_allclose(half["heldout_interval"]["num"], double["heldout_interval"]["num"], atol=5e-5)


@pytest.mark.parametrize("kind", ["plain", "input embedding", "outliers"])
def test_single_precision_agrees_with_double_at_wider_windows(chains, kind):
    values = layer(chains, kind)
    values[:, 3:5] = (
        layer(chains, "plain")[:, 3:5] + 60
    )  # further out, they would be taken in double precision
    mask = np.random.default_rng(1).random(chains.residues) > 0.1
    data = replace(chains, columns={**chains.columns, "mask": mask.astype(np.uint8)})
    data = with_layer(with_layer(data, "half", values), "double", values.astype(np.float64))
    found = rank(data, "half,double", [1, 3], probe="none").to_frame().set_index(["encoder", "window"])
    assert_allclose(found.loc["half"], found.loc["double"], atol=5e-5, rtol=1e-5)
    assert (found.loc["half"] - found.loc["double"]).abs().max(axis=None) > 1e-10  # the two paths differ


def test_values_that_do_not_fit_in_memory_give_the_same(chains, monkeypatch):
    data = with_layer(chains, "half", layer(chains, "plain"))
    kept = rank(data, "half,pssm,psoh,half+pssm", [1], probe="none").to_dict()["results"]
    monkeypatch.setattr(preload, "_BUDGET", 0)
    assert rank(data, "half,pssm,psoh,half+pssm", [1], probe="none").to_dict()["results"] == kept


@pytest.mark.parametrize("intervals", [True, False])
def test_many_layers_need_no_more_memory_than_one(chains, intervals):
    values = layer(chains, "plain")
    for number in range(8):
        chains = with_layer(chains, f"layer.{number}", values)
    save(chains, "layers.h5")
    peaks = []
    for spec in ("layer.0", "layer.0", "layer.*"):  # the first run also imports
        tracemalloc.start()
        rank(load("layers.h5"), spec, [1], probe="none", intervals=intervals, threads=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.25 * peaks[1]


def test_a_fit_that_threads_share_gives_the_same(chains, monkeypatch):
    def results(threads):
        return rank(chains, "pssm", [1, 3], probe="none", threads=threads).to_frame().select_dtypes("number")

    whole = results(1)
    monkeypatch.setattr("ssp_encode.metrics.linear.MANY_FEATURES", 0)
    assert results(2).equals(results(1))
    assert_allclose(results(2), whole, atol=1e-7)
