"""The upper part of the exact search's tree, which chooses variables and sets of levels.

Each step replaces `nodes[0]` with the nodes that follow from it, and returns their number.
"""

import numpy as np

from relspace_cli.rules.search.kernels.grid import AXIS, EMPTY, LEVELS, Grid, copy_box, cut_at, uses
from relspace_cli.rules.search.kernels.nodes import (
    HEADER,
    HIGH_INNER,
    HIGH_OUTER,
    LEVEL_SLOT,
    LOW_INNER,
    LOW_OUTER,
    NEXT_AXIS,
    NEXT_LEVEL,
    USED,
    Weights,
    Workspace,
)
from relspace_cli.rules.search.kernels.stretches import events_in
from relspace_cli.runtime.compiling import large_step, step


@large_step
def add_axis(grid: Grid, required: np.ndarray, nodes: np.ndarray, levels_next: bool) -> int:
    """Take the next axis, or leave it for the later ones.

    A nominal axis gets its levels next, or is left without until all the variables are settled.
    """
    node = nodes[0]
    axis, used = node[HEADER, NEXT_AXIS], node[HEADER, USED]
    while axis < len(grid.axes) and uses(grid, node[:used], EMPTY, axis):
        axis += 1
    if axis == len(grid.axes):
        return 0
    node[HEADER, NEXT_AXIS] = axis + 1
    child = nodes[1]
    copy_box(node, child)
    child[used, AXIS], child[HEADER, USED] = axis, used + 1
    if _lacking(grid, required, child) > _free_slots(child):
        return 1
    if not grid.axes[axis].nominal:
        positions = grid.axes[axis].positions
        child[used, LOW_OUTER], child[used, LOW_INNER] = 0, positions - 1
        child[used, HIGH_OUTER], child[used, HIGH_INNER] = positions, 1
    elif levels_next:
        child[HEADER, LEVEL_SLOT], child[HEADER, NEXT_LEVEL] = used, 0
        return 2
    return 1 + _stop_or_go_on(grid, required, nodes[1:])


@step
def _free_slots(node: np.ndarray) -> int:
    return len(node[:HEADER]) - node[HEADER, USED]


@step
def _lacking(grid: Grid, required: np.ndarray, node: np.ndarray) -> int:
    """How many of the required variables the node has yet to take."""
    count = len(required)
    for slot in range(node[HEADER, USED]):
        for variable in required:
            if grid.axes[node[slot, AXIS]].variable == variable:
                count -= 1
    return count


@step
def _stop_or_go_on(grid: Grid, required: np.ndarray, nodes: np.ndarray) -> int:
    """A choice of variables is searched as it stands, and extended if there is room."""
    count = 1 if _free_slots(nodes[0]) else 0
    if _lacking(grid, required, nodes[0]):
        return count
    copy_box(nodes[0], nodes[count])
    nodes[count, HEADER, NEXT_AXIS] = EMPTY
    return count + 1


@large_step
def add_level(
    grid: Grid,
    work: Workspace,
    weights: Weights,
    required: np.ndarray,
    max_levels: int,
    nodes: np.ndarray,
    fewest: float,
) -> int:
    """Add the next level with which the set could still gather `fewest` of the events in
    `work.outer`, or pass it over."""
    node = nodes[0]
    slot = node[HEADER, LEVEL_SLOT]
    axis = node[slot, AXIS]
    levels, first = grid.axes[axis].positions, cut_at(grid, axis, 0).stored
    before = 0
    for level in range(levels):
        so_far = events_in(weights, work.outer, grid.below[first + level + 1])
        work.level_events[level], before = so_far - before, so_far

    taken = events = 0
    for level in node[slot, LEVELS:]:
        if level != EMPTY:
            taken += 1
            events += work.level_events[level]
    room = min(max_levels, levels - 1) - taken - 1  # for levels after the one now chosen
    chosen, richest = EMPTY, 0
    for level in range(levels - 1, node[HEADER, NEXT_LEVEL] - 1, -1):
        if events + work.level_events[level] + room * richest >= fewest:
            chosen = level
        richest = max(richest, work.level_events[level])
    if chosen == EMPTY:
        return 0

    node[HEADER, NEXT_LEVEL] = chosen + 1
    copy_box(node, nodes[1])
    nodes[1, slot, LEVELS + taken] = chosen
    count = 2 if room else 1
    if events + work.level_events[chosen] < fewest:
        return count
    copy_box(nodes[1], nodes[count])
    nodes[count, HEADER, NEXT_LEVEL] = EMPTY
    if node[HEADER, NEXT_AXIS] == EMPTY:
        return count + 1
    return count + _stop_or_go_on(grid, required, nodes[count:])
