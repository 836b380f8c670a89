"""Telling apart the predictors that `score` is given."""

import os
from collections.abc import Mapping
from dataclasses import replace

from ssp_encode._util.messages import note, some
from ssp_encode._util.types import PathLike
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.names import ChainIndex
from ssp_encode.dataset.target import Target
from ssp_encode.evaluation.judging import Predictor
from ssp_encode.evaluation.predicted import Predicted, read_predictions

_ORDINALS = ("the first", "the second")


def read_predictors(
    predicted: Predicted, versus: Predicted | None, truth: Dataset, target: Target, s_means: str | None
) -> list[Predictor]:
    """Read one predictor, or several. Those that are not files are named by their places."""
    if versus is None:
        found = _several(predicted, truth, target, s_means)
    else:
        found = [_one(predicted, target, s_means), *_several(versus, truth, target, s_means)]
    if len(found) <= len(_ORDINALS):
        defaults = list(_ORDINALS) if len(found) > 1 else ["the predictor"]
    else:
        defaults = [f"predictor {place}" for place in range(1, len(found) + 1)]
    return [replace(one, name=one.name or name) for one, name in zip(found, defaults, strict=True)]


def _one(predicted: Predicted, target: Target, s_means: str | None) -> Predictor:
    return Predictor(some(_paths(predicted), 2), [read_predictions(predicted, target, s_means)])


def _several(predicted: Predicted, truth: Dataset, target: Target, s_means: str | None) -> list[Predictor]:
    """Each mapping of a list is a predictor, and so is each path if all cover the same chains."""
    if isinstance(predicted, list | tuple) and any(isinstance(item, Mapping) for item in predicted):
        return [_one(item, target, s_means) for item in predicted]
    paths = _paths(predicted)
    if len(paths) < 2:
        return [_one(predicted, target, s_means)]
    index = ChainIndex.of(truth)
    rivals = []
    covered = []
    for path in paths:
        records = read_predictions(path, target, s_means, may_be_empty=True)
        covered.append({chain for record in records for chain in index.named(record.id, record.stem)})
        if 2 * len(covered[0] & covered[-1]) <= min(len(covered[0]), len(covered[-1])):
            return [_one(predicted, target, s_means)]
        rivals.append(Predictor(str(path), [records]))
    names = f"{some(paths[:-1], len(paths))} and {paths[-1]}"
    count = "two" if len(paths) == 2 else len(paths)
    note(f"{names} cover the same chains, so they are compared as {count} predictors")
    return rivals


def _paths(predicted: Predicted) -> list[PathLike]:
    """Return the paths among the predictions, without using up an iterator."""
    items = predicted if isinstance(predicted, list | tuple) else [predicted]
    return [item for item in items if isinstance(item, str | os.PathLike)]
