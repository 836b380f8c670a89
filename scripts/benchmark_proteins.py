"""One label for each protein: `rank`'s choice and forecasts, held against training and a test set.

    benchmark_proteins.py [choice] [forecasts] [shuffled] [coverage] [memory]

The pooled embeddings stay in the user's cache, so a run resumes. Run `memory` alone.
"""

import re
import sys
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
from benchmark_scale import measure
from common import benchmark_data, hide_notes, print_table
from scipy.stats import spearmanr

import ssp_encode
from ssp_encode import Dataset
from ssp_encode._util.arrays import Array
from ssp_encode._util.types import Json
from ssp_encode.encoders.encoder import Encoder
from ssp_encode.metrics.ridge import fit_ridge
from ssp_encode.preparation.on_demand import with_made_tracks

KINDS = {"eSOL": "real", "DeepLoc": "classes"}
MEASURES = {"eSOL": "spearman", "DeepLoc": "macro_f1"}
SETTINGS = [
    "psoh:mean", "psoh:first=30", "atchley:mean",
    *(f"esm2_t6.{layer}:mean" for layer in range(1, 7)),
    "esm2_t6.3:max", "esm2_t6.6:max", "esm2_t6.6:first=30", "esm2_t6.6:last=30",
    *(f"esm2_t12.{layer}:mean" for layer in (3, 6, 9, 12)),
]  # fmt: skip
RESIDUES = np.array(list("ACDEFGHIKLMNPQRSTVWY"))
REPEATS = 200
SHUFFLES = 5


def locations(*names: str) -> pd.DataFrame:
    rows = []
    for name in names:
        text = (benchmark_data() / f"proteins/deeploc/{name}.fasta").read_text()
        for accession, location, lines in re.findall(r">(\S+) (\S+?)-[MSU]\b.*\n([^>]+)", text):
            rows.append([accession, "".join(lines.split()), location])
    frame = pd.DataFrame(rows, columns=["id", "sequence", "label"])
    return frame[frame["label"] != "Cytoplasm-Nucleus"]  # the published task has ten classes


