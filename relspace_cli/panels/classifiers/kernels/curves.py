"""Each group's points, held so that adding or removing a subject sorts nothing again.

Sorting every code and pairing by rank puts a group's points on a monotone curve, in runs of equal
points. Adding a subject shifts each sorted code by at most one rank, so all but one point of each
run stay where they are, and that one moves within the box between two neighbouring runs. A curve
is therefore a fixed list of slots: a box before, between and after the runs, each of weight 1,
and the rest of each run as a box of no extent. Only the place within each box depends on the
subject, and each lane holds a different subject.
"""

from typing import NamedTuple

import numpy as np

from relspace_cli.panels.classifiers.kernels.lanes import filled, load, store, where
from relspace_cli.runtime.compiling import step

# Not plain integers, for each of which numba would compile `place` anew.
UNCHANGED, ADDED, REMOVED = np.arange(3)


class Orders(NamedTuple):
    """Candidate codes over one list of distinct response patterns."""

    values: np.ndarray  # [code, pattern]
    ranking: np.ndarray  # [code, rank]: the patterns by increasing value


class Curves(NamedTuple):
    lower: np.ndarray  # [slot, axis]: the corners of each box
    upper: np.ndarray
    weight: np.ndarray  # [slot]: how many points it stands for
    height: np.ndarray  # [slot]: the sum of its lower corner, which says where to start a search
    first: np.ndarray  # [group + 1]: each group's first slot
    span: np.ndarray  # [group, 2]: the slots that hold points at present
    points: np.ndarray  # [slot * axes + axis] lanes
    cursor: np.ndarray  # [2, axis]: the rank being paired, and its subjects still unpaired


@step
def trace(curves: Curves, orders: Orders, space: np.ndarray, counts: np.ndarray) -> None:
    """Lay out every group's slots by merging its sorted codes. `counts` is [group, pattern]."""
    lower, upper, weight, cursor = curves.lower, curves.upper, curves.weight, curves.cursor
    axes = len(space)
    slot = 0
    for group in range(len(counts)):
        curves.first[group] = slot
        unpaired = 0
        for pattern in range(counts.shape[1]):
            unpaired += counts[group, pattern]
        for axis in range(axes):
            cursor[0, axis], cursor[1, axis], lower[slot, axis] = -1, 0, 0
        while unpaired:
            run = unpaired
            for axis in range(axes):
                code = space[axis]
                while cursor[1, axis] == 0:
                    cursor[0, axis] += 1
                    cursor[1, axis] = counts[group, orders.ranking[code, cursor[0, axis]]]
                run = min(run, cursor[1, axis])
                value = orders.values[code, orders.ranking[code, cursor[0, axis]]]
                upper[slot, axis] = lower[slot + 1, axis] = value
                upper[slot + 1, axis] = lower[slot + 2, axis] = value
            for axis in range(axes):
                cursor[1, axis] -= run
            weight[slot], weight[slot + 1] = 1, run - 1
            slot += 2 if run > 1 else 1
            unpaired -= run
        for axis in range(axes):
            upper[slot, axis] = np.iinfo(curves.points.dtype).max
        weight[slot] = 1
        slot += 1
    curves.first[len(counts)] = slot
    for each in range(slot):
        curves.height[each] = 0
        for axis in range(axes):
            curves.height[each] += lower[each, axis]


@step
def place(curves: Curves, group: int, change: np.integer, subjects: np.ndarray) -> None:
    """Set a group's points: as traced, or with each lane's subject added or removed.

    `subjects` is [axis] lanes.
    """
    points, axes = curves.points, len(subjects)
    begin = curves.first[group] + (change == REMOVED)
    end = curves.first[group + 1] - (change != ADDED)
    curves.span[group, 0], curves.span[group, 1] = begin, end
    for axis in range(axes):
        value = load(subjects, axis)
        for slot in range(begin, end):
            lower = filled(points, curves.lower[slot, axis])
            point = filled(points, curves.upper[slot, axis])
            if change == ADDED:
                point = min(max(value, lower), point)
            elif change == REMOVED:
                point = where(lower < value, lower, point)
            store(points, slot * axes + axis, point)
