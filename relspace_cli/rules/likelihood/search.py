"""The box with the best penalised likelihood ratio, by climbing from many starts.

Each axis offers its best condition as a start. Each half of an axis is also given its best second
condition, which finds a pair of variables of which neither matters alone. The best of these climb.
Nothing is random, so the rules do not depend on the seed.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from relspace_cli.rules.likelihood.kernels.climbing import climb, extend, survey
from relspace_cli.rules.likelihood.kernels.inputs import Target, Workspace
from relspace_cli.rules.likelihood.loading import loaded, required_bonus, workspace
from relspace_cli.rules.likelihood.objective import Likelihood
from relspace_cli.rules.search.kernels.grid import AXIS, EMPTY
from relspace_cli.runtime.workers import on_threads

Result = TypeVar("Result")

_CELLS_A_THREAD = 2e6  # starts x rows x axes: less is done before a thread has started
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
    binned, bonus = space.binned, required_bonus(objective)
    target, work = loaded(objective, space.layout)

    scores, empty = np.empty(len(binned.axes)), _boxes(objective, [()])[0]
    survey(binned, target, work, empty, 0, scores)
    ranked = np.argsort(-scores, kind="stable")
    best_condition = float(((scores - bonus[:, 0]) / objective.design_effects).max())
    starts = list(_boxes(objective, [()] * min(effort.singles, len(ranked))))
    for box, axis in zip(starts, ranked, strict=False):
        if scores[axis] > -np.inf:
            survey(binned, target, work, empty, int(axis), np.empty(1))
            box[0] = work.choice
    if len(ranked) > effort.most_axes:
        best = ranked[: effort.most_axes]
        axes = np.sort(best) if start is None else np.union1d(best, start[:, AXIS])
        target, work = loaded(objective, space.layout_of(axes))
    if start is not None:
        starts.append(empty.copy())
        starts[-1][: len(start)] = space.rebinned(start)

    threads, cells = _Threads(objective, target, work, jobs), target.layout.cells.size
    if limits.max_variables > 1:
        count = int(effort.cells / (len(target.layout.axes) * len(binned.pattern)))
        halved = ranked[: max(effort.fewest_halved, count)].tolist()
        # The two halves of an axis are neighbours, since either's histogram gives the other's.
        pairs = _boxes(objective, [half for axis in halved for half in space.halves(axis)])
        scores = np.empty(len(pairs))
        size = 2 * max(1, int(_CELLS_A_THREAD / cells))
        shares = [(pairs[i : i + size], scores[i : i + size]) for i in range(0, len(pairs), size)]
        threads.map(
            lambda work, share: extend(binned, target, work, *share), shares, size // 2 * cells
        )
        starts += _distinct(pairs, scores, effort.pairs)

    def climbed(work: Workspace, task: tuple[np.ndarray, bool]) -> tuple[float, np.ndarray]:
        box, lenient = task[0].copy(), task[1]
        if lenient:
            climb(binned, target._replace(penalty=_LENIENCE * objective.penalty - bonus), work, box)
        return climb(binned, target, work, box), box

    tasks = [(box, False) for box in starts] + [(box, True) for box in starts if effort.lenient]
    score, box = max(threads.map(climbed, tasks, cells), key=lambda result: result[0])
    box = space.unbinned(box)
    if limits.required or limits.min_risk:  # the kernel's scores then include its steering
        score = objective.score(box)
    return Found(box, score, best_condition)


class _Threads:
    """This machine's threads, each with a workspace. The tasks are too short for a cluster."""

    def __init__(self, objective: Likelihood, target: Target, work: Workspace, jobs: int) -> None:
        self._objective, self._target, self._jobs = objective, target, jobs
        self._idle = [work]

    def map(
        self, function: Callable[[Workspace, Any], Result], items: Sequence[Any], cells: int
    ) -> list[Result]:
        """`cells` is about how many each item reads."""

        def task(item: Any) -> Result:
            try:
                work = self._idle.pop()
            except IndexError:
                work = workspace(self._objective, self._target.layout)
            result = function(work, item)
            self._idle.append(work)
            return result

        jobs = min(self._jobs, len(items), int(len(items) * cells / _CELLS_A_THREAD))
        return list(on_threads(task, items, lambda: False, jobs))


class Climber:
    """Lets boxes of bins climb from starts of the caller's choosing."""

    def __init__(self, objective: Likelihood) -> None:
        self._objective, self._binned = objective, objective.space.binned
        self._target, self._work = loaded(objective, objective.space.layout)

    def empty_box(self) -> np.ndarray:
        return _boxes(self._objective, [()])[0]

    def climb(self, box: np.ndarray) -> float:
        """The score only ranks boxes, since it includes what steers them into the limits."""
        return climb(self._binned, self._target, self._work, box)


def _boxes(objective: Likelihood, conditions: Sequence[tuple[int, ...]]) -> np.ndarray:
    """Each with one condition, or none."""
    width = 1 + max(2, objective.space.max_levels)
    boxes = np.full((len(conditions), objective.limits.max_variables, width), EMPTY)
    if any(conditions):
        boxes[:, 0, :3] = conditions
    return boxes


def _distinct(pairs: np.ndarray, scores: np.ndarray, count: int) -> list[np.ndarray]:
    """The best pairs, each on other axes."""
    chosen: dict[frozenset[int], np.ndarray] = {}
    for i in np.argsort(-scores, kind="stable"):
        if len(chosen) == count or scores[i] == -np.inf:
            break
        chosen.setdefault(frozenset(pairs[i, :2, AXIS].tolist()), pairs[i])
    return list(chosen.values())
