"""Each method of `compare` as a transformer whose settings are chosen on training rows alone."""

import warnings
from collections import defaultdict
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import FunctionTransformer

from ssp_encode._util.arrays import Array
from ssp_encode.association.assorep import AssociationFusion, AssoRep, Powers
from ssp_encode.association.comparators import Cram, SelectByInformation, SelectByRegression
from ssp_encode.association.expansion import check_width, powers, standardisation
from ssp_encode.tables.classifiers import classify_quickly
from ssp_encode.tables.wide_assorep import ORDERS, Parameters, Representations, WideAssoRep, each_order

_INNER_FOLDS = 5
_ONE_SPLIT_FROM = 5_000  # rows; so many need no more than one inner split
_FEWEST_TRAINING_ROWS = 4


def stratified(classes: Array, folds: int, seed: int) -> list[tuple[Array, Array]]:
    """Split rows into shuffled, stratified folds. A small class is absent from some of them."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        return list(StratifiedKFold(folds, shuffle=True, random_state=seed).split(classes, classes))


def inner_splits(classes: Array, seed: int) -> list[tuple[Array, Array]]:
    """Split training rows for the choice of settings. Too few rows give no split."""
    folds = min(_INNER_FOLDS, int(np.bincount(classes).max()))
    splits = stratified(classes, folds, seed) if folds > 1 else []
    wanted = splits[:1] if len(classes) >= _ONE_SPLIT_FROM else splits
    return [(train, test) for train, test in wanted if len(train) >= _FEWEST_TRAINING_ROWS]


def make_method(method: str, association: str, seed: int, threads: int | None = 1) -> Any:
    """Return the transformer of a method."""
    measure = association.removesuffix("-u")
    bias_corrected = association.endswith("-u")
    return {
        "original": FunctionTransformer(),
        "assorep": AssoRep(method=measure, bias_corrected=bias_corrected, threads=threads),
        "assorep-wide": WideAssoRep(method=measure, bias_corrected=bias_corrected, threads=threads),
        "powers": Powers(),
        "af": AssociationFusion(),
        "af+x": AssociationFusion(keep_original=True),
        "cram-d": Cram(),
        "cram-c": Cram(continuous=True),
        "fs-mi": SelectByInformation(random_state=seed),
        "fs-lr": SelectByRegression(),
    }[method]


def check_columns(transformer: Any, columns: int) -> None:
    """Refuse a table that is too wide for the highest order that would be tried."""
    if isinstance(transformer, AssoRep | Powers | AssociationFusion):
        check_width(columns, ORDERS[-1])


def choose_settings(transformer: Any, table: Array, classes: Array, classifier: str, seed: int) -> Parameters:
    """Pick the settings with the best inner cross-validated accuracy; on a tie, the simplest."""
    if not isinstance(transformer, AssoRep | Powers | AssociationFusion | SelectByInformation):
        return {}
    check_columns(transformer, table.shape[1])
    correct: dict[tuple[tuple[str, Any], ...], int] = defaultdict(int)  # test rows, by the settings
    for train, test in inner_splits(classes, seed):
        fitted: dict[tuple[object, object, int], int] = {}  # several settings may come to the same columns
        for settings, seen, unseen in _candidates(transformer, table[train], classes[train], table[test]):
            key = (settings.get("order"), settings.get("form"), seen.shape[1])
            if key not in fitted:
                predicted = classify_quickly(classifier, seed, seen, classes[train], unseen)
                fitted[key] = int((predicted == classes[test]).sum())
            correct[tuple(settings.items())] += fitted[key]
    return dict(max(correct, key=correct.__getitem__, default=()))


def _candidates(transformer: Any, train: Array, classes: Array, test: Array) -> Representations:
    """Yield each setting with its training and test rows, doing the work that settings share once."""
    if isinstance(transformer, SelectByInformation):
        selector = clone(transformer).fit(train, classes)
        for share in (np.arange(1, 10) / 10).tolist():
            kept = selector.set_params(share=share).get_support()
            yield {"share": share}, train[:, kept], test[:, kept]
    elif isinstance(transformer, WideAssoRep):
        yield from transformer.candidates(train, test)
    elif isinstance(transformer, AssociationFusion):
        for order in ORDERS:
            fusion = clone(transformer).set_params(order=order).fit(train)
            yield {"order": order}, fusion.transform(train), fusion.transform(test)
    else:
        columns = train.shape[1]
        scaling = standardisation(train)
        seen, unseen = (powers(rows, *scaling, ORDERS[-1]) for rows in (train, test))
        for order, _, white_train, white_test in each_order(
            seen, unseen, transformer.associations(seen), columns
        ):
            for count in (columns, 2 * columns, None):
                yield {"order": order, "n_components": count}, white_train[:, :count], white_test[:, :count]
