"""Tests and intervals that hold when one side has few events, few subjects or a long tail.

A Wald interval fails there. So each comparison is restated as the plainest one that holds the same
information: two risks, two rates or two means, from independent rows. `z(value)` says how far the
data lie above an effect of that value, as a standard normal deviate.

For risks and rates, z is the signed root of the likelihood ratio. A sixth of an event added to
each cell removes its median bias (Peizer and Pratt 1968), so that it tracks Jeffreys' interval.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

from scipy import special

from relspace_cli.stats.effect import Direction
from relspace_cli.stats.tails import log_t_tail

_SIXTH = 1 / 6
_FARTHEST = 40.0  # a log ratio beyond this is as good as infinite


@dataclass(frozen=True)
class TwoRates:
    inside: float  # events
    outside: float
    log_exposure_ratio: float  # inside over outside

    def z(self, value: float) -> float:
        inside, outside = self.inside + _SIXTH, self.outside + _SIXTH
        log_odds = value + self.log_exposure_ratio
        expected = special.expit([log_odds, -log_odds]) * (inside + outside)
        deviance = 2 * special.kl_div([inside, outside], expected).sum()
        return math.copysign(math.sqrt(max(deviance, 0)), inside - expected[0])

    def moved(self, events: float) -> Self:
        """With this many events moved from inside to outside: a correction for continuity."""
        events = min(max(events, -self.outside), self.inside)
        return replace(self, inside=self.inside - events, outside=self.outside + events)


@dataclass(frozen=True)
class TwoRisks:
    inside: float  # events
    rows_inside: float
    outside: float
    rows_outside: float
    offset: float = 0.0  # the log risk ratio of this table, less the effect that it stands for

    def z(self, value: float) -> float:
        a, c = self.inside + _SIXTH, self.outside + _SIXTH
        m, n = self.rows_inside + 2 * _SIXTH, self.rows_outside + 2 * _SIXTH
        ratio = math.exp(value + self.offset)
        # The likeliest risks with this ratio solve a quadratic (Miettinen and Nurminen 1985).
        middle = ratio * (m + c) + n + a
        root = math.sqrt(max(middle**2 - 4 * ratio * (m + n) * (a + c), 0))
        outside = 2 * (a + c) / (middle + root)
        inside = ratio * outside
        expected = [m * inside, m * (1 - inside), n * outside, n * (1 - outside)]
        deviance = 2 * special.kl_div([a, m - a, c, n - c], expected).sum()
        return math.copysign(math.sqrt(max(deviance, 0)), a * n - ratio * c * m)

    def moved(self, events: float) -> Self:
        most = min(self.inside, self.rows_outside - self.outside)
        least = -min(self.outside, self.rows_inside - self.inside)
        events = min(max(events, least), most)
        return replace(self, inside=self.inside - events, outside=self.outside + events)


@dataclass(frozen=True)
class TwoMeans:
    difference: float
    standard_error: float
    skewness: float  # of the estimate

    def limit(self, z: float) -> float:
        """The difference that the data lie `z` above.

        Hall's (1992) transformation widens the interval on the side of the long tail. It is not
        let narrow the other side, where one outlier would pass for evidence.
        """
        skewness = self.skewness
        if skewness * z < -1e-9:
            hall = 3 / skewness * (math.cbrt(1 + skewness * (z - skewness / 6)) - 1)
            z = max(z, hall, key=abs)
        return self.difference - z * self.standard_error

    def z(self, value: float) -> float:
        t, skewness = (self.difference - value) / self.standard_error, self.skewness
        if skewness * t >= 0:
            return t
        hall = t + skewness * t**2 / 3 + skewness**2 * t**3 / 27 + skewness / 6
        return min(t, hall, key=abs) if hall * t > 0 else 0.0


def quantile(degrees: float) -> float:
    """The multiple of a standard error that gives a 95% interval."""
    return float(special.stdtrit(min(degrees, 1e9), 0.975))


def log10_tail(z: float, degrees: float, direction: Direction) -> float:
    z = z if direction == "high" else -z
    log_p = log_t_tail(z, degrees) if degrees < 1e6 else special.log_ndtr(-z)
    return float(log_p / math.log(10))


def ratio_limits(pivot: TwoRates | TwoRisks, value: float, degrees: float) -> tuple[float, float]:
    """On the log scale. The interval is open on the side where the estimate is infinite."""
    from scipy import optimize

    def limit(z: float) -> float:
        if pivot.z(-_FARTHEST) <= z:
            return -math.inf
        if pivot.z(_FARTHEST) >= z:
            return math.inf
        return optimize.brentq(lambda x: pivot.z(x) - z, -_FARTHEST, _FARTHEST, xtol=1e-10)

    spread = quantile(degrees)
    return min(limit(spread), value), max(limit(-spread), value)
