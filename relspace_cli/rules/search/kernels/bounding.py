"""Ruling out the cuts of a node that no better box can have.

The plain bound takes the outer box's events with the inner box's other rows, as if an edge could
take in the one without the other. The tighter one charges each undecided event to one slot, and
counts another row for a slot if no other slot can exclude it. Then

    events <= outer events   - sum over edges of `charged`
    others >= others counted - sum over edges of `shed`

so events - slope * size is at most a sum of one maximum for each edge. A better box has to reach
a certain value of that quantity, whatever the slope. Only rows at the corners of the box are left
as slack, which shrinks with the square of the runs' lengths and not in proportion to them.

An example, which a test repeats. Each cell has 10 rows, and these many events:

             x = 0   x = 1   x = 2
    y = 0      8       6       1
    y = 1      6       5       1
    y = 2      1       1       1

The node "x <= 0 or 1, and y <= 0 or 1" holds four boxes. Its outer box has 25 events, and its
inner box, the top left cell, has 2 other rows. The plain bound on the purity is 25 / 27 = 0.93.

Can any of the four beat a purity of 0.85, that is, have events - 0.85 * size above 0? Each edge
alone keeps 6 events and 4 other rows out of the inner box. Both keep out the corner cell, so its
5 other rows are not counted, and its 5 events are shared out: say 3 to x and 2 to y. With both
edges out, that makes 25 - 0.85 * (25 + 2 + 4 + 4) = -4.75. Moving x in adds 0.85 * (9 + 4) - 9 =
2.05, and moving y in adds 0.85 * (8 + 4) - 8 = 2.2. The most is -0.5, so the node is dropped. The
same holds down to a purity of 0.8, which is that of the best of the four.
"""

import numpy as np

from relspace_cli.rules.search.kernels.grid import Grid
from relspace_cli.rules.search.kernels.nodes import Counts, Weights, Workspace
from relspace_cli.rules.search.kernels.scoring import Goal, best_possible
from relspace_cli.rules.search.kernels.stretches import list_stretches, others_in
from relspace_cli.runtime.compiling import section, step

SLOPES = 2
ROUNDING = 1e-8  # relative; a node is kept if it fails by less


@section
def narrow(
    grid: Grid,
    goal: Goal,
    work: Workspace,
    node: np.ndarray,
    edges: np.ndarray,
    bar: float,
    events: int,
    inner: Counts,
) -> bool:
    """Set each edge's live stretches. False if none is left. `events` are the outer box's."""
    weights = Weights(grid.event_words, None)
    others = others_in(weights, work.near, work.near)
    if best_possible(goal, events, others, goal.min_size) > bar:  # too few to rule anything out
        others = 0
    list_stretches(grid, work, weights, node, edges, others)
    if not others:
        return True

    smallest = float(max(goal.min_size, inner.events + inner.others))
    largest = max(smallest, _largest_size(goal, bar, events))
    rise = _needed(goal, bar, largest + 1) - _needed(goal, bar, smallest)
    slope = min(rise / (largest + 1 - smallest), 0.999)
    flattest, steepest = 0.0, 1.0
    for _ in range(SLOPES):
        floor = _least(goal, bar, slope, smallest, largest) - ROUNDING * events
        size = trim_together(work, edges, slope, Counts(events, others), floor)
        if size == -np.inf:
            return False
        if size < smallest:
            steepest = slope
        elif size > largest:
            flattest = slope
        else:
            break
        slope = (flattest + steepest) / 2
    return True


@step
def trim_together(
    work: Workspace, edges: np.ndarray, slope: float, start: Counts, floor: float
) -> float:
    """Drop the stretches with which events - slope * size cannot reach `floor`.

    `start` has every edge out. Returns the size at the maximum, which shows the way to a better
    slope, or -inf if the maximum itself falls short.
    """
    size = start.events + start.others
    spare = start.events - slope * size - floor
    for index in range(len(edges)):
        best = _best_stretch(edges[index], work.stretches[index], slope)
        spare += _gain(best, slope)
        size -= best.charged + best.shed
    if spare < 0:
        return -np.inf
    for index in range(len(edges)):
        edge, stretches = edges[index], work.stretches[index]
        enough = _gain(_best_stretch(edge, stretches, slope), slope) - spare
        while _gain(stretches[edge.first], slope) < enough:
            edge.first += 1
        while _gain(stretches[edge.last], slope) < enough:
            edge.last -= 1
    return size


@step
def _gain(stretch: np.record, slope: float) -> float:
    return slope * (stretch.shed + stretch.charged) - stretch.charged


@step
def _best_stretch(edge: np.record, stretches: np.ndarray, slope: float) -> np.record:
    best, most = edge.first, -np.inf
    for i in range(edge.first, edge.last + 1):
        gain = _gain(stretches[i], slope)
        if gain > most:
            best, most = i, gain
    return stretches[best]


@step
def fewest_events(goal: Goal, bar: float) -> float:
    """No box with fewer events beats the bar."""
    size = float(goal.min_size)
    if not goal.by_lift:
        size = max(size, (bar / (1 - goal.prevalence)) ** 2)  # of a box that holds only events
    return _needed(goal, bar, size) * (1 - ROUNDING)


@step
def _needed(goal: Goal, bar: float, size: float) -> float:
    """The events with which a box of this size reaches the bar."""
    excess = bar * (size if goal.by_lift else np.sqrt(size))
    return max(goal.min_purity * size, goal.prevalence * size + excess)


@step
def _largest_size(goal: Goal, bar: float, events: int) -> float:
    """The inverse of `_needed`."""
    if goal.by_lift:
        size = events / (goal.prevalence + bar)
    else:
        root = np.sqrt(bar**2 + 4 * goal.prevalence * events) - bar
        size = (root / (2 * goal.prevalence)) ** 2
    return min(size, events / goal.min_purity) * (1 + ROUNDING)


@step
def _least(goal: Goal, bar: float, slope: float, smallest: float, largest: float) -> float:
    """The lowest events - slope * size of any box that reaches the bar.

    `_needed` is concave up to the size at which the minimum purity takes over, and straight from
    there, so the lowest point is there or at an end.
    """
    margin = max(goal.min_purity - goal.prevalence, 1e-12)
    bend = min(max((bar / margin) ** 2, smallest), largest)
    return min(
        _needed(goal, bar, smallest) - slope * smallest,
        _needed(goal, bar, bend) - slope * bend,
        _needed(goal, bar, largest) - slope * largest,
    )
