"""Comparing risk inside and outside a group of rows, within cohorts and allowing for subjects.

With one row a subject, the test is exact. When subjects repeat, each variance is the larger of
the usual one and a delete-one-subject jackknife, on Student's t with Satterthwaite's degrees of
freedom, and p is the larger of that test's and the exact one's.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from relspace_cli.stats import contingency
from relspace_cli.stats.contingency import Z_95, Interval, VersusPopulation, filled, ratios
from relspace_cli.stats.tails import log_exact_tail, log_t_tail

MIN_CLUSTERS = 5  # on each side. Fewer repeated subjects cannot show how much subjects differ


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
        keys, stay = np.unique(self.subjects * span + self.cohorts, return_inverse=True)
        subject, cohort = (np.unique(x, return_inverse=True)[1] for x in divmod(keys, span))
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


@np.errstate(divide="ignore", invalid="ignore")
def compare(sample: Sample, inside: np.ndarray) -> Comparison:
    stays = _Stays(sample, inside)
    totals = _terms(stays.by_cohort).sum(axis=0)
    cells = totals[:4]
    estimates = np.r_[ratios(cells), totals[6] / totals[7]]
    centres = _smoothed_ratios(totals)
    variances = np.r_[contingency.log_variances(filled(cells)), _pooled_variance(stays.by_cohort)]
    if not totals[6] * totals[7]:
        variances[3] = variances[1]

    subjects = stays.subject_count(inside=True)
    repeated = sample.repeated
    untestable = _untestable(totals, min(subjects, stays.subject_count(inside=False)), repeated)
    log_p = 0.0 if untestable else log_exact_tail(stays.by_cohort)
    quantile, degrees, design_effect = Z_95, None, 1.0
    if repeated and not untestable:
        without = totals - stays.subject_terms()
        variances = np.maximum(variances, _jackknife(np.log(_smoothed_ratios(without))))
        degrees = stays.degrees_of_freedom()
        quantile = special.stdtrit(degrees, 0.975)
        variance = _jackknife(without[:, 4] / without[:, 5])
        design_effect = max(1.0, variance * totals[5] ** 2 / totals[8])
        t = totals[4] / totals[5] / np.sqrt(np.maximum(variance, 1e-30))
        log_p = max(log_p, log_t_tail(t, degrees))

    intervals = [
        None if untestable else contingency.interval(*figures, quantile)
        for figures in zip(estimates, centres, variances, strict=True)
    ]
    return Comparison(
        rows=len(inside),
        size=int(cells[0] + cells[1]),
        positives=int(cells[0]),
        subjects=subjects,
        purity=float(cells[0] / (cells[0] + cells[1])),
        lift=float(estimates[0]),
        lift_ci=intervals[0],
        relative_risk=float(estimates[1]),
        relative_risk_ci=intervals[1],
        odds_ratio=float(estimates[2]),
        odds_ratio_ci=intervals[2],
        within_cohort_risk=float(estimates[3]),
        within_cohort_risk_ci=intervals[3],
        log_risk=np.nan if untestable else float(np.log(centres[3])),
        log_risk_error=np.nan if untestable else float(np.sqrt(variances[3]) * quantile / Z_95),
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
    stay, subject, _ = sample.stays

    def by_subject(values: np.ndarray) -> np.ndarray:
        return np.bincount(subject[stay], values)

    counts = np.array(
        [by_subject(x) for x in (one & sample.events, one, other & sample.events, other)]
    )
    signs, totals = np.array([1, -1, -1, 1]), counts.sum(axis=1)
    ratio = float(totals[0] * totals[3] / (totals[1] * totals[2]))
    if np.count_nonzero(counts, axis=1).min() < MIN_CLUSTERS:
        return ratio, None
    variance = float(_jackknife(signs @ np.log(totals[:, None] - counts)))
    residuals, weights = sample.events - sample.events.mean(), one / totals[1] - other / totals[3]
    correlation = within_subject_correlation(
        *map(by_subject, (np.ones(len(one)), residuals, residuals**2))
    )
    degrees = effective_degrees(correlation, by_subject(weights), by_subject(weights**2))
    quantile = special.stdtrit(max(1.0, float(degrees)), 0.975)
    return ratio, contingency.interval(ratio, ratio, variance, quantile)


def _untestable(totals: np.ndarray, fewest_subjects: int, repeated: bool) -> str | None:
    if not totals[0] + totals[1]:
        return "no row meets it"
    if not totals[5]:
        return "no cohort has rows on both sides of it"
    if not totals[8]:
        return "the outcome does not vary"
    if repeated and fewest_subjects < MIN_CLUSTERS:
        return f"fewer than {MIN_CLUSTERS} subjects are on one side of it"
    return None


def _terms(cells: np.ndarray) -> np.ndarray:
    """What each cohort's table adds to the sums that every statistic is made from.

    0-3: the cells. 4, 5: the excess of events inside, and its weight; their ratio is the risk
    difference within cohorts. 6, 7: the two sums of Mantel and Haenszel's relative risk.
    8: the variance of the excess if rows are independent and the rule is idle.
    """
    a, b, c, d = cells.T
    n = np.maximum(a + b + c + d, 1)
    weight = (a + b) * (c + d) / n
    above, under = a * (c + d) / n, c * (a + b) / n
    variance = weight * (a + c) * (b + d) / (n * np.maximum(n - 1, 1))
    return np.column_stack([cells, above - under, weight, above, under, variance])


def _smoothed_ratios(totals: np.ndarray) -> np.ndarray:
    """The four ratios, kept finite and positive so that their logs can carry an interval."""
    crude = ratios(filled(totals[..., :4].round()))
    above, under = totals[..., 6], totals[..., 7]
    pooled = np.where(np.minimum(above, under) > 1e-9, above / under, crude[..., 1])
    return np.concatenate([crude, pooled[..., None]], axis=-1)


def _pooled_variance(by_cohort: np.ndarray) -> float:
    """Greenland and Robins' variance of the log of Mantel and Haenszel's relative risk."""
    a, b, c, d = by_cohort.T
    n = by_cohort.sum(axis=1)
    spread = (((a + b) * (c + d) * (a + c) - a * c * n) / n**2).sum()
    return float(spread / _terms(by_cohort)[:, 6:8].sum(axis=0).prod())


def _jackknife(estimates: np.ndarray) -> np.ndarray:
    """The variance of a statistic, from its value without each subject in turn."""
    return (len(estimates) - 1) * estimates.var(axis=0)


class _Stays:
    """The 2 x 2 table of each subject in each cohort."""

    def __init__(self, sample: Sample, inside: np.ndarray) -> None:
        stay, self.subject, self.cohort = sample.stays
        cell = 4 * stay + 2 * ~inside + ~sample.events
        self.cells = np.bincount(cell, minlength=4 * len(self.subject)).reshape(-1, 4) * 1.0
        self.by_cohort = _sum_by(self.cohort, self.cells)
        self.by_subject = _sum_by(self.subject, self.cells)

    def subject_count(self, inside: bool) -> int:
        return int(
            self.by_subject[:, :2].any(1).sum() if inside else self.by_subject[:, 2:].any(1).sum()
        )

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
