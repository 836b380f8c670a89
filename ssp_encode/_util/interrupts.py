"""Putting off Ctrl-C while a library that cannot take it calls back into Python."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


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
