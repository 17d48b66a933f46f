"""Tasks on this machine's cores, through joblib.

Results come in the items' order. No task starts once `stop()` is true, and none is still running
when the results end or are closed.
"""

import itertools
import multiprocessing
import queue
import signal
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import BrokenExecutor
from typing import Any, TypeVar

import joblib

from relspace_cli.errors import UserError
from relspace_cli.runtime.console import hide_python_warnings
from relspace_cli.runtime.forks import Forks, inherited

Item = TypeVar("Item")
Result = TypeVar("Result")


class WorkerLost(UserError):
    """A forked worker ended without its result."""


def on_threads(
    task: Callable[[Item], Result], items: Sequence[Item], stop: Callable[[], bool], jobs: int
) -> Generator[Result, None, None]:
    """Each thread takes the next item as soon as it is free.

    A joblib task for each item would cost some 50 microseconds more. Results come through a
    queue, since joblib looks for one only every 10 ms, which idles the cores after a short stage.
    """
    if jobs <= 1:
        for item in itertools.takewhile(lambda _: not stop(), items):
            yield task(item)
        return
    waiting = enumerate(items)
    taking, ended = threading.Lock(), threading.Event()
    finished: queue.SimpleQueue[tuple[int, Result] | None] = queue.SimpleQueue()
    errors: dict[int, BaseException] = {}

    def take() -> tuple[int, Item] | None:
        with taking:
            return None if ended.is_set() or stop() else next(waiting, None)

    def work() -> None:
        position = -1
        try:
            for position, item in iter(take, None):
                finished.put((position, task(item)))
        except BaseException as error:
            errors[position] = error
        ended.set()
        finished.put(None)

    parallel = joblib.Parallel(jobs, backend="threading", return_as="generator", batch_size=1)
    threads = parallel(joblib.delayed(work)() for _ in range(jobs))
    threading.Thread(target=list, args=[threads]).start()  # it waits for joblib in our place
    # Each thread's results end with a None.
    arriving = itertools.chain(*(iter(finished.get, None) for _ in range(jobs)))
    early: dict[int, Result] = {}
    due = 0
    try:
        for position, result in arriving:
            early[position] = result
            while due in early:
                yield early.pop(due)
                due += 1
    finally:
        ended.set()
        for _ in arriving:
            pass
    if errors:
        raise errors[min(errors)]  # the one that a single thread would have met


def on_processes(
    task: Callable[[Item], Result], items: Sequence[Item], stop: Callable[[], bool], jobs: int
) -> Generator[Result, None, None]:
    """For tasks that hold the GIL. Each is sent with its data, so it should take 10 ms or more."""
    return _through_joblib(task, items, stop, jobs, backend="loky", initializer=_prepare)


def on_forks(
    task: Callable[[Item], Result],
    items: Sequence[Item],
    stop: Callable[[], bool],
    jobs: int,
    meanwhile: Callable[[], None],
) -> Generator[Result, None, None]:
    """For tasks that hold the GIL. This process first keeps one core, and calls `meanwhile`."""
    cores = multiprocessing.get_context("fork").Semaphore(jobs - 1)

    def on_a_core(position: int) -> Result:
        with cores:
            return task(items[position])

    def own_work() -> None:
        try:
            meanwhile()
        finally:
            cores.release()

    positions, backend = range(len(items)), Forks(on_a_core)
    try:
        yield from _through_joblib(inherited, positions, stop, jobs, own_work, backend=backend)
    except BrokenExecutor:
        if not stop():  # or a batch system sent its SIGTERM to the workers too
            raise WorkerLost(
                "a worker was killed, perhaps for lack of memory. Lower --jobs, and add --resume."
            ) from None


def _through_joblib(
    task: Callable[[Item], Result],
    items: Sequence[Item],
    stop: Callable[[], bool],
    jobs: int,
    meanwhile: Callable[[], None] = lambda: None,
    **options: Any,
) -> Generator[Result, None, None]:
    ended = threading.Event()
    wanted = itertools.takewhile(lambda _: not (ended.is_set() or stop()), items)
    parallel = joblib.Parallel(jobs, return_as="generator", batch_size=1, **options)
    results = parallel(map(joblib.delayed(task), wanted))
    try:
        meanwhile()
        for result in results:  # noqa: UP028, since `yield from` would close them
            yield result
    finally:
        ended.set()
        for _ in results:  # joblib would kill its workers, and warn, if some were left unread
            pass


def _prepare() -> None:
    """Ctrl-C reaches the whole process group, and the running tasks should finish."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    hide_python_warnings()
