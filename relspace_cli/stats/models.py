"""Comparing the rows inside a group with the others, within strata and beyond covariates."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Protocol

import numpy as np

from relspace_cli.stats.contingency import tables
from relspace_cli.stats.effect import Direction, Effect, Measure, Untestable
from relspace_cli.stats.loglinear import (
    INFINITE,
    Baseline,
    DesignMatrix,
    Linearised,
    contrast,
    fit_ratios,
    whitening,
)
from relspace_cli.stats.patterns import Terms
from relspace_cli.stats.sides import Sides
from relspace_cli.stats.small_samples import (
    TwoMeans,
    TwoRates,
    TwoRisks,
    log10_tail,
    quantile,
    ratio_limits,
)
from relspace_cli.stats.tails import log_exact_tail
from relspace_cli.stats.variance import (
    FEWEST_DEGREES,
    Influence,
    Variance,
    variance,
)


class EffectModel(Protocol):
    @property
    def value(self) -> float:
        """The estimate alone, on the additive scale."""

    def effect(self, direction: Direction) -> Effect: ...


class RatioModel:
    """A rate, hazard or odds ratio, according to the baseline."""

    def __init__(self, measure: Measure, baseline: Baseline, sides: Sides) -> None:
        self.measure, self.baseline, self.sides = measure, baseline, sides

    @cached_property
    def _coefficients(self) -> np.ndarray:
        """The last is the group's. It is infinite if one side has every event that could have
        fallen on either, and the others are then those of a model without it."""
        baseline, sides = self.baseline, self.sides
        ones = np.ones(len(sides.inside))
        score = baseline.score(ones, baseline.expected(ones), sides.inside * 1.0)
        if score.variance.sum() < 1e-9:
            raise Untestable("the outcome does not vary")
        for value in (-math.inf, math.inf):
            if self._separated(math.copysign(2 * INFINITE, value)):
                return self._without_group(value)
        coefficients = fit_ratios(baseline, sides.design)
        if abs(coefficients[-1]) > INFINITE:
            return self._without_group(math.copysign(math.inf, coefficients[-1]))
        return coefficients

    def _separated(self, value: float) -> bool:
        """Whether the likelihood is still not falling at this extreme log ratio."""
        baseline, inside = self.baseline, self.sides.inside
        expected = baseline.expected(np.exp(value * 0.6 * (inside - 0.5)))
        excess = (baseline.events - expected)[inside] @ baseline.weights[inside]
        return bool(excess * np.sign(value) > -1e-9 * len(inside) * baseline.weights.mean())

    def _without_group(self, value: float) -> np.ndarray:
        design = DesignMatrix(self.sides.covariates, self.baseline.strata, None)
        return np.r_[fit_ratios(self.baseline, design), value]

    @cached_property
    def _fit(self) -> Linearised:
        finite = np.nan_to_num(self._coefficients, posinf=0, neginf=0)
        return Linearised(self.baseline, self.sides.design, finite)

    @property
    def value(self) -> float:
        _ = self._fit  # which refuses a group that the covariates determine
        return float(self._coefficients[-1])

    def effect(self, direction: Direction) -> Effect:
        value, inside, variances = self.value, self.sides.inside, self._fit.variances
        # A count of events with variance V on the log scale holds as much as 1/V events.
        events = np.array([1 / variances[inside].sum(), 1 / variances[~inside].sum()])
        influence = self._fit.influence
        if math.isinf(value):  # residuals about no effect would count the effect as noise
            influence = influence._replace(observed=np.zeros(len(inside)))
        independent = self._independent_variance(events)
        spread = _with_enough_degrees(self._variance(influence, independent))
        design_effect = max(spread.value / independent, 0.01)
        pivot = self._pivot(events / design_effect)
        low, high = ratio_limits(pivot, value, spread.degrees)
        # Events come one at a time, or a subject's all at once if its rows say the same.
        step = max(1 / max(design_effect, 1), spread.correlation)
        half_step = step / 2 if direction == "high" else -step / 2
        return Effect(
            measure=self.measure,
            rows=len(inside),
            within=self.sides.within,
            value=value,
            low=low,
            high=high,
            standard_error=math.sqrt(spread.value) if math.isfinite(value) else math.nan,
            degrees_of_freedom=spread.degrees,
            design_effect=design_effect,
            log10_p=log10_tail(pivot.moved(half_step).z(0), spread.degrees, direction),
        )

    def _independent_variance(self, events: np.ndarray) -> float:
        return float((1 / events).sum())

    def _variance(self, influence: Influence, independent: float) -> Variance:
        if self.measure == "rate ratio":  # counts may be overdispersed
            return variance(influence, self.sides.structure, counts=True)
        return variance(influence, self.sides.structure, independent)

    def _pivot(self, events: np.ndarray) -> TwoRates | TwoRisks:
        log_ratio = math.log(events[0] / events[1])
        if math.isfinite(self.value):
            return TwoRates(events[0], events[1], log_ratio - self.value)
        inside, outside = self._on_one_side(events)
        return TwoRates(inside, outside, log_ratio)

    def _on_one_side(self, events: np.ndarray) -> np.ndarray:
        return events.sum() * np.array([self.value > 0, self.value < 0])


class RiskRatioModel(RatioModel):
    """A risk ratio, from Poisson regression of a yes/no outcome (Zou 2004)."""

    def __init__(self, events: np.ndarray, sides: Sides) -> None:
        super().__init__("risk ratio", Baseline(events, sides.structure, None), sides)

    @cached_property
    def _risks(self) -> np.ndarray:
        """Inside and outside, among the rows that the estimate rests on."""
        inside, fit = self.sides.inside, self._fit
        risks = [np.average(fit.expected[x], weights=fit.variances[x]) for x in (inside, ~inside)]
        return np.minimum(risks, 1)

    def effect(self, direction: Direction) -> Effect:
        """The test is exact for independent rows with no covariates."""
        if self._risks.min() > 1 - 1e-9:
            raise Untestable("the outcome does not vary")
        effect, structure = super().effect(direction), self.sides.structure
        if not structure.simple or structure.crossed or self.sides.covariates.matrix.size:
            return effect
        sought = self.sides.inside if direction == "high" else ~self.sides.inside
        cells = tables(structure.strata, sought, self.baseline.events != 0)
        return replace(effect, log10_p=log_exact_tail(cells) / math.log(10))

    def _independent_variance(self, events: np.ndarray) -> float:
        return float(((1 - self._risks) / events).sum())

    def _pivot(self, events: np.ndarray) -> TwoRisks:
        rows, offset = events / self._risks, 0.0
        if math.isfinite(self.value):
            offset = math.log(self._risks[0] / self._risks[1]) - self.value
        else:
            events = np.minimum(self._on_one_side(events), rows)
        return TwoRisks(events[0], rows[0], events[1], rows[1], offset)


class MeanModel:
    """A mean difference, from least squares."""

    def __init__(self, values: np.ndarray, sides: Sides) -> None:
        from statsmodels.regression.linear_model import WLS

        self.sides, design, weights = sides, sides.design, sides.structure.weights
        if not np.ptp(values):
            raise Untestable("the outcome does not vary")
        mass = design.total(weights)
        means = design.total(weights * values) / mass
        self._terms, centred = design.centred(mass), design.centred(mass, means[:, None])[:, 0]
        self._products = self._terms.T @ (self._terms * mass[:, None])
        self._contrast = contrast(self._products)
        # Orthonormal terms, so that covariates which repeat each other do no harm.
        root = whitening(self._products)
        coefficients = root @ WLS(centred, self._terms @ root, mass, hasconst=False).fit().params
        fitted = means - centred + self._terms @ coefficients
        self._residual = values - fitted[design.pattern]
        self._noise = 1e-9 * float(np.ptp(values))
        self.value = float(coefficients[-1])

    def effect(self, direction: Direction) -> Effect:
        structure, pattern = self.sides.structure, self.sides.design.pattern
        if abs(self._residual).max() < self._noise:
            raise Untestable("the outcome does not vary within its sides")
        slope = structure.weights * (self._terms @ self._contrast)[pattern]
        influence = Influence(
            observed=slope * self._residual,
            slope=slope,
            residual=self._residual,
            variance=np.ones(len(slope)),
            strata=structure.strata,
            terms=Terms(pattern, self._terms @ whitening(self._products)),
        )
        spread = _with_enough_degrees(variance(influence, structure))
        pivot = TwoMeans(self.value, math.sqrt(spread.value), spread.skewness)
        return Effect(
            measure="mean difference",
            rows=len(slope),
            within=self.sides.within,
            value=self.value,
            low=pivot.limit(quantile(spread.degrees)),
            high=pivot.limit(-quantile(spread.degrees)),
            standard_error=pivot.standard_error,
            degrees_of_freedom=spread.degrees,
            log10_p=log10_tail(pivot.z(0), spread.degrees, direction),
        )


def _with_enough_degrees(spread: Variance) -> Variance:
    if spread.degrees < FEWEST_DEGREES:
        raise Untestable("too few to compare: two or three subjects, clusters or periods decide it")
    return spread
