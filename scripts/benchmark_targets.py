"""Other targets: what the recommended setting scores on a test set, and how well the probe foretells that.

    benchmark_targets.py CACHE [tests] [forecasts]

CACHE is a folder for the embeddings.
"""

import sys
from pathlib import Path

from common import benchmark_data, hide_notes, print_table

import ssp_encode
from ssp_encode import Dataset

MODELS = {"8M": "facebook/esm2_t6_8M_UR50D", "35M": "facebook/esm2_t12_35M_UR50D"}
LAYERS = {"8M": "1,3,4,5,6", "35M": "9,10,11,12"}
MIXED_SETTINGS = [
    "psoh@1", "psoh@9", "psoh@21", "scma@21", "esm.1@1", "esm.3@1", "esm.5@1", "esm.6@1", "esm.6@5",
    "esm.6:pca=8@1", "esm.6:pca=32@9", "psoh@21+esm.6@1",
]  # fmt: skip


def data_sets() -> dict[str, tuple[Dataset, Dataset | None]]:
    """Return each set's training chains and its test chains."""
    folder = benchmark_data() / "targets"
    chezod = ssp_encode.load(folder / "chezod", target="real")
    dna = [
        ssp_encode.load(folder / "dna_binding" / name, target="binary")
        for name in ("DNA_Train_573.fa", "DNA_Test_129.fa")
    ]
    membranes = [folder / "tmbed" / name for name in ("alpha.fasta", "beta.fasta")]
    return {
        "CheZOD": (chezod.subset("train", "validation"), chezod.subset("test")),
        "DNA binding": (dna[0], dna[1]),
        "TMbed": (ssp_encode.load(membranes, target="classes", unknown="U", classes="H=Hh,B=Bb"), None),
    }


def embedded(data: Dataset, size: str, cache: Path) -> Dataset:
    return ssp_encode.embed(data, MODELS[size], layers=LAYERS[size], name="esm", cache=cache)


def head(chains: Dataset) -> ssp_encode.Model:
    """Train as the shipped predictors are trained: on the last three layers."""
    return ssp_encode.train(chains, "+".join(list(chains.tracks)[-3:]), model="head")


def test_scores(cache: Path) -> None:
    rows = []
    for name, (training, test) in data_sets().items():
        for size in MODELS if test else ():
            chains = embedded(training, size, cache)
            setting = ssp_encode.rank(chains, ["psoh", "esm.*"], intervals=False).recommended
            assert setting and test
            for model in (ssp_encode.train(chains, *setting), head(chains)):
                scores = ssp_encode.score(model.predict(embedded(test, size, cache)), test).to_dict()
                rows.append([name, size, model, *map(scores.get, ("spearman", "auroc", "auprc"))])
    print_table("Test sets", ["set", "ESM-2", "predictor", "Spearman", "AUROC", "AUPRC"], rows, digits=4)


def forecasts(cache: Path) -> None:
    rows = []
    for name, (training, _) in data_sets().items():
        result = ssp_encode.validate(embedded(training, "8M", cache), MIXED_SETTINGS, folds=3).to_dict()
        rho = result["spearman"]["forecast"]["num"]
        rows.append([name, result["measure"], rho, result["regret"], result["forecast_error"]["offset"]])
    print_table("Forecasts against the mlp", ["set", "measure", "ρ", "regret", "offset"], rows)


if __name__ == "__main__":
    hide_notes()
    for study in sys.argv[2:] or ("tests", "forecasts"):
        {"tests": test_scores, "forecasts": forecasts}[study](Path(sys.argv[1]))
