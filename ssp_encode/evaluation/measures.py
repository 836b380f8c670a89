"""The scores of each kind of target.

What a prediction got right is kept as sums that add up over chains, and every score follows from them.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode._util.types import Json, finite_or_none
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.target import NO_CLASS, SecondaryStructure, Target
from ssp_encode.evaluation import pseudo_values
from ssp_encode.evaluation.predicted_values import PredictedValues, scored_pairs
from ssp_encode.evaluation.sov import overlap_sums
from ssp_encode.evaluation.wording import SCORE_NAMES, beside_base_rate, score_text
from ssp_encode.report.blocks import percent
from ssp_encode.stats import FEWEST_GROUPS, GroupSums

_SECOND_SCORES = {"auprc": "auroc", "macro_f1": "accuracy", "spearman": "rmse", "mcc": "f1", "rmse": "mae"}

_SOV_SOURCES = {"sov94": "Rost et al. 1994", "sov99": "Zemla et al. 1999", "sov_refine": "Liu and Wang 2018"}
SOV_KEYS = tuple(_SOV_SOURCES)

SOV_WAYS = {"mean": "the mean over chains", "pooled": "pooled over segments"}


@dataclass(frozen=True)
class Performance:
    """A predictor's scores on some residues. An undefined score is None."""

    overall: Mapping[str, float | None]
    by_class: Mapping[str, Mapping[str, float | None]]  # "mcc", "precision" and "recall", then the class

    def __getitem__(self, key: str) -> float:
        value = self.overall[key]
        return math.nan if value is None else value

    @property
    def classes(self) -> list[str]:
        return list(self.by_class.get("mcc", ()))

    def to_dict(self) -> Json:
        return side_by_side(self.overall, {name: dict(values) for name, values in self.by_class.items()})


def side_by_side(overall: Mapping[str, object], by_class: Json) -> Json:
    """Put the classes' scores beside the overall ones, or below ``by_class`` where "mcc" is one of those."""
    return {**overall, **({"by_class": by_class} if "mcc" in overall else by_class)}


