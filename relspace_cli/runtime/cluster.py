"""Tasks on the workers of a Dask scheduler."""

import logging
import os
import pickle
import threading
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from typing import Any

import distributed
from threadpoolctl import threadpool_limits

from relspace_cli.errors import UserError, quote
from relspace_cli.runtime.console import note

FEWEST_QUEUED = 8  # tasks handed out at once, so that a worker who joins late finds some
SECONDS_BETWEEN_LOOKS = 0.5  # at signals and at the number of workers, while no task ends

_unpacked: dict[str, Any] = {}  # on a worker: the data that its latest tasks share


class Cluster:
    def __init__(self, address: str) -> None:
        for name in ("distributed", "distributed.client"):  # they log faults with tracebacks
            logging.getLogger(name).handlers = [logging.NullHandler()]
        try:
            self._client = distributed.Client(address, set_as_default=False)
        except (OSError, ValueError):
            raise UserError(
                f"no Dask scheduler answers at {quote(address)}. Write it as tcp://HOST:PORT.",
                "--scheduler",
            ) from None
        if not self._threads():
            note("The cluster has no workers yet. Tasks will wait for them.")
        self._shared: Any = None
        self._shipped: Any = None

    def results(
        self,
        function: Callable[[Any, Any], Any],
        shared: Any,
        items: Sequence[Any],
        stop: Callable[[], bool],
        signalled: Callable[[], bool],
    ) -> Generator[Any, None, None]:
        """Results in the items' order. No task is handed out once `stop()` is true.

        Those handed out are then waited for, unless there was a signal or there is no worker.
        """
        shipped, threads = self._ship(shared), self._threads()
        sent: deque[distributed.Future] = deque()  # Dask cancels a task when its future is dropped
        some_ended, position = threading.Event(), 0
        while sent or (position < len(items) and not stop()):
            some_ended.clear()
            room = max(FEWEST_QUEUED, 2 * threads) - sum(not future.done() for future in sent)
            while room > 0 and position < len(items) and not stop():
                task = partial(_run, function, items[position], str(shipped.key))
                with self._faults():
                    sent.append(self._client.submit(task, shipped, pure=False))
                sent[-1].add_done_callback(lambda _: some_ended.set())
                room, position = room - 1, position + 1
            due = []
            while sent and sent[0].done():
                due.append(sent.popleft())
            if due:
                with self._faults():
                    results = self._client.gather(due)  # in one message
                yield from results
            elif signalled():
                return
            elif not some_ended.wait(SECONDS_BETWEEN_LOOKS):
                threads = self._threads()
                if stop() and not threads:
                    return

    def close(self) -> None:
        self._client.close()

    def _ship(self, shared: Any) -> distributed.Future:
        """The data is the result of a task, and not scattered, so that the scheduler can make it
        again when the workers that held it are gone."""
        if self._shipped is None or shared is not self._shared:
            with (
                self._faults(),
                warnings.catch_warnings(action="ignore"),
            ):  # it advises scattering
                self._shipped = self._client.submit(bytes, pickle.dumps(shared), pure=False)
            self._shared = shared
        return self._shipped

    def _threads(self) -> int:
        with self._faults():
            return sum(self._client.nthreads().values())

    @contextmanager
    def _faults(self) -> Iterator[None]:
        """Tell the cluster's faults from those of a task, which are raised as they are."""
        try:
            yield
        except distributed.KilledWorker:
            raise UserError(
                "a task's workers keep dying. Give them more memory, then add --resume.",
                "--scheduler",
            ) from None
        except Exception as error:
            if self._client.status == "running" and not isinstance(error, OSError | CancelledError):
                raise
            raise UserError(
                "the scheduler was lost. Start it again, and add --resume to the same command.",
                "--scheduler",
            ) from None


def _run(function: Callable[[Any, Any], Any], item: Any, key: str, shipped: bytes) -> Any:
    shared = _unpacked.get(key)
    if shared is None:
        _unpacked.clear()
        shared = pickle.loads(shipped)
        # As in a local run, or BLAS would sum in another order and change the last digits. The
        # variables are for a library that a task has yet to load.
        os.environ.update(OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1", OMP_NUM_THREADS="1")
        threadpool_limits(1)
        _unpacked[key] = shared
    return function(shared, item)
