"""Hold the probe, and the ranking and search that rest on it, against trained predictors.

accuracy  The forecasts on the hard grid, for several seeds.
rank      The default ranking of that grid, and of the demo with ESM-2 layers, beside training each once.
search    The search, beside training each of its candidates once.
peers     LogME and H-score on the same features. It needs `pip install transformer-ranker`.
others    Two grids that had no part in the choice of the probe's recipe.
nulls     Permuted labels.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from common import benchmark_data, hide_notes, print_table
from scipy.stats import spearmanr
from threadpoolctl import threadpool_info

import ssp_encode
from ssp_encode import Dataset
from ssp_encode._util.arrays import Array
from ssp_encode._util.labels import is_scored
from ssp_encode._util.types import Json
from ssp_encode.dataset.folds import group_numbers, hold_out
from ssp_encode.dataset.selection import labelled
from ssp_encode.encoders.batches import encoded
from ssp_encode.encoders.encoder import Encoder
from ssp_encode.report.result import Result

ESM2 = "facebook/esm2_t6_8M_UR50D"
SEEDS = range(4)
AGREEMENT = ["ρ", "regret"]
Value = TypeVar("Value")


def with_layers(path: Path, read: Callable[[], Dataset]) -> Dataset:
    """Embed the chains into a store, unless an earlier run has."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        data = read()
        ssp_encode.save(ssp_encode.embed(labelled(data, data.target()), ESM2, layers="all"), path)
    return ssp_encode.load(path)


def jpred4(folder: Path) -> Dataset:
    parts = [benchmark_data() / "jpred4" / name for name in ("training", "blind")]
    return with_layers(folder / "jpred4.h5", lambda: ssp_encode.load(*parts))


def some_of_cb513() -> Dataset:
    data = ssp_encode.load(benchmark_data() / "cb513")
    data = labelled(data, data.target())
    return data.select(np.sort(np.random.default_rng(0).permutation(len(data))[:150]))


@cache
def hard_grid() -> dict[str, float]:
    """Each SPEC's Q3, from an mlp that was written apart from this package."""
    return dict(pd.read_csv(benchmark_data() / "reference/jpred4_hard_grid.csv").to_numpy())


