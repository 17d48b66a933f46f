"""Balanced accuracy and AUC over several groups, and the units that their intervals rest on."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from relspace_cli.panels.panel import cross_count
from relspace_cli.panels.resampling import PanelDesign
from relspace_cli.stats.performance import Estimate, Units, group_auc, share_below, share_of

MANY_SITES = 10  # from here on, sites are a sample of sites, and count as the independent units
# Each held-out row also trains the models of the others, so their errors go together. On noise
# that multiplies the variance by up to 2 (Bates, Hastie and Tibshirani 2024).
SHARED_TRAINING = 1.5


@dataclass(frozen=True, eq=False)
class Score:
    confusion: np.ndarray  # [true, predicted]

    @classmethod
    def of(cls, groups: np.ndarray, predicted: np.ndarray, group_count: int) -> "Score":
        return cls(cross_count(groups, predicted, (group_count, group_count)))

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace() / self.confusion.sum())

    @property
    def balanced(self) -> float:
        """The mean share of each group that is found. It is rounded once, so ties stay ties."""
        pairs = zip(
            self.confusion.diagonal().tolist(), self.confusion.sum(axis=1).tolist(), strict=True
        )
        shares = [Fraction(found, size) for found, size in pairs if size]
        return float(sum(shares) / len(shares))


def held_out_units(design: PanelDesign) -> Units:
    """For cross-validated figures."""
    by_site = design.panel.cohort_count >= MANY_SITES and not design.matched
    return Units(design.panel.cohorts if by_site else design.units, SHARED_TRAINING)


def balanced_accuracy(groups: np.ndarray, predicted: np.ndarray, units: Units) -> Estimate:
    hits = predicted == groups
    mean = Estimate.mean_of([share_of(hits, groups == x, units) for x in np.unique(groups)])
    exact = Score.of(groups, predicted, max(groups.max(), predicted.max()) + 1).balanced
    return Estimate(exact, mean.influence, mean.counts)


def auc(groups: np.ndarray, scores: np.ndarray, units: Units) -> Estimate:
    """The mean of each group's AUC against the rest, from [row, group] scores."""
    present = np.unique(groups)
    parts = [group_auc(groups == group, scores[:, group], units) for group in present]
    mean = Estimate.mean_of(parts)
    return Estimate(mean.value, mean.influence, tuple(part.counts[0] for part in parts))


def mean_auc(groups: np.ndarray, scores: np.ndarray) -> float:
    """The value of `auc` alone, which is quicker."""
    columns = ((groups == group, scores[:, group]) for group in np.unique(groups))
    return float(np.mean([share_below(x[inside], x[~inside]).mean() for inside, x in columns]))
