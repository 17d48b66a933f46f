"""The best condition on one axis, given the rows that a box's other conditions leave."""

from typing import NamedTuple

import numpy as np

from relspace_cli.rules.search.kernels.grid import (
    AXIS,
    EMPTY,
    HIGH,
    LOW,
    ONE,
    Grid,
    cut_at,
    lowest_bit,
    tally,
)
from relspace_cli.rules.search.kernels.scoring import Goal, best_possible, score
from relspace_cli.runtime.compiling import step

CUT, EVENTS, OTHERS = 0, 1, 2
JOINABLE_LEVELS = 10  # sets are drawn from this many levels, the most enriched


class Scratch(NamedTuple):
    rows: np.ndarray  # a bitset
    below: np.ndarray  # [i, (CUT, EVENTS, OTHERS)]: what lies below each cut looked at
    ends: np.ndarray  # [(low, high), i]: the rows of `below` that may end a range
    stack: np.ndarray
    choice: np.ndarray  # the best condition so far
    spare: np.ndarray  # [2, slot, :]: boxes
    seen: np.ndarray  # [subject]
    batch: np.ndarray  # room for `sweep`
    swept: np.ndarray  # what it counted


class Wish(NamedTuple):
    """What a step looks for."""

    anchor: int  # the bit of a row that must stay in the box, or EMPTY
    fine: bool  # every cut, or the stored ones only
    any_axis: bool  # a condition may move to another variable
    min_size: int


@step
def best_condition(
    grid: Grid, goal: Goal, scratch: Scratch, axis: int, wish: Wish, best: float, swept: bool
) -> float:
    """If a condition on this axis beats `best` on `scratch.rows`, put it in `scratch.choice`."""
    positions = grid.axes[axis].positions
    anchor = EMPTY if wish.anchor == EMPTY else grid.position[axis, wish.anchor]
    if anchor == positions:
        return best
    first, last = cut_at(grid, axis, 0).stored, cut_at(grid, axis, positions).stored
    if wish.fine and last - first < positions:
        count = _count_by_rows(grid, scratch, axis)
    else:
        count = last - first + 1
        for i in range(count):
            below = scratch.below[i]
            below[CUT], below[EVENTS], below[OTHERS] = grid.stored_cut[first + i], 0, 0
            if swept and i < scratch.swept.shape[1]:
                below[EVENTS], below[OTHERS] = scratch.swept[0, i, axis], scratch.swept[1, i, axis]
            elif i:
                below[EVENTS], below[OTHERS] = tally(grid, scratch.rows, grid.below[first + i])
    if grid.axes[axis].nominal:
        found = _best_levels(goal, scratch, positions, anchor, wish.min_size, best)
    else:
        lows, highs = _list_ends(grid, scratch, axis, count, anchor)
        found = _best_range(goal, scratch, positions, lows, highs, wish.min_size, best)
    if found > best:
        scratch.choice[AXIS] = axis
    return found


@step
def _count_by_rows(grid: Grid, scratch: Scratch, axis: int) -> int:
    """Fill `scratch.below` for every cut: O(rows selected + positions)."""
    below, position = scratch.below, grid.position[axis]
    count = grid.axes[axis].positions + 1
    for cut in range(count + 1):
        below[cut, CUT], below[cut, EVENTS], below[cut, OTHERS] = cut, 0, 0
    for index in range(len(scratch.rows)):
        word = scratch.rows[index]
        kind = EVENTS if index < grid.event_words else OTHERS
        while word:
            below[position[index * 64 + lowest_bit(word)] + 1, kind] += 1
            word &= word - ONE
    events = others = 0
    for cut in range(count):
        events += below[cut, EVENTS]
        others += below[cut, OTHERS]
        below[cut, EVENTS], below[cut, OTHERS] = events, others
    return count


@step
def _list_ends(grid: Grid, scratch: Scratch, axis: int, count: int, anchor: int) -> tuple[int, int]:
    """List the cuts that may be low and high ends. Of those with no row between, one will do.

    The outermost cuts stand for no others, since they may not be paired with each other.
    """
    below, ends = scratch.below, scratch.ends
    cuts = grid.cuts[grid.axes[axis].first_cut :]
    lows = highs = 0
    low_rows = high_rows = -1
    for i in range(count):
        cut, rows = below[i, CUT], below[i, EVENTS] + below[i, OTHERS]
        if cuts[cut].opens and rows != low_rows and (anchor == EMPTY or cut <= anchor):
            ends[0, lows] = i
            lows += 1
            low_rows = rows if i else -1
        if cuts[cut].closes and (rows != high_rows or i == count - 1) and cut > anchor:
            ends[1, highs] = i
            highs += 1
            high_rows = rows
    return lows, highs


