"""What a box loses as one edge moves inwards."""

import numpy as np

from relspace_cli.rules.search.kernels.grid import AXIS, ONE, Grid, common, cut_at
from relspace_cli.rules.search.kernels.nodes import (
    HIGH_SIDE,
    Counts,
    Workspace,
    inner,
    inward,
    outer,
)
from relspace_cli.runtime.compiling import step

STRETCHES = 6  # along an edge that spans many stored cuts
FEWEST_STORED = 3  # an edge that spans fewer is walked row by row


@step
def stored_from(grid: Grid, axis: int, cut: int, direction: int) -> int:
    """The row of `Grid.below` for this cut, or for the next stored one in a direction."""
    stored = cut_at(grid, axis, cut).stored
    if direction > 0 and grid.stored_cut[stored] < cut:
        return stored + 1
    return stored


@step
def is_wide(grid: Grid, slot: np.ndarray, side: int) -> bool:
    first = cut_at(grid, slot[AXIS], slot[outer(side)]).stored
    last = cut_at(grid, slot[AXIS], slot[inner(side)]).stored
    return abs(last - first) >= FEWEST_STORED


@step
def list_stretches(
    grid: Grid,
    work: Workspace,
    slot: np.ndarray,
    side: int,
    events: int,
    counted: Counts,
    stretches: np.ndarray,
) -> int:
    """Describe an edge in `stretches`, and return how many there are.

    `events` are those of `work.outer`, and `counted` the totals of `work.counted`.
    """
    axis, direction = slot[AXIS], inward(side)
    outer_cut, inner_cut = slot[outer(side)], slot[inner(side)]
    _record(stretches[0], outer_cut, 0, 0, 0)
    if outer_cut == inner_cut:
        return 1
    first = stored_from(grid, axis, outer_cut, -direction)
    last = stored_from(grid, axis, inner_cut, direction)
    span = abs(last - first)
    all_stored = span == abs(grid.stored_cut[last] - grid.stored_cut[first])
    if not (all_stored or is_wide(grid, slot, side)):
        return _walk(grid, work, axis, outer_cut, inner_cut, stretches)

    steps, split, count = min(span, STRETCHES), grid.event_words, 1
    for i in range(1, steps + 1):
        stored = first + direction * (i * span // steps)
        below, cut = grid.below[stored], grid.stored_cut[stored]
        lost = common(work.outer[:split], below[:split])
        charged = shed = 0
        if counted.events == events:  # near the root, a slot is charged with all events or none
            charged = lost
        elif counted.events:
            charged = common(work.counted[:split], below[:split])
        if counted.others:
            shed = common(work.counted[split:], below[split:])
        if side == HIGH_SIDE:  # this edge removes the rows above the cut
            lost, charged, shed = events - lost, counted.events - charged, counted.others - shed
        previous = stretches[count - 1]
        if abs(cut - previous.start) > 1:
            previous.shed, previous.lost_at_end = shed, lost
        if (inner_cut - cut) * direction >= 0:
            _record(stretches[count], cut, lost, charged, shed)
            count += 1
    innermost = stretches[count - 1]
    if innermost.lost_at_end + innermost.shed == 0:  # perhaps no row lies along the edge
        return _walk(grid, work, axis, outer_cut, inner_cut, stretches)
    return count


@step
def _walk(
    grid: Grid, work: Workspace, axis: int, outer_cut: int, inner_cut: int, stretches: np.ndarray
) -> int:
    """One stretch for each different set of rows. Its figures hold for all of its cuts."""
    begin, end = cut_at(grid, axis, outer_cut).rank, cut_at(grid, axis, inner_cut).rank
    rising = inner_cut > outer_cut
    lost = charged = shed = last = 0
    for i in range(abs(end - begin)):
        bit = grid.order[axis, begin + i if rising else begin - 1 - i]
        word, mask = bit >> 6, ONE << np.uint64(bit & 63)
        if work.outer[word] & mask:
            event, counted = word < grid.event_words, (work.counted[word] & mask) != 0
            lost += event
            charged += event & counted
            shed += (not event) & counted
            position = grid.position[axis, bit]
            cut = position + 1 if rising else position  # the first that leaves this row out
            last += cut != stretches[last].start
            _record(stretches[last], cut, lost, charged, shed)
    return last + 1


@step
def _record(stretch: np.record, cut: int, lost: int, charged: int, shed: int) -> None:
    stretch.start, stretch.lost, stretch.lost_at_end = cut, lost, lost
    stretch.charged, stretch.shed = charged, shed
