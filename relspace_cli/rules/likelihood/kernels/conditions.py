"""The best condition on one axis, from the sums of its bins."""

import numpy as np

from relspace_cli.rules.likelihood.kernels.inputs import Target, Workspace
from relspace_cli.rules.likelihood.kernels.sums import (
    EVENTS,
    EXCESS,
    ROWS,
    SUMS,
    VARIANCE,
    add_sums,
    clear,
    likelihood_ratio,
)
from relspace_cli.rules.search.kernels.grid import AXIS, EMPTY, HIGH, LOW
from relspace_cli.runtime.compiling import large_step, step

SHORTFALL = 1e6  # the cost of missing the floor on risk, so that a search first climbs to it
TIE = 1e-6  # a score must be higher by this much, or rounding could make a search go in circles
_MOST_OVER_CHI2 = 2.2  # the likelihood ratio is at most this many times Pearson's statistic


@step
def unpenalised(target: Target, group: np.ndarray, compared: np.ndarray, min_size: int) -> float:
    if group[ROWS] < min_size:
        return -np.inf
    ratio = likelihood_ratio(group[EXCESS], group[VARIANCE], compared, target.skew)
    if ratio <= 0:
        return -np.inf
    shortfall = target.min_risk - group[EVENTS] / group[ROWS]
    return ratio - SHORTFALL * (1 + shortfall) if target.min_risk > 0 and shortfall > 0 else ratio


@large_step
def best_range(
    target: Target, work: Workspace, axis: int, about: np.record, best: float, limits: tuple
) -> float:
    """If a range scores above `best`, put it in `work.choice` and return its score.

    `limits` is the least size, and whether a range may have two bounds. Pearson's statistic
    costs no logarithm, and rules out nearly every range.
    """
    min_size, two_sided = limits
    bins, sums, compared = about.bins, work.bin_sums, work.compared_on_axis[0]
    total = compared[VARIANCE]
    mean = compared[EXCESS] / total
    excess, variance = work.below[EXCESS], work.below[VARIANCE]
    excess[0] = variance[0] = 0.0
    for cut in range(1, bins + 1):
        if cut < bins:
            add_sums(sums, cut, sums, cut - 1)  # now the sum of the bins up to this one
        variance[cut] = sums[cut - 1, VARIANCE]
        excess[cut] = sums[cut - 1, EXCESS] - mean * variance[cut]
    scale = max(1 + target.skew * mean, 0.1) / (_MOST_OVER_CHI2 * total)

    for low in range(bins):
        if not about.opens[low]:
            continue
        first = low + 1 if two_sided or low == 0 else bins
        for high in range(first, bins + (low > 0)):
            penalty = target.penalty[axis, (low > 0) + (high < bins)]
            inside, spread = excess[high] - excess[low], variance[high] - variance[low]
            if inside * abs(inside) <= max(best + penalty, 0.0) * scale * spread * (total - spread):
                continue
            if not about.closes[high]:
                continue
            for i in range(SUMS):
                work.group[0, i] = sums[high - 1, i] - (sums[low - 1, i] if low else 0.0)
            score = unpenalised(target, work.group[0], compared, min_size) - penalty
            if score > best + TIE:
                best = score
                _begin(work.choice, axis)
                work.choice[LOW], work.choice[HIGH] = low, high
    return best


@large_step
def best_levels(
    target: Target, work: Workspace, axis: int, levels: int, best: float, min_size: int
) -> float:
    """As `best_range`, for a set of levels. The set grows by whichever level raises its z most."""
    sums, group, compared = work.bin_sums, work.group, work.compared_on_axis[0]
    total = compared[VARIANCE]
    mean = compared[EXCESS] / total
    clear(group, 1)
    for count in range(1, min(len(work.levels), levels - 1) + 1):
        chosen, highest = EMPTY, 0.0
        for level in range(levels):
            spread = group[0, VARIANCE] + sums[level, VARIANCE]
            inside = group[0, EXCESS] + sums[level, EXCESS] - mean * spread
            if sums[level, ROWS] > 0 and inside > 0 and spread < total:
                merit = inside * inside / (spread * (total - spread))
                merit *= min(1.0, (group[0, ROWS] + sums[level, ROWS]) / min_size) ** 2
                if merit > highest:
                    chosen, highest = level, merit
        if chosen == EMPTY:
            break
        add_sums(group, 0, sums, chosen)
        sums[chosen, ROWS] = 0  # it is taken
        work.levels[count - 1] = chosen
        score = unpenalised(target, group[0], compared, min_size) - target.penalty[axis, count]
        if score > best + TIE:
            best = score
            _begin(work.choice, axis)
            for i in range(count):
                work.choice[1 + i] = work.levels[i]
    return best


@step
def _begin(condition: np.ndarray, axis: int) -> None:
    for i in range(len(condition)):
        condition[i] = EMPTY
    condition[AXIS] = axis
