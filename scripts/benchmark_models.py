"""Choosing a language model from a sample, held against embedding and training on all chains.

    benchmark_models.py FOLDER [order] [speed] [regret] [cost] [deep]

FOLDER keeps the embeddings and the finished work, so a run resumes. Run `speed` and `cost` alone.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from benchmark_embed import plain_loop
from common import benchmark_data, hide_notes, print_table, seconds
from scipy.stats import spearmanr

import ssp_encode
from ssp_encode import Dataset
from ssp_encode._util.cache import CACHE_VARIABLE, JSON, Cache, digest
from ssp_encode._util.types import Json
from ssp_encode.choices import NAMED_MODELS
from ssp_encode.dataset.selection import labelled

FOLDER = Path(sys.argv[1])
SEEDS = range(3)
SMALLER = list(NAMED_MODELS)[:3]
LOOP_CHAINS = 20
LAST_LAYERS = {"esm2-8m": [3, 4, 5, 6], "esm2-35m": [9, 10, 11, 12]}
LAST_TRACKS = [NAMED_MODELS[name].tracks[layer] for name, layers in LAST_LAYERS.items() for layer in layers]
MEASURES = {"JPred4": "q3", "CheZOD": "spearman", "DNA binding": "auprc"}
TARGETS = {"JPred4": None, "CheZOD": "real", "DNA binding": "binary"}
DEEP_ENCODERS = [
    "psoh", "atchley", "freq", "pssm", "esm2_t6.4", "esm2_t6.5", "esm2_t6.6", "esm2_t12.9",
    "esm2_t12.11", "esm2_t12.12:pca=8", "esm2_t6.6+pssm", "esm2_t12.11+pssm",
]  # fmt: skip


def once(topic: str, key: list[object], work: Callable[[], Any]) -> Any:
    """Do some work, unless an earlier run has."""
    finished = Cache(FOLDER, topic, JSON)
    if finished.get(digest(*key)) is None:
        finished.put(digest(*key), work())
    return finished.get(digest(*key))


def ranking(name: str, data: Dataset, encoders: list[str], seed: int) -> Json:
    return dict(
        once("rankings", [name, encoders, seed], lambda: ssp_encode.rank(data, encoders, seed=seed).to_dict())
    )


def command(*words: object, cache_folder: str) -> str:
    """Run the program as a user would, and return what it prints."""
    arguments = [sys.executable, "-m", "ssp_encode", *map(str, words)]
    return subprocess.check_output(arguments, env={**os.environ, CACHE_VARIABLE: cache_folder}, text=True)


# The order of the four sizes, and the speed


def order() -> None:
    data = ssp_encode.load(benchmark_data() / "netsurfp")
    rows = [
        [
            seed,
            row["name"],
            row["layer"],
            row["chains"],
            100 * row["forecast"]["score"],
            row["gain"] and 100 * row["gain"]["score"],
        ]
        for seed in SEEDS
        for row in ranking("netsurfp", data, list(NAMED_MODELS), seed)["models"]
    ]
    print_table("netsurfp", ["seed", "model", "layer", "chains", "Q3", "gain"], rows, digits=1)


def loop_seconds(data: Dataset, name: str) -> float:
    """Time transformers' loop on some chains, without the reading of the weights, and scale that to all."""
    chosen = np.random.default_rng(0).permutation(len(data))[:LOOP_CHAINS]
    sequences = [chain.sequence or "" for chain in data.select(chosen)]
    run = partial(plain_loop, layer=NAMED_MODELS[name].layers, model=NAMED_MODELS[name].source)
    loading = seconds(partial(run, []), repeats=2)
    return (seconds(partial(run, sequences)) - loading) * data.residues / sum(map(len, sequences))


def speed() -> None:
    """Each command starts with an empty cache, and so searches for homologues too."""
    data = ssp_encode.load(benchmark_data() / "netsurfp")
    loop = sum(loop_seconds(data, name) for name in SMALLER)
    rows = []
    for chains in (data, data.select(slice(None, None, 10))):
        with tempfile.TemporaryDirectory() as folder:
            ssp_encode.save(chains, store := Path(folder, "chains.h5"))
            ours = seconds(
                partial(command, "rank", store, "--encoders", ",".join(SMALLER), cache_folder=folder)
            )
        theirs = loop * chains.residues / data.residues
        rows.append([len(chains), ours, theirs, theirs / ours])
    print_table(
        "Seconds for the three smaller models", ["chains", "rank", "the loop", "ratio"], rows, digits=0
    )


