"""The best condition on one axis, given the rows that a box's other conditions leave."""

from typing import NamedTuple

import numpy as np

from relspace_cli.rules.search.kernels.grid import (
    AXIS,
    EMPTY,
    HIGH,
    LEVELS,
    LOW,
    ONE,
    Grid,
    cut_at,
    lowest_bit,
    tally,
)
from relspace_cli.rules.search.kernels.scoring import Goal, best_possible, score
from relspace_cli.rules.search.kernels.sweeping import EVENTS, OTHERS
from relspace_cli.runtime.compiling import large_step, section, step

JOINABLE_LEVELS = 10  # sets are drawn from this many levels, the most enriched

BELOW_FIELDS = np.dtype([("cut", np.int32), ("events", np.int32), ("others", np.int32)], align=True)
LEVEL_FIELDS = np.dtype([("level", np.int32), ("events", np.int32), ("size", np.int32)], align=True)
# A run of low ends and a run of high ends, as places in `Scratch.lows` and `Scratch.highs`.
RUNS_FIELDS = np.dtype(
    [(end, np.int32) for end in ("low_outer", "low_inner", "high_inner", "high_outer")], align=True
)


class Scratch(NamedTuple):
    rows: np.ndarray  # a bitset
    below: np.ndarray  # what lies below each cut looked at
    lows: np.ndarray  # the places in `below` that may start a range
    highs: np.ndarray  # and those that may end one
    runs: np.ndarray  # a stack of those still to be searched
    levels: np.ndarray  # the levels that may be joined
    joined: np.ndarray  # the places in `levels` of the set in hand
    choice: np.ndarray  # the best condition so far
    replaced: np.ndarray  # the condition whose place it takes
    child: np.ndarray  # a box
    seen: np.ndarray  # [subject]
    batch: np.ndarray  # room for `sweep`
    swept: np.ndarray  # what it counted


class Neighbourhood(NamedTuple):
    """The moves that a step of the local search may make."""

    anchor: int  # the bit of a row that must stay in the box, or EMPTY
    fine: bool  # every cut, or the stored ones only
    any_axis: bool  # a condition may move to another variable
    min_size: int


@section
def best_condition(
    grid: Grid,
    goal: Goal,
    scratch: Scratch,
    axis: int,
    moves: Neighbourhood,
    best: float,
    swept: bool,
) -> float:
    """If a condition on this axis beats `best` on `scratch.rows`, put it in `scratch.choice`."""
    positions = grid.axes[axis].positions
    anchor = EMPTY if moves.anchor == EMPTY else grid.position[axis, moves.anchor]
    if anchor == positions:
        return best
    first, last = cut_at(grid, axis, 0).stored, cut_at(grid, axis, positions).stored
    if moves.fine and last - first < positions:
        count = _count_by_rows(grid, scratch, axis)
    else:
        count = last - first + 1
        for i in range(count):
            below = scratch.below[i]
            below.cut, below.events, below.others = grid.stored_cut[first + i], 0, 0
            if swept and i < scratch.swept.shape[1]:
                below.events = scratch.swept[EVENTS, i, axis]
                below.others = scratch.swept[OTHERS, i, axis]
            elif i:
                below.events, below.others = tally(grid, scratch.rows, grid.below[first + i])
    if grid.axes[axis].nominal:
        found = _best_levels(goal, scratch, positions, anchor, moves.min_size, best)
    else:
        lows, highs = _list_ends(grid, scratch, axis, count, anchor)
        found = _best_range(goal, scratch, positions, lows, highs, moves.min_size, best)
    if found > best:
        scratch.choice[AXIS] = axis
    return found


@step
def _count_by_rows(grid: Grid, scratch: Scratch, axis: int) -> int:
    """Fill `scratch.below` for every cut: O(rows selected + positions)."""
    below, position = scratch.below, grid.position[axis]
    count = grid.axes[axis].positions + 1
    for cut in range(count + 1):
        below[cut].cut, below[cut].events, below[cut].others = cut, 0, 0
    for index in range(len(scratch.rows)):
        word = scratch.rows[index]
        while word:
            above = below[position[index * 64 + lowest_bit(word)] + 1]
            if index < grid.event_words:
                above.events += 1
            else:
                above.others += 1
            word &= word - ONE
    events = others = 0
    for cut in range(count):
        events += below[cut].events
        others += below[cut].others
        below[cut].events, below[cut].others = events, others
    return count


