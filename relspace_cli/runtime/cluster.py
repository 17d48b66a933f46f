"""Sending joblib's tasks to a Dask scheduler."""

import pickle
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import distributed
import joblib
from joblib._dask import DaskDistributedBackend

from relspace_cli.errors import UserError, quote
from relspace_cli.runtime.console import note

CONNECT_SECONDS = 30
FEWEST_QUEUED = 8  # tasks handed out at once, so that a worker who joins late finds some

_unpacked: dict[str, Any] = {}  # on a worker: the data that its latest tasks share


class _PatientBackend(DaskDistributedBackend):
    """joblib's backend gives up on queued workers after 10 s, works locally if there is only
    one, and waits for ever on a task that the scheduler has abandoned."""

    def effective_n_jobs(self, n_jobs: int) -> int:
        return max(FEWEST_QUEUED, sum(self.client.nthreads().values()))

    def submit(self, func: Any, callback: Any = None) -> Any:
        future = super().submit(func, callback)
        future.add_done_callback(lambda done: done.exception() and callback(done.exception()))
        return future

    def retrieve_result_callback(self, out: Any) -> Any:
        if isinstance(out, BaseException):
            raise UserError(
                f"the cluster lost a task ({type(out).__name__}). Mend it, then add --resume.",
                "--scheduler",
            )
        return super().retrieve_result_callback(out)


class Cluster:
    def __init__(self, address: str) -> None:
        try:
            self._client = distributed.Client(
                address, timeout=CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError):
            raise UserError(
                f"no Dask scheduler answers at {quote(address)}. Write it as tcp://HOST:PORT.",
                "--scheduler",
            ) from None
        if not self._client.nthreads():
            note("The cluster has no workers yet. Tasks will wait for them.")
        self._shared: Any = None
        self._shipped: Any = None

    def backend(self) -> joblib.ParallelBackendBase:
        return _PatientBackend(client=self._client)

    def tasks(self, function: Callable[[Any, Any], Any], shared: Any) -> Callable[[Any], Any]:
        """Turns an item into a joblib task that refers to the data, which a worker fetches once.

        The data is the result of a task, and not scattered, so that the scheduler can make it
        again when the workers that held it are gone.
        """
        if self._shipped is None or shared is not self._shared:
            with warnings.catch_warnings(action="ignore"):  # Dask advises scattering
                self._shipped = self._client.submit(bytes, pickle.dumps(shared), pure=False)
            self._shared = shared
        shipped = self._shipped
        return lambda item: joblib.delayed(partial(_run, function, item, shipped.key))(shipped)

    def close(self) -> None:
        self._client.close()


def _run(function: Callable[[Any, Any], Any], item: Any, key: str, shipped: bytes) -> Any:
    shared = _unpacked.get(key)
    if shared is None:
        _unpacked.clear()
        shared = _unpacked[key] = pickle.loads(shipped)
    return function(shared, item)
