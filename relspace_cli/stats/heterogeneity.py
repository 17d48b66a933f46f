"""Whether an effect differs between cohorts."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy import special

from relspace_cli.stats.contingency import Z_95, Interval
from relspace_cli.stats.effect import Effect

# A side with no events is read as if it had half of one. That gives a log ratio with a standard
# error of √2, which lies this far from the finite limit of the interval.
_HALF_EVENT = math.log(2.5 / 0.5)


@dataclass(frozen=True)
class Heterogeneity:
    cohorts: int  # in which the rule could be tested
    q: float | None = None  # None with fewer than two
    p: float | None = None
    i_squared: float | None = None
    differs: bool = False  # p is at most 0.05, after Holm's correction for the number of rules


def heterogeneity(effects: Iterable[Effect]) -> Heterogeneity:
    """Cochran's Q, on the additive scale."""
    values, errors = _estimates(effects)
    if len(values) < 2:
        return Heterogeneity(len(values))
    q = float((((values - np.average(values, weights=errors**-2)) / errors) ** 2).sum())
    free = len(values) - 1
    return Heterogeneity(len(values), q, float(special.chdtrc(free, q)), 1 - free / max(q, free))


def pooled_limits(effects: Iterable[Effect]) -> Interval:
    """The 95% interval of their inverse-variance mean, on the additive scale."""
    values, errors = _estimates(effects)
    if not len(values):
        return -math.inf, math.inf
    centre, width = np.average(values, weights=errors**-2), Z_95 / np.sqrt((errors**-2).sum())
    return float(centre - width), float(centre + width)


def _estimates(effects: Iterable[Effect]) -> tuple[np.ndarray, np.ndarray]:
    """Standard errors are read off the intervals, and so allow for their degrees of freedom."""
    pairs = []
    for effect in effects:
        if math.isfinite(effect.high - effect.low):
            pairs.append((effect.value, (effect.high - effect.low) / (2 * Z_95)))
        elif math.isfinite(effect.high):
            pairs.append((effect.high - _HALF_EVENT, math.sqrt(2)))
        elif math.isfinite(effect.low):
            pairs.append((effect.low + _HALF_EVENT, math.sqrt(2)))
    values, errors = np.reshape(pairs, (-1, 2)).T
    return values, errors
