"""The residues on which all settings of one ranking are scored, cut into chunks for the workers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ssp_encode._util.types import Array
from ssp_encode.compute.workers import Workers
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.folds import assign_folds, units
from ssp_encode.dataset.states import STATES
from ssp_encode.metrics.any_table import FOLDS


@dataclass(frozen=True, eq=False)
class Study:
    """Chains with their folds. Classes are numbered among those that occur."""

    data: Dataset
    states: int
    occurs: Array  # (states,)
    fold: Array  # (chains,)
    unit: Array  # (chains,): what a bootstrap resamples

    @classmethod
    def of(cls, data: Dataset, states: int, seed: int) -> "Study":
        counts, unit = data.class_counts(states), units(data)
        return cls(
            data, states, counts.sum(axis=0) > 0, assign_folds(unit, counts.sum(axis=1), FOLDS, seed), unit
        )

    @property
    def letters(self) -> list[str]:
        return [letter for letter, occurs in zip(STATES[self.states], self.occurs, strict=True) if occurs]

    @property
    def coding(self) -> Array | None:
        """The paper's numbers for the classes, which it gives for three states only."""
        return np.arange(1.0, 4)[self.occurs] if self.states == 3 else None

    def classes(self, batch: Dataset) -> Array:
        return np.append(np.cumsum(self.occurs) - 1, -1).take(batch.classes(self.states))

    def chunks(self, width: int, tracks: Sequence[str], workers: Workers) -> Iterator["Study"]:
        """Yield runs of chains that a task can carry."""
        start = 0
        for batch in self.data.batches(width):
            own = slice(start, start := start + len(batch))
            yield Study(
                workers.portable(batch, tracks), self.states, self.occurs, self.fold[own], self.unit[own]
            )

    def folds(self, tracks: Sequence[str]) -> Iterator[tuple[int, Dataset]]:
        """Read a chunk once, and yield the chains of each fold that it has."""
        loaded = self.data.loaded(tracks)
        return (
            (fold, loaded.select(self.fold == fold).loaded(tracks)) for fold in np.unique(self.fold).tolist()
        )
