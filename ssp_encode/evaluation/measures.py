"""What a prediction got right, as sums that add up over chains, and the scores that follow from them."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode._util.labels import is_scored
from ssp_encode._util.types import Json, finite_or_none
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.target import Target
from ssp_encode.evaluation.names import SCORE_NAMES, beside_base_rate, score_text

if TYPE_CHECKING:
    pass


_SECOND_SCORES = {"auprc": "auroc", "macro_f1": "accuracy", "spearman": "rmse", "mcc": "f1", "rmse": "mae"}


@dataclass(frozen=True)
class Guess:
    """What is predicted for some residues: class numbers, real values, or for a binary target both."""

    classes: Array | None = None
    values: Array | None = None  # real values, or scores of the positive class
    probabilities: Array | None = None  # (residues, classes)

    @classmethod
    def joined(cls, parts: Sequence["Guess"]) -> "Guess":
        """Put guesses end to end. Where only some have scores, the others' classes stand in."""
        classes = [part.classes for part in parts if part.classes is not None]
        values = [np.asarray(part.classes if part.values is None else part.values) for part in parts]
        has_values = any(part.values is not None for part in parts)
        probabilities = [part.probabilities for part in parts if part.probabilities is not None]
        return cls(
            np.concatenate(classes) if classes else None,
            np.concatenate(values) if has_values else None,
            np.concatenate(probabilities) if len(probabilities) == len(parts) else None,
        )

    def __getitem__(self, rows: Array | slice) -> "Guess":
        parts = (self.classes, self.values, self.probabilities)
        return Guess(*(None if part is None else part[rows] for part in parts))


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
    """The scores of one kind of target. Rows of `tally` may be summed in any way and stacked in any shape."""

    fallback_score: ClassVar[str] = "mcc"  # the main score of a prediction that lacks the target's own
    is_shown_by_class: ClassVar[bool] = False  # short tables give each class's scores too
    has_areas_or_correlations: ClassVar[bool] = False  # these do not add up over folds

    target: Target

    @abstractmethod
    def tally(self, data: Dataset, guess: Guess) -> Array:
        """Return a row of sums for each chain. With classes, it starts with the confusion matrix."""

    @abstractmethod
    def overall(self, sums: Array) -> dict[str, Array]:
        """Return the scores over all classes."""

    def total_of(self, chosen: Array, data: Dataset, guess: Guess) -> Array:
        """Return the sums of some chains as if they were all, since areas and correlations do not add up."""
        return np.asarray(self.tally(data.select(chosen), guess[chosen[data.chain_of_rows()]]).sum(axis=0))

    def by_chain(self, data: Dataset, guess: Guess, tallies: Array) -> dict[str, Array]:
        """Return each chain's own overall scores."""
        return self.overall(tallies)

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
        places = {letter: self.target.classes.index(letter) for letter in classes}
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

    def methods(self) -> str:
        """Say how the scores are averaged, for a methods paragraph."""
        return "Scores are pooled over residues."

    def footnote(self, thresholds: str) -> str:
        """Return what stands below a table of the scores, given the predictors' thresholds."""
        return ""

    def short_footnote(self) -> str:
        """Return what stands below a table that has little room."""
        return self.footnote("")

    def second_score(self, first: str, performance: Performance) -> str:
        """Return the clause on a second score, which follows the main one in a summary."""
        key = _SECOND_SCORES[first]
        base_rate = f"{beside_base_rate(performance.overall['base_rate'])}," if first == "auprc" else ""
        return f"{base_rate} and {SCORE_NAMES[key]} is {score_text(key, performance.overall[key])}"


def confusions(observed: Array, predicted: Array, chain: Array, chains: int, classes: int) -> Array:
    """Count each chain's pairs of classes, (chains, classes²)."""
    cells = (chain * classes + observed) * classes + predicted
    return np.bincount(cells, minlength=chains * classes**2).reshape(chains, -1)


def scored_pairs(data: Dataset, target: Target, guess: Guess) -> tuple[Array, Guess, Array]:
    """Return the scored residues' labels, their guesses, and the place of each one's chain."""
    labels = np.concatenate([batch.labels(target) for batch in data.batches()])
    scored = np.flatnonzero(is_scored(labels))
    return labels[scored], guess[scored], data.chain_of_rows()[scored]
