"""Forecasts for any number of settings, all on the same folds, batches and starting weights."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode._util.messages import progress
from ssp_encode.compute.workers import Workers
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.target import Target
from ssp_encode.encoders.encoder import Encoder
from ssp_encode.evaluation.measures import Measures
from ssp_encode.evaluation.tally import measures_of
from ssp_encode.preparation.prepare import Prepared
from ssp_encode.probe import recipe
from ssp_encode.probe.network import Input, Network
from ssp_encode.probe.sample import Sample, draw_chains
from ssp_encode.stats import Estimate, pooled_units

FOLDS = 3
_ENOUGH_RESIDUES = 40_000  # more folds take their turn until so many are scored


class Room(NamedTuple):
    """What the sample must hold. The more values per residue, the fewer residues it may have."""

    width: int
    window: int  # the widest

    @classmethod
    def of(cls, settings: Sequence[Encoder], data: Dataset) -> "Room":
        return cls(max(one.width(data) for one in settings), max(one.fixed_window or 1 for one in settings))


@dataclass(frozen=True, eq=False)
class _Turn:
    """One training. The arrays hold places among the sample's scored residues."""

    batches: Array
    held_out: Array


class Prober:
    """Probes settings, each at most once. A setting is a fitted encoder whose parts all have a window."""

    def __init__(
        self,
        prepared: Prepared,
        room: Room,
        seed: int,
        workers: Workers,
        held_out: Array | None = None,
    ) -> None:
        """Draw the sample and its folds. Chains that are marked in ``held_out`` take the folds' place."""
        data = prepared.chains
        target = prepared.target
        fold = prepared.folds(FOLDS, seed) if held_out is None else np.where(held_out, 0, 1)
        drawn = draw_chains(data, target, fold, room.width, seed)
        self._sample = Sample.of(data.select(drawn), target, room.window)
        self._turns = _turns(
            fold[drawn][self._sample.chain],
            FOLDS if held_out is None else 1,
            self._is_informative(target),
            seed,
        )
        self._held_out = np.concatenate([turn.held_out for turn in self._turns])
        held_out_units = prepared.groups[drawn][self._sample.chain[self._held_out]]
        self._unit = pooled_units(np.unique(held_out_units, return_inverse=True)[1], seed)
        self._measures = measures_of(target)
        self._seed = seed
        self._workers = workers
        self.known: dict[Encoder, Estimate] = {}

    def forecasts(self, settings: Sequence[Encoder], what: str = "Probing settings") -> list[Estimate]:
        """Train and score a probe on each setting that has had none."""
        new = [setting for setting in dict.fromkeys(settings) if setting not in self.known]
        new.sort(key=self._widest_part)  # so that settings find their neighbours' values in memory
        tasks = (
            partial(_predictions, self._portable(setting), turn, setting, self._measures, self._seed)
            for setting in new
            for turn in self._turns
        )
        with progress(what, len(new)) as advance:
            predictions = self._workers.each(tasks)
            for setting in new:
                self.known[setting] = self._forecast(np.concatenate([next(predictions) for _ in self._turns]))
                advance(1)
        return [self.known[setting] for setting in settings]

    @property
    def training_residues(self) -> int:
        """How many residues a probe learns from. Its forecast is for an mlp that has no more."""
        return len(self._sample.scored) - len(self._turns[0].held_out)

    def constant_forecast(self) -> Estimate:
        """Return what a constant, the commonest class of the held-out residues, scores on them."""
        labels = self._sample.labels[self._held_out]
        return self._forecast(self._measures.constant_prediction(labels))

    def _is_informative(self, target: Target) -> Array:
        """Tell which residues count towards enough: where classes may be rare, all but the commonest."""
        labels = self._sample.labels
        if not target.may_have_rare_classes:
            return np.ones(len(labels), bool)
        return np.asarray(labels != np.bincount(labels).argmax())

    def _forecast(self, predicted: Array) -> Estimate:
        merits = self._measures.by_residue(self._sample.labels[self._held_out], predicted)
        merits = np.zeros(len(predicted)) if merits is None else merits
        return Estimate.of_mean(np.bincount(self._unit, merits), np.bincount(self._unit), self._seed)

    def _portable(self, setting: Encoder) -> Sample:
        return replace(self._sample, data=self._workers.portable(self._sample.data, setting.tracks))

    def _widest_part(self, setting: Encoder) -> tuple[int, str]:
        return min((-part.width(self._sample.data), part.at(None).name) for part in setting.parts)


def _turns(fold: Array, most: int, is_informative: Array, seed: int) -> list[_Turn]:
    turns = []
    for number in range(most):
        training = np.flatnonzero(fold != number).astype(np.int32)
        turns.append(_Turn(training[recipe.batches(len(training), seed)], np.flatnonzero(fold == number)))
        if np.sum(is_informative & (fold <= number)) >= _ENOUGH_RESIDUES:
            break
    return turns


def _predictions(sample: Sample, turn: _Turn, setting: Encoder, measures: Measures, seed: int) -> Array:
    """Return the held-out residues' classes, or the numbers that a binary or real target is scored by."""
    network = Network(
        [Input(sample.values(part), part.window or 1) for part in setting.parts],
        measures.target.outputs,
        seed,
    )
    rows = sample.rows[sample.scored]
    network.train(rows[turn.batches], sample.labels[turn.batches])
    return measures.from_logits(network.predict(rows[turn.held_out]))
