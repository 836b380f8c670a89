"""A model notices when what made its tracks has changed, and when its scores would mislead."""

import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from helpers import EXAMPLES, ORDER, write

import ssp_encode
from ssp_encode import DataError, load, train
from ssp_encode.dataset.track_checks import TrainedTrack, with_trained_tracks
from ssp_encode.io.functions import function_fingerprint, import_function
from ssp_encode.io.tracks import add_track

PROPERTIES = pd.DataFrame(
    {
        "aa": list(ORDER),
        "oily": [4 * (a in "AVILMFWC") for a in ORDER],
        "turn": [100 * (a in "PGND") for a in ORDER],
    }
)
FUNCTION = """
OILY = "AVILMFWC"
def helper(letter):
    return letter in OILY
def f(chain):
    return [helper(letter) for letter in chain.sequence]
"""


def with_table(table):
    table.to_csv("p.csv", index=False)
    return load(EXAMPLES, tracks={"p": "p.csv"})


def test_a_tables_columns_go_by_name(caplog):
    train(with_table(PROPERTIES), "p", 5, epochs=2).save("m")
    model = ssp_encode.load_model("m")
    plain, swapped = (
        next(model.predict(with_table(table))).probabilities
        for table in (PROPERTIES, PROPERTIES[["turn", "aa", "oily"]])
    )
    np.testing.assert_array_equal(plain, swapped)
    assert "another track" not in caplog.text
    with pytest.raises(DataError, match=r"the table p\.csv has changed"):
        model.predict(with_table(PROPERTIES.assign(turn=1)))
    with pytest.raises(DataError, match="columns oily, size, but the model was trained on oily, turn"):
        model.predict(with_table(PROPERTIES.rename(columns={"turn": "size"})))


def test_stores_with_other_columns_are_not_joined():
    ids = load(EXAMPLES).ids
    ssp_encode.save(with_table(PROPERTIES).subset(ids=ids[:6]), "a.h5")
    ssp_encode.save(with_table(PROPERTIES[["aa", "turn", "oily"]]).subset(ids=ids[6:]), "b.h5")
    with pytest.raises(DataError, match="its columns differ"):
        load("a.h5", "b.h5")


@pytest.mark.parametrize(
    ("old", "new", "noticed"),
    [
        ("[helper", "[-helper", True),
        ("letter in OILY", "letter not in OILY", True),
        ("AVILMFWC", "AVILMFWY", True),
        ("def f(chain):", "\n\ndef f( chain ):  # oily or not", False),
        ("def f(chain):", 'def f(chain):\n    """Oily or not."""', False),
    ],
)
def test_an_edited_function(cli, old, new, noticed):
    write("f.py", FUNCTION)
    cli("train", EXAMPLES, "--function", "f.py:f", "--encoder", "f", "--window", 1, "--epochs", 1, "-o", "m")
    write("f.py", FUNCTION.replace(old, new))
    said = cli("predict", "m", EXAMPLES, "--function", "f.py:f", "-o", "p", status=int(noticed)).err
    assert ("the function f has changed" in said) == noticed and Path("p").exists() != noticed


def test_validate_scores_a_test_store_by_its_own_rule(small):
    ssp_encode.save(load(EXAMPLES, reduction="H/E"), "test.h5")
    by_hand = ssp_encode.score(train(small, "pssm", 3, epochs=2).predict("test.h5"), "test.h5").to_dict()
    (row,) = ssp_encode.validate(
        small, "pssm", [3], test="test.h5", epochs=2, probe="none", keep_overlap=True
    ).to_dict()["results"]
    assert row["q3"] == pytest.approx(by_hand["q3"], abs=1e-12)


def test_mps_trains_on_one_thread(small, monkeypatch):
    """No Mac is needed: the device is claimed to be there, and the tensors stay on the processor."""
    threads = set()

    def on_processor(device):
        threads.add(threading.current_thread())
        return "cpu"

    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr("ssp_encode.compute.devices._fault_of", lambda device: None)
    for module in ("job", "fitting", "model"):
        monkeypatch.setattr(f"ssp_encode.predictors.{module}.choose_device", on_processor)
    ssp_encode.validate(small, "psoh", [1, 3], folds=2, epochs=1, threads=2, probe="none")
    assert threads == {threading.main_thread()}


def test_rosetta_takes_the_first_line_of_an_ss2_file(cli):
    train(EXAMPLES, "psoh", 1, epochs=1).save("m")
    cli("predict", "m", write("s", ">a\nMKV\n"), "-o", "p")
    assert Path("p/a.ss2").read_text().split()[:4] == ["#", "PSIPRED", "VFORMAT", "(PSIPRED"]


def test_chains_without_a_profile_are_not_passed_over(cli, small):
    train(small, "pssm", 1, epochs=1).save("m")
    chains = [
        chain if place < 4 else replace(chain, tracks={})
        for place, chain in enumerate(small.select(slice(12)))
    ]
    ssp_encode.save(chains, "some.h5")
    assert "the track pssm is missing for 8 chains" in cli("predict", "m", "some.h5", "-o", "p", status=1).err
    assert (
        "--skip-bad"  # it is no advice where most chains would go
        not in cli("benchmark", "--test", "some.h5", "--predictor", "m", "--keep-overlap", status=1).err
    )
    ssp_encode.save(chains[:6], "most.h5")
    assert "--skip-bad" in cli("predict", "m", "most.h5", "-o", "p", status=1).err
    cli("predict", "m", "some.h5", "-o", "p", "--skip-bad")
    assert len(list(Path("p").iterdir())) == 4


def test_a_function_that_fills_a_cache_has_not_changed(small):
    cache = {}

    def lengths(chain):
        return cache.setdefault(chain.id, np.full((len(chain.sequence), 1), len(chain.sequence) % 7))

    model = train(small.select(slice(20)), lengths, 1, epochs=1)
    assert len(list(model.predict(small))) == 60


def test_a_functions_hash_is_the_same_in_every_python():
    """The expected value was computed with Python 3.11, 3.12, 3.13 and 3.14."""
    text = "SCALE = {'A': 1.5}\ndef f(chain):\n    a, b = 1, 2\n    key = lambda x: f'{x!r:>{a}}' 'z'\n"
    text += "    return [SCALE.get(key(x), b) for x in chain.sequence]\n"
    text += "g, h = (lambda chain: 1 + len(chain)), (lambda chain: 1 - len(chain))\n"
    write("stable.py", text)
    f, g, h = (function_fingerprint(import_function(f"stable.py:{name}")) for name in "fgh")
    assert g != h and g.startswith("source:")
    assert f == "source:e54eef85a0ea7576c00523d96f64b722:adec3fac63e48ae84330772be4a3ad23"


def test_a_hash_from_an_earlier_release_is_not_taken_for_a_change(small, caplog):
    def ones(chain):
        return np.ones((len(chain.sequence), 1))

    data = add_track(small, "ones", ones)
    earlier = replace(data.tracks["ones"].origin, fingerprint="0123456789abcdef" * 2)
    with_trained_tracks(data, {"ones": TrainedTrack(1, earlier)})
    assert "the function ones cannot be checked" in caplog.text
