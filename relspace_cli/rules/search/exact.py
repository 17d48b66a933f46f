"""Proving that a box is the best one, by branch and bound on sets of boxes.

The open sets are dealt to a fixed number of tasks each round, so the course of a proof does not
depend on the number of cores. A search that stops has still proved something: before the final
pass come cheaper ones, each showing that no box beats the best by a given margin.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from relspace_cli.rules.search.kernels.branching import explore
from relspace_cli.rules.search.kernels.grid import AXIS, EMPTY
from relspace_cli.rules.search.kernels.nodes import (
    EDGE_FIELDS,
    HEADER,
    HIGH_INNER,
    HIGH_OUTER,
    LOW_INNER,
    LOW_OUTER,
    NEXT_AXIS,
    NEXT_LEVEL,
    SLOT_COLUMNS,
    STRETCH_FIELDS,
    USED,
    Walk,
    Workspace,
)
from relspace_cli.rules.search.layout import bitsets
from relspace_cli.rules.search.objective import FEASIBLE
from relspace_cli.rules.search.search import Search
from relspace_cli.runtime.seeds import generator
from relspace_cli.runtime.tasks import Runner

TASKS = 32
NODES_PER_TASK = 128
STEP_ROWS = 120_000_000  # a task's steps x rows, which keeps it near 20 ms
OPENING_TASKS = 100  # the work tried before the rest is estimated
MARGINS = (2.0, 1.0, 0.4, 0.15, 0.05, 0.02)
MARGIN_SHARE = 0.15  # of the work left, which may go to passes with a margin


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


def workspace(search: Search) -> Workspace:
    slots, words = search.objective.max_variables, len(search.grid.everyone)
    cuts = search.longest_axis + 2
    outer, inner, counted = bitsets(3, words)
    return Workspace(
        outer=outer,
        inner=inner,
        within=bitsets(slots, words),
        counted=counted,
        edges=np.empty(2 * slots, EDGE_FIELDS),
        stretches=np.empty((2 * slots, cuts), STRETCH_FIELDS),
        level_events=np.empty(cuts, dtype=np.int64),
        seen=np.empty(search.subject_count, dtype=bool),
    )


def advance(search: Search, job: Job) -> Progress:
    """Work on some nodes until they are settled or the budget is spent."""
    grid, slots, work = search.grid, search.objective.max_variables, workspace(search)
    stack = np.empty((len(job.nodes) + 64 * slots, *job.nodes.shape[1:]), dtype=np.int64)
    stack[: len(job.nodes)] = job.nodes
    walk = Walk(stack, search.objective.empty_boxes(1)[0], np.array([job.best]), float(job.bar))
    depth, steps = explore(grid, search.goal, work, walk, len(job.nodes), job.budget)
    return Progress(stack[:depth].copy(), walk.box, walk.best.item(), steps)


def compile_proofs(search: Search) -> None:
    """Have the kernel ready, so that compiling it does not count against a time limit."""
    advance(search, Job(np.empty((0, 1, 1), dtype=np.int64), 0.0, 0.0, 0))


@dataclass
class Proof:
    """The whole state of a proof. Scores are those of `kernels.scoring`."""

    box: np.ndarray | None  # the best so far
    best: float
    ceiling: float  # no box scores more
    nodes: np.ndarray  # open in this pass
    bar: float = FEASIBLE  # this pass shows that no box beats it
    steps: int = 0
    expected_steps: float | None = None
    parked: np.ndarray | None = None  # the final pass's nodes, while one with a margin runs
    allowance: float = 0.0  # a pass with a margin is given up at this many steps

    @property
    def finished(self) -> bool:
        return not len(self.nodes) and self.parked is None

    @property
    def bound(self) -> float:
        return self.best if self.finished else max(self.best, self.ceiling)


@dataclass(frozen=True, eq=False)
class Prover:
    search: Search
    runner: Runner
    until: Callable[[], bool]

    @cached_property
    def budget(self) -> int:
        return int(np.clip(STEP_ROWS // self.search.objective.rows, 100, 10_000))

    def start(self, box: np.ndarray | None, best: float) -> Proof:
        objective = self.search.objective
        columns = max(SLOT_COLUMNS, 1 + objective.max_levels)
        root = np.full((1, objective.max_variables + 1, columns), EMPTY)
        root[0, HEADER, [USED, NEXT_AXIS]] = 0
        size = max(self.search.events, objective.min_size)  # every event and nothing else
        ceiling = (self.search.events - objective.prevalence * size) * self.search.goal.weight[size]
        return Proof(box, max(best, FEASIBLE), float(ceiling), root)

    def round(self, proof: Proof) -> None:
        """Deal out the newest nodes, collect what is left of them, and plan what comes next."""
        dealt = min(len(proof.nodes), TASKS * NODES_PER_TASK)
        rest, newest = np.split(proof.nodes, [len(proof.nodes) - dealt])
        budget = self.budget if dealt >= TASKS else 1 + self.budget // 50  # first, fan out
        jobs = [
            Job(newest[i::TASKS], proof.best, proof.bar, budget) for i in range(min(dealt, TASKS))
        ]
        results = list(
            self.runner.stream(advance, self.search, jobs, until=self.until, remember=False)
        )
        if len(results) < len(jobs):
            return  # a whole round or none, so that a resumed proof takes the same course
        for result in results:
            proof.steps += result.steps
            if result.best > proof.best:
                proof.box, proof.best = result.box, result.best
        proof.nodes = np.concatenate([rest, *(result.nodes for result in results)])
        self._plan(proof)

    def _plan(self, proof: Proof) -> None:
        if proof.parked is not None:
            if not len(proof.nodes):
                proof.ceiling = min(proof.ceiling, proof.bar)
            elif proof.steps < proof.allowance:
                return
            proof.nodes, proof.parked, proof.bar = proof.parked, None, FEASIBLE
        if not len(proof.nodes) or proof.steps < OPENING_TASKS * self.budget:
            return
        if proof.expected_steps is None or proof.steps > proof.expected_steps:
            remaining = max(self._estimate(proof), proof.steps / 2)
            proof.expected_steps = proof.steps + remaining * (1 + MARGIN_SHARE)
            proof.allowance = max(proof.allowance, proof.steps + MARGIN_SHARE * remaining)
        if proof.box is not None and proof.steps < proof.allowance:
            bars = [self.search.objective.scaled(proof.best, 1 + margin) for margin in MARGINS]
            if bar := max((bar for bar in bars if bar * 1.01 < proof.ceiling), default=None):
                proof.parked, proof.bar = proof.nodes, bar

    def _estimate(self, proof: Proof) -> float:
        """The steps left, by stratified sampling of the search tree (Chen 1992).

        Of the nodes that look alike, one is followed, and it carries the weight of them all.
        """
        rng = generator(self.search.seed, "estimate", proof.steps)
        nodes, total = proof.nodes, 0.0
        weights: np.ndarray = np.ones(len(nodes))
        while len(nodes) and not self.until():
            kind = np.unique(self._kinds(nodes, rng), axis=0, return_inverse=True)[1]
            order: np.ndarray = np.lexsort((rng.exponential(size=len(nodes)) / weights, kind))
            chosen = nodes[order[np.searchsorted(kind[order], np.arange(kind.max() + 1))]]
            weights = np.bincount(kind, weights)
            budgets = np.where(chosen[:, HEADER, NEXT_AXIS] == EMPTY, 1 + self.budget // 100, 1)
            results = [
                advance(self.search, Job(node[None], proof.best, proof.best, budget))
                for node, budget in zip(chosen, budgets.tolist(), strict=True)
            ]
            total += float(np.dot(weights, [result.steps for result in results]))
            nodes = np.concatenate([result.nodes for result in results])
            weights = np.repeat(weights, [len(result.nodes) for result in results])
        return float(total)

    def _kinds(self, nodes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Nodes of a kind have about as much below them. A random digit triples the kinds."""
        header, slots = nodes[:, HEADER], nodes[:, :HEADER]
        axes = self.search.grid.axes
        ranged = (slots[:, :, AXIS] != EMPTY) & ~axes["nominal"][slots[:, :, AXIS]]
        runs = np.abs(slots[:, :, [LOW_INNER, HIGH_INNER]] - slots[:, :, [LOW_OUTER, HIGH_OUTER]])
        halvings = (np.log2(1 + runs).sum(axis=2) * ranged).sum(axis=1)
        settled = header[:, NEXT_AXIS] == EMPTY
        return np.column_stack(
            [
                np.where(settled, -1, header[:, USED]),
                np.where(settled, halvings // 6, 6 * header[:, NEXT_AXIS] // len(axes)),
                header[:, NEXT_LEVEL] == EMPTY,
                rng.integers(3, size=len(nodes)),
            ]
        )
