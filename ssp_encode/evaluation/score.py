"""`score`: any program's predictions against observed labels."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ssp_encode._util.messages import note, some
from ssp_encode._util.types import PathLike
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.names import ChainIndex
from ssp_encode.dataset.record import ReadOptions, column_names
from ssp_encode.dataset.selection import check_labels, in_split, scored_chains, without
from ssp_encode.dataset.target import Target
from ssp_encode.evaluation.evaluate import PredictorOutput, ScoringOptions, evaluate
from ssp_encode.evaluation.leakage import OverlapOptions, TrainedModel, overlap_of_test
from ssp_encode.evaluation.predictions import Predicted, read_predictions
from ssp_encode.evaluation.result import Scores
from ssp_encode.evaluation.table import ScoreTable, differences
from ssp_encode.io.load import Data, as_dataset
from ssp_encode.preparation.held_out import with_rule
from ssp_encode.report.result import with_notes

_ORDINALS = ("the first", "the second")


@with_notes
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
    trained_on: Data | TrainedModel | None = None,
    groups: bool = True,
    keep_overlap: bool = False,
    columns: Mapping[str, str | Sequence[str] | None] | None = None,
) -> Scores:
    """Score predictions, with 95% intervals from a bootstrap of the truth's homology groups.

    Parameters
    ----------
    predicted
        Files and folders (.ss2, .horiz, JPred, tables or label files), a DataFrame, what `Model.predict`
        yields, or a mapping from ids to strings, arrays or tensors. Those hold classes, their places in the
        target's order, (residues, classes) probabilities in that order, a binary target's scores, or real
        values.
    truth
        The chains with their observed labels. Their target is the one that is scored. If they mark a test
        set, only that is scored.
    versus
        Further predictors, each to be tested against the first on the same chains. In either argument, each
        mapping of a list is a predictor of its own. Paths that cover the same chains are compared too;
        otherwise they are joined as one predictor's output.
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
    trained_on
        The training chains, or the `Model`. Only the chains that are unrelated to them are then scored, and
        the scores on all chains stand beside those. A model holds no sequences, so it reveals only identical
        chains. Eight-state truth without an 8→3 rule of its own takes that of the training.
    groups
        Count homologues as related, and search for them if the data has no groups. With False, only
        identical sequences are related, which suits a study of one family.
    keep_overlap
        Score all chains, with the scores on the unrelated ones beside them.
    columns
        The columns of the predictions' tables by their roles, as in `load`, such as ``{"prediction": "y"}``.

    Returns
    -------
    Scores
        Q3, Q8, the three versions of SOV, and each state's Matthews coefficient, precision and recall. For
        a binary target, AUROC, AUPRC, F1 and MCC; for classes, accuracy, macro-F1 and MCC; and for real
        values, Pearson's and Spearman's correlations, RMSE and MAE. Probabilities that are not read from
        files add the log-loss and the expected calibration error.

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
    truth = as_dataset(truth)
    training = trained_on if isinstance(trained_on, TrainedModel | None) else _trained_chains(trained_on)
    if training is not None:
        truth = with_rule(_rule_of(training), truth, "the truth")
    target = truth.target(states)
    overlap = OverlapOptions(groups, keep_overlap)
    scoring = ScoringOptions(sov, seed, threshold, allow_missing, skip_bad, overlap).checked(target)
    check_labels(truth, target, "the truth has no labels")
    reading = ReadOptions(s_means=s_means, columns=column_names(columns))
    predictors = read_predictors(predicted, versus, truth, target, reading)
    truth = scored_chains(truth, "the truth")
    if training is not None:
        found = overlap_of_test(truth, "the truth", training, overlap)
        predictors = [replace(predictor, overlap=found) for predictor in predictors]
    table = ScoreTable(evaluate(predictors, truth, target, scoring))
    first, *others = table.rows
    table = table.with_differences({row: differences(first.sums, row.sums) for row in others})
    return Scores(table, sov, scoring.seed)


def _trained_chains(given: Data) -> Dataset:
    """`train` leaves out the chains that are marked as test."""
    data = as_dataset(given)
    is_test = in_split(data, "test")
    return data if is_test.all() else without(data, is_test, "of the training data that are marked as test")


def _rule_of(training: Dataset | TrainedModel) -> str | None:
    if isinstance(training, Dataset):
        return training.reduction if training.has_own_rule else None
    return training.target.reduction


def read_predictors(
    predicted: Predicted, versus: Predicted | None, truth: Dataset, target: Target, reading: ReadOptions
) -> list[PredictorOutput]:
    """Read one predictor, or several. Those that are not files are named by their places."""
    if versus is None:
        found = _several(predicted, truth, target, reading)
    else:
        found = [_one(predicted, target, reading), *_several(versus, truth, target, reading)]
    if len(found) <= len(_ORDINALS):
        defaults = list(_ORDINALS) if len(found) > 1 else ["the predictor"]
    else:
        defaults = [f"predictor {place}" for place in range(1, len(found) + 1)]
    return [replace(one, name=one.name or name) for one, name in zip(found, defaults, strict=True)]


def _one(predicted: Predicted, target: Target, reading: ReadOptions) -> PredictorOutput:
    return PredictorOutput(some(_paths(predicted), 2), [read_predictions(predicted, target, reading)])


def _several(
    predicted: Predicted, truth: Dataset, target: Target, reading: ReadOptions
) -> list[PredictorOutput]:
    """Each mapping of a list is a predictor, and so is each path if all cover the same chains."""
    if isinstance(predicted, list | tuple) and any(isinstance(item, Mapping) for item in predicted):
        return [_one(item, target, reading) for item in predicted]
    paths = _paths(predicted)
    if len(paths) < 2:
        return [_one(predicted, target, reading)]
    index = ChainIndex.of(truth)
    predictors = []
    covered = []
    for path in paths:
        records = read_predictions(path, target, reading, may_be_empty=True)
        covered.append({chain for record in records for chain in index.named(record.id, record.stem)})
        if 2 * len(covered[0] & covered[-1]) <= min(len(covered[0]), len(covered[-1])):
            return [_one(predicted, target, reading)]
        predictors.append(PredictorOutput(str(path), [records]))
    names = f"{some(paths[:-1], len(paths))} and {paths[-1]}"
    count = "two" if len(paths) == 2 else len(paths)
    note(f"{names} cover the same chains, so they are compared as {count} predictors")
    return predictors


def _paths(predicted: Predicted) -> list[PathLike]:
    """Return the paths among the predictions, without using up an iterator."""
    items = predicted if isinstance(predicted, list | tuple) else [predicted]
    return [item for item in items if isinstance(item, str | os.PathLike)]
