"""Sensitivity, accuracy and AUC, with intervals that allow for rows of one subject or cluster.

Each figure is close to a sum of one term for each independent unit, its influence. Their squares
give the variance (DeLong et al. 1988; Obuchowski 1997), and their differences that of one
classifier's lead over another on the same rows.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit


@dataclass(frozen=True, eq=False)
class Units:
    """Each row's independent unit, and what the variance of a figure must be multiplied by."""

    labels: np.ndarray
    inflation: float = 1.0  # for rows that no model was trained on

    def part(self, values: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, int]:
        """Each unit's influence on the mean of the values of these rows, and how many have any."""
        labels, size = self.labels[rows], int(self.labels.max()) + 1
        count = int(np.count_nonzero(np.bincount(labels)))
        influence = np.bincount(labels, values - values.mean(), size) / len(values)
        return influence * math.sqrt(self.inflation * count / max(count - 1, 1)), count


@dataclass(frozen=True, eq=False)
class Estimate:
    """A figure from 0 to 1."""

    value: float
    influence: np.ndarray  # [unit]
    counts: tuple[int, ...]  # the units behind each of the means that it averages

    @classmethod
    def mean_of(cls, parts: Sequence["Estimate"]) -> "Estimate":
        value = float(np.mean([part.value for part in parts]))
        influence = np.mean([part.influence for part in parts], axis=0)
        return cls(value, influence, tuple(count for part in parts for count in part.counts))

    @property
    def interval(self) -> list[float]:
        """Wilson's 95% interval, for as many independent rows as would give this variance."""
        value, t = self.value, self._quantile(0.025)
        size = value * (1 - value) / self._variance(self.influence) or self._size
        low, high = wilson(value, t * t / size)
        return [float(min(low, value)), float(max(high, value))]

    def lead_over(self, other: "Estimate", comparisons: int = 1) -> list[float]:
        """A 95% interval for the difference, wide enough for this many comparisons at once."""
        spread = math.sqrt(self._variance(self.influence - other.influence))
        half, lead = self._quantile(0.025 / comparisons) * spread, self.value - other.value
        return [max(lead - half, -1.0), min(lead + half, 1.0)]

    def _variance(self, influence: np.ndarray) -> float:
        """The last term keeps it above 0 for a few units that all happen to agree."""
        unseen = np.mean(1 / (np.array(self.counts) + 2.0) ** 2) / len(self.counts)
        return float(influence @ influence + unseen)

    @property
    def _size(self) -> float:
        return min(len(self.counts) ** 2 / sum(1 / x for x in self.counts), len(self.influence))

    def _quantile(self, tail: float) -> float:
        return float(stdtrit(max(self._size - 1, 1), 1 - tail))


def wilson(share: np.ndarray | float, pull: np.ndarray | float) -> np.ndarray:
    """The ends of Wilson's interval. `pull` is the squared quantile over the number of trials."""
    centre, margin = share + pull / 2, np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return (np.array([centre - margin, centre + margin]) / (1 + pull)).clip(0, 1)


def share_of(hits: np.ndarray, rows: np.ndarray, units: Units) -> Estimate:
    """The share of the marked rows that are hits."""
    influence, count = units.part(hits[rows].astype(float), rows)
    return Estimate(float(hits[rows].mean()), influence, (count,))


def group_auc(inside: np.ndarray, scores: np.ndarray, units: Units) -> Estimate:
    """The chance that a row inside the group scores above one outside it."""
    cases, others = scores[inside], scores[~inside]
    beaten = share_below(cases, others)
    first, cases_count = units.part(beaten, inside)
    second, others_count = units.part(1 - share_below(others, cases), ~inside)
    return Estimate(float(beaten.mean()), first + second, (cases_count, others_count))


def share_below(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each value, the share of the others below it. A tie counts half."""
    ranked, order = np.sort(others), np.argsort(values)  # a search in order is much the faster
    below = np.empty(len(values))
    below[order] = sum(np.searchsorted(ranked, values[order], side) for side in ("left", "right"))
    return below / (2 * max(len(ranked), 1))
