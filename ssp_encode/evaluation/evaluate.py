"""Scoring several predictors on the same chains. `score` and `benchmark` share it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode._util.messages import counted, some
from ssp_encode._util.types import finite_or_none
from ssp_encode.choices import SOV_AVERAGES
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.folds import group_numbers
from ssp_encode.dataset.history import Skipped
from ssp_encode.dataset.record import Record
from ssp_encode.dataset.selection import without
from ssp_encode.dataset.target import Target
from ssp_encode.errors import DataError, UsageError, check_choice, check_seed, real_number
from ssp_encode.evaluation.leakage import (
    OtherScores,
    Overlap,
    OverlapOptions,
    unseen_chains,
)
from ssp_encode.evaluation.matching import Matches, match
from ssp_encode.evaluation.measures import Measures
from ssp_encode.evaluation.predicted_values import Calibration, PredictedValues, scored_pairs
from ssp_encode.evaluation.predictions import symbols_of
from ssp_encode.evaluation.table import ChainScores, ScoredSet, ScoreRow
from ssp_encode.io.reporting import report_damage
from ssp_encode.stats import pooled_groups, sum_by_group


@dataclass(frozen=True)
class PredictorOutput:
    """What one program has predicted."""

    name: str
    runs: Sequence[Sequence[Record]]  # for each seed, a record for each chain and each damaged file
    overlap: Overlap | None = None


@dataclass(frozen=True)
class ScoringOptions:
    """The user's choices on how to score."""

    sov: str
    seed: int
    threshold: float | None
    allow_missing: bool
    skip_bad: bool
    overlap: OverlapOptions

    def checked(self, target: Target) -> "ScoringOptions":
        check_choice("way to average SOV", self.sov, SOV_AVERAGES)
        if self.threshold is not None and not target.has_threshold:
            raise UsageError("--threshold is for a binary target")
        threshold = None if self.threshold is None else real_number("the threshold", self.threshold)
        return replace(self, seed=check_seed(self.seed), threshold=threshold)


def evaluate(
    predictors: Sequence[PredictorOutput],
    truth: Dataset,
    target: Target,
    scoring: ScoringOptions,
    name: str = "",
) -> list[ScoreRow]:
    """Score the predictors on the chains that all have predicted and none has seen, of a named test set."""
    target = target.including(symbols_of(record for one in predictors for run in one.runs for record in run))
    target = _with_predicted_words(
        target, [record for one in predictors for run in one.runs for record in run]
    )
    matches = [[match(run, truth, target, scoring.threshold) for run in one.runs] for one in predictors]
    places, skipped = _scorable_places(truth, target, [run for runs in matches for run in runs], scoring)
    whole = truth.select(places)
    overlaps = [one.overlap and one.overlap.among(whole) for one in predictors]
    is_unseen = unseen_chains(whole, filter(None, overlaps), scoring.overlap)
    data = scoring.overlap.grouped(without(whole, ~is_unseen, "that a training set overlaps"))
    if target.per_protein:
        whole, data = whole.as_proteins(), data.as_proteins()
    test = ScoredSet.of(name, data, target, scoring.sov, skipped)

    rows = []
    for predictor, runs, overlap in zip(predictors, matches, overlaps, strict=True):
        by_seed = [
            PredictedValues.joined([run.values_by_chain[place] for place in places.tolist()]) for run in runs
        ]
        _check_same_symbols(predictor.name, by_seed[0], whole, target)
        rows_unseen = slice(None) if is_unseen.all() else is_unseen[whole.chain_of_rows()]
        row = _row(
            predictor.name, test, data, [predicted[rows_unseen] for predicted in by_seed], scoring.seed
        )
        thresholds = {run.threshold for run in runs}
        rows.append(
            replace(
                row,
                threshold=thresholds.pop() if len(thresholds) == 1 else None,
                overlap=overlap and _scored_overlap(overlap, whole, by_seed, test.measures),
                whole=None if is_unseen.all() else _whole_scores(whole, by_seed, test.measures),
            )
        )
    return rows


def _with_predicted_words(target: Target, records: Sequence[Record]) -> Target:
    """Name the classes that are predicted for whole proteins, and that the truth does not have."""
    if not (target.per_protein and target.has_open_classes):
        return target
    words = {
        chr(stored[0]): one.of_protein
        for one in records
        if one.of_protein and (stored := one.stored(target)) is not None
    }
    new = {
        letter: word
        for letter, word in words.items()
        if len(word) > 1 and letter not in dict(target.renames).values()
    }
    return replace(target, words=tuple((new | dict(target.words)).items()))


def _whole_scores(whole: Dataset, by_seed: Sequence[PredictedValues], measures: Measures) -> OtherScores:
    sums = np.array([measures.chain_sums(whole, predicted).sum(axis=0) for predicted in by_seed])
    return OtherScores.of(whole, measures, sums)


