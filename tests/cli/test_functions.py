"""Each command has a function that gives the same."""

import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import torch
from helpers import EXAMPLES

import ssp_encode
from ssp_encode import Dataset


def test_predict(cli, small, small_store):
    ssp_encode.train(small, "psoh@3", epochs=1).save("a.model")
    cli("predict", "a.model", small_store, "-o", "command")
    predictions = ssp_encode.predict("a.model", small, "function")
    assert [one.id for one in predictions] == small.ids
    for path in Path("command").iterdir():
        assert path.read_text() == Path("function", path.name).read_text()


def test_encode(cli, small_store):
    cli("encode", small_store, "--encoder", "pssm", "--window", 3, "-o", "command.h5")
    shape = ssp_encode.encode(small_store, "pssm", 3, "function.h5")
    with h5py.File("command.h5") as command, h5py.File("function.h5") as function:
        assert command["X"].shape == shape and np.array_equal(command["X"], function["X"])


def test_export(cli, small_store):
    ssp_encode.export(small_store, "function.csv", "csv")
    assert cli("export", small_store, "--format", "csv").out == Path("function.csv").read_text()


def test_enhance(cli):
    path = EXAMPLES / "composition.csv"
    cli("enhance", path, "--target", "class", "--order", 2, "--components", 3, "-o", "command.csv")
    table = ssp_encode.enhance(ssp_encode.read_table(path, "class"), order=2, components=3)
    np.testing.assert_allclose(pd.read_csv("command.csv").drop(columns="class"), table.features, atol=1e-5)


def test_a_data_set_from_its_own_chains(small):
    for built, chain in zip(Dataset.from_chains(small), small, strict=True):
        assert (built.id, built.sequence, built.states, built.breaks) == (
            chain.id,
            chain.sequence,
            chain.states,
            chain.breaks,
        )
        assert np.array_equal(built.tracks["pssm"], chain.tracks["pssm"])


def test_tracks_as_arrays_and_tensors(small_store, small):
    arrays = {chain.id: np.arange(len(chain.sequence))[:, None] for chain in small}
    tensors = {name: torch.tensor(values).bfloat16() for name, values in arrays.items()}
    chain = next(iter(ssp_encode.load(small_store, tracks={"a": arrays, "t": tensors})))
    assert chain.tracks["a"][:9, 0].tolist() == chain.tracks["t"][:9, 0].tolist() == list(range(9))


def test_train_takes_a_function(small):
    def first_columns(chain):
        return chain.tracks["pssm"][:, :5]

    model = ssp_encode.train(small, first_columns, 3, epochs=1)
    as_track = Dataset.from_chains(
        ssp_encode.Chain(c.id, c.sequence, c.states, {"mine": first_columns(c)}, c.breaks) for c in small
    )
    twin = ssp_encode.train(as_track, "mine", 3, epochs=1)
    assert [one.states for one in model.predict(small)] == [one.states for one in twin.predict(as_track)]


def test_the_types_are_imported_without_torch():
    imports = "import sys; from ssp_encode import *; from ssp_encode.encoders import *"
    code = f"{imports}; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
