"""What a prediction got right, as sums that add up over chains, and the measures that follow from them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ssp_encode._util.numbers import finite_or_none
from ssp_encode._util.types import Array, Json
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.target import NO_CLASS, Target
from ssp_encode.evaluation.overlap import overlap_sums

SOV_KEYS = ("sov94", "sov99", "sov_refine")
CLASS_MEASURES = ("mcc", "precision", "recall")


def tally(batch: Dataset, predicted: Array, target: Target) -> Array:
    """Return one row of sums per chain, given a predicted class for each residue.

    A row holds the confusion matrix, each SOV version's sum S, its norm N, its score S ÷ N, and a 1 that
    counts the chain if any of its residues is scored.
    """
    labels = batch.labels(target)
    scored = np.flatnonzero(labels != NO_CLASS)
    starts_segment = np.zeros(len(labels) + 1, bool)
    starts_segment[np.cumsum(batch.segments())] = True
    follows_gap = np.diff(scored, prepend=-2) > 1
    observed = labels[scored].astype(np.int64)
    predicted = predicted[scored].astype(np.int64)
    chain = batch.chain_of_rows()[scored]

    classes = len(target.classes)
    cells = (chain * classes + observed) * classes + predicted
    confusion = np.bincount(cells, minlength=len(batch) * classes**2).reshape(len(batch), -1)
    sums, norms = overlap_sums(observed, predicted, starts_segment[scored] | follows_gap, chain, len(batch))
    return np.column_stack([confusion, sums, norms, sums / np.maximum(norms, 1), norms[:, 0] > 0])


@dataclass(frozen=True)
class Performance:
    """A predictor's scores on some residues. An undefined score is None."""

    overall: Mapping[str, float | None]  # the accuracies, then SOV_KEYS
    by_class: Mapping[str, Mapping[str, float | None]]  # CLASS_MEASURES, then the class

    def __getitem__(self, key: str) -> float:
        """Return an overall score, which is defined wherever a residue was scored."""
        value = self.overall[key]
        return math.nan if value is None else value

    @property
    def classes(self) -> list[str]:
        return list(self.by_class["mcc"])

    def to_dict(self) -> Json:
        return {**self.overall, **{name: dict(values) for name, values in self.by_class.items()}}


@dataclass(frozen=True)
class Measures:
    """Turns rows of `tally`, summed in any way and stacked in any shape, into scores."""

    target: Target
    pooled: bool = False  # SOV over all segments, not its mean over chains

    def confusion(self, sums: Array) -> Array:
        """Return counts, (..., observed, predicted)."""
        classes = len(self.target.classes)
        return sums[..., : classes**2].reshape(*sums.shape[:-1], classes, classes)

    def overall(self, sums: Array) -> dict[str, Array]:
        """Return the accuracies and the versions of SOV."""
        confusion = self.confusion(sums)
        residues = confusion.sum(axis=(-2, -1))
        overlap_sums, norms, chain_scores = np.split(
            sums[..., len(self.target.classes) ** 2 : -1], 3, axis=-1
        )
        chains = sums[..., -1:]
        with np.errstate(divide="ignore", invalid="ignore"):
            overlaps = overlap_sums / norms if self.pooled else chain_scores / chains
            accuracies = {
                key: (confusion * is_right).sum(axis=(-2, -1)) / residues
                for key, is_right in self.target.accuracies().items()
            }
        return accuracies | {key: overlaps[..., version] for version, key in enumerate(SOV_KEYS)}

    def by_class(self, sums: Array) -> dict[str, Array]:
        """Return CLASS_MEASURES, each with the classes along its last axis."""
        confusion = self.confusion(sums)
        right = np.einsum("...ii->...i", confusion)
        observed = confusion.sum(axis=-1)
        predicted = confusion.sum(axis=-2)
        total = observed.sum(axis=-1, keepdims=True)
        spread = np.sqrt(observed * predicted * (total - observed) * (total - predicted))
        with np.errstate(divide="ignore", invalid="ignore"):
            return {
                "mcc": (right * total - observed * predicted) / np.where(spread > 0, spread, np.inf),
                "precision": right / predicted,
                "recall": right / observed,
            }

    def listed_classes(self, sums: Array) -> str:
        """Return the classes that a result names for one row of sums."""
        return self.target.listed(self.confusion(sums).sum(axis=1))

    def performance(self, sums: Array, classes: str) -> Performance:
        """Name the scores of one row of sums, for these classes."""
        places = {letter: self.target.classes.index(letter) for letter in classes}
        return Performance(
            overall={key: finite_or_none(value) for key, value in self.overall(sums).items()},
            by_class={
                name: {letter: finite_or_none(values[place]) for letter, place in places.items()}
                for name, values in self.by_class(sums).items()
            },
        )
