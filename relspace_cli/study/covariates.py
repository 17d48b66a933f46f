"""A covariate as terms of a model."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from relspace_cli.errors import UserError, quote
from relspace_cli.study.columns import Column

KNOTS = (0, 0.05, 0.2, 0.4, 0.6, 0.8, 0.95, 1)
MAX_LEVELS = 200


@dataclass(frozen=True)
class Basis:
    """A linear spline with knots at the quintiles and in each tail, or a term for each level.

    One straight line would leave a curved effect, such as that of age, to be credited to a rule.
    A last term marks the rows that lack a value, or hold a level that was never seen.
    """

    variable: str
    knots: tuple[float, ...] = ()
    levels: tuple[str, ...] = ()

    @classmethod
    def of(cls, column: Column) -> Self:
        values = column.quantity[~column.missing]
        if column.kind == "numeric" and len(values):
            knots = np.unique(np.quantile(values, KNOTS, method="nearest"))
            return cls(column.name, knots=tuple(knots.tolist()))
        levels = tuple(column.levels[int(code)] for code in np.unique(values))
        if len(levels) > MAX_LEVELS:
            raise UserError(
                f"data.adjust: {quote(column.name)} has {len(levels):,} levels, more than the "
                f"limit of {MAX_LEVELS}. Make it data.cohort or data.cluster."
            )
        return cls(column.name, levels=levels)

    def terms(self, column: Column) -> np.ndarray:
        """[term, row]. Each row's terms add up to 1. The spline is flat beyond its last knots."""
        if self.knots:
            values = np.nan_to_num(column.quantity)
            hats = [np.interp(values, self.knots, peak) for peak in np.eye(len(self.knots))]
            known = np.array(hats) * ~column.missing
        else:
            known = column.on_levels(self.levels).codes == np.arange(len(self.levels))[:, None]
        return np.vstack([known, 1 - known.sum(axis=0)], dtype=float)
