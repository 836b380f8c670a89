"""Why AssoRep scores lower here than in its paper: other ways to choose its settings, on the same folds.

Every candidate is scored on each test fold, and on inner folds of the training rows. An honest search picks
by the inner folds. An oracle picks by the test folds, so its figure is no estimate of accuracy.
The study takes hours, and an interrupted run resumes. With --quick it runs on scikit-learn's own tables.
"""

import argparse
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from common import print_table, show_progress
from joblib import Parallel, delayed
from reproduce_assorep import SEED, Study
from threadpoolctl import threadpool_limits

from ssp_encode import Table
from ssp_encode._util.arrays import Array
from ssp_encode._util.cache import JSON, Cache, digest, user_cache
from ssp_encode._util.messages import progress
from ssp_encode.association import association_matrix
from ssp_encode.association.expansion import powers, standardisation
from ssp_encode.tables.classifiers import classify, classify_quickly
from ssp_encode.tables.representations import inner_splits, stratified
from ssp_encode.tables.table import class_numbers
from ssp_encode.tables.wide_assorep import COMPONENTS, MOST_POWERS, ORDERS, SEARCHED_ORDER, each_order

FOLDS = 10
HIGHEST_ORDER = 10  # as in the paper's timings; only an oracle goes so far
ALL = 1000  # components for each column


class Candidate(NamedTuple):
    order: int  # 0 is the original columns
    components: float = ALL  # for each column of the table
    is_half_whitened: bool = False
    has_associations: bool = True


ORIGINAL = Candidate(0)
DEFAULT = [Candidate(order, components) for order in ORDERS for components in (1, 2, ALL)]
WIDEST = [
    Candidate(order, components) for order in range(1, HIGHEST_ORDER + 1) for components in (*COMPONENTS, ALL)
]
WIDER = [candidate for candidate in WIDEST if candidate.order <= SEARCHED_ORDER]
HALF_WHITENED = [Candidate(order, is_half_whitened=True) for order in ORDERS]
WITHOUT_ASSOCIATIONS = [candidate._replace(has_associations=False) for candidate in HALF_WHITENED]
EVERY = [ORIGINAL, *WIDEST, *HALF_WHITENED, *WITHOUT_ASSOCIATIONS]
SEARCHES = {
    "the original columns alone": [ORIGINAL],
    "the default search": DEFAULT,
    "with the original columns": [ORIGINAL, *DEFAULT],
    "a wider search": WIDER,
    "with half whitening": [*DEFAULT, *HALF_WHITENED],
    "all three, which is assorep-wide": [ORIGINAL, *WIDER, *HALF_WHITENED],
    "half whitening alone": HALF_WHITENED,
    "half whitening alone, without associations": WITHOUT_ASSOCIATIONS,
}
ORACLES = {"oracle, among the default settings": DEFAULT, f"oracle, up to order {HIGHEST_ORDER}": WIDEST}


def represented(
    training: Array, test: Array, associations: Array, highest: int
) -> Iterator[tuple[Candidate, Array, Array]]:
    """Yield each candidate up to an order with its training and test rows."""
    columns = training.shape[1]
    scaling = standardisation(training)
    seen, unseen = (powers(rows, *scaling, highest) for rows in (training, test))
    for order, whitening, white_seen, white_unseen in each_order(seen, unseen, associations, columns):
        for candidate in WIDEST:
            if candidate.order == order:
                count = max(round(candidate.components * columns), 1)
                yield candidate, white_seen[:, :count], white_unseen[:, :count]
        if order in ORDERS:
            scales = whitening.half_scales(columns)
            yield Candidate(order, is_half_whitened=True), white_seen * scales, white_unseen * scales

    width = columns * ORDERS[-1]
    unmixed = each_order(seen[:, :width], unseen[:, :width], np.eye(width), columns)
    for candidate, white in zip(WITHOUT_ASSOCIATIONS, unmixed, strict=True):
        scales = white.whitening.half_scales(columns)
        yield candidate, white.train * scales, white.test * scales


