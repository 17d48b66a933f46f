"""A number of episodes, over a row's person-time."""

from typing import Self

import numpy as np

from relspace_cli.config.data import DataConfig
from relspace_cli.stats import groups
from relspace_cli.stats.groups import Level
from relspace_cli.stats.loglinear import Baseline
from relspace_cli.stats.models import EffectModel, RatioModel
from relspace_cli.stats.sides import Sides
from relspace_cli.stats.variance import Structure
from relspace_cli.stats.working import LEAST_VARIANCE, Fit, Predictors, Residuals, solve
from relspace_cli.study.columns import Column
from relspace_cli.study.outcomes.outcome import Outcome, check_time, refuse_rows


class Count(Outcome):
    kind = "count"
    link = "log"
    predicted = "rate"
    measure = "rate ratio"
    level_name = "rate"
    model_name = "Poisson regression, allowing for overdispersion"
    regression = "Poisson"

    @classmethod
    def read(cls, column: Column, time: Column | None, used: np.ndarray, data: DataConfig) -> Self:
        counts = column.values
        refuse_rows(used & (counts < 0), column, "a count cannot be negative")
        refuse_rows(used & (counts % 1 != 0), column, "a count is a whole number")
        if time:
            check_time(time, counts, used)
        return cls(column, np.nan_to_num(counts), time.values if time else None, data.direction)

    @property
    def exposure(self) -> np.ndarray:
        """Each row's person-time, which is 1 if none is given."""
        return np.ones(len(self.values)) if self.time is None else self.time

    def model(self, sides: Sides) -> EffectModel:
        return RatioModel(self.measure, Baseline(self.values, sides.structure, self.time), sides)

    def level(self, structure: Structure) -> Level:
        return groups.rate(self.values, self.exposure, structure)

    def _fit(self, predictors: Predictors) -> Fit:
        """Negative binomial regression, with the overdispersion that a Poisson fit leaves.

        Variance and skew are then set to those of the residuals, which many zeros can raise.
        """
        counts, exposure, overdispersion = self.values, self.exposure, 0.0

        def derivatives(log_rate: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            expected = exposure * np.exp(log_rate)
            damping = 1 + overdispersion * expected
            return (counts - expected) / damping, expected / damping

        events, time = (predictors.totals(x) + LEAST_VARIANCE for x in (counts, exposure))
        start = np.log(events / np.maximum(time, predictors.totals(np.ones(1)) * LEAST_VARIANCE))
        excess, expected = derivatives(solve(predictors, derivatives, start).linear)
        extra = (excess**2 - expected).sum() / max((expected**2).sum(), LEAST_VARIANCE)
        overdispersion = max(0.0, float(extra))

        solution = solve(predictors, derivatives, start)
        excess, variance = derivatives(solution.linear)
        shift = predictors.totals(excess) / (predictors.totals(variance) + LEAST_VARIANCE)
        excess = excess - variance * shift[predictors.strata]
        scale = max(float(excess @ excess / max(variance.sum(), LEAST_VARIANCE)), 0.1)
        excess, variance = excess / scale, variance / scale
        residuals = Residuals.weighted(excess, variance, excess**3, predictors.weights)
        return Fit(residuals, exposure * np.exp(solution.linear), solution)
