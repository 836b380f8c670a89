"""The five encoders of Armano and Tamponi. Each gives 20 values per residue, in the order of AMINO_ACIDS."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode.dataset.alphabet import blosum62, one_hot
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.profiles import frequencies


@dataclass(frozen=True)
class Builtin:
    """A function from a batch of chains to (residues, 20), and the track that it reads, if any."""

    encode: Callable[[Dataset], Array]
    title: str  # what a text calls it
    definition: str  # a sentence for a methods paragraph
    track: str | None = None


def _psoh(batch: Dataset) -> Array:
    return one_hot(batch.read("sequence"))


def _scma(batch: Dataset) -> Array:
    return np.asarray(_psoh(batch) @ blosum62())


def _freq(batch: Dataset) -> Array:
    return frequencies(batch.track("freq"), batch.read("sequence"))


def _slbl(batch: Dataset) -> Array:
    """Frequencies × BLOSUM62, each row scaled to run from 0 to 1. docs/encoders.md says why."""
    scores = blosum62().T @ _freq(batch).T  # residues run along the last axis, where NumPy reduces fastest
    scores -= scores.min(axis=0)
    span = scores.max(axis=0)
    scores /= np.where(span > 1e-12, span, np.inf)
    return np.asarray(scores.T)


def _pssm(batch: Dataset) -> Array:
    return batch.track("pssm")


BUILTINS = {
    "psoh": Builtin(_psoh, "one-hot", "One-hot gave each residue 20 indicators of its amino acid."),
    "scma": Builtin(
        _scma, "BLOSUM62", "BLOSUM62 gave each residue its row of that matrix (Henikoff and Henikoff 1992)."
    ),
    "freq": Builtin(
        _freq,
        "frequencies",
        "The frequencies were those of the 20 amino acids at each position of the profile.",
        "freq",
    ),
    "slbl": Builtin(
        _slbl,
        "frequencies × BLOSUM62",
        "Frequencies × BLOSUM62 was the product of the profile's amino-acid frequencies with that matrix, "
        "scaled to run from 0 to 1 at each position.",
        "freq",
    ),
    "pssm": Builtin(_pssm, "PSSM", "The PSSM gave each residue the profile's 20 log-odds scores.", "pssm"),
}
ALIASES = {"onehot": "psoh", "blosum": "scma", "frequencies": "freq"}
