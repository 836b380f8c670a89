"""What a prediction got right, as sums that add up over chains, and the measures that follow from them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ssp_encode._util.types import Array, Json
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.states import STATES, class_table
from ssp_encode.evaluation.overlap import overlap_sums

SOVS = ("sov94", "sov99", "sov_refine")


def tally(batch: Dataset, predicted: Array, states: int) -> Array:
    """Return a row a chain: its confusion matrix, then S, N and S ÷ N for each SOV, then 1."""
    observed, chain = (
        batch.classes(states).astype(np.int64),
        np.repeat(np.arange(len(batch)), batch.chains.lengths),
    )
    kept = np.flatnonzero(observed >= 0)
    starts = np.zeros(len(observed) + 1, bool)
    starts[np.cumsum(batch.segments())] = True
    cut = starts[kept] | (np.diff(kept, prepend=-2) > 1)
    observed, predicted, chain = observed[kept], predicted[kept].astype(np.int64), chain[kept]
    confusion = np.bincount(
        (chain * states + observed) * states + predicted, minlength=len(batch) * states**2
    )
    sums = overlap_sums(observed, predicted, cut, chain, len(batch))
    shares = sums[:, :, 0] / np.maximum(sums[:, :, 1], 1)
    return np.column_stack(
        [confusion.reshape(len(batch), -1), sums[:, :, 0], sums[:, :, 1], shares, sums[:, 0, 1] > 0]
    )


@dataclass(frozen=True)
class Measures:
    """Turns rows of `tally`, summed in any way and stacked in any shape, into scores."""

    states: int
    reduction: str
    pooled: bool = False  # SOV over all segments, not its mean over chains

    def confusion(self, sums: Array) -> Array:
        """Return counts, (..., observed, predicted)."""
        return sums[..., : self.states**2].reshape(*sums.shape[:-1], self.states, self.states)

    def __call__(self, sums: Array) -> dict[str, Array]:
        """Return the overall scores, and per class ``mcc``, ``precision`` and ``recall``."""
        confusion = self.confusion(sums)
        right, observed, predicted = (
            np.einsum("...ii->...i", confusion),
            confusion.sum(axis=-1),
            confusion.sum(axis=-2),
        )
        total = observed.sum(axis=-1, keepdims=True)
        score, norm, shares = np.split(sums[..., self.states**2 : -1], 3, axis=-1)
        three = class_table(3, self.reduction)[list(STATES[self.states].encode())]
        spread = np.sqrt(observed * predicted * (total - observed) * (total - predicted))
        with np.errstate(divide="ignore", invalid="ignore"):
            overlaps = score / norm if self.pooled else shares / sums[..., -1:]
            return {
                "q3": (confusion * (three[:, None] == three)).sum(axis=(-2, -1)) / total[..., 0],
                **({"q8": right.sum(axis=-1) / total[..., 0]} if self.states == 8 else {}),
                **{name: overlaps[..., at] for at, name in enumerate(SOVS)},
                "mcc": (right * total - observed * predicted) / np.where(spread > 0, spread, np.inf),
                "precision": right / predicted,
                "recall": right / observed,
            }

    def letters(self, sums: Array) -> list[str]:
        """Name the three states, or of eight those that are observed."""
        counts = self.confusion(sums).sum(axis=1)
        return [
            letter
            for letter, count in zip(STATES[self.states], counts, strict=True)
            if count or self.states == 3
        ]

    def named(self, sums: Array, letters: Sequence[str]) -> Json:
        """Return one row's scores as JSON; an undefined score is None."""

        def plain(value: Array) -> float | None:
            return float(value) if np.isfinite(value) else None

        return {
            name: {letter: plain(values[STATES[self.states].index(letter)]) for letter in letters}
            if values.ndim
            else plain(values)
            for name, values in self(sums).items()
        }
