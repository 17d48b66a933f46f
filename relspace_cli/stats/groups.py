"""The risk, rate or mean of one group of rows, with an interval that allows for the design.

It describes the periods that were studied, so their variance is not counted.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from relspace_cli.stats.contingency import Z_95, Interval
from relspace_cli.stats.effect import Untestable
from relspace_cli.stats.patterns import Terms
from relspace_cli.stats.small_samples import TwoMeans, quantile
from relspace_cli.stats.variance import Influence, Structure, Variance, count, variance

Level = tuple[float, Interval | None]


@dataclass(frozen=True)
class Group:
    rows: int
    subjects: int
    events: int | None  # None for a measurement
    time: float | None  # at risk, in all
    level: float = math.nan  # the risk, rate or mean, weighted. Matching leaves none
    ci: Interval | None = None


def risk(events: np.ndarray, structure: Structure) -> Level:
    """Clopper and Pearson's interval on the effective number of rows (Korn and Graubard 1998)."""
    weights = structure.weights
    share = float(np.average(events, weights=weights))
    rows = weights.sum() ** 2 / (weights @ weights)
    if 0 < share < 1:
        independent = share * (1 - share) / rows
        spread = _spread(events, np.ones(len(events)), structure, independent)
        rows /= _design_effect(spread, independent)
    else:  # nothing shows how alike a unit's rows are
        rows = _effective_units(weights, structure)
    found, others = rows * share, rows * (1 - share)
    low = special.betaincinv(found, others + 1, 0.025) if found else 0.0
    high = special.betaincinv(found + 1, others, 0.975) if others else 1.0
    return share, (float(low), float(high))


def rate(events: np.ndarray, time: np.ndarray, structure: Structure) -> Level:
    """The exact Poisson interval, on the effective number of events."""
    weights = structure.weights
    exposure = weights @ time
    if not exposure:
        return math.nan, None
    value = float(weights @ events / exposure)
    effective_time = exposure**2 / (weights**2 @ time)
    if value:
        effective_time /= _design_effect(_spread(events, time, structure), value / effective_time)
    elif not structure.simple:
        effective_time *= _effective_units(weights, structure) / len(events)
    found = value * effective_time
    low = special.gammaincinv(found, 0.025) if found else 0.0
    high = special.gammaincinv(found + 1, 0.975)
    return value, (float(low / effective_time), float(high / effective_time))


def mean(values: np.ndarray, structure: Structure) -> Level:
    value = float(np.average(values, weights=structure.weights))
    spread = _spread(values, np.ones(len(values)), structure)
    if spread is None:
        return value, None
    pivot = TwoMeans(value, math.sqrt(spread.value), spread.skewness)
    width = quantile(spread.degrees)
    low, high = pivot.limit(width), pivot.limit(-width)
    return value, (max(low, 0.0) if values.min() >= 0 else low, high)


def _spread(
    values: np.ndarray, time: np.ndarray, structure: Structure, independent: float | None = None
) -> Variance | None:
    """The variance of the weighted total of `values` over that of `time`, if the rows show it."""
    if count(structure.units) < 2:
        return None
    slope = structure.weights / (structure.weights @ time)
    residual = values - time * (slope @ values)
    nothing = Terms.none(len(values))
    influence = Influence(slope * residual, slope, residual, time, nothing.pattern, nothing)
    try:
        return variance(influence, replace(structure, periods=None), independent)
    except Untestable:
        return None


def _design_effect(spread: Variance | None, independent: float) -> float:
    if spread is None:
        return 1.0
    return max(1.0, spread.value / independent * (quantile(spread.degrees) / Z_95) ** 2)


def _effective_units(weights: np.ndarray, structure: Structure) -> float:
    totals = np.bincount(structure.units, weights)
    return float(totals.sum() ** 2 / (totals @ totals))
