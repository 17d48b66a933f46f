"""Proving that a box has the best penalised likelihood ratio."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from relspace_cli.rules.likelihood.kernels.branching import Room, Terms, explore
from relspace_cli.rules.likelihood.kernels.chords import POINT_FIELDS, saturated
from relspace_cli.rules.likelihood.kernels.sums import EVENTS, EXCESS, ROWS, SUMS, VARIANCE
from relspace_cli.rules.likelihood.objective import Likelihood
from relspace_cli.rules.likelihood.search import Found
from relspace_cli.rules.likelihood.words import arrange
from relspace_cli.rules.search import exact
from relspace_cli.rules.search.kernels.grid import AXIS, EMPTY
from relspace_cli.rules.search.kernels.nodes import Walk, Workspace
from relspace_cli.rules.search.layout import Layout, bitsets
from relspace_cli.rules.search.problem import Problem
from relspace_cli.runtime.tasks import Deadline, Runner

_LEAST_SCALE = 50.0  # margins are shares of the best score, or of this if it is smaller


@dataclass(frozen=True, eq=False)
class LikelihoodProblem(Problem):
    terms: Terms

    @classmethod
    def of(cls, objective: Likelihood, seed: int) -> Self:
        space, limits, skew = objective.space, objective.limits, objective.residuals.skew
        rows = np.flatnonzero(objective.sums[:, ROWS])  # a row may have no copy
        own = objective.sums[rows]
        words = arrange(own)
        grid = Layout.dense(space.axes, space.study.subjects).place(rows[words.rows], words.bits, 0)
        count = len(grid.everyone)
        sums = np.zeros((64 * count, SUMS))
        sums[words.bits] = own[words.rows]
        terms = Terms(
            sums=sums,
            words=np.pad(words.bounds, (0, count - len(words.bounds)), mode="edge"),
            events=np.packbits(sums[:, EVENTS] > 0, bitorder="little").view(np.uint64),
            skew=float(skew),
            reference=float(objective.reference),
            penalty=objective.penalty,
            required=np.array(limits.required, dtype=np.int32),
            max_levels=space.max_levels,
            min_size=limits.min_size,
            min_subjects=limits.min_subjects,
            min_risk=float(limits.min_risk),
            least_variance=float(own[:, VARIANCE].min()),
            most_variance=float(own[:, VARIANCE].max()),
            most_excess=float(abs(own[:, EXCESS]).max()) or 1.0,
        )
        ceiling = saturated(own, terms.skew)
        return cls(grid, seed, limits.max_variables, space.max_levels, 0.0, ceiling, terms)

    def explore(self, work: Workspace, walk: Walk, depth: int, budget: int) -> tuple[int, int]:
        words = len(self.grid.everyone)
        measured, undecided = bitsets(2, words)
        room = Room(
            axes=np.full(self.max_variables, EMPTY),
            measured=measured,
            compared=np.empty((1, SUMS)),
            inner=np.empty((1, SUMS)),
            undecided=undecided,
            corners=np.empty(words + 1, POINT_FIELDS),
            weights=np.empty(words, dtype=np.uint32),
        )
        return explore(self.grid, self.terms, work, room, walk, depth, budget)

    def value(self, score: float) -> float:
        return score

    def raised(self, score: float, margin: float) -> float:
        return score + margin * max(score, _LEAST_SCALE)


def prove(
    objective: Likelihood,
    incumbent: Found,
    seed: int,
    runner: Runner,
    deadline: Deadline,
    subject: str,
    if_cheap: bool = False,
) -> tuple[Found, exact.Certificate]:
    """The best box. If none scores above 0, the incumbent, with a certificate that has no best."""
    problem = LikelihoodProblem.of(objective, seed)
    known = incumbent.box if incumbent.score > 0 else None
    proof = exact.prove(problem, known, incumbent.score, runner, deadline, subject, if_cheap)
    if proof.box is None:
        return incumbent, exact.Certificate.of(problem, proof)
    box = proof.box[proof.box[:, AXIS] != EMPTY]
    found = incumbent._replace(box=box, score=objective.score(box))
    sums = objective.space.inside(box) @ objective.sums
    size, events = int(sums[ROWS]), int(sums[EVENTS])
    return found, exact.Certificate.of(problem, proof, found.score, size, events)
