"""The test sets of a benchmark."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.selection import labelled, marked, without
from ssp_encode.errors import DataError, UsageError
from ssp_encode.io.load import Data, as_dataset
from ssp_encode.preparation.held_out import with_rule_of


def named_test_sets(
    tests: Mapping[str, Data] | None, training: Dataset | None, states: int
) -> dict[str, Dataset]:
    """Return the labelled chains of each, under the training's 8→3 rule unless it has one of its own."""
    if not tests:
        if training is None or not marked(training, "test").any():
            raise UsageError(
                "there is no test set; give --test NAME=DATA, or data that marks its test chains"
            )
        tests = {"test": training}
    if not isinstance(tests, Mapping):
        raise UsageError("the test sets need names; give a mapping such as {'CB513': data}")
    truths = {}
    for name, given in tests.items():
        with about_test_set(name):
            test = as_dataset(given)
            if marked(test, "test").any():
                test = without(test, ~marked(test, "test"), f"of {name} that are not marked as test")
            if training is not None:
                test = with_rule_of(training.target(states), test, name)
            truths[name] = labelled(test, test.target(states))
    first, *others = (test.target(states) for test in truths.values())
    if not all(map(first.has_kind_of, others)):
        raise UsageError("the test sets have targets of different kinds")
    return truths


@contextmanager
def about_test_set(test: str) -> Iterator[None]:
    """Name the test set in an error about its data."""
    try:
        yield
    except DataError as error:
        raise DataError(f"the test set {test}: {error}") from None
