"""The names that options accept. They stand apart so that ``--help`` imports nothing heavy."""

from pathlib import Path
from typing import NamedTuple

STANDARD_STREAM = Path("-")

METRIC_NAMES = {"mdm": "MDM", "crmss": "CR-MSS", "wcrm": "WCRM", "heldout": "held-out"}
METRICS = tuple(METRIC_NAMES)
KINDS = ("binary", "classes", "real")  # of a target other than secondary structure
COLUMN_ROLES = (
    "id", "sequence", "position", "residue", "label", "sites", "start", "end", "prediction", "split", "mask",
    "group",
)  # fmt: skip
COEFFICIENTS = ("pearson", "dcor")
PROBES = ("auto", "all", "none")
MODEL_MEANINGS = {
    "mlp": "a neural network with one hidden layer",
    "paper-mlp": "Armano and Tamponi's neural network",
    "cnn": "an ensemble of convolutional networks",
    "head": "a convolutional network for a language model's layers",
    "ridge": "a penalised linear regression",
}
MODELS = tuple(MODEL_MEANINGS)
DEVICES = ("auto", "cpu", "cuda", "mps")
PRECISIONS = ("auto", "float32", "bfloat16", "float16", "int8")
PREDICTION_FORMATS = ("ss2", "horiz", "fasta", "csv", "jsonl", "jalview", "gff3", "chimerax", "pymol")
EXPORT_FORMATS = ("jsonl", "fasta", "three-line", "csv", "npz")
SOV_AVERAGES = ("mean", "pooled")
PROTOCOLS = ("default", "paper")
ASSOREP_METHODS = ("assorep", "assorep-wide")
METHODS = ("original", *ASSOREP_METHODS, "powers", "af", "af+x", "cram-d", "cram-c", "fs-mi", "fs-lr")
CLASSIFIER_NAMES = {
    "lr": "logistic regression",
    "svm": "a support vector machine",
    "knn": "nearest neighbours",
    "rf": "a random forest",
    "perceptron": "a perceptron",
    "gnb": "Gaussian naive Bayes",
}
CLASSIFIERS = tuple(CLASSIFIER_NAMES)
ASSOCIATION_NAMES = {
    "dcor": "distance correlation",
    "dcor-u": "bias-corrected distance correlation",
    "pearson": "Pearson's correlation",
    "spearman": "Spearman's correlation",
    "nmi": "normalised mutual information",
    "mic": "the maximal information coefficient, MIC",
    "mice": "the maximal information coefficient, MICe",
}
ASSOCIATIONS = tuple(ASSOCIATION_NAMES)

LEVEL = 0.05


class Shipped(NamedTuple):
    """What ``predict --help`` says of a predictor that ships. docs/predictors.md has the methods."""

    q3: float  # on NEW364
    residues_per_second: int
    download_megabytes: int


SHIPPED = {
    "esm2-8m": Shipped(76.5, 8100, 31),
    "esm2-35m": Shipped(79.3, 4300, 136),
    "esm2-150m": Shipped(82.8, 1300, 595),
    "esm2-650m": Shipped(85.3, 410, 2610),
}


class NamedModel(NamedTuple):
    """A language model that a SPEC may name, and whose layers are then made on demand."""

    source: str  # its name on the hub
    layers: int
    width: int

    @property
    def prefix(self) -> str:
        """What its tracks' names start with."""
        return f"esm2_t{self.layers}"

    @property
    def tracks(self) -> list[str]:
        return [f"{self.prefix}.{layer}" for layer in range(self.layers + 1)]


NAMED_MODELS = {
    "esm2-8m": NamedModel("facebook/esm2_t6_8M_UR50D", 6, 320),
    "esm2-35m": NamedModel("facebook/esm2_t12_35M_UR50D", 12, 480),
    "esm2-150m": NamedModel("facebook/esm2_t30_150M_UR50D", 30, 640),
    "esm2-650m": NamedModel("facebook/esm2_t33_650M_UR50D", 33, 1280),
}


def model_title(name: str) -> str:
    """Write a language model's name as its authors do.

    >>> model_title("esm2-35m"), model_title("Rostlab/ProstT5")
    ('ESM-2 35M', 'Rostlab/ProstT5')
    """
    return f"ESM-2 {name.removeprefix('esm2-').upper()}" if name in NAMED_MODELS else name


def layer_title(model: str, layer: int) -> str:
    """Name one layer of a language model, for a text."""
    return f"{model_title(model)}, layer {layer}"
