"""Exact rules one after another, each the best on the rows that the earlier ones leave."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from relspace_cli.rules.search.exact import Certificate, prove
from relspace_cli.rules.search.hypercube import hypercube
from relspace_cli.rules.search.kernels.branching import explore
from relspace_cli.rules.search.kernels.nodes import Walk, Workspace
from relspace_cli.rules.search.layout import Layout
from relspace_cli.rules.search.objective import FEASIBLE, Objective
from relspace_cli.rules.search.problem import Problem
from relspace_cli.rules.search.search import Search
from relspace_cli.runtime.tasks import Deadline, Runner

DEFAULT_RULES = 10


@dataclass(frozen=True, eq=False)
class CountProblem(Problem):
    """The best box by lift or z, which depend on its counts of events and rows alone."""

    search: Search

    @classmethod
    def of(cls, search: Search) -> Self:
        objective = search.objective
        size = max(search.events, objective.min_size)  # every event and nothing else
        ceiling = (search.events - objective.prevalence * size) * search.goal.weight[size]
        shape = objective.max_variables, objective.max_levels
        return cls(search.grid, search.seed, *shape, FEASIBLE, float(ceiling), search)

    def explore(self, work: Workspace, walk: Walk, depth: int, budget: int) -> tuple[int, int]:
        return explore(self.grid, self.search.goal, work, walk, depth, budget)

    def value(self, score: float) -> float:
        return self.search.objective.value_of_score(score)

    def raised(self, score: float, margin: float) -> float:
        return self.search.objective.scaled(score, 1 + margin) if score > FEASIBLE else math.inf


def compile_proofs(search: Search) -> None:
    CountProblem.of(search).compile()


@dataclass(frozen=True, eq=False)
class ExactSearch:
    layout: Layout
    events: np.ndarray
    seed: int
    runner: Runner
    deadline: Deadline

    def cover(
        self, objective: Objective, most: int | None
    ) -> tuple[list[np.ndarray], list[Certificate]]:
        """The boxes and their certificates. A last certificate without a box says why they end."""
        uncovered = np.ones_like(self.events)
        boxes: list[np.ndarray] = []
        certificates = []
        while len(boxes) < (most or DEFAULT_RULES) and self.events[uncovered].any():
            box, certificate = self.prove(objective, uncovered, f"rule {len(boxes) + 1}")
            certificates.append(certificate)
            if box is not None:
                boxes.append(box)
                uncovered &= ~self.layout.rows_of(box)
            if box is None or not certificate.optimal:
                break
        return boxes, certificates

    def prove(
        self, objective: Objective, among: np.ndarray, subject: str
    ) -> tuple[np.ndarray | None, Certificate]:
        """The best box on some rows, starting from the HyperCube search's."""
        search = Search(self.layout.grid(self.events, among), objective, self.seed)
        pool, _ = hypercube(search, self.runner, self.deadline.passed, show=False)
        dense = Layout.dense(self.layout.axes, self.layout.subjects)
        problem = CountProblem.of(replace(search, grid=dense.grid(self.events, among)))
        box = pool.boxes[0] if pool.scores[0] > FEASIBLE else None
        proof = prove(problem, box, pool.scores[0], self.runner, self.deadline, subject)
        if proof.box is None:
            return None, Certificate.of(problem, proof)
        inside = self.layout.rows_of(proof.box) & among
        size, positives = int(inside.sum()), int(self.events[inside].sum())
        best = objective.value(positives, size)
        return proof.box, Certificate.of(problem, proof, best, size, positives)