def pooled_sums(by_chain: Array, data: Dataset, seed: int) -> Array:
    """Add up the chains' sums within the groups that a bootstrap resamples."""
    return sum_by_group(by_chain, pooled_groups(group_numbers(data), seed))


def _scorable_places(
    truth: Dataset, target: Target, matches: Sequence[Matches], scoring: ScoringOptions
) -> tuple[Array, list[Skipped]]:
    """Return the places of the chains with labels and every prediction, and the chains that are skipped."""
    faults = {chain_id: fault for matched in matches for chain_id, fault in matched.faults.items()}
    damaged = [Skipped(chain_id, fault) for chain_id, fault in faults.items()]
    predicted = np.array(
        [all(place in matched.values_by_chain for matched in matches) for place in range(len(truth))]
    )
    is_widespread = len(damaged) > int(predicted.sum())
    report_damage(
        damaged, skip_bad=scoring.skip_bad, nothing_left=not predicted.any(), is_widespread=is_widespread
    )

    has_labels = truth.has_labels(target)
    without(truth, ~has_labels, "without labels")
    missing = has_labels & ~predicted & np.array([chain_id not in faults for chain_id in truth.ids])
    missing_ids = truth.chains.ids[missing]
    if missing.any() and not scoring.allow_missing:
        chains = f"{counted(len(missing_ids), 'chain')} of {int(has_labels.sum()):,} ({some(missing_ids)})"
        raise DataError(f"there is no prediction for {chains}; --allow-missing scores the rest")
    without(truth, missing, "without a prediction")
    places = np.flatnonzero(has_labels & predicted)
    if not len(places):
        raise DataError("no chain has both labels and a prediction")
    return places, damaged + [Skipped(chain_id, "no prediction") for chain_id in missing_ids]


def _check_same_symbols(name: str, predicted: PredictedValues, truth: Dataset, target: Target) -> None:
    """Refuse a prediction that names its classes otherwise than the truth does."""
    if predicted.classes is None or not target.has_open_classes:
        return
    observed = truth.counts(target).sum(axis=0)
    called = np.bincount(predicted.classes[predicted.classes >= 0], minlength=len(observed))
    if 2 * called[observed == 0].sum() > called.sum() and 2 * observed[called == 0].sum() > observed.sum():
        raise DataError(
            f"{name} has the classes {some(target.listed(called), 10)}, but the truth has "
            f"{some(target.listed(observed), 10)}; say which are the same with --classes"
        )


def _row(
    predictor: str, test: ScoredSet, data: Dataset, by_seed: Sequence[PredictedValues], seed: int
) -> ScoreRow:
    measures = test.measures
    by_chain = [measures.chain_sums(data, predicted) for predicted in by_seed]
    sums = pooled_sums(np.stack(by_chain, axis=1), data, seed)
    row = ScoreRow(
        predictor,
        test,
        measures.group_sums(sums, seed),
        chain_scores=partial(_chain_scores, data.loaded([]), by_seed, by_chain, measures),
        calibration=_calibration(data, by_seed, measures),
    )
    if by_seed[0].values is None:
        return row
    observed, scored, _ = scored_pairs(data, measures.target, by_seed[0])  # the figures show the first seed
    return replace(row, observed=observed, values=scored.values)


def _chain_scores(
    data: Dataset, by_seed: Sequence[PredictedValues], chain_sums: Sequence[Array], measures: Measures
) -> list[ChainScores]:
    """Return each chain's own scores, as their means over the seeds."""
    runs = [
        measures.by_chain(data, predicted, sums) for predicted, sums in zip(by_seed, chain_sums, strict=True)
    ]
    scores = {key: np.mean([run[key] for run in runs], axis=0) for key in runs[0]}
    residues = data.counts(measures.target).sum(axis=1).tolist()
    return [
        ChainScores(
            chain_id, residues[chain], {key: finite_or_none(values[chain]) for key, values in scores.items()}
        )
        for chain, chain_id in enumerate(data.ids)
    ]


def _scored_overlap(
    overlap: Overlap, data: Dataset, by_seed: Sequence[PredictedValues], measures: Measures
) -> Overlap:
    unrelated = overlap.unrelated(data)
    if unrelated is None:
        return overlap
    sums = np.array([measures.total_of(unrelated, data, predicted) for predicted in by_seed])
    return overlap.with_scores(data, measures, sums)


def _calibration(data: Dataset, by_seed: Sequence[PredictedValues], measures: Measures) -> Calibration | None:
    calibrations = []
    for predicted in by_seed:
        if predicted.probabilities is not None:
            observed, scored, _ = scored_pairs(data, measures.target, predicted)
            probabilities = np.asarray(scored.probabilities)
            calibrations.append(
                Calibration.of(observed, probabilities, measures.calibrated_classes(probabilities))
            )
    return calibrations[0].averaged_with(calibrations[1:]) if calibrations else None
