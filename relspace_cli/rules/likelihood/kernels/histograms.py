"""The sums of every bin of every axis, over the rows selected.

Each row's excess and variance are first rounded to a unit at which all their sums are exact. A
histogram can then be had from any other by adding and taking off the rows in which they differ,
with the same result to the last bit whichever way was taken.
"""

import numpy as np

from relspace_cli.rules.likelihood.kernels.inputs import Binned, Target, Workspace
from relspace_cli.rules.likelihood.kernels.sums import (
    EVENTS,
    EXCESS,
    ROWS,
    SUMS,
    VARIANCE,
    add_sums,
    clear,
)
from relspace_cli.runtime.compiling import kernel, large_step

_BITS = 50  # of the largest sum; a float has 53


@kernel
def load(
    binned: Binned, target: Target, work: Workspace, outcome: tuple, copies: np.ndarray
) -> None:
    """Fill a target's sums, from each row's excess, variance and event. The workspace is new."""
    excess, variance, events = outcome
    most_excess = most_variance = 1e-200
    for row in range(len(copies)):
        most_excess += abs(excess[row]) * copies[row]
        most_variance += variance[row] * copies[row]
    excess_unit = 2.0 ** (np.ceil(np.log2(most_excess)) - _BITS)
    variance_unit = 2.0 ** (np.ceil(np.log2(most_variance)) - _BITS)
    per_excess, per_variance, sums = 1 / excess_unit, 1 / variance_unit, target.sums
    for row in range(len(copies)):
        count = copies[row]
        sums[row, EXCESS] = np.rint(excess[row] * per_excess) * excess_unit * count
        sums[row, VARIANCE] = np.ceil(variance[row] * per_variance) * variance_unit * count
        sums[row, ROWS], sums[row, EVENTS] = count, count * events[row]
        target.drawn[row], work.inside[row] = count > 0, 1

    clear(target.pattern_sums, len(target.pattern_sums))
    clear(target.total, 1)
    for row in range(len(copies)):
        add_sums(target.pattern_sums, binned.pattern[row], sums, row)
    for pattern in range(len(target.pattern_sums)):
        add_sums(target.total, 0, target.pattern_sums, pattern)
    _count_changes(target, work)
    for cell in range(len(work.histogram)):
        for i in range(SUMS):
            target.histogram[cell, i] = work.histogram[cell, i]


@large_step
def count_inside(target: Target, work: Workspace) -> int:
    """Make `histogram` that of the rows `inside`, and return their number.

    It starts from no rows, all rows, those last counted or all the others: whichever is nearest.
    """
    inside, counted, histogram = work.inside, work.counted, work.histogram
    rows, size, changes = len(inside), 0, 0
    for row in range(rows):
        size += inside[row]
        changes += inside[row] ^ counted[row]
    if min(size, rows - size) < min(changes, rows - changes):
        clear(histogram, len(histogram))
        for row in range(rows):
            counted[row] = 0
        changes = size
    if 2 * changes > rows:
        for cell in range(len(histogram)):
            for i in range(SUMS):
                histogram[cell, i] = target.histogram[cell, i] - histogram[cell, i]
        for row in range(rows):
            counted[row] ^= 1
    if 0 < changes < rows:
        _count_changes(target, work)
    return size


@large_step
def _count_changes(target: Target, work: Workspace) -> None:
    inside, counted, rows, row_sums = work.inside, work.counted, work.rows, work.row_sums
    axes, starts, cells = target.layout
    width = cells.shape[2]
    for start in range(0, len(inside), len(rows)):
        count = 0
        for row in range(np.uint32(start), np.uint32(min(start + len(rows), len(inside)))):
            rows[count] = row
            count += (inside[row] ^ counted[row]) & target.drawn[row]
        for i in range(count):
            sign = 2.0 * inside[rows[i]] - 1.0
            for j in range(SUMS):
                row_sums[i, j] = sign * target.sums[rows[i], j]
        for block in range(len(cells)):
            histogram = work.histogram[starts[block * width] :]
            filled = min(width, len(axes) - block * width)
            for i in range(count):
                of_row = cells[block, rows[i]]
                for axis in range(filled):
                    add_sums(histogram, of_row[axis], row_sums, i)
    for row in range(len(inside)):
        counted[row] = inside[row]
