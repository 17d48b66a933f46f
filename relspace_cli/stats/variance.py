"""The variance of an estimate when rows share subjects, clusters and calendar periods.

It is the larger of two variances. The sandwich, with each unit's term corrected for its leverage
(CR2; Bell and McCaffrey 2002), assumes nothing, but is too small whenever the few units on one side
happen to agree. The working variance takes the rows of a subject, and of a cluster, to be as
correlated as they are on average in the whole study, so it cannot be fooled in that way.

Periods cross subjects. Only the part of the estimate that compares periods with each other bears
their variance, so a rule that is equally common in every period pays nothing for them.

Degrees of freedom are Satterthwaite's, from the units' shares of the working variance (Imbens and
Kolesar 2016).
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from relspace_cli.stats.effect import Untestable
from relspace_cli.stats.patterns import Terms, distinct
from relspace_cli.stats.sums import cross_sums, group_sums

FEWEST_DEGREES = 2
MANY_CLUSTERS = 10  # fewer give a sandwich so few degrees that they are treated as periods are
_MODEL_ROWS = 10  # what a model's variance is worth, against that of the rows


@dataclass(frozen=True, eq=False)
class Structure:
    """How rows were sampled. Codes are whole numbers from 0, one for each row."""

    strata: np.ndarray  # rows are only compared within these
    subjects: np.ndarray
    weights: np.ndarray
    clusters: np.ndarray | None = None  # each subject is in one
    periods: np.ndarray | None = None

    @classmethod
    def independent(cls, rows: int) -> Self:
        return cls(np.zeros(rows, dtype=np.int64), np.arange(rows), np.ones(rows))

    def take(self, rows: np.ndarray) -> Self:
        def codes(values: np.ndarray) -> np.ndarray:
            return distinct(values[rows])[1]

        weights = self.weights[rows]
        return type(self)(
            strata=codes(self.strata),
            subjects=codes(self.subjects),
            weights=weights / weights.max(initial=0),
            clusters=None if self.clusters is None else codes(self.clusters),
            periods=None if self.periods is None else codes(self.periods),
        )

    @cached_property
    def units(self) -> np.ndarray:
        """What the sandwich takes to be independent."""
        if self.clusters is not None and count(self.clusters) >= MANY_CLUSTERS:
            return self.clusters
        return self.subjects

    @property
    def unit_name(self) -> str:
        return "subjects" if self.units is self.subjects else "clusters"

    @property
    def crossed(self) -> dict[str, np.ndarray]:
        """What else rows share, by name."""
        shared = {} if self.periods is None else {"periods": self.periods}
        if self.clusters is not None and self.units is not self.clusters:
            shared["clusters"] = self.clusters
        return shared

    def within(self, name: str) -> Self:
        """With one of the `crossed` taken into the strata."""
        codes = self.crossed[name]
        finer = replace(self, strata=distinct(self.strata * (codes.max() + 1) + codes)[1])
        return replace(finer, periods=None) if name == "periods" else replace(finer, clusters=None)

    @cached_property
    def simple(self) -> bool:
        """Whether each row is a unit of its own, and all weigh the same."""
        return count(self.units) == len(self.units) and not np.ptp(self.weights)


class Influence(NamedTuple):
    """A fitted model, row by row. The estimate's error is about the sum of `observed`."""

    observed: np.ndarray
    slope: np.ndarray  # how far the estimate moves with the row's outcome
    residual: np.ndarray
    variance: np.ndarray  # of the row's outcome under the model, but for a constant factor
    strata: np.ndarray  # each has a parameter of its own
    terms: Terms  # centred within strata, and orthonormal when weighted by weight times variance


class Variance(NamedTuple):
    value: float
    degrees: float
    sandwich: float
    skewness: float = 0.0  # of the estimate, from the units' terms of the sandwich
    correlation: float = 0.0  # of two rows of one subject


def count(codes: np.ndarray) -> int:
    return int(np.count_nonzero(np.bincount(codes)))


def variance(
    influence: Influence,
    structure: Structure,
    independent: float | None = None,
    counts: bool = False,
) -> Variance:
    """`independent` is the variance if rows were independent, where the model knows it. Otherwise
    it is found from the residuals. For `counts` it is negative binomial, and at least Poisson."""
    if independent is not None and structure.simple and not structure.crossed:
        return Variance(independent, np.inf, independent)
    sums = _Sums(influence, structure, counts)
    loading = influence.slope * sums.deviation
    if independent is None:
        scale, known = max(sums.dispersion, 1.0 if counts else 0.0), False
    else:
        if np.ptp(structure.weights):
            independent = _as_observed(independent, influence.observed)
        scale, known = independent / (loading @ loading), structure.simple
    shares = scale * sums.working_shares(loading)
    terms = sums.corrected(influence.observed, influence.slope, structure.units)
    sandwich = float(terms @ terms)
    within = float(shares.sum()) if known else max(sandwich, float(shares.sum()))
    if not within > 0:
        raise Untestable("the outcome does not vary")

    total, parts = within, []
    for codes in structure.crossed.values():
        part = sums.between(codes, scale)
        total += part.value - part.counted
        within -= part.counted
        parts.append((part.value, part.degrees))
    parts.append((max(within, 0.0), np.inf if known else _degrees(shares)))
    spread = sum(value**2 / degrees for value, degrees in parts)
    degrees = total**2 / spread if spread else np.inf
    skewness = float((terms**3).sum() / total**1.5)
    return Variance(total, degrees, sandwich, skewness, sums.in_subject)


