"""The learning rows as bitsets, and the rows that a box selects.

An *axis* puts a variable's values at positions 0, 1, ... *Cut* c lies just below position c, so
an axis of m positions has cuts 0 to m. Missing values have position m, above every cut.

A *condition* is a row of integers: the axis, then a low and a high cut (low <= position < high)
or, on a nominal axis, some positions. A *box* is a few such rows. EMPTY fills what is unused.

Every row owns one bit. The events come first and fill whole words, so a single pass over a
bitset counts events and other rows alike.
"""

from typing import NamedTuple, cast

import numpy as np

from relspace_cli.runtime.compiling import kernel, large_step, popcount, step

EMPTY = cast(int, np.int64(-1))  # as a plain int, it would be a type of its own to compile for
AXIS, LOW, HIGH = 0, 1, 2  # the columns of a condition
LEVELS = 1  # where a nominal condition's positions start
ONE = np.uint64(1)

# One record for each axis, and one for each cut of each axis.
AXIS_FIELDS = np.dtype(
    [
        ("variable", np.int32),  # a box has at most one axis of a variable
        ("nominal", np.bool_),
        ("positions", np.int32),
        ("first_cut", np.int32),  # where its cuts start in `Grid.cuts`
    ],
    align=True,
)
CUT_FIELDS = np.dtype(
    [
        ("opens", np.bool_),  # it may be a low cut
        ("closes", np.bool_),  # it may be a high cut
        ("stored", np.int32),  # the last row of `Grid.below` whose cut is not above this one
        ("rank", np.int32),  # how many rows lie below it
    ],
    align=True,
)


class Grid(NamedTuple):
    axes: np.ndarray
    cuts: np.ndarray
    position: np.ndarray  # [axis, bit]
    order: np.ndarray  # [axis, rank]: the bits, by rising position
    stored_cut: np.ndarray  # the cut that each row of `below` belongs to
    below: np.ndarray  # [stored cut, word]: the rows below it. Only some cuts are stored
    everyone: np.ndarray  # the bits that stand for a row
    subject: np.ndarray  # [bit]
    row: np.ndarray  # [bit]
    # [row, axis]: which of the axis's stored cuts is the last at or below the row. A further row
    # lies above every cut. It has no columns unless the table is large and wide.
    bins: np.ndarray
    event_words: int


@kernel
def fill_grid(grid: Grid, positions: np.ndarray, rows: np.ndarray, bits: np.ndarray) -> None:
    """Give row `rows[i]` the bit `bits[i]`, on every axis. A counting sort: O(rows) an axis."""
    for axis in range(len(grid.axes)):
        count, first = grid.axes[axis].positions, grid.axes[axis].first_cut
        rank = np.zeros(count + 2, np.int32)
        for row in rows:
            rank[positions[axis, row] + 1] += 1
        for cut in range(count + 1):
            rank[cut + 1] += rank[cut]
            grid.cuts[first + cut].rank = rank[cut]
        for i in range(len(rows)):
            position = positions[axis, rows[i]]
            grid.position[axis, bits[i]] = position
            grid.order[axis, rank[position]] = bits[i]
            rank[position] += 1
        for stored in range(grid.cuts[first].stored + 1, grid.cuts[first + count].stored + 1):
            copy(grid.below[stored - 1], grid.below[stored])
            _flip(
                grid, axis, grid.stored_cut[stored - 1], grid.stored_cut[stored], grid.below[stored]
            )


@step
def cut_at(grid: Grid, axis: int, cut: int) -> np.record:
    return grid.cuts[grid.axes[axis].first_cut + cut]


@step
def copy(source: np.ndarray, target: np.ndarray) -> None:
    """numba's slice assignment compiles slowly and may allocate."""
    for i in range(len(source)):
        target[i] = source[i]


@step
def copy_box(source: np.ndarray, target: np.ndarray) -> None:
    for slot in range(len(source)):
        copy(source[slot], target[slot])


