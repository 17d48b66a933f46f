"""The box with the best penalised likelihood ratio, by climbing from many starts.

Each axis offers its best condition as a start. Each half of an axis is also given its best second
condition, which finds a pair of variables of which neither matters alone. The best of these climb.
Nothing is random, so the rules do not depend on the seed.
"""

from typing import NamedTuple

import numpy as np

from relspace_cli.rules.likelihood.kernels.climbing import climb, extend, survey
from relspace_cli.rules.likelihood.kernels.inputs import MOST_BINS, Binned, Target, Workspace
from relspace_cli.rules.likelihood.kernels.sums import SUMS, VARIANCE
from relspace_cli.rules.likelihood.objective import Likelihood
from relspace_cli.rules.search.kernels.grid import AXIS, EMPTY, HIGH, LOW

_REQUIRED = 1e8  # taken off the penalty of a required variable, so that no climb leaves it out
_LENIENCE = (
    0.5  # of the penalties in a first climb, which lets conditions in that pay only together
)


class Effort(NamedTuple):
    cells: float  # rows x axes that may be read in trying halves
    singles: int  # single conditions that climb
    pairs: int  # pairs of conditions that climb
    lenient: bool  # each start also climbs with lower penalties first


QUICK = Effort(2e6, 1, 1, False)  # the same on real, shuffled and resampled outcomes
THOROUGH = Effort(1e8, 4, 4, True)


class Found(NamedTuple):
    box: np.ndarray  # on the positions of the axes, with no empty slot
    score: float  # -inf if no box meets the limits
    best_condition: float = -np.inf  # the best standardised score of a single condition


def best_box(objective: Likelihood, effort: Effort, start: np.ndarray | None = None) -> Found:
    """`start` is a further box to climb from."""
    space, limits = objective.space, objective.limits
    binned = space.binned
    bonus = _bonus(objective)
    target = _target(objective, objective.penalty - bonus)
    work = _workspace(binned, target, space.max_levels)

    singles, scores = _empty_boxes(objective, len(binned.axes))
    survey(binned, target, work, singles, scores)
    ranked = np.argsort(-scores, kind="stable")
    best_condition = float(((scores - bonus[:, 0]) / objective.design_effects).max())
    starts = list(singles[ranked[: effort.singles]])
    if start is not None:
        starts.append(_empty_boxes(objective, 1)[0][0])
        starts[-1][: len(start)] = space.rebinned(start)
    if limits.max_variables > 1:
        count = max(2, int(effort.cells / binned.bin.size))
        pairs, scores = _halves(objective, ranked[:count])
        extend(binned, target, work, pairs, scores)
        starts += _distinct(pairs, scores, effort.pairs)
    if effort.lenient:
        lenient = _target(objective, _LENIENCE * objective.penalty - bonus)
        for box in list(starts):
            starts.append(box.copy())
            climb(binned, lenient, work, starts[-1])

    scores = np.array([climb(binned, target, work, box) for box in starts])
    box = space.unbinned(starts[scores.argmax()])
    if limits.required or limits.min_risk:  # the kernel's scores then include its steering
        return Found(box, objective.score(box), best_condition)
    return Found(box, float(scores.max()), best_condition)


class Climber:
    """Lets boxes of bins climb from starts of the caller's choosing."""

    def __init__(self, objective: Likelihood) -> None:
        self._objective, self._binned = objective, objective.space.binned
        self._target = _target(objective, objective.penalty - _bonus(objective))
        self._work = _workspace(self._binned, self._target, objective.space.max_levels)
        self._work.pattern_sums[:, VARIANCE] += objective.reference

    def empty_box(self) -> np.ndarray:
        return _empty_boxes(self._objective, 1)[0][0]

    def climb(self, box: np.ndarray) -> float:
        """The score only ranks boxes, since it includes what steers them into the limits."""
        return climb(self._binned, self._target, self._work, box)


def _bonus(objective: Likelihood) -> np.ndarray:
    variables = objective.space.binned.axes["variable"]
    return _REQUIRED * np.isin(variables, objective.limits.required)[:, None]


def _target(objective: Likelihood, penalty: np.ndarray) -> Target:
    limits, skew = objective.limits, objective.residuals.skew
    return Target(
        objective.sums, skew, penalty, limits.min_size, limits.min_subjects, limits.min_risk
    )


def _empty_boxes(objective: Likelihood, count: int) -> tuple[np.ndarray, np.ndarray]:
    shape = (count, objective.limits.max_variables, 1 + max(2, objective.space.max_levels))
    return np.full(shape, EMPTY), np.empty(count)


def _halves(objective: Likelihood, axes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Boxes of the low and the high half of each axis. A nominal one offers two levels."""
    space = objective.space
    about, median = space.binned.axes[axes], space.medians[axes]
    nominal, index = about["nominal"], np.arange(len(axes))
    boxes, _ = _empty_boxes(objective, 2 * len(axes))
    low, high = boxes[: len(axes), 0], boxes[len(axes) :, 0]
    low[:, AXIS] = high[:, AXIS] = axes
    low[:, LOW], low[:, HIGH] = np.where(nominal, median, 0), np.where(nominal, EMPTY, median)
    high[:, LOW] = np.where(nominal, (median + 1) % about["bins"], median)
    high[:, HIGH] = np.where(nominal, EMPTY, about["bins"])
    cut = np.where(nominal, 0, median)
    allowed = np.r_[nominal | about["closes"][index, cut], nominal | about["opens"][index, cut]] > 0
    return boxes[allowed], np.empty(allowed.sum())


def _distinct(pairs: np.ndarray, scores: np.ndarray, count: int) -> list[np.ndarray]:
    """The best pairs, each on other axes."""
    chosen: dict[frozenset[int], np.ndarray] = {}
    for i in np.argsort(-scores, kind="stable"):
        if len(chosen) == count or scores[i] == -np.inf:
            break
        chosen.setdefault(frozenset(pairs[i, :2, AXIS].tolist()), pairs[i])
    return list(chosen.values())


def _workspace(binned: Binned, target: Target, max_levels: int) -> Workspace:
    rows, patterns = len(binned.pattern), binned.measured.shape[1]
    bins = int(binned.axes["bins"].max()) + 1
    if patterns == 1:
        pattern_sums = (np.ones(rows) @ target.sums)[None]
    else:
        pattern_sums = np.column_stack(
            [np.bincount(binned.pattern, x, patterns) for x in target.sums.T]
        )
    return Workspace(
        rows=np.empty(rows, dtype=np.uint32),
        row_sums=_aligned(rows),
        passes=np.empty(bins, dtype=np.bool_),
        bin_sums=_aligned(bins),
        below=np.empty((2, MOST_BINS + 1)),
        pattern_sums=pattern_sums,
        complete=np.empty(patterns + 1, dtype=np.int64),
        compared=np.empty((1, SUMS)),
        compared_on_axis=np.empty((1, SUMS)),
        group=np.empty((1, SUMS)),
        levels=np.empty(max_levels, dtype=np.int64),
        choice=np.empty(1 + max(2, max_levels), dtype=np.int64),
        seen=np.empty(
            int(binned.subject.max()) + 1 if target.min_subjects > 1 else 0, dtype=np.bool_
        ),
    )


def _aligned(count: int) -> np.ndarray:
    """Room for sums, none of which straddles two cache lines."""
    room = np.empty((count + 1) * SUMS)
    start = -room.ctypes.data % (8 * SUMS) // 8
    return room[start : start + count * SUMS].reshape(count, SUMS)
