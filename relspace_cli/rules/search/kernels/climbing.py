"""Improving a box one condition at a time, each step exact given the other conditions."""

import numpy as np

from relspace_cli.rules.search.kernels.conditions import Neighbourhood, Scratch, best_condition
from relspace_cli.rules.search.kernels.grid import (
    AXIS,
    EMPTY,
    Grid,
    copy,
    has_subjects,
    select,
    tally,
    uses,
)
from relspace_cli.rules.search.kernels.scoring import INVALID, Goal, score
from relspace_cli.rules.search.kernels.sweeping import sweep
from relspace_cli.runtime.compiling import large_step, section, step


@step
def condition_count(box: np.ndarray) -> int:
    count = 0
    for slot in range(len(box)):
        count += box[slot, AXIS] != EMPTY
    return count


@large_step
def evaluate(grid: Grid, goal: Goal, scratch: Scratch, box: np.ndarray) -> tuple[float, int]:
    """A box's score and size."""
    select(grid, box, EMPTY, scratch.rows)
    events, others = tally(grid, scratch.rows, scratch.rows)
    size = events + others
    valid = size >= goal.min_size and condition_count(box) > 0
    if valid and has_subjects(grid, scratch.rows, goal.min_subjects, scratch.seen):
        return score(goal, events, size), size
    return INVALID, size


@section
def _choose(
    grid: Grid,
    goal: Goal,
    scratch: Scratch,
    box: np.ndarray,
    slot: int,
    moves: Neighbourhood,
    best: float,
) -> float:
    """Put the best filling of a slot, which may be no condition, in `scratch.choice`."""
    own, required = box[slot, AXIS], slot < len(goal.required)
    copy(box[slot], scratch.choice)
    select(grid, box, slot, scratch.rows)
    events, others = tally(grid, scratch.rows, scratch.rows)
    if events + others < moves.min_size:
        return best
    droppable = own != EMPTY and not required and condition_count(box) > 1
    if droppable and score(goal, events, events + others) >= best:
        best = score(goal, events, events + others)
        scratch.choice[AXIS] = EMPTY
    swept = moves.any_axis and not (moves.fine or required)
    swept = swept and sweep(grid, scratch.rows, events + others, scratch.batch, scratch.swept)
    for axis in range(len(grid.axes)):
        if required:
            allowed = grid.axes[axis].variable == goal.required[slot]
        else:
            allowed = axis == own or (moves.any_axis and not uses(grid, box, slot, axis))
            for variable in goal.required:
                allowed &= grid.axes[axis].variable != variable
        if allowed:
            best = best_condition(grid, goal, scratch, axis, moves, best, swept)
    return best


@large_step
def improve(
    grid: Grid,
    goal: Goal,
    scratch: Scratch,
    box: np.ndarray,
    slot: int,
    moves: Neighbourhood,
    now: float,
) -> float:
    """Refill one slot of a box whose score is `now`, and return the new score."""
    copy(box[slot], scratch.replaced)
    while True:
        best = _choose(grid, goal, scratch, box, slot, moves, now)
        copy(scratch.choice, box[slot])
        if best == now or goal.min_subjects <= 1:
            return best
        # Subjects do not add up along an axis. If the choice has too few, ask for more rows.
        checked, size = evaluate(grid, goal, scratch, box)
        if checked != INVALID:
            return best
        copy(scratch.replaced, box[slot])
        moves = Neighbourhood(moves.anchor, moves.fine, moves.any_axis, size + size // 8 + 1)


@section
def climb(
    grid: Grid,
    goal: Goal,
    scratch: Scratch,
    box: np.ndarray,
    slot: int,
    moves: Neighbourhood,
    now: float,
) -> float:
    """Refill the slots in turn, starting with `slot`, until none of them helps."""
    settled, empty_tried = 0, False
    while settled < len(box):
        empty = box[slot, AXIS] == EMPTY
        settled += 1
        if not empty or (moves.any_axis and not empty_tried):
            empty_tried |= empty
            best = improve(grid, goal, scratch, box, slot, moves, now)
            if best > now:
                now, settled, empty_tried = best, 1, False
        slot = (slot + 1) % len(box)
    return now
