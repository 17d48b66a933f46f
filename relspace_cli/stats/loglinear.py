"""Risk, rate, hazard and odds ratios, all from one log-linear model.

A row's expected events are a baseline times exp(terms · coefficients). The baseline is free in each
stratum: one number for a risk or a rate, a function of time in Cox's model, and whatever gives a
matched set its number of cases. For a fixed baseline the model is a Poisson regression, which
statsmodels fits, and for fixed coefficients the baseline has a closed form. Taking the two in turn
gives the usual estimates, with weights, and with any number of strata or event times.
"""

import threading
import warnings
from functools import cached_property
from typing import NamedTuple

import numpy as np

from relspace_cli.stats.effect import Untestable
from relspace_cli.stats.patterns import Terms
from relspace_cli.stats.sums import group_sums
from relspace_cli.stats.variance import Influence, Structure

INFINITE = 15.0  # a log ratio beyond this is on its way to infinity
_ROUNDS, _LONGEST_STEP, _TOLERANCE = 200, 4.0, 1e-9
_FILTERS = threading.Lock()  # threads share the warning filters


class ScoreTerms(NamedTuple):
    """Each row's part in the score of one term, before weighting."""

    observed: np.ndarray
    variance: np.ndarray  # under the model
    centred: np.ndarray  # the term, less its mean among those that the row is compared with


class Baseline:
    """One risk or rate for each stratum. `ratio` is always each row's exp(terms · coefficients)."""

    def __init__(self, events: np.ndarray, structure: Structure, time: np.ndarray | None) -> None:
        self.events, self.structure = events.astype(float), structure
        self.time = np.ones(len(events)) if time is None else time
        self.weights, self.strata = structure.weights, structure.strata

    def expected(self, ratio: np.ndarray) -> np.ndarray:
        exposure = ratio * self.time
        return exposure * self._by_stratum(self.events, exposure)

    def variance(self, expected: np.ndarray) -> np.ndarray:
        """How fast each row's expected events grow with its log ratio, the baseline being fixed."""
        return expected

    def shared_information(self, ratio: np.ndarray, terms: Terms) -> np.ndarray | float:
        """What the baseline takes from the information on terms that are centred in strata."""
        return 0.0

    def score(self, ratio: np.ndarray, expected: np.ndarray, term: np.ndarray) -> ScoreTerms:
        variance = self.variance(expected)
        centred = term - self._by_stratum(term * variance, variance)
        return ScoreTerms(centred * (self.events - expected), centred**2 * variance, centred)

    def _by_stratum(self, above: np.ndarray, below: np.ndarray) -> np.ndarray:
        """For each row, the ratio of two weighted sums over its stratum."""
        top, bottom = (group_sums(self.strata, self.weights * x) for x in (above, below))
        return (top / bottom.clip(min=1e-300))[self.strata]


class DesignMatrix:
    """The covariates' terms and then the group's, by patterns that keep strata apart."""

    def __init__(self, covariates: Terms, strata: np.ndarray, inside: np.ndarray | None) -> None:
        terms = covariates.joined(strata, np.empty((strata.max() + 1, 0)))
        if inside is not None:
            terms = terms.joined(inside.astype(np.int64), np.array([[0.0], [1.0]]))
        self.pattern, self.matrix = terms
        self.covariate_terms, self.inside = covariates.matrix.shape[1], inside
        self.strata = np.zeros(len(self.matrix), dtype=np.int64)
        self.strata[self.pattern] = strata

    def total(self, values: np.ndarray) -> np.ndarray:
        return group_sums(self.pattern, values)

    def centred(self, mass: np.ndarray, matrix: np.ndarray | None = None) -> np.ndarray:
        """The terms, less their means in each stratum. `mass` weighs the patterns."""
        matrix = self.matrix if matrix is None else matrix
        means = np.empty((self.strata.max() + 1, matrix.shape[1]))
        for i, term in enumerate(matrix.T):
            means[:, i] = group_sums(self.strata, mass * term)
        means /= group_sums(self.strata, mass).clip(min=1e-300)[:, None]
        return matrix - means[self.strata]


def whitening(information: np.ndarray) -> np.ndarray:
    """A matrix R with R Rᵀ the inverse of `information`, leaving out what the rows cannot tell."""
    values, vectors = np.linalg.eigh(information)
    kept = values > 1e-11 * values.max(initial=0)
    return vectors[:, kept] / np.sqrt(values[kept])


