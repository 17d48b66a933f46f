"""The rows of a box, and those that it is compared with."""

import numpy as np

from relspace_cli.rules.likelihood.kernels.histograms import count_inside
from relspace_cli.rules.likelihood.kernels.inputs import Binned, Target, Workspace
from relspace_cli.rules.likelihood.kernels.sums import SUMS, VARIANCE, add_sums, clear
from relspace_cli.rules.search.kernels.grid import AXIS, EMPTY, HIGH, LOW
from relspace_cli.runtime.compiling import large_step, section


@large_step
def select(binned: Binned, target: Target, work: Workspace, box: np.ndarray) -> int:
    """Apply a box's conditions, and return the number of rows that meet them.

    Fills `inside`, `histogram`, `incomplete` and `compared`. `incomplete` ends with EMPTY.
    """
    inside, gappy = work.inside, False
    for row in range(len(inside)):
        inside[row] = 1
    for condition in box:
        if condition[AXIS] == EMPTY:
            continue
        about, bins = binned.axes[condition[AXIS]], binned.bin[condition[AXIS]]
        gappy |= about.gap != EMPTY
        if about.nominal and condition[HIGH] != EMPTY:
            _mark_bins(binned, condition, work.passes)
            for row in range(len(inside)):
                inside[row] &= work.passes[bins[row]]
        else:  # a range or a single level, which is tested on many rows at once
            low = np.uint16(condition[LOW])
            high = np.uint16(low + 1 if about.nominal else condition[HIGH])
            for row in range(len(inside)):
                inside[row] &= (low <= bins[row]) & (bins[row] < high)

    clear(work.compared, 1)
    listed = 0
    for pattern in range(len(target.pattern_sums) if gappy else 0):
        complete = True
        for slot in range(len(box)):
            if box[slot, AXIS] != EMPTY:
                gap = binned.axes[box[slot, AXIS]].gap
                complete &= gap == EMPTY or binned.measured[gap, pattern]
        if not complete:
            work.incomplete[listed] = pattern
            listed += 1
            add_sums(work.compared, 0, target.pattern_sums, pattern)
    work.incomplete[listed] = EMPTY
    for i in range(SUMS):
        work.compared[0, i] = target.total[0, i] - work.compared[0, i]
    work.compared[0, VARIANCE] += target.reference
    return count_inside(target, work)


@large_step
def _mark_bins(binned: Binned, condition: np.ndarray, passes: np.ndarray) -> None:
    about = binned.axes[condition[AXIS]]
    for position in range(about.bins + 1):
        passes[position] = not about.nominal and condition[LOW] <= position < condition[HIGH]
    if about.nominal:
        for level in condition[1:]:
            if level != EMPTY:
                passes[level] = True


@section
def take_axis(binned: Binned, target: Target, work: Workspace, place: int) -> None:
    """Fill `bin_sums` and `compared_on_axis`, for the axis at a place in the layout."""
    about, start = binned.axes[target.layout.axes[place]], target.layout.starts[place]
    for position in range(about.bins):
        for i in range(SUMS):
            work.bin_sums[position, i] = work.histogram[start + position, i]
    for i in range(SUMS):
        missing = target.histogram[start + about.bins, i]
        work.compared_on_axis[0, i] = work.compared[0, i] - missing
    if about.gap != EMPTY:
        measured = binned.measured[about.gap]
        for pattern in work.incomplete:
            if pattern == EMPTY:
                break
            if not measured[pattern]:  # it has been taken off twice
                add_sums(work.compared_on_axis, 0, target.pattern_sums, pattern)


@large_step
def size_if_too_few(binned: Binned, work: Workspace, condition: np.ndarray, wanted: int) -> int:
    """0 if the selected rows that meet a condition are of `wanted` subjects, else their number."""
    _mark_bins(binned, condition, work.passes)
    for subject in range(len(work.seen)):
        work.seen[subject] = False
    bins, size = binned.bin[condition[AXIS]], 0
    for row in range(len(bins)):
        if work.inside[row] & work.passes[bins[row]]:
            size += 1
            wanted -= not work.seen[binned.subject[row]]
            work.seen[binned.subject[row]] = True
            if wanted <= 0:
                return 0
    return size
