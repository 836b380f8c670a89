"""The fast engine against its plain twin, and the twin against textbook answers."""

import numpy as np
import pytest
from helpers import random_chains
from numpy.testing import assert_allclose
from sklearn.datasets import load_iris, load_wine
from sklearn.feature_selection import SelectKBest, f_classif
from sklearn.linear_model import LinearRegression

from ssp_encode import rank
from ssp_encode.encoders.encoder import Encoder
from ssp_encode.metrics import correlation_ratio, score_table
from ssp_encode.metrics.maxsum import dcor_mss
from ssp_encode.metrics.plain import plain_scores, plain_windows
from ssp_encode.preparation.prepare import prepare
from ssp_encode.ranking.screen_data import ScreenData


def assert_equals_twin(data, encoders, windows, states=3, tolerance=1e-8):
    results = rank(data, encoders, windows, states=states, intervals=False, alpha=0.7).to_dict()["results"]
    target = data.target(states)
    study = ScreenData.of(prepare(data, target, [], groups=False), 0)
    labels = study.data.labels(study.target)
    scored = labels >= 0
    folds = np.repeat(study.fold, study.data.chains.lengths)
    coding = np.arange(1.0, study.class_count + 1)
    assert len(results) == sum(1 if spec.count("@") > spec.count("+") else len(windows) for spec in encoders)
    for row in results:
        blocks = []
        for part in row["encoder"].split("+"):
            spec, _, window = part.partition("@")
            values = Encoder.parse(spec)(study.data).astype(float)
            blocks.append(plain_windows(values, study.data.segments(), int(window or row["window"])))
        table = np.hstack(blocks)[scored]
        assert row["features"] == table.shape[1]
        for metric, values in plain_scores(table, labels[scored], folds[scored], coding, 0.7).items():
            has_overall = (metric, states) != ("mdm", 8)
            keys = [*study.target.classes, "num"] if has_overall else study.target.classes
            fast = [row[metric][key] for key in keys]
            setting = f"{row['encoder']} {row['window']} {metric}"
            assert_allclose(fast, values[: len(keys)], atol=tolerance, rtol=0, err_msg=setting)


@pytest.mark.parametrize(("seed", "masked"), [(0, 0), (1, 0.1), (2, 0.6)])
def test_with_short_chains_masks_and_breaks(seed, masked):
    data = random_chains(seed, 120, masked=masked)
    assert_equals_twin(data, ["psoh", "scma", "freq", "slbl", "pssm"], [1, 3, 7])


@pytest.mark.parametrize("masked", [0, 0.1, 0.6])
def test_a_window_per_part(masked, monkeypatch):
    monkeypatch.setattr("ssp_encode.dataset.dataset._BATCH_RESIDUES", 1000)
    data = random_chains(
        0, 150, masked=masked, tracks={"two": lambda chain: chain.tracks["freq"][:, :2] ** 2}
    )
    specs = ["psoh@3", "pssm@5+psoh@1", "two@21+pssm@1+freq@3+psoh@1", "psoh+pssm@3", "pssm@1+pssm@3+two"]
    assert_equals_twin(data, specs, [1, 5], tolerance=1e-9)


def test_a_window_per_part_with_columns_far_from_zero():
    tracks = {"far": lambda chain: chain.tracks["pssm"][:, :2] + [1e4, -3e4]}
    assert_equals_twin(
        random_chains(0, 100, tracks=tracks), ["far@5+freq@1", "freq@3+far"], [1, 5], tolerance=1e-9
    )


def test_eight_states_of_which_one_is_absent():
    assert_equals_twin(random_chains(0, 120, states="HGEBTSC"), ["scma", "pssm"], [1, 5], states=8)


def test_across_batches_and_with_a_window_beyond_most_chains(monkeypatch):
    monkeypatch.setattr("ssp_encode.dataset.dataset._BATCH_RESIDUES", 300)
    data = random_chains(1, 150, tracks={"two": lambda chain: chain.tracks["pssm"][:, :2]})
    assert_equals_twin(data, ["two"], [1, 9, 41])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("offset", "tolerance"), [(0, 1e-8), (1e4, 1e-8), (1e9, 1e-5)]
)  # at 1e9 the twin keeps 7 digits
def test_constant_and_repeated_columns_and_a_large_offset(seed, offset, tolerance):
    def awkward(chain):
        a, b, c = chain.tracks["pssm"][:, :3].T.astype(float)
        return np.column_stack([a + offset, b - 2 * offset, 0 * a, 0 * a + 3, c, c, 1e-6 * (c + a**2)])

    assert_equals_twin(
        random_chains(seed, 100, tracks={"awkward": awkward}), ["awkward"], [1, 3, 5], tolerance=tolerance
    )


def test_table_metrics_against_known_answers():
    x, y = load_iris(return_X_y=True)
    scores = score_table(x, y)
    assert 1 - scores["wcrm"]["num"] == pytest.approx(0.023439, abs=1e-6)  # Wilks' lambda of Fisher's irises
    assert scores["mdm"]["num"] == pytest.approx(LinearRegression().fit(x, y).score(x, y))
    assert scores["mdm"]["1"] == pytest.approx(LinearRegression().fit(x, y == 1).score(x, y == 1))
    assert 0.95 < scores["heldout"]["num"] < scores["wcrm"]["num"]


def test_correlation_ratio_follows_the_f_statistic():
    x, y = load_wine(return_X_y=True)
    f = f_classif(x, y)[0]
    assert_allclose(SelectKBest(correlation_ratio, k=3).fit(x, y).scores_, 2 * f / (2 * f + len(y) - 3))


def test_dcor_mss_against_the_dcor_package(dcor):
    x, y = load_iris(return_X_y=True)
    relevance = [dcor.u_distance_correlation_sqr(column, np.eye(3)[y]) for column in x.T]
    pairs = [max(dcor.u_distance_correlation_sqr(a, b), 0) ** 0.5 for i, a in enumerate(x.T) for b in x.T[:i]]
    expected = (1 - np.mean(pairs)) * sum(relevance) + np.mean(pairs) * max(relevance)
    assert dcor_mss(x, y, 3, [4], 1.0, 1)[0, -1] == pytest.approx(expected)
