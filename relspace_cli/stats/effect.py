"""The effect of being in a group of rows: the figure to report, its interval and its test."""

import math
from dataclasses import dataclass, replace
from typing import Literal, Self

Measure = Literal["risk ratio", "rate ratio", "hazard ratio", "odds ratio", "mean difference"]
Direction = Literal["high", "low"]


@dataclass(frozen=True)
class Effect:
    """`value`, `low` and `high` are on the additive scale, which for a ratio is its logarithm."""

    measure: Measure
    rows: int  # that were compared, on both sides
    within: tuple[str, ...] = ()  # "periods" or "clusters", if too few to compare between them
    value: float = math.nan  # infinite if one side has all the events
    low: float = math.nan
    high: float = math.nan
    standard_error: float = math.nan
    degrees_of_freedom: float = math.inf
    design_effect: float = 1.0  # a ratio's variance, over what it would be with independent rows
    log10_p: float = 0.0  # one-sided, in the direction sought
    untestable: str | None = None  # why there is no estimate and no test

    @property
    def estimate(self) -> float:
        return self._reported(self.value)

    @property
    def ci(self) -> tuple[float, float] | None:
        return None if self.untestable else (self._reported(self.low), self._reported(self.high))

    def shifted(self, by: float) -> Self:
        """The estimate and its limits, moved along the additive scale. The test is as it was."""
        return replace(self, value=self.value + by, low=self.low + by, high=self.high + by)

    def _reported(self, value: float) -> float:
        if self.measure == "mean difference":
            return value
        return math.inf if value > 700 else math.exp(value)


class Untestable(Exception):
    """The rows at hand cannot give an effect. The message says why."""
