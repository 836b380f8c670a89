"""How well probabilities match what happens."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from ssp_encode._util.arrays import Array

BINS = 15
_LEAST_PROBABILITY = 1e-15  # so that one sure and wrong residue leaves the loss finite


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
