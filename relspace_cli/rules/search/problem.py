"""What a proof needs to know of an objective."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from relspace_cli.rules.search.kernels.grid import EMPTY, Grid
from relspace_cli.rules.search.kernels.nodes import (
    EDGE_FIELDS,
    HEADER,
    NEXT_AXIS,
    SLOT_COLUMNS,
    STRETCH_FIELDS,
    USED,
    Walk,
    Workspace,
)
from relspace_cli.rules.search.layout import bitsets
from relspace_cli.runtime.seeds import generator

_DEPTH_PER_SLOT = 64  # a task whose stack fills up hands its nodes back


class Job(NamedTuple):
    nodes: np.ndarray
    best: float
    bar: float
    budget: int


class Progress(NamedTuple):
    nodes: np.ndarray  # those still open
    box: np.ndarray
    best: float
    steps: int


@dataclass(frozen=True, eq=False)
class Problem(ABC):
    """Scores are the kernel's own, and values are in the objective's units."""

    grid: Grid
    seed: int
    max_variables: int
    max_levels: int
    floor: float  # a box must score more to be a rule
    ceiling: float  # no box scores more

    @abstractmethod
    def explore(self, work: Workspace, walk: Walk, depth: int, budget: int) -> tuple[int, int]:
        """Work off the first `depth` nodes. Returns the depth left and the steps taken."""

    @abstractmethod
    def value(self, score: float) -> float: ...

    @abstractmethod
    def raised(self, score: float, margin: float) -> float:
        """The score of a box that is better by this share."""

    @cached_property
    def rows(self) -> int:
        return self.grid.order.shape[1]

    def root(self) -> np.ndarray:
        """One node that holds every box."""
        columns = max(SLOT_COLUMNS, 1 + self.max_levels)
        root = np.full((1, self.max_variables + 1, columns), EMPTY)
        root[0, HEADER, [USED, NEXT_AXIS]] = 0
        return root

    def advance(self, job: Job) -> Progress:
        """Work on some nodes until they are settled or the budget is spent."""
        room = len(job.nodes) + _DEPTH_PER_SLOT * self.max_variables
        stack = np.empty((room, *job.nodes.shape[1:]), dtype=np.int64)
        stack[: len(job.nodes)] = job.nodes
        box = np.full((self.max_variables, 1 + max(2, self.max_levels)), EMPTY)
        walk = Walk(stack, box, np.array([job.best], dtype=float), float(job.bar))
        depth, steps = self.explore(self.workspace(), walk, len(job.nodes), job.budget)
        return Progress(stack[:depth].copy(), box, walk.best.item(), steps)

    def compile(self) -> None:
        """Have the kernel ready, so that compiling it does not count against a time limit."""
        self.advance(Job(self.root(), 0.0, 0.0, 0))

    def workspace(self) -> Workspace:
        slots, cuts = self.max_variables, self._longest_axis + 2
        rows = bitsets(4 + slots, len(self.grid.everyone))
        outer, inner, near, charged = rows[slots:]
        return Workspace(
            outer=outer,
            inner=inner,
            near=near,
            within=rows[:slots],
            charged=charged,
            precedes=_precedence(slots),
            edges=np.empty(2 * slots, EDGE_FIELDS),
            stretches=np.empty((2 * slots, cuts), STRETCH_FIELDS),
            level_events=np.empty(cuts, dtype=np.int64),
            seen=np.empty(self._subjects, dtype=bool),
        )

    @cached_property
    def _longest_axis(self) -> int:
        return int(self.grid.axes["positions"].max())

    @cached_property
    def _subjects(self) -> int:
        return int(self.grid.subject.max()) + 1


@cache
def _precedence(slots: int) -> np.ndarray:
    """`Workspace.precedes`. Each bit of a word has its own order of the slots, or its reverse."""
    ranks = generator(0, "charges").random((slots, 32))
    ranks = np.hstack([ranks, -ranks])
    return np.packbits(ranks[:, None] < ranks, axis=2).view(np.uint64)[:, :, 0].copy()