def _as_observed(modelled: float, observed: np.ndarray) -> float:
    """Weights may follow the outcome, which the model does not know. So the rows' own variance
    takes over from the model's, as more of them bear on it."""
    squares = observed**2
    rows = squares.sum() ** 2 / max(squares @ squares, 1e-300)
    return float(np.average([squares.sum(), modelled], weights=[rows, _MODEL_ROWS]))


def _degrees(shares: np.ndarray) -> float:
    """One less than the effective number of units."""
    return max(1.0, float(shares.sum() ** 2 / max(shares @ shares, 1e-300) - 1))


class _Between(NamedTuple):
    """The variance of the part of an estimate that compares periods."""

    value: float
    counted: float  # how much of it the units account for already
    degrees: float


class _Sums:
    def __init__(self, influence: Influence, structure: Structure, counts: bool) -> None:
        self.influence, self.structure = influence, structure
        residual, rows = influence.residual, len(influence.residual)
        modelled = influence.variance
        if counts:
            excess = max((residual**2 - modelled).sum(), 0) / (modelled @ modelled)
            modelled = modelled + excess * modelled**2
        self.deviation = np.sqrt(modelled)
        free = max(rows - count(influence.strata) - influence.terms.matrix.shape[1], 1)
        self.dispersion = float(residual @ residual / modelled.sum() * rows / free)
        # Two rows of one subject, and then of one cluster but different subjects.
        levels = (structure.subjects, structure.units)
        observed, expected = (
            np.diff([x @ x, *(np.square(group_sums(codes, x)).sum() for codes in levels)])
            for x in (residual, self.deviation)
        )
        paired = expected > 1e-9 * modelled.sum()
        correlations = observed / np.where(paired, expected * max(self.dispersion, 1e-300), np.inf)
        self.in_cluster = float(np.clip(correlations[1], 0, 0.99))
        self.in_subject = float(np.clip(correlations[0], self.in_cluster, 0.99))

    def working_shares(self, loading: np.ndarray) -> np.ndarray:
        """Each unit's variance, if each row adds `loading` times a residual of variance 1."""
        subjects, units = self.structure.subjects, self.structure.units
        partners = (
            (1 - self.in_subject) * loading
            + (self.in_subject - self.in_cluster) * group_sums(subjects, loading)[subjects]
            + self.in_cluster * group_sums(units, loading)[units]
        )
        return group_sums(units, loading * partners)

    def corrected(self, observed: np.ndarray, slope: np.ndarray, codes: np.ndarray) -> np.ndarray:
        """Each group's sum, enlarged by as much as fitting the model has shrunk it."""
        loading = slope * np.sqrt(self.influence.variance)
        return group_sums(codes, observed) / np.sqrt(1 - self._leverage(loading, codes))

    def _leverage(self, loading: np.ndarray, codes: np.ndarray) -> np.ndarray:
        """The share of each group's loadings that lies in the space of the model's terms."""
        strata, terms = self.influence.strata, self.influence.terms
        mass = self.structure.weights * self.influence.variance
        along = loading * np.sqrt(mass)
        fitted = np.square(cross_sums(codes, terms.pattern, along) @ terms.matrix).sum(axis=1)
        stratum_mass = group_sums(strata, mass).clip(min=1e-300)
        fitted += cross_sums(codes, strata, along) ** 2 @ (1 / stratum_mass)
        return np.minimum(fitted / group_sums(codes, loading**2).clip(min=1e-300), 0.95)

    def between(self, periods: np.ndarray, scale: float) -> _Between:
        influence = self.influence
        mass = group_sums(periods, influence.variance).clip(min=1e-300)
        contrast = group_sums(periods, influence.slope * influence.variance)
        slope = (contrast / mass)[periods]
        loading = slope * self.deviation
        share = slope**2 @ influence.variance / (influence.slope**2 @ influence.variance)
        if share < 1e-9:
            return _Between(0.0, 0.0, np.inf)
        counted = float(scale * self.working_shares(loading).sum())
        terms = self.corrected(slope * influence.residual, slope, periods)
        # The same again, if all periods vary alike: from how far each lies from the model.
        gaps = self.corrected(influence.residual, np.ones(len(slope)), periods) / mass
        noise = self.dispersion * group_sums(periods, self.deviation**2) / mass / mass
        pooled = max(np.average(gaps**2 - noise, weights=mass), 0)
        value = max(float(terms @ terms), counted + pooled * float(contrast @ contrast))
        return _Between(value, counted, _degrees(contrast**2 * (pooled + noise)))