@dataclass(frozen=True)
class Measures(ABC):
    """The scores of one kind of target. Rows of `chain_sums` may be added up and stacked in any way."""

    fallback_score: ClassVar[str] = "mcc"  # the main score of a prediction that lacks the target's own
    is_shown_by_class: ClassVar[bool] = False  # short tables give each class's scores too
    has_areas_or_correlations: ClassVar[bool] = False  # these do not add up over folds

    target: Target

    @abstractmethod
    def chain_sums(self, data: Dataset, predicted: PredictedValues) -> Array:
        """Return a row of sums for each chain. With classes, it starts with the confusion matrix."""

    @abstractmethod
    def overall(self, sums: Array) -> dict[str, Array]:
        """Return the scores over all classes."""

    def total_of(self, chosen: Array, data: Dataset, predicted: PredictedValues) -> Array:
        """Return the sums of some chains as if they were all, since areas and correlations do not add up."""
        return np.asarray(
            self.chain_sums(data.select(chosen), predicted[chosen[data.chain_of_rows()]]).sum(axis=0)
        )

    def group_sums(self, values: Array, seed: int) -> GroupSums:
        """Make the overall scores of some groups' sums, (groups, seeds, sums), ready to be resampled."""
        if not self.target.may_have_rare_classes:
            return GroupSums(values, self.overall, seed)
        observed = self.confusion(values[:, 0]).sum(axis=-1)
        others = np.delete(observed, observed.sum(axis=0).argmax(), axis=1)
        return GroupSums(values, self.overall, seed, int(others.any(axis=1).sum()))

    def class_sums(self, sums: GroupSums, letter: str) -> GroupSums:
        """Make the same of one class's scores against the rest. Only the groups that have it tell of them."""
        place = self.target.classes.index(letter)

        def scores_of(totals: Array) -> Mapping[str, Array]:
            return {name: values[..., place] for name, values in self.by_class(totals).items()}

        with_class = int(self.confusion(sums.values[:, 0])[:, place].any(axis=1).sum())
        if sums.informative is None and with_class >= FEWEST_GROUPS:
            return GroupSums(sums.values, scores_of, sums.seed)
        return GroupSums(sums.values, scores_of, sums.seed, min(with_class, sums.informative or with_class))

    def by_chain(self, data: Dataset, predicted: PredictedValues, chain_sums: Array) -> dict[str, Array]:
        """Return each chain's own overall scores."""
        return self.overall(chain_sums)

    def confusion(self, sums: Array) -> Array:
        """Return counts, (..., observed, predicted)."""
        classes = len(self.target.classes)
        return sums[..., : classes**2].reshape(*sums.shape[:-1], classes, classes)

    def by_class(self, sums: Array) -> dict[str, Array]:
        """Return each class's scores against the rest, with the classes along the last axis."""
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

    def performance(self, sums: Array, classes: str) -> Performance:
        """Name the scores of one row of sums, or their means over several seeds' rows, for these classes."""
        sums = np.atleast_2d(sums)
        places = {self.target.named(letter): self.target.classes.index(letter) for letter in classes}
        return Performance(
            overall={key: finite_or_none(values.mean()) for key, values in self.overall(sums).items()},
            by_class={
                name: {letter: finite_or_none(values[:, place].mean()) for letter, place in places.items()}
                for name, values in self.by_class(sums).items()
            },
        )

    def calibrated_classes(self, probabilities: Array) -> Array:
        """Return, for each residue, the class whose probability is tested for its calibration."""
        return np.asarray(probabilities.argmax(axis=1))

    # What the probe is scored by

    def from_logits(self, logits: Array) -> Array:
        """Turn a network's (outputs, residues) into the one number a residue that `by_residue` takes."""
        return np.asarray(logits.argmax(axis=0))

    def constant_prediction(self, observed: Array) -> Array:
        """Predict without looking at the residues: the commonest class."""
        return np.full(len(observed), np.bincount(observed).argmax())

    @abstractmethod
    def by_residue(self, observed: Array, predicted: Array) -> Array | None:
        """Return a value for each residue whose mean is the main score; None if that is undefined."""

    # Wording

    def methods(self, shown_sov: Sequence[str] = SOV_KEYS) -> str:
        """Say how the scores are averaged, for a methods paragraph."""
        return f"Scores are pooled over {self.target.unit}s."

    def footnote(self, thresholds: str) -> str:
        """Return what stands below a table of the scores, given the predictors' thresholds."""
        return ""

    def second_score(self, first: str, performance: Performance) -> str:
        """Return the clause on a second score, which follows the main one in a summary."""
        key = _SECOND_SCORES[first]
        base_rate = f"{beside_base_rate(performance.overall['base_rate'])}," if first == "auprc" else ""
        return f"{base_rate} and {SCORE_NAMES[key]} is {score_text(key, performance.overall[key])}"


def confusions(observed: Array, predicted: Array, chain: Array, chains: int, classes: int) -> Array:
    """Count each chain's pairs of classes, (chains, classes²)."""
    cells = (chain * classes + observed) * classes + predicted
    return np.bincount(cells, minlength=chains * classes**2).reshape(chains, -1)


def measures_of(target: Target, sov: str = "mean") -> Measures:
    if isinstance(target, SecondaryStructure):
        return StructureMeasures(target, sov)
    kinds: dict[str, Callable[[Target], Measures]] = {
        "binary": BinaryMeasures,
        "classes": ClassMeasures,
        "real": RealMeasures,
    }
    return kinds[target.kind](target)


