"""A network's outputs for each kind of target: the loss that it is trained on, and what it predicts."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import accumulate
from typing import ClassVar

import numpy as np
from torch import Tensor
from torch.nn import functional

from ssp_encode._util.arrays import Array
from ssp_encode._util.labels import is_scored
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.target import EIGHT_STATES, NO_CLASS, STRUCTURE_KEYS, BinaryTarget, RealTarget, Target
from ssp_encode.evaluation.predicted_values import PredictedValues
from ssp_encode.predictors.description import LearntTarget

_DIGITS = 6  # of a real value, counted from the first of the labels' standard deviation
_THRESHOLDS = np.arange(1, 1000) / 1000


@dataclass(frozen=True)
class Output(ABC):
    """What a network's last layer stands for."""

    has_probabilities: ClassVar[bool]

    target: Target

    @abstractmethod
    def loss(self, logits: Tensor, labels: Tensor, reduction: str) -> Tensor:
        """Return the ``"mean"`` or the ``"sum"`` of the loss over the residues that have a label."""

    @abstractmethod
    def predicted(self, logits: Tensor, learnt: LearntTarget) -> PredictedValues:
        """Decide on each residue."""


class ClassOutput(Output):
    """A softmax, trained on the cross-entropy. The likeliest class is predicted."""

    has_probabilities = True

    def loss(self, logits: Tensor, labels: Tensor, reduction: str) -> Tensor:
        classes = labels.nan_to_num(NO_CLASS).long()
        return functional.cross_entropy(logits, classes, ignore_index=NO_CLASS, reduction=reduction)

    def predicted(self, logits: Tensor, learnt: LearntTarget) -> PredictedValues:
        probabilities = logits.softmax(dim=1).cpu().numpy()
        return PredictedValues(probabilities.argmax(axis=1), probabilities=probabilities)


class BinaryOutput(ClassOutput):
    """A residue is positive from a threshold upward. With a rare class, 0.5 would call almost none."""

    def predicted(self, logits: Tensor, learnt: LearntTarget) -> PredictedValues:
        probabilities = logits.softmax(dim=1).cpu().numpy()
        scores = probabilities[:, 1].astype(np.float64)
        is_positive = scores >= (learnt.threshold or 0.5)  # it is None until the training has chosen one
        return PredictedValues(is_positive.astype(np.int8), scores, probabilities)


@dataclass(frozen=True)
class RealOutput(Output):
    """One standardised value, trained on half the squared error."""

    has_probabilities = False

    target: RealTarget

    def loss(self, logits: Tensor, labels: Tensor, reduction: str) -> Tensor:
        has_label = ~labels.isnan()
        total = ((logits[:, 0] - labels.nan_to_num()) * has_label).square().sum() / 2
        return total if reduction == "sum" else total / has_label.sum()

    def predicted(self, logits: Tensor, learnt: LearntTarget) -> PredictedValues:
        """The values are rounded to what the network resolves, so that a file can hold them exactly."""
        values = self.target.centre + self.target.scale * logits[:, 0].cpu().numpy().astype(np.float64)
        values = values.round(_DIGITS - math.floor(math.log10(self.target.scale)))
        return PredictedValues(values=values.clip(*learnt.bounds) if learnt.bounds else values)


def output_for(target: Target) -> Output:
    if isinstance(target, RealTarget):
        return RealOutput(target)
    return BinaryOutput(target) if isinstance(target, BinaryTarget) else ClassOutput(target)


class Outputs:
    """The outputs for several targets side by side, as a network's last layer has them.

    Their labels have a column for each target, in float32, with NaN for none.
    """

    def __init__(self, targets: Sequence[Target]) -> None:
        self.each = list(map(output_for, targets))
        stops = list(accumulate(target.outputs for target in targets))
        self.columns = [
            slice(stop - target.outputs, stop) for target, stop in zip(targets, stops, strict=True)
        ]

    def labels(self, chains: Dataset) -> Array:
        columns = []
        for output in self.each:
            labels = output.target.standardised(chains.labels(output.target))
            has_enough_states = chains.chains.states >= output.target.states
            is_labelled = is_scored(labels) & has_enough_states[chains.chain_of_rows()]
            columns.append(np.where(is_labelled, labels, np.nan))
        return np.column_stack(columns).astype(np.float32)

    def loss(self, logits: Tensor, labels: Tensor, reduction: str) -> Tensor:
        """Add up the targets' losses."""
        parts = zip(self.each, self.columns, labels.unbind(dim=1), strict=True)
        return reduce(
            Tensor.add, (output.loss(logits[:, columns], own, reduction) for output, columns, own in parts)
        )


def decided(logits: Tensor, learnt: Sequence[LearntTarget]) -> dict[str, PredictedValues]:
    """Turn a network's logits into a prediction for each of its targets, by their keys."""
    outputs = Outputs([one.target for one in learnt])
    predicted = {
        one.target.key: output.predicted(logits[:, columns], one)
        for one, output, columns in zip(learnt, outputs.each, outputs.columns, strict=True)
    }
    three, eight = STRUCTURE_KEYS.values()
    if three in predicted and eight in predicted:
        reduced = next(one.target for one in learnt if one.target.key == three).numbers(EIGHT_STATES.encode())
        predicted[eight] = _within_three_states(predicted[eight], predicted[three], reduced)
    return predicted


def _within_three_states(eight: PredictedValues, three: PredictedValues, reduced: Array) -> PredictedValues:
    """Share each of the three states' probability among its own of the eight, and call one of those.

    ``reduced`` has the number among the three of each of the eight.
    """
    shares = np.maximum(np.asarray(eight.probabilities), np.finfo(np.float32).tiny)
    shares /= shares @ (reduced[:, None] == reduced)
    probabilities = shares * np.asarray(three.probabilities)[:, reduced]
    is_allowed = np.asarray(three.classes)[:, None] == reduced
    return PredictedValues(np.where(is_allowed, shares, -1).argmax(axis=1), probabilities=probabilities)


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
