"""How far each group's readings lie from the others', with intervals.

Each effect is the coefficient of the group in a linear model with the cohorts and covariates, on
the measured rows. Its variance is a sandwich over the independent units.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from scipy.special import stdtrit

from relspace_cli.panels.calls import is_binary
from relspace_cli.panels.panel import numbered, sums_by
from relspace_cli.panels.resampling import PanelDesign
from relspace_cli.panels.selection.adjustment import (
    ROUNDING,
    Adjustment,
    measured_blocks,
    rows_below,
)
from relspace_cli.stats.performance import wilson


@dataclass(frozen=True, eq=False)
class Effects:
    """Each is [estimate/low/high, group, antigen], and NaN where it cannot be had."""

    auc: np.ndarray  # the chance that a row of the group outranks another of its cohort
    fold_change: np.ndarray  # the ratio of geometric means
    difference: np.ndarray  # in means; for calls, in the share that is positive

    @classmethod
    def unknown(cls, groups: int, antigens: int) -> Self:
        return cls(*(np.full((3, groups, antigens), np.nan) for _ in fields(cls)))

    def shrunk(self, share: float) -> Self:
        """With each estimate this share of the way from no effect, but within its interval."""

        def moved(figures: np.ndarray, estimate: np.ndarray) -> np.ndarray:
            _, low, high = figures
            return np.array([np.fmin(np.fmax(estimate, low), high), low, high])

        return type(self)(
            moved(self.auc, 0.5 + share * (self.auc[0] - 0.5)),
            moved(self.fold_change, np.exp(share * np.log(self.fold_change[0]))),
            moved(self.difference, share * self.difference[0]),
        )


class GroupContrast:
    """One group against the others, over the rows of an adjustment.

    Each unit's squared score is divided by the share of it that the fit is expected to leave. With
    a row to each unit that is the HC2 estimator, and in a plain two-group comparison Welch's. The
    degrees of freedom are Kish's effective number of units, less one.
    """

    def __init__(self, adjustment: Adjustment, inside: np.ndarray, units: np.ndarray) -> None:
        self.adjustment, self.units = adjustment, units
        self.own = adjustment.residuals(inside[:, None].astype(float))[:, 0]
        self.size = self.own @ self.own
        self.estimable = self.size > ROUNDING
        self.degrees = np.nan  # of freedom; NaN if no interval can be had
        self.left = np.ones(units.max() + 1)
        if not self.estimable:
            return
        squares = np.bincount(units, self.own**2)
        fitted = adjustment.explained(self.own, units) + squares**2 / self.size
        counts = squares > ROUNDING
        self.left[counts] = np.maximum(1 - fitted[counts] / squares[counts], ROUNDING)
        self.effective_units = self.size**2 / (squares @ squares)
        fewest = min(len(np.unique(units[side])) for side in (inside, ~inside))
        if fewest > 1 and self.left.min() > ROUNDING:
            self.degrees = max(self.effective_units - 1, 1)

    def estimate(self, values: np.ndarray) -> np.ndarray:
        return self.own @ values / self.size

    def variance(self, values: np.ndarray) -> np.ndarray:
        residuals = self.adjustment.residuals(values) - np.outer(self.own, self.estimate(values))
        scores = sums_by(self.units, self.own[:, None] * residuals) / self.size
        return (scores**2 / self.left[:, None]).sum(axis=0)

    def fit(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.estimate(values), self.variance(values)


def antigen_effects(
    design: PanelDesign, logs: np.ndarray, alphas: Sequence[float]
) -> list[Effects]:
    """The effects, with intervals that miss with each of these chances.

    `logs` holds the readings' natural logs, or NaN for an antigen that has no fold change.
    """
    panel = design.panel
    results = [Effects.unknown(panel.group_count, len(panel.antigens)) for _ in alphas]
    for adjustment, antigens in measured_blocks(panel):
        rows, cells = adjustment.rows, np.ix_(adjustment.rows, antigens)
        readings, units = panel.readings[cells], numbered(design.units[rows])
        below = rows_below(readings, adjustment.strata)
        limit = np.where(is_binary(readings), 1, np.inf)
        for group in range(panel.group_count):
            inside = panel.groups[rows] == group
            contrast = GroupContrast(adjustment, inside, units)
            if not contrast.estimable:
                continue
            auc = _auc(contrast, readings, below, inside, design.matched)
            ratio, difference = contrast.fit(logs[cells]), contrast.fit(readings)
            for effects, alpha in zip(results, alphas, strict=True):
                t, place = stdtrit(contrast.degrees, 1 - alpha / 2), np.s_[:, group, antigens]
                effects.auc[place] = _wilson(*auc, t, contrast.effective_units)
                with np.errstate(over="ignore"):
                    effects.fold_change[place] = np.exp(_wald(*ratio, t))
                effects.difference[place] = _wald(*difference, t).clip(-limit, limit)
    return results


def _auc(
    contrast: GroupContrast,
    readings: np.ndarray,
    below: np.ndarray,
    inside: np.ndarray,
    matched: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """The AUC is a half plus the difference in mean rank, with ranks as shares of the stratum.

    Its variance is that of DeLong's placements: the share of the other side that each row exceeds.
    """
    strata = contrast.adjustment.strata
    sizes = np.bincount(strata)[strata, None]
    auc = (0.5 + contrast.estimate(below / sizes)).clip(0, 1)
    sides = numbered(2 * strata + inside)
    others = sizes - np.bincount(sides)[sides, None]
    placements = (below - rows_below(readings, sides)) / np.maximum(others, 1)
    variance = contrast.variance(placements)
    # A matched set holds both sides, and each side's placements give the whole of its AUC.
    return auc, variance / 4 if matched else variance


def _wald(estimate: np.ndarray, variance: np.ndarray, t: float) -> np.ndarray:
    margin = t * np.sqrt(variance)
    return np.array([estimate, estimate - margin, estimate + margin])


def _wilson(share: np.ndarray, variance: np.ndarray, t: float, units: float) -> np.ndarray:
    """Wilson's interval for a share with this variance. Without one, each unit is a trial."""
    spread = share * (1 - share)
    known = (variance > 1e-15) & (spread > 1e-15)
    pull = t**2 / np.where(known, spread / np.where(known, variance, 1), units)
    return np.array([share, *wilson(share, pull)])
