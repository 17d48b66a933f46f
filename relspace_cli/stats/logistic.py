"""Logistic regression within cohorts, as a GEE when subjects repeat.

The working correlation is independence. Unlike an exchangeable one, it stays unbiased when
variables change over time or sicker people have more rows. The covariance is Mancl and DeRouen's
(2001), never less than the ordinary one, and is read on Student's t. What the same covariance
over calendar periods has beyond the ordinary one is added to it (Cameron, Gelbach and Miller 2011).
"""

import threading
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from relspace_cli.stats.comparison import Sample, effective_degrees, within_subject_correlation
from relspace_cli.stats.contingency import Z_95, Interval, interval
from relspace_cli.stats.patterns import alike_rows, distinct
from relspace_cli.stats.sums import cross_sums
from relspace_cli.stats.tails import log_t_tail

MAX_TERMS = 100  # the cohorts' included
MIN_DEGREES = 2
_CERTAIN = 16  # log odds beyond this are on their way to infinity
_BLOCK = 10_000_000  # numbers held at once for the subjects' information matrices
_FILTERS = threading.Lock()  # threads share the warning filters

Predictor = tuple[str, np.ndarray]  # a name, and each row's value on a scale of about 1


@dataclass(frozen=True)
class Term:
    """One coefficient. `note` says why any figure is absent."""

    name: str
    estimate: float | None = None
    plain_error: float | None = None  # the standard error if rows were independent
    standard_error: float | None = None
    degrees_of_freedom: float | None = None
    chi2: float | None = None
    log10_p: float | None = None  # two-sided
    odds_ratio: float | None = None
    odds_ratio_ci: Interval | None = None
    measure: str | None = None  # of `effect`, which models that are not logistic give
    effect: float | None = None
    effect_ci: Interval | None = None
    note: str | None = None


@dataclass(frozen=True)
class RegressionFit:
    intercept: Term | None  # of the largest cohort
    terms: list[Term]
    log10_p: float | None = None  # of the terms together

    @property
    def every_term(self) -> list[Term]:
        return [self.intercept, *self.terms] if self.intercept else self.terms


class Patterns:
    """Rows gathered by their cohort and predictors, so that a fit costs little on any table.

    The design's columns are the intercept, the cohorts but the largest, then the predictors.
    """

    def __init__(self, predictors: Sequence[np.ndarray], sample: Sample) -> None:
        first, self.of_row = alike_rows(sample.cohorts, predictors)
        self.rows = np.bincount(self.of_row)
        self.events = np.bincount(self.of_row, sample.events)
        sizes = np.bincount(sample.cohorts)
        cohorts = np.argsort(-sizes, kind="stable")[1 : np.count_nonzero(sizes)]
        self.baseline = 1 + len(cohorts)
        self.design = np.column_stack(
            [
                np.ones(len(first)),
                sample.cohorts[first, None] == cohorts,
                *(values[first] for values in predictors),
            ]
        )

    def fit(self, columns: Sequence[int] | np.ndarray) -> tuple[np.ndarray, float]:
        """The coefficients of these columns of the design, and the deviance."""
        from statsmodels.genmod.families import Binomial
        from statsmodels.genmod.generalized_linear_model import GLM

        shares, design = self.events / self.rows, self.design[:, columns]
        with _FILTERS, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about separation, which callers look for themselves
            result = GLM(shares, design, Binomial(), var_weights=self.rows, hasconst=True).fit()
        log_odds = design @ result.params
        loss = self.rows @ np.logaddexp(0, log_odds) - self.events @ log_odds
        return result.params, float(2 * loss)


def fit_logistic(
    predictors: Sequence[Predictor], sample: Sample, periods: np.ndarray | None = None
) -> RegressionFit:
    """A predictor that the cohorts and earlier predictors determine is left out, and says so."""
    names = [name for name, _ in predictors]
    if not len(sample.events):
        return _unfitted(names, "no row has all the values")
    if sample.events.all() or not sample.events.any():
        return _unfitted(names, "the outcome does not vary")
    if len(names) + np.count_nonzero(np.bincount(sample.cohorts)) > MAX_TERMS:
        return _unfitted(names, f"the model would have more than {MAX_TERMS} terms")
    patterns = Patterns([values for _, values in predictors], sample)
    kept = _independent_columns(patterns.design)
    design = patterns.design[:, kept]
    estimates, _ = patterns.fit(kept)

    # Rows that the model predicts perfectly hold no information. The coefficients that only
    # those rows could settle are infinite; the others are estimated from the remaining rows.
    log_odds = design @ estimates
    risk = special.expit(log_odds)
    variance = np.where(abs(log_odds) < _CERTAIN, risk * (1 - risk), 0)
    information = design.T @ (design * (patterns.rows * variance)[:, None])
    plain = np.linalg.pinv(information, 1e-12, hermitian=True)
    finite = abs(np.diag(plain @ information) - 1) < 1e-4

    robust, degrees = plain, np.full(len(kept), np.inf)
    if sample.repeated:
        subjects = _Units(patterns, sample.subjects, sample.events, risk, variance)
        robust = subjects.covariance(design, information)
        degrees = subjects.degrees_of_freedom(design @ plain)
    if periods is not None and np.ptp(periods):
        shared = _Units(patterns, periods, sample.events, risk, variance)
        added = _positive_part(shared.covariance(design, information) - plain)
        within = np.maximum(np.diag(robust), np.diag(plain))
        between = np.diag(added), shared.degrees_of_freedom(design @ plain)
        degrees = _satterthwaite((within, degrees), between)
        robust = robust + np.diag(within - np.diag(robust)) + added

    def term(name: str, column: int) -> Term:
        if column not in kept:
            return Term(name, note="it is constant, or the other terms determine it")
        i = kept.index(column)
        if not finite[i]:
            return Term(name, note="separation: a group has no events or only events")
        return _term(name, estimates[i], plain[i, i], robust[i, i], degrees[i])

    terms = [term(name, column) for column, name in enumerate(names, start=patterns.baseline)]
    tested = np.flatnonzero(
        finite & (degrees >= MIN_DEGREES) & (np.array(kept) >= patterns.baseline)
    )
    block = np.ix_(tested, tested)
    together = None
    if len(tested):
        together = _joint_test(estimates[tested], plain[block], robust[block], degrees[tested])
    return RegressionFit(term("intercept", 0), terms, together)


