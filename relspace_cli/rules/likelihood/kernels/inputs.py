"""What the kernels of the likelihood search are given.

Boxes are those of `search.kernels.grid`, but their positions are bins.
"""

from typing import NamedTuple

import numpy as np

MOST_BINS = 32  # on an axis that is not nominal
COPIES = 4  # of a histogram with few bins, so that an addition seldom waits for the one before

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


class Target(NamedTuple):
    """The outcome, and what a rule must pay and meet."""

    sums: np.ndarray  # [row, SUMS]
    skew: float
    penalty: np.ndarray  # [axis, the number of bounds or of levels in a condition]
    axes: np.ndarray  # those that a condition may use
    min_size: int
    min_subjects: int
    min_risk: float  # 0 if there is no floor


class Workspace(NamedTuple):
    rows: np.ndarray  # those that meet a box's other conditions
    row_sums: np.ndarray  # of those rows, in the same order
    passes: np.ndarray  # [bin]: it meets the condition being applied
    bin_sums: np.ndarray  # [bin]: on the axis being tried, with room for COPIES of each
    below: np.ndarray  # [(EXCESS, VARIANCE), cut]: their running totals, centred
    pattern_sums: np.ndarray
    complete: np.ndarray  # the patterns in which the other conditions' variables are measured
    compared: np.ndarray  # [1, SUMS]: the rows of those patterns
    compared_on_axis: np.ndarray  # [1, SUMS]: those of them measured on the axis being tried
    group: np.ndarray  # [1, SUMS]: the rows of a candidate
    levels: np.ndarray  # that a candidate joins
    choice: np.ndarray  # the best condition so far
    seen: np.ndarray  # [subject]
