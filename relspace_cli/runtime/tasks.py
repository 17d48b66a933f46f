"""Spreading self-contained tasks over the cores, or over a cluster."""

import importlib
import math
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from relspace_cli.runtime.checkpoints import Checkpoint
from relspace_cli.runtime.console import progress
from relspace_cli.runtime.workers import WorkerLost, on_forks, on_processes, on_threads

if TYPE_CHECKING:
    from relspace_cli.runtime.cluster import Cluster

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")
State = TypeVar("State")

_ROWS_A_MODEL = 20_000  # setting up a model takes as long as working through these
_ROWS_TO_FORK = 600_000  # about 0.2 s


class Interrupted(Exception):
    """A signal ended the run. `best_so_far` goes into the partial result."""

    def __init__(self, **best_so_far: Any) -> None:
        self.best_so_far = best_so_far


@dataclass
class Runner:
    """Runs `function(shared, item)` for each item, and returns the results in the items' order.

    A task may depend on its two arguments only, so results are the same at any `jobs`, on a
    cluster, and after resuming. Tasks that a task starts run one after another.

    Tasks run on threads, which suits kernels, and a millisecond makes a task large enough. For work
    that holds the GIL, pass `forks=True` if the whole stage takes 0.2 s or more. Where the runner
    may not fork, that too runs on threads, so pass `processes=True` for a stage of many seconds.
    """

    jobs: int = 1
    signal: int = 0  # the number of the signal that asked the run to stop
    cluster: "Cluster | None" = None
    checkpoint: Checkpoint | None = None
    may_fork: bool = False  # only a command on Linux knows that this is safe
    libraries: list[str] = field(default_factory=list)  # to import while forked workers are busy
    _stage: int = field(default=0, init=False)
    _busy: bool = field(default=False, init=False)

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Runner, ()  # in another process it is part of a task

    def map_here(
        self, function: Callable[[Shared, Item], Result], shared: Shared, items: Sequence[Item]
    ) -> list[Result]:
        """On forked workers or else in turn, for work too short for a cluster or a checkpoint.

        It goes on to its end after a signal, even one that has ended the workers.
        """
        if self.may_fork and not self._busy:
            try:
                return Runner(self.jobs, may_fork=True).map(function, shared, items, forks=True)
            except WorkerLost:
                if not self.signal:
                    raise
        return [function(shared, item) for item in items]

    def for_models(self, count: int, rows: int) -> "Runner":
        """This runner, unless so many models of so many rows are done before workers start."""
        return self if count * (rows + _ROWS_A_MODEL) > _ROWS_TO_FORK else Runner()

    def map(
        self,
        function: Callable[[Shared, Item], Result],
        shared: Shared,
        items: Sequence[Item],
        label: str | None = None,
        processes: bool = False,
        forks: bool = False,
    ) -> list[Result]:
        """Every task's result. Raises `Interrupted` after a signal."""
        results = list(self.stream(function, shared, items, label, processes, forks=forks))
        if len(results) < len(items):
            raise Interrupted
        return results

    def stream(
        self,
        function: Callable[[Shared, Item], Result],
        shared: Shared,
        items: Sequence[Item],
        label: str | None = None,
        processes: bool = False,
        until: Callable[[], bool] = lambda: False,
        remember: bool = True,
        forks: bool = False,
    ) -> Iterator[Result]:
        """Results as they come. No task starts after a signal, or once `until()` is true."""

        def stop() -> bool:
            return bool(self.signal) or until()

        if self._busy:
            yield from on_threads(partial(function, shared), items, stop, jobs=1)
            return
        checkpoint = self.checkpoint if remember else None
        self._stage += remember
        earlier = checkpoint.results(self._stage) if checkpoint else []
        self._busy = True
        try:
            with progress(label, len(items)) if label else nullcontext() as report:
                yield from earlier
                rest = items[len(earlier) :]
                results = self._dispatch(function, shared, rest, stop, processes, forks)
                with closing(results):
                    for done, result in enumerate(results, start=len(earlier) + 1):
                        if checkpoint:
                            checkpoint.add(self._stage, result)
                        if report:
                            report(done, "")
                        yield result
        finally:
            self._busy = False

    def evolve(self, state: State, advance: Callable[[State], bool]) -> State:
        """Call `advance`, which changes the state and says if more is to come, until it is done.

        Its own tasks pass `remember=False`: the state is checkpointed in their place.
        """
        if self.signal:
            return state
        checkpoint = None if self._busy else self.checkpoint
        self._stage += not self._busy
        if checkpoint:
            if ended := checkpoint.results(self._stage):
                return ended[0]
            state = checkpoint.state(self._stage) or state
        while not self.signal and advance(state):
            if checkpoint and checkpoint.due():
                checkpoint.keep_state(self._stage, state)
        if checkpoint:
            (checkpoint.keep_state if self.signal else checkpoint.add)(self._stage, state)
        return state

    def _dispatch(
        self,
        function: Callable[[Shared, Item], Result],
        shared: Shared,
        items: Sequence[Item],
        stop: Callable[[], bool],
        processes: bool,
        forks: bool,
    ) -> Generator[Result, None, None]:
        if self.cluster and len(items):
            return self.cluster.results(function, shared, items, stop, lambda: bool(self.signal))
        task, jobs = partial(function, shared), min(self.jobs, len(items))
        if jobs > 1 and self.may_fork and (forks or processes):
            return on_forks(task, items, stop, jobs, self._import_libraries)
        if jobs > 1 and processes:
            return on_processes(task, items, stop, jobs)
        if jobs > 1:  # a library that one thread is importing looks broken to another
            self._import_libraries()
        return on_threads(task, items, stop, jobs)

    def _import_libraries(self) -> None:
        while self.libraries:
            importlib.import_module(self.libraries.pop(0))


class Deadline:
    """A time limit in seconds, counted from now. None never passes."""

    def __init__(self, seconds: float | None) -> None:
        self.end = math.inf if seconds is None else time.monotonic() + seconds

    def seconds_left(self) -> float:
        return self.end - time.monotonic()

    def passed(self) -> bool:
        return self.seconds_left() <= 0
