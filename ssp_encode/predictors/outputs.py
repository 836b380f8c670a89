"""A network's outputs for each kind of target: the loss that it is trained on, and what it predicts."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from torch import Tensor
from torch.nn import functional

from ssp_encode._util.arrays import Array
from ssp_encode.dataset.target import NO_CLASS, BinaryTarget, RealTarget, Target
from ssp_encode.evaluation.predicted_values import PredictedValues

_DIGITS = 6  # of a real value, counted from the first of the labels' standard deviation
_THRESHOLDS = np.arange(1, 1000) / 1000


@dataclass(frozen=True)
class Output(ABC):
    """What a network's last layer stands for."""

    label_dtype: ClassVar[type[np.generic]]
    no_label: ClassVar[float]
    has_probabilities: ClassVar[bool]

    target: Target

    @abstractmethod
    def loss(self, logits: Tensor, labels: Tensor, reduction: str) -> Tensor:
        """Return the ``"mean"`` or the ``"sum"`` of the loss over the residues that have a label."""

    @abstractmethod
    def values(self, logits: Tensor) -> Array:
        """Return (residues, outputs): each class's probability, or the one real value."""

    @abstractmethod
    def predicted(self, values: Array, scored_as: Target, threshold: float | None) -> PredictedValues:
        """Decide on each residue. Classes are numbered as in ``scored_as``, which may have more of them."""


class ClassOutput(Output):
    """A softmax, trained on the cross-entropy. The likeliest class is predicted."""

    label_dtype = np.int64
    no_label = NO_CLASS
    has_probabilities = True

    def loss(self, logits: Tensor, labels: Tensor, reduction: str) -> Tensor:
        return functional.cross_entropy(logits, labels, ignore_index=NO_CLASS, reduction=reduction)

    def values(self, logits: Tensor) -> Array:
        return logits.softmax(dim=1).cpu().numpy()

    def predicted(self, values: Array, scored_as: Target, threshold: float | None) -> PredictedValues:
        numbers = np.array([scored_as.classes.index(letter) for letter in self.target.classes], np.int8)
        return PredictedValues(numbers[values.argmax(axis=1)])


class BinaryOutput(ClassOutput):
    """A residue is positive from a threshold upward. With a rare class, 0.5 would call almost none."""

    def predicted(self, values: Array, scored_as: Target, threshold: float | None) -> PredictedValues:
        assert threshold is not None
        scores = values[:, 1].astype(np.float64)
        return PredictedValues((scores >= threshold).astype(np.int8), scores)


@dataclass(frozen=True)
class RealOutput(Output):
    """One standardised value, trained on half the squared error."""

    label_dtype = np.float32
    no_label = math.nan
    has_probabilities = False

    target: RealTarget

    def loss(self, logits: Tensor, labels: Tensor, reduction: str) -> Tensor:
        has_label = ~labels.isnan()
        total = ((logits[:, 0] - labels.nan_to_num()) * has_label).square().sum() / 2
        return total if reduction == "sum" else total / has_label.sum()

    def values(self, logits: Tensor) -> Array:
        """They are rounded to what the network resolves, so that a file can hold them exactly."""
        values = self.target.centre + self.target.scale * logits.cpu().numpy().astype(np.float64)
        return np.asarray(values.round(_DIGITS - math.floor(math.log10(self.target.scale))))

    def predicted(self, values: Array, scored_as: Target, threshold: float | None) -> PredictedValues:
        return PredictedValues(values=values[:, 0])


def output_for(target: Target) -> Output:
    if isinstance(target, RealTarget):
        return RealOutput(target)
    return BinaryOutput(target) if isinstance(target, BinaryTarget) else ClassOutput(target)


def best_threshold(is_positive: Array, probabilities: Array) -> float:
    """Return the probability, in thousandths, with the best F1; of several, the one in the middle.

    >>> best_threshold(np.array([False, False, True]), np.array([0.0, 0.1, 0.3]))
    0.201
    """

    def called(values: Array) -> Array:
        return np.asarray(len(values) - np.searchsorted(np.sort(values), _THRESHOLDS))

    f1 = 2 * called(probabilities[is_positive]) / np.maximum(called(probabilities) + is_positive.sum(), 1)
    best = _THRESHOLDS[f1 == f1.max()]
    return float(best[len(best) // 2])
