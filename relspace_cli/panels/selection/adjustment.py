"""What the tests and the effects share: measured readings, beyond the cohorts and covariates."""

from collections.abc import Iterator

import numpy as np

from relspace_cli.panels.encoding.codes import distinct_rows
from relspace_cli.panels.panel import Panel, means_by, numbered, rows_by, sums_by
from relspace_cli.panels.ranks import midranks

ROUNDING = 1e-9  # a sum of squares below this is nothing


class Adjustment:
    """Least squares on the strata and the covariates, over some of a panel's rows."""

    def __init__(self, panel: Panel, rows: np.ndarray) -> None:
        self.rows = rows
        self.strata = numbered(panel.strata[rows])
        terms = self._centred(panel.covariates[rows])
        sizes = np.linalg.norm(panel.covariates[rows], axis=0)
        directions, lengths, _ = np.linalg.svd(terms / np.where(sizes, sizes, 1), False)
        self.basis = directions[:, lengths > ROUNDING]

    def residuals(self, values: np.ndarray) -> np.ndarray:
        """What is left of [row, column] values."""
        centred = self._centred(values)
        return centred - self.basis @ (self.basis.T @ centred)

    def explained(self, weights: np.ndarray, units: np.ndarray) -> np.ndarray:
        """w'Hw for each unit, with H the hat matrix and w the weights of that unit's rows alone."""
        cells = numbered(units * len(units) + self.strata)  # a unit's rows in one stratum
        totals = np.bincount(cells, weights)[cells]
        by_strata = np.bincount(units, weights * totals / np.bincount(self.strata)[self.strata])
        return by_strata + (sums_by(units, weights[:, None] * self.basis) ** 2).sum(axis=1)

    def _centred(self, values: np.ndarray) -> np.ndarray:
        return values - means_by(self.strata, values)[self.strata]


def measured_blocks(panel: Panel) -> Iterator[tuple[Adjustment, np.ndarray]]:
    """Each set of antigens that were measured in the same rows, with those rows' adjustment."""
    patterns, which = distinct_rows(~np.isnan(panel.readings).T)
    for measured, antigens in zip(patterns, rows_by(which), strict=True):
        if measured.any():
            yield Adjustment(panel, np.flatnonzero(measured)), antigens


def rows_below(values: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """How many rows of its stratum each of [row, column] values exceeds. A tie counts half.

    That is its mid-rank less a half, since it ties with itself.
    """
    sizes = np.bincount(strata)
    ranks = midranks(values)
    if len(sizes) > 1:
        ranks = midranks(ranks + len(values) * strata[:, None])
    return ranks - (np.cumsum(sizes) - sizes)[strata, None] - 0.5