@dataclass(frozen=True)
class StructureMeasures(Measures):
    """The accuracies and the versions of SOV.

    After the confusion matrix, a row holds each version's sum S, its norm N, its score S ÷ N, and a 1 that
    counts the chain if any of its residues is scored.
    """

    is_shown_by_class = True

    target: SecondaryStructure
    sov: str = "mean"  # one of SOV_WAYS

    def chain_sums(self, data: Dataset, predicted: PredictedValues) -> Array:
        batches = list(data.batches())
        parts = np.split(
            np.asarray(predicted.classes), np.cumsum([batch.residues for batch in batches[:-1]], dtype=int)
        )
        return np.concatenate(list(map(self._batch_sums, batches, parts)))

    def _batch_sums(self, batch: Dataset, predicted: Array) -> Array:
        labels = batch.labels(self.target)
        scored = np.flatnonzero(labels != NO_CLASS)
        starts_segment = np.zeros(len(labels) + 1, bool)
        starts_segment[np.cumsum(batch.segments())] = True
        follows_gap = np.diff(scored, prepend=-2) > 1
        observed = labels[scored].astype(np.int64)
        predicted = predicted[scored].astype(np.int64)
        chain = batch.chain_of_rows()[scored]

        confusion = confusions(observed, predicted, chain, len(batch), len(self.target.classes))
        sums, norms = overlap_sums(
            observed, predicted, starts_segment[scored] | follows_gap, chain, len(batch)
        )
        return np.column_stack([confusion, sums, norms, sums / np.maximum(norms, 1), norms[:, 0] > 0])

    def overall(self, sums: Array) -> dict[str, Array]:
        confusion = self.confusion(sums)
        residues = confusion.sum(axis=(-2, -1))
        overlap_sums, norms, chain_scores = np.split(
            sums[..., len(self.target.classes) ** 2 : -1], 3, axis=-1
        )
        chains = sums[..., -1:]
        with np.errstate(divide="ignore", invalid="ignore"):
            overlaps = overlap_sums / norms if self.sov == "pooled" else chain_scores / chains
            accuracies = {
                key: (confusion * is_right).sum(axis=(-2, -1)) / residues
                for key, is_right in self._right_pairs().items()
            }
        return accuracies | {key: overlaps[..., version] for version, key in enumerate(SOV_KEYS)}

    def _right_pairs(self) -> Mapping[str, Array]:
        """Map Q3, and for eight states Q8, to the (observed, predicted) pairs that count as right."""
        pairs = {}
        for target in (self.target.in_states(3), self.target):
            numbers = target.numbers(self.target.classes.encode())
            pairs[target.measure] = numbers[:, None] == numbers
        return pairs

    def by_residue(self, observed: Array, predicted: Array) -> Array:
        return np.asarray(observed == predicted)

    def methods(self, shown_sov: Sequence[str] = SOV_KEYS) -> str:
        return (
            f"{SCORE_NAMES[self.target.measure]} is the share of residues whose state is right. The segment "
            f"overlap, SOV ({'; '.join(_SOV_SOURCES[key] for key in shown_sov)}), is {SOV_WAYS[self.sov]}."
        )

    def footnote(self, thresholds: str) -> str:
        return f"SOV is {SOV_WAYS[self.sov]}."

    def second_score(self, first: str, performance: Performance) -> str:
        average = "pooled" if self.sov == "pooled" else "mean over chains"
        return f" and SOV'99 is {percent(performance.overall['sov99'])} ({average})"


class _PooledMeasures(Measures):
    """Scores of all residues together. One that is a mean of values is kept as their sum and their count."""

    def chain_sums(self, data: Dataset, predicted: PredictedValues) -> Array:
        return self._sums(*scored_pairs(data, self.target, predicted), len(data))

    def by_chain(self, data: Dataset, predicted: PredictedValues, chain_sums: Array) -> dict[str, Array]:
        """Pseudo-values tell of the whole, so each chain is summed again by itself."""
        observed, predicted, chain = scored_pairs(data, self.target, predicted)
        bounds = np.searchsorted(chain, np.arange(len(data) + 1)).tolist()
        spans = [slice(start, stop) for start, stop in pairwise(bounds)]
        return self.overall(
            np.vstack([self._sums(observed[rows], predicted[rows], 0 * chain[rows], 1) for rows in spans])
        )

    def _sums(self, observed: Array, predicted: PredictedValues, chain: Array, chains: int) -> Array:
        columns = []
        if predicted.classes is not None:
            columns.append(confusions(observed, predicted.classes, chain, chains, len(self.target.classes)))
        for values in self._averaged(observed, predicted):
            is_defined = values is not None
            columns += [
                np.bincount(chain, values, chains) * is_defined,
                np.bincount(chain, None, chains) * is_defined,
            ]
        return np.column_stack(columns).astype(float)

    @abstractmethod
    def _averaged(self, observed: Array, predicted: PredictedValues) -> list[Array | None]:
        """Return, for each score that is a mean, a value for every residue."""

    def _means(self, sums: Array) -> Array:
        """Return their means, along the first axis."""
        pairs = sums[..., len(self.target.classes) ** 2 :]
        return np.moveaxis(_ratio(pairs[..., ::2], pairs[..., 1::2]), -1, 0)