@cache
def tables(name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the training and the test proteins."""
    if name == "DeepLoc":
        return locations("deeploc_our_val_set", "deeploc_test_set"), locations("setHARD")
    training, test = (
        pd.read_csv(benchmark_data() / f"proteins/esol/eSol_{part}.csv")
        .rename(columns={"solubility": "label"})
        .assign(id=lambda frame, part=part: part + frame.index.astype(str))[["id", "sequence", "label"]]
        for part in ("train", "test")
    )
    return training, test


def proteins(frame: pd.DataFrame, kind: str, tracks: Json | None = None) -> Dataset:
    return ssp_encode.load(frame, target=kind, per_protein=True, tracks=tracks)


def on_test_set(name: str, encoders: Sequence[str], *, keep_overlap: bool = False) -> list[Json]:
    training, test = (proteins(frame, KINDS[name]) for frame in tables(name))
    found = ssp_encode.benchmark(training, {"test": test}, encoders, keep_overlap=keep_overlap)
    return list(found.to_dict()["results"])


def choice() -> None:
    rows = []
    for name, kind in KINDS.items():
        score = "spearman" if kind == "real" else "accuracy"
        for model, last in (("esm2-8m", 6), ("esm2-35m", 12)):
            ranking = ssp_encode.rank(proteins(tables(name)[0], kind), ["onehot", model]).to_dict()
            chosen = ranking["recommended"]["encoder"]
            scores = [
                on_test_set(name, [encoder], keep_overlap=keep_overlap)[0][score]
                for encoder in (chosen, f"{model}.{last}:mean")
                for keep_overlap in (False, True)
            ]
            rows.append([name, model, ranking["chains"], chosen, score, *scores])
    header = ["set", "model", "sample", "chosen", "score", "chosen", "with relatives", "last layer"]
    print_table("The test score of `rank`'s choice", [*header, "with relatives"], rows)


def encoded(data: Dataset, spec: str) -> Array:
    encoder = Encoder.parse(spec)
    return encoder(with_made_tracks(encoder.supplied(data), encoder.tracks).as_proteins())


def fill_cache() -> None:
    """Embed each protein once for all poolings, where each setting would otherwise make a pass of its own."""
    poolings = ("mean", "max", "first=30", "last=30")
    for name, kind in KINDS.items():
        for layer in ("esm2_t6.6", "esm2_t12.12"):
            for frame in tables(name):
                encoded(proteins(frame, kind), "+".join(f"{layer}:{pooling}" for pooling in poolings))


def with_layers(name: str, frame: pd.DataFrame) -> Dataset:
    """Give the proteins each setting's values as a ready track, so that `rank` takes all and no sample."""
    data = proteins(frame, KINDS[name])
    tracks = {}
    for number, spec in enumerate(SETTINGS):
        tracks[f"setting{number}"] = dict(zip(data.ids, encoded(data, spec), strict=True))
    return proteins(frame, KINDS[name], tracks)


def forecasts() -> None:
    rows = []
    for name, key in MEASURES.items():
        tracks = [f"setting{number}" for number in range(len(SETTINGS))]
        ranking = ssp_encode.rank(with_layers(name, tables(name)[0]), tracks).to_dict()
        by_track = {row["encoder"]: row["forecast"]["score"] for row in ranking["results"]}
        forecast = np.array([by_track[track] for track in tracks])
        trained = np.array([on_test_set(name, [spec])[0][key] for spec in SETTINGS])
        print_table(name, ["setting", "forecast", "test set"], zip(SETTINGS, forecast, trained, strict=True))
        chosen = tracks.index(ranking["recommended"]["encoder"])
        agreement = float(spearmanr(forecast, trained).statistic)
        rows.append([name, key, agreement, SETTINGS[chosen], trained.max() - trained[chosen]])
    print_table("Forecast against training", ["set", "measure", "Spearman", "chosen", "regret"], rows)


def shuffled() -> None:
    rows = []
    for name, kind in KINDS.items():
        frame = tables(name)[0]
        signals = 0
        for seed in range(SHUFFLES):
            labels = np.random.default_rng(seed).permutation(frame["label"])
            ranking = ssp_encode.rank(proteins(frame.assign(label=labels), kind), ["onehot", "esm2-8m"])
            signals += ranking.recommended is not None
        rows.append([name, signals, SHUFFLES])
    print_table("Shuffled labels", ["set", "with signal", "of"], rows)


def random_table(random: np.random.Generator, labels: Array, length: int) -> pd.DataFrame:
    sequences = ["".join(random.choice(RESIDUES, length)) for _ in labels]
    return pd.DataFrame(
        {"id": [f"p{row}" for row in range(len(labels))], "sequence": sequences, "label": labels}
    )


def coverage() -> None:
    """Draw 100 of eSOL's proteins, with four layers side by side. The truth is from all the other proteins.

    It is the mean score of models that were trained on two thirds of the 100, as the forecast's were.
    """
    frame = pd.concat(tables("eSOL"), ignore_index=True)
    data = proteins(frame, "real")
    values = encoded(data, "+".join(f"esm2_t6.{layer}:mean" for layer in (1, 2, 4, 6)))
    labels = frame["label"].to_numpy()
    data = proteins(frame, "real", {"wide": dict(zip(data.ids, values, strict=True))})
    random = np.random.default_rng(0)
    found = []
    for _ in range(REPEATS):
        drawn, others = np.split(random.permutation(len(frame)), [100])
        (row,) = ssp_encode.rank(data.select(drawn), "wide").to_dict()["results"]
        fits = (
            fit_ridge(values[part], labels[part], np.arange(len(part)), 1)
            for part in (np.delete(drawn, slice(fold, None, 3)) for fold in range(3))
        )
        truth = np.mean([spearmanr(fit(values[others])[:, 0], labels[others]).statistic for fit in fits])
        low, high = row["forecast"]["interval"]
        found.append([low <= truth <= high, row["forecast"]["score"], truth, high - low])
    header = ["features", "coverage", "mean forecast", "mean truth", "mean width"]
    print_table(f"{REPEATS} sets of 100 proteins", header, [[values.shape[1], *np.mean(found, axis=0)]])


def memory() -> None:
    """The embeddings are generated, in the layout and with the width of UniProt's file."""
    random = np.random.default_rng(0)
    frame = random_table(random, random.normal(size=100_000), 300)
    direction = random.normal(size=1024) / 10
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(Path(folder, "t.csv"), index=False)
        with h5py.File(Path(folder, "t5.h5"), "w") as file:
            for name, label in zip(frame["id"], frame["label"], strict=True):
                file[name] = (label * direction + random.normal(size=1024)).astype(np.float16)
        row = measure("rank t.csv --target real --per-protein --track t5=t5.h5", folder)
    print_table("100,000 proteins", ["command", "seconds", "MB"], [row], digits=0)


if __name__ == "__main__":
    hide_notes()
    if sys.argv[1:] != ["memory"]:
        fill_cache()
    for study in (choice, forecasts, shuffled, coverage, memory):
        if study.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            study()
