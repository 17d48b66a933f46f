"""The penalised likelihood ratio of a box, given the residuals of what is already known."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from relspace_cli.rules.likelihood.kernels.sums import EVENTS, ROWS, VARIANCE, likelihood_ratios
from relspace_cli.rules.likelihood.space import Space
from relspace_cli.rules.search.kernels.grid import AXIS, EMPTY
from relspace_cli.stats.working import Residuals


@dataclass(frozen=True)
class Limits:
    """What a rule must meet, whatever its score."""

    min_size: int
    max_variables: int
    min_subjects: int = 1
    min_risk: float = 0.0  # `min_lift` times the prevalence, or 0 for no floor
    required: tuple[int, ...] = ()  # values of `Space.variables`


@dataclass(frozen=True, eq=False)
class Likelihood:
    """A box scores its likelihood ratio against the other rows in which its variables are
    measured, less a penalty for each condition. Boxes are on the positions of the axes."""

    space: Space
    limits: Limits
    residuals: Residuals
    design_effects: np.ndarray  # [axis]
    copies: np.ndarray | None = None  # of each row, in a bootstrap sample
    barred: tuple[int, ...] = ()  # axes that the box may not use
    # The variance of imagined rows, at just the level expected, that join those compared. With
    # very many, a box is compared with its expectation alone, as z does.
    reference: float = 0.0

    @classmethod
    def of(cls, space: Space, limits: Limits, residuals: Residuals) -> "Likelihood":
        dependence, effects = space.study.design.dependence, np.ones(len(space.axes))
        if dependence:
            effects += space.loadings @ dependence.covariances(residuals)
        return cls(space, limits, residuals, effects)

    @cached_property
    def penalty(self) -> np.ndarray:
        """[axis, bounds or levels]. Where rows depend on each other, noise scores more by the
        design effect, and so a condition pays more by the same factor."""
        penalty = self.space.choices * self.design_effects[:, None]
        penalty[list(self.barred)] = np.inf
        return penalty

    @cached_property
    def sums(self) -> np.ndarray:
        """[row, SUMS]."""
        excess, variance = self.residuals.excess, self.residuals.variance
        sums = np.column_stack([excess, variance, np.ones(len(excess)), self.space.study.events])
        return sums if self.copies is None else sums * self.copies[:, None]

    def design_effects_within(self, rows: np.ndarray) -> np.ndarray:
        """For a further condition on a group of rows, which has fewer of each cluster's rows."""
        dependence = self.space.study.design.dependence
        if not dependence or rows.all() or not rows.any():
            return self.design_effects
        excess, variance, skew = self.residuals.excess, self.residuals.variance, self.residuals.skew
        level = (np.bincount(rows, excess) / np.bincount(rows, variance))[rows * 1]
        left = Residuals(excess - variance * level, variance * (1 + skew * level).clip(0.1), skew)
        loadings = self.space.loadings_under(left.variance, np.flatnonzero(rows))
        return 1 + loadings @ dependence.covariances(left)

    def ratios(self, groups: np.ndarray, compared: np.ndarray) -> np.ndarray:
        """Likelihood ratios from sums, or -inf for a group that is too small or not the higher."""
        compared = compared.copy()
        compared[VARIANCE] += self.reference
        ratios = likelihood_ratios(groups, compared, self.residuals.skew)
        sizes = groups[:, ROWS]
        rich = groups[:, EVENTS] >= self.limits.min_risk * sizes
        return np.where((sizes >= self.limits.min_size) & rich & (ratios > 0), ratios, -np.inf)

    def paid(self, box: np.ndarray) -> float:
        conditions = box[box[:, AXIS] != EMPTY]
        return float(sum(self.penalty[x[AXIS], self.space.shape(x)] for x in conditions))

    def design_effect(self, box: np.ndarray) -> float:
        """That of the box's axes, weighted by their penalties."""
        axes = box[:, AXIS]
        choices = [self.space.choices[x[AXIS], self.space.shape(x)] for x in box]
        return float(np.average(self.design_effects[axes], weights=choices)) if len(box) else 1.0

    def standardised(self, box: np.ndarray, score: float) -> float:
        """A score on the scale of independent rows, which all boxes share."""
        return score / self.design_effect(box)

    def contrast(self, inside: np.ndarray, compared: np.ndarray) -> float:
        """The likelihood ratio of some rows against the rest of those compared, with no limits."""
        group = (inside @ self.sums)[None]
        return float(likelihood_ratios(group, compared @ self.sums, self.residuals.skew)[0])

    def score(self, box: np.ndarray) -> float:
        """-inf if the box breaks a limit."""
        space, limits = self.space, self.limits
        inside = space.inside(box)
        variables = space.binned.axes["variable"][box[box[:, AXIS] != EMPTY, AXIS]]
        if not set(limits.required) <= set(variables.tolist()):
            return -np.inf
        if np.count_nonzero(np.bincount(space.binned.subject[inside])) < limits.min_subjects:
            return -np.inf
        (ratio,) = self.ratios((inside @ self.sums)[None], space.compared(box) @ self.sums)
        return float(ratio) - self.paid(box)
