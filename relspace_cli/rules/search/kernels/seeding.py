"""HyperCube's first stage (Loucoubar et al. 2011): a box from two events, cut to a few axes."""

import numpy as np

from relspace_cli.rules.search.kernels.climbing import condition_count
from relspace_cli.rules.search.kernels.grid import (
    AXIS,
    EMPTY,
    HIGH,
    LEVELS,
    LOW,
    Grid,
    copy,
    cut_at,
    select,
    tally,
    uses,
)
from relspace_cli.rules.search.kernels.scoring import Goal, best_possible
from relspace_cli.runtime.compiling import kernel, section, step

SPARE_AXES = 3  # axes beyond a rule's limit that are dropped by testing the box without each


@kernel
def seed_boxes(
    grid: Grid, goal: Goal, pairs: np.ndarray, jitter: np.ndarray, boxes: np.ndarray
) -> np.ndarray:
    """Fill `boxes[i]` from the two event bits in `pairs[i]`, and return their scores.

    The box that two rows span in every variable holds little but those rows, so its purity says
    nothing. Most axes are therefore dropped on their own z, times a random `jitter[i, axis]` so
    that weak ones get a turn. The rest go one by one, whichever is missed least.
    """
    required, slots = len(goal.required), boxes.shape[1] - len(goal.required)
    box = np.empty((slots + SPARE_AXES, boxes.shape[2]), boxes.dtype)
    single = np.empty((1, boxes.shape[2]), boxes.dtype)  # a box of one condition
    merits = np.empty(len(box))
    rows = np.empty(len(grid.everyone), np.uint64)
    scores = np.empty(len(pairs))
    for i in range(len(pairs)):
        for slot in range(len(box)):
            box[slot, AXIS], merits[slot] = EMPTY, -np.inf
        for axis in range(len(grid.axes)):
            if uses(grid, box, EMPTY, axis) or not _span(grid, goal, axis, pairs[i], single[0]):
                continue
            merit = (_z(grid, goal, single, EMPTY, rows) + 1) * jitter[i, axis]
            weakest = 0
            for slot in range(len(box)):
                weakest = slot if merits[slot] < merits[weakest] else weakest
            if merit > merits[weakest]:
                merits[weakest] = merit
                copy(single[0], box[weakest])
        scores[i] = _drop_axes(grid, goal, box, slots, rows)
        filled = required
        for slot in range(len(box)):
            if box[slot, AXIS] != EMPTY:
                copy(box[slot], boxes[i, filled])
                filled += 1
    return scores


@step
def _span(grid: Grid, goal: Goal, axis: int, pair: np.ndarray, condition: np.ndarray) -> bool:
    """Write the tightest stored condition that holds both rows. False if there is none."""
    one, other = grid.position[axis, pair[0]], grid.position[axis, pair[1]]
    low, high, positions = min(one, other), max(one, other), grid.axes[axis].positions
    for variable in goal.required:
        if grid.axes[axis].variable == variable:
            return False
    if high == positions:
        return False
    for i in range(len(condition)):
        condition[i] = EMPTY
    condition[AXIS] = axis
    if grid.axes[axis].nominal:
        condition[LEVELS], condition[LEVELS + 1] = low, high if high > low else EMPTY
        return low == high or min(goal.max_levels, positions - 1) > 1
    under, over = cut_at(grid, axis, low).stored, cut_at(grid, axis, high).stored + 1
    while not cut_at(grid, axis, grid.stored_cut[under]).opens:
        under -= 1
    while not cut_at(grid, axis, grid.stored_cut[over]).closes:
        over += 1
    condition[LOW], condition[HIGH] = grid.stored_cut[under], grid.stored_cut[over]
    return condition[HIGH] - condition[LOW] < positions


@step
def _z(grid: Grid, goal: Goal, box: np.ndarray, skipped: int, rows: np.ndarray) -> float:
    select(grid, box, skipped, rows)
    events, others = tally(grid, rows, rows)
    expected = goal.prevalence * (events + others)
    return (events - expected) / np.sqrt(expected * (1 - goal.prevalence))


@section
def _drop_axes(grid: Grid, goal: Goal, box: np.ndarray, slots: int, rows: np.ndarray) -> float:
    """Drop axes until the box is simple and large enough, and return its score."""
    while True:
        select(grid, box, EMPTY, rows)
        events, others = tally(grid, rows, rows)
        count = condition_count(box)
        if not count or (count <= slots and events + others >= goal.min_size):
            return best_possible(goal, events, others, goal.min_size)
        idlest, best = 0, -np.inf
        for slot in range(len(box)):
            if box[slot, AXIS] != EMPTY:
                without = _z(grid, goal, box, slot, rows)
                if without > best:
                    idlest, best = slot, without
        box[idlest, AXIS] = EMPTY