def timed(work: Callable[[], Value]) -> tuple[Value, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def agreement(scores: Sequence[float], reached: Sequence[float]) -> list[float]:
    """Return Spearman's ρ, and the points lost by taking the best score's setting."""
    return [spearmanr(scores, reached)[0], 100 * (max(reached) - reached[int(np.argmax(scores))])]


def regret(record: Json) -> float:
    return 100 * (max(hard_grid().values()) - hard_grid()[record["recommended"]["encoder"]])


def accuracy(folder: Path) -> None:
    data = jpred4(folder)
    reached = list(hard_grid().values())
    rows = []
    for seed in SEEDS:
        record = ssp_encode.rank(data, list(hard_grid()), probe="all", intervals=False, seed=seed).to_dict()
        forecasts = [row["forecast"]["score"] for row in record["results"]]
        errors = 100 * np.subtract(forecasts, reached)
        rho, _ = agreement(forecasts, reached)
        layers = ssp_encode.rank(data, "pssm,esm2_t6.*", intervals=False, seed=seed).recommended
        default = ssp_encode.rank(data, list(hard_grid()), intervals=False, seed=seed).to_dict()
        rows.append(
            [
                seed,
                rho,
                regret(record),
                regret(default),
                errors.mean(),
                np.abs(errors - errors.mean()).mean(),
                layers,
            ]
        )
        if seed == 0:
            metrics = [
                [name, *agreement([row[name]["num"] for row in record["results"]], reached)]
                for name in ("heldout", "wcrm", "mdm", "crmss")
            ]
    print_table(
        "The probe",
        ["seed", *AGREEMENT, "by default", "offset", "error beyond it", "of pssm,esm2_t6.*"],
        rows,
    )
    print_table("The metrics", ["metric", *AGREEMENT], metrics)


def beside_training(
    data: Dataset, study: Callable[..., Result], encoders: list[str] | None, settings_key: str, threads: int
) -> Json:
    """Time a study beside training each of its settings, on two thirds of the chains."""
    is_test = hold_out(group_numbers(data), 1 / 3, 0)
    training = data.select(~is_test)
    ssp_encode.rank(training.select(slice(20)), "pssm:assorep:pca=4@1")  # neither time includes imports
    record, ours = timed(lambda: study(training, encoders, threads=threads).to_dict())
    specs = [_spec(row) for row in record[settings_key]]
    trained = ssp_encode.validate(
        training, specs, test=data.select(is_test), probe="none", threads=threads
    ).to_dict()
    theirs = trained["seconds"]["training"]
    q3 = {_spec(row): 100 * row["q3"] for row in trained["results"]}
    kernels = {library["architecture"] for library in threadpool_info() if "architecture" in library}
    print_table(
        f"{record['summary']} BLAS kernels: {', '.join(kernels)}.",
        ["threads", "settings", "seconds", "training each", "ratio", "Q3 of its choice", "best Q3"],
        [[threads, len(q3), ours, theirs, theirs / ours, q3[_spec(record["recommended"])], max(q3.values())]],
        2,
    )
    return record


def _spec(setting: Json) -> str:
    return Encoder.parse(setting["encoder"]).at(setting.get("window", 1)).name


def rank(folder: Path) -> None:
    demo = with_layers(folder / "demo.h5", lambda: ssp_encode.load("demo"))
    for threads in (1, 2):
        record = beside_training(jpred4(folder), ssp_encode.rank, list(hard_grid()), "results", threads)
        print(f"\nAgainst the reference, the regret is {regret(record):.2f}.")
        beside_training(demo, ssp_encode.rank, None, "results", threads)


def search(folder: Path) -> None:
    beside_training(jpred4(folder), ssp_encode.search, None, "candidates", threads=2)


def windows_of(data: Dataset, spec: str) -> tuple[Array, Array]:
    encoder = Encoder.parse(spec).fit(data, 0)
    windows = np.concatenate([batch.windows[:] for batch in encoded(data, encoder, encoder.bands(data, 1))])
    labels = data.labels(data.target())
    return windows[is_scored(labels)], labels[is_scored(labels)]


def peers(folder: Path) -> None:
    import torch
    from transformer_ranker.estimators import HScore, LogME

    data = jpred4(folder)
    results: dict[Any, list[tuple[float, float]]] = {HScore: [], LogME: []}
    for spec in hard_grid():
        arrays = [torch.from_numpy(values) for values in windows_of(data, spec)]
        for peer, found in results.items():
            found.append(timed(partial(peer().fit, *arrays)))
    rows = []
    for peer, found in results.items():
        scores, times = zip(*found, strict=True)
        rows.append([peer.__name__, *agreement(scores, list(hard_grid().values())), round(sum(times))])
    print_table("The peers", ["peer", *AGREEMENT, "seconds"], rows)


def others(folder: Path) -> None:
    cb513 = with_layers(folder / "cb513.h5", some_of_cb513)
    cb513 = cb513.with_chains(split=np.zeros_like(cb513.chains.split))
    mixed = ["psoh", "pssm", "esm2_t6.[3-6]", "pssm+esm2_t6.6@1", "pssm+esm2_t6.6:pca=32@3"]
    records = {
        "demo, eight states": ssp_encode.validate(ssp_encode.load("demo"), states=8, folds=3).to_dict(),
        "150 chains of cb513": ssp_encode.validate(cb513, mixed, folds=5).to_dict(),
    }
    rows = []
    for name, record in records.items():
        held_out = [row["heldout"]["num"] for row in record["results"]]
        reached = [row[record["measure"]] for row in record["results"]]
        error = record["forecast_error"]
        probe = [record["spearman"]["forecast"]["num"], 100 * record["regret"]]
        rows.append(
            [
                name,
                len(reached),
                *probe,
                100 * error["offset"],
                100 * error["after_offset"],
                *agreement(held_out, reached),
            ]
        )
    header = ["set", "settings", *AGREEMENT, "offset", "error beyond it", "held-out ρ", "its regret"]
    print_table("Two other grids", header, rows)


def nulls(_: Path) -> None:
    demo = ssp_encode.load("demo")
    signals = []
    for seed in SEEDS:
        labels = np.random.default_rng(seed).permutation(demo.read("labels"))
        permuted = replace(demo, columns={**demo.columns, "labels": labels})
        studies = (ssp_encode.rank(permuted, seed=seed), ssp_encode.search(permuted, seed=seed))
        signals.append([study.recommended is not None for study in studies])
    print_table(
        f"Runs of {len(SEEDS)} that find signal in permuted labels", ["rank", "search"], [np.sum(signals, 0)]
    )


def main() -> None:
    studies = {study.__name__: study for study in (accuracy, rank, search, peers, others, nulls)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--only", nargs="+", choices=studies, default=studies)
    parser.add_argument(
        "--stores", type=Path, default="build/stores", help="where the embedded chains are kept"
    )
    arguments = parser.parse_args()
    hide_notes()
    for name in arguments.only:
        studies[name](arguments.stores)


if __name__ == "__main__":
    main()