class ClassMeasures(_PooledMeasures):
    def _averaged(self, observed: Array, predicted: PredictedValues) -> list[Array | None]:
        return []

    def overall(self, sums: Array) -> dict[str, Array]:
        confusion = self.confusion(sums)
        right = np.einsum("...ii->...i", confusion)
        observed = confusion.sum(axis=-1)
        predicted = confusion.sum(axis=-2)
        total = observed.sum(axis=-1)
        sizes = observed + predicted
        covariance = right.sum(axis=-1) * total - (observed * predicted).sum(axis=-1)
        spread = np.sqrt((total**2 - (observed**2).sum(axis=-1)) * (total**2 - (predicted**2).sum(axis=-1)))
        return {
            "accuracy": _ratio(right.sum(axis=-1), total),
            "macro_f1": _ratio((2 * right / np.maximum(sizes, 1)).sum(axis=-1), (sizes > 0).sum(axis=-1)),
            "mcc": covariance / np.where(spread > 0, spread, np.inf),
        }

    def by_residue(self, observed: Array, predicted: Array) -> Array:
        return pseudo_values.macro_f1(observed, predicted)


class BinaryMeasures(_PooledMeasures):
    has_areas_or_correlations = True

    def _averaged(self, observed: Array, predicted: PredictedValues) -> list[Array | None]:
        if predicted.values is None:
            return [None, None]
        return [area(observed == 1, predicted.values) for area in (pseudo_values.auroc, pseudo_values.auprc)]

    def overall(self, sums: Array) -> dict[str, Array]:
        auroc, auprc = np.clip(self._means(sums), 0, 1)
        negatives, false_alarms, misses, hits = np.moveaxis(sums[..., :4], -1, 0)
        return {
            "auroc": auroc,
            "auprc": auprc,
            "base_rate": _ratio(hits + misses, negatives + false_alarms + misses + hits),
            "f1": _ratio(2 * hits, 2 * hits + false_alarms + misses),
            "mcc": self.by_class(sums)["mcc"][..., 1],
        }

    def calibrated_classes(self, probabilities: Array) -> Array:
        return np.ones(len(probabilities), int)

    def from_logits(self, logits: Array) -> Array:
        return np.asarray(logits[1] - logits[0])

    def by_residue(self, observed: Array, predicted: Array) -> Array | None:
        return pseudo_values.auprc(observed == 1, predicted)

    def methods(self, shown_sov: Sequence[str] = SOV_KEYS) -> str:
        return f"Scores are pooled over {self.target.unit}s, and AUPRC is the average precision."

    def footnote(self, thresholds: str) -> str:
        return f"F1 and MCC call a {self.target.unit} positive from {thresholds}." if thresholds else ""


class RealMeasures(_PooledMeasures):
    fallback_score = "rmse"
    has_areas_or_correlations = True

    def _averaged(self, observed: Array, predicted: PredictedValues) -> list[Array | None]:
        if not len(observed):
            return [None] * 4
        values = np.asarray(predicted.values, np.float64)
        errors = values - observed
        return [
            pseudo_values.pearson(observed, values),
            pseudo_values.spearman(observed, values),
            errors**2,
            np.abs(errors),
        ]

    def overall(self, sums: Array) -> dict[str, Array]:
        pearson, spearman, squared, absolute = self._means(sums)
        return {
            "pearson": np.clip(pearson, -1, 1),
            "spearman": np.clip(spearman, -1, 1),
            "rmse": np.sqrt(squared),
            "mae": absolute,
        }

    def by_class(self, sums: Array) -> dict[str, Array]:
        return {}

    def from_logits(self, logits: Array) -> Array:
        return np.asarray(logits[0])

    def constant_prediction(self, observed: Array) -> Array:
        return np.zeros(len(observed))

    def by_residue(self, observed: Array, predicted: Array) -> Array | None:
        return pseudo_values.spearman(observed, predicted)

    def footnote(self, thresholds: str) -> str:
        return "RMSE and MAE are in the target's own units."


def _ratio(above: Array, below: Array) -> Array:
    """Divide, with NaN where there is nothing to divide by."""
    return np.asarray(above / np.where(below > 0, below, np.nan))
