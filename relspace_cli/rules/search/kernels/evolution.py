"""HyperCube's second stage: a genetic algorithm whose children climb to a local optimum.

numba keeps one legacy random generator for each thread, and `evolve` seeds it on entry.
"""

from typing import NamedTuple

import numpy as np

from relspace_cli.rules.search.kernels.climbing import climb, evaluate, improve
from relspace_cli.rules.search.kernels.conditions import Neighbourhood, Scratch
from relspace_cli.rules.search.kernels.grid import (
    AXIS,
    EMPTY,
    HIGH,
    LOW,
    Grid,
    copy,
    copy_box,
    cut_at,
    uses,
)
from relspace_cli.rules.search.kernels.scoring import INVALID, Goal
from relspace_cli.runtime.compiling import kernel, section, step


class Population(NamedTuple):
    boxes: np.ndarray
    anchors: np.ndarray  # the bit of the event that each box keeps in its first climb, or EMPTY
    scores: np.ndarray


class Breeding(NamedTuple):
    seed: int
    children: int
    fine: bool  # use every cut, not only the stored ones
    roaming: float  # the share of children that may change variables


@kernel
def evolve(
    grid: Grid, goal: Goal, scratch: Scratch, population: Population, breeding: Breeding
) -> None:
    """Let every box climb, then breed. A child replaces its parent if it is better and new."""
    np.random.seed(breeding.seed)
    boxes, scores, child = population.boxes, population.scores, scratch.child
    for turn in range(len(boxes) + breeding.children):
        founder = turn < len(boxes)
        parent = turn if founder else _pick(len(boxes))
        copy_box(boxes[parent], child)
        any_axis = (0.0 if founder else np.random.random()) < breeding.roaming
        slot = _pick(len(child))
        if founder:
            scores[turn] = -np.inf
        else:
            slot = _mutate(grid, child, boxes[_pick(len(boxes))], any_axis, breeding.fine)
        anchor = population.anchors[turn] if founder else EMPTY
        moves = Neighbourhood(anchor, breeding.fine, any_axis, goal.min_size)
        now = _repair(grid, goal, scratch, child, moves)
        if _has_required(goal, child):
            if any_axis and breeding.fine and not founder:
                # A look at every cut of every axis is dear, so only the freed slot gets one.
                now = improve(grid, goal, scratch, child, slot, moves, now)
                moves = Neighbourhood(anchor, True, False, goal.min_size)
            now = climb(grid, goal, scratch, child, (slot + 1) % len(child), moves, now)
        new = True
        if not founder:
            for other in scores:
                new &= other != now
        if new and now > scores[parent]:
            copy_box(child, boxes[parent])
            scores[parent] = now


@step
def _pick(count: int) -> int:
    return int(np.random.random() * count)


@step
def _mutate(grid: Grid, child: np.ndarray, mate: np.ndarray, roaming: bool, fine: bool) -> int:
    """Disturb a box, and return the slot that was disturbed last.

    A roaming child takes conditions from its mate, and frees a slot for another variable.
    """
    shifted = _shift_edge(grid, child, _pick(len(child))) if fine or not roaming else EMPTY
    if not roaming:
        return shifted
    freed = _pick(len(child))
    for slot in range(len(child)):
        axis = mate[slot, AXIS]
        if fine:
            freed = slot if axis == EMPTY and np.random.random() < 0.7 else freed
        elif axis != EMPTY and np.random.random() < 0.4 and not uses(grid, child, slot, axis):
            copy(mate[slot], child[slot])
    child[freed, AXIS] = EMPTY
    return freed


@step
def _shift_edge(grid: Grid, box: np.ndarray, start: int) -> int:
    """Move one end of a range, in or out, by few rows or many. Returns the range's slot.

    A rule at the minimum size can gain only by giving rows on one axis and taking them on
    another, which no single exact step does.
    """
    for offset in range(len(box)):
        slot = (start + offset) % len(box)
        axis = box[slot, AXIS]
        if axis == EMPTY or grid.axes[axis].nominal:
            continue
        positions, low, high = grid.axes[axis].positions, box[slot, LOW], box[slot, HIGH]
        end = LOW + _pick(2)
        cut = box[slot, end]
        direction = 1 if cut == 0 else -1 if cut == positions else 2 * _pick(2) - 1
        inside = cut_at(grid, axis, high).rank - cut_at(grid, axis, low).rank
        rows = 0.5 * inside * 0.004 ** np.random.random()
        origin = cut_at(grid, axis, cut).rank
        while 0 <= cut + direction <= positions:
            cut += direction
            here = cut_at(grid, axis, cut)
            width = high - cut if end == LOW else cut - low
            if (here.opens if end == LOW else here.closes) and 0 < width < positions:
                box[slot, end] = cut
                if abs(here.rank - origin) >= rows:
                    break
        return slot
    return start


@step
def _has_required(goal: Goal, box: np.ndarray) -> bool:
    filled = True
    for slot in range(len(goal.required)):
        filled &= box[slot, AXIS] != EMPTY
    return filled


@section
def _repair(
    grid: Grid, goal: Goal, scratch: Scratch, box: np.ndarray, moves: Neighbourhood
) -> float:
    """Fill the required slots, dropping other conditions to make room. Returns the score."""
    dropped = _pick(len(box))
    for _ in range(len(box) + 1):
        for slot in range(len(goal.required)):
            if box[slot, AXIS] == EMPTY:
                improve(grid, goal, scratch, box, slot, moves, INVALID)
        if _has_required(goal, box):
            now, _ = evaluate(grid, goal, scratch, box)
            if now != INVALID or not moves.any_axis:
                return now
        dropped = (dropped + 1) % len(box)
        if dropped >= len(goal.required):
            box[dropped, AXIS] = EMPTY
    return INVALID
