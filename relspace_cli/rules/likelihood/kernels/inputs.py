"""What the kernels of the likelihood search are given.

Boxes are those of `search.kernels.grid`, but their positions are bins.
"""

from typing import NamedTuple

import numpy as np

MOST_BINS = 32  # on an axis that is not nominal

AXIS_FIELDS = np.dtype(
    [
        ("variable", np.int32),  # a box has at most one axis of a variable
        ("nominal", np.bool_),
        ("bins", np.int32),
        ("gap", np.int32),  # its row in `Binned.measured`, or -1 if no value is missing
        ("opens", np.uint8, MOST_BINS + 1),  # the cut below each bin may be a low end
        ("closes", np.uint8, MOST_BINS + 1),  # and a high end
    ],
    align=True,
)


class Binned(NamedTuple):
    """The variables, which do not depend on the outcome."""

    axes: np.ndarray
    bin: np.ndarray  # [axis, row]; missing values come after the last bin
    pattern: np.ndarray  # [row]: rows of one pattern lack the same values
    measured: np.ndarray  # [gap, pattern]
    subject: np.ndarray  # [row]


class Interleaved(NamedTuple):
    """The axes that a search may use, laid out for one histogram of them all.

    A row adds to every axis of a block in turn. So its sums are fetched once, no addition waits
    for the one before, and the block's cells stay in the processor's nearest cache.
    """

    axes: np.ndarray
    starts: np.ndarray  # the first cell of each, and then the number of cells
    cells: np.ndarray  # [block, row, axis of the block], counted from the block's first cell


class Target(NamedTuple):
    """The outcome, and what a rule must pay and meet. `load` fills the first five."""

    sums: np.ndarray  # [row, SUMS]
    drawn: np.ndarray  # [row]: it has a copy in the sample
    histogram: np.ndarray  # [cell, SUMS]: of all the rows
    pattern_sums: np.ndarray
    total: np.ndarray  # [1, SUMS]
    layout: Interleaved
    skew: float
    reference: float  # see `Likelihood`
    penalty: np.ndarray  # [axis, the number of bounds or of levels in a condition]
    min_size: int
    min_subjects: int
    min_risk: float  # 0 if there is no floor


class Workspace(NamedTuple):
    inside: np.ndarray  # [row]: 1 if it meets a box's other conditions
    counted: np.ndarray  # [row]: 1 if it is in `histogram`
    histogram: np.ndarray  # [cell, SUMS]
    rows: np.ndarray  # some of those that enter or leave it
    row_sums: np.ndarray  # of those rows, in the same order, and negative if they leave
    passes: np.ndarray  # [bin]: it meets the condition being applied
    bin_sums: np.ndarray  # [bin]: on the axis being tried
    below: np.ndarray  # [(EXCESS, VARIANCE), cut]: their running totals, centred
    incomplete: np.ndarray  # the patterns that lack a variable of the other conditions
    compared: np.ndarray  # [1, SUMS]: the rows of the other patterns
    compared_on_axis: np.ndarray  # [1, SUMS]: those of them measured on the axis being tried
    group: np.ndarray  # [1, SUMS]: the rows of a candidate
    levels: np.ndarray  # that a candidate joins
    choice: np.ndarray  # the best condition so far
    seen: np.ndarray  # [subject]
