"""The crude figures of a yes/no outcome, inside and outside a group of rows.

With one row a subject, the test is exact. When subjects repeat, each variance is the larger of
the usual one and a delete-one-subject jackknife, on Student's t with Satterthwaite's degrees of
freedom, and p is the larger of that test's and the exact one's.
"""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy import special

from relspace_cli.stats import contingency
from relspace_cli.stats.contingency import Z_95, Interval, VersusPopulation, filled, ratios
from relspace_cli.stats.effect import Effect
from relspace_cli.stats.patterns import distinct
from relspace_cli.stats.sides import FEWEST
from relspace_cli.stats.small_samples import quantile as t_quantile
from relspace_cli.stats.sums import group_sums
from relspace_cli.stats.tails import log_exact_tail, log_t_tail
from relspace_cli.stats.variance import count

LIFT, RELATIVE_RISK, ODDS_RATIO, WITHIN_COHORTS = range(4)  # places in an array of ratios


@dataclass(frozen=True)
class Sample:
    """Rows to compare on."""

    events: np.ndarray
    subjects: np.ndarray
    cohorts: np.ndarray

    @cached_property
    def repeated(self) -> bool:
        return bool(np.bincount(self.subjects).max(initial=0) > 1)

    @cached_property
    def stays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A stay is one subject in one cohort: each row's, then each stay's subject and cohort."""
        span = self.cohorts.max(initial=0) + 1
        keys, stay = distinct(self.subjects * span + self.cohorts)
        subject, cohort = (distinct(x)[1] for x in divmod(keys, span))
        return stay, subject, cohort

    def take(self, rows: np.ndarray) -> "Sample":
        return Sample(self.events[rows], self.subjects[rows], self.cohorts[rows])


@dataclass(frozen=True)
class Comparison:
    rows: int
    size: int
    positives: int
    subjects: int
    purity: float
    lift: float
    lift_ci: Interval | None
    relative_risk: float
    relative_risk_ci: Interval | None
    odds_ratio: float
    odds_ratio_ci: Interval | None
    within_cohort_risk: float  # Mantel and Haenszel's relative risk
    within_cohort_risk_ci: Interval | None
    log_risk: float  # of the last ratio, and finite even when a cell is empty
    log_risk_error: float  # its standard error, widened for the degrees of freedom
    chi2: float
    chi2_clustered: float
    design_effect: float
    degrees_of_freedom: float | None
    log10_p: float  # one-sided: risk is higher inside
    untestable: str | None  # why there is no test, in which case p is 1
    vs_population: VersusPopulation


class _Sums(NamedTuple):
    """What a cohort's 2 x 2 table adds to the sums that every statistic is made from."""

    events_inside: np.ndarray
    others_inside: np.ndarray
    events_outside: np.ndarray
    others_outside: np.ndarray
    excess: np.ndarray  # of events inside, over those expected if the rule makes no difference
    weight: np.ndarray  # excess / weight is the risk difference within cohorts
    numerator: np.ndarray  # of Mantel and Haenszel's relative risk
    denominator: np.ndarray
    null_variance: np.ndarray  # of the excess, if rows are independent

    @property
    def cells(self) -> np.ndarray:
        inside = (self.events_inside, self.others_inside)
        return np.stack([*inside, self.events_outside, self.others_outside], axis=-1)