def correct_rows(
    table: Array, classes: Array, split: tuple[Array, Array], associations: Array, highest: int
) -> Counter[Candidate]:
    """Count the test rows that each candidate gets right."""
    training, test = split

    def count(classifier: Callable[..., Array], seen: Array, unseen: Array) -> int:
        return int((classifier("lr", SEED, seen, classes[training], unseen) == classes[test]).sum())

    correct = Counter({ORIGINAL: count(classify, table[training], table[test])})
    known: dict[Candidate, int] = {}  # several candidates may come to the same columns
    for candidate, seen, unseen in represented(table[training], table[test], associations, highest):
        same = candidate._replace(components=seen.shape[1])
        if same not in known:
            known[same] = count(classify_quickly, seen, unseen)
        correct[candidate] = known[same]
    return correct


def fold_scores(features: Array, classes: Array, split: tuple[Array, Array]) -> list[list[float]]:
    """Return the inner folds' correct rows and the test fold's accuracy, for EVERY candidate.

    The associations need no classes, so the inner folds share those of the whole training fold.
    """
    training, test = split
    highest = int(np.clip(MOST_POWERS // features.shape[1], ORDERS[-1], HIGHEST_ORDER))
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of convergence and absent classes
        scaling = standardisation(features[training])
        table = powers(features, *scaling, 1)
        associations = association_matrix(powers(features[training], *scaling, highest), threads=1)
        inner: Counter[Candidate] = Counter()
        for rows in inner_splits(classes[training], SEED):
            inner_split = (training[rows[0]], training[rows[1]])
            inner += correct_rows(table, classes, inner_split, associations, min(highest, SEARCHED_ORDER))
        outer = correct_rows(table, classes, split, associations, highest)
    return [[inner[one] for one in EVERY], [outer[one] / len(test) for one in EVERY]]


def all_scores(tables: Sequence[Table], jobs: int) -> list[Array]:
    """Return (folds, inner and test, candidates) for each table. A tiny table has fewer folds."""
    cache = Cache(user_cache(), "assorep gap", JSON)
    tasks = {}
    keys = []
    for table in tables:
        classes = class_numbers(table)
        splits = stratified(classes, min(FOLDS, int(np.bincount(classes).max())), SEED)
        keys.append([digest(table.name, fold, EVERY) for fold in range(len(splits))])
        for key, split in zip(keys[-1], splits, strict=True):
            tasks[key] = delayed(fold_scores)(table.features, classes, split)
    _, todo = cache.resume(tasks, "folds")
    results = Parallel(jobs, return_as="generator", batch_size=1)(tasks[key] for key in todo)
    with progress("Cross-validating", len(todo)) as advance:
        for key, scores in zip(todo, results, strict=True):
            cache.put(key, scores)
            advance(1)
    return [np.array([cache.get(key) for key in own]) for own in keys]


def accuracies(scores: Sequence[Array], candidates: Sequence[Candidate], *, is_oracle: bool = False) -> Array:
    """Return each table's accuracy. On a tie the earlier candidate is chosen, which is the simpler one."""
    found = []
    for table in scores:
        inner, test = table[..., [EVERY.index(one) for one in candidates]].swapaxes(0, 1)
        chosen = test.mean(axis=0).argmax() if is_oracle else inner.argmax(axis=1)
        found.append(test[np.arange(len(test)), chosen].mean())
    return np.array(found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    show_progress()
    study = Study(options.quick, None)
    paper = study.paper("tables")
    scores = all_scores(study.tables(None if paper is None else paper[paper.available]), options.jobs)
    found = {name: accuracies(scores, candidates) for name, candidates in SEARCHES.items()}
    found |= {name: accuracies(scores, candidates, is_oracle=True) for name, candidates in ORACLES.items()}
    rows = []
    for name, accuracy in found.items():
        gain = (accuracy - accuracies(scores, [ORIGINAL])).round(3)
        change = accuracy - accuracies(scores, DEFAULT)
        error = change.std(ddof=1) / np.sqrt(len(change))
        rows.append([name, accuracy.mean(), (gain > 0).sum(), (gain < 0).sum(), change.mean(), error])
    header = ["choice", "accuracy", "higher", "lower", "against the default", "standard error"]
    print_table(f"Means over {len(scores)} tables", header, rows, digits=4)


if __name__ == "__main__":
    main()
