"""How alike the residuals of one subject, cluster or period are, and shuffles that keep that."""

import copy
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from relspace_cli.stats.patterns import distinct
from relspace_cli.stats.shuffling import OutcomeShuffler
from relspace_cli.stats.sums import group_sums
from relspace_cli.stats.working import Residuals


class _Pairs(NamedTuple):
    """The pairs of rows that share a `group` but not a `subgroup`; None stands for single rows."""

    group: np.ndarray
    subgroup: np.ndarray | None
    inflation: float  # makes up for the strata's means, which were fitted to these groups

    def total(self, values: np.ndarray, inflation: float = 1.0) -> float:
        """The sum of the products of the values in each pair."""
        whole = group_sums(self.group, values)
        parts = values if self.subgroup is None else group_sums(self.subgroup, values)
        return float(inflation * (whole @ whole) - parts @ parts)

    def take(self, rows: np.ndarray | slice) -> "_Pairs":
        subgroup = None if self.subgroup is None else self.subgroup[rows]
        return _Pairs(self.group[rows], subgroup, self.inflation)


class Dependence:
    """A random effect for each subject, cluster and period, estimated by moments.

    All arguments number their units from 0. Leave out clusters that are matched sets.
    """

    def __init__(
        self,
        strata: np.ndarray,
        subjects: np.ndarray,
        clusters: np.ndarray,
        periods: np.ndarray | None,
    ) -> None:
        self.strata, self.subjects, self.clusters, self.periods = (
            strata,
            subjects,
            clusters,
            periods,
        )
        fitted = int(strata.max()) + 1
        kinds = [_pairs(subjects, None, fitted), _pairs(clusters, subjects, fitted)]
        self._periods = None
        if periods is not None:
            shared = distinct(periods * (clusters.max() + 1) + clusters)[1]
            self._periods = _pairs(periods, shared, 1)
        self._kinds = [kind for kind in (*kinds, self._periods) if kind]

    def __bool__(self) -> bool:
        return bool(self._kinds)

    def among(self, rows: np.ndarray | slice) -> Self:
        """For `loadings` on these rows alone, as if the others had a variance of 0."""
        part = copy.copy(self)
        part.strata, part._kinds = self.strata[rows], [x.take(rows) for x in self._kinds]
        return part

    def covariances(self, residuals: Residuals) -> np.ndarray:
        """For each kind of pair: the covariance of two rows over their variances."""
        return np.array([_covariance(kind, residuals) for kind in self._kinds])

    def loadings(self, values: np.ndarray, variance: np.ndarray) -> np.ndarray:
        """A contrast along a variable has the design effect `1 + loadings @ covariances`.

        So a variable that is fixed for each subject has a large one, and one that is drawn anew
        for each row has none. Rows that lack the value get a variance of 0.
        """
        totals = group_sums(self.strata, variance).clip(min=1e-12)
        centred = values - (group_sums(self.strata, variance * values) / totals)[self.strata]
        own = max(float(variance @ centred**2), 1e-12)
        return np.array([max(0.0, kind.total(variance * centred)) / own for kind in self._kinds])

    def period_effects(self, residuals: Residuals) -> tuple[np.ndarray, float]:
        """Each period's excess for a unit of variance, and how much of their spread is real."""
        assert self.periods is not None
        variance = group_sums(self.periods, residuals.variance)
        effects = group_sums(self.periods, residuals.excess) / variance
        real = _covariance(self._periods, residuals) if self._periods else 0.0
        return effects, min(
            1.0, (real / max(np.average(effects**2, weights=variance), 1e-12)) ** 0.5
        )


def _pairs(group: np.ndarray, subgroup: np.ndarray | None, fitted: int) -> _Pairs | None:
    """None if there are no such pairs, or no more groups than fitted means."""
    count = int(group.max()) + 1
    if not fitted < count < (len(group) if subgroup is None else subgroup.max() + 1):
        return None
    return _Pairs(group, subgroup, count / (count - fitted))


def _covariance(kind: _Pairs, residuals: Residuals) -> float:
    products = kind.total(residuals.excess, kind.inflation)
    return max(0.0, products / max(kind.total(residuals.variance), 1e-12))


class ResidualShuffler:
    """Residuals with no link to the variables, but with the study's own strata and dependence.

    Each row's excess moves with its variance. Independent rows are permuted within strata.
    Otherwise whole clusters swap their sequences, and periods swap their effects.
    """

    def __init__(self, residuals: Residuals, dependence: Dependence) -> None:
        self._dependence = dependence
        strata, clusters = dependence.strata, dependence.clusters
        self._strata = strata.astype(np.min_scalar_type(strata.max()))  # these sort by radix
        self._by_stratum = np.argsort(self._strata, kind="stable")
        self._sequences = None
        if strata.max() < clusters.max() < len(clusters) - 1:
            self._sequences = OutcomeShuffler(clusters, strata, dependence.subjects)
        if dependence.periods is not None:
            effects, real = dependence.period_effects(residuals)
            within = residuals.excess - residuals.variance * effects[dependence.periods]
            residuals, self._period_effects = replace(residuals, excess=within), real * effects
        self._residuals = residuals

    def shuffle(self, rng: np.random.Generator) -> Residuals:
        donors = self._sequences.donors(rng) if self._sequences else self._within_strata(rng)
        moved = self._residuals.take(donors)
        periods, strata = self._dependence.periods, self._dependence.strata
        if periods is None and not self._sequences:
            return moved
        excess, variance = moved.excess, moved.variance
        if periods is not None:
            excess = excess + variance * rng.permutation(self._period_effects).take(periods)
        means = group_sums(strata, excess) / group_sums(strata, variance)
        return replace(moved, excess=excess - variance * means.take(strata))

    def _within_strata(self, rng: np.random.Generator) -> np.ndarray:
        mixed = rng.permutation(len(self._strata))
        if not self._strata.any():
            return mixed
        donors = np.empty_like(mixed)
        donors[self._by_stratum] = mixed.take(np.argsort(self._strata.take(mixed), kind="stable"))
        return donors
