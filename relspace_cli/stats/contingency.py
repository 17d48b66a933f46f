"""Measures of a 2 x 2 table whose rows are independent.

Cells are always (events inside, others inside, events outside, others outside).
"""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np

Z_95 = 1.959963984540054

Interval = tuple[float, float]
Number = TypeVar("Number", float, np.ndarray)


@dataclass(frozen=True)
class VersusPopulation:
    """The paper's figures: the rule against everyone, as if they were separate samples."""

    lift_ci: Interval
    odds_ratio: float
    odds_ratio_ci: Interval
    chi2: float


def lift_of(events: Number, exposure: Number, overall: Number) -> Number:
    """The risk or rate of some rows over the `overall` one. Exposure is their number or time."""
    return events / exposure / overall


@np.errstate(divide="ignore", invalid="ignore")
def ratios(cells: np.ndarray) -> np.ndarray:
    """Lift, relative risk and odds ratio, along the last axis."""
    a, b, c, d = np.moveaxis(cells, -1, 0)
    lift = lift_of(a, a + b, (a + c) / (a + b + c + d))
    return np.stack([lift, a / (a + b) * (c + d) / c, a * d / (b * c)], -1)


def tables(groups: np.ndarray, inside: np.ndarray, events: np.ndarray) -> np.ndarray:
    """[group, cell]: events and others inside, then events and others outside."""
    cell = 4 * groups + 2 * ~inside + ~events
    return np.bincount(cell, minlength=4 * (groups.max(initial=-1) + 1)).reshape(-1, 4) * 1.0


def filled(cells: np.ndarray) -> np.ndarray:
    """Half a row more in each cell of a table that has an empty one, for intervals only."""
    return cells + 0.5 * (cells == 0).any(axis=-1, keepdims=True)


def log_variances(cells: np.ndarray) -> np.ndarray:
    """The variances of the logs of `ratios`. The lift's allows for the rule being part of all."""
    a, b, c, d = cells
    relative_risk = 1 / a - 1 / (a + b) + 1 / c - 1 / (c + d)
    lift = 1 / a - 1 / (a + b) - 1 / (a + c) - 1 / cells.sum() + 2 * a / ((a + b) * (a + c))
    return np.array([max(lift, 0), relative_risk, (1 / cells).sum()])


def interval(ratio: float, centre: float, log_variance: float, quantile: float = Z_95) -> Interval:
    """Around the ratio of the `filled` table, open-ended where the real one is 0 or infinite."""
    spread = np.exp(min(quantile * np.sqrt(log_variance), 300))
    return float(min(centre / spread, ratio)), float(max(centre * spread, ratio))


@np.errstate(divide="ignore", invalid="ignore")
def chi2(cells: np.ndarray) -> float:
    """Pearson's statistic, with no continuity correction."""
    a, b, c, d = cells
    return float(cells.sum() * (a * d - b * c) ** 2 / ((a + b) * (c + d) * (a + c) * (b + d)))


def versus_population(cells: np.ndarray) -> VersusPopulation:
    table = np.r_[cells[:2], cells[:2] + cells[2:]]
    centres, variances = ratios(filled(table)), log_variances(filled(table))
    _, lift, odds_ratio = ratios(table)
    return VersusPopulation(
        lift_ci=interval(lift, centres[1], variances[1]),
        odds_ratio=float(odds_ratio),
        odds_ratio_ci=interval(odds_ratio, centres[2], variances[2]),
        chi2=chi2(table),
    )
