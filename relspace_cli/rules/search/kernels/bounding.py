"""Ruling out the cuts of a node that no better box can have.

The plain bound takes the outer box's events with the inner box's other rows, as if an edge could
take in the one without the other. The tighter one charges each undecided event to one slot, and
counts another row for a slot if no other slot can exclude it. Then

    events <= outer events - sum over edges of CHARGED
    others >= start        - sum over edges of SHED

so events - slope * size is at most a sum of one maximum for each edge. A better box has to reach
a certain value of that quantity, whatever the slope. Only rows at the corners of the box are left
as slack, which shrinks with the square of the runs' lengths and not in proportion to them.
"""

import numpy as np

from relspace_cli.rules.search.kernels.grid import Grid, copy, tally
from relspace_cli.rules.search.kernels.nodes import (
    CHARGED,
    COUNT,
    FIRST,
    LAST,
    LOST,
    SHED,
    Bar,
    Workspace,
)
from relspace_cli.rules.search.kernels.scoring import Goal, best_possible
from relspace_cli.rules.search.kernels.stretches import list_stretches
from relspace_cli.runtime.compiling import step

SLOPES = 2
ROUNDING = 1e-8  # relative; a node is kept if it fails by less


@step
def narrow(
    grid: Grid, goal: Goal, work: Workspace, node: np.ndarray, bar: Bar, ranged: int, box: tuple
) -> bool:
    """Set `work.alive`, and return False if nothing is left.

    `ranged` slots have edges. `box` is the outer box's events, and the inner box's events and
    other rows.
    """
    events, inner_events, inner_others = box
    start = inner_others
    for index in range(ranged):
        _rows_for_slot(grid, work, index, ranged)
        charged, others = tally(grid, work.alone, work.alone)
        start += others - inner_others
        for edge in range(2 * index, 2 * index + 2):
            slot, found = node[work.slots[index]], work.stretches[edge]
            count = list_stretches(grid, work, slot, edge % 2, (events, charged, others), found)
            work.alive[edge, COUNT] = count
        for edge in range(2 * index, 2 * index + 2):
            opposite = work.stretches[edge ^ 1, work.alive[edge ^ 1, COUNT] - 1, SHED]
            if not _trim_alone(goal, work, edge, bar, events, others - opposite):
                return False

    smallest = float(max(goal.min_size, inner_events + inner_others))
    largest = max(smallest, _largest_size(goal, bar, events))
    slope = (_needed(goal, bar, largest + 1) - _needed(goal, bar, smallest)) / (
        largest + 1 - smallest
    )
    low, high = 0.0, 1.0
    slope = min(slope, 0.999)
    for _ in range(SLOPES):
        floor = _least(goal, bar, slope, smallest, largest) - ROUNDING * events
        size = _trim_together(work, 2 * ranged, slope, events, start, floor)
        if size == -np.inf:
            return False
        if smallest <= size <= largest:
            break
        low, high = (low, slope) if size < smallest else (slope, high)
        slope = (low + high) / 2
    return True


@step
def _rows_for_slot(grid: Grid, work: Workspace, index: int, ranged: int) -> None:
    """Events go to the first slot that leaves them undecided; other rows need every other slot."""
    copy(work.outer, work.alone)
    for other in range(ranged):
        if other != index:
            begin = 0 if other < index else grid.event_words
            rows, inner = work.alone[begin:], work.inner[other, begin:]
            for word in range(len(rows)):
                rows[word] &= inner[word]


@step
def _trim_alone(goal: Goal, work: Workspace, edge: int, bar: Bar, events: int, others: int) -> bool:
    """Apply the plain bound to each stretch of one edge."""
    found, first, last = work.stretches[edge], work.alive[edge, COUNT], -1
    for i in range(work.alive[edge, COUNT]):
        left = max(0, others - found[i, SHED])
        if best_possible(goal, events - found[i, LOST], left, goal.min_size) > bar.score:
            first, last = min(first, i), i
    work.alive[edge, FIRST], work.alive[edge, LAST] = first, last
    return last >= 0


@step
def _trim_together(
    work: Workspace, edges: int, slope: float, events: int, others: int, floor: float
) -> float:
    """Drop the stretches with which events - slope * size cannot reach `floor`.

    Returns the size at the maximum, which shows the way to a better slope, or -inf if the
    maximum itself falls short.
    """
    spare, size = events - slope * (events + others) - floor, events + others
    for edge in range(edges):
        found = work.stretches[edge]
        best = _best_stretch(found, work.alive[edge], slope)
        spare += _gain(found, best, slope)
        size -= found[best, CHARGED] + found[best, SHED]
    if spare < 0:
        return -np.inf
    for edge in range(edges):
        found, alive = work.stretches[edge], work.alive[edge]
        enough = _gain(found, _best_stretch(found, alive, slope), slope) - spare
        while _gain(found, alive[FIRST], slope) < enough:
            alive[FIRST] += 1
        while _gain(found, alive[LAST], slope) < enough:
            alive[LAST] -= 1
    return size


@step
def _gain(found: np.ndarray, i: int, slope: float) -> float:
    return slope * (found[i, SHED] + found[i, CHARGED]) - found[i, CHARGED]


@step
def _best_stretch(found: np.ndarray, alive: np.ndarray, slope: float) -> int:
    best, most = alive[FIRST], -np.inf
    for i in range(alive[FIRST], alive[LAST] + 1):
        gain = _gain(found, i, slope)
        best, most = (i, gain) if gain > most else (best, most)
    return best


@step
def _needed(goal: Goal, bar: Bar, size: float) -> float:
    """The events with which a box of this size reaches the bar."""
    excess = bar.score * (size if bar.by_lift else np.sqrt(size))
    return max(goal.min_purity * size, goal.prevalence * size + excess)


@step
def _largest_size(goal: Goal, bar: Bar, events: int) -> float:
    """The inverse of `_needed`."""
    if bar.by_lift:
        size = events / (goal.prevalence + bar.score)
    else:
        root = np.sqrt(bar.score**2 + 4 * goal.prevalence * events) - bar.score
        size = (root / (2 * goal.prevalence)) ** 2
    return min(size, events / goal.min_purity) * (1 + ROUNDING)


@step
def _least(goal: Goal, bar: Bar, slope: float, smallest: float, largest: float) -> float:
    """The lowest events - slope * size of any box that reaches the bar.

    `_needed` is concave up to the size at which the minimum purity takes over, and straight from
    there, so the lowest point is there or at an end.
    """
    margin = max(goal.min_purity - goal.prevalence, 1e-12)
    bend = min(max((bar.score / margin) ** 2, smallest), largest)
    return min(
        _needed(goal, bar, smallest) - slope * smallest,
        _needed(goal, bar, bend) - slope * bend,
        _needed(goal, bar, largest) - slope * largest,
    )
