"""The box with the best penalised likelihood ratio, by climbing from many starts.

Each axis offers its best condition as a start. Each half of an axis is also given its best second
condition, which finds a pair of variables of which neither matters alone. The best of these climb.
Nothing is random, so the rules do not depend on the seed.
"""

import threading
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple, TypeVar

import numpy as np

from relspace_cli.rules.likelihood.kernels.climbing import climb, extend, survey
from relspace_cli.rules.likelihood.kernels.inputs import (
    COPIES,
    MOST_BINS,
    Binned,
    Target,
    Workspace,
)
from relspace_cli.rules.likelihood.kernels.sums import SUMS, VARIANCE
from relspace_cli.rules.likelihood.objective import Likelihood
from relspace_cli.rules.search.kernels.grid import AXIS, EMPTY, HIGH, LOW
from relspace_cli.runtime.workers import on_threads

Result = TypeVar("Result")

_REQUIRED = 1e8  # taken off the penalty of a required variable, so that no climb leaves it out
_LENIENCE = 0.5  # of the penalties, in a first climb: some conditions pay only together


class Effort(NamedTuple):
    cells: float  # rows x axes that may be read in trying halves
    most_axes: int  # after the first look, only those that score best alone are tried
    fewest_halved: int  # axes, however large the table
    singles: int  # single conditions that climb
    pairs: int  # pairs of conditions that climb
    lenient: bool  # each start also climbs with lower penalties first


QUICK = Effort(2e6, 200, 2, 1, 1, False)  # the same on real, shuffled and resampled outcomes
THOROUGH = Effort(1e8, 20_000, 8, 4, 4, True)


class Found(NamedTuple):
    box: np.ndarray  # on the positions of the axes, with no empty slot
    score: float  # -inf if no box meets the limits
    best_condition: float = -np.inf  # the best standardised score of a single condition


def best_box(
    objective: Likelihood, effort: Effort, start: np.ndarray | None = None, jobs: int = 1
) -> Found:
    """`start` is a further box to climb from. The result is the same on any number of threads."""
    space, limits = objective.space, objective.limits
    binned = space.binned
    bonus = _bonus(objective)
    target = _target(objective, objective.penalty - bonus)
    workspace = _workspace_of_thread(binned, target, space.max_levels)

    singles, scores = _empty_boxes(objective, len(binned.axes))
    survey(binned, target, workspace(), singles, scores)
    ranked = np.argsort(-scores, kind="stable")
    best_condition = float(((scores - bonus[:, 0]) / objective.design_effects).max())
    starts = list(singles[ranked[: effort.singles]])
    if len(ranked) > effort.most_axes:
        best = ranked[: effort.most_axes]
        axes = np.sort(best) if start is None else np.union1d(best, start[:, AXIS])
        target = target._replace(axes=axes)
    lenient = target._replace(penalty=_LENIENCE * objective.penalty - bonus)
    if start is not None:
        starts.append(_empty_boxes(objective, 1)[0][0])
        starts[-1][: len(start)] = space.rebinned(start)
    if limits.max_variables > 1:
        count = max(
            effort.fewest_halved, int(effort.cells / (len(target.axes) * len(binned.pattern)))
        )
        pairs, scores = _halves(objective, ranked[:count])
        parts = min(max(len(pairs), 1), 1 if jobs == 1 else 4 * jobs)
        shares = list(zip(np.array_split(pairs, parts), np.array_split(scores, parts), strict=True))
        _each(lambda share: extend(binned, target, workspace(), *share), shares, jobs)
        starts += _distinct(pairs, scores, effort.pairs)

    def climbed(task: tuple[np.ndarray, Target | None]) -> tuple[float, np.ndarray]:
        box, first_target = task[0].copy(), task[1]
        if first_target:
            climb(binned, first_target, workspace(), box)
        return climb(binned, target, workspace(), box), box

    tasks: list[tuple[np.ndarray, Target | None]] = [(box, None) for box in starts]
    tasks += [(box, lenient) for box in starts if effort.lenient]
    score, box = max(_each(climbed, tasks, jobs), key=lambda result: result[0])
    box = space.unbinned(box)
    if limits.required or limits.min_risk:  # the kernel's scores then include its steering
        score = objective.score(box)
    return Found(box, score, best_condition)


def _each(function: Callable[[Any], Result], items: Sequence[Any], jobs: int) -> list[Result]:
    """On this machine's threads, since these tasks are too short to send to a cluster."""
    return list(on_threads(function, items, lambda: False, min(jobs, len(items))))


def _workspace_of_thread(
    binned: Binned, target: Target, max_levels: int
) -> Callable[[], Workspace]:
    made = cache(lambda _thread: _workspace(binned, target, max_levels))
    return lambda: made(threading.get_ident())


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
        objective.sums,
        skew,
        penalty,
        np.arange(len(penalty)),
        limits.min_size,
        limits.min_subjects,
        limits.min_risk,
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
        bin_sums=_aligned(COPIES * bins),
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
