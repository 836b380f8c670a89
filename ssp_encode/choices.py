"""The names that options accept. They stand apart so that ``--help`` imports nothing heavy."""

from pathlib import Path
from typing import NamedTuple

STANDARD_STREAM = Path("-")

METRIC_NAMES = {"mdm": "MDM", "crmss": "CR-MSS", "wcrm": "WCRM", "heldout": "held-out"}
METRICS = tuple(METRIC_NAMES)
KINDS = ("binary", "classes", "real")  # of a target other than secondary structure
COEFFICIENTS = ("pearson", "dcor")
PROBES = ("auto", "all", "none")
MODELS = ("mlp", "paper-mlp", "cnn", "head")
DEVICES = ("auto", "cpu", "cuda", "mps")
PRECISIONS = ("auto", "float32", "bfloat16", "float16")
PREDICTION_FORMATS = ("ss2", "horiz", "fasta", "csv", "jsonl")
EXPORT_FORMATS = ("jsonl", "fasta", "three-line", "csv", "npz")
SOV_AVERAGES = ("mean", "pooled")
PROTOCOLS = ("default", "paper")
ASSOREP_METHODS = ("assorep", "assorep-wide")
METHODS = ("original", *ASSOREP_METHODS, "powers", "af", "af+x", "cram-d", "cram-c", "fs-mi", "fs-lr")
CLASSIFIERS = ("lr", "svm", "knn", "rf", "perceptron", "gnb")
ASSOCIATIONS = ("dcor", "dcor-u", "pearson", "spearman", "nmi", "mic", "mice")  # dcor-u is bias-corrected

LEVEL = 0.05


class Shipped(NamedTuple):
    """What ``predict --help`` says of a predictor that ships. docs/predictors.md has the methods."""

    q3: float  # on NEW364
    residues_per_second: int
    download_megabytes: int


SHIPPED = {
    "esm2-35m": Shipped(79.3, 1100, 136),
    "esm2-150m": Shipped(82.8, 320, 595),
    "esm2-650m": Shipped(85.0, 85, 2610),
}
