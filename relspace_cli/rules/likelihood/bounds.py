"""Each bound of a box at every cut: the best one, the roundest that fits as well, and its range."""

import math
from dataclasses import dataclass

import numpy as np

from relspace_cli.rules.likelihood.objective import Likelihood
from relspace_cli.rules.search.axes import Axis
from relspace_cli.rules.search.kernels.grid import AXIS, HIGH, LOW

AS_GOOD = 3.0  # the likelihood ratio that a bound may give up to be round
# The 95% point of the likelihood ratio for a threshold (Hansen 2000, Econometrica 68:575).
PLAUSIBLE = 7.35
FEWEST_TO_ROUND = 12  # on an axis with fewer values, as a score has, each cut is round enough


@dataclass(frozen=True)
class BoundRange:
    """The values of one bound that the data do not rule out, the other bounds being fixed."""

    variable: str
    end: str  # "min" or "max"
    low: float
    high: float


def sharpened(objective: Likelihood, box: np.ndarray) -> np.ndarray:
    """Move each bound to its best cut, until none moves."""
    box, ends = box.copy(), _ends(objective, box)
    settled = turn = 0
    while settled < len(ends):
        slot, end = ends[turn % len(ends)]
        ratios = _profile(objective, box, slot, end)
        better = ratios.max() > ratios[box[slot, end]] + 1e-9
        moved = better and _move(objective, box, slot, end, int(ratios.argmax()))
        settled, turn = 1 if moved else settled + 1, turn + 1
    return box


def rounded(objective: Likelihood, box: np.ndarray) -> np.ndarray:
    """Move each numeric bound to the roundest number that fits about as well."""
    box = box.copy()
    for slot, end in _ends(objective, box):
        axis = objective.space.axes[box[slot, AXIS]]
        if axis.column.kind == "numeric" and axis.positions >= FEWEST_TO_ROUND:
            ratios = _profile(objective, box, slot, end)
            floor = ratios[box[slot, end]] - AS_GOOD * objective.design_effects[box[slot, AXIS]]
            cut = _roundest(axis, end, np.where(ratios >= floor, ratios, -np.inf))
            _move(objective, box, slot, end, cut)
    return box


def plausible_ranges(objective: Likelihood, box: np.ndarray) -> list[BoundRange]:
    ranges = []
    for slot, end in _ends(objective, box):
        axis = objective.space.axes[box[slot, AXIS]]
        if axis.column.kind == "numeric" and axis.positions > 2:
            ratios = _profile(objective, box, slot, end)
            floor = ratios.max() - PLAUSIBLE * objective.design_effects[box[slot, AXIS]]
            cuts = np.r_[np.flatnonzero(ratios >= floor), box[slot, end]]
            lowest, highest = _extremes(axis)
            values = lowest[cuts] if end == LOW else highest[cuts - 1]
            low, high = _outwards(float(values.min()), float(values.max()), axis.column.dated)
            ranges.append(BoundRange(axis.column.name, "min" if end == LOW else "max", low, high))
    return ranges


def _outwards(low: float, high: float, dated: bool) -> tuple[float, float]:
    """Without digits finer than a tenth or so of the range."""
    if dated or low == high:
        return low, high
    digits = 1 - math.floor(math.log10(high - low))
    scale = 10.0**digits
    lower, upper = math.floor(low * scale + 1e-6), math.ceil(high * scale - 1e-6)
    return round(lower / scale, digits), round(upper / scale, digits)


def _ends(objective: Likelihood, box: np.ndarray) -> list[tuple[int, int]]:
    """The slot and the end of every bound."""
    ends = []
    for slot, condition in enumerate(box):
        axis = objective.space.axes[condition[AXIS]]
        if not axis.nominal and condition[LOW] > 0:
            ends.append((slot, LOW))
        if not axis.nominal and condition[HIGH] < axis.positions:
            ends.append((slot, HIGH))
    return ends


def _profile(objective: Likelihood, box: np.ndarray, slot: int, end: int) -> np.ndarray:
    """The likelihood ratio with one bound at each cut, or -inf where it may not be."""
    space, condition = objective.space, box[slot]
    axis = space.axes[condition[AXIS]]
    rest = np.flatnonzero(space.inside(np.delete(box, slot, axis=0)))
    position = axis.position[rest] + 1
    below = np.column_stack(
        [np.bincount(position, x, axis.positions + 2)[:-1] for x in objective.sums[rest].T]
    ).cumsum(axis=0)
    groups = below[condition[HIGH]] - below if end == LOW else below - below[condition[LOW]]
    ratios = objective.ratios(groups, space.compared(box) @ objective.sums)
    ratios[~(axis.opens if end == LOW else axis.closes)] = -np.inf
    ratios[[0, -1]] = -np.inf
    return ratios


def _move(objective: Likelihood, box: np.ndarray, slot: int, end: int, cut: int) -> bool:
    """Unless the box would have too few subjects."""
    before, box[slot, end] = box[slot, end], cut
    if objective.limits.min_subjects > 1 and objective.score(box) == -np.inf:
        box[slot, end] = before
    return bool(box[slot, end] != before)


def _extremes(axis: Axis) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and the highest value at each position."""
    lowest, highest = np.full((2, axis.positions + 1), np.nan)
    np.fmin.at(lowest, axis.position, axis.column.values)
    np.fmax.at(highest, axis.position, axis.column.values)
    return lowest[:-1], highest[:-1]


def _roundest(axis: Axis, end: int, ratios: np.ndarray) -> int:
    """Of the cuts with a finite ratio, the best that a multiple of the largest unit can make.

    The units are 100, 50, 10, 5, 1, 0.5 and so on.
    """
    cuts = np.flatnonzero(ratios > -np.inf)
    lowest, highest = _extremes(axis)
    # A lower bound lies in (excluded, included]. An upper bound is a lower bound, mirrored.
    excluded, included = highest[cuts - 1], lowest[cuts]
    if end == HIGH:
        excluded, included = -included, -excluded
    largest = int(np.log10(max(abs(excluded).max(), abs(included).max()))) + 1
    for power in range(largest, largest - 12, -1):
        for unit in (10.0**power, 10.0**power / 2):
            holds = np.floor(included / unit + 1e-9) > np.floor(excluded / unit + 1e-9)
            if holds.any():
                return int(cuts[holds][ratios[cuts[holds]].argmax()])
    return int(ratios.argmax())
