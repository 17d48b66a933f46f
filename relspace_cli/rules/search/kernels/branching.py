"""The exact search's depth-first walk: choose variables and levels, then close in on the cuts."""

from typing import NamedTuple

import numpy as np

from relspace_cli.rules.search.kernels.bounding import narrow
from relspace_cli.rules.search.kernels.climbing import uses
from relspace_cli.rules.search.kernels.grid import (
    AXIS,
    EMPTY,
    HIGH,
    LOW,
    Grid,
    common,
    copy,
    copy_box,
    cut_at,
    has_subjects,
    keep,
    keep_range,
    tally,
)
from relspace_cli.rules.search.kernels.nodes import (
    COUNT,
    FIRST,
    HIGH_INNER,
    HIGH_OUTER,
    LAST,
    LOST,
    LOW_INNER,
    LOW_OUTER,
    NEXT_AXIS,
    NEXT_LEVEL,
    REACH,
    SHED,
    START,
    USED,
    Bar,
    Workspace,
)
from relspace_cli.rules.search.kernels.scoring import Goal, best_possible, score
from relspace_cli.rules.search.kernels.stretches import inward, is_wide, stored_from
from relspace_cli.runtime.compiling import kernel, step

OTHERS_WEIGHT = 0.3  # of an undecided other row against an event, in choosing where to split


class Walk(NamedTuple):
    stack: np.ndarray
    best: np.ndarray  # the best box found; EMPTY if none beat `scores[0]` as it was given
    scores: np.ndarray  # the best score, and the bar, which is at least that
    by_lift: bool


@kernel
def explore(
    grid: Grid, goal: Goal, work: Workspace, walk: Walk, depth: int, budget: int
) -> tuple[int, int]:
    """Work off the first `depth` nodes of the stack. Returns the depth left and the steps taken."""
    steps = 0
    while 0 < depth < len(walk.stack) - 2 and steps < budget:
        steps += 1
        depth -= 1
        nodes = walk.stack[depth:]  # each step replaces nodes[0] with the nodes that follow from it
        if nodes[0, -1, NEXT_LEVEL] != EMPTY:
            depth += _add_level(grid, goal, work, nodes, walk.scores[1])
        elif nodes[0, -1, NEXT_AXIS] != EMPTY:
            depth += _add_axis(grid, goal, nodes)
        else:
            depth += _split(grid, goal, work, nodes, walk)
    return depth, steps


@step
def _add_axis(grid: Grid, goal: Goal, nodes: np.ndarray) -> int:
    """Take the next axis, or leave it for the later ones."""
    node = nodes[0]
    axis, used = node[-1, NEXT_AXIS], node[-1, USED]
    while axis < len(grid.axes) and uses(grid, node[:used], EMPTY, axis):
        axis += 1
    if axis == len(grid.axes):
        return 0
    node[-1, NEXT_AXIS] = axis + 1
    child = nodes[1]
    copy_box(node, child)
    child[used, AXIS], child[-1, USED] = axis, used + 1
    if _lacking(grid, goal, child) > len(node) - 2 - used:
        return 1
    if grid.axes[axis].nominal:
        child[-1, NEXT_LEVEL] = 0
        return 2
    positions = grid.axes[axis].positions
    child[used, LOW_OUTER], child[used, LOW_INNER] = 0, positions - 1
    child[used, HIGH_OUTER], child[used, HIGH_INNER] = positions, 1
    return 1 + _stop_or_go_on(grid, goal, nodes[1:])


@step
def _lacking(grid: Grid, goal: Goal, node: np.ndarray) -> int:
    count = len(goal.required)
    for slot in range(node[-1, USED]):
        for variable in goal.required:
            count -= grid.axes[node[slot, AXIS]].variable == variable
    return count


@step
def _stop_or_go_on(grid: Grid, goal: Goal, nodes: np.ndarray) -> int:
    """A choice of variables is searched as it stands, and extended if there is room."""
    count = int(nodes[0, -1, USED] < len(nodes[0]) - 1)
    if _lacking(grid, goal, nodes[0]):
        return count
    copy_box(nodes[0], nodes[count])
    nodes[count, -1, NEXT_AXIS] = EMPTY
    return count + 1


