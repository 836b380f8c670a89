"""Scoring several predictors on the same chains. `score` and `benchmark` share it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ssp_encode._util.numbers import finite_or_none
from ssp_encode._util.types import Array
from ssp_encode._util.wording import counted, some
from ssp_encode.choices import SOV_AVERAGES
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.folds import units
from ssp_encode.dataset.history import Skipped
from ssp_encode.dataset.scope import Scope
from ssp_encode.dataset.selection import without
from ssp_encode.dataset.target import Target
from ssp_encode.errors import DataError, UsageError, check_choice, check_seed, real_number
from ssp_encode.evaluation.assessment import Assessment, ChainScores, Intervals
from ssp_encode.evaluation.calibration import Calibration
from ssp_encode.evaluation.matching import Matches, match
from ssp_encode.evaluation.measures import Guess, Measures, scored_pairs
from ssp_encode.evaluation.predicted import symbols_of
from ssp_encode.evaluation.tally import measures_of
from ssp_encode.evaluation.training_overlap import Overlap, Remainder
from ssp_encode.formats.record import Record
from ssp_encode.loading.reporting import settle_damage
from ssp_encode.stats import GroupSums, interval, pooled_units, resampled_sums, unit_sums


@dataclass(frozen=True)
class Predictor:
    """What one program has predicted."""

    name: str
    runs: Sequence[Sequence[Record]]  # for each seed, a record for each chain and each damaged file
    overlap: Overlap | None = None


@dataclass(frozen=True)
class Rules:
    """The user's choices on how to score."""

    sov: str
    seed: int
    threshold: float | None
    allow_missing: bool
    skip_bad: bool

    def checked(self, target: Target) -> "Rules":
        check_choice("way to average SOV", self.sov, SOV_AVERAGES)
        if self.threshold is not None and not target.has_threshold:
            raise UsageError("--threshold is for a binary target")
        threshold = None if self.threshold is None else real_number("the threshold", self.threshold)
        return replace(self, seed=check_seed(self.seed), threshold=threshold)


@dataclass(frozen=True)
class Judgement:
    """The predictors' scores on the chains that all of them have predicted."""

    scope: Scope
    measures: Measures
    assessments: Sequence[Assessment]
    skipped: Sequence[Skipped]


def judge(predictors: Sequence[Predictor], truth: Dataset, target: Target, rules: Rules) -> Judgement:
    target = target.including(symbols_of(record for one in predictors for run in one.runs for record in run))
    matches = [[match(run, truth, target, rules.threshold) for run in one.runs] for one in predictors]
    places, skipped = scorable_places(truth, target, [run for runs in matches for run in runs], rules)
    data = truth.select(places)
    measures = measures_of(target, rules.sov)
    assessments = []
    for predictor, runs in zip(predictors, matches, strict=True):
        guesses = [Guess.joined([run.guesses[place] for place in places.tolist()]) for run in runs]
        assessment = _assess(predictor.name, data, guesses, measures, rules.seed)
        thresholds = {run.threshold for run in runs}
        assessment = replace(assessment, threshold=thresholds.pop() if len(thresholds) == 1 else None)
        if predictor.overlap:
            overlap = _with_remainder(predictor.overlap.among(data), data, guesses, measures)
            assessment = replace(assessment, overlap=overlap)
        assessments.append(_with_numbers(assessment, data, guesses, measures))
    return Judgement(data.scope(target), measures, assessments, skipped)


def scorable_places(
    truth: Dataset, target: Target, matches: Sequence[Matches], rules: Rules
) -> tuple[Array, list[Skipped]]:
    """Return the places of the chains with labels and every prediction, and the chains that are skipped."""
    faults = {chain_id: fault for matched in matches for chain_id, fault in matched.faults.items()}
    damaged = [Skipped(chain_id, fault) for chain_id, fault in faults.items()]
    predicted = np.array(
        [all(place in matched.guesses for matched in matches) for place in range(len(truth))]
    )
    settle_damage(damaged, skip_bad=rules.skip_bad, nothing_left=not predicted.any())

    has_labels = truth.has_labels(target)
    without(truth, ~has_labels, "without labels")
    missing = has_labels & ~predicted & np.array([chain_id not in faults for chain_id in truth.ids])
    missing_ids = truth.chains.ids[missing]
    if missing.any() and not rules.allow_missing:
        chains = f"{counted(len(missing_ids), 'chain')} of {int(has_labels.sum()):,} ({some(missing_ids)})"
        raise DataError(f"there is no prediction for {chains}; --allow-missing scores the rest")
    without(truth, missing, "without a prediction")
    places = np.flatnonzero(has_labels & predicted)
    if not len(places):
        raise DataError("no chain has both labels and a prediction")
    return places, damaged + [Skipped(chain_id, "no prediction") for chain_id in missing_ids]


