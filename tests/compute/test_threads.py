import signal
import threading
import time

import pytest
from helpers import EXAMPLES

import ssp_encode
from ssp_encode._util.threads import thread_count, thread_map


def test_ctrl_c_that_reaches_a_worker_thread_stops_the_waiting_one():
    """The system may hand a signal to any thread, and Python acts on it only in the main one."""
    released = threading.Event()
    gave_up = threading.Event()

    def work(_):
        time.sleep(0.1)  # by then the main thread waits
        signal.pthread_kill(threading.get_ident(), signal.SIGINT)
        if not released.wait(20):
            gave_up.set()

    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            list(thread_map(work, [1], threads=2))
    finally:
        released.set()
        signal.signal(signal.SIGINT, usual)
    assert not gave_up.is_set()


@pytest.mark.parametrize("study", [ssp_encode.rank, ssp_encode.search, ssp_encode.validate])
def test_a_studys_threads_hold_for_all_its_work(study, monkeypatch):
    class Seen(Exception):
        pass

    def search(*arguments):
        raise Seen(thread_count(None))

    monkeypatch.setattr("ssp_encode.preparation.homology.searched_groups", search)
    with pytest.raises(Seen, match="37"):
        study(EXAMPLES, "psoh", [1], threads=37)
