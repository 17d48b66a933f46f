"""Cases and their controls, in matched sets."""

import numpy as np

from relspace_cli.errors import UserError
from relspace_cli.stats.groups import Level
from relspace_cli.stats.matched import MatchedSets
from relspace_cli.stats.models import EffectModel, RatioModel
from relspace_cli.stats.sides import Sides
from relspace_cli.stats.variance import Structure
from relspace_cli.stats.working import LEAST_VARIANCE, Fit, Predictors, Residuals, solve
from relspace_cli.study.outcomes.binary import Binary

LARGEST_SET = 1000  # rows. The exact likelihood costs the square of a set's size


class Matched(Binary):
    """The strata are the sets. Matching fixes the share of cases, so there is no risk to give."""

    kind = "matched"
    link = "log"
    predicted = "odds ratio"
    measure = "odds ratio"
    model_name = "conditional logistic regression"
    regression = "conditional logistic"
    why_no_table = "matching fixes the share of cases"

    def model(self, sides: Sides) -> EffectModel:
        return RatioModel(self.measure, MatchedSets(self.values, sides.structure), sides)

    def level(self, structure: Structure) -> Level:
        return np.nan, None

    def _fit(self, predictors: Predictors) -> Fit:
        """Conditional logistic regression, by Breslow's likelihood if a set has several cases."""
        sets = predictors.strata
        cases, members = np.bincount(sets, self.values)[sets], np.bincount(sets)[sets]

        def shares(log_odds: np.ndarray) -> np.ndarray:
            odds = np.exp(log_odds)
            return odds / np.bincount(sets, odds)[sets]

        def derivatives(log_odds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            expected = cases * shares(log_odds)
            return self.values - expected, expected + LEAST_VARIANCE

        solution = solve(predictors, derivatives, np.zeros(sets.max() + 1))
        share = shares(solution.linear)
        expected = cases * share
        variance = expected * (1 - share) * (members - cases) / np.maximum(members - 1, 1)
        third = variance * (1 - 2 * np.minimum(expected, 1))
        residuals = Residuals.weighted(self.values - expected, variance, third, predictors.weights)
        return Fit(residuals, expected, solution)


def check_sets(sets: np.ndarray) -> None:
    if (largest := np.bincount(sets).max()) > LARGEST_SET:
        raise UserError(
            f"data.matched: a set has {largest:,} rows, more than the limit of {LARGEST_SET:,}. "
            "Name that column under data.cohort instead."
        )
