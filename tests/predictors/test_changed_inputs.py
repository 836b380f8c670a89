"""A model notices when what made its tracks has changed, and when its scores would mislead."""

import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from helpers import EXAMPLES, ORDER, write

import ssp_encode
from ssp_encode import DataError, load, train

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
    model.predict(with_table(PROPERTIES.assign(turn=1)))
    assert "the table p.csv has changed" in caplog.text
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
    ],
)
def test_an_edited_function(cli, old, new, noticed):
    write("f.py", FUNCTION)
    cli("train", EXAMPLES, "--function", "f.py:f", "--encoder", "f", "--window", 1, "--epochs", 1, "-o", "m")
    write("f.py", FUNCTION.replace(old, new))
    said = cli("predict", "m", EXAMPLES, "--function", "f.py:f", "-o", "p").err
    assert ("the function f has changed" in said) == noticed


def test_validation_chains_that_were_trained_on(cli):
    records = (
        f">{c.id}{mark} SET={mark}\n{c.sequence}\n{c.states}\n"
        for c in load(EXAMPLES)
        for mark in ("train", "val")
    )
    options = ["--encoder", "psoh", "--window", 1, "--epochs", 1, "-o", "m"]
    assert "overlaps the validation chains" in cli("train", write("leak", "".join(records)), *options).err


def test_validation_chains_with_a_homologue_in_training(small, caplog):
    data = small.with_chains(split=np.arange(60, dtype=np.uint8) % 2 + 1, group=np.arange(60) // 2)
    train(data, "psoh", 1, epochs=1)
    assert "30 chains of the validation set" in caplog.text and "share a homology group" in caplog.text


def test_validate_scores_a_test_store_by_its_own_rule(small):
    ssp_encode.save(load(EXAMPLES, reduction="H/E"), "test.h5")
    by_hand = ssp_encode.score(train(small, "pssm", 3, epochs=2).predict("test.h5"), "test.h5").to_dict()
    (row,) = ssp_encode.validate(small, "pssm", [3], test="test.h5", epochs=2, probe="none").to_dict()[
        "results"
    ]
    assert row["q3"] == pytest.approx(by_hand["q3"], abs=1e-12)


def test_mps_trains_on_one_thread(small, monkeypatch):
    """No Mac is needed: the device is claimed to be there, and the tensors stay on the processor."""
    threads = set()

    def on_processor(device):
        threads.add(threading.current_thread())
        return "cpu"

    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    for module in ("fitting", "model"):
        monkeypatch.setattr(f"ssp_encode.predictors.{module}.choose_device", on_processor)
    ssp_encode.validate(small, "psoh", [1, 3], folds=2, epochs=1, threads=2, probe="none")
    assert threads == {threading.main_thread()}


def test_rosetta_takes_the_first_line_of_an_ss2_file(cli):
    train(EXAMPLES, "psoh", 1, epochs=1).save("m")
    cli("predict", "m", write("s", ">a\nMKV\n"), "-o", "p")
    assert Path("p/a.ss2").read_text().split()[:4] == ["#", "PSIPRED", "VFORMAT", "(PSIPRED"]
