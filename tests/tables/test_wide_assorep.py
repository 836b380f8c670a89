"""The method `assorep-wide`."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

from ssp_encode import Table, UsageError, compare, enhance
from ssp_encode.association import association_matrix
from ssp_encode.tables.wide_assorep import WideAssoRep

WINE = Table("wine", *load_wine(return_X_y=True))
COLUMNS = WINE.features[:, :4]


def test_half_whitening_keeps_the_root_of_each_components_spread():
    standard = scale(COLUMNS)
    expanded = np.hstack([standard, standard**2])
    mixed = expanded * np.repeat([1, 1 / 2], 4) @ association_matrix(expanded)
    pca = PCA(whiten=True).fit(mixed)
    spreads = np.sqrt(pca.explained_variance_)
    expected = pca.transform(mixed) * np.sqrt(spreads / np.median(spreads[:4]))
    found = WideAssoRep(2, form="half-whitened").fit_transform(COLUMNS)
    np.testing.assert_allclose(np.abs(found), np.abs(expected), atol=1e-6)


def test_every_candidate_is_what_its_settings_give():
    training = COLUMNS[::2]
    test = COLUMNS[1::2]
    candidates = list(WideAssoRep().candidates(training, test))
    assert len(candidates) == 1 + 6 * 5 + 4
    for settings, seen, unseen in candidates:
        fitted = WideAssoRep(**settings).fit(training)
        np.testing.assert_allclose(fitted.transform(training), seen, atol=1e-5)
        np.testing.assert_allclose(fitted.transform(test), unseen, rtol=1e-5, atol=1e-5)


def test_it_finds_a_class_that_needs_a_fifth_power():
    values = np.random.default_rng(0).uniform(-1, 1, 3000)
    stripes = Table("stripes", values[:, None], np.polynomial.Chebyshev.basis(5)(values) > 0)
    default, wide = (
        compare([stripes], methods=["assorep", "assorep-wide"], folds=3, jobs=1).to_frame().accuracy
    )
    assert default < 0.85 and wide > 0.97


def test_enhance_keeps_the_original_columns_where_nothing_beats_them(cli):
    rows = np.random.default_rng(0).normal(size=(60, 2))
    rows[:30] += 20
    pd.DataFrame(rows, columns=["length", "width"]).assign(kind=np.repeat(["a", "b"], 30)).to_csv(
        "t.csv", index=False
    )
    said = cli("enhance", "t.csv", "--target", "kind", "--method", "assorep-wide", "-o", "out.csv")
    written = pd.read_csv("out.csv")
    assert "original columns" in said.err
    assert list(written.columns) == ["length", "width", "kind"]
    np.testing.assert_allclose(written[["length", "width"]], scale(rows), atol=1e-9)


def test_constant_columns_give_zeros():
    constant = Table("constant", np.ones((20, 3)), np.arange(20) % 2)
    assert not enhance(constant, method="assorep-wide").features.any()


def test_enhance_refuses_an_order_that_the_search_would_override():
    with pytest.raises(UsageError, match="chooses the order and the components itself"):
        enhance(WINE, method="assorep-wide", order=2)
