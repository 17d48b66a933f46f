"""Proving that a box is the best one, by branch and bound on sets of boxes.

The open sets are dealt to tasks in rounds, by their number alone, so the course of a proof does
not depend on the number of cores. A search that stops has still proved something: before the
final pass come cheaper ones, each showing that no box beats the best by a given margin.
"""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from relspace_cli.rules.search.kernels.grid import AXIS, EMPTY, LEVELS
from relspace_cli.rules.search.kernels.nodes import (
    HEADER,
    HIGH_INNER,
    HIGH_OUTER,
    LOW_INNER,
    LOW_OUTER,
    NEXT_AXIS,
    NEXT_LEVEL,
    USED,
)
from relspace_cli.rules.search.problem import Job, Problem
from relspace_cli.runtime.console import Report, duration_text, note, progress
from relspace_cli.runtime.seeds import generator
from relspace_cli.runtime.tasks import Deadline, Runner

FEWEST_TASKS, MOST_TASKS = 32, 1024  # in a round; the number grows with the work done
NODES_PER_TASK = 128
STEP_ROWS = 60_000_000  # a task's steps x rows, which keeps it near 20 ms
OPENING_TASKS = 200  # the work tried before the rest is estimated
CHEAP_TASKS = 1000  # the most work that a cheap proof may be expected to take
MARGINS = (4.0, 2.0, 1.0, 0.4, 0.15, 0.05, 0.02)
MARGIN_SHARE = 0.03  # of the work left, which may go to passes with a margin


@dataclass(frozen=True)
class Certificate:
    """`best` and `upper_bound` are in the objective's units. None means that there is no rule."""

    optimal: bool
    best: float | None
    upper_bound: float | None
    rows: int  # that were still uncovered
    size: int  # of the rule, among those
    positives: int

    @classmethod
    def of(
        cls,
        problem: Problem,
        proof: "Proof",
        best: float | None = None,
        size: int = 0,
        positives: int = 0,
    ) -> Self:
        """With the figures of the proof's box, if it has one."""
        optimal = bool(proof.bound <= proof.best)
        bound = problem.value(proof.bound) * (1 + 1e-9)  # rounding must not lower it
        return cls(optimal, best, best if optimal else bound, problem.rows, size, positives)

    @property
    def gap(self) -> float | None:
        """The most by which the rule may fall short, as a share of the best possible."""
        return 1 - self.best / self.upper_bound if self.best and self.upper_bound else None


@dataclass
class Proof:
    """The whole state of a proof, in the kernel's scores."""

    box: np.ndarray | None  # the best so far
    best: float
    ceiling: float  # no box scores more
    nodes: np.ndarray  # open in this pass
    bar: float = 0.0  # this pass shows that no box beats both it and the best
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


def prove(
    problem: Problem,
    box: np.ndarray | None,
    score: float,
    runner: Runner,
    deadline: Deadline,
    subject: str,
    if_cheap: bool = False,
) -> Proof:
    """Go on from a known box to the end or the deadline. `subject` names it in messages.

    With `if_cheap`, a proof that would take long is given up, with the bound that it has reached.
    """
    prover = Prover(problem, runner, deadline.passed)
    with progress(f"Proving {subject}", 1) as report:
        watch = _Watch(prover, deadline, subject, report, if_cheap)
        return runner.evolve(prover.start(box, score), watch.advance)


