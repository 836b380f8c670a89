"""Workers on a Dask cluster. They read their own chunks of a store, and results merge in a tree."""

import operator
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Any

import dask
import distributed

from ssp_encode._version import VERSION
from ssp_encode.dataset.columns import FileColumn, SharedFile
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.history import Facts
from ssp_encode.errors import DataError, ProgramError, SspEncodeError

_CONNECT_SECONDS = 4
_SECONDS_WITHOUT_WORKERS = 60
_BRANCHES = 4


def _total(*parts: Any) -> Any:
    return reduce(operator.add, parts)


def _fault(version: str, store: SharedFile | None) -> str | None:
    """Say why the worker that runs this cannot do the job."""
    if version != VERSION:
        return f"has ssp_encode {VERSION}, and this machine has {version}"
    try:
        if store is not None:
            store.check()
    except DataError as error:
        return f"cannot see the store ({error}); put it where every machine has it under one path"
    return None


class Cluster:
    """The `Workers` of one Dask scheduler."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self._checked_stores: set[Path] = set()
        self.count: int = sum(client.nthreads().values())
        self._check(None)

    def portable(self, data: Dataset, tracks: Sequence[str]) -> Dataset:
        data = replace(
            data,
            tracks={name: data.tracks[name] for name in tracks},
            facts=Facts(),
            skipped=(),
            ignored=(),
            files=(),
        )
        columns = [*data.columns.values(), *(track.values for track in data.tracks.values())]
        stored = [
            column.shared_file for column in columns if isinstance(column, FileColumn) and column.shared_file
        ]
        if len(stored) < len(columns):
            return data.loaded(tracks)
        if stored[0].path not in self._checked_stores:
            self._check(stored[0])
            self._checked_stores.add(stored[0].path)
        return data

    def each(self, tasks: Iterable[Callable[[], Any]]) -> Iterator[Any]:
        waiting: deque[Any] = deque()
        for task in tasks:
            waiting.append(self._client.submit(task, pure=False))
            if len(waiting) > 4 * self.count:
                yield self._result(waiting.popleft())
        while waiting:
            yield self._result(waiting.popleft())

    def sums(
        self, groups: Iterable[Iterable[Callable[[], Any]]], done: Callable[[int], None]
    ) -> Iterator[Any]:
        for group in groups:
            # Only the root is held, so a worker frees each result once it is merged; the scheduler keeps the
            # recipes, and redoes what a lost worker held.
            level = [dask.delayed(task, name="ssp_encode", pure=False)() for task in group]
            count = len(level)
            while len(level) > 1:
                siblings = [level[first : first + _BRANCHES] for first in range(0, len(level), _BRANCHES)]
                level = [dask.delayed(_total)(*parts) for parts in siblings]
            total = self._result(self._client.compute(level[0]))
            done(count)
            yield total

    def _check(self, store: SharedFile | None) -> None:
        for worker, fault in self._client.run(_fault, VERSION, store).items():
            if fault:
                raise ProgramError(f"the Dask worker {worker} {fault}")

    def _result(self, future: Any) -> Any:
        """Wait for a task, but not for ever once all workers are gone."""
        last_worker_seen = time.monotonic()
        while not future.done():
            try:
                return future.result(timeout=1)
            except TimeoutError:
                if self._client.nthreads():
                    last_worker_seen = time.monotonic()
                elif time.monotonic() - last_worker_seen > _SECONDS_WITHOUT_WORKERS:
                    raise ProgramError(
                        f"the Dask cluster has had no worker for {_SECONDS_WITHOUT_WORKERS} s"
                    ) from None
        return future.result()


@contextmanager
def connect(address: str) -> Iterator[Cluster]:
    """Yield a cluster that is reachable and has workers."""
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ProgramError(
            f"no Dask scheduler answers at {address} ({error}); start one with `dask scheduler`"
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except TimeoutError:
            raise ProgramError(
                f"the Dask scheduler has no workers; start some with `dask worker {address}`"
            ) from None
        try:
            yield Cluster(client)
        except SspEncodeError:
            raise
        except ImportError as error:
            raise ProgramError(
                f"the Dask cluster lacks a package ({error}); install ssp_encode on every machine"
            ) from None
        except (OSError, distributed.KilledWorker, distributed.CancelledError) as error:
            raise ProgramError(f"the Dask cluster has failed: {type(error).__name__}: {error}") from None
