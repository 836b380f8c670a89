"""Rebuild the shipped predictors, and score them. docs/predictors.md describes the steps.

The folder WORK keeps the embeddings, up to 8 GB for each predictor, so an interrupted run resumes.
"""

import argparse
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from common import benchmark_data, print_table, show_progress
from promod3 import read_stretches
from scipy.stats import pearsonr

import ssp_encode
from ssp_encode import Dataset
from ssp_encode.choices import NAMED_MODELS
from ssp_encode.dataset.chain import SPLITS
from ssp_encode.dataset.folds import shuffled_chains
from ssp_encode.dataset.target import Target
from ssp_encode.io.targets import relative_accessibility
from ssp_encode.predictors.model_file import SHIPPED_FOLDER


class Plan(NamedTuple):
    revision: str
    training_chains: int
    validation_chains: int
    structure_sets: tuple[str, ...] = ("NEW364", "CB513", "TS115", "CASP12")


PLANS = {
    "esm2-8m": Plan("c731040fcd8d73dceaa04b0a8e6329b345b0f5df", 10_000, 400),
    "esm2-35m": Plan("6fbf070e65b0b7291e7bbcd451118c216cff79d8", 10_000, 400),
    "esm2-150m": Plan("a695f6045e2e32885fa60af20c13cb35398ce30c", 4_500, 200),
    "esm2-650m": Plan("08e4846e537177426273712802403f7ba8261b6c", 3_200, 140, ("NEW364", "TS115")),
}
TEST_FILES = {"CB513": "CB513_HHblits.csv", "TS115": "TS115_HHblits.csv", "CASP12": "CASP12.csv"}
LAYERS = 3
ACCESSIBILITY_CHAINS = 150
LEAST_COVERED = 0.75  # of a chain's resolved residues, for ProMod3's eight states to replace its three
SYNUCLEIN = (  # UniProt P37840
    "MDVFMKGLSKAKEGVVAAAEKTKQGVAEAAGKTKEGVLYVGSKTKEGVVHGVATVAEKTKEQVTNVGGAVVTGVTAVAQKTVEGAGSIAAATGFVKKDQLGK"
    "NEEGAPQEGILEDMPVDPDNEAYEMPSEEGYQDYEPEA"
)


@cache
def test_sets() -> dict[str, Dataset]:
    sets = {name: ssp_encode.load(benchmark_data() / "test_sets" / file) for name, file in TEST_FILES.items()}
    caid = ssp_encode.load(benchmark_data() / "targets/caid3/disorder_pdb.fasta", target="disorder=binary")
    return {"NEW364": ssp_encode.load(benchmark_data() / "netsurfp", subset="test"), **sets, "CAID3": caid}


def with_promod3(data: Dataset, database: Path) -> Dataset:
    """Add ProMod3's eight states and accessibility to the chains that it has a stretch of."""
    stretches = {name.lower(): blocks for name, blocks in read_stretches(database).items()}
    labels, mask = data.read("labels").copy(), data.read("mask").copy()
    states = data.chains.states.copy()
    accessibility = np.full(data.residues, np.nan)
    for number, (chain, rows) in enumerate(zip(data, data.spans(), strict=True)):
        blocks = stretches.get(chain.id.lower().replace("-", ":"))
        residues = blocks["residue"].tobytes() if blocks else b""
        if not blocks or (chain.sequence or "").count(residues.decode()) != 1:
            continue
        first = rows.start + (chain.sequence or "").index(residues.decode())
        stretch = slice(first, first + len(residues))
        accessibility[stretch] = relative_accessibility(blocks["access"], residues)
        if mask[stretch].sum() >= LEAST_COVERED * mask[rows].sum():
            labels[stretch] = blocks["state"]
            mask[rows.start : stretch.start] = mask[stretch.stop : rows.stop] = False
            states[number] = 8
    data = replace(data, columns={**data.columns, "labels": labels, "mask": mask}).with_chains(states=states)
    return data.with_labels(Target.of("rsa", "real"), accessibility)


