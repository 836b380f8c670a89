"""`score`: any program's predictions against observed labels."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ssp_encode._util.numbers import finite_or_none
from ssp_encode._util.types import Array
from ssp_encode._util.wording import counted, some
from ssp_encode.choices import SOV_AVERAGES
from ssp_encode.dataset.bootstrap import interval, pooled_units, resampled_sums, unit_sums
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.folds import units
from ssp_encode.dataset.history import Skipped
from ssp_encode.dataset.selection import check_labels, without
from ssp_encode.dataset.target import Target
from ssp_encode.errors import DataError, UsageError, check_choice, check_seed, real_number
from ssp_encode.evaluation.matching import Matches, match, read_predictors
from ssp_encode.evaluation.measures import Guess, Measures, scored_pairs
from ssp_encode.evaluation.predicted import Predicted, symbols_of
from ssp_encode.evaluation.result import Assessment, ChainScores, Difference, Intervals, Rival, Scores
from ssp_encode.evaluation.significance import sign_flip_test
from ssp_encode.evaluation.tally import measures_of
from ssp_encode.loading.given import Data, as_dataset
from ssp_encode.loading.reporting import settle_damage


@keeping_notes
def score(
    predicted: Predicted,
    truth: Data,
    *,
    versus: Predicted | None = None,
    states: int = 3,
    sov: str = "mean",
    allow_missing: bool = False,
    skip_bad: bool = False,
    s_means: str | None = None,
    seed: int = 0,
    threshold: float | None = None,
) -> Scores:
    """Score predictions, with 95% intervals from a bootstrap of the truth's groups, or else its chains.

    Parameters
    ----------
    predicted
        Files and folders (.ss2, .horiz, JPred, CSV or label files), what `Model.predict` yields, or a
        mapping from ids to strings of states. For another target, the mapping may hold arrays of classes,
        of a binary target's scores, or of real values.
    truth
        The chains with their observed labels. Their target is the one that is scored.
    versus
        A second predictor, to be tested against the first on the same chains. Two paths in ``predicted``
        that name the same chains are taken as two predictors too.
    states
        3 or 8.
    sov
        ``"mean"`` for SOV's mean over chains, or ``"pooled"`` for SOV over all segments.
    allow_missing
        Go on without the chains that have no prediction. They are listed in the result.
    skip_bad
        Go on without the chains whose prediction cannot be used. They are listed too.
    s_means
        What S means in the predictions' label files, as in `load`.
    seed
        Seeds the bootstrap and the permutation test.
    threshold
        The score from which a binary prediction calls a residue positive. By default it is the one that
        `Model.predict` states, or else 0.5.

    Returns
    -------
    Result
        Q3, Q8, the three versions of SOV, and each state's Matthews coefficient, precision and recall. For
        a binary target, AUROC, AUPRC, F1 and MCC; for classes, accuracy, macro-F1 and MCC; and for real
        values, Pearson's and Spearman's correlations, RMSE and MAE.

    Raises
    ------
    UsageError
        If ``states`` or ``sov`` is not one of its choices.
    DataError
        If the truth has no labels, or a prediction is missing, damaged or of the wrong length.

    See Also
    --------
    ssp_encode.evaluation.sov : The segment overlap of two strings, with its sources.

    Examples
    --------
    >>> import ssp_encode
    >>> truth = ssp_encode.load("demo")
    >>> all_coil = {chain.id: "C" * len(chain.sequence) for chain in truth}
    >>> ssp_encode.score(all_coil, truth).to_dict()["recall"]
    {'H': 0.0, 'E': 0.0, 'C': 1.0}
    """
    check_choice("way to average SOV", sov, SOV_AVERAGES)
    truth = as_dataset(truth)
    seed = check_seed(seed)
    target = truth.target(states)
    check_labels(truth, target, "the truth has no labels")
    if threshold is not None and target.kind != "binary":
        raise UsageError("--threshold is for a binary target")
    threshold = None if threshold is None else real_number("the threshold", threshold)
    predictors = read_predictors(predicted, versus, truth, target, s_means)
    target = target.including(symbol for predictor in predictors for symbol in symbols_of(predictor.records))
    matches = [match(predictor, truth, target, threshold) for predictor in predictors]
    places, skipped = _scorable(truth, target, matches, allow_missing=allow_missing, skip_bad=skip_bad)

    data = truth.select(places)
    measures = measures_of(target, sov)
    guesses = [Guess.joined([matched.guesses[place] for place in places.tolist()]) for matched in matches]
    tallies = [measures.tally(data, guess) for guess in guesses]
    unit = pooled_units(units(data), seed)
    assessments = [
        _with_values(_assess(predictor.name, tallied, unit, measures, seed), data, guess, matched.threshold)
        for predictor, matched, guess, tallied in zip(predictors, matches, guesses, tallies, strict=True)
    ]
    rival = None
    if len(predictors) == 2:
        ours, theirs = (unit_sums(tallied, unit) for tallied in tallies)
        rival = Rival(assessments[1], _differences(ours, theirs, measures, seed))
    per_chain = _chain_scores(data, measures.by_chain(data, guesses[0], tallies[0]), target)
    return Scores(data.scope(target), target, assessments[0], rival, per_chain, skipped, sov, seed)


def _scorable(
    truth: Dataset, target: Target, matches: Sequence[Matches], *, allow_missing: bool, skip_bad: bool
) -> tuple[Array, list[Skipped]]:
    """Return the places of the chains with labels and every prediction, and the chains that are skipped."""
    faults = {chain_id: fault for matched in matches for chain_id, fault in matched.faults.items()}
    damaged = [Skipped(chain_id, fault) for chain_id, fault in faults.items()]
    predicted = np.array(
        [all(place in matched.guesses for matched in matches) for place in range(len(truth))]
    )
    settle_damage(damaged, skip_bad=skip_bad, nothing_left=not predicted.any())

    has_labels = truth.has_labels(target)
    without(truth, ~has_labels, "without labels")
    missing = has_labels & ~predicted & np.array([chain_id not in faults for chain_id in truth.ids])
    missing_ids = truth.chains.ids[missing]
    if missing.any() and not allow_missing:
        chains = f"{counted(len(missing_ids), 'chain')} of {int(has_labels.sum()):,} ({some(missing_ids)})"
        raise DataError(f"there is no prediction for {chains}; --allow-missing scores the rest")
    without(truth, missing, "without a prediction")
    places = np.flatnonzero(has_labels & predicted)
    if not len(places):
        raise DataError("no chain has both labels and a prediction")
    return places, damaged + [Skipped(chain_id, "no prediction") for chain_id in missing_ids]


def _with_values(assessment: Assessment, data: Dataset, guess: Guess, threshold: float | None) -> Assessment:
    """Keep a prediction's numbers for the figures."""
    if guess.values is None:
        return assessment
    observed, scored, _ = scored_pairs(data, data.target(), guess)
    return replace(assessment, threshold=threshold, observed=observed, values=scored.values)


