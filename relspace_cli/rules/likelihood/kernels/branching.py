"""The exact search's depth-first walk under the likelihood.

It is that of `search.kernels.branching`, with two changes. Rows are weighted by the line of
`chords`. And levels are chosen after all the variables, since those decide which rows a box is
compared with.
"""

from typing import NamedTuple

import numpy as np

from relspace_cli.rules.likelihood.kernels.chords import Bar, Line, chord, trace_reach
from relspace_cli.rules.likelihood.kernels.conditions import TIE
from relspace_cli.rules.likelihood.kernels.sums import (
    EVENTS,
    EXCESS,
    ROWS,
    SUMS,
    VARIANCE,
    add_sums,
    clear,
    likelihood_ratio,
)
from relspace_cli.rules.search.kernels.bounding import trim_together
from relspace_cli.rules.search.kernels.choosing import add_axis, add_level
from relspace_cli.rules.search.kernels.edges import (
    copy_inner_box,
    inner_box_is_allowed,
    inner_range,
    limit_losses,
    select_inner,
    select_outer,
    split_edge,
)
from relspace_cli.rules.search.kernels.grid import (
    AXIS,
    EMPTY,
    LEVELS,
    ONE,
    Grid,
    common,
    copy,
    has_subjects,
    keep,
    keep_range,
    lowest_bit,
)
from relspace_cli.rules.search.kernels.nodes import (
    HEADER,
    HIGH_OUTER,
    LEVEL_SLOT,
    LOW_OUTER,
    NEXT_AXIS,
    NEXT_LEVEL,
    USED,
    Counts,
    Walk,
    Weights,
    Workspace,
    bar_of,
    inner,
    outer,
)
from relspace_cli.rules.search.kernels.stretches import events_in, list_stretches, others_in
from relspace_cli.runtime.compiling import large_step, lean_kernel, popcount, section, step

_HEAVIEST = 2.0**30  # no row's weight is larger


class Terms(NamedTuple):
    """The objective, on the bits of a grid."""

    sums: np.ndarray  # [bit, SUMS]
    words: np.ndarray  # see `chords.WORD_FIELDS`
    events: np.ndarray  # a bitset
    skew: float
    reference: float  # see `Likelihood.reference`
    penalty: np.ndarray  # [axis, the number of bounds or of levels]
    required: np.ndarray
    max_levels: int
    min_size: int
    min_subjects: int
    min_risk: float
    least_variance: float  # of any row
    most_variance: float
    most_excess: float  # in size


class Room(NamedTuple):
    """What the walk needs beyond the usual `Workspace`."""

    axes: np.ndarray  # [slot]: those for which `compared` holds
    measured: np.ndarray  # the bitset of the rows in which they are measured
    compared: np.ndarray  # [1, SUMS]: of those rows
    inner: np.ndarray  # [1, SUMS]: of the inner box
    undecided: np.ndarray  # a bitset
    corners: np.ndarray  # of the reach
    weights: np.ndarray  # [word]


@lean_kernel
def explore(
    grid: Grid, terms: Terms, work: Workspace, room: Room, walk: Walk, depth: int, budget: int
) -> tuple[int, int]:
    """Work off the first `depth` nodes of the stack. Returns the depth left and the steps taken."""
    steps = 0
    while 0 < depth < len(walk.stack) - 2 and steps < budget:
        steps += 1
        depth -= 1
        nodes = walk.stack[depth:]
        if nodes[0, HEADER, NEXT_AXIS] != EMPTY:
            depth += add_axis(grid, terms.required, nodes, False)
            continue
        _sum_compared(grid, terms, room, nodes[0])
        if _needs_levels(nodes[0]):
            depth += _add_level(grid, terms, work, room, nodes, walk)
        else:
            depth += _split(grid, terms, work, room, nodes, walk)
    return depth, steps


@step
def _needs_levels(node: np.ndarray) -> bool:
    """Whether a set of levels is open. If none is, open the first that is still empty."""
    if node[HEADER, NEXT_LEVEL] != EMPTY:
        return True
    for slot in range(node[HEADER, USED]):
        if node[slot, LEVELS] == EMPTY:
            node[HEADER, LEVEL_SLOT], node[HEADER, NEXT_LEVEL] = slot, 0
            return True
    return False


