"""Spreading self-contained tasks over the cores."""

import itertools
import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import TypeVar

import joblib

from relspace_cli.runtime.console import progress

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")


class Interrupted(Exception):
    """A signal ended the run."""


@dataclass
class Runner:
    """Runs `function(shared, item)` for each item, and returns the results in the items' order.

    A task may depend on its two arguments only, so results are the same at any `jobs`. Tasks
    run on threads, which suits kernels; pass `processes=True` for work that holds the GIL.
    """

    jobs: int = 1
    signal: int = 0  # the number of the signal that asked the run to stop

    def map(
        self,
        function: Callable[[Shared, Item], Result],
        shared: Shared,
        items: Sequence[Item],
        label: str | None = None,
        processes: bool = False,
    ) -> list[Result]:
        """Every task's result. Raises `Interrupted` after a signal."""
        results = list(self.stream(function, shared, items, label, processes))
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
    ) -> Iterator[Result]:
        """Results as they come. No task starts after a signal, or once `until()` is true."""
        wanted = itertools.takewhile(lambda _: not (self.signal or until()), items)
        parallel = joblib.Parallel(
            n_jobs=max(1, min(self.jobs, len(items))),
            prefer="processes" if processes else "threads",
            return_as="generator",
            batch_size=1,
        )
        with progress(label, len(items)) if label else nullcontext() as report:
            results = parallel(joblib.delayed(function)(shared, item) for item in wanted)
            for done, result in enumerate(results, start=1):
                if report:
                    report(done, "")
                yield result


class Deadline:
    """A time limit in seconds, counted from now. None never passes."""

    def __init__(self, seconds: float | None) -> None:
        self.end = math.inf if seconds is None else time.monotonic() + seconds

    def passed(self) -> bool:
        return time.monotonic() >= self.end
