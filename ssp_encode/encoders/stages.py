"""Stages: what may follow an encoder's name in a SPEC."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from ssp_encode._util.types import Array
from ssp_encode.association.expansion import powers
from ssp_encode.errors import UsageError

_ASSOREP_ORDER = 2
_HIGHEST_ORDER = 10
_ASSOREP_ROWS = 20_000
_POINTWISE: dict[str, Callable[[Array], Array]] = {
    "logistic": lambda values: 0.5 + 0.5 * np.tanh(values / 2),  # 1/(1 + e^−x), which cannot overflow so
    "sqrt": lambda values: np.copysign(np.sqrt(np.abs(values)), values),
}


@dataclass(frozen=True)
class Stage:
    """A step on each residue's values. ``pca`` and ``assorep`` learn an affine map of standardised powers."""

    kind: str
    size: int | None = None  # pca's components, or assorep's highest power
    learnt: Mapping[str, Array] = field(default_factory=dict, compare=False)

    @classmethod
    def parse(cls, text: str) -> "Stage":
        found = re.fullmatch(r"(logistic|sqrt|assorep)|(pca|assorep)=([1-9]\d{0,5})", text)
        if found is None:
            raise UsageError(
                f"unknown stage {text!r}; choose from logistic, sqrt, pca=K, assorep and assorep=ORDER"
            )
        stage = cls(found[1]) if found[1] else cls(found[2], int(found[3]))
        if stage.order > _HIGHEST_ORDER:
            raise UsageError(f"{text}: the order is at most {_HIGHEST_ORDER}")
        return stage

    def __str__(self) -> str:
        return self.kind if self.size is None else f"{self.kind}={self.size}"

    @property
    def learns(self) -> bool:
        return self.kind not in _POINTWISE

    @property
    def order(self) -> int:
        return self.size or _ASSOREP_ORDER if self.kind == "assorep" else 1

    def width(self, given: int) -> int:
        """Return the number of values that come out for so many going in."""
        if self.kind == "pca" and self.size is not None:
            if self.size > given:
                raise UsageError(f"{self} asks for more components than the {given} values that it is given")
            return self.size
        return given * self.order

    def fit(self, sample: Array) -> "Stage":
        """Learn from a sample of training residues."""
        if not self.learns:
            return self
        width = self.width(sample.shape[1])
        if self.kind == "pca":
            mean, scale, centre = sample.mean(axis=0), np.ones(sample.shape[1]), np.zeros(sample.shape[1])
            variances, axes = np.linalg.eigh((sample - mean).T @ (sample - mean))
            axes = (axes * (variances > 1e-12 * variances[-1]))[:, ::-1][:, :width]  # beyond the rank: zeros
            projection = axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(width)])
        else:
            from ssp_encode.association.assorep import AssoRep

            fitted = AssoRep(self.order).fit(sample[:: -(-len(sample) // _ASSOREP_ROWS)])
            mean, scale, centre = fitted.mean_, fitted.scale_, fitted.whitening_.centre
            projection = np.pad(fitted.whitening_.projection, ((0, 0), (0, width - fitted.n_components_)))
        return replace(
            self, learnt={"mean": mean, "scale": scale, "centre": centre, "projection": projection}
        )

    def __call__(self, values: Array) -> Array:
        if not self.learns:
            return _POINTWISE[self.kind](values.astype(np.float64))
        mean, scale, centre, projection = (
            self.learnt[name] for name in ("mean", "scale", "centre", "projection")
        )
        expanded = values - mean if self.kind == "pca" else powers(values, mean, scale, self.order) - centre
        return np.asarray(expanded @ projection)
