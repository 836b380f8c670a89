"""Work on local threads, and putting off Ctrl-C where a library cannot take it."""

import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import copy_context
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar, cast

from ssp_encode.errors import whole_number

Arguments = ParamSpec("Arguments")
Item = TypeVar("Item")
Output = TypeVar("Output")


_THREAD_NAME = "ssp_encode"
_WAKING_SECONDS = 0.2
_limits: list[int] = []  # set by `limited_to`; the last one holds


def thread_count(threads: int | None) -> int:
    """Return ``threads``, or else the limit in force, or else the cores that this process may use."""
    if threads is not None:
        return whole_number("the number of threads", threads, least=1)
    if _limits:
        return _limits[-1]
    from joblib import cpu_count  # it loads NumPy, which --help must not

    return int(cpu_count())


@contextmanager
def limited_to(threads: int | None) -> Iterator[None]:
    """Make this the number of cores for all work in the process, BLAS included. None changes nothing."""
    if threads is None:
        yield
        return
    _limits.append(thread_count(threads))
    try:
        with blas_threads(_limits[-1]):
            yield
    finally:
        _limits.pop()


def heeding_threads(study: Callable[Arguments, Output]) -> Callable[Arguments, Output]:
    """Make a study's keyword ``threads`` the limit for all of its work, as ``-j`` is for a command."""

    @wraps(study)
    def run(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Output:
        with limited_to(cast(int | None, keywords.get("threads"))):
            return study(*arguments, **keywords)

    return run


@cache
def _libraries() -> Any:
    import numpy  # noqa: F401  (its BLAS must be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def blas_threads(threads: int) -> Any:
    """Return a context in which BLAS uses this many threads."""
    return _libraries().limit(limits=threads, user_api="blas")


def threads_at_work() -> bool:
    """Tell whether `thread_map` has left a thread running, as it does when it is interrupted."""
    return any(thread.name.startswith(_THREAD_NAME) for thread in threading.enumerate())


def thread_map(
    function: Callable[[Item], Output], items: Iterable[Item], threads: int | None, *, ahead: int = 2
) -> Iterator[Output]:
    """Map in order, with at most ``ahead`` items per thread in flight, so that memory stays bounded."""
    count = thread_count(threads)
    with blas_threads(1):
        if count == 1:
            yield from map(function, items)
            return
        pool = ThreadPoolExecutor(count, _THREAD_NAME)
        waiting: deque[Future[Output]] = deque()
        try:
            for item in items:
                waiting.append(pool.submit(copy_context().run, function, item))
                if len(waiting) >= ahead * count:
                    yield _result(waiting.popleft())
            while waiting:
                yield _result(waiting.popleft())
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


def _result(future: Future[Output]) -> Output:
    """Wait in short spells. A Ctrl-C that the system hands to another thread does not wake this one."""
    while not future.done():
        wait([future], _WAKING_SECONDS)
    return future.result()


@contextmanager
def interrupts_deferred() -> Iterator[Callable[[], None]]:
    """Yield a function that raises an interrupt which has arrived in the block. The block's end does too."""
    arrived: list[int] = []

    def check() -> None:
        if arrived:
            raise KeyboardInterrupt

    is_main = threading.current_thread() is threading.main_thread()
    usual = signal.default_int_handler
    numbers = [
        number for number in (signal.SIGINT, signal.SIGTERM) if is_main and signal.getsignal(number) is usual
    ]
    for number in numbers:
        signal.signal(number, lambda number, frame: arrived.append(number))
    try:
        yield check
    finally:
        for number in numbers:
            signal.signal(number, usual)
    check()
