"""What a search maximises, and under which limits."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from relspace_cli.rules.search.kernels.grid import EMPTY
from relspace_cli.rules.search.kernels.scoring import Goal
from relspace_cli.stats.contingency import lift_of

# Bends the score so slightly towards larger boxes that it decides exact ties and nothing else.
_TILT = 1e-11
FEASIBLE = 1e-12  # a box that scores more is richer in events than the rest, and meets all limits


@dataclass(frozen=True)
class Objective:
    name: Literal["z", "lift"]
    prevalence: float
    rows: int
    min_size: int
    min_lift: float
    max_variables: int
    max_levels: int
    min_subjects: int = 1
    required: tuple[int, ...] = ()  # positions in `Layout.variables`

    def goal(self) -> Goal:
        power = 1.0 if self.name == "lift" else 0.5
        return Goal(
            by_lift=self.name == "lift",
            prevalence=self.prevalence,
            min_purity=self.min_lift * self.prevalence * (1 - 1e-13),  # rounding must not fail it
            min_size=self.min_size,
            min_subjects=self.min_subjects,
            max_levels=self.max_levels,
            required=np.array(self.required, dtype=np.int32),
            weight=np.arange(self.rows + 1.0).clip(min=1) ** (_TILT - power),
        )

    def value(self, positives: int, size: int) -> float:
        """A box's lift or z."""
        if self.name == "lift":
            return lift_of(positives, size, self.prevalence)
        return float(z_score(np.array(positives), np.array(size), self.prevalence))

    def value_of_score(self, score: float) -> float:
        if self.name == "lift":
            return 1 + score / self.prevalence
        return score / (self.prevalence * (1 - self.prevalence)) ** 0.5

    def scaled(self, score: float, factor: float) -> float:
        """The score of a box whose lift or z is `factor` times as high."""
        offset = self.prevalence if self.name == "lift" else 0
        return (score + offset) * factor - offset

    def empty_boxes(self, count: int) -> np.ndarray:
        shape = (count, self.max_variables, 1 + max(2, self.max_levels))
        return np.full(shape, EMPTY, dtype=np.int64)


def z_score(positives: np.ndarray, size: np.ndarray, prevalence: float) -> np.ndarray:
    """How many standard errors the events lie above those expected at the prevalence."""
    expected = size * prevalence
    return (positives - expected) / np.sqrt(np.maximum(size, 1) * prevalence * (1 - prevalence))