@np.errstate(divide="ignore", invalid="ignore")
def compare(sample: Sample, inside: np.ndarray, effect: Effect | None = None) -> Comparison:
    """Given the group's `effect`, no interval is more certain than the design let that be."""
    by_cohort = contingency.tables(distinct(sample.cohorts)[1], inside, sample.events)
    sums = _terms(by_cohort).sum(axis=0)
    total = _Sums(*sums)
    cells = total.cells
    estimates = np.r_[ratios(cells), total.numerator / total.denominator]
    centres = _smoothed_ratios(total)
    variances = np.r_[contingency.log_variances(filled(cells)), _pooled_variance(by_cohort)]
    if not total.numerator * total.denominator:
        variances[WITHIN_COHORTS] = variances[RELATIVE_RISK]

    subjects = count(sample.subjects[inside])
    repeated = sample.repeated
    untestable = _untestable(total, min(subjects, count(sample.subjects[~inside])))
    if effect:
        untestable = untestable or effect.untestable
        variances *= max(effect.design_effect, 1)
    log_p = 0.0 if untestable else log_exact_tail(by_cohort)
    quantile, degrees, design_effect = Z_95, None, 1.0
    if repeated and not untestable:
        stays = _Stays(sample, inside, by_cohort)
        without = _Sums(*(sums - stays.subject_terms()).T)  # each subject in turn
        variances = np.maximum(variances, _jackknife(np.log(_smoothed_ratios(without))))
        degrees = stays.degrees_of_freedom()
        quantile = special.stdtrit(degrees, 0.975)
        variance = _jackknife(without.excess / without.weight)
        design_effect = max(1.0, variance * total.weight**2 / total.null_variance)
        t = total.excess / total.weight / np.sqrt(np.maximum(variance, 1e-30))
        log_p = max(log_p, log_t_tail(t, degrees))

    if effect:
        quantile = max(quantile, t_quantile(effect.degrees_of_freedom))

    intervals: list[Interval | None] = [None] * len(estimates)
    if not untestable:
        for i, most in enumerate(_highest_possible(total, estimates)):
            low, high = contingency.interval(estimates[i], centres[i], variances[i], quantile)
            intervals[i] = low, min(high, most)
    size = total.events_inside + total.others_inside
    error = np.sqrt(variances[WITHIN_COHORTS]) * quantile / Z_95
    return Comparison(
        rows=len(inside),
        size=int(size),
        positives=int(total.events_inside),
        subjects=subjects,
        purity=float(total.events_inside / size),
        lift=float(estimates[LIFT]),
        lift_ci=intervals[LIFT],
        relative_risk=float(estimates[RELATIVE_RISK]),
        relative_risk_ci=intervals[RELATIVE_RISK],
        odds_ratio=float(estimates[ODDS_RATIO]),
        odds_ratio_ci=intervals[ODDS_RATIO],
        within_cohort_risk=float(estimates[WITHIN_COHORTS]),
        within_cohort_risk_ci=intervals[WITHIN_COHORTS],
        log_risk=np.nan if untestable else float(np.log(centres[WITHIN_COHORTS])),
        log_risk_error=np.nan if untestable else float(error),
        chi2=contingency.chi2(cells),
        chi2_clustered=contingency.chi2(cells) / design_effect,
        design_effect=float(design_effect),
        degrees_of_freedom=degrees,
        log10_p=float(log_p / np.log(10)),
        untestable=untestable,
        vs_population=contingency.versus_population(cells),
    )


@np.errstate(divide="ignore", invalid="ignore")
def lift_ratio(sample: Sample, one: np.ndarray, other: np.ndarray) -> tuple[float, Interval | None]:
    """The lift of one group of rows over that of another, which it may overlap.

    There is no interval if either group's events come from a handful of subjects.
    """
    by_subject = partial(group_sums, distinct(sample.subjects)[1])
    counts = np.array(
        [by_subject(x) for x in (one & sample.events, one, other & sample.events, other)]
    )
    signs, totals = np.array([1, -1, -1, 1]), counts.sum(axis=1)
    events, size, other_events, other_size = totals
    ratio = float(events * other_size / (size * other_events))
    if np.count_nonzero(counts, axis=1).min() < FEWEST:
        return ratio, None
    variance = float(_jackknife(signs @ np.log(totals[:, None] - counts)))
    residuals, weights = sample.events - sample.events.mean(), one / size - other / other_size
    correlation = within_subject_correlation(
        *map(by_subject, (np.ones(len(one)), residuals, residuals**2))
    )
    degrees = effective_degrees(correlation, by_subject(weights), by_subject(weights**2))
    quantile = special.stdtrit(max(1.0, float(degrees)), 0.975)
    return ratio, contingency.interval(ratio, ratio, variance, quantile)


def _highest_possible(total: _Sums, estimates: np.ndarray) -> np.ndarray:
    """Each ratio, were the risk inside 100% and the risk outside at its own lower limit."""
    lowest = special.betaincinv(total.events_outside, total.others_outside + 1, 0.025)
    highest = np.full(len(estimates), np.inf)
    highest[LIFT] = total.cells.sum() / max(total.events_inside + total.events_outside, 1)
    if total.events_outside and total.events_inside:
        highest[RELATIVE_RISK] = 1 / lowest
        unconfounded = estimates[WITHIN_COHORTS] / estimates[RELATIVE_RISK]
        highest[WITHIN_COHORTS] = unconfounded / lowest
    return np.maximum(highest, estimates)