@large_step
def _sum_compared(grid: Grid, terms: Terms, room: Room, node: np.ndarray) -> None:
    known = True
    for slot in range(len(room.axes)):
        known &= room.axes[slot] == node[slot, AXIS]
        room.axes[slot] = node[slot, AXIS]
    if known:
        return
    copy(grid.everyone, room.measured)
    for axis in room.axes[: node[HEADER, USED]]:
        keep_range(grid, axis, 0, grid.axes[axis].positions, room.measured)
    _sum_rows(terms, room.measured, room.compared)
    room.compared[0, VARIANCE] += terms.reference


@large_step
def _sum_rows(terms: Terms, rows: np.ndarray, total: np.ndarray) -> None:
    clear(total, 1)
    for index in range(len(rows)):
        word = rows[index]
        if terms.words[index].alike:
            for i in range(SUMS):
                total[0, i] += popcount(word) * terms.sums[64 * index, i]
            continue
        while word:
            add_sums(total, 0, terms.sums, 64 * index + lowest_bit(word))
            word &= word - ONE


@large_step
def _penalty(grid: Grid, terms: Terms, node: np.ndarray, of_inner_box: bool) -> float:
    """The inner box's, or else the least that any box of the node pays."""
    total = 0.0
    for index in range(node[HEADER, USED]):
        slot, shape = node[index], 0
        axis = grid.axes[slot[AXIS]]
        if axis.nominal:
            for level in slot[LEVELS:]:
                shape += level != EMPTY
            may_grow = node[HEADER, NEXT_LEVEL] != EMPTY and index >= node[HEADER, LEVEL_SLOT]
        else:
            low, high = slot[LOW_OUTER], slot[HIGH_OUTER]
            if of_inner_box:
                low, high = inner_range(grid, slot)
            shape, may_grow = (low > 0) + (high < axis.positions), False
        penalties = terms.penalty[slot[AXIS], max(1, shape) :]
        least = penalties[0]
        if may_grow:
            for penalty in penalties:
                least = min(least, penalty)
        total += least
    return total


@large_step
def _line(grid: Grid, terms: Terms, room: Room, node: np.ndarray, walk: Walk) -> Line:
    """For the boxes that hold `room.inner` and some of `room.undecided`."""
    inner, compared = room.inner[0], room.compared[0]
    count = trace_reach(
        terms.words,
        room.undecided,
        inner[VARIANCE],
        inner[EXCESS],
        compared[VARIANCE],
        room.corners,
    )
    bar = Bar(bar_of(walk) + TIE + _penalty(grid, terms, node, False), compared, terms.skew)
    lacking = max(0.0, terms.min_size - inner[ROWS])
    return chord(bar, room.corners[:count], inner[VARIANCE] + lacking * terms.least_variance)


@large_step
def _set_weights(terms: Terms, slope: float, weights: np.ndarray) -> tuple[int, float]:
    """Bound excess - slope * variance from above in each word, and keep its size in whole units.

    Returns the first word in which it is negative, and the units that make 1.
    """
    units = _HEAVIEST / (terms.most_excess + abs(slope) * terms.most_variance)
    split = 0
    for index in range(len(weights)):
        word = terms.words[index]
        most = word.excess - slope * (word.least_variance if slope > 0 else word.most_variance)
        if word.ratio > slope:
            split = index + 1
            most = min(most, (word.ratio - slope) * word.most_variance)
            weights[index] = int(max(most, 0.0) * units) + 1
        else:
            most = min(most, (word.ratio - slope) * word.least_variance)
            weights[index] = int(min(-most * units, _HEAVIEST))
    return split, units