def _assess(predictor: str, tallies: Array, unit: Array, measures: Measures, seed: int) -> Assessment:
    total = tallies.sum(axis=0)
    by_unit = unit_sums(tallies, unit)
    listed = measures.listed_classes(total)
    classes = measures.target.classes
    counts = measures.confusion(total).astype(int)
    shown = {
        letter: place for place, letter in enumerate(classes) if letter in listed or counts[:, place].any()
    }
    confusion = {
        observed: {predicted: int(counts[row, column]) for predicted, column in shown.items()}
        for observed, row in shown.items()
    }
    intervals = _intervals(resampled_sums(by_unit, seed), measures, listed) if len(by_unit) > 1 else None
    return Assessment(predictor, measures.performance(total, listed), intervals, confusion)


def _intervals(replicates: Array, measures: Measures, listed: str) -> Intervals:
    classes = measures.target.classes
    return Intervals(
        overall={key: interval(values) for key, values in measures.overall(replicates).items()},
        by_class={
            name: {letter: interval(values[:, classes.index(letter)]) for letter in listed}
            for name, values in measures.by_class(replicates).items()
        },
    )


def _differences(ours: Array, theirs: Array, measures: Measures, seed: int) -> dict[str, Difference]:
    """Subtract the second predictor from the first, with paired intervals and a permutation test."""

    def gains(our_sums: Array, their_sums: Array) -> Array:
        their_scores = measures.overall(their_sums)
        return np.stack(
            [values - their_scores[key] for key, values in measures.overall(our_sums).items()], axis=-1
        )

    keys = list(measures.overall(ours.sum(axis=0)))
    values = gains(ours.sum(axis=0), theirs.sum(axis=0))
    replicates = gains(resampled_sums(ours, seed), resampled_sums(theirs, seed))
    p_values = sign_flip_test(ours, theirs, gains, seed)
    return {
        key: Difference(
            value=float(values[column]),
            interval=interval(replicates[:, column]) if len(ours) > 1 else None,
            p_value=float(p_values[column]),
        )
        for column, key in enumerate(keys)
        if np.isfinite(values[column]) and key != "base_rate"
    }


def _chain_scores(data: Dataset, scores: Mapping[str, Array], target: Target) -> list[ChainScores]:
    residues = data.counts(target).sum(axis=1).tolist()
    return [
        ChainScores(
            chain_id, residues[chain], {key: finite_or_none(values[chain]) for key, values in scores.items()}
        )
        for chain, chain_id in enumerate(data.ids)
    ]