def prepare(work: Path, database: Path) -> None:
    """Label netsurfp's chains that have no homologue in any test set, and mark a test set for accessibility.

    That set comes from the validation chains whose groups have no training chain.
    """
    chains = ssp_encode.load(benchmark_data() / "netsurfp", subset=["train", "validation"], target="disorder")
    chains = with_promod3(replace(chains.loaded(()), default_target="secondary structure"), database)
    tested = [chain.sequence or "" for data in test_sets().values() for chain in data]
    chains = ssp_encode.split(chains, against=[*tested, SYNUCLEIN], drop=True)
    groups, marks = chains.chains.group, chains.chains.split.copy()
    is_training = marks == SPLITS.index("train")
    is_apart = ~np.isin(groups, groups[is_training])
    shuffled = shuffled_chains(chains, seed=1)
    drawn = shuffled[(is_apart & chains.has_labels(chains.targets["rsa"]))[shuffled]][:ACCESSIBILITY_CHAINS]
    marks[np.isin(groups, groups[drawn])] = SPLITS.index("test")
    ssp_encode.save(chains.with_chains(split=marks).select(is_training | is_apart), work / "chains.h5")


def usable_chains(work: Path) -> Dataset:
    return replace(ssp_encode.load(work / "chains.h5").loaded(()), sources=("netsurfp", "promod3"))


def sample(data: Dataset, mark: str, count: int) -> list[str]:
    """Draw chains with one mark. A larger sample holds every smaller one."""
    marked = data.subset(mark)
    return marked.select(shuffled_chains(marked, seed=0)[:count]).ids


def embedded(data: Dataset, name: str, work: Path) -> Dataset:
    last = NAMED_MODELS[name].layers
    layers = range(last - LAYERS + 1, last + 1)
    return ssp_encode.embed(data, name, revision=PLANS[name].revision, layers=layers, cache=work / name)


def training_data(name: str, work: Path) -> Dataset:
    data = usable_chains(work)
    training = sample(data, "train", PLANS[name].training_chains)
    validation = sample(data, "validation", PLANS[name].validation_chains)
    return embedded(data.subset(ids=[*training, *validation]), name, work)


def embed(name: str, work: Path) -> None:
    """Fill the cache for the two other steps."""
    tested = [test_sets()[title] for title in PLANS[name].structure_sets]
    for data in (usable_chains(work).subset("test"), *tested):
        embedded(data, name, work)
    training_data(name, work)


def train(name: str, work: Path) -> None:
    data = training_data(name, work)
    model = ssp_encode.train(
        data, "+".join(data.tracks), model="head", also=["eight_states", "rsa", "disorder"]
    )
    model.save(SHIPPED_FOLDER / f"{name}.model", force=True)
    print(name, model.record["validation"], [one["validation"] for one in model.record["also"]])


def score(name: str, work: Path) -> None:
    model = ssp_encode.load_model(name)
    rows = []
    for title in PLANS[name].structure_sets:
        data = test_sets()[title]
        predictions = list(model.predict(embedded(data, name, work)))
        three = ssp_encode.score(predictions, data).to_dict()
        q8 = ssp_encode.score(predictions, data, states=8).to_dict()["q8"] if title != "NEW364" else np.nan
        figures = [three["q3"], *three["intervals"]["q3"], three["sov99"], three["calibration_error"], q8]
        rows.append([title, *(100 * figure for figure in figures)])
    print_table(f"{name}, ×100", ["set", "Q3", "from", "to", "SOV'99", "ECE", "Q8"], rows, digits=2)

    caid = test_sets()["CAID3"]
    disorder = ssp_encode.score(model.predict(embedded(caid, name, work)), caid).to_dict()
    held_out = usable_chains(work).subset("test")
    observed = held_out.labels(held_out.targets["rsa"])
    predicted = model.predict(embedded(held_out, name, work)).to_frame()["rsa"]
    known = ~np.isnan(observed)
    (synuclein,) = model.predict([SYNUCLEIN], target="disorder")
    row = [
        disorder["auroc"],
        disorder["mcc"],
        pearsonr(observed[known], predicted[known]).statistic,
        synuclein.states.count("1") / len(SYNUCLEIN),
    ]
    print_table(name, ["CAID3 AUROC", "MCC", "accessibility's r", "α-synuclein's disorder"], [row])


def main() -> None:
    steps = {"embed": embed, "train": train, "score": score}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", type=Path, help="ProMod3's; see promod3.py")
    parser.add_argument("work", type=Path, metavar="WORK")
    parser.add_argument("--steps", nargs="+", choices=steps, default=["train", "score"])
    parser.add_argument("--only", nargs="+", choices=PLANS, default=list(PLANS))
    arguments = parser.parse_args()
    show_progress()
    arguments.work.mkdir(parents=True, exist_ok=True)
    if not (arguments.work / "chains.h5").exists():
        prepare(arguments.work, arguments.database)
    for name in arguments.only:
        for step in arguments.steps:
            steps[step](name, arguments.work)


if __name__ == "__main__":
    main()
