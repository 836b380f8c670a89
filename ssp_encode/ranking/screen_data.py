"""What the steps of the screen share: the chains with their folds, the grid, and the scores so far."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Any, Protocol, TypeAlias

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode._util.labels import indicators
from ssp_encode._util.messages import progress
from ssp_encode.compute.workers import Workers
from ssp_encode.dataset.alphabet import COLUMN
from ssp_encode.dataset.dataset import Dataset, batch_slices
from ssp_encode.dataset.target import RealTarget, Target
from ssp_encode.encoders.encoder import Encoder, tracks_of
from ssp_encode.metrics.any_table import FOLDS
from ssp_encode.metrics.linear import class_squares
from ssp_encode.preparation.prepare import Prepared
from ssp_encode.ranking.channels import Channels
from ssp_encode.stats import pooled_groups, resampled_sums, sum_by_group

Grid: TypeAlias = Mapping[Encoder, Sequence[int]]  # each encoder's windows, in rising order


@dataclass(frozen=True, eq=False)
class ScreenData:
    """Chains with their folds. Every setting is scored on these same residues."""

    data: Dataset
    target: Target  # with only the classes that occur
    fold: Array  # (chains,)
    group: Array  # (chains,): what a bootstrap resamples, pooled where there are many
    seed: int
    kept: dict[Hashable, Any] | None = None  # where the first pass leaves its encoded folds for the second
    first_chain: int = 0  # of a chunk, the place of its first chain among all chains
    is_quiet: bool = False

    @classmethod
    def of(cls, prepared: Prepared, seed: int) -> "ScreenData":
        data = prepared.chains
        fold = prepared.folds(FOLDS, seed)
        return cls(data, data.occurring(prepared.target), fold, pooled_groups(prepared.groups, seed), seed)

    @property
    def class_count(self) -> int:
        """The number of `indicators`."""
        return len(self.target.classes) or 2

    def labels(self, chains: Dataset) -> Array:
        """Return some chains' labels, as the metrics take them."""
        return self.target.standardised(chains.labels(self.target))

    @property
    def has_classes(self) -> bool:
        """Classes can be counted, which is faster than multiplying their indicators."""
        return not isinstance(self.target, RealTarget)

    def resampled_squares(self) -> Array:
        """Sum y yᵀ over each bootstrap sample, (replicates, classes, classes)."""
        if self.has_classes:
            return class_squares(
                resampled_sums(sum_by_group(self.data.counts(self.target), self.group), self.seed)
            )
        by_chain = []
        for batch in self.data.batches():
            rows = indicators(self.labels(batch), 2)
            by_chain += [(rows[span].T @ rows[span]).ravel() for span in batch.spans()]
        return resampled_sums(sum_by_group(np.array(by_chain), self.group), self.seed).reshape(-1, 2, 2)

    @property
    def coding(self) -> Array | None:
        return None if self.target.coding is None else np.array(self.target.coding)

    def sizes(self, encoder: Encoder, windows: Sequence[int]) -> list[int]:
        """Return the number of features at each window."""
        return [encoder.features(self.data, window) for window in windows]

    def chunks(self, width: int, tracks: Sequence[str], workers: Workers) -> Iterator["ScreenData"]:
        """Yield as many chains at a time as a task can carry."""
        for chains in self._chunk_chains(width, tracks):
            data = workers.portable(self.data.select(chains), tracks)
            yield replace(
                self, data=data, fold=self.fold[chains], group=self.group[chains], first_chain=int(chains[0])
            )

    def _chunk_chains(self, width: int, tracks: Sequence[str]) -> list[Array]:
        """A file is read in order. In memory a chunk holds one fold, as each fold in it has a fixed cost."""
        columns = [*self.data.columns.values(), *(self.data.tracks[name].values for name in tracks)]
        runs = [np.arange(len(self.data))]
        if all(isinstance(column, np.ndarray) for column in columns):
            runs = [np.flatnonzero(self.fold == fold) for fold in np.unique(self.fold)]
        return [run[chains] for run in runs for chains in batch_slices(self.data.chains.lengths[run], width)]

    def progress(
        self, what: str, passes: Iterable[tuple[int, Sequence[str]]]
    ) -> AbstractContextManager[Callable[[int], None]]:
        """Show the progress through the chunks of some passes, each given by its width and its tracks."""
        chunks = sum(len(self._chunk_chains(width, tracks)) for width, tracks in passes)
        return progress(what, chunks, quiet=self.is_quiet)

    def folds(self, tracks: Sequence[str]) -> Iterator[tuple[int, Dataset]]:
        """Read a chunk once, and yield the chains of each fold that it has."""
        loaded = self.data.loaded(tracks)
        for fold in np.unique(self.fold).tolist():
            yield fold, loaded.select(self.fold == fold).loaded(tracks)


@dataclass(frozen=True, eq=False)
class Fits:
    """Least-squares fits at each window, each made without one fold. Positions go from left to right."""

    bands: Sequence[Channels]
    weights: Array  # (folds, features, windows, classes)
    intercepts: Array  # (folds, windows, classes)

    @property
    def width(self) -> int:
        return sum(band.width for band in self.bands)

    @property
    def tracks(self) -> list[str]:
        return tracks_of(band.encoder for band in self.bands)


@dataclass(frozen=True, eq=False)
class EncoderScores:
    """What is known of one encoder at each of its windows."""

    scores: Mapping[str, Array]  # by metric, (windows, classes + 1)
    positions: Array | None = None  # (windows, widest window, classes): each position's part of R²
    fits: Fits | None = None
    replicates: Array | None = None  # (replicates, windows, classes + 1): bootstrapped held-out scores


class Scorer(Protocol):
    """One step of a ranking. It adds to what the steps before it have found, or replaces some of that."""

    def __call__(
        self, screened: ScreenData, grid: Grid, scored: Mapping[Encoder, EncoderScores], workers: Workers
    ) -> dict[Encoder, EncoderScores]: ...


@dataclass(frozen=True, eq=False)
class EncodedFold:
    fold: int
    group: Array  # (chains,)
    lengths: Array  # (chains,)
    segments: Array
    labels: Array  # (residues,)
    values: Sequence[Array]  # for each band, (residues, width); for ``psoh`` alone, rows of ONE_HOT

    @property
    def is_coded(self) -> bool:
        return self.values[0].ndim == 1


def encoded_folds(chunk: ScreenData, bands: Sequence[Channels]) -> Iterator[EncodedFold]:
    """Encode each fold that the chunk has. Where encoded folds are kept, each is made only once."""
    if chunk.kept is None:
        return _read(chunk, bands)
    key = (chunk.first_chain, len(chunk.data), *bands)
    if key not in chunk.kept:
        chunk.kept[key] = list(_read(chunk, bands))
    kept: list[EncodedFold] = chunk.kept[key]
    return iter(kept)


def _read(chunk: ScreenData, bands: Sequence[Channels]) -> Iterator[EncodedFold]:
    is_coded = len(bands) == 1 and bands[0].is_one_hot and chunk.has_classes
    for fold, chains in chunk.folds(tracks_of(band.encoder for band in bands)):
        values = [COLUMN.take(chains.read("sequence"))] if is_coded else [band(chains) for band in bands]
        group = chunk.group[chunk.fold == fold]
        yield EncodedFold(fold, group, chains.chains.lengths, chains.segments(), chunk.labels(chains), values)
