"""The rows of a box, and those that it is compared with."""

import numpy as np

from relspace_cli.rules.likelihood.kernels.inputs import COPIES, Binned, Target, Workspace
from relspace_cli.rules.likelihood.kernels.sums import SUMS, add_sums, clear
from relspace_cli.rules.search.kernels.grid import AXIS, EMPTY, HIGH, LOW
from relspace_cli.runtime.compiling import large_step


@large_step
def select(binned: Binned, target: Target, work: Workspace, box: np.ndarray) -> int:
    """Apply a box's conditions, and return the number of rows that meet them.

    Fills `rows`, `row_sums`, `complete` and `compared`. `complete` ends with EMPTY.
    """
    count, everyone = len(work.rows), True
    for slot in range(len(box)):
        if box[slot, AXIS] != EMPTY:
            _mark_bins(binned, box[slot], work.passes)
            bins, kept = binned.bin[box[slot, AXIS]], 0
            for i in range(count):
                row = i if everyone else work.rows[i]
                work.rows[kept] = row
                kept += work.passes[bins[row]]
            count, everyone = kept, False
    for i in range(count):
        if everyone:
            work.rows[i] = i
        for j in range(SUMS):
            work.row_sums[i, j] = target.sums[work.rows[i], j]

    clear(work.compared, 1)
    listed = 0
    for pattern in range(len(work.pattern_sums)):
        complete = True
        for slot in range(len(box)):
            if box[slot, AXIS] != EMPTY:
                gap = binned.axes[box[slot, AXIS]].gap
                complete &= gap == EMPTY or binned.measured[gap, pattern]
        if complete:
            work.complete[listed] = pattern
            listed += 1
            add_sums(work.compared, 0, work.pattern_sums, pattern)
    work.complete[listed] = EMPTY
    return count


@large_step
def _mark_bins(binned: Binned, condition: np.ndarray, passes: np.ndarray) -> None:
    about = binned.axes[condition[AXIS]]
    for position in range(about.bins + 1):
        passes[position] = not about.nominal and condition[LOW] <= position < condition[HIGH]
    if about.nominal:
        for level in condition[1:]:
            if level != EMPTY:
                passes[level] = True


@large_step
def sum_bins(binned: Binned, work: Workspace, axis: int, count: int) -> None:
    """Fill `bin_sums` from the rows selected, and `compared_on_axis`."""
    about, bins = binned.axes[axis], binned.bin[axis]
    rows, row_sums, bin_sums = work.rows, work.row_sums, work.bin_sums
    width = about.bins + 1
    copies = COPIES if count > 50 * width else 1
    clear(bin_sums, copies * width)
    for i in range(count):
        add_sums(bin_sums, (i & (copies - 1)) * width + bins[rows[i]], row_sums, i)
    for i in range(width, copies * width):
        add_sums(bin_sums, i % width, bin_sums, i)

    clear(work.compared_on_axis, 1)
    if about.gap == EMPTY:
        add_sums(work.compared_on_axis, 0, work.compared, 0)
        return
    measured = binned.measured[about.gap]
    for pattern in work.complete:
        if pattern == EMPTY:
            break
        if measured[pattern]:
            add_sums(work.compared_on_axis, 0, work.pattern_sums, pattern)


@large_step
def size_if_too_few(
    binned: Binned, work: Workspace, condition: np.ndarray, count: int, wanted: int
) -> int:
    """0 if the selected rows that meet a condition are of `wanted` subjects, else their number."""
    _mark_bins(binned, condition, work.passes)
    for subject in range(len(work.seen)):
        work.seen[subject] = False
    bins, size = binned.bin[condition[AXIS]], 0
    for row in work.rows[:count]:
        if work.passes[bins[row]]:
            size += 1
            wanted -= not work.seen[binned.subject[row]]
            work.seen[binned.subject[row]] = True
            if wanted <= 0:
                return 0
    return size
