"""The rows inside a group and the others, and whether the design lets them be compared."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from relspace_cli.stats.effect import Untestable
from relspace_cli.stats.loglinear import DesignMatrix
from relspace_cli.stats.patterns import Terms
from relspace_cli.stats.sums import group_sums
from relspace_cli.stats.variance import Structure, count

FEWEST = 5  # subjects, clusters or periods on each side. Fewer cannot show how much they differ
NOTABLE_SHARE = 0.1  # of a comparison that is between periods


@dataclass(frozen=True, eq=False)
class Sides:
    inside: np.ndarray
    structure: Structure
    covariates: Terms
    within: tuple[str, ...]

    @classmethod
    def of(cls, inside: np.ndarray, structure: Structure, covariates: Terms) -> Self:
        """Periods that are too few to compare with each other become strata, as cohorts are."""
        if not _centred(inside, structure).any():
            raise Untestable("no cohort or matched set has rows on both sides of it")
        within = []
        for name, codes in structure.crossed.items():
            if _rests_on_few(_centred(inside, structure), codes):
                structure = structure.within(name)
                within.append(name)
        centred = _centred(inside, structure)
        if min(count(structure.units[side]) for side in (centred > 0, centred < 0)) < FEWEST:
            name = within[-1] if within else structure.unit_name
            raise Untestable(f"too few to compare: fewer than {FEWEST} {name} are on one side")
        return cls(inside, structure, covariates, tuple(within))

    @cached_property
    def design(self) -> DesignMatrix:
        return DesignMatrix(self.covariates, self.structure.strata, self.inside)


def _centred(inside: np.ndarray, structure: Structure) -> np.ndarray:
    """Above 0 inside and below it outside, but 0 in a stratum that has only one side."""
    strata = structure.strata
    return inside - (group_sums(strata, inside) / np.bincount(strata).clip(min=1))[strata]


def _rests_on_few(centred: np.ndarray, periods: np.ndarray) -> bool:
    excess = group_sums(periods, centred)
    between = (excess**2 / np.bincount(periods).clip(min=1)).sum()
    fewest = min((excess > 1e-6).sum(), (excess < -1e-6).sum())
    return bool(between > NOTABLE_SHARE * (centred @ centred) and fewest < FEWEST)
