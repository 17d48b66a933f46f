"""A measurement."""

from functools import cached_property
from typing import Self

import numpy as np

from relspace_cli.config.data import DataConfig
from relspace_cli.stats import groups
from relspace_cli.stats.groups import Level
from relspace_cli.stats.models import EffectModel, MeanModel
from relspace_cli.stats.sides import Sides
from relspace_cli.stats.variance import Structure
from relspace_cli.stats.working import Fit, Predictors, Residuals, Solution, solve
from relspace_cli.study.columns import Column
from relspace_cli.study.outcomes.outcome import Outcome

_LEAST_SPREAD = 1e-3  # of the variance of the scores: a perfect fit leaves only rounding


class Continuous(Outcome):
    kind = "continuous"
    link = "identity"
    predicted = "mean"
    measure = "mean difference"
    level_name = "mean"
    model_name = "linear regression, with intervals widened for skewness (Hall 1992)"
    regression = "linear"
    has_events = False

    @classmethod
    def read(cls, column: Column, time: Column | None, used: np.ndarray, data: DataConfig) -> Self:
        return cls(column, np.nan_to_num(column.values), direction=data.direction)

    @property
    def event_count(self) -> int:
        """A measurement tells about as much as an event that half of the rows have."""
        return len(self.values) // 2

    @cached_property
    def scores(self) -> np.ndarray:
        """The normal scores of the ranks. Tied values share the mean rank."""
        from scipy.special import ndtri

        _, place, counts = np.unique(self.values, return_inverse=True, return_counts=True)
        return ndtri((np.cumsum(counts) - counts / 2) / len(place))[place]

    def model(self, sides: Sides) -> EffectModel:
        return MeanModel(self.values, sides)

    def level(self, structure: Structure) -> Level:
        return groups.mean(self.values, structure)

    def events_and_others(self) -> tuple[np.ndarray, np.ndarray]:
        return np.zeros(len(self.values)), np.zeros(len(self.values))

    def _fit(self, predictors: Predictors) -> Fit:
        """Linear regression. The residuals are those of the scores, so that a few extreme rows
        cannot make a rule. What is expected is on the measurement's own scale."""
        excess = self.scores - _least_squares(self.scores, predictors).linear
        free = max(len(excess) - len(predictors.terms) - predictors.strata.max() - 1, 1)
        spread = max(float(excess @ excess / free), _LEAST_SPREAD)
        excess, variance = excess / spread, np.full(len(excess), 1 / spread)
        solution = _least_squares(self.values, predictors)
        residuals = Residuals.weighted(excess, variance, excess**3, predictors.weights)
        return Fit(residuals, solution.linear, solution)


def _least_squares(values: np.ndarray, predictors: Predictors) -> Solution:
    unit = float(values.std()) or 1.0
    means = predictors.totals(values / unit) / predictors.totals(np.ones(1))
    found = solve(predictors, lambda mean: (values / unit - mean, np.ones(len(mean))), means)
    return Solution(unit * found.intercepts, unit * found.coefficients, unit * found.linear)
