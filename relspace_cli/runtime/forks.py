"""A joblib backend whose workers are forked from this process for one stage of the work.

They start in some 10 ms, with every import and table already in memory, where joblib's own
workers take a second or two and a copy of the data. joblib's `multiprocessing` backend forks too,
but it gives no result before the last, and waits for ever on a worker that was killed.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from typing import Any

import joblib

_task: Callable[[int], Any]  # set in a worker


class Forks(joblib.ParallelBackendBase):
    """Its workers inherit `task`, which `inherited` calls. Only numbers and results are sent."""

    supports_retrieve_callback = True

    def __init__(self, task: Callable[[int], Any]) -> None:
        super().__init__()
        self._task = task

    def effective_n_jobs(self, n_jobs: int) -> int:
        return n_jobs

    def configure(self, n_jobs: int = 1, parallel: Any = None, **_options: Any) -> int:
        context = multiprocessing.get_context("fork")
        self._pool = ProcessPoolExecutor(n_jobs, context, _prepare, (self._task,))
        return n_jobs

    def submit(self, func: Callable[[], Any], callback: Any = None) -> Future:
        future = self._pool.submit(func)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, out: Future) -> Any:
        return out.result()

    def terminate(self) -> None:
        self._pool.shutdown(cancel_futures=True)


def inherited(position: int) -> Any:
    return _task(position)


def _prepare(task: Callable[[int], Any]) -> None:
    global _task
    _task = task
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C lets the running tasks finish
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # the pool ends its workers with this
    sys.stdout = sys.stderr = None  # the progress bar's thread may have held their locks
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """Or a worker would outlive `kill -9`, and keep the output folder locked."""
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)
