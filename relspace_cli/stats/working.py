"""The working model behind searches and screening: what each row's outcome is expected to be.

It is refitted after every rule and has an intercept for each stratum, of which there may be
thousands. So the intercepts are absorbed, and only the terms are solved for. The effects that
are reported never come from here.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from relspace_cli.stats.patterns import alike_rows
from relspace_cli.stats.sums import group_sums

RIDGE = 0.05  # keeps a term finite when it separates the outcome, or repeats another
LEAST_VARIANCE = 1e-9
_MOST_STEPS, _LONGEST_STEP, _TOLERANCE = 40, 4.0, 1e-3

# From the linear predictor to each row's score and information.
Derivatives = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True, eq=False)
class Predictors:
    strata: np.ndarray  # numbered from 0, with no gaps
    terms: np.ndarray  # [term, row], each on a scale of about 1
    weights: np.ndarray  # sampling weights, with a mean of 1

    def with_terms(self, terms: np.ndarray) -> Self:
        return replace(self, terms=np.vstack([self.terms, terms]))

    def totals(self, values: np.ndarray) -> np.ndarray:
        """The weighted sum of each stratum."""
        return group_sums(self.strata, self.weights * values)


@dataclass(frozen=True, eq=False)
class Solution:
    intercepts: np.ndarray  # of each stratum
    coefficients: np.ndarray  # of each term
    linear: np.ndarray  # each row's linear predictor


@dataclass(frozen=True, eq=False)
class Residuals:
    """What a model leaves unexplained, signed so that the direction sought is positive.

    If nothing sets a group of independent rows apart, the sum of its `excess` has mean 0, the sum
    of its `variance` as its variance, and `skew` times that as its third cumulant.
    """

    excess: np.ndarray
    variance: np.ndarray
    skew: float

    @classmethod
    def weighted(
        cls, excess: np.ndarray, variance: np.ndarray, third: np.ndarray, weights: np.ndarray
    ) -> Self:
        """From each row's own residual, variance and third cumulant."""
        variance = np.maximum(weights**2 * variance, LEAST_VARIANCE)
        return cls(weights * excess, variance, float(weights**3 @ third / variance.sum()))

    def reversed(self) -> Self:
        return replace(self, excess=-self.excess, skew=-self.skew)

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, excess=self.excess[rows], variance=self.variance[rows])


@dataclass(frozen=True, eq=False)
class Fit:
    residuals: Residuals
    expected: np.ndarray  # each row's outcome, on its own scale
    solution: Solution


def solve(predictors: Predictors, derivatives: Derivatives, intercepts: np.ndarray) -> Solution:
    """Newton's method, from the intercepts given and coefficients of 0.

    Rules give most rows the same few patterns of terms, so the algebra is done on those.
    """
    coefficients, linear = np.zeros(len(predictors.terms)), intercepts[predictors.strata]
    if not len(coefficients):
        return Solution(intercepts, coefficients, linear)
    examples, pattern = alike_rows(predictors.strata, predictors.terms)
    strata, terms = predictors.strata[examples], predictors.terms[:, examples]
    for _ in range(_MOST_STEPS):
        score, information = (
            group_sums(pattern, predictors.weights * part) for part in derivatives(linear)
        )
        stratum_information = group_sums(strata, information) + LEAST_VARIANCE
        stratum_score = group_sums(strata, score)
        weighted = terms * information
        crossed = np.array([group_sums(strata, term) for term in weighted])
        means = crossed / stratum_information
        ridge = RIDGE * min(1.0, 4 * float(information.sum()) / len(pattern))
        hessian = weighted @ terms.T - means @ crossed.T + ridge * np.eye(len(terms))
        gradient = terms @ score - means @ stratum_score - ridge * coefficients
        step = np.linalg.solve(hessian, gradient)
        stratum_step = stratum_score / stratum_information - step @ means
        share = _LONGEST_STEP / max(abs(step).max(), _LONGEST_STEP)
        coefficients = coefficients + share * step
        intercepts = intercepts + (share * stratum_step).clip(-_LONGEST_STEP, _LONGEST_STEP)
        linear = (intercepts[strata] + coefficients @ terms)[pattern]
        if step @ gradient < _TOLERANCE:  # what the step gained in deviance
            break
    return Solution(intercepts, coefficients, linear)
