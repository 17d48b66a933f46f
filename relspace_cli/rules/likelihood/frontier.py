"""What the first rule would be under higher floors on its lift, to help in choosing `min_lift`."""

import math
from dataclasses import dataclass, replace

import numpy as np

from relspace_cli.config.rules import RulesConfig
from relspace_cli.rules.likelihood.bounds import rounded, sharpened
from relspace_cli.rules.likelihood.objective import Likelihood
from relspace_cli.rules.likelihood.search import QUICK, THOROUGH, best_box
from relspace_cli.rules.search.describing import describe
from relspace_cli.runtime.tasks import Runner
from relspace_cli.stats.contingency import lift_of

MULTIPLES = (1.15, 1.35, 1.6, 2, 3)  # of the first rule's lift
_EFFORT = THOROUGH._replace(cells=THOROUGH.cells / 10, most_axes=QUICK.most_axes)


@dataclass(frozen=True)
class LiftPoint:
    min_lift: float
    text: str
    lift: float
    size: int
    positives: int
    score: float


def lift_frontier(
    objective: Likelihood, first: np.ndarray, settings: RulesConfig, runner: Runner
) -> list[LiftPoint]:
    """`first` marks the first rule's rows. Floors under which no rule pays are left out."""
    events = objective.space.study.events
    lift = lift_of(events[first].sum(), first.sum(), events.mean())
    floors = sorted({math.ceil(10 * lift * multiple) / 10 for multiple in MULTIPLES})
    possible = [floor for floor in floors if floor * events.mean() <= 1]
    points = runner.stream(_point, (objective, settings), possible)
    return [point for point in points if point]


def _point(shared: tuple[Likelihood, RulesConfig], floor: float) -> LiftPoint | None:
    objective, settings = shared
    space, events = objective.space, objective.space.study.events
    objective = replace(objective, limits=replace(objective.limits, min_risk=floor * events.mean()))
    found = best_box(objective, _EFFORT)
    if found.score <= 0:
        return None
    box = rounded(objective, sharpened(objective, found.box))
    inside = events[space.inside(box)]
    size, positives = len(inside), int(inside.sum())
    text, lift = str(describe(box, space.axes, settings)), lift_of(positives, size, events.mean())
    return LiftPoint(floor, text, float(lift), size, positives, objective.score(box))
