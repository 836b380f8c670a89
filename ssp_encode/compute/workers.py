"""Where tasks run: on local threads, or on a Dask cluster. A task is a function without arguments."""

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from typing import Any, Protocol

from ssp_encode._util.threads import thread_count, thread_map
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.errors import require_extra

Task = Callable[[], Any]


class Workers(Protocol):
    """Runs tasks, ``count`` at a time."""

    count: int

    def portable(self, data: Dataset, tracks: Sequence[str]) -> Dataset:
        """Return the chains in a form that a task may carry."""

    def each(self, tasks: Iterable[Task]) -> Iterator[Any]:
        """Yield each task's result, in order."""

    def sums(self, groups: Iterable[Iterable[Task]], done: Callable[[int], None]) -> Iterator[Any]:
        """Yield the sum of each group's results, in order, and report to ``done`` how many tasks ended."""


class Threads:
    """Workers in this process."""

    def __init__(self, threads: int | None) -> None:
        self.count = thread_count(threads)

    def portable(self, data: Dataset, tracks: Sequence[str]) -> Dataset:
        return data

    def each(self, tasks: Iterable[Task]) -> Iterator[Any]:
        return thread_map(operator.call, tasks, self.count, ahead=4)

    def sums(self, groups: Iterable[Iterable[Task]], done: Callable[[int], None]) -> Iterator[Any]:
        """All groups share one queue, so that no thread waits at the end of a group."""

        def run(numbered: tuple[int, Task]) -> tuple[int, Any]:
            group, task = numbered
            return group, task()

        tasks = ((number, task) for number, group in enumerate(groups) for task in group)
        for _, results in groupby(thread_map(run, tasks, self.count, ahead=3), operator.itemgetter(0)):
            total = None
            for _, result in results:
                total = result if total is None else total + result
                done(1)
            yield total


@contextmanager
def open_workers(threads: int | None, scheduler: str | None) -> Iterator[Workers]:
    """Yield the cluster at this address, or without one local threads."""
    if scheduler is None:
        yield Threads(threads)
        return
    require_extra("cluster", "distributed")
    from ssp_encode.compute.cluster import connect

    with connect(scheduler) as cluster:
        yield cluster