def _assess(name: str, data: Dataset, guesses: Sequence[Guess], measures: Measures, seed: int) -> Assessment:
    tallies = [measures.tally(data, guess) for guess in guesses]
    sums = unit_sums(np.stack(tallies, axis=1), pooled_units(units(data), seed))
    by_seed = sums.sum(axis=0)
    listed = measures.listed_classes(by_seed[0])
    return Assessment(
        predictor=name,
        performance=measures.performance(by_seed, listed),
        intervals=_intervals(resampled_sums(sums, seed), measures, listed) if len(sums) > 1 else None,
        confusion=_confusion(by_seed.mean(axis=0), measures, listed),
        per_chain=_chain_scores(data, guesses, tallies, measures),
        sums=GroupSums(sums, measures.overall, seed),
    )


def _confusion(total: Array, measures: Measures, listed: str) -> dict[str, dict[str, int]]:
    counts = measures.confusion(total).round().astype(int)
    shown = {
        letter: place
        for place, letter in enumerate(measures.target.classes)
        if letter in listed or counts[:, place].any()
    }
    return {
        observed: {predicted: int(counts[row, column]) for predicted, column in shown.items()}
        for observed, row in shown.items()
    }


def _intervals(replicates: Array, measures: Measures, listed: str) -> Intervals:
    """``replicates`` is (replicates, seeds, sums)."""
    classes = measures.target.classes
    return Intervals(
        overall={key: interval(values.mean(axis=1)) for key, values in measures.overall(replicates).items()},
        by_class={
            name: {letter: interval(values[..., classes.index(letter)].mean(axis=1)) for letter in listed}
            for name, values in measures.by_class(replicates).items()
        },
    )


def _chain_scores(
    data: Dataset, guesses: Sequence[Guess], tallies: Sequence[Array], measures: Measures
) -> list[ChainScores]:
    by_seed = [
        measures.by_chain(data, guess, tallied) for guess, tallied in zip(guesses, tallies, strict=True)
    ]
    scores = {key: np.mean([one[key] for one in by_seed], axis=0) for key in by_seed[0]}
    residues = data.counts(measures.target).sum(axis=1).tolist()
    return [
        ChainScores(
            chain_id, residues[chain], {key: finite_or_none(values[chain]) for key, values in scores.items()}
        )
        for chain, chain_id in enumerate(data.ids)
    ]


def _with_remainder(overlap: Overlap, data: Dataset, guesses: Sequence[Guess], measures: Measures) -> Overlap:
    unrelated = overlap.unrelated(data)
    if unrelated is None:
        return overlap
    sums = np.array([measures.total_of(unrelated, data, guess) for guess in guesses])
    return replace(overlap, without=Remainder.of(data.select(unrelated), measures, sums))


def _with_numbers(
    assessment: Assessment, data: Dataset, guesses: Sequence[Guess], measures: Measures
) -> Assessment:
    """Add the calibration of probabilities, and keep the first seed's values for the figures."""
    target = measures.target
    calibrations = []
    for guess in guesses:
        if guess.probabilities is not None:
            observed, scored, _ = scored_pairs(data, target, guess)
            probabilities = np.asarray(scored.probabilities)
            calibrations.append(
                Calibration.of(observed, probabilities, measures.calibrated_classes(probabilities))
            )
    if calibrations:
        assessment = replace(assessment, calibration=calibrations[0].averaged_with(calibrations[1:]))
    if guesses[0].values is None:
        return assessment
    observed, scored, _ = scored_pairs(data, target, guesses[0])
    return replace(assessment, observed=observed, values=scored.values)
