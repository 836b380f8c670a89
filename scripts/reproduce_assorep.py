"""Reproduce the AssoRep paper: all tables, its Tables 7, 8 and 10, and AssoRep on proteins.

An interrupted run resumes. With --quick, the studies run on scikit-learn's own tables and the demo, and
need no benchmark data.
"""

import argparse
from functools import partial
from typing import Any

import pandas as pd
from common import benchmark_data, print_table, seconds, show_progress

import ssp_encode
from ssp_encode._util.cache import user_cache
from ssp_encode.association import association_matrix
from ssp_encode.association.expansion import powers, standardisation
from ssp_encode.choices import CLASSIFIERS
from ssp_encode.tables.result import MEASURES

SEED = 1024  # of the paper's folds
PAPER_COLUMNS = {
    "original": "lr", "af": "af", "af+x": "af_concat", "cram-d": "cram_discrete", "cram-c": "cram_continuous",
    "fs-mi": "fs_mi", "fs-lr": "fs_lr", "assorep": "assorep",
}  # fmt: skip


class Study:
    """The tables and the paper's figures; in a quick study, scikit-learn's tables and no figures."""

    def __init__(self, quick: bool, jobs: int | None) -> None:
        self.quick = quick
        self.compare = partial(ssp_encode.compare, seed=SEED, keep_folds=True, jobs=jobs, cache=user_cache())

    def paper(self, name: str) -> Any:
        return None if self.quick else pd.read_csv(benchmark_data() / "reference" / f"assorep_{name}.csv")

    def tables(self, paper: Any) -> list[ssp_encode.Table]:
        if paper is None:
            from sklearn import datasets

            names = ("iris", "wine", "breast_cancer")
            return [
                ssp_encode.Table(name, *getattr(datasets, f"load_{name}")(return_X_y=True)) for name in names
            ]
        paths = [benchmark_data() / "uci" / f"{name}.csv" for name in dict.fromkeys(paper.name)]
        return [ssp_encode.read_table(path, "class") for path in paths]


def all_tables(study: Study) -> None:
    paper = study.paper("tables")
    if not study.quick:
        paper = paper[paper.available]
    comparison = study.compare(study.tables(paper), methods=["original", "assorep", "powers"])
    accuracy = comparison.to_frame().pivot(index="table", columns="method", values="accuracy")
    rows = []
    for row in comparison.to_dict()["methods"]:
        gain = (accuracy[row["method"]] - accuracy.original).round(3)
        record = None if row["win"] is None else f"{row['win']}/{row['tie']}/{row['loss']}"
        rows.append(
            [row["method"], *(row[name] for name in MEASURES), (gain > 0).sum(), (gain < 0).sum(), record]
        )
    for suffix in ("lr", "assorep") if not study.quick else ():
        gain = paper[f"accuracy_{suffix}"] - paper.accuracy_lr
        means = (paper[f"{name}_{suffix}"].mean() for name in MEASURES)
        rows.append([f"paper's {suffix}", *means, (gain > 0).sum(), (gain < 0).sum(), None])
    print_table(
        f"Means over {len(accuracy)} tables", ["method", *MEASURES, "higher", "lower", "t-test"], rows
    )
    ablation = study.compare(study.tables(paper), methods=["powers", "assorep"]).to_dict()["methods"][1]
    print(f"\nassorep against powers, win/tie/loss: {ablation['win']}/{ablation['tie']}/{ablation['loss']}")


def table_7(study: Study) -> None:
    paper = study.paper("classifiers")
    frame = study.compare(study.tables(paper), classifiers=CLASSIFIERS[1:]).to_frame()
    means = frame.pivot_table(index="classifier", columns="method", values="accuracy")[
        ["original", "assorep"]
    ]
    if paper is not None:
        paper["classifier"] = paper.classifier.str.lower().replace("gaussiannb", "gnb")
        theirs = paper.groupby("classifier")[["accuracy_original", "accuracy_assorep"]].mean()
        means[["paper's original", "paper's assorep"]] = theirs
    print_table("Table 7: mean accuracy by classifier", ["classifier", *means.columns], means.itertuples())


def table_8(study: Study) -> None:
    paper = study.paper("comparators")
    result = study.compare(study.tables(paper), methods=[*PAPER_COLUMNS, "powers"]).to_dict()
    test = result["friedman"][0]
    rows = []
    for row in result["methods"]:
        column = PAPER_COLUMNS.get(row["method"])
        theirs = None if paper is None or column is None else paper[f"accuracy_{column}"].mean()
        rows.append([row["method"], row["accuracy"], theirs, test["ranks"][row["method"]]])
    print_table("Table 8: mean accuracy by method", ["method", "ours", "paper", "our average rank"], rows, 4)
    print(f"\nFriedman F {test['statistic']}, critical difference {test['critical_difference']:.2f}")


def table_10(study: Study) -> None:
    methods = ("pearson", "dcor", "nmi", "mic", "mice")
    rows = []
    for table in study.tables(study.paper("classifiers")):
        expanded = powers(table.features, *standardisation(table.features), 10)
        row = [table.name]
        for method in methods:
            association_matrix(expanded[:, :2], method, threads=1)  # compiles
            row.append(f"{seconds(partial(association_matrix, expanded, method, threads=1)):,.3f}")
        rows.append(row)
    print_table("Table 10: seconds on one thread at order 10", ["table", *methods], rows)


def proteins(study: Study) -> None:
    encoders = ["pssm", "pssm:assorep", "freq", "freq:assorep", "freq:sqrt"]
    if study.quick:
        record = ssp_encode.rank(ssp_encode.load("demo"), encoders, [17]).to_dict()
    else:
        training, blind = (
            ssp_encode.load(benchmark_data() / "jpred4" / name) for name in ("training", "blind")
        )
        record = ssp_encode.validate(training, encoders, [17], test=blind, cache=user_cache()).to_dict()
    rows = [
        [row["encoder"], row["features"], row["heldout"]["num"], row.get("q3")] for row in record["results"]
    ]
    print_table("Proteins, at window 17", ["encoder", "features", "held-out", "Q3 of mlp"], rows)


STUDIES = {"8": table_8, "all": all_tables, "7": table_7, "10": table_10, "proteins": proteins}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--only", nargs="+", choices=STUDIES, default=STUDIES)
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    show_progress()
    for name in options.only:
        STUDIES[name](Study(options.quick, options.jobs))


if __name__ == "__main__":
    main()
