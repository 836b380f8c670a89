import numpy as np
import pytest
from Bio.SeqUtils.ProtParamData import kd
from helpers import ORDER

import ssp_encode
from ssp_encode import UsageError
from ssp_encode.encoders import WindowEncoder


def table(spec):
    return WindowEncoder(spec, 1).fit_transform([ORDER])


@pytest.mark.parametrize("spec", ["aaindex.KYTJ820101", "kytj820101"])
def test_an_entry_of_aaindex_is_biopythons_scale(spec):
    np.testing.assert_allclose(table(spec)[:, 0], [kd[letter] for letter in ORDER], rtol=1e-6)


def test_the_factors_have_their_published_properties():
    """Both are standardised factor scores, so a mistyped value would move a column's mean."""
    kidera = table("kidera")
    np.testing.assert_allclose(kidera.mean(axis=0), 0, atol=0.006)
    np.testing.assert_allclose(kidera.T @ kidera / 20, np.eye(10), atol=0.02)
    atchley = table("atchley")
    np.testing.assert_allclose(atchley.mean(axis=0), 0, atol=0.001)
    assert np.corrcoef(atchley[:, 0], [kd[letter] for letter in ORDER])[0, 1] < -0.85


def test_columns_keep_their_names():
    names = WindowEncoder("atchley", 1).fit([ORDER]).get_feature_names_out()
    assert "polarity" in names[0] and "charge" in names[4]


def test_they_are_ranked_only_when_named(small):
    def encoders(wanted):
        return set(ssp_encode.rank(small, wanted, [1], probe="none", intervals=False).to_frame()["encoder"])

    assert encoders(None) == encoders("*") == {"psoh", "scma", "freq", "slbl", "pssm"}
    assert encoders("atchley,kidera+pssm") == {"atchley", "kidera+pssm"}


def test_a_model_holds_its_table(small, monkeypatch):
    model = ssp_encode.train(small, "kidera", 5, epochs=1)
    model.save("kidera.model")
    (expected,) = model.predict([ORDER])
    monkeypatch.setattr("ssp_encode.encoders.scales._KIDERA", {letter: [0] * 10 for letter in ORDER})
    (found,) = ssp_encode.load_model("kidera.model").predict([ORDER])
    np.testing.assert_array_equal(found.probabilities, expected.probabilities)


def test_an_unknown_entry_is_refused():
    with pytest.raises(UsageError, match="no entry ABCD000000"):
        table("abcd000000")
