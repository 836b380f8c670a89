"""The probe: a tiny network whose held-out score is the forecast of what the ``mlp`` will score.

Every setting is probed on one sample of the chains, with the same folds, batches and starting weights.
"""

import copy
import threading
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from ssp_encode._util.arrays import Array, spaced
from ssp_encode._util.labels import is_scored
from ssp_encode._util.messages import progress
from ssp_encode.compute.workers import Workers
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.folds import rows_in_order, shuffled_chains, standard_order
from ssp_encode.dataset.target import Target
from ssp_encode.encoders.encoder import Encoder, Part
from ssp_encode.evaluation.measures import Measures, measures_of
from ssp_encode.metrics.float16 import as_double, widened
from ssp_encode.metrics.ridge import as_columns, fit_ridge
from ssp_encode.preparation.prepare import Prepared
from ssp_encode.ranking.probe_network import (
    Input,
    ProbeNetwork,
    predict_together,
    train_together,
    training_batches,
    trial_batches,
    weight_decay,
)
from ssp_encode.stats import FEWEST_GROUPS, Estimate, pooled_groups

MARGIN = 0.002  # a simpler setting may be forecast this much lower, and still be preferred

MOST_RESIDUES = 300_000
MOST_VALUES = 1 << 27  # of one setting's parts together
_KEPT_VALUES = 2 * MOST_VALUES
_FEWEST_CHAINS_WITH_CLASS = 3  # chains of each fold that have a class
_SCALING_RESIDUES = 20_000
_VALUES_AT_ONCE = 1 << 17
_FURTHEST = 100  # standard deviations; beyond this an outlier could overflow
_FURTHEST_PADDING = 5  # so that the padding of a column far from zero does not drown the others

TRIAL_RESIDUES = 45_000

# Settings share their batches only while that leaves tasks for the threads. The rule does not look at the
# number of threads, so that no result can depend on it.
_MOST_TOGETHER = 3
_FEWEST_TASKS = 8

FOLDS = 3
_ENOUGH_RESIDUES = 40_000  # further folds are held out until so many are scored
_ENOUGH_GROUPS = 2 * FEWEST_GROUPS  # and until they come from so many groups


def most_residues(width: int) -> int:
    """Return how many residues the probe takes, at so many values for each."""
    return min(MOST_RESIDUES, MOST_VALUES // width)


def draw_chains(data: Dataset, target: Target, fold_of_chain: Array, most: int, seed: int) -> Array:
    """Choose the same share of each fold, up to so many residues. The order of the files does not matter."""
    share = most / data.residues
    shuffled = shuffled_chains(data, seed)
    drawn = np.zeros(len(data), bool)
    for number in np.unique(fold_of_chain):
        members = shuffled[fold_of_chain[shuffled] == number]
        residues = np.cumsum(data.chains.lengths[members])
        drawn[members[: np.searchsorted(residues, share * residues[-1]) + 1]] = True
        if target.may_have_rare_classes:  # a sample must not lose a rare class
            for has_class in data.counts(target)[members].T > 0:
                drawn[members[has_class][:_FEWEST_CHAINS_WITH_CLASS]] = True
    return drawn


class _RecentValues:
    """The values of the parts that were used last, shared by threads. Another process starts without them."""

    def __init__(self) -> None:
        self._values: OrderedDict[Part, Array] = OrderedDict()
        self._lock = threading.Lock()
        self._making: dict[Part, threading.Lock] = defaultdict(threading.Lock)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), ()

    def get(self, part: Part, make: Callable[[Part], Array]) -> Array:
        with self._lock:
            making = self._making[part]
        with making:
            values = self._values.get(part)
            if values is None:
                values = make(part)
            with self._lock:
                self._values[part] = values
                self._values.move_to_end(part)
                while sum(kept.size for kept in self._values.values()) > _KEPT_VALUES:
                    self._values.popitem(last=False)
        return values