@step
def _best_range(
    goal: Goal, scratch: Scratch, positions: int, lows: int, highs: int, min_size: int, best: float
) -> float:
    """Branch and bound on a run of low ends and a run of high ends.

    No range among them has more events than the widest, or fewer other rows than the narrowest.
    With a good `best`, this looks at a few dozen runs, not at every pair of ends.
    """
    below, low, high, stack = scratch.below, scratch.ends[0], scratch.ends[1], scratch.stack
    stack[0, 0], stack[0, 1], stack[0, 2], stack[0, 3] = 0, lows - 1, 0, highs - 1
    depth = 1 if lows and highs else 0
    while depth:
        depth -= 1
        low_out, low_in, high_in, high_out = (
            stack[depth, 0], stack[depth, 1], stack[depth, 2], stack[depth, 3]
        )  # fmt: skip
        while True:
            start, end = low[low_out], high[high_out]
            events = below[end, EVENTS] - below[start, EVENTS]
            if events + below[end, OTHERS] - below[start, OTHERS] < min_size:
                break
            others = max(0, below[high[high_in], OTHERS] - below[low[low_in], OTHERS])
            bound = best_possible(goal, events, others, min_size)
            if bound <= best:
                break
            if low_out == low_in and high_in == high_out:
                if below[end, CUT] - below[start, CUT] < positions:
                    best = bound
                    _blank(scratch.choice)
                    scratch.choice[LOW], scratch.choice[HIGH] = below[start, CUT], below[end, CUT]
                break
            stack[depth, 0], stack[depth, 1] = low_out, low_in
            stack[depth, 2], stack[depth, 3] = high_in, high_out
            if low_in - low_out > high_out - high_in:
                low_in = (low_out + low_in) // 2
                stack[depth, 0] = low_in + 1
            else:
                high_in = (high_in + high_out + 1) // 2
                stack[depth, 3] = high_in - 1
            depth += 1
    return best


@step
def _best_levels(
    goal: Goal, scratch: Scratch, levels: int, anchor: int, min_size: int, best: float
) -> float:
    """Try every single level, and every small set of the most enriched levels."""
    counts, ranked, chosen = scratch.below, scratch.ends[0], scratch.ends[1]
    purity = counts[levels, EVENTS] / max(1, counts[levels, EVENTS] + counts[levels, OTHERS])
    listed = 0
    for level in range(levels):
        counts[level, EVENTS] = counts[level + 1, EVENTS] - counts[level, EVENTS]
        counts[level, OTHERS] = counts[level + 1, OTHERS] - counts[level, OTHERS]
        events, size = counts[level, EVENTS], counts[level, EVENTS] + counts[level, OTHERS]
        if size >= min_size and _holds(level, anchor) and score(goal, events, size) > best:
            best = score(goal, events, size)
            _blank(scratch.choice)
            scratch.choice[1] = level
        if size:
            ranked[listed] = level
            listed += 1
    most = min(goal.max_levels, levels - 1)
    if most < 2:
        return best

    while listed > JOINABLE_LEVELS:  # shed the least enriched
        worst, lowest = 0, np.inf
        for i in range(listed):
            events, others = counts[ranked[i], EVENTS], counts[ranked[i], OTHERS]
            merit = events * (1 - purity) - others * purity
            if merit < lowest and ranked[i] != anchor:
                worst, lowest = i, merit
        listed -= 1
        for i in range(worst, listed):
            ranked[i] = ranked[i + 1]

    # Walk through the subsets in lexical order, adding or taking back one level at a time.
    taken = candidate = events = size = anchored = 0
    while taken or candidate < listed:
        adding = taken < most and candidate < listed
        if adding:
            chosen[taken] = candidate
        else:
            candidate = chosen[taken - 1]
        level, sign = ranked[candidate], 1 if adding else -1
        taken += sign
        events += sign * counts[level, EVENTS]
        size += sign * (counts[level, EVENTS] + counts[level, OTHERS])
        anchored += sign * _holds(level, anchor)
        candidate += 1
        if adding and anchored and size >= min_size and score(goal, events, size) > best:
            best = score(goal, events, size)
            _blank(scratch.choice)
            for i in range(taken):
                scratch.choice[1 + i] = ranked[chosen[i]]
    return best


@step
def _blank(condition: np.ndarray) -> None:
    for i in range(1, len(condition)):
        condition[i] = EMPTY


@step
def _holds(level: int, anchor: int) -> bool:
    return (anchor == EMPTY) | (anchor == level)
