"""What is predicted for some residues, and how well its probabilities match what happens."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode._util.labels import is_scored
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.target import Target

BINS = 15
_LEAST_PROBABILITY = 1e-15  # so that one sure and wrong residue leaves the loss finite


@dataclass(frozen=True)
class PredictedValues:
    """What is predicted for some residues: class numbers, real values, or for a binary target both."""

    classes: Array | None = None
    values: Array | None = None  # real values, or scores of the positive class
    probabilities: Array | None = None  # (residues, classes)

    @classmethod
    def joined(cls, parts: Sequence["PredictedValues"]) -> "PredictedValues":
        """Put predictions end to end. Where only some have scores, the others' classes stand in."""
        classes = [part.classes for part in parts if part.classes is not None]
        values = [np.asarray(part.classes if part.values is None else part.values) for part in parts]
        has_values = any(part.values is not None for part in parts)
        probabilities = [part.probabilities for part in parts if part.probabilities is not None]
        return cls(
            np.concatenate(classes) if classes else None,
            np.concatenate(values) if has_values else None,
            np.concatenate(probabilities) if len(probabilities) == len(parts) else None,
        )

    def __getitem__(self, rows: Array | slice) -> "PredictedValues":
        parts = (self.classes, self.values, self.probabilities)
        return PredictedValues(*(None if part is None else part[rows] for part in parts))


def scored_pairs(
    data: Dataset, target: Target, predicted: PredictedValues
) -> tuple[Array, PredictedValues, Array]:
    """Return the scored residues' labels, their predictions, and the place of each one's chain."""
    labels = np.concatenate([batch.labels(target) for batch in data.batches()])
    scored = np.flatnonzero(is_scored(labels))
    return labels[scored], predicted[scored], data.chain_of_rows()[scored]


@dataclass(frozen=True)
class Calibration:
    """A confidence is the likeliest class's probability, or for a binary target the positive one's."""

    log_loss: float
    error: float  # the mean, over residues, of the gap between their bin's confidence and its frequency
    confidences: Array  # the mean in each bin that has residues
    frequencies: Array  # the share of those residues that have the class
    residues: Array

    @classmethod
    def of(cls, observed: Array, probabilities: Array, named: Array) -> "Calibration":
        """``named`` holds the class whose probability is each residue's confidence."""
        rows = np.arange(len(observed))
        confidence = probabilities[rows, named]
        bin_number = np.minimum(BINS * confidence, BINS - 1).astype(int)
        residues = np.bincount(bin_number)
        expected = np.bincount(bin_number, confidence)
        found = np.bincount(bin_number, observed == named)
        used = residues > 0
        return cls(
            log_loss=float(-np.log(np.maximum(probabilities[rows, observed], _LEAST_PROBABILITY)).mean()),
            error=float(np.abs(expected - found).sum() / len(observed)),
            confidences=expected[used] / residues[used],
            frequencies=found[used] / residues[used],
            residues=residues[used],
        )

    def averaged_with(self, others: Sequence["Calibration"]) -> "Calibration":
        """Take the means of the two scores over several seeds. The bins stay those of this one."""
        seeds = [self, *others]
        return replace(
            self, log_loss=fmean(one.log_loss for one in seeds), error=fmean(one.error for one in seeds)
        )
