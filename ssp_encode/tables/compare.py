"""Cross-validating representations of plain tables."""

import hashlib
import warnings
from collections import Counter
from collections.abc import Sequence
from itertools import product

import numpy as np

from ssp_encode._util.cache import Cache, digest
from ssp_encode._util.messages import note, progress
from ssp_encode._util.threads import thread_count
from ssp_encode._util.types import Array, Json, PathLike
from ssp_encode._util.wording import counted, some
from ssp_encode._version import VERSION
from ssp_encode.association.expansion import standardisation
from ssp_encode.choices import ASSOCIATIONS, CLASSIFIERS, METHODS
from ssp_encode.errors import DataError, UsageError, check_choice
from ssp_encode.metrics.linear import explained
from ssp_encode.tables.classifiers import classify
from ssp_encode.tables.representations import choose_settings, make_method, stratified
from ssp_encode.tables.result import MEASURES, Comparison, Outcome
from ssp_encode.tables.table import Table


def compare(
    tables: Sequence[Table],
    *,
    methods: Sequence[str] = ("original", "assorep"),
    classifiers: Sequence[str] = ("lr",),
    association: str = "dcor",
    folds: int = 10,
    keep_folds: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    cache: PathLike | None = None,
) -> Comparison:
    """Cross-validate each method with each classifier on each table.

    Scaling, the representation and its settings are all fitted inside the training fold. The first method
    is the baseline of wins and losses.

    Parameters
    ----------
    folds, keep_folds
        A class with fewer rows than ``folds`` lowers the count, unless ``keep_folds`` is set.
    cache
        A folder for finished folds, from which an interrupted run resumes.
    """
    from joblib import Parallel, delayed

    methods, classifiers = list(dict.fromkeys(methods)), list(dict.fromkeys(classifiers))
    _check(tables, methods, classifiers, association, folds)
    finished, keys, work, counts = Cache(cache, "compare"), {}, dict[str, tuple[object, ...]](), {}
    for table in tables:
        features, classes = np.ascontiguousarray(table.features, np.float64), class_numbers(table)
        splits = stratified(classes, _fold_count(table, classes, folds, keep_folds), seed)
        content = hashlib.sha256(features.tobytes() + classes.tobytes()).hexdigest()
        counts[table.name] = np.bincount(classes)
        for method, classifier in product(methods, classifiers):
            setting = (method, association if method == "assorep" else "dcor", classifier, seed)
            own = keys[table.name, method, classifier] = [
                digest(VERSION, content, setting, len(splits), fold) for fold in range(len(splits))
            ]
            work |= {
                key: (features, classes, *split, *setting) for key, split in zip(own, splits, strict=True)
            }

    done, todo = finished.resume(work, "folds")
    workers = Parallel(
        min(thread_count(jobs), max(len(todo), 1)), return_as="generator_unordered", batch_size=1
    )
    with progress("Cross-validating", len(todo)) as advance:
        for key, result in workers(delayed(_run_fold)(key, *work[key]) for key in todo):
            finished.put(key, result)
            done[key] = result
            advance(1)
    outcomes = [_outcome(*names, [done[key] for key in own], counts[names[0]]) for names, own in keys.items()]
    return Comparison(tuple(outcomes), association, seed)


def class_numbers(table: Table) -> Array:
    """Number the classes as they first appear, so that their names cannot affect a result."""
    _, first, numbers = np.unique(table.labels, return_index=True, return_inverse=True)
    if len(first) < 2:
        raise DataError(f"{table.name}: every row has the class {table.labels[0]!s}; at least two are needed")
    if len(first) > max(len(numbers) / 2, 2):
        cause = f"has {len(first)} different values in {len(numbers)} rows; the target must hold classes"
        raise DataError(f"{table.name}: column {table.target!r} {cause}")
    return np.asarray(np.argsort(np.argsort(first))[numbers])


def _check(
    tables: Sequence[Table], methods: list[str], classifiers: list[str], association: str, folds: int
) -> None:
    for method in methods:
        check_choice("method", method, METHODS)
    for classifier in classifiers:
        check_choice("classifier", classifier, CLASSIFIERS)
    check_choice("association", association, ASSOCIATIONS)
    if not (tables and methods and classifiers) or folds < 2:
        raise UsageError("compare needs a table, a method, a classifier and at least 2 folds")
    if repeated := [name for name, count in Counter(table.name for table in tables).items() if count > 1]:
        raise DataError(f"several tables are called {some(repeated)}; rename one")
    for table in tables:
        if len(table.features) != len(table.labels) or not np.isfinite(table.features).all():
            raise DataError(f"{table.name}: every row needs a class and finite features")


def _fold_count(table: Table, classes: Array, folds: int, keep: bool) -> int:
    sizes = np.bincount(classes)
    if len(classes) < 8:
        raise DataError(f"{table.name}: {counted(len(classes), 'row')} are too few to cross-validate")
    count = int(min(folds, sizes.max() if keep else max(sizes.min(), 2)))
    if count < folds:
        smallest = table.labels[np.argmax(classes == sizes.argmin())]
        note(
            f"{table.name}: class {smallest!s} has {counted(sizes.min(), 'row')}, "
            f"so {count} folds are used, not {folds}"
        )
    return count


def _run_fold(
    key: str, table: Array, classes: Array, train: Array, test: Array,
    method: str, association: str, classifier: str, seed: int,
) -> tuple[str, Json]:  # fmt: skip
    from sklearn import metrics
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of convergence and absent classes, hundreds of times over
        mean, scale = standardisation(table[train])
        seen, unseen = ((table[rows] - mean) / scale for rows in (train, test))
        transformer = make_method(method, association, seed)
        settings = choose_settings(transformer, seen, classes[train], classifier, seed)
        seen = transformer.set_params(**settings).fit_transform(seen, classes[train])
        unseen = transformer.transform(unseen)
        truth, predicted = classes[test], classify(classifier, seed, seen, classes[train], unseen)
        macro = metrics.precision_recall_fscore_support(truth, predicted, average="macro", zero_division=0)[
            :3
        ]
        kappa = np.nan_to_num(metrics.cohen_kappa_score(truth, predicted))
        measures = dict(zip(MEASURES, map(float, (np.mean(truth == predicted), *macro, kappa)), strict=True))

        indicators, centre = np.eye(classes.max() + 1)[classes], seen.mean(axis=0)
        base = indicators[train].mean(axis=0)
        weights = np.linalg.lstsq(seen - centre, indicators[train] - base, rcond=1e-6)[0]
        residual = indicators[test] - base - (unseen - centre) @ weights
    return key, {**measures, "settings": settings, "residual": (residual.T @ residual).tolist()}


def _outcome(table: str, method: str, classifier: str, folds: list[Json], counts: Array) -> Outcome:
    heldout = explained(np.sum([fold["residual"] for fold in folds], axis=0), counts)[-1]
    measures = {measure: np.array([fold[measure] for fold in folds]) for measure in MEASURES}
    return Outcome(
        table, method, classifier, measures, float(heldout), tuple(fold["settings"] for fold in folds)
    )
