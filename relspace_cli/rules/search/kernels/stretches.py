"""What a box loses as one edge moves inwards."""

import numpy as np

from relspace_cli.rules.search.kernels.grid import AXIS, ONE, Grid, common, copy, cut_at
from relspace_cli.rules.search.kernels.nodes import (
    HIGH_SIDE,
    LOW_SIDE,
    Counts,
    Weights,
    Workspace,
    inner,
    inward,
    outer,
)
from relspace_cli.runtime.compiling import large_step, popcount, section, step

STRETCHES = 8  # about the most along an edge that spans many stored cuts
FEWEST_STORED = 3  # an edge that spans fewer is walked row by row


@step
def events_in(weights: Weights, one: np.ndarray, other: np.ndarray) -> int:
    """The events that are in both bitsets."""
    return _weigh(weights.of_word, one, other, 0, weights.split)


@step
def others_in(weights: Weights, one: np.ndarray, other: np.ndarray) -> int:
    return _weigh(weights.of_word, one, other, weights.split, len(one))


@step
def _weigh(
    of_word: np.ndarray | None, one: np.ndarray, other: np.ndarray, begin: int, end: int
) -> int:
    one, other = one[begin:end], other[begin:end]
    if of_word is None:  # settled when the kernel is compiled
        return common(one, other)
    total, weights = 0, of_word[begin:end]
    for word in range(len(one)):
        total += popcount(one[word] & other[word]) * weights[word]
    return total


@step
def _weight_of(of_word: np.ndarray | None, word: int) -> int:
    if of_word is None:
        return 1
    return of_word[word]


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


@section
def list_stretches(
    grid: Grid, work: Workspace, weights: Weights, node: np.ndarray, edges: np.ndarray, others: int
) -> None:
    """Describe every edge. `others` are those of `work.near`, or 0 to skip what is shed.

    An event that several slots leave undecided is charged to one of them, each as often as the
    rest. With no others, the stretches only guide the split, and each slot is charged with all.
    """
    totals = Counts(0, others)
    for index in range(len(edges)):
        edge, stretches = edges[index], work.stretches[index]
        if edge.side == LOW_SIDE:
            copy(work.outer[: weights.split], work.charged)
            if others:
                _share_out(work, weights.split, edges, edge.slot)
            totals = Counts(events_in(weights, work.charged, work.charged), others)
        slot = node[edge.slot]
        edge.stretches = _list_edge(grid, work, weights, slot, edge.side, totals, stretches)
        edge.first, edge.last = 0, edge.stretches - 1


@step
def _share_out(work: Workspace, split: int, edges: np.ndarray, slot: int) -> None:
    """Take from `work.charged` the events that go to other slots."""
    for low_edge in range(0, len(edges), 2):
        other = edges[low_edge].slot
        if other != slot:
            within, first = work.within[other], work.precedes[slot, other]
            for word in range(split):
                work.charged[word] &= within[word] | first


@section
def _list_edge(
    grid: Grid,
    work: Workspace,
    weights: Weights,
    slot: np.ndarray,
    side: int,
    totals: Counts,
    stretches: np.ndarray,
) -> int:
    """Describe an edge in `stretches`, and return how many there are."""
    axis, direction = slot[AXIS], inward(side)
    outer_cut, inner_cut = slot[outer(side)], slot[inner(side)]
    _record(stretches[0], outer_cut, 0, 0)
    if outer_cut == inner_cut:
        return 1
    stored = stored_from(grid, axis, outer_cut, -direction)
    last = stored_from(grid, axis, inner_cut, direction)
    span = abs(last - stored)
    all_stored = span == abs(grid.stored_cut[last] - grid.stored_cut[stored])
    if not (all_stored or is_wide(grid, slot, side)):
        return _walk(grid, work, weights, slot, side, totals.others > 0, stretches)

    # Stretches end at multiples of a power of two, so that few bitsets have to stay in the cache.
    stride = count = 1
    while stride * STRETCHES < span:
        stride *= 2
    while stored != last:
        if side == HIGH_SIDE:
            stored = max(last, (stored - 1) & -stride)
        else:
            stored = min(last, (stored + stride) & -stride)
        below, cut = grid.below[stored], grid.stored_cut[stored]
        charged = events_in(weights, work.charged, below)
        shed = others_in(weights, work.near, below) if totals.others else 0
        if side == HIGH_SIDE:  # this edge removes the rows above the cut
            charged, shed = totals.events - charged, totals.others - shed
        previous = stretches[count - 1]
        if abs(cut - previous.start) > 1:
            previous.shed, previous.charged_at_end = shed, charged
        if (inner_cut - cut) * direction >= 0:
            _record(stretches[count], cut, charged, shed)
            count += 1
    innermost = stretches[count - 1]
    if innermost.charged_at_end + innermost.shed == 0:  # perhaps no row lies along the edge
        return _walk(grid, work, weights, slot, side, totals.others > 0, stretches)
    return count


@large_step
def _walk(
    grid: Grid,
    work: Workspace,
    weights: Weights,
    slot: np.ndarray,
    side: int,
    shedding: bool,
    stretches: np.ndarray,
) -> int:
    """One stretch for each different set of rows. Its figures hold for all of its cuts."""
    axis = slot[AXIS]
    begin = cut_at(grid, axis, slot[outer(side)]).rank
    end = cut_at(grid, axis, slot[inner(side)]).rank
    charged = shed = last = 0
    for i in range(abs(end - begin)):
        bit = grid.order[axis, begin - 1 - i if side == HIGH_SIDE else begin + i]
        word, mask = bit >> 6, ONE << np.uint64(bit & 63)
        if not work.outer[word] & mask:
            continue
        weight = _weight_of(weights.of_word, word)
        if word < weights.split:
            if work.charged[word] & mask:
                charged += weight
        elif shedding and work.near[word] & mask:
            shed += weight
        position = grid.position[axis, bit]
        cut = position if side == HIGH_SIDE else position + 1  # the first that leaves this row out
        if cut != stretches[last].start:
            last += 1
        _record(stretches[last], cut, charged, shed)
    return last + 1


@step
def _record(stretch: np.record, cut: int, charged: int, shed: int) -> None:
    stretch.start, stretch.shed = cut, shed
    stretch.charged = stretch.charged_at_end = charged
