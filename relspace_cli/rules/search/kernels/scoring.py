"""One number that ranks boxes, for either objective."""

from typing import NamedTuple

import numpy as np

from relspace_cli.runtime.compiling import step

INVALID = -2.0  # below every score


class Goal(NamedTuple):
    by_lift: bool  # or by z
    prevalence: float
    min_purity: float
    min_size: int
    min_subjects: int
    max_levels: int
    required: np.ndarray  # the variable that each of a box's first slots must hold
    weight: np.ndarray  # [size]: 1/size ranks by lift, 1/sqrt(size) by z


@step
def score(goal: Goal, events: int, size: int) -> float:
    """Rises with the events, and falls with the other rows.

    Below the minimum purity it is the shortfall, a negative number, so that a search first
    climbs to that purity and then climbs the objective.
    """
    if events < goal.min_purity * size:
        return events / size - goal.min_purity
    return (events - goal.prevalence * size) * goal.weight[size]


@step
def best_possible(goal: Goal, events: int, others: int, min_size: int) -> float:
    """The top score of any box with at most these events and at least these other rows."""
    return score(goal, events, max(events + others, min_size))
