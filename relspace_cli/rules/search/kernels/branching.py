"""The exact search's depth-first walk: choose variables and levels, then close in on the cuts.

Each step replaces `nodes[0]` with the nodes that follow from it, and returns their number.
"""

import numpy as np

from relspace_cli.rules.search.kernels.bounding import narrow
from relspace_cli.rules.search.kernels.climbing import uses
from relspace_cli.rules.search.kernels.edges import (
    copy_inner_box,
    halve,
    inner_box_is_allowed,
    select_inner,
    select_outer,
)
from relspace_cli.rules.search.kernels.grid import (
    AXIS,
    EMPTY,
    LEVELS,
    Grid,
    common,
    copy_box,
    cut_at,
    has_subjects,
    select,
    tally,
)
from relspace_cli.rules.search.kernels.nodes import (
    HEADER,
    HIGH_INNER,
    HIGH_OUTER,
    LOW_INNER,
    LOW_OUTER,
    NEXT_AXIS,
    NEXT_LEVEL,
    USED,
    Counts,
    Walk,
    Workspace,
    bar_of,
)
from relspace_cli.rules.search.kernels.scoring import Goal, best_possible, score
from relspace_cli.runtime.compiling import kernel, step


@kernel
def explore(
    grid: Grid, goal: Goal, work: Workspace, walk: Walk, depth: int, budget: int
) -> tuple[int, int]:
    """Work off the first `depth` nodes of the stack. Returns the depth left and the steps taken."""
    steps = 0
    while 0 < depth < len(walk.stack) - 2 and steps < budget:
        steps += 1
        depth -= 1
        nodes = walk.stack[depth:]
        if nodes[0, HEADER, NEXT_LEVEL] != EMPTY:
            depth += _add_level(grid, goal, work, nodes, bar_of(walk))
        elif nodes[0, HEADER, NEXT_AXIS] != EMPTY:
            depth += _add_axis(grid, goal, nodes)
        else:
            depth += _split(grid, goal, work, nodes, walk)
    return depth, steps


@step
def _add_axis(grid: Grid, goal: Goal, nodes: np.ndarray) -> int:
    """Take the next axis, or leave it for the later ones."""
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
    if _lacking(grid, goal, child) > _free_slots(child):
        return 1
    if grid.axes[axis].nominal:
        child[HEADER, NEXT_LEVEL] = 0
        return 2
    positions = grid.axes[axis].positions
    child[used, LOW_OUTER], child[used, LOW_INNER] = 0, positions - 1
    child[used, HIGH_OUTER], child[used, HIGH_INNER] = positions, 1
    return 1 + _stop_or_go_on(grid, goal, nodes[1:])


@step
def _free_slots(node: np.ndarray) -> int:
    return len(node[:HEADER]) - node[HEADER, USED]


@step
def _lacking(grid: Grid, goal: Goal, node: np.ndarray) -> int:
    """How many of the required variables the node has yet to take."""
    count = len(goal.required)
    for slot in range(node[HEADER, USED]):
        for variable in goal.required:
            if grid.axes[node[slot, AXIS]].variable == variable:
                count -= 1
    return count


@step
def _stop_or_go_on(grid: Grid, goal: Goal, nodes: np.ndarray) -> int:
    """A choice of variables is searched as it stands, and extended if there is room."""
    count = 1 if _free_slots(nodes[0]) else 0
    if _lacking(grid, goal, nodes[0]):
        return count
    copy_box(nodes[0], nodes[count])
    nodes[count, HEADER, NEXT_AXIS] = EMPTY
    return count + 1


@step
def _add_level(grid: Grid, goal: Goal, work: Workspace, nodes: np.ndarray, bar: float) -> int:
    """Add the next level with which the set could still gather enough events, or pass it over."""
    node = nodes[0]
    last = node[HEADER, USED] - 1
    axis, split = node[last, AXIS], grid.event_words
    levels, first = grid.axes[axis].positions, cut_at(grid, axis, 0).stored
    select(grid, node[:last], EMPTY, work.outer)
    before = 0
    for level in range(levels):
        so_far = common(work.outer[:split], grid.below[first + level + 1, :split])
        work.level_events[level], before = so_far - before, so_far

    taken = events = 0
    for level in node[last, LEVELS:]:
        if level != EMPTY:
            taken += 1
            events += work.level_events[level]
    room = min(goal.max_levels, levels - 1) - taken - 1  # for levels after the one now chosen
    chosen, richest = EMPTY, 0
    for level in range(levels - 1, node[HEADER, NEXT_LEVEL] - 1, -1):
        most = events + work.level_events[level] + room * richest
        if best_possible(goal, most, 0, goal.min_size) > bar:
            chosen = level
        richest = max(richest, work.level_events[level])
    if chosen == EMPTY:
        return 0

    node[HEADER, NEXT_LEVEL] = chosen + 1
    copy_box(node, nodes[1])
    nodes[1, last, LEVELS + taken] = chosen
    count = 2 if room else 1
    if best_possible(goal, events + work.level_events[chosen], 0, goal.min_size) <= bar:
        return count
    copy_box(nodes[1], nodes[count])
    nodes[count, HEADER, NEXT_LEVEL] = EMPTY
    return count + _stop_or_go_on(grid, goal, nodes[count:])


@step
def _split(grid: Grid, goal: Goal, work: Workspace, nodes: np.ndarray, walk: Walk) -> int:
    """Bound a set of boxes. Unless that settles it, halve the edge on which most depends."""
    node = nodes[0]
    edge_count = select_outer(grid, work, node)
    if edge_count == EMPTY:
        return 0
    events, others = tally(grid, work.outer, work.outer)
    if events + others < goal.min_size:
        return 0
    if best_possible(goal, events, 0, goal.min_size) <= bar_of(walk):
        return 0

    edges = work.edges[:edge_count]
    select_inner(grid, work, node, edges)
    inner = Counts(*tally(grid, work.inner, work.inner))
    _offer_inner_box(grid, goal, work, node, walk, inner)
    if best_possible(goal, events, inner.others, goal.min_size) <= bar_of(walk):
        return 0
    if not has_subjects(grid, work.outer, goal.min_subjects, work.seen):
        return 0
    if not narrow(grid, goal, work, node, edges, bar_of(walk), events, inner):
        return 0
    return halve(work, nodes, edges)


@step
def _offer_inner_box(
    grid: Grid, goal: Goal, work: Workspace, node: np.ndarray, walk: Walk, inner: Counts
) -> None:
    """Every box is the inner box of some node, so this is where better ones are found."""
    size = inner.events + inner.others
    if size < goal.min_size or score(goal, inner.events, size) <= walk.best[0]:
        return
    if inner_box_is_allowed(grid, node) and has_subjects(
        grid, work.inner, goal.min_subjects, work.seen
    ):
        walk.best[0] = score(goal, inner.events, size)
        copy_inner_box(grid, node, walk.box)