def _positive_part(covariance: np.ndarray) -> np.ndarray:
    """With the terms whose variance is negative set to 0."""
    positive = np.diag(covariance) > 0
    return covariance * np.outer(positive, positive)


@np.errstate(divide="ignore", invalid="ignore")
def _satterthwaite(*parts: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    """The degrees of freedom of a sum of variances, each given with its own."""
    spread = np.sum([variance**2 / degrees.clip(min=0.1) for variance, degrees in parts], axis=0)
    return np.sum([variance for variance, _ in parts], axis=0) ** 2 / spread


def _unfitted(names: Sequence[str], reason: str) -> RegressionFit:
    return RegressionFit(
        Term("intercept", note=reason), [Term(name, note=reason) for name in names]
    )


def _independent_columns(design: np.ndarray) -> list[int]:
    """Those that earlier columns do not determine, by elimination on their products."""
    products = design.T @ design
    scale, kept = np.diag(products).copy(), []
    for i in range(len(products)):
        if products[i, i] > 1e-9 * scale[i]:
            kept.append(i)
            products = products - np.outer(products[i], products[i]) / products[i, i]
    return kept


def _term(name: str, estimate: float, plain: float, robust: float, degrees: float) -> Term:
    ratio, variance = float(np.exp(estimate)), max(plain, robust)
    if degrees < MIN_DEGREES:
        return Term(
            name,
            estimate,
            plain**0.5,
            odds_ratio=ratio,
            note="too few subjects or periods to compare",
        )
    t = abs(estimate) / variance**0.5
    repeated = np.isfinite(degrees)
    log_tail = log_t_tail(t, degrees) if repeated else special.log_ndtr(-t)
    quantile = special.stdtrit(degrees, 0.975) if repeated else Z_95
    return Term(
        name=name,
        estimate=estimate,
        plain_error=plain**0.5,
        standard_error=variance**0.5,
        degrees_of_freedom=degrees if repeated else None,
        chi2=t**2,
        log10_p=float((np.log(2) + log_tail) / np.log(10)),
        odds_ratio=ratio,
        odds_ratio_ci=interval(ratio, ratio, variance, quantile),
    )


def _joint_test(
    estimates: np.ndarray, plain: np.ndarray, robust: np.ndarray, degrees: np.ndarray
) -> float:
    """Wald's test with Rao and Scott's correction, as log10 of p, and at least -300."""
    effects = np.maximum(np.linalg.eigvals(np.linalg.solve(plain, robust)).real, 1)
    ratio = estimates @ np.linalg.solve(plain, estimates) / effects.sum()
    free = effects.sum() ** 2 / (effects**2).sum()
    return float(np.log10(max(special.fdtrc(free, min(degrees.sum(), 1e9), ratio), 1e-300)))


class _Units:
    """The rows and events of each subject or period in each pattern, given its fitted risk."""

    def __init__(
        self,
        patterns: Patterns,
        units: np.ndarray,
        events: np.ndarray,
        risk: np.ndarray,
        variance: np.ndarray,
    ) -> None:
        place = (distinct(units)[1], patterns.of_row)
        self.rows = cross_sums(*place, np.ones(len(events)))
        self.events = cross_sums(*place, events * 1.0)
        self.risk, self.variance = risk, variance

    def covariance(self, design: np.ndarray, information: np.ndarray) -> np.ndarray:
        """From the first Newton step towards the fit without each unit."""
        scores = self.events @ design - self.rows @ (design * self.risk[:, None])
        weighted = design * self.variance[:, None]
        whole = information + 1e-7 * np.eye(len(information))  # solvable whoever is left out
        size = max(1, _BLOCK // information.size)
        for start in range(0, len(scores), size):
            block = slice(start, start + size)
            rows = self.rows[block]
            own = np.stack([rows @ (weighted * column[:, None]) for column in design.T], axis=1)
            scores[block] = np.linalg.solve(whole - own, scores[block, :, None])[..., 0]
        return scores.T @ scores

    def degrees_of_freedom(self, influence: np.ndarray) -> np.ndarray:
        """`influence[pattern, term]` is how far one more event there moves the estimate."""
        correlation = within_subject_correlation(
            self.rows.sum(axis=1),
            self.events.sum(axis=1) - self.rows @ self.risk,
            self.events @ (1 - 2 * self.risk) + self.rows @ self.risk**2,
        )
        weights = influence * np.sqrt(self.variance)[:, None]
        return effective_degrees(correlation, self.rows @ weights, self.rows @ weights**2)
