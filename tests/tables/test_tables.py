"""Reading plain tables, `enhance` and `compare`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import write
from scipy import stats
from sklearn.datasets import load_iris, load_wine
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_validate
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ssp_encode import DataError, Table, compare, read_table
from ssp_encode.association import AssoRep
from ssp_encode.choices import CLASSIFIERS, METHODS
from ssp_encode.tables.hypotheses import friedman, paired_verdict

X, Y = load_iris(return_X_y=True)
IRIS = Table("iris", X, Y)
WINE = Table("wine", *load_wine(return_X_y=True))
TEXT = "a,b,c,d,Class\n" + "".join(
    ",".join(map(str, row)) + f",{'xyz'[y]}\n" for row, y in zip(X, Y, strict=True)
)


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        TEXT.replace(",", ";"),
        TEXT.replace(",", "\t"),
        TEXT.replace(",", ";").replace(".", ","),
        "\ufeff" + TEXT.replace("\n", "\r\n"),
        "Irises, as measured\n\n" + TEXT,
        TEXT.replace("x\n", "x\n,,,,\n\n"),
    ],
    ids=["clean", "semicolons", "tabs", "decimal commas", "bom", "title", "empty rows"],
)
def test_tables_as_people_save_them(text):
    table = read_table(write("t.csv", text), "CLASS")
    assert (table.features.tolist(), "".join(table.labels), table.columns) == (
        X.tolist(),
        "x" * 50 + "y" * 50 + "z" * 50,
        tuple("abcd"),
    )


def test_missing_values_and_text_columns():
    write("t.csv", "size,colour,class\n1,red,a\nNA,blue,b\n3,red,b\n4,blue,a\n")
    with pytest.raises(DataError, match=r"t\.csv:3: column 'size' has no value"):
        read_table("t.csv", "class")
    with pytest.raises(DataError, match=r"t\.csv:2: column 'colour' holds 'red'"):
        read_table("t.csv", "class", missing="drop")
    assert read_table("t.csv", "class", missing="drop", text="onehot").features.tolist() == [
        [1, 0, 1],
        [3, 0, 1],
        [4, 1, 0],
    ]
    with pytest.raises(DataError, match="no column is called 'kind'"):
        read_table("t.csv", "kind")


def test_enhance_writes_assorep_and_no_formula(cli):
    cli(
        "enhance",
        write("t.csv", TEXT.replace("x\n", "=1+1\n")),
        "--target",
        "class",
        "--order",
        2,
        "-o",
        "out.csv",
    )
    written = pd.read_csv("out.csv")
    np.testing.assert_allclose(written.iloc[:, :-1], AssoRep(2).fit_transform(X), atol=1e-9)
    assert written.Class[0] == "'=1+1"
    assert "chosen on all rows" in cli("enhance", "t.csv", "--target", "class", "-o", "chosen.csv").err


def test_the_baseline_equals_scikit_learn():
    model = make_pipeline(StandardScaler(), OneVsRestClassifier(LogisticRegression(solver="liblinear")))
    names = {
        "accuracy": "accuracy",
        "precision": "precision_macro",
        "recall": "recall_macro",
        "f1": "f1_macro",
    }
    expected = cross_validate(
        model, X, Y, cv=StratifiedKFold(10, shuffle=True, random_state=7), scoring=names
    )
    (row,) = compare([IRIS], methods=["original"], seed=7, jobs=1).to_dict()["results"]
    for name in names:
        assert (row[name], row["std"][name]) == pytest.approx(
            (expected[f"test_{name}"].mean(), expected[f"test_{name}"].std())
        )


@pytest.mark.slow
def test_every_method_and_classifier_learns():
    methods = compare([IRIS, WINE], methods=METHODS, folds=2, jobs=1).to_dict()
    classifiers = compare([WINE], classifiers=CLASSIFIERS, folds=2, jobs=1).to_dict()
    assert len(methods["results"]) == 20 and len(classifiers["results"]) == 12
    assert min(row["accuracy"] for row in methods["results"] + classifiers["results"]) > 0.75
    assert sum(methods["friedman"][0]["ranks"].values()) == 55


@pytest.mark.slow
def test_nothing_is_chosen_on_a_test_fold():
    noise = Table("noise", np.random.default_rng(0).normal(size=(100, 150)), np.arange(100) % 2)
    rows = compare([noise], methods=["fs-lr", "cram-d", "fs-mi"], folds=3, jobs=1).to_dict()["results"]
    assert max(row["accuracy"] for row in rows) < 0.63


@pytest.mark.slow
def test_parallel_equals_serial_and_resumes(cli):
    arguments = ["compare", write("t.csv", TEXT), "--target", "class", "--folds", 3, "--json", "--cache", "c"]
    first = cli(*arguments, "-j", 2)
    for path in list(Path("c/folds").iterdir())[:4]:
        path.unlink()
    again = cli(*arguments, "-j", 1)
    assert "2 of 6 folds were finished" in again.err and again.json == first.json


def test_a_small_class_lowers_the_fold_count(caplog):
    assert (
        compare([Table("t", X[:104], Y[:104])], methods=["original"], jobs=1).to_dict()["results"][0]["folds"]
        == 4
    )
    assert "4 folds are used, not 10" in caplog.text


def test_friedman_gives_the_papers_statistic():
    test = friedman(np.array([109, 84, 57, 50, 49, 99, 111, 17]) / 16, 8)
    assert test.statistic == pytest.approx(20.610, abs=0.0005)
    assert test.critical_difference == pytest.approx(3.031 * (8 * 9 / 48) ** 0.5, abs=0.001)  # Demšar's q


def test_paired_verdict_equals_scipy():
    for ours, theirs in np.random.default_rng(0).normal(size=(200, 2, 10)):
        test = stats.ttest_rel(ours, theirs)
        assert paired_verdict(ours, theirs) == (
            "tie" if test.pvalue > 0.05 else "win" if test.statistic > 0 else "loss"
        )


@pytest.mark.slow
def test_baseline_on_the_papers_table_8(benchmark):
    names = pd.read_csv(benchmark / "reference/assorep_comparators.csv").name
    tables = [read_table(benchmark / f"uci/{name}.csv", "class") for name in names]
    (row,) = compare(tables, methods=["original"], seed=1024, jobs=1).to_dict()["methods"]
    assert row["accuracy"] == pytest.approx(0.761, abs=0.003)
