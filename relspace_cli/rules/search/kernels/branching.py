"""The depth-first walk for lift and z: choose variables and levels, then close in on the cuts.

Each step replaces `nodes[0]` with the nodes that follow from it, and returns their number.
"""

import numpy as np

from relspace_cli.rules.search.kernels.bounding import fewest_events, narrow
from relspace_cli.rules.search.kernels.choosing import add_axis, add_level
from relspace_cli.rules.search.kernels.edges import (
    copy_inner_box,
    inner_box_is_allowed,
    limit_losses,
    select_inner,
    select_outer,
    split_edge,
)
from relspace_cli.rules.search.kernels.grid import (
    EMPTY,
    Grid,
    has_subjects,
    select,
    tally,
)
from relspace_cli.rules.search.kernels.nodes import (
    HEADER,
    LEVEL_SLOT,
    NEXT_AXIS,
    NEXT_LEVEL,
    Counts,
    Walk,
    Weights,
    Workspace,
    bar_of,
)
from relspace_cli.rules.search.kernels.scoring import Goal, best_possible, score
from relspace_cli.runtime.compiling import large_step, lean_kernel, section


@lean_kernel
def explore(
    grid: Grid, goal: Goal, work: Workspace, walk: Walk, depth: int, budget: int
) -> tuple[int, int]:
    """Work off the first `depth` nodes of the stack. Returns the depth left and the steps taken."""
    steps, weights = 0, Weights(grid.event_words, None)
    while 0 < depth < len(walk.stack) - 2 and steps < budget:
        steps += 1
        depth -= 1
        nodes = walk.stack[depth:]
        node, fewest = nodes[0], fewest_events(goal, bar_of(walk))
        if node[HEADER, NEXT_LEVEL] != EMPTY:
            select(grid, node[: node[HEADER, LEVEL_SLOT]], EMPTY, work.outer)
            depth += add_level(grid, work, weights, goal.required, goal.max_levels, nodes, fewest)
        elif node[HEADER, NEXT_AXIS] != EMPTY:
            depth += add_axis(grid, goal.required, nodes, True)
        else:
            depth += _split(grid, goal, work, nodes, walk, fewest)
    return depth, steps


@section
def _split(
    grid: Grid, goal: Goal, work: Workspace, nodes: np.ndarray, walk: Walk, fewest: float
) -> int:
    """Bound a set of boxes. Unless that settles it, split the edge on which most depends."""
    node = nodes[0]
    edge_count = select_outer(grid, work, node)
    if edge_count == EMPTY:
        return 0
    events, others = tally(grid, work.outer, work.outer)
    if events + others < goal.min_size or events < fewest:
        return 0

    edges = work.edges[:edge_count]
    weights = Weights(grid.event_words, None)
    if not limit_losses(grid, work, weights, node, edges, events, events - fewest):
        return 0
    select_inner(grid, work, node, edges)
    inner = Counts(*tally(grid, work.inner, work.inner))
    _offer_inner_box(grid, goal, work, node, walk, inner)
    if best_possible(goal, events, inner.others, goal.min_size) <= bar_of(walk):
        return 0
    if not has_subjects(grid, work.outer, goal.min_subjects, work.seen):
        return 0
    if not narrow(grid, goal, work, node, edges, bar_of(walk), events, inner):
        return 0
    return split_edge(grid, work, nodes, edges)


@large_step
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
