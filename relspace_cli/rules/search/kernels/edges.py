"""A node's edges: the rows between them, and splitting the node at one of them."""

import numpy as np

from relspace_cli.rules.search.kernels.grid import (
    AXIS,
    EMPTY,
    HIGH,
    LOW,
    Grid,
    copy,
    copy_box,
    cut_at,
    keep,
    keep_range,
)
from relspace_cli.rules.search.kernels.nodes import (
    HEADER,
    HIGH_INNER,
    HIGH_OUTER,
    HIGH_SIDE,
    LOW_INNER,
    LOW_OUTER,
    LOW_SIDE,
    USED,
    Weights,
    Workspace,
    inner,
    inward,
    outer,
)
from relspace_cli.rules.search.kernels.stretches import events_in, is_wide, stored_from
from relspace_cli.runtime.compiling import section, step

OTHERS_WEIGHT = 0.3  # of an undecided other row against an event, in choosing where to split
OUTER_SHARE = 0.6  # of an edge's undecided events, which go to the outer part of a split


@step
def select_outer(grid: Grid, work: Workspace, node: np.ndarray) -> int:
    """Fill `work.outer` and `work.edges`. Returns the number of edges, or EMPTY if no box fits."""
    copy(grid.everyone, work.outer)
    count = 0
    for slot in range(node[HEADER, USED]):
        if not grid.axes[node[slot, AXIS]].nominal:
            if not _snap(grid, node[slot]):
                return EMPTY
            for side in (LOW_SIDE, HIGH_SIDE):
                work.edges[count].slot, work.edges[count].side = slot, side
                count += 1
        keep(grid, node[slot], work.outer)
    return count


@step
def select_inner(grid: Grid, work: Workspace, node: np.ndarray, edges: np.ndarray) -> None:
    """Fill `work.inner`, `work.near` and `work.within`."""
    copy(work.outer, work.inner)
    copy(work.outer, work.near)
    for low_edge in range(0, len(edges), 2):
        slot, within = node[edges[low_edge].slot], work.within[edges[low_edge].slot]
        low, high = inner_range(grid, slot)
        copy(work.outer, within)
        keep_range(grid, slot[AXIS], low, high, within)
        for word in range(len(within)):
            inside = work.inner[word]
            work.near[word] = work.near[word] & within[word] | inside
            work.inner[word] = inside & within[word]