@step
def _list_ends(grid: Grid, scratch: Scratch, axis: int, count: int, anchor: int) -> tuple[int, int]:
    """List the cuts that may be low and high ends. Of those with no row between, one will do.

    The outermost cuts stand for no others, since they may not be paired with each other.
    """
    below = scratch.below
    cuts = grid.cuts[grid.axes[axis].first_cut :]
    lows = highs = 0
    low_rows = high_rows = -1
    for i in range(count):
        cut, rows = below[i].cut, below[i].events + below[i].others
        if cuts[cut].opens and rows != low_rows and (anchor == EMPTY or cut <= anchor):
            scratch.lows[lows] = i
            lows += 1
            low_rows = rows if i else -1
        if cuts[cut].closes and (rows != high_rows or i == count - 1) and cut > anchor:
            scratch.highs[highs] = i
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
    below, low, high, stack = scratch.below, scratch.lows, scratch.highs, scratch.runs
    _set_runs(stack[0], 0, lows - 1, 0, highs - 1)
    depth = 1 if lows and highs else 0
    while depth:
        depth -= 1
        low_outer, low_inner = stack[depth].low_outer, stack[depth].low_inner
        high_inner, high_outer = stack[depth].high_inner, stack[depth].high_outer
        start, end = below[low[low_outer]], below[high[high_outer]]
        events = end.events - start.events
        if events + end.others - start.others < min_size:
            continue
        while True:  # go on with the outer half, and leave the inner half on the stack
            others = max(0, below[high[high_inner]].others - below[low[low_inner]].others)
            bound = best_possible(goal, events, others, min_size)
            if bound <= best:
                break
            if low_outer == low_inner and high_inner == high_outer:
                if end.cut - start.cut < positions:
                    best = bound
                    _blank(scratch.choice)
                    scratch.choice[LOW], scratch.choice[HIGH] = start.cut, end.cut
                break
            _set_runs(stack[depth], low_outer, low_inner, high_inner, high_outer)
            if low_inner - low_outer > high_outer - high_inner:
                low_inner = (low_outer + low_inner) // 2
                stack[depth].low_outer = low_inner + 1
            else:
                high_inner = (high_inner + high_outer + 1) // 2
                stack[depth].high_outer = high_inner - 1
            depth += 1
    return best


@step
def _set_runs(
    runs: np.record, low_outer: int, low_inner: int, high_inner: int, high_outer: int
) -> None:
    runs.low_outer, runs.low_inner = low_outer, low_inner
    runs.high_inner, runs.high_outer = high_inner, high_outer


@large_step
def _best_levels(
    goal: Goal, scratch: Scratch, count: int, anchor: int, min_size: int, best: float
) -> float:
    """Try each of `count` levels alone, and every small set of the most enriched levels."""
    below, levels, joined = scratch.below, scratch.levels, scratch.joined
    listed = 0
    for level in range(count):
        events = below[level + 1].events - below[level].events
        size = events + below[level + 1].others - below[level].others
        if size >= min_size and _holds(level, anchor) and score(goal, events, size) > best:
            best = score(goal, events, size)
            _blank(scratch.choice)
            scratch.choice[LEVELS] = level
        if size:
            levels[listed].level, levels[listed].events, levels[listed].size = level, events, size
            listed += 1
    most = min(goal.max_levels, count - 1)
    if most < 2:
        return best

    purity = below[count].events / max(1, below[count].events + below[count].others)
    while listed > JOINABLE_LEVELS:  # shed the least enriched
        worst, lowest = 0, np.inf
        for i in range(listed):
            events, others = levels[i].events, levels[i].size - levels[i].events
            excess = events * (1 - purity) - others * purity
            if excess < lowest and levels[i].level != anchor:
                worst, lowest = i, excess
        listed -= 1
        for i in range(worst, listed):
            levels[i] = levels[i + 1]

    # Walk through the subsets in lexical order, adding or taking back one level at a time.
    taken = candidate = events = size = anchored = 0
    while taken or candidate < listed:
        adding = taken < most and candidate < listed
        if adding:
            joined[taken] = candidate
        else:
            candidate = joined[taken - 1]
        sign = 1 if adding else -1
        taken += sign
        events += sign * levels[candidate].events
        size += sign * levels[candidate].size
        if _holds(levels[candidate].level, anchor):
            anchored += sign
        candidate += 1
        if adding and anchored and size >= min_size and score(goal, events, size) > best:
            best = score(goal, events, size)
            _blank(scratch.choice)
            for i in range(taken):
                scratch.choice[LEVELS + i] = levels[joined[i]].level
    return best


@step
def _blank(condition: np.ndarray) -> None:
    for i in range(LEVELS, len(condition)):
        condition[i] = EMPTY


@step
def _holds(level: int, anchor: int) -> bool:
    return (anchor == EMPTY) | (anchor == level)