def _untestable(total: _Sums, fewest_subjects: int) -> str | None:
    if not total.events_inside + total.others_inside:
        return "no row meets it"
    if not total.weight:
        return "no cohort has rows on both sides of it"
    if not total.null_variance:
        return "the outcome does not vary"
    if fewest_subjects < FEWEST:
        return f"too few to compare: fewer than {FEWEST} subjects are on one side"
    return None


def _terms(cells: np.ndarray) -> np.ndarray:
    """A row for each table, and a column for each field of `_Sums`."""
    a, b, c, d = cells.T
    n = np.maximum(a + b + c + d, 1)
    weight = (a + b) * (c + d) / n
    numerator, denominator = a * (c + d) / n, c * (a + b) / n
    variance = weight * (a + c) * (b + d) / (n * np.maximum(n - 1, 1))
    return np.column_stack(
        _Sums(a, b, c, d, numerator - denominator, weight, numerator, denominator, variance)
    )


def _smoothed_ratios(sums: _Sums) -> np.ndarray:
    """The four ratios, kept finite and positive so that their logs can carry an interval."""
    crude = ratios(filled(sums.cells.round()))
    finite = np.minimum(sums.numerator, sums.denominator) > 1e-9
    pooled = np.where(finite, sums.numerator / sums.denominator, crude[..., RELATIVE_RISK])
    return np.concatenate([crude, pooled[..., None]], axis=-1)


def _pooled_variance(by_cohort: np.ndarray) -> float:
    """Greenland and Robins' variance of the log of Mantel and Haenszel's relative risk."""
    a, b, c, d = by_cohort.T
    n = by_cohort.sum(axis=1)
    spread = (((a + b) * (c + d) * (a + c) - a * c * n) / n**2).sum()
    total = _Sums(*_terms(by_cohort).sum(axis=0))
    return float(spread / (total.numerator * total.denominator))


def _jackknife(estimates: np.ndarray) -> np.ndarray:
    """The variance of a statistic, from its value without each subject in turn."""
    return (len(estimates) - 1) * estimates.var(axis=0)


class _Stays:
    """The 2 x 2 table of each subject in each cohort."""

    def __init__(self, sample: Sample, inside: np.ndarray, by_cohort: np.ndarray) -> None:
        stay, self.subject, self.cohort = sample.stays
        self.cells = contingency.tables(stay, inside, sample.events)
        self.by_cohort = by_cohort

    def subject_terms(self) -> np.ndarray:
        """How much each of the `_terms` would lose without each subject."""
        whole = self.by_cohort[self.cohort]
        return _sum_by(self.subject, _terms(whole) - _terms(whole - self.cells))

    def degrees_of_freedom(self) -> float:
        whole = self.by_cohort[self.cohort]
        share = whole[:, :2].sum(1) / whole.sum(1)
        sides = whole.reshape(-1, 2, 2)
        risk = np.repeat(sides[:, :, 0] / np.maximum(sides.sum(2), 1), 2, axis=1)
        residual = np.array([1, 0, 1, 0]) - risk
        contrast = np.array([1, 1, 0, 0]) - share[:, None]
        rows, residuals, squares, contrasts, contrast_squares = (
            np.bincount(self.subject, (self.cells * values).sum(1))
            for values in (1, residual, residual**2, contrast, contrast**2)
        )
        correlation = within_subject_correlation(rows, residuals, squares)
        return max(1.0, float(effective_degrees(correlation, contrasts, contrast_squares)))


def within_subject_correlation(rows: np.ndarray, sums: np.ndarray, squares: np.ndarray) -> float:
    """From each subject's number of rows, sum of residuals and sum of their squares."""
    covariance = (sums**2 - squares).sum() / max((rows * (rows - 1)).sum(), 1)
    return float(np.clip(covariance / max(squares.sum() / rows.sum(), 1e-12), 0, 1))


def effective_degrees(correlation: float, sums: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """One less than the effective number of subjects, from their shares of an estimate's variance.

    `sums` and `squares` total the weights that the estimate gives to each subject's rows, any two
    of which are taken to have the same correlation (Imbens and Kolesar 2016).
    """
    shares = correlation * sums**2 + (1 - correlation) * squares
    return shares.sum(axis=0) ** 2 / np.maximum((shares**2).sum(axis=0), 1e-300) - 1


def _sum_by(group: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.column_stack([np.bincount(group, column) for column in values.T])