@dataclass(frozen=True, eq=False)
class Prover:
    problem: Problem
    runner: Runner
    until: Callable[[], bool]

    @cached_property
    def budget(self) -> int:
        """The steps of one task."""
        return int(np.clip(STEP_ROWS // self.problem.rows, 50, 5000))

    def start(self, box: np.ndarray | None, best: float) -> Proof:
        return Proof(box, max(best, self.problem.floor), self.problem.ceiling, self.problem.root())

    def round(self, proof: Proof) -> None:
        """Deal out the newest nodes, collect what is left of them, and plan what comes next."""
        tasks = int(np.clip(proof.steps // (8 * self.budget), FEWEST_TASKS, MOST_TASKS))
        dealt = min(len(proof.nodes), tasks * NODES_PER_TASK)
        rest, newest = np.split(proof.nodes, [len(proof.nodes) - dealt])
        budget = self.budget if dealt >= FEWEST_TASKS else 1 + self.budget // 25  # first, fan out
        jobs = [
            Job(newest[i::tasks], proof.best, proof.bar, budget) for i in range(min(dealt, tasks))
        ]
        advance = type(self.problem).advance
        results = list(
            self.runner.stream(advance, self.problem, jobs, until=self.until, remember=False)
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
            proof.nodes, proof.parked, proof.bar = proof.parked, None, 0.0
        if not len(proof.nodes) or proof.steps < OPENING_TASKS * self.budget:
            return
        if proof.expected_steps is None or proof.steps > proof.expected_steps:
            remaining = max(self._estimate(proof), proof.steps / 2)
            proof.expected_steps = proof.steps + remaining * (1 + MARGIN_SHARE)
            proof.allowance = max(proof.allowance, proof.steps + MARGIN_SHARE * remaining)
        if proof.steps < proof.allowance:
            bars = [self.problem.raised(proof.best, margin) for margin in MARGINS]
            if bar := max((bar for bar in bars if bar * 1.01 < proof.ceiling), default=None):
                proof.parked, proof.bar = proof.nodes, bar

    def _estimate(self, proof: Proof) -> float:
        """The steps left, by stratified sampling of the search tree (Chen 1992).

        Of the nodes that look alike, one is followed, and it carries the weight of them all.
        """
        rng = generator(self.problem.seed, "estimate", proof.steps)
        nodes, total = proof.nodes, 0.0
        weights: np.ndarray = np.ones(len(nodes))
        while len(nodes) and not self.until():
            kind = np.unique(self._kinds(nodes, rng), axis=0, return_inverse=True)[1]
            order: np.ndarray = np.lexsort((rng.exponential(size=len(nodes)) / weights, kind))
            chosen = nodes[order[np.searchsorted(kind[order], np.arange(kind.max() + 1))]]
            weights = np.bincount(kind, weights)
            budgets = np.where(chosen[:, HEADER, NEXT_AXIS] == EMPTY, 1 + self.budget // 50, 1)
            results = [
                self.problem.advance(Job(node[None], proof.best, proof.best, budget))
                for node, budget in zip(chosen, budgets.tolist(), strict=True)
            ]
            total += float(np.dot(weights, [result.steps for result in results]))
            nodes = np.concatenate([result.nodes for result in results])
            weights = np.repeat(weights, [len(result.nodes) for result in results])
        return float(total)

    def _kinds(self, nodes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Nodes of a kind have about as much below them. A random digit triples the kinds."""
        header, slots = nodes[:, HEADER], nodes[:, :HEADER]
        axes = self.problem.grid.axes
        used = slots[:, :, AXIS] != EMPTY
        ranged = used & ~axes["nominal"][slots[:, :, AXIS]]
        runs = np.abs(slots[:, :, [LOW_INNER, HIGH_INNER]] - slots[:, :, [LOW_OUTER, HIGH_OUTER]])
        halvings = (np.log2(1 + runs).sum(axis=2) * ranged).sum(axis=1)
        settled = header[:, NEXT_AXIS] == EMPTY
        return np.column_stack(
            [
                np.where(settled, -1, header[:, USED]),
                np.where(settled, halvings // 6, 6 * header[:, NEXT_AXIS] // len(axes)),
                header[:, NEXT_LEVEL] == EMPTY,
                (used & (slots[:, :, LEVELS] == EMPTY)).sum(axis=1),
                rng.integers(3, size=len(nodes)),
            ]
        )


@dataclass
class _Watch:
    """Runs a proof round by round, with an eye on the clock."""

    prover: Prover
    deadline: Deadline
    subject: str
    report: Report
    if_cheap: bool
    seconds: float = 0.0
    steps: int = 0
    announced: float = 0.0  # the steps expected when the user was last told

    def advance(self, proof: Proof) -> bool:
        if proof.finished or self.deadline.passed():
            return False
        cheap = CHEAP_TASKS * self.prover.budget
        too_long = self.if_cheap and (proof.expected_steps or 0) > cheap
        if too_long:
            proof.allowance = math.inf  # narrow the gap for a while, then stop
            if proof.steps > cheap / 2:
                return False
        start, before = time.monotonic(), proof.steps
        self.prover.round(proof)
        self.seconds += time.monotonic() - start
        self.steps += proof.steps - before
        if proof.expected_steps is None or not self.steps:
            return True
        value, state = self.prover.problem.value, ""
        if proof.box is not None:
            gap = 1 - value(proof.best) / value(proof.bound)
            state = f"at most {gap:.1%} below the best possible"
        self.report(min(1, proof.steps / proof.expected_steps), state)
        left = (proof.expected_steps - proof.steps) * self.seconds / self.steps
        if left > self.deadline.seconds_left():
            proof.allowance = math.inf  # the proof cannot finish, so narrow the gap instead
        if proof.expected_steps > 2 * self.announced and not self.if_cheap:
            self.announced = proof.expected_steps
            note(f"The proof of {self.subject} should take roughly {duration_text(left)} more.")
        return True
