"""The best lift at each minimum size, to help in choosing `min_size`."""

from dataclasses import dataclass, replace

import numpy as np

from relspace_cli.rules.search.chance import quick_best
from relspace_cli.rules.search.covering import ExactSearch
from relspace_cli.rules.search.exact import Certificate
from relspace_cli.rules.search.objective import Objective
from relspace_cli.rules.search.search import Search

MULTIPLES = (1 / 4, 1 / 2, 1, 2, 4, 8, 16)  # of `min_size`


@dataclass(frozen=True)
class FrontierPoint:
    min_size: int
    lift: float
    size: int
    positives: int
    proved: bool


def frontier(
    exact: ExactSearch, objective: Objective, first: Certificate, prove: bool
) -> list[FrontierPoint]:
    """Points come from quick searches, or from proofs. `first` is the first rule's certificate."""
    sizes = sorted({max(1, round(objective.min_size * x)) for x in MULTIPLES}, reverse=True)
    goals = [
        replace(objective, name="lift", min_lift=1.0, min_size=size)
        for size in sizes
        if size <= max(objective.min_size, objective.rows * 3 // 4)
    ]
    search = Search(exact.layout.grid(exact.events), objective, exact.seed)
    quick = list(exact.runner.stream(_quick, search, goals))
    points: list[FrontierPoint] = []
    known = (int(exact.events.sum()), objective.rows)
    for goal, found in zip(goals, quick, strict=False):
        certificate = None
        if goal.min_size == objective.min_size and objective.name == "lift" and first.best:
            certificate = first
        elif prove and not exact.deadline.passed():
            subject = f"the best lift of {goal.min_size:,} rows"
            _, certificate = exact.prove(goal, np.ones_like(exact.events), subject)
        # A box that is large enough for a larger minimum counts here too.
        candidates = [known, found, *((x.positives, x.size) for x in (first, certificate) if x)]
        known = max((x for x in candidates if x[1] >= goal.min_size), key=lambda x: x[0] / x[1])
        proved = bool(certificate and certificate.optimal)
        points.append(FrontierPoint(goal.min_size, goal.value(*known), known[1], known[0], proved))
    return points[::-1]


def _quick(search: Search, objective: Objective) -> tuple[int, int]:
    return quick_best(replace(search, objective=objective))
