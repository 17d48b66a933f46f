"""What a box loses as one edge moves inwards."""

import numpy as np

from relspace_cli.rules.search.kernels.grid import AXIS, ONE, Grid, common, cut_at
from relspace_cli.rules.search.kernels.nodes import (
    CHARGED,
    LOST,
    LOW_OUTER,
    REACH,
    SHED,
    START,
    Workspace,
)
from relspace_cli.runtime.compiling import step

STRETCHES = 6  # along an edge that spans many stored cuts
FEWEST_STORED = 3  # an edge that spans fewer is walked row by row


@step
def inward(side: int) -> int:
    """The direction in which a low edge (side 0) or a high edge (side 1) moves in."""
    return 1 - 2 * side


@step
def stored_from(grid: Grid, axis: int, cut: int, direction: int) -> int:
    """The row of `Grid.below` for this cut, or for the next stored one in a direction."""
    stored = cut_at(grid, axis, cut).stored
    return stored + (direction > 0 and grid.stored_cut[stored] < cut)


@step
def is_wide(grid: Grid, slot: np.ndarray, side: int) -> bool:
    outer, inner = slot[LOW_OUTER + 2 * side], slot[LOW_OUTER + 2 * side + 1]
    span = abs(cut_at(grid, slot[AXIS], inner).stored - cut_at(grid, slot[AXIS], outer).stored)
    return span >= FEWEST_STORED


@step
def list_stretches(
    grid: Grid, work: Workspace, slot: np.ndarray, side: int, totals: tuple, found: np.ndarray
) -> int:
    """Describe an edge in `found`, and return the number of stretches.

    `totals` counts the events of `work.outer`, and the events and other rows of `work.alone`.
    """
    axis, direction = slot[AXIS], inward(side)
    outer, inner = slot[LOW_OUTER + 2 * side], slot[LOW_OUTER + 2 * side + 1]
    _record(found[0], outer, 0, 0, 0)
    if outer == inner:
        return 1
    first, last = (
        stored_from(grid, axis, outer, -direction),
        stored_from(grid, axis, inner, direction),
    )
    span = abs(last - first)
    all_stored = span == abs(grid.stored_cut[last] - grid.stored_cut[first])
    if not (all_stored or is_wide(grid, slot, side)):
        return _walk(grid, work, axis, outer, inner, found)

    steps, split, count = min(span, STRETCHES), grid.event_words, 1
    for i in range(1, steps + 1):
        stored = first + direction * (i * span // steps)
        below, cut = grid.below[stored], grid.stored_cut[stored]
        lost = charged = common(work.outer[:split], below[:split])
        if totals[1] < totals[0]:  # near the root, a slot is charged with all events or none
            charged = common(work.alone[:split], below[:split]) if totals[1] else 0
        shed = common(work.alone[split:], below[split:]) if totals[2] else 0
        if side:
            lost, charged, shed = totals[0] - lost, totals[1] - charged, totals[2] - shed
        if abs(cut - found[count - 1, START]) > 1:
            found[count - 1, SHED], found[count - 1, REACH] = shed, lost
        if (inner - cut) * direction >= 0:
            _record(found[count], cut, lost, charged, shed)
            count += 1
    if found[count - 1, REACH] + found[count - 1, SHED] == 0:  # perhaps the edge is idle
        return _walk(grid, work, axis, outer, inner, found)
    return count


@step
def _walk(grid: Grid, work: Workspace, axis: int, outer: int, inner: int, found: np.ndarray) -> int:
    """One stretch for each different set of rows. Its figures hold for all of its cuts."""
    begin, end = cut_at(grid, axis, outer).rank, cut_at(grid, axis, inner).rank
    rising = inner > outer
    lost = charged = shed = last = 0
    for i in range(abs(end - begin)):
        bit = grid.order[axis, begin + i if rising else begin - 1 - i]
        word, mask = bit >> 6, ONE << np.uint64(bit & 63)
        if work.outer[word] & mask:
            event, counted = word < grid.event_words, (work.alone[word] & mask) != 0
            lost += event
            charged += event & counted
            shed += (not event) & counted
            cut = grid.position[axis, bit] + rising
            last += cut != found[last, START]
            _record(found[last], cut, lost, charged, shed)
    return last + 1


@step
def _record(stretch: np.ndarray, cut: int, lost: int, charged: int, shed: int) -> None:
    stretch[START], stretch[LOST], stretch[REACH] = cut, lost, lost
    stretch[CHARGED], stretch[SHED] = charged, shed
