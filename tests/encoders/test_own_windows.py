"""A window per part, in everything that takes a SPEC. tests/metrics ties the metrics to their twin."""

import numpy as np
import pytest
from helpers import random_chains

import ssp_encode
from ssp_encode.encoders import WindowEncoder
from ssp_encode.errors import UsageError


def test_each_part_is_windowed_as_it_would_be_alone():
    chains = list(random_chains(0))
    together = WindowEncoder("pssm@5+psoh@1+freq", window=3).fit(chains)
    alone = [WindowEncoder(*setting).fit(chains) for setting in [("pssm", 5), ("psoh", 1), ("freq", 3)]]
    assert np.array_equal(together.transform(chains), np.hstack([each.transform(chains) for each in alone]))
    names = [name for each in alone for name in each.get_feature_names_out()]
    assert list(together.get_feature_names_out()) == names


def test_a_model_keeps_the_windows_of_its_parts(demo):
    model = ssp_encode.train(demo, "pssm@9+psoh@1", epochs=1)
    model.save("mixed.model")
    again = ssp_encode.load_model("mixed.model")
    chains = demo.subset(ids=demo.ids[:5])
    assert [chain.states for chain in again.predict(chains)] == [
        chain.states for chain in model.predict(chains)
    ]
    assert (again.record["encoder"], again.record["window"]) == ("pssm@9+psoh@1", 9)


def test_patterns_and_the_feature_limit_follow_the_parts():
    data = random_chains(0, tracks={"wide": lambda chain: np.zeros((len(chain.sequence), 300))})
    results = ssp_encode.rank(data, ["wid*@1+pssm@15", "wide@1+psoh"], [3, 21]).to_dict()["results"]
    assert [(row["encoder"], row["window"], row["features"]) for row in results] == [
        ("wide@1+pssm@15", 15, 600),
        ("wide@1+psoh", 3, 360),
        ("wide@1+psoh", 21, 720),
    ]
    with pytest.raises(UsageError, match=r"wide@15\+pssm@1 \(4,520\)"):
        ssp_encode.rank(data, "wide@15+pssm@1")


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("pssm@4", "even"),
        ("pssm@", "must come last"),
        ("pssm@3:sqrt", "must come last"),
        ("pssm@999", "limit"),
    ],
)
def test_a_bad_window_is_refused_by_its_cause(spec, cause):
    with pytest.raises(UsageError, match=cause):
        ssp_encode.rank(random_chains(0), spec)
