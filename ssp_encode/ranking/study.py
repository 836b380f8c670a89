"""What a ranking's scorers share: the chains with their folds, the grid, and the scores so far."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, TypeAlias

import numpy as np

from ssp_encode._util.types import Array
from ssp_encode.compute.workers import Workers
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.folds import folds_for, units
from ssp_encode.dataset.target import Target
from ssp_encode.encoders.encoder import Encoder, tracks_of
from ssp_encode.encoders.windows import Band, Windows
from ssp_encode.metrics.any_table import FOLDS
from ssp_encode.ranking.channels import Channels

Grid: TypeAlias = Mapping[Encoder, Sequence[int]]  # each encoder's windows, in rising order


@dataclass(frozen=True, eq=False)
class Study:
    """Chains with their folds. Every setting is scored on these same residues."""

    data: Dataset
    target: Target  # with only the classes that occur
    fold: Array  # (chains,)
    unit: Array  # (chains,): what a bootstrap resamples
    seed: int

    @classmethod
    def of(cls, data: Dataset, target: Target, seed: int) -> "Study":
        return cls(data, data.occurring(target), folds_for(data, target, FOLDS, seed), units(data), seed)

    @property
    def class_count(self) -> int:
        """The number of `indicators`."""
        return len(self.target.classes) or 2

    def labels(self, chains: Dataset) -> Array:
        """Return some chains' labels, as the metrics take them."""
        return self.target.standardised(chains.labels(self.target))

    @property
    def coding(self) -> Array | None:
        return None if self.target.coding is None else np.array(self.target.coding)

    def sizes(self, encoder: Encoder, windows: Sequence[int]) -> list[int]:
        """Return the number of features at each window."""
        return [encoder.features(self.data, window) for window in windows]

    def chunks(self, width: int, tracks: Sequence[str], workers: Workers) -> Iterator["Study"]:
        """Yield runs of chains that a task can carry."""
        for chains in self.data.batch_slices(width):
            data = workers.portable(self.data.select(chains), tracks)
            yield replace(self, data=data, fold=self.fold[chains], unit=self.unit[chains])

    def chunk_count(self, widths: Iterable[int]) -> int:
        """Count the chunks of one pass for each of these widths."""
        return sum(len(self.data.batch_slices(width)) for width in widths)

    def folds(self, tracks: Sequence[str]) -> Iterator[tuple[int, Dataset]]:
        """Read a chunk once, and yield the chains of each fold that it has."""
        loaded = self.data.loaded(tracks)
        for fold in np.unique(self.fold).tolist():
            yield fold, loaded.select(self.fold == fold).loaded(tracks)


@dataclass(frozen=True, eq=False)
class Fits:
    """Least-squares fits at each window, each made without one fold, as they apply to `windows`."""

    groups: Sequence[Channels]
    weights: Array  # (folds, features, windows, classes)
    intercepts: Array  # (folds, windows, classes)

    @property
    def width(self) -> int:
        return sum(group.width for group in self.groups)

    @property
    def tracks(self) -> list[str]:
        return tracks_of(group.encoder for group in self.groups)

    def windows(self, chains: Dataset) -> Windows:
        """Lay out the channels of some chains, with a band for each group."""
        stops = np.cumsum([group.width for group in self.groups]).tolist()
        bands = [
            Band(slice(stop - group.width, stop), group.window)
            for group, stop in zip(self.groups, stops, strict=True)
        ]
        values = [group(chains) for group in self.groups]
        return Windows.of(
            values[0] if len(values) == 1 else np.hstack(values), chains.segments(), bands, np.float64
        )


@dataclass(frozen=True, eq=False)
class Scored:
    """What is known of one encoder at each of its windows."""

    scores: Mapping[str, Array]  # by metric, (windows, classes + 1)
    positions: Array | None = None  # (windows, widest window, classes): each position's part of R²
    fits: Fits | None = None
    replicates: Array | None = None  # (replicates, windows, classes + 1): bootstrapped held-out scores


class Scorer(Protocol):
    """One step of a ranking. It adds to what the steps before it have found, or replaces some of that."""

    def __call__(
        self, study: Study, grid: Grid, scored: Mapping[Encoder, Scored], workers: Workers
    ) -> dict[Encoder, Scored]: ...
