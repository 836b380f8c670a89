"""Rebuild the shipped predictors. docs/predictors.md describes the steps.

    build_predictors.py WORK [NAME...]           train, and write ssp_encode/shipped/NAME.model
    build_predictors.py WORK --score [NAME...]   score the shipped files on the test sets

The folder WORK keeps the embeddings, up to 20 GB for each predictor, so an interrupted run resumes.
"""

import json
import re
import sys
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from common import benchmark_data, print_table, show_progress

import ssp_encode
from ssp_encode import Dataset
from ssp_encode.choices import SHIPPED
from ssp_encode.dataset.folds import shuffled_chains
from ssp_encode.predictors.model_file import SHIPPED_FOLDER


class Plan(NamedTuple):
    model: str
    revision: str
    training_chains: int
    validation_chains: int
    test_sets: tuple[str, ...] = ("NEW364", "CB513", "TS115", "CASP12")


PLANS = {
    "esm2-35m": Plan("facebook/esm2_t12_35M_UR50D", "6fbf070e65b0b7291e7bbcd451118c216cff79d8", 10_000, 400),
    "esm2-150m": Plan("facebook/esm2_t30_150M_UR50D", "a695f6045e2e32885fa60af20c13cb35398ce30c", 4_000, 200),
    "esm2-650m": Plan(
        "facebook/esm2_t33_650M_UR50D",
        "08e4846e537177426273712802403f7ba8261b6c",
        2_000,
        160,
        test_sets=("NEW364", "TS115"),
    ),
}
TEST_FILES = {"CB513": "CB513_HHblits.csv", "TS115": "TS115_HHblits.csv", "CASP12": "CASP12.csv"}
LAYERS = 3
FINALISTS = 6
CHAINS_FOR_CHOOSING = 300


def test_sets() -> dict[str, Dataset]:
    sets = {name: ssp_encode.load(benchmark_data() / "test_sets" / file) for name, file in TEST_FILES.items()}
    return {"NEW364": ssp_encode.load(benchmark_data() / "netsurfp", subset="test"), **sets}


def usable_chains(work: Path) -> Dataset:
    """Return netsurfp's training and validation chains that have no homologue in any test set."""
    store = work / "chains.h5"
    if not store.exists():
        chains = ssp_encode.load(benchmark_data() / "netsurfp", subset=["train", "validation"])
        tested = [chain.sequence or "" for data in test_sets().values() for chain in data]
        ssp_encode.save(ssp_encode.split(chains, against=tested, drop=True), store)
    return replace(ssp_encode.load(store).loaded(()), sources=("netsurfp",))


def sample(data: Dataset, mark: str, count: int) -> Dataset:
    """Draw chains with one mark. A larger sample holds every smaller one."""
    marked = data.subset(mark)
    return marked.select(shuffled_chains(marked, seed=0)[:count])


def chosen_layers(plan: Plan, data: Dataset, work: Path) -> list[int]:
    """Let `rank` find the best layers and `search` combine them. The best of the rest fill the places."""
    record = work / "layers.json"
    if not record.exists():
        chains = sample(data, "train", CHAINS_FOR_CHOOSING)
        chains = ssp_encode.embed(
            chains, plan.model, revision=plan.revision, layers="all", name="esm", cache=work / "all"
        )
        ranking = ssp_encode.rank(chains, "esm.*", [1], probe="all", intervals=False).to_dict()
        forecasts = {row["encoder"]: row["forecast"]["score"] for row in ranking["results"]}
        finalists = sorted(forecasts, key=forecasts.__getitem__, reverse=True)[:FINALISTS]
        combination = ssp_encode.search(chains, [f"{track}@1" for track in finalists]).recommended
        spec = combination.encoder if combination else ""
        tracks = list(dict.fromkeys([*re.findall(r"esm\.\d+", spec), *finalists]))[:LAYERS]
        layers = sorted(int(track.removeprefix("esm.")) for track in tracks)
        record.write_text(json.dumps({"layers": layers, "search": spec, "forecasts": forecasts}))
    return list(json.loads(record.read_text())["layers"])


def embedded(data: Dataset, name: str, work: Path) -> Dataset:
    plan = PLANS[name]
    layers = chosen_layers(plan, usable_chains(work), work / name)
    return ssp_encode.embed(data, plan.model, revision=plan.revision, layers=layers, cache=work / name)


def training_data(name: str, work: Path) -> Dataset:
    """The validation chains calibrate the probabilities, so those with a homologue in training stay out."""
    data = usable_chains(work)
    training = sample(data, "train", PLANS[name].training_chains)
    validation = sample(data, "validation", PLANS[name].validation_chains)
    unrelated = validation.select(~np.isin(validation.chains.group, training.chains.group))
    return embedded(data.subset(ids=[*training.ids, *unrelated.ids]), name, work)


def build(name: str, work: Path) -> None:
    (work / name).mkdir(parents=True, exist_ok=True)
    data = training_data(name, work)
    model = ssp_encode.train(data, "+".join(data.tracks), model="head")
    model.save(SHIPPED_FOLDER / f"{name}.model", force=True)
    print(name, model.record["validation"])


def score(names: list[str], work: Path) -> None:
    rows = []
    sets = test_sets()
    for name in names:
        model = ssp_encode.load_model(name)
        for title in PLANS[name].test_sets:
            scores = ssp_encode.score(model.predict(embedded(sets[title], name, work)), sets[title]).to_dict()
            figures = [scores["q3"], *scores["intervals"]["q3"], scores["sov99"], scores["calibration_error"]]
            rows.append([name, title, *(100 * figure for figure in figures)])
    print_table("Test sets, ×100", ["predictor", "set", "Q3", "from", "to", "SOV'99", "ECE"], rows, digits=2)


if __name__ == "__main__":
    show_progress()
    folder, *words = sys.argv[1:]
    wanted = [word for word in words if word != "--score"] or list(SHIPPED)
    if "--score" in words:
        score(wanted, Path(folder))
    else:
        for predictor in wanted:
            build(predictor, Path(folder))