@section
def _add_level(
    grid: Grid, terms: Terms, work: Workspace, room: Room, nodes: np.ndarray, walk: Walk
) -> int:
    node = nodes[0]
    copy(room.measured, work.outer)
    for slot in range(node[HEADER, LEVEL_SLOT]):
        keep(grid, node[slot], work.outer)
    copy(work.outer, room.undecided)
    clear(room.inner, 1)
    line = _line(grid, terms, room, node, walk)
    if line.floor == np.inf:
        return 0
    split, units = _set_weights(terms, line.slope, room.weights)
    weights, fewest = Weights(split, room.weights), line.floor * units
    return add_level(grid, work, weights, terms.required, terms.max_levels, nodes, fewest)


@section
def _split(
    grid: Grid, terms: Terms, work: Workspace, room: Room, nodes: np.ndarray, walk: Walk
) -> int:
    """Bound a set of boxes. Unless that settles it, split the edge on which most depends."""
    node = nodes[0]
    edge_count = select_outer(grid, work, node)
    if edge_count == EMPTY or common(work.outer, work.outer) < terms.min_size:
        return 0
    edges = work.edges[:edge_count]
    limited = False
    while True:
        select_inner(grid, work, node, edges)
        _sum_rows(terms, work.inner, room.inner)
        _offer_inner_box(grid, terms, work, room, node, walk)
        if not edge_count or _too_few_events(terms, work, room.inner[0]):
            return 0
        for word in range(len(work.outer)):
            room.undecided[word] = work.outer[word] & ~work.inner[word]
        line = _line(grid, terms, room, node, walk)
        if line.floor == np.inf:
            return 0

        split, units = _set_weights(terms, line.slope, room.weights)
        weights = Weights(split, room.weights)
        # The inner box counts by its exact sums, and only the undecided rows by their weights.
        held = room.inner[0, EXCESS] - line.slope * room.inner[0, VARIANCE]
        events = events_in(weights, work.outer, work.outer)
        spare = events_in(weights, room.undecided, room.undecided) + (held - line.floor) * units
        if spare < 0:
            return 0
        if limited:
            break
        before = _run_lengths(node, edges)
        if not limit_losses(grid, work, weights, node, edges, events, spare):
            return 0
        limited = True
        if _run_lengths(node, edges) == before:
            break

    if not has_subjects(grid, work.outer, terms.min_subjects, work.seen):
        return 0
    others = others_in(weights, work.near, work.near)
    floor = events - others_in(weights, work.inner, work.inner) - spare
    if events - others >= floor:  # too few others to rule anything out
        others = 0
    totals = Counts(events, others)
    list_stretches(grid, work, weights, node, edges, others)
    # At a slope of a half, events - slope * size is half of events - others.
    if others and trim_together(work, edges, 0.5, totals, floor / 2) == -np.inf:
        return 0
    return split_edge(grid, work, nodes, edges)


@step
def _run_lengths(node: np.ndarray, edges: np.ndarray) -> int:
    total = 0
    for edge in edges:
        total += abs(node[edge.slot, inner(edge.side)] - node[edge.slot, outer(edge.side)])
    return total


@step
def _too_few_events(terms: Terms, work: Workspace, inner: np.ndarray) -> bool:
    """Whether even the outer box's events, with the inner box's other rows, miss `min_risk`."""
    if not terms.min_risk:
        return False
    events = common(work.outer, terms.events)
    return events < terms.min_risk * max(terms.min_size, events + inner[ROWS] - inner[EVENTS])


@large_step
def _offer_inner_box(
    grid: Grid, terms: Terms, work: Workspace, room: Room, node: np.ndarray, walk: Walk
) -> None:
    """Every box is the inner box of some node, so this is where better ones are found."""
    inner = room.inner[0]
    if inner[ROWS] < terms.min_size or inner[EVENTS] < terms.min_risk * inner[ROWS]:
        return
    ratio = likelihood_ratio(inner[EXCESS], inner[VARIANCE], room.compared[0], terms.skew)
    if ratio <= walk.best[0]:
        return
    score = ratio - _penalty(grid, terms, node, True)
    if score <= walk.best[0] + TIE or not inner_box_is_allowed(grid, node):
        return
    if has_subjects(grid, work.inner, terms.min_subjects, work.seen):
        walk.best[0] = score
        copy_inner_box(grid, node, walk.box)