def contrast(information: np.ndarray) -> np.ndarray:
    """The last row of the inverse: how the group's coefficient moves with each term's score."""
    root = whitening(information)
    row = root @ root[-1]
    if abs(row @ information[-1] - 1) > 1e-7:
        raise Untestable("it cannot be told apart from the covariates")
    return row


def fit_ratios(baseline: Baseline, design: DesignMatrix) -> np.ndarray:
    """The coefficients at the maximum of the likelihood.

    A level of a covariate that has no events would send its coefficient to infinity. So each
    covariate's term gets a vague prior, with a standard deviation of 30, in the form of one more
    record (Greenland 2007).
    """
    coefficients = np.zeros(design.matrix.shape[1])
    weights = baseline.weights / baseline.weights.mean()
    if design.inside is not None:
        coefficients[-1] = _crude_log_ratio(baseline, design.inside)
    prior = np.eye(len(coefficients))[: design.covariate_terms] / 30
    events = np.r_[design.total(weights * baseline.events), np.ones(len(prior))]
    for _ in range(_ROUNDS if len(coefficients) else 0):
        expected = design.total(weights * baseline.expected(ratios(design, coefficients)))
        terms = np.vstack([design.centred(expected), prior])
        expected = np.r_[expected, np.exp(prior @ coefficients)]
        if np.all(((events - expected) @ terms) ** 2 <= _TOLERANCE**2 * (expected @ terms**2)):
            break
        live = expected > 0
        step = _poisson_step(events[live], terms[live], expected[live])
        coefficients = coefficients + step
        if expected @ (terms @ step) ** 2 < _TOLERANCE or abs(coefficients[-1]) > 2 * INFINITE:
            break
    return coefficients


def _crude_log_ratio(baseline: Baseline, inside: np.ndarray) -> float:
    """Observed over expected inside, over the same outside. Often this is the answer already."""
    observed, expected = (
        np.bincount(inside, baseline.weights * x, minlength=2)
        for x in (baseline.events, baseline.expected(np.ones(len(inside))))
    )
    return float(np.diff(np.log(observed / expected))[0])


def _poisson_step(events: np.ndarray, terms: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """One of Newton's, which costs a third of one by reweighted least squares. The terms are made
    orthonormal first, so that those which repeat each other do no harm."""
    from statsmodels.genmod.families import Poisson
    from statsmodels.genmod.generalized_linear_model import GLM

    root = whitening(terms.T @ (terms * expected[:, None]))
    start = np.zeros(root.shape[1])
    with _FILTERS, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that one step has not converged
        model = GLM(events, terms @ root, Poisson(), offset=np.log(expected), hasconst=False)
        step = root @ model.fit(start, maxiter=1, method="newton", max_start_irls=0).params
    return step * _LONGEST_STEP / max(abs(step).max(), _LONGEST_STEP)


def ratios(design: DesignMatrix, coefficients: np.ndarray) -> np.ndarray:
    """Each row's, on a scale that cannot overflow."""
    logs = design.matrix @ coefficients
    return np.exp(np.clip(logs - np.median(logs), -2 * INFINITE, 2 * INFINITE))[design.pattern]


class Linearised:
    """How each row bears on the group's coefficient, near given coefficients."""

    def __init__(self, baseline: Baseline, design: DesignMatrix, coefficients: np.ndarray) -> None:
        self.baseline = baseline
        ratio = ratios(design, coefficients)
        self.expected = baseline.expected(ratio)
        self._variance = baseline.variance(self.expected)
        mass = design.total(baseline.weights * self._variance)
        self._terms = Terms(design.pattern, design.centred(mass))
        self._products = self._terms.matrix.T @ (self._terms.matrix * mass[:, None])
        information = self._products - baseline.shared_information(ratio, self._terms)
        term = (self._terms.matrix @ contrast(information))[design.pattern]
        self._score = baseline.score(ratio, self.expected, term)
        self.variances = baseline.weights**2 * self._score.variance  # sum to the model's variance

    @cached_property
    def influence(self) -> Influence:
        baseline, score = self.baseline, self._score
        size = np.sqrt(self.variances / self._variance.clip(min=1e-300))
        return Influence(
            observed=baseline.weights * score.observed,
            slope=np.copysign(size, score.centred),
            residual=baseline.events - self.expected,
            variance=self._variance,
            strata=baseline.strata,
            terms=Terms(self._terms.pattern, self._terms.matrix @ whitening(self._products)),
        )
