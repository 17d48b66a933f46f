"""The time until an event, which may be censored."""

from typing import Self

import numpy as np

from relspace_cli.config.data import DataConfig
from relspace_cli.stats import groups
from relspace_cli.stats.cox import RiskSets
from relspace_cli.stats.groups import Level
from relspace_cli.stats.models import EffectModel, RatioModel
from relspace_cli.stats.sides import Sides
from relspace_cli.stats.variance import Structure
from relspace_cli.stats.working import LEAST_VARIANCE, Fit, Predictors, Residuals, solve
from relspace_cli.study.columns import Column
from relspace_cli.study.outcomes.binary import find_events
from relspace_cli.study.outcomes.outcome import Outcome, check_time


class Survival(Outcome):
    kind = "survival"
    link = "log"
    predicted = "hazard ratio"
    measure = "hazard ratio"
    level_name = "rate"
    model_name = "Cox regression with Efron's method for ties"
    regression = "Cox"

    @classmethod
    def read(cls, column: Column, time: Column | None, used: np.ndarray, data: DataConfig) -> Self:
        assert time  # the config requires it
        events = find_events(column, used, data, all_may_be_events=True) * 1.0
        check_time(time, events, used)
        return cls(column, events, time.values, data.direction)

    @property
    def varies(self) -> bool:
        return bool(self.values.any()) and len(self.values) > 1

    def model(self, sides: Sides) -> EffectModel:
        assert self.time is not None
        return RatioModel(self.measure, RiskSets(self.values, sides.structure, self.time), sides)

    def level(self, structure: Structure) -> Level:
        assert self.time is not None
        return groups.rate(self.values, self.time, structure)

    def _fit(self, predictors: Predictors) -> Fit:
        """Cox regression with Breslow's hazard in each stratum, giving martingale residuals."""
        assert self.time is not None
        risk_sets = _RiskSets(predictors.strata, self.time)
        events = risk_sets.at_each_time(predictors.weights * self.values)

        def derivatives(log_hazard: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            hazard = np.exp(log_hazard)
            at_risk = risk_sets.from_each_time(predictors.weights * hazard)
            expected = hazard * risk_sets.until_each_row(events / (at_risk + LEAST_VARIANCE))
            return self.values - expected, expected

        solution = solve(predictors, derivatives, np.zeros(predictors.strata.max() + 1))
        excess, expected = derivatives(solution.linear)
        residuals = Residuals.weighted(excess, expected, expected, predictors.weights)
        return Fit(residuals, expected, solution)


class _RiskSets:
    """Sums over the distinct times of each stratum, which are numbered in order."""

    def __init__(self, strata: np.ndarray, time: np.ndarray) -> None:
        rank = np.unique(time, return_inverse=True)[1]
        keys, self._of_row = np.unique(strata * len(time) + rank, return_inverse=True)
        stratum = keys // len(time)
        self._first = np.searchsorted(stratum, stratum)
        self._after_last = np.searchsorted(stratum, stratum, side="right")

    def at_each_time(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self._of_row, values)

    def from_each_time(self, values: np.ndarray) -> np.ndarray:
        """The total of the rows that are still at risk."""
        before = np.r_[0, np.cumsum(self.at_each_time(values))]
        return before[self._after_last] - before[:-1]

    def until_each_row(self, increments: np.ndarray) -> np.ndarray:
        """The total over the times up to and including each row's own."""
        before = np.r_[0, np.cumsum(increments)]
        return (before[1:] - before[self._first])[self._of_row]
