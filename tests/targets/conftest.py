import numpy as np
import pytest

from ssp_encode import load


@pytest.fixture(scope="session")
def labels(small):
    """Labels of each kind, by id, that follow from the residues with some noise. A tenth are unknown."""
    random = np.random.default_rng(0)
    made = {"binary": {}, "classes": {}, "real": {}}
    for chain in small:
        oily = np.convolve([a in "AVILMFWC" for a in chain.sequence], [1, 2, 1], "same")
        values = oily + random.normal(size=len(oily))
        unknown = random.random(len(oily)) < 0.1
        made["real"][chain.id] = np.where(unknown, np.nan, (500 + 40 * values).round(1))
        made["binary"][chain.id] = "".join(np.where(unknown, "?", np.where(values > 3.5, "1", "0")))
        made["classes"][chain.id] = "".join(
            np.where(unknown, "?", np.array(list("aA2z"))[np.digitize(values, [1, 2, 4])])
        )
    return made


@pytest.fixture(scope="session", params=["binary", "classes", "real"])
def kind(request):
    return request.param


@pytest.fixture(scope="session")
def data(small_store, labels, kind):
    return load(small_store, target=f"mine={kind}", labels=labels[kind])
