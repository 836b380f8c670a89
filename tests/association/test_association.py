import math
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import spearmanr
from sklearn.datasets import load_wine, make_circles
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import normalized_mutual_info_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import check_estimator

from ssp_encode import DataError
from ssp_encode.association import (
    AssociationFusion,
    AssoRep,
    Cram,
    Powers,
    SelectByInformation,
    SelectByRegression,
    association_matrix,
)
from ssp_encode.association.dcor import KERNELS, distance_covariances, normalise, plain_dcor_squared


def awkward(seed, rows, few_values):
    random = np.random.default_rng(seed)
    x = random.integers(-5, 6, (rows, 3)).astype(float) if few_values else random.normal(size=(rows, 3))
    return np.column_stack([x, x[:, 0] ** 2, x[:, 1].round(), x[:, 2] + 1e9, np.full(rows, 0.1), x[:, 0]])


@pytest.mark.parametrize("corrected", [False, True])
@pytest.mark.parametrize("rows", [5, 33, 200])
@pytest.mark.parametrize("kernel", KERNELS)
def test_each_kernel_equals_the_twin_and_the_dcor_package(dcor, kernel, rows, corrected):
    table = awkward(rows, rows, kernel == "counts")
    peer = dcor.u_distance_correlation_sqr if corrected else dcor.distance_correlation_sqr
    expected = [[peer(a, b, method="naive") for a in table.T] for b in table.T]
    assert_allclose(
        normalise(distance_covariances(table, bias_corrected=corrected, kernel=kernel)),
        expected,
        atol=1e-9,
        rtol=0,
    )
    assert_allclose(plain_dcor_squared(table, bias_corrected=corrected), expected, atol=1e-9, rtol=0)


def test_memory_grows_with_rows_not_their_square():
    table = awkward(0, 50_000, False)
    association_matrix(table[:3000])  # compiles
    tracemalloc.start()
    association_matrix(table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 15 * table.nbytes


def test_pearson_spearman_and_nmi():
    table = awkward(0, 400, True)[:, :5]
    assert_allclose(association_matrix(table, "pearson"), np.corrcoef(table.T), atol=1e-12)
    assert_allclose(association_matrix(table, "spearman"), spearmanr(table)[0], atol=1e-12)
    table = np.abs(table) // 2 % 3
    assert_allclose(
        association_matrix(table, "nmi"),
        [[normalized_mutual_info_score(a, b) for a in table.T] for b in table.T],
        atol=1e-9,
    )


@pytest.mark.parametrize("method", ["mic", "mice"])
def test_mic_is_one_for_functions_and_small_for_noise(method):
    x = np.linspace(0, 1, 1000)
    row = association_matrix(np.c_[x, (x - 0.5) ** 2, np.random.default_rng(0).random(1000), 0 * x], method)[
        0
    ]
    assert row[[0, 1, 3]] == pytest.approx([1, 1, 0], abs=1e-3) and 0 < row[2] < 0.16


@pytest.mark.parametrize("method", ["nmi", "mic", "mice"])
def test_columns_of_one_order_score_as_each_pair_does_alone(method):
    x = awkward(0, 150, False)[:, [0, 4]]
    table = np.hstack([x, x**2, x**3, -x])
    alone = [[association_matrix(np.c_[a, b], method)[0, 1] for a in table.T] for b in table.T]
    assert_allclose(association_matrix(table, method), alone, atol=1e-12)


def test_nan_is_located():
    with pytest.raises(DataError, match="row 1, column 0"):
        association_matrix([[1, 2], [np.nan, 3]])


@pytest.mark.parametrize(
    "transformer",
    [
        AssoRep(),
        Powers(),
        AssociationFusion(),
        AssociationFusion(keep_original=True),
        Cram(),
        Cram(continuous=True),
        SelectByInformation(),
        SelectByRegression(),
    ],
    ids=repr,
)
@pytest.mark.filterwarnings("ignore")
def test_check_estimator(transformer):
    assert "passed" in {result["status"] for result in check_estimator(transformer)}


def test_assorep_step_by_step(dcor):
    x = load_wine().data[:, :4]
    powers = np.hstack([scale(x) ** k for k in (1, 2, 3)])
    weights = np.repeat([1 / math.factorial(k) for k in (1, 2, 3)], 4)
    mixed = (
        powers
        * weights
        @ [[dcor.distance_correlation(a, b, method="naive") for a in powers.T] for b in powers.T]
    )
    ours = AssoRep(3, 6).fit(x)
    assert_allclose(np.abs(ours.transform(x)), np.abs(PCA(6, whiten=True).fit_transform(mixed)), atol=1e-7)
    assert ours.get_feature_names_out().tolist() == [f"assorep{n}" for n in range(6)]


def test_in_a_grid_search():
    search = GridSearchCV(make_pipeline(AssoRep(), LogisticRegression()), {"assorep__order": [1, 2]})
    search.fit(*make_circles(200, noise=0.05, factor=0.5, random_state=0))
    assert search.best_params_ == {"assorep__order": 2} and search.best_score_ > 0.98


def test_cram_leaves_a_training_row_out():
    x = [[0.0], [1], [3], [7], [20]]
    y = [0, 1, 1, 0, 1]
    assert Cram(2).fit_transform(x, y)[:, 1:].tolist() == [[0, 2], [1, 1], [1, 1], [0, 2], [1, 1]]
    assert Cram(2, continuous=True).fit(x, y).transform([[0.4]]).tolist() == [[0.4, 1.5, 1.0]]