@step
def _add_level(grid: Grid, goal: Goal, work: Workspace, nodes: np.ndarray, bar: float) -> int:
    """Add the next level with which the set could still gather enough events, or pass it over."""
    node = nodes[0]
    last = node[-1, USED] - 1
    axis, split = node[last, AXIS], grid.event_words
    levels, first = grid.axes[axis].positions, cut_at(grid, axis, 0).stored
    copy(grid.everyone, work.outer)
    for slot in range(last):  # nominal axes come first, so these are all plain conditions
        keep(grid, node[slot], work.outer)

    below = work.stretches[0, :, 0]
    for level in range(levels + 1):
        below[level] = common(work.outer[:split], grid.below[first + level, :split])
    taken = events = 0
    for level in node[last, 1:]:
        if level != EMPTY:
            taken += 1
            events += below[level + 1] - below[level]
    room = min(goal.max_levels, levels - 1) - taken - 1
    chosen, own, richest = EMPTY, 0, 0
    for level in range(levels - 1, node[-1, NEXT_LEVEL] - 1, -1):
        count = below[level + 1] - below[level]
        if best_possible(goal, events + count + room * richest, 0, goal.min_size) > bar:
            chosen, own = level, count
        richest = max(richest, count)
    if chosen == EMPTY:
        return 0

    node[-1, NEXT_LEVEL] = chosen + 1
    copy_box(node, nodes[1])
    nodes[1, last, 1 + taken] = chosen
    count = 2 if room else 1
    if best_possible(goal, events + own, 0, goal.min_size) <= bar:
        return count
    copy_box(nodes[1], nodes[count])
    nodes[count, -1, NEXT_LEVEL] = EMPTY
    return count + _stop_or_go_on(grid, goal, nodes[count:])


@step
def _split(grid: Grid, goal: Goal, work: Workspace, nodes: np.ndarray, walk: Walk) -> int:
    """Bound a set of boxes. Unless that settles it, halve the edge on which most depends."""
    node, ranged = nodes[0], 0
    copy(grid.everyone, work.outer)
    for slot in range(node[-1, USED]):
        if grid.axes[node[slot, AXIS]].nominal:
            keep(grid, node[slot], work.outer)
            continue
        if not _snap(grid, node[slot]):
            return 0
        keep_range(
            grid, node[slot, AXIS], node[slot, LOW_OUTER], node[slot, HIGH_OUTER], work.outer
        )
        work.slots[ranged] = slot
        ranged += 1
    events, others = tally(grid, work.outer, work.outer)
    if events + others < goal.min_size:
        return 0
    if best_possible(goal, events, 0, goal.min_size) <= walk.scores[1]:
        return 0

    copy(work.outer, work.alone)
    for index in range(ranged):
        slot, rows = node[work.slots[index]], work.inner[index]
        copy(work.outer, rows)
        keep_range(grid, slot[AXIS], _inner_cut(grid, slot, 0), _inner_cut(grid, slot, 1), rows)
        for word in range(len(rows)):
            work.alone[word] &= rows[word]
    inner_events, inner_others = tally(grid, work.alone, work.alone)
    _offer_inner_box(grid, goal, work, node, walk, inner_events, inner_events + inner_others)
    bar = Bar(walk.scores[1], walk.by_lift)
    if best_possible(goal, events, inner_others, goal.min_size) <= bar.score:
        return 0
    if not has_subjects(grid, work.outer, goal.min_subjects, work.seen):
        return 0
    if not narrow(grid, goal, work, node, bar, ranged, (events, inner_events, inner_others)):
        return 0
    return _halve(grid, work, nodes, ranged)


