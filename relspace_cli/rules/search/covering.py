"""Exact rules one after another, each the best on the rows that the earlier ones leave."""

import math
import time
from dataclasses import dataclass, replace

import numpy as np

from relspace_cli.rules.search.exact import Proof, Prover
from relspace_cli.rules.search.hypercube import hypercube
from relspace_cli.rules.search.layout import Layout, bitsets_of, count_rows
from relspace_cli.rules.search.objective import FEASIBLE, Objective
from relspace_cli.rules.search.search import Search
from relspace_cli.runtime.console import Report, duration_text, note, progress
from relspace_cli.runtime.tasks import Deadline, Runner

DEFAULT_RULES = 10
MOST_STORED_CUTS = 256  # on one axis
STORED_BYTES = 200_000_000


@dataclass(frozen=True)
class Certificate:
    """`best` and `upper_bound` are in the objective's units. None means that there is no rule."""

    optimal: bool
    best: float | None
    upper_bound: float | None
    rows: int  # that were still uncovered
    size: int  # of the rule, among those
    positives: int

    @property
    def gap(self) -> float | None:
        """The most by which the rule may fall short, as a share of the best possible."""
        return 1 - self.best / self.upper_bound if self.best and self.upper_bound else None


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
        per_axis = 8 * STORED_BYTES // (objective.rows * len(self.layout.axes))
        cuts = int(np.clip(per_axis, 16, MOST_STORED_CUTS))
        dense = Layout(self.layout.axes, self.layout.subjects, np.arange(1, cuts) / cuts)
        prover = Prover(
            replace(search, grid=dense.grid(self.events, among)), self.runner, self.deadline.passed
        )
        proof = prover.start(pool.boxes[0] if pool.scores[0] > FEASIBLE else None, pool.scores[0])

        with progress(f"Proving {subject}", 1) as report:
            proof = self.runner.evolve(
                proof, _Watch(prover, self.deadline, subject, report).advance
            )
        return proof.box, _certificate(prover.search, proof)


@dataclass
class _Watch:
    """Runs a proof round by round, with an eye on the clock."""

    prover: Prover
    deadline: Deadline
    subject: str
    report: Report
    seconds: float = 0.0
    steps: int = 0
    announced: float = 0.0  # the steps expected when the user was last told

    def advance(self, proof: Proof) -> bool:
        if proof.finished or self.deadline.passed():
            return False
        start, before = time.monotonic(), proof.steps
        self.prover.round(proof)
        self.seconds += time.monotonic() - start
        self.steps += proof.steps - before
        if proof.expected_steps is None or not self.steps:
            return True
        gap = _certificate(self.prover.search, proof).gap
        state = "" if gap is None else f"at most {gap:.1%} below the best possible"
        self.report(min(1, proof.steps / proof.expected_steps), state)
        left = (proof.expected_steps - proof.steps) * self.seconds / self.steps
        if left > self.deadline.seconds_left():
            proof.allowance = math.inf  # the proof cannot finish, so narrow the gap instead
        if proof.expected_steps > 2 * self.announced:
            self.announced = proof.expected_steps
            note(f"The proof of {self.subject} should take roughly {duration_text(left)} more.")
        return True


def _certificate(search: Search, proof: Proof) -> Certificate:
    objective, grid = search.objective, search.grid
    rows = int(count_rows(grid, grid.everyone)[1])
    bound = objective.value_of_score(proof.bound) * (1 + 1e-9)  # rounding must not lower it
    if proof.box is None:
        return Certificate(proof.finished, None, None if proof.finished else bound, rows, 0, 0)
    positives, size = map(int, count_rows(grid, bitsets_of(grid, proof.box[None])[0]))
    best = objective.value(positives, size)
    optimal = bool(proof.bound <= proof.best)
    return Certificate(optimal, best, best if optimal else bound, rows, size, positives)
