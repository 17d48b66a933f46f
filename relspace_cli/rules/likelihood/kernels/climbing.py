"""Improving a box one condition at a time, each step exact given the other conditions."""

from typing import NamedTuple, cast

import numpy as np

from relspace_cli.rules.likelihood.kernels.conditions import (
    TIE,
    best_levels,
    best_range,
    unpenalised,
)
from relspace_cli.rules.likelihood.kernels.inputs import Binned, Target, Workspace
from relspace_cli.rules.likelihood.kernels.selecting import select, size_if_too_few, take_axis
from relspace_cli.rules.likelihood.kernels.sums import VARIANCE, add_sums, clear
from relspace_cli.rules.search.kernels.grid import AXIS, EMPTY, HIGH, LOW, copy
from relspace_cli.runtime.compiling import kernel, large_step, step

# As plain constants, these would each be a type of their own to compile for.
FIRST, YES, NO = cast(int, np.int64(0)), cast(bool, np.True_), cast(bool, np.False_)


class Scope(NamedTuple):
    first: int  # places in `Target.layout`
    stop: int
    rows: int  # that are selected
    two_sided: bool  # a range may have two bounds


@kernel
def survey(
    binned: Binned, target: Target, work: Workspace, box: np.ndarray, first: int, scores: np.ndarray
) -> None:
    """Score the best single condition of the axes from `first` on, given an empty box.

    That of the last is left in `work.choice`.
    """
    count = select(binned, target, work, box)
    for i in range(len(scores)):
        scope = Scope(first + i, first + i + 1, count, YES)
        scores[i] = _try_axes(binned, target, work, box, scope, -np.inf)


@kernel
def extend(
    binned: Binned, target: Target, work: Workspace, boxes: np.ndarray, scores: np.ndarray
) -> None:
    """Add the best one-sided second condition to each box, whether or not it pays."""
    for i in range(len(boxes)):
        count = select(binned, target, work, boxes[i])
        scope = Scope(FIRST, len(target.layout.axes), count, NO)
        scores[i] = _try_axes(binned, target, work, boxes[i], scope, -np.inf)
        scores[i] -= _penalties(binned, target, boxes[i])
        if scores[i] > -np.inf:
            copy(work.choice, boxes[i, 1])


@kernel
def climb(binned: Binned, target: Target, work: Workspace, box: np.ndarray) -> float:
    """Refill the slots in turn until none of them helps, and return the box's score."""
    now, slot, settled, empty_tried = -np.inf, 0, 0, False
    while settled < len(box):
        empty = box[slot, AXIS] == EMPTY
        settled += 1
        if not (empty and empty_tried):
            empty_tried |= empty
            score = _refill(binned, target, work, box, slot, now)
            if score > now:
                now, settled, empty_tried = score, 1, box[slot, AXIS] == EMPTY
        slot = (slot + 1) % len(box)
    return now


@large_step
def _refill(
    binned: Binned, target: Target, work: Workspace, box: np.ndarray, slot: int, now: float
) -> float:
    """Give a slot its best filling, which may be no condition, if that beats `now`."""
    own = box[slot, AXIS]
    box[slot, AXIS] = EMPTY
    count = select(binned, target, work, box)
    paid = _penalties(binned, target, box)
    clear(work.group, 1)
    for cell in range(target.layout.starts[1]):  # each row is in one cell of the first axis
        add_sums(work.group, 0, work.histogram, cell)
    without = unpenalised(target, work.group[0], work.compared[0], target.min_size)
    floor = max(now + paid, without)
    found = _try_axes(
        binned, target, work, box, Scope(FIRST, len(target.layout.axes), count, YES), floor
    )
    if found > floor:
        copy(work.choice, box[slot])
        return found - paid
    if without - paid > now + TIE:
        return without - paid
    box[slot, AXIS] = own
    return now


@large_step
def _try_axes(
    binned: Binned, target: Target, work: Workspace, box: np.ndarray, scope: Scope, floor: float
) -> float:
    """The best score above `floor` of one more condition on the rows selected, or `floor`.

    The box's own penalties are left out.
    """
    first, stop, count, two_sided = scope
    min_size = target.min_size
    while True:
        best = floor
        for place in range(first, stop if count >= min_size else first):
            axis = target.layout.axes[place]
            about = binned.axes[axis]
            if _uses(binned, box, about.variable):
                continue
            take_axis(binned, target, work, place)
            if work.compared_on_axis[0, VARIANCE] <= 0:
                continue
            if about.nominal:
                best = best_levels(target, work, axis, about.bins, best, min_size)
            else:
                best = best_range(target, work, axis, about, best, (min_size, two_sided))
        if best == floor or target.min_subjects <= 1:
            return best
        # Subjects do not add up along an axis. If the choice has too few, ask for more rows.
        size = size_if_too_few(binned, work, work.choice, target.min_subjects)
        if not size:
            return best
        min_size = max(size, min_size) * 5 // 4 + 1


@step
def _uses(binned: Binned, box: np.ndarray, variable: int) -> bool:
    used = False
    for slot in range(len(box)):
        used |= box[slot, AXIS] != EMPTY and binned.axes[box[slot, AXIS]].variable == variable
    return used


@large_step
def _penalties(binned: Binned, target: Target, box: np.ndarray) -> float:
    total = 0.0
    for condition in box:
        if condition[AXIS] == EMPTY:
            continue
        about, shape = binned.axes[condition[AXIS]], 0
        if about.nominal:
            for level in condition[1:]:
                shape += level != EMPTY
        else:
            shape = (condition[LOW] > 0) + (condition[HIGH] < about.bins)
        total += target.penalty[condition[AXIS], shape]
    return total