@section
def limit_losses(
    grid: Grid,
    work: Workspace,
    weights: Weights,
    node: np.ndarray,
    edges: np.ndarray,
    events: int,
    spare: float,
) -> bool:
    """Move each inner cut out until its edge alone loses at most `spare` of the outer `events`.

    This reads the events only, and leaves a larger inner box for the dearer bounds. Returns False
    if no box is left.
    """
    for edge in edges:
        slot, side, direction = node[edge.slot], edge.side, inward(edge.side)
        kept = stored_from(grid, slot[AXIS], slot[outer(side)], -direction)
        probe = stored_from(grid, slot[AXIS], slot[inner(side)], -direction)
        refused = probe + direction
        while probe != kept:  # a bisection that tries the inner end first
            below = events_in(weights, work.outer, grid.below[probe])
            if (below if side == LOW_SIDE else events - below) > spare:
                refused = probe
                slot[inner(side)] = grid.stored_cut[refused] - direction
            else:
                kept = probe
            probe = kept + direction * (abs(refused - kept) // 2)
        if side == HIGH_SIDE and not _snap(grid, slot):
            return False
    return True


@step
def _snap(grid: Grid, slot: np.ndarray) -> bool:
    """Shrink each run of cuts to those that the language allows. False if none is left."""
    axis = slot[AXIS]
    slot[LOW_INNER] = min(slot[LOW_INNER], slot[HIGH_OUTER] - 1)
    slot[HIGH_INNER] = max(slot[HIGH_INNER], slot[LOW_OUTER] + 1)
    for side in (LOW_SIDE, HIGH_SIDE):
        for end, move in ((outer(side), inward(side)), (inner(side), -inward(side))):
            while True:
                if (slot[inner(side)] - slot[outer(side)]) * inward(side) < 0:
                    return False
                cut = cut_at(grid, axis, slot[end])
                if cut.opens if side == LOW_SIDE else cut.closes:
                    break
                slot[end] += move
    return slot[HIGH_INNER] - slot[LOW_INNER] < grid.axes[axis].positions


@step
def inner_range(grid: Grid, slot: np.ndarray) -> tuple[int, int]:
    """A long run's inner cut is rounded inwards to a stored one, which is quicker to apply."""
    low, high = slot[LOW_INNER], slot[HIGH_INNER]
    if is_wide(grid, slot, LOW_SIDE):
        low = grid.stored_cut[stored_from(grid, slot[AXIS], low, inward(LOW_SIDE))]
    if is_wide(grid, slot, HIGH_SIDE):
        high = grid.stored_cut[stored_from(grid, slot[AXIS], high, inward(HIGH_SIDE))]
    return low, high


@step
def inner_box_is_allowed(grid: Grid, node: np.ndarray) -> bool:
    """Rounding may have moved an inner cut to one that the language does not have."""
    for slot in node[: node[HEADER, USED]]:
        if not grid.axes[slot[AXIS]].nominal:
            low, high = inner_range(grid, slot)
            if not (cut_at(grid, slot[AXIS], low).opens and cut_at(grid, slot[AXIS], high).closes):
                return False
    return True


@step
def copy_inner_box(grid: Grid, node: np.ndarray, box: np.ndarray) -> None:
    for index in range(len(box)):
        slot, condition = node[index], box[index]
        copy(slot[: len(condition)], condition)
        if slot[AXIS] != EMPTY and not grid.axes[slot[AXIS]].nominal:
            condition[LOW], condition[HIGH] = inner_range(grid, slot)
            for column in range(HIGH + 1, len(condition)):
                condition[column] = EMPTY


@step
def split_edge(grid: Grid, work: Workspace, nodes: np.ndarray, edges: np.ndarray) -> int:
    """Cut each edge down to its live stretches, and split the one that holds the most rows.

    Returns the number of nodes that take the place of `nodes[0]`.
    """
    node, changed = nodes[0], False
    widest, most = EMPTY, 0.0
    for index in range(len(edges)):
        edge, stretches = edges[index], work.stretches[index]
        slot, side = node[edge.slot], edge.side
        first, last = stretches[edge.first], stretches[edge.last]
        before = abs(slot[inner(side)] - slot[outer(side)])
        if edge.last + 1 < edge.stretches:
            slot[inner(side)] = stretches[edge.last + 1].start - inward(side)
        if edge.stretches > 1:
            slot[outer(side)] = first.start
        else:
            _settle(grid, slot, side, edges[index + inward(side)].stretches == 1)
        changed |= abs(slot[inner(side)] - slot[outer(side)]) < before
        undecided = last.charged_at_end - first.charged + 1e-3 * (edge.last - edge.first)
        undecided += OTHERS_WEIGHT * (last.shed - first.shed)
        # A split decides half of a long run's rows, but all of those between two cuts.
        undecided *= 1 + 1 / max(1, abs(slot[inner(side)] - slot[outer(side)]))
        if undecided > most:
            widest, most = index, undecided
    if widest == EMPTY or edges[widest].first == edges[widest].last:
        return 1 if changed else 0  # look again, at shorter stretches

    edge = edges[widest]
    middle = _middle(work.stretches[widest, edge.first : edge.last + 1])
    copy_box(node, nodes[1])
    nodes[0, edge.slot, outer(edge.side)] = middle
    nodes[1, edge.slot, inner(edge.side)] = middle - inward(edge.side)
    return 2


@step
def _middle(live: np.ndarray) -> int:
    """The start of the later stretch at which about `OUTER_SHARE` of the events are lost."""
    undecided = live[-1].charged_at_end - live[0].charged
    if not undecided:
        return live[len(live) // 2].start
    wanted, best = live[0].charged + OUTER_SHARE * undecided, 1
    for i in range(2, len(live)):
        if live[i - 1].charged + live[i].charged < 2 * wanted:  # nearer than the one before
            best = i
    return live[best].start


@step
def _settle(grid: Grid, slot: np.ndarray, side: int, opposite_is_idle: bool) -> None:
    """No row lies along this edge, so one cut will do for all.

    The end of the axis spares the condition a bound, but a condition must keep one. If both edges
    could go to their ends, the choice waits until no row lies along either.
    """
    low_at_end = slot[LOW_OUTER] == 0
    high_at_end = slot[HIGH_OUTER] == grid.axes[slot[AXIS]].positions
    if low_at_end and high_at_end:
        if opposite_is_idle:
            slot[outer(side)] = slot[inner(side)]
    elif low_at_end if side == LOW_SIDE else high_at_end:
        slot[inner(side)] = slot[outer(side)]
    else:
        slot[outer(side)] = slot[inner(side)]
