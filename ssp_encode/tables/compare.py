"""`compare`: cross-validating representations of plain tables."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product

import numpy as np
from joblib import Parallel, delayed

from ssp_encode._util.arrays import Array
from ssp_encode._util.cache import Cache, digest, records_codec
from ssp_encode._util.messages import counted, note, progress, some
from ssp_encode._util.threads import thread_count
from ssp_encode._util.types import PathLike, listed
from ssp_encode._version import VERSION
from ssp_encode.choices import ASSOCIATIONS, ASSOREP_METHODS, CLASSIFIERS, METHODS
from ssp_encode.errors import DataError, UsageError, check_choice, check_seed, whole_number
from ssp_encode.metrics.linear import class_squares, explained
from ssp_encode.report.result import with_notes
from ssp_encode.tables.fold import Fold, FoldScores
from ssp_encode.tables.hypotheses import paired_verdict
from ssp_encode.tables.representations import check_columns, make_method, stratified
from ssp_encode.tables.result import MEASURES, Comparison, Outcome
from ssp_encode.tables.table import Table, checked, class_numbers

_FEWEST_ROWS = 8


@with_notes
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

    Scaling, the representation and its settings are all fitted inside the training fold.

    Parameters
    ----------
    tables
        Tables with different names.
    methods
        Of ``"original"``, ``"assorep"``, ``"assorep-wide"``, ``"powers"``, ``"af"``, ``"af+x"``,
        ``"cram-d"``, ``"cram-c"``, ``"fs-mi"`` and ``"fs-lr"``. The first is the baseline of wins and losses.
    classifiers
        Of ``"lr"``, ``"svm"``, ``"knn"``, ``"rf"``, ``"perceptron"`` and ``"gnb"``.
    association
        AssoRep's measure: a method of ``association_matrix``, or ``"dcor-u"`` for the bias-corrected one.
    folds
        The number of stratified folds. A class with fewer rows lowers it.
    keep_folds
        Keep the number of folds even so, as the paper does.
    seed
        Seeds the folds and the classifiers.
    jobs
        The number of processes; by default one per core.
    cache
        A folder for finished folds, from which an interrupted run resumes.

    Returns
    -------
    Result
        Each table's scores, each method's means, and a Friedman test for each classifier.

    Raises
    ------
    UsageError
        If a method, a classifier or the association is unknown.
    DataError
        If a table has too few rows, only one class, or a value that is not finite.

    References
    ----------
    Liang, Qian, Guo and Zheng (2025), *A data representation method using distance correlation*. The tests
    follow Demšar (2006).

    Examples
    --------
    >>> import ssp_encode
    >>> from sklearn.datasets import load_iris
    >>> iris = ssp_encode.Table("iris", *load_iris(return_X_y=True))
    >>> ssp_encode.compare([iris], folds=3, jobs=1).to_frame().method.tolist()
    ['original', 'assorep']
    """
    tables = [checked(table) for table in listed(tables)]
    methods = list(dict.fromkeys(listed(methods)))
    classifiers = list(dict.fromkeys(listed(classifiers)))
    folds = whole_number("the number of folds", folds, least=2)
    seed = check_seed(seed)
    _check(tables, methods, classifiers, association)

    planned: dict[tuple[str, str, str], list[Fold]] = {}
    for table in tables:
        features = table.features
        classes = class_numbers(table)
        splits = stratified(classes, _fold_count(table, classes, folds, keep_folds), seed)
        content = hashlib.sha256(features.tobytes() + classes.tobytes()).hexdigest()
        for method, classifier in product(methods, classifiers):
            # Only AssoRep depends on the association, so the other methods' folds serve under any.
            choices = (method, association if method in ASSOREP_METHODS else "dcor", classifier, seed)
            keys = [digest(VERSION, content, choices, len(splits), fold) for fold in range(len(splits))]
            planned[table.name, method, classifier] = [
                Fold(key, features, classes, training, test, *choices)
                for key, (training, test) in zip(keys, splits, strict=True)
            ]
    scores = _run(
        {fold.key: fold for its_folds in planned.values() for fold in its_folds},
        Cache(cache, "folds", records_codec(FoldScores)),
        jobs,
    )

    outcomes = {names: _outcome(names[0], its_folds, scores) for names, its_folds in planned.items()}
    for (table_name, method, classifier), outcome in outcomes.items():
        if method != methods[0]:
            baseline = outcomes[table_name, methods[0], classifier]
            verdict = paired_verdict(outcome.measures["accuracy"], baseline.measures["accuracy"])
            outcomes[table_name, method, classifier] = replace(outcome, verdict=verdict)
    return Comparison(list(outcomes.values()), association, seed)


def _check(tables: Sequence[Table], methods: list[str], classifiers: list[str], association: str) -> None:
    for method in methods:
        check_choice("method", method, METHODS)
    for classifier in classifiers:
        check_choice("classifier", classifier, CLASSIFIERS)
    check_choice("association", association, ASSOCIATIONS)
    if not (tables and methods and classifiers):
        raise UsageError("compare needs a table, a method and a classifier")
    names = Counter(table.name for table in tables)
    if repeated := [name for name, count in names.items() if count > 1]:
        raise DataError(f"several tables are called {some(repeated)}; rename one")
    for table, method in product(tables, methods):
        try:
            check_columns(make_method(method, association, seed=0), table.features.shape[1])
        except DataError as error:
            raise DataError(f"{table.name}, {method}: {error.message}") from None


def _fold_count(table: Table, classes: Array, folds: int, keep: bool) -> int:
    if len(classes) < _FEWEST_ROWS:
        raise DataError(f"{table.name}: {counted(len(classes), 'row')} are too few to cross-validate")
    sizes = np.bincount(classes)
    most = sizes.max() if keep else max(sizes.min(), 2)
    if most >= folds:
        return folds
    smallest = table.labels[np.argmax(classes == sizes.argmin())]
    note(
        f"{table.name}: class {smallest!s} has {counted(sizes.min(), 'row')}, "
        f"so {most} folds are used, not {folds}"
    )
    return int(most)


def _run(folds: Mapping[str, Fold], cache: Cache[FoldScores], jobs: int | None) -> dict[str, FoldScores]:
    """Run the folds that the cache lacks."""
    finished, todo = cache.resume(folds, "folds")
    processes = Parallel(
        min(thread_count(jobs), max(len(todo), 1)), return_as="generator_unordered", batch_size=1
    )
    with progress("Cross-validating", len(todo)) as advance:
        for key, scores in processes(delayed(folds[key].run)() for key in todo):
            cache.put(key, scores)
            finished[key] = scores
            advance(1)
    return finished


def _outcome(table: str, folds: Sequence[Fold], finished: Mapping[str, FoldScores]) -> Outcome:
    scores = [finished[fold.key] for fold in folds]
    measures = {name: np.array([fold.measures[name] for fold in scores]) for name in MEASURES}
    residual = np.sum([fold.residual for fold in scores], axis=0)
    heldout = explained(residual, class_squares(np.bincount(folds[0].classes)))[-1]
    return Outcome(table, folds[0].method, folds[0].classifier, measures, float(heldout))