@dataclass(frozen=True, eq=False)
class ProbeSample:
    """Chains laid out with empty rows between their segments, which pad the windows.

    ``scored`` lists the residues that have a class, chain by chain in the order of the sequences' hashes.
    """

    data: Dataset
    rows: Array  # (residues,): each residue's row in the layout
    length: int  # of the layout
    scored: Array
    labels: Array  # of the scored residues
    chain: Array  # of the scored residues
    groups: Array  # of the chains
    recent: _RecentValues = field(default_factory=_RecentValues)

    @classmethod
    def of(cls, data: Dataset, target: Target, widest_window: int, groups: Array) -> "ProbeSample":
        plain = data.loaded([])
        rows, length = spaced(plain.segments(), widest_window // 2)
        labels = target.standardised(plain.labels(target))
        chain = plain.chain_of_rows()
        in_order = rows_in_order(plain, standard_order(data))
        scored = in_order[is_scored(labels[in_order])]
        return cls(data, rows, length, scored, labels[scored], chain[scored], groups)

    def values(self, part: Part) -> Array:
        """Return a fitted part's values in the layout, standardised, in float32."""
        return self.recent.get(part.at(None), self._standardised)

    def _standardised(self, part: Part) -> Array:
        """As for the mlp, the padding is zero before it is standardised."""
        batches = self.data.batches(max(part.source_width(self.data), part.width(self.data)))
        values = np.concatenate([part(batch) for batch in batches])
        some = as_double(values[self.scored[:: len(self.scored) // _SCALING_RESIDUES + 1]])
        mean = some.mean(axis=0)
        some -= mean
        deviation = np.sqrt(np.einsum("ij,ij->j", some, some) / len(some))
        deviation[deviation <= 1e-12 * np.abs(mean)] = 1

        layout = np.empty((self.length, values.shape[1]), np.float32)
        is_padding = np.ones(self.length, bool)
        is_padding[self.rows] = False
        layout[is_padding] = np.clip(-mean / deviation, -_FURTHEST_PADDING, _FURTHEST_PADDING)
        precision = np.result_type(values, np.float32)
        mean, deviation = mean.astype(precision), deviation.astype(precision)
        step = max(_VALUES_AT_ONCE // values.shape[1], 1)
        for start in range(0, len(values), step):
            block = values[start : start + step]
            block = widened(block) if block.dtype == np.float16 else block.astype(precision)
            with np.errstate(over="ignore"):
                block -= mean
                block /= deviation
            layout[self.rows[start : start + step]] = block.clip(-_FURTHEST, _FURTHEST, out=block)
        return layout


class SampleSize(NamedTuple):
    """What the sample must hold. The more values per residue, the fewer residues it may have."""

    width: int
    window: int  # the widest

    @classmethod
    def of(cls, settings: Sequence[Encoder], data: Dataset) -> "SampleSize":
        return cls(max(one.width(data) for one in settings), max(one.fixed_window or 1 for one in settings))


@dataclass(frozen=True, eq=False)
class _Fold:
    """One training. The arrays hold places among the sample's scored residues."""

    training: Array
    held_out: Array
    share: float  # of the residues that an mlp on all the data would have in its place
    batches: Callable[[int, int], Array] = training_batches


class Prober:
    """Probes settings, each at most once. A setting is a fitted encoder whose parts all have a window."""

    def __init__(
        self,
        prepared: Prepared,
        size: SampleSize,
        seed: int,
        workers: Workers,
        held_out: Array | None = None,
        seeds: int = 1,
        share: float = 1,
        is_trial: bool = False,
    ) -> None:
        """Draw the sample and its folds. If ``held_out`` is given, those chains are the only fold.

        Each setting is trained with so many ``seeds``, from ``seed`` upward. The chains may be only a
        ``share`` of the data that the forecast is for. A trial is one short training on few residues.
        """
        self._arguments = (prepared, size, seed, workers, held_out)
        data = prepared.chains
        target = prepared.target
        fold_of_chain = prepared.folds(FOLDS, seed) if held_out is None else np.where(held_out, 0, 1)
        most = TRIAL_RESIDUES if is_trial else most_residues(size.width)
        drawn = draw_chains(data, target, fold_of_chain, most, seed)
        self._sample = ProbeSample.of(data.select(drawn), target, size.window, prepared.groups[drawn])
        is_informative = self._is_informative(target)
        group_of_residue = prepared.groups[drawn][self._sample.chain]
        self._folds = _folds(
            fold_of_chain[drawn][self._sample.chain],
            group_of_residue,
            FOLDS if held_out is None else 1,
            is_informative,
            share,
        )
        if is_trial:
            self._folds = [replace(self._folds[0], batches=trial_batches)]
        self._held_out = np.concatenate([fold.held_out for fold in self._folds])
        held_out_groups = group_of_residue[self._held_out]
        self._group = pooled_groups(np.unique(held_out_groups, return_inverse=True)[1], seed)
        informative_groups = np.unique(self._group[is_informative[self._held_out]])
        self._informative_groups = len(informative_groups) if target.may_have_rare_classes else None
        self._measures = measures_of(target)
        self._seed = seed
        self._training_seeds = range(seed, seed + (1 if target.per_protein else seeds))  # ridge draws nothing
        self._workers = workers
        self.known: dict[Encoder, Estimate] = {}
        self._explained: list[Estimate] = []  # by each ridge regression, beyond the mean of its training

    def forecasts(self, settings: Sequence[Encoder], what: str = "Probing settings") -> list[Estimate]:
        """Train and score a probe on each setting that has had none."""
        new = [setting for setting in dict.fromkeys(settings) if setting not in self.known]
        new.sort(key=self._widest_part)  # so that settings find their neighbours' values in memory
        trainings = [(seed, fold) for seed in self._training_seeds for fold in self._folds]
        groups = _nested_windows(new, min(len(new) * len(trainings) // _FEWEST_TASKS, _MOST_TOGETHER))
        tasks = (
            partial(_predictions, self._portable(group[0]), fold, group, self._measures, seed)
            for group in groups
            for seed, fold in trainings
        )
        with progress(what, len(new)) as advance:
            predictions = self._workers.each(tasks)
            for group in groups:
                by_setting = zip(*islice(predictions, len(trainings)), strict=True)
                self.known |= zip(group, map(self._joined, by_setting), strict=True)
                advance(len(group))
        return [self.known[setting] for setting in settings]

    def explains_labels(self) -> bool:
        """Tell whether some ridge regression has a significantly smaller squared error than a constant."""
        best = max(self._explained, key=lambda explained: explained.value)
        nothing = Estimate.of_mean(np.zeros((self._group.max() + 1, 1)), np.bincount(self._group), self._seed)
        gain = (best - nothing).best_of(len(self._explained))
        return gain.is_significant_gain if best.interval else best.value > 0

    def trial(self) -> "Prober | None":
        """Return a far quicker prober, whose scores are no forecasts; None if it would save little."""
        if len(self._sample.scored) < 2 * TRIAL_RESIDUES:
            return None
        return Prober(*self._arguments, is_trial=True)

    def with_half_the_training(self) -> "Prober":
        """Return a prober that scores the same residues, and learns from the first half of the others."""
        halved = copy.copy(self)
        halved._folds = [
            _Fold(fold.training[: len(fold.training) // 2 + 1], fold.held_out, fold.share / 2)
            for fold in self._folds
        ]
        halved.known = {}
        halved._explained = []
        return halved

    @property
    def chains(self) -> Dataset:
        return self._sample.data

    @property
    def measure(self) -> str:
        return self._measures.target.measure

    @property
    def training_residues(self) -> int:
        """How many residues a probe learns from. Its forecast is for an mlp that has no more."""
        return len(self._sample.scored) - len(self._folds[0].held_out)

    def constant_forecast(self) -> Estimate:
        """Return what a constant, the commonest class of the held-out residues, scores on them."""
        labels = self._sample.labels[self._held_out]
        return self._forecast([self._measures.constant_prediction(labels)])

    def _is_informative(self, target: Target) -> Array:
        """Tell which residues count towards enough: where classes may be rare, all but the commonest."""
        labels = self._sample.labels
        if not target.may_have_rare_classes:
            return np.ones(len(labels), bool)
        return np.asarray(labels != np.bincount(labels).argmax())

    def _joined(self, predictions: Sequence[Array]) -> Estimate:
        """Make one setting's forecast of its predictions, which go by seed and then by fold."""
        folds = len(self._folds)
        by_seed = [
            np.concatenate(predictions[first : first + folds], axis=-1)
            for first in range(0, len(predictions), folds)
        ]
        return (
            self._ridge_forecast(*by_seed[0])
            if self._measures.target.per_protein
            else self._forecast(by_seed)
        )

    def _ridge_forecast(self, predicted: Array, explained: Array, chance_shares: Array) -> Estimate:
        """A protein moves the score once where it is scored, and again where it is trained on.

        The second adds to the variance as much as chance does to the predictions.
        """
        totals = np.bincount(self._group, explained)[:, None]
        self._explained.append(Estimate.of_mean(totals, np.bincount(self._group), self._seed))
        predicted = predicted.astype(int) if self._measures.target.has_open_classes else predicted
        return self._forecast([predicted], widening=np.sqrt(1 + chance_shares.mean()))

    def _forecast(self, by_seed: Sequence[Array], widening: float = 1) -> Estimate:
        """Areas and correlations are taken within each fold, as each fold's probe has a scale of its own."""
        observed = self._sample.labels[self._held_out]
        parts = [np.arange(len(observed))]
        if self._measures.has_areas_or_correlations:
            folds = np.split(
                parts[0], np.cumsum([len(fold.held_out) for fold in self._folds[:-1]], dtype=int)
            )
            # Equal labels cannot be ranked.
            parts = [rows for rows in folds if np.ptp(observed[rows])] or parts
        group = self._group[np.concatenate(parts)]

        def totals(predicted: Array) -> Array:
            values = []
            for rows in parts:
                by_residue = self._measures.by_residue(observed[rows], predicted[rows])
                values.append(np.zeros(len(rows)) if by_residue is None else by_residue)
            return np.bincount(group, np.concatenate(values))

        by_group = np.column_stack([totals(predicted) for predicted in by_seed])
        sizes = np.bincount(group)
        by_group += (widening - 1) * (by_group - np.outer(sizes, by_group.sum(axis=0)) / len(group))
        return Estimate.of_mean(by_group, sizes, self._seed, self._informative_groups, self.measure)

    def _portable(self, setting: Encoder) -> ProbeSample:
        return replace(self._sample, data=self._workers.portable(self._sample.data, setting.tracks))

    def _widest_part(self, setting: Encoder) -> tuple[int, str]:
        return min((-part.width(self._sample.data), part.at(None).name) for part in setting.parts)


def _folds(
    fold_of_residue: Array, group_of_residue: Array, most: int, is_informative: Array, share: float
) -> list[_Fold]:
    folds = []
    for number in range(most):
        training = np.flatnonzero(fold_of_residue != number).astype(np.int32)
        folds.append(_Fold(training, np.flatnonzero(fold_of_residue == number), share))
        groups = group_of_residue[is_informative & (fold_of_residue <= number)]
        if len(groups) >= _ENOUGH_RESIDUES and len(np.unique(groups)) >= _ENOUGH_GROUPS:
            break
    return folds


def _nested_windows(settings: Sequence[Encoder], most: int) -> list[list[Encoder]]:
    """Group up to so many settings that have the same parts, and whose windows lie within the first's."""
    alike: dict[Encoder, list[Encoder]] = defaultdict(list)
    for setting in settings:
        alike[setting.without_windows()].append(setting)
    groups: list[list[Encoder]] = []
    for same_parts in alike.values():
        widest, *others = sorted(same_parts, key=_windows, reverse=True)
        groups.append([widest])
        for setting in others:
            if len(groups[-1]) < most and np.less_equal(_windows(setting), _windows(groups[-1][0])).all():
                groups[-1].append(setting)
            else:
                groups.append([setting])
    return groups


def _windows(setting: Encoder) -> list[int]:
    return [part.window or 1 for part in setting.parts]


def _predictions(
    sample: ProbeSample, fold: _Fold, settings: Sequence[Encoder], measures: Measures, seed: int
) -> list[Array]:
    """Return, for each of a group of `_nested_windows`, the held-out residues' classes or scores."""
    if measures.target.per_protein:
        return [_ridge_predictions(sample, fold, setting, measures) for setting in settings]
    values = [sample.values(part) for part in settings[0].parts]
    inputs = [list(map(Input, values, _windows(setting))) for setting in settings]
    networks = [ProbeNetwork(own, measures.target.outputs, seed) for own in inputs]
    decays = [[weight_decay(one.features, len(fold.training), fold.share) for one in own] for own in inputs]
    rows = sample.rows[sample.scored]
    batches = fold.training[fold.batches(len(fold.training), seed)]
    train_together(networks, rows[batches], sample.labels[batches], decays)
    return list(map(measures.from_logits, predict_together(networks, rows[fold.held_out])))


def _ridge_predictions(sample: ProbeSample, fold: _Fold, setting: Encoder, measures: Measures) -> Array:
    """As `_predictions`, with two more rows.

    They hold how much less each one's squared error is than a constant's, and the fit's `chance_share`.
    """
    outputs = measures.target.outputs
    training, held_out = sample.chain[fold.training], sample.chain[fold.held_out]
    labels = sample.labels[fold.training]
    ridge = fit_ridge(setting(sample.data.select(training)), labels, sample.groups[training], outputs)
    values = setting(sample.data.select(held_out))
    logits = ridge(values)
    wanted = as_columns(sample.labels[fold.held_out], outputs)
    constant = as_columns(labels, outputs).mean(axis=0)
    explained = np.square(wanted - constant) - np.square(wanted - logits / ridge.temperature)
    chance_shares = np.full(len(values), ridge.chance_share(values))
    return np.stack([measures.from_logits(logits.T), explained.sum(axis=1), chance_shares])
