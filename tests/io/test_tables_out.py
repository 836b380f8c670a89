"""Data and predictions as one table."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import EXAMPLES, FIXTURES

from ssp_encode import Chain, Dataset, load, load_model, predict


def test_a_frame_of_labels_reads_back():
    chains = [Chain("007", "MKV", target=[0.5, np.nan, 2], split="test"), Chain("b", "GG", target=[1, 3])]
    frame = Dataset.from_chains(chains, "real").to_frame()
    expected = {
        "id": ["007"] * 3 + ["b"] * 2,
        "position": [1, 2, 3, 1, 2],
        "residue": list("MKVGG"),
        "label": [0.5, None, 2, 1, 3],
        "split": ["test"] * 3 + [None] * 2,
    }
    assert {name: [None if pd.isna(cell) else cell for cell in frame[name]] for name in frame} == expected
    frame.to_csv("a.csv", index=False)
    pd.testing.assert_frame_equal(load("a.csv", target="real").to_frame(), frame)


def test_a_frame_of_states_has_the_groups_and_no_label_where_none_is_known(small):
    chosen = small.subset(ids=small.ids[5:8])
    frame = chosen.to_frame()
    assert frame.groupby("id")["label"].agg("".join).to_dict() == {chain.id: chain.states for chain in chosen}
    assert frame["group"].nunique() == 3
    assert Dataset.from_chains([Chain("a", "MKV", "H?E")]).to_frame()["label"].isna().tolist() == [
        False,
        True,
        False,
    ]


@pytest.mark.parametrize("name", ["mlp_v1", "binary_v2", "real_v2"])
def test_the_frame_of_predictions_is_the_table_that_predict_writes(cli, name):
    model = FIXTURES / f"{name}.model"
    cli("predict", model, EXAMPLES, "-o", "all.csv")
    written = pd.read_csv("all.csv", dtype={"state": str})
    assert written["id"].nunique() == 12
    for frame in (predict(model, EXAMPLES).to_frame(), load_model(model).predict(EXAMPLES).to_frame()):
        pd.testing.assert_frame_equal(frame, written, check_dtype=False, atol=1e-4)


@pytest.mark.parametrize("name", ["all.csv", "all.JSONL", "all.fasta"])
def test_one_file_scores_as_a_folder_does_and_is_not_written_over(cli, name):
    command = ["predict", FIXTURES / "mlp_v1.model", EXAMPLES, "-o"]
    cli(*command, "folder")
    cli(*command, name)
    assert Path(name).is_file()
    ours, theirs = (
        cli("score", output, "--truth", EXAMPLES, "--json").json["q3"] for output in (name, "folder")
    )
    assert ours == theirs
    assert "--force" in cli(*command, name, status=1).err
    assert "--format ss2" in cli(*command, name, "--format", "ss2", status=2).err