@step
def _flip(grid: Grid, axis: int, low: int, high: int, rows: np.ndarray) -> None:
    for bit in grid.order[axis, cut_at(grid, axis, low).rank : cut_at(grid, axis, high).rank]:
        rows[bit >> 6] ^= ONE << np.uint64(bit & 63)


@step
def _clear(grid: Grid, axis: int, low: int, high: int, rows: np.ndarray) -> None:
    for bit in grid.order[axis, cut_at(grid, axis, low).rank : cut_at(grid, axis, high).rank]:
        rows[bit >> 6] &= ~(ONE << np.uint64(bit & 63))


@step
def keep_range(grid: Grid, axis: int, low: int, high: int, rows: np.ndarray) -> None:
    """Keep the rows between two cuts: by the stored cuts around them, then bit by bit."""
    under, over = cut_at(grid, axis, low).stored, cut_at(grid, axis, high).stored
    if grid.stored_cut[over] < high:
        over += 1
    outside, inside = grid.below[under], grid.below[over]
    for word in range(len(rows)):
        rows[word] &= inside[word] & ~outside[word]
    _clear(grid, axis, grid.stored_cut[under], low, rows)
    _clear(grid, axis, high, grid.stored_cut[over], rows)


@step
def keep(grid: Grid, condition: np.ndarray, rows: np.ndarray) -> None:
    """Keep the rows that meet a condition."""
    axis = condition[AXIS]
    if not grid.axes[axis].nominal:
        keep_range(grid, axis, condition[LOW], condition[HIGH], rows)
        return
    # A nominal axis stores every cut. Levels rise, so clear the gaps before, between and after.
    first = cut_at(grid, axis, 0).stored
    gap = last = 0
    for level in condition[LEVELS:]:
        if level != EMPTY:
            start, end = grid.below[first + gap], grid.below[first + level]
            for word in range(len(rows)):
                rows[word] &= start[word] | ~end[word]
            gap = last = level + 1
    inside = grid.below[first + last]
    for word in range(len(rows)):
        rows[word] &= inside[word]


@large_step
def select(grid: Grid, box: np.ndarray, skipped: int, rows: np.ndarray) -> None:
    """Set `rows` to those that meet every condition of a box but the skipped one."""
    copy(grid.everyone, rows)
    for slot in range(len(box)):
        if slot != skipped and box[slot, AXIS] != EMPTY:
            keep(grid, box[slot], rows)


@step
def uses(grid: Grid, box: np.ndarray, skipped: int, axis: int) -> bool:
    """Whether a condition other than the skipped one is on this axis's variable."""
    for slot in range(len(box)):
        other = box[slot, AXIS]
        if slot != skipped and other != EMPTY:  # noqa: SIM102
            if grid.axes[other].variable == grid.axes[axis].variable:
                return True
    return False


@step
def common(one: np.ndarray, other: np.ndarray) -> int:
    total = 0
    for word in range(len(one)):
        total += popcount(one[word] & other[word])
    return total


@step
def tally(grid: Grid, one: np.ndarray, other: np.ndarray) -> tuple[int, int]:
    """The events, and the other rows, that are in both bitsets."""
    split = grid.event_words
    return common(one[:split], other[:split]), common(one[split:], other[split:])


@step
def lowest_bit(word: np.uint64) -> int:
    return popcount(~word & (word - ONE))


@step
def has_subjects(grid: Grid, rows: np.ndarray, wanted: int, seen: np.ndarray) -> bool:
    """Whether the rows belong to at least `wanted` subjects. `seen` is scratch."""
    if wanted <= 1:
        return True
    for subject in range(len(seen)):
        seen[subject] = False
    for index in range(len(rows)):
        word = rows[index]
        while word:
            subject = grid.subject[index * 64 + lowest_bit(word)]
            word &= word - ONE
            wanted -= not seen[subject]
            seen[subject] = True
        if wanted <= 0:
            return True
    return False


@kernel
def members(grid: Grid, boxes: np.ndarray, rows: np.ndarray) -> None:
    """Write each box's bitset to a row of `rows`."""
    for i in range(len(boxes)):
        select(grid, boxes[i], EMPTY, rows[i])