@step
def _snap(grid: Grid, slot: np.ndarray) -> bool:
    """Shrink each run of cuts to those that the language allows. False if none is left."""
    axis = slot[AXIS]
    slot[LOW_INNER] = min(slot[LOW_INNER], slot[HIGH_OUTER] - 1)
    slot[HIGH_INNER] = max(slot[HIGH_INNER], slot[LOW_OUTER] + 1)
    for side in range(2):
        outer, direction = LOW_OUTER + 2 * side, inward(side)
        for end, move in ((outer, direction), (outer + 1, -direction)):
            while True:
                if (slot[outer + 1] - slot[outer]) * direction < 0:
                    return False
                cut = cut_at(grid, axis, slot[end])
                if cut.closes if side else cut.opens:
                    break
                slot[end] += move
    return slot[HIGH_INNER] - slot[LOW_INNER] < grid.axes[axis].positions


@step
def _inner_cut(grid: Grid, slot: np.ndarray, side: int) -> int:
    """A long run's inner cut is rounded inwards to a stored one, which is quicker to apply."""
    cut = slot[LOW_INNER + 2 * side]
    if is_wide(grid, slot, side):
        return grid.stored_cut[stored_from(grid, slot[AXIS], cut, inward(side))]
    return cut


@step
def _offer_inner_box(
    grid: Grid, goal: Goal, work: Workspace, node: np.ndarray, walk: Walk, events: int, size: int
) -> None:
    """Every box is the inner box of some node, so this is where better ones are found."""
    if size < goal.min_size or score(goal, events, size) <= walk.scores[0]:
        return
    for slot in node[: node[-1, USED]]:
        if not grid.axes[slot[AXIS]].nominal:
            low, high = _inner_cut(grid, slot, 0), _inner_cut(grid, slot, 1)
            if not (cut_at(grid, slot[AXIS], low).opens and cut_at(grid, slot[AXIS], high).closes):
                return
    if not has_subjects(grid, work.alone, goal.min_subjects, work.seen):
        return
    walk.scores[0] = score(goal, events, size)
    walk.scores[1] = max(walk.scores[0], walk.scores[1])
    for index in range(len(walk.best)):
        slot, condition = node[index], walk.best[index]
        copy(slot[: len(condition)], condition)
        if slot[AXIS] != EMPTY and not grid.axes[slot[AXIS]].nominal:
            condition[LOW], condition[HIGH] = _inner_cut(grid, slot, 0), _inner_cut(grid, slot, 1)


@step
def _halve(grid: Grid, work: Workspace, nodes: np.ndarray, ranged: int) -> int:
    """Cut each edge down to its live stretches, and split the one that holds the most rows."""
    node, changed = nodes[0], False
    widest, most = EMPTY, 0.0
    for edge in range(2 * ranged):
        slot, outer = node[work.slots[edge // 2]], LOW_OUTER + 2 * (edge % 2)
        found, first, last = work.stretches[edge], work.alive[edge, FIRST], work.alive[edge, LAST]
        before = abs(slot[outer + 1] - slot[outer])
        if last + 1 < work.alive[edge, COUNT]:
            slot[outer + 1] = found[last + 1, START] - inward(edge % 2)
        # With a single stretch no row lies along the edge, and any cut will do.
        slot[outer] = found[first, START] if work.alive[edge, COUNT] > 1 else slot[outer + 1]
        changed |= abs(slot[outer + 1] - slot[outer]) < before
        weight = found[last, REACH] - found[first, LOST] + 1e-3 * (last - first)
        weight += OTHERS_WEIGHT * (found[last, SHED] - found[first, SHED])
        widest, most = (edge, weight) if weight > most else (widest, most)
    if widest == EMPTY or work.alive[widest, FIRST] == work.alive[widest, LAST]:
        return int(changed)  # look again, at shorter stretches

    index, outer = work.slots[widest // 2], LOW_OUTER + 2 * (widest % 2)
    middle = (work.alive[widest, FIRST] + work.alive[widest, LAST] + 1) // 2
    copy_box(node, nodes[1])
    nodes[0, index, outer] = work.stretches[widest, middle, START]
    nodes[1, index, outer + 1] = work.stretches[widest, middle, START] - inward(widest % 2)
    return 2
