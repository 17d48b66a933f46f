"""An objective in the form that the kernels take, and the room in which they work."""

import numpy as np

from relspace_cli.rules.likelihood.kernels.histograms import load
from relspace_cli.rules.likelihood.kernels.inputs import MOST_BINS, Interleaved, Target, Workspace
from relspace_cli.rules.likelihood.kernels.sums import SUMS
from relspace_cli.rules.likelihood.objective import Likelihood

_REQUIRED = 1e8  # taken off the penalty of a required variable, so that no climb leaves it out
_ROWS_AT_ONCE = 2048  # whose sums stay in the cache while each block of axes reads them


def loaded(objective: Likelihood, layout: Interleaved) -> tuple[Target, Workspace]:
    space, limits, residuals = objective.space, objective.limits, objective.residuals
    rows, work = len(space.study), workspace(objective, layout)
    target = Target(
        sums=np.empty((rows, SUMS)),
        drawn=np.empty(rows, dtype=np.uint8),
        histogram=np.empty(work.histogram.shape),
        pattern_sums=np.empty((space.binned.measured.shape[1], SUMS)),
        total=np.empty((1, SUMS)),
        layout=layout,
        skew=residuals.skew,
        reference=objective.reference,
        penalty=objective.penalty - required_bonus(objective),
        min_size=limits.min_size,
        min_subjects=limits.min_subjects,
        min_risk=limits.min_risk,
    )
    copies = np.ones(rows, dtype=np.int64) if objective.copies is None else objective.copies
    outcome = (residuals.excess, residuals.variance, space.study.events)
    load(space.binned, target, work, outcome, copies)
    return target, work


def required_bonus(objective: Likelihood) -> np.ndarray:
    """[axis, 1]."""
    bonus = np.zeros((len(objective.space.axes), 1))
    for variable in objective.limits.required:
        bonus[objective.space.binned.axes["variable"] == variable] = _REQUIRED
    return bonus


def workspace(objective: Likelihood, layout: Interleaved) -> Workspace:
    """Its histogram is that of no rows."""
    space, rows = objective.space, len(objective.space.study)
    return Workspace(
        inside=np.empty(rows, dtype=np.uint8),
        counted=np.zeros(rows, dtype=np.uint8),
        histogram=_aligned(layout.starts[-1]),
        rows=np.empty(_ROWS_AT_ONCE, dtype=np.uint32),
        row_sums=np.empty((_ROWS_AT_ONCE, SUMS)),
        passes=np.empty(space.most_bins + 1, dtype=np.bool_),
        bin_sums=np.empty((space.most_bins, SUMS)),
        below=np.empty((2, MOST_BINS + 1)),
        incomplete=np.empty(space.binned.measured.shape[1] + 1, dtype=np.int64),
        compared=np.empty((1, SUMS)),
        compared_on_axis=np.empty((1, SUMS)),
        group=np.empty((1, SUMS)),
        levels=np.empty(space.max_levels, dtype=np.int64),
        choice=np.empty(1 + max(2, space.max_levels), dtype=np.int64),
        seen=np.empty(space.subject_count if objective.limits.min_subjects > 1 else 0, np.bool_),
    )


def _aligned(count: int) -> np.ndarray:
    """Sums of 0, none of which straddles two cache lines."""
    room = np.zeros((count + 1) * SUMS)
    start = -room.ctypes.data % (8 * SUMS) // 8
    return room[start : start + count * SUMS].reshape(count, SUMS)
