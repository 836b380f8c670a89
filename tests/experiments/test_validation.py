from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

from ssp_encode import rank, score, train, validate

QUICK = ["--encoders", "psoh,pssm", "--windows", "1,5", "--epochs", 3]


def test_cross_validation(cli, small, small_store):
    record = cli("validate", small_store, *QUICK, "--folds", 3, "--cache", "c", "--json").json
    rows = record["results"]
    assert (record["residues"], record["folds"], len(rows)) == (small.residues, 3, 4)
    q3 = {(row["encoder"], row["window"]): row["q3"] for row in rows}
    assert record["regret"] == max(q3.values()) - q3[tuple(record["recommended"].values())]
    for metric in ("mdm", "crmss", "wcrm", "heldout"):
        rho = record["spearman"][metric]
        assert rho["num"] == pytest.approx(
            spearmanr([row[metric]["num"] for row in rows], list(q3.values()))[0]
        )
        assert rho["E"] == pytest.approx(
            spearmanr([row[metric]["E"] for row in rows], [row["mcc"]["E"] for row in rows])[0]
        )

    for path in list(Path("c/validate").iterdir())[:5]:
        path.unlink()
    again = cli("validate", small_store, *QUICK, "--folds", 3, "--cache", "c", "--json", "-j", 1)
    assert "7 of 12 trainings were finished" in again.err
    assert [row["q3"] for row in again.json["results"]] == list(q3.values())
    assert (
        "finished"
        not in cli(
            "validate", small_store, *QUICK, "--folds", 3, "--cache", "c", "--top", 1, "--reduction", "H/E"
        ).err
    )


def test_a_test_set_scores_as_train_and_score_do(demo, small):
    test = demo.select(slice(60, 80))
    (row,) = validate(small, ["psoh", "pssm:pca=9"], [1, 5], test=test, top=1, epochs=2).to_dict()["results"]
    expected = score(train(small, "pssm:pca=9", 5, epochs=2).predict(test), test).to_dict()
    assert (row["encoder"], row["window"]) == ("pssm:pca=9", 5)
    assert [row["q3"], row["sov99"]] == pytest.approx([expected["q3"], expected["sov99"]], abs=0.002)


def test_marked_test_chains_are_scored_apart(small):
    marked = small.with_chains(split=np.repeat(np.uint8([1, 3]), [50, 10]))
    ours, plain = (
        validate(data, "pssm", [3], folds=2, epochs=1).to_dict() for data in (marked, small.select(slice(50)))
    )
    assert ours["results"] == plain["results"]
    assert (ours["marked_test"]["chains"], plain["marked_test"]) == (10, None)


def test_the_papers_protocol(cli):
    arguments = [
        "validate",
        "demo",
        "--protocol",
        "paper",
        "--encoders",
        "pssm",
        "--windows",
        3,
        "--epochs",
        1,
        "--cache",
        "c",
    ]
    record = cli(*arguments, "--json").json
    assert (record["model"], record["test"]["chains"], record["chains"], record["sampled"]) == (
        "paper-mlp",
        700,
        300,
        10_000,
    )
    assert "SOV'94" in cli(*arguments).out


def test_a_function_and_eight_states(demo, small):
    def doubled(chain):
        return 2 * chain.tracks["pssm"]

    ours, builtin = validate(
        small, [doubled, "pssm"], [3], test=demo.select(slice(60, 70)), states=8, epochs=1
    ).to_dict()["results"]
    assert ours["q8"] == pytest.approx(builtin["q8"], abs=0.002)


def test_forecasts_stand_beside_the_trained_scores(small):
    grid = (["psoh", "pssm@5+psoh"], [1, 3, 9])
    record = validate(small, *grid, folds=2, epochs=2).to_dict()
    everything = rank(small, *grid, probe="all").to_dict()["results"]
    assert [row["forecast"] for row in record["results"]] == [row["forecast"] for row in everything]
    assert record["recommended"] == rank(small, *grid).to_dict()["recommended"]
    assert record["results"][3]["encoder"] == "pssm@5+psoh@1"

    pairs = pd.DataFrame([(row["forecast"]["score"], row[record["measure"]]) for row in record["results"]])
    errors = pairs[0] - pairs[1]
    assert record["spearman"]["forecast"]["num"] == pytest.approx(pairs.corr("spearman")[0][1])
    assert record["forecast_error"] == pytest.approx(
        {
            "offset": errors.mean(),
            "mean_absolute": errors.abs().mean(),
            "after_offset": (errors - errors.mean()).abs().mean(),
        }
    )
