"""The test sets of a benchmark, and sorting another program's output to them. They may share ids."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ssp_encode._util.messages import counted, note, some
from ssp_encode._util.types import listed
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.names import ChainIndex
from ssp_encode.dataset.record import ReadOptions, Record
from ssp_encode.dataset.selection import in_split, labelled, scored_chains
from ssp_encode.errors import DataError, UsageError
from ssp_encode.evaluation.predictions import Predicted, read_predictions
from ssp_encode.io.load import Data, as_dataset
from ssp_encode.predictors.model import Model
from ssp_encode.preparation.held_out import with_rule, with_rule_of

_PLACEHOLDER = "{test}"


def named_test_sets(
    tests: Mapping[str, Data] | None,
    training: Dataset | None,
    saved: Collection[Model],
    states: int,
    *,
    trains: bool,
) -> dict[str, Dataset]:
    """Return the labelled chains of each, under the predictors' 8→3 rule unless it has one of its own.

    Where nothing ``trains`` on it, the training data only reveals the homologues of the saved models.
    """
    if not tests:
        if training is None or not in_split(training, "test").any():
            raise UsageError(
                "there is no test set; give --test NAME=DATA, or data that marks its test chains"
            )
        tests = {"test": training.select(in_split(training, "test"))}
    if not isinstance(tests, Mapping):
        raise UsageError("the test sets need names; give a mapping such as {'CB513': data}")
    test_sets = {}
    for name, given in tests.items():
        with about_test_set(name):
            test = scored_chains(as_dataset(given), name)
            if training is not None and (trains or not saved):
                test = with_rule_of(training.target(states), test, name)
            else:
                test = with_rule(_shared_rule(saved, test), test, name)
            test_sets[name] = labelled(test, test.target(states))
    first, *others = (test.target(states) for test in test_sets.values())
    if not all(map(first.has_kind_of, others)):
        raise UsageError("the test sets have targets of different kinds")
    return test_sets


def _shared_rule(saved: Iterable[Model], test: Dataset) -> str | None:
    """Return the 8→3 rule of the saved models. One table cannot hold scores under two rules."""
    rules = sorted({model.target.reduction for model in saved if model.target.reduction})
    if len(rules) > 1 and not test.has_own_rule and (test.chains.states == 8).any():
        raise DataError(f"the models have different 8→3 rules ({some(rules)}); pick one with --reduction")
    return rules[0] if len(rules) == 1 else None


@contextmanager
def about_test_set(test: str) -> Iterator[None]:
    """Name the test set in an error about its data."""
    try:
        yield
    except DataError as error:
        raise DataError(f"the test set {test}: {error.message}") from None


def sorted_output(
    name: str, given: Predicted, tests: Mapping[str, Dataset], states: int, reading: ReadOptions
) -> dict[str, list[Record]]:
    """Return a program's records for each test set that it has predicted."""

    def read(source: Predicted, test: Dataset) -> list[Record]:
        return read_predictions(source, test.target(states), reading)

    if isinstance(given, Mapping) and given and set(given) <= set(tests):
        sources = dict(given)
    else:
        given = given if isinstance(given, Mapping) else listed(given)
        sources = {title: paths for title in tests if (paths := _own_paths(given, title))}
    if sources:
        found = {title: read(source, tests[title]) for title, source in sources.items()}
    else:
        found = _by_chain(name, read(given, next(iter(tests.values()))), tests)
    if not found:
        raise DataError(f"no prediction of {name} belongs to a chain of {some(tests)}")
    if lacking := [title for title in tests if title not in found]:
        note(f"{name} has no predictions for {some(lacking)}, so it is not scored there")
    return found


def _own_paths(given: Iterable[Any], title: str) -> list[Path]:
    """Find what is meant for one test set: by the placeholder, or by its name within a folder."""
    found = []
    for item in () if isinstance(given, Mapping) else given:
        if not isinstance(item, str | os.PathLike):
            continue
        path = Path(os.fspath(item).replace(_PLACEHOLDER, title))
        if _PLACEHOLDER in os.fspath(item):
            found += [path] if path.exists() else []
        elif path.is_dir():
            found += [entry for entry in sorted(path.iterdir()) if entry.stem.lower() == title.lower()]
    return found


def _by_chain(name: str, records: Sequence[Record], tests: Mapping[str, Dataset]) -> dict[str, list[Record]]:
    """Give each record to the test sets that have its sequence, or failing that its name."""
    indexes = {title: ChainIndex.with_sequences(test) for title, test in tests.items()}
    found: dict[str, list[Record]] = defaultdict(list)
    orphans = []
    for record in records:
        owners = [title for title, index in indexes.items() if index.with_sequence(record.sequence)]
        named = {
            title: chains[0]
            for title, index in indexes.items()
            if (chains := index.named(record.id, record.stem))
        }
        if not owners and len({tests[title].hashes[chain] or title for title, chain in named.items()}) > 1:
            raise DataError(
                f"{name}: {record.place}: {record.name} is a different chain in {' and '.join(named)}; "
                "give each test set's predictions a folder with its name"
            )
        for title in owners or named:
            found[title].append(record)
        if not (owners or named):
            orphans.append(record.name)
    if found and orphans:
        note(
            f"left out {counted(len(orphans), 'prediction')} of {name} for no test chain: {some(orphans, 3)}"
        )
    return dict(found)
