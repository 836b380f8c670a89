import h5py
import numpy as np
import pytest
from helpers import BLOSUM62, EXAMPLES, ORDER, random_chains, start
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.decomposition import PCA
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline

from ssp_encode import Chain, DataError, UsageError, load, save
from ssp_encode.association import AssoRep
from ssp_encode.encoders import WindowEncoder
from ssp_encode.encoders.windows import Windows, one_band
from ssp_encode.metrics.convolution import windows_times
from ssp_encode.metrics.plain import plain_windows


def encoded(data, spec):
    return WindowEncoder(spec, 1).fit_transform(data)


def test_definitions():
    data = random_chains(0)
    hot = np.array([[letter == column for column in ORDER] for chain in data for letter in chain.sequence])
    scores = data.track("pssm")
    freq = data.track("freq")
    mixed = freq @ BLOSUM62
    expected = {
        "OneHot": hot,
        "blosum": hot @ BLOSUM62,
        "frequencies": freq,
        "slbl": (mixed - mixed.min(axis=1, keepdims=True)) / np.ptp(mixed, axis=1, keepdims=True),
        "pssm:logistic+psoh": np.hstack([1 / (1 + np.exp(-1.0 * scores)), hot]),
        "freq:sqrt": freq**0.5,
    }
    for spec, values in expected.items():
        assert_allclose(encoded(data, spec), values, atol=1e-6, err_msg=spec)


def test_stages_that_learn_equal_their_transformers(small):
    scores = small.track("pssm").astype(float)
    assert_allclose(np.abs(encoded(small, "pssm:pca=5")), np.abs(PCA(5).fit_transform(scores)), atol=1e-4)
    assert_allclose(encoded(small, "pssm:assorep"), AssoRep(2).fit_transform(scores), atol=1e-4)


def test_two_threads_can_be_the_first_to_need_scikit_learn():
    process = start("rank", EXAMPLES, "--encoders", "pssm:pca=5,pssm:assorep", "--windows", 1, "-j", 2)
    assert "PSSM (AssoRep of order 2)" in process.communicate()[0]


def test_stages_never_learn_from_test_chains(small):
    split = np.where(np.arange(len(small)) < 40, 1, 3).astype(np.uint8)
    marked = WindowEncoder("pssm:pca=3", 1).fit(small.with_chains(split=split))
    assert_array_equal(
        marked.transform(small), WindowEncoder("pssm:pca=3", 1).fit(small.select(slice(40))).transform(small)
    )


@pytest.mark.parametrize("window", [1, 3, 13])
def test_windows_match_their_twin(window):
    segments = np.array([1, 3, 13, 40, 2])
    features = np.random.default_rng(0).normal(size=(59, 4))
    matrix = np.arange(12.0 * window).reshape(-1, 3)
    matrix[:4, 1] = matrix[-4:, 1] = matrix[:, 2] = 0  # a narrower window, and none
    windows = Windows.of(features, segments, one_band(4, window), float)
    plain = plain_windows(features, segments, window)
    assert_array_equal(windows[:], plain)
    assert_allclose(windows_times(features, segments, matrix).T, plain @ matrix, atol=1e-10)


def test_encode_writes_windows_that_stop_at_ends_and_breaks(cli):
    data = random_chains(1)
    save(data, "a.h5")
    cli("encode", "a.h5", "--encoder", "pssm", "--window", 5, "-o", "x.h5")
    with h5py.File("x.h5") as file:
        assert len(file["X"]) == data.info()["scored_residues"]
        for x, y, number, at in zip(*(file[key][:] for key in ("X", "y", "chain", "position")), strict=True):
            chain = data[file["ids"][number].decode()]
            first = max([0, *(cut for cut in chain.breaks if cut <= at)])
            stop = min([len(chain.sequence), *(cut for cut in chain.breaks if cut > at)])
            rows = [
                chain.tracks["pssm"][p] if first <= p < stop else np.zeros(20) for p in range(at - 2, at + 3)
            ]
            assert (x.tolist(), "HEC"[y]) == (np.concatenate(rows).tolist(), chain.states[at])


def test_in_a_pipeline(small):
    chains = list(small)
    encoder = WindowEncoder("pssm", 9, labelled_only=True)
    pipeline = make_pipeline(encoder, RidgeClassifier()).fit(chains[:45], encoder.labels(chains[:45]))
    assert pipeline.score(chains[45:], encoder.labels(chains[45:])) > 0.62
    assert encoder.get_feature_names_out()[[0, -1]].tolist() == ["pssm_A@-4", "pssm_V@+4"]


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("nope", "unknown encoder 'nope'"),
        ("pssm:cube", "unknown stage"),
        ("pssm+", "lacks a name"),
        ("pssm:pca=21", "more components"),
    ],
)
def test_bad_specs(small, spec, cause):
    with pytest.raises(UsageError, match=cause):
        encoded(small, spec)


def test_a_missing_profile_names_the_command():
    with pytest.raises(DataError, match="ssp-encode profile"):
        encoded(["MKV"], "slbl")


def test_a_store_with_nan_is_refused():
    save(random_chains(0), "a.h5")
    with h5py.File("a.h5", "r+") as file:
        file["tracks/freq/values"][file["chains/offsets"][2], 0] = np.nan
    with pytest.raises(DataError, match="chain c2: the track freq holds NaN"):
        encoded(load("a.h5"), "freq")


def test_values_beyond_float32_are_refused():
    chains = [
        Chain(name, "AC", tracks={"t": np.full((2, 1), value)}) for name, value in (("a", 1.0), ("b", 1e200))
    ]
    with pytest.raises(DataError, match=r"chain b: the track t: the values reach 1e\+200"):
        WindowEncoder("t", 1).fit_transform(chains)


def test_components_beyond_the_rank_are_zeros_also_far_from_the_origin():
    ramp = np.arange(6.0)
    chain = Chain("a", "ACDEFG", tracks={"t": 1e9 + np.column_stack([ramp, 2 * ramp, 0 * ramp])})
    expected = np.column_stack([5**0.5 * (ramp - 2.5), 0 * ramp, 0 * ramp])
    assert_allclose(WindowEncoder("t:pca=3", 1).fit_transform([chain]), expected, rtol=1e-6)