def cost() -> None:
    data = [benchmark_data() / "targets/dna_binding/DNA_Train_573.fa", "--target", "binary"]
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        found = json.loads(
            command("rank", *data, "--encoders", ",".join(LAST_LAYERS), "--json", cache_folder=folder)
        )
        for row in found["models"]:
            store = Path(folder, f"{row['name']}.h5")
            options = ["--model", row["name"], "--layers", row["layer"], "-o", store]
            taken = seconds(partial(command, "embed", *data, *options, cache_folder=folder))
            stated = row["for_data"]
            rows.append(
                [row["name"], stated["seconds"], taken, stated["bytes"] / 1e6, store.stat().st_size / 1e6]
            )
    print_table("DNA binding", ["model", "stated seconds", "embed", "stated MB", "store"], rows, digits=0)


# Against training on all chains


@cache
def plain_sets(name: str) -> tuple[Dataset, Dataset]:
    """Return a set's training chains and its test chains."""
    folder = benchmark_data()
    if name == "CheZOD":
        chezod = ssp_encode.load(folder / "targets/chezod", target="real")
        return chezod.subset("train"), chezod.subset("test")
    paths = {
        "JPred4": ("jpred4/training", "jpred4/blind"),
        "DNA binding": ("targets/dna_binding/DNA_Train_573.fa", "targets/dna_binding/DNA_Test_129.fa"),
    }
    training, test = (ssp_encode.load(folder / path, target=TARGETS[name]) for path in paths[name])
    return labelled(training, training.target()), test


@cache
def embedded_sets(name: str) -> list[Dataset]:
    """Return the same two sets with the last four layers of both models."""
    stores = [FOLDER / f"{name} {part}.h5" for part in ("training", "test")]
    for store, data in zip(stores, plain_sets(name), strict=True):
        if not store.exists():
            for model, layers in LAST_LAYERS.items():
                data = ssp_encode.embed(data, model, layers=layers)
            ssp_encode.save(data, store)
    return [ssp_encode.load(store, target=TARGETS[name]) for store in stores]


def test_score(name: str, training: Dataset, test: Dataset, spec: str, model: str, seed: int) -> float:
    def trained() -> Any:
        predictions = ssp_encode.train(training, spec, model=model, seed=seed).predict(test)
        return ssp_encode.score(predictions, test).to_dict()[MEASURES[name]]

    return float(once("trainings", [name, len(training), spec, model, seed], trained))


def on_test_set(name: str) -> dict[str, float]:
    """Train the mlp on all training chains, and return each layer's mean score over the seeds."""
    training, test = embedded_sets(name)
    return {
        track: float(np.mean([test_score(name, training, test, f"{track}@1", "mlp", seed) for seed in SEEDS]))
        for track in LAST_TRACKS
    }


def cross_validated(name: str) -> dict[str, float]:
    result = ssp_encode.validate(
        embedded_sets(name)[0], LAST_TRACKS, [1], folds=3, probe="none", cache=FOLDER
    )
    return {row["encoder"]: row[MEASURES[name]] for row in result.to_dict()["results"]}


def regret() -> None:
    rows = []
    for name in MEASURES:
        truths = cross_validated(name), on_test_set(name)
        print_table(name, LAST_TRACKS, [truth.values() for truth in truths], digits=4)
        for seed in SEEDS:
            found = ranking(name, plain_sets(name)[0], list(LAST_LAYERS), seed)
            track = found["recommended"]["encoder"]
            rows.append(
                [
                    name,
                    seed,
                    track,
                    found["chains"],
                    *(max(truth.values()) - truth[track] for truth in truths),
                ]
            )
    print_table("Regret", ["set", "seed", "recommended", "chains", "three folds", "test set"], rows, digits=4)


def deep() -> None:
    """A third of JPred4's training set is the test set, as it scores more finely than the blind set does."""
    data = ssp_encode.split(embedded_sets("JPred4")[0], test=1 / 3)
    training, test = data.subset("train"), data.subset("test")
    results = ranking("two thirds", training, DEEP_ENCODERS, 0)["results"]
    forecasts = [
        max(row["forecast"]["score"] for row in results if row["encoder"] == spec and row["forecast"])
        for spec in DEEP_ENCODERS
    ]
    columns = {"forecast": forecasts}
    for model in ("cnn", "head"):
        columns[model] = [test_score("JPred4", training, test, spec, model, 0) for spec in DEEP_ENCODERS]
    rows = [
        [spec, *(100 * column[place] for column in columns.values())]
        for place, spec in enumerate(DEEP_ENCODERS)
    ]
    rows.append(
        ["ρ with the forecast", *(f"{spearmanr(forecasts, column)[0]:.3f}" for column in columns.values())]
    )
    print_table("Q3", ["encoder", *columns], rows, digits=1)


if __name__ == "__main__":
    hide_notes()
    FOLDER.mkdir(parents=True, exist_ok=True)
    os.environ[CACHE_VARIABLE] = str(FOLDER / "cache")
    studies = {"order": order, "speed": speed, "regret": regret, "cost": cost, "deep": deep}
    for study in sys.argv[2:] or studies:
        studies[study]()
