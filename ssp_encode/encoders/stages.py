"""Stages: the steps that may follow an encoder's name in a SPEC. Each acts on one residue's values."""

import math
import re
import threading
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode._util.messages import counted
from ssp_encode.association.expansion import powers
from ssp_encode.errors import UsageError

_DEFAULT_ORDER = 2
_HIGHEST_ORDER = 10
_ASSOREP_ROWS = 20_000
_VALUES_AT_ONCE = 1 << 16  # they stay in the cache
_NEGLIGIBLE_VARIANCE = 1e-12  # as a share of the first component's
# Stages are fitted on several threads, and scikit-learn breaks if two of them first import it at once.
_IMPORTING = threading.Lock()


@dataclass(frozen=True)
class Stage(ABC):
    """A map from (residues, values) to (residues, values). Stages are equal if their SPECs are."""

    name: ClassVar[str]
    spellings: ClassVar[tuple[str, ...]]  # as an error message lists them; = stands before a number
    definition: ClassVar[str]  # a sentence for a methods paragraph
    learns: ClassVar[bool] = False

    size: int | None = None  # the number after =
    learnt: Mapping[str, Array] = field(default_factory=dict, compare=False)  # saved with a model, by name

    def __str__(self) -> str:
        return self.name if self.size is None else f"{self.name}={self.size}"

    @property
    @abstractmethod
    def title(self) -> str:
        """What a text calls it."""

    def width(self, given: int) -> int:
        """Return the number of values that come out for so many going in."""
        return given

    def fit(self, sample: Array) -> Self:
        """Learn from the values of some training residues."""
        return self

    @abstractmethod
    def __call__(self, values: Array) -> Array: ...


class Logistic(Stage):
    """PSIPRED's scaling of log-odds, 1/(1 + e^−x)."""

    name = "logistic"
    spellings = ("logistic",)
    title = "logistic"
    definition = "The logistic of a value x was 1/(1 + exp(−x))."

    def __call__(self, values: Array) -> Array:
        return 0.5 + 0.5 * np.tanh(values.astype(np.float64) / 2)  # this form cannot overflow


class SquareRoot(Stage):
    """The square root of each value's size, with the value's sign."""

    name = "sqrt"
    spellings = ("sqrt",)
    title = "square root"
    definition = "A square root kept the sign of its value."

    def __call__(self, values: Array) -> Array:
        values = values.astype(np.float64)
        return np.asarray(np.copysign(np.sqrt(np.abs(values)), values))


class PrincipalComponents(Stage):
    """The first principal components. Those beyond the rank of the sample are zeros."""

    name = "pca"
    spellings = ("pca=K",)
    definition = "Components were the first principal components, fitted without labels or test chains."
    learns = True

    @property
    def title(self) -> str:
        return counted(self.size or 0, "component")

    def width(self, given: int) -> int:
        components = self.size or given
        if components > given:
            raise UsageError(f"{self} asks for more components than the {given} values that it is given")
        return components

    def fit(self, sample: Array) -> Self:
        with _IMPORTING:
            from sklearn.decomposition import PCA

        given = sample.shape[1]
        mean = sample.mean(axis=0)
        with np.errstate(divide="ignore", invalid="ignore"):  # a constant sample has no variance to share out
            # This solver subtracts the mean after the product, which would lose digits far from zero.
            fitted = PCA(svd_solver="covariance_eigh").fit(sample - mean)
        variances = fitted.explained_variance_
        axes = fitted.components_[variances > _NEGLIGIBLE_VARIANCE * variances[0]]
        projection = _with_columns(axes.T, self.width(given))
        # Version 1 of the model file has the same four arrays for every stage that learns.
        learnt = {"mean": mean, "scale": np.ones(given), "centre": np.zeros(given), "projection": projection}
        return replace(self, learnt=learnt)

    def __call__(self, values: Array) -> Array:
        blocks = np.array_split(values, 1 + values.size // _VALUES_AT_ONCE)
        return np.concatenate([(block - self.learnt["mean"]) @ self.learnt["projection"] for block in blocks])


class Associations(Stage):
    """AssoRep, as one affine map of the standardised powers."""

    name = "assorep"
    spellings = ("assorep", "assorep=ORDER")
    definition = (
        "AssoRep (Liang et al. 2025) took the whitened principal components of the values' powers, "
        "mixed by their distance correlations."
    )
    learns = True

    @property
    def title(self) -> str:
        return f"AssoRep of order {self.order}"

    @property
    def order(self) -> int:
        return self.size or _DEFAULT_ORDER

    def width(self, given: int) -> int:
        if self.order > _HIGHEST_ORDER:
            raise UsageError(f"{self}: the order is at most {_HIGHEST_ORDER}")
        return given * self.order

    def fit(self, sample: Array) -> Self:
        with _IMPORTING:
            from ssp_encode.association.assorep import AssoRep

        step = math.ceil(len(sample) / _ASSOREP_ROWS)
        fitted = AssoRep(self.order).fit(sample[::step])
        learnt = {
            "mean": fitted.mean_,
            "scale": fitted.scale_,
            "centre": fitted.whitening_.centre,
            "projection": _with_columns(fitted.whitening_.projection, self.width(sample.shape[1])),
        }
        return replace(self, learnt=learnt)

    def __call__(self, values: Array) -> Array:
        expanded = powers(values, self.learnt["mean"], self.learnt["scale"], self.order)
        return np.asarray((expanded - self.learnt["centre"]) @ self.learnt["projection"])


STAGES: dict[str, type[Stage]] = {
    stage.name: stage for stage in (Logistic, SquareRoot, PrincipalComponents, Associations)
}


def parse_stage(text: str) -> Stage:
    """Read a stage such as ``logistic`` or ``pca=64``."""
    name, equals, number = text.partition("=")
    spellings = [spelling for stage in STAGES.values() for spelling in stage.spellings]
    known = (name, equals) in [spelling.partition("=")[:2] for spelling in spellings]
    if not known or (equals and not re.fullmatch(r"[1-9]\d{0,5}", number)):
        raise UsageError(
            f"unknown stage {text!r}; choose from {', '.join(spellings[:-1])} and {spellings[-1]}, "
            "or pool a protein by mean, max, first=K or last=K"
        )
    return STAGES[name](int(number) if equals else None)


def _with_columns(projection: Array, columns: int) -> Array:
    """Cut a matrix down to so many columns, or fill it up with zeros."""
    return np.pad(projection[:, :columns], ((0, 0), (0, max(columns - projection.shape[1], 0))))
