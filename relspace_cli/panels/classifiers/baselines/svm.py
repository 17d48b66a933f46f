"""Support vector machines with a radial kernel, one for each pair of groups."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from relspace_cli.panels.classifiers.baselines.tuning import by_accuracy, tuned
from relspace_cli.panels.classifiers.classifier import Classifier, Numbers, Training
from relspace_cli.panels.classifiers.kernels.svm import svm_path

MAX_TUNING_ROWS = 1000
MAX_ROWS = 2000  # its cost grows much faster than its rows
# How fast the kernel falls over the mean squared distance, and the cost.
GRID = list(itertools.product((0.5, 2.0), (0.5, 2.0, 8.0)))
PAPER_GRID = list(itertools.product((0.25, 1.0, 4.0), (0.25, 1.0, 4.0, 16.0, 64.0)))


def squared_distances(new: np.ndarray, known: np.ndarray) -> np.ndarray:
    new, known = np.asarray(new, float), np.asarray(known, float)
    return np.vecdot(new, new)[:, None] + np.vecdot(known, known) - 2 * (new @ known.T)


@dataclass(frozen=True, eq=False)
class Svm(Classifier):
    gamma: float
    vectors: Numbers  # [support vector, feature]
    coefficients: Numbers  # [support vector, pair]; a positive margin favours the pair's first
    intercept: Numbers  # [pair]

    @classmethod
    def _fit(cls, training: Training) -> Self:
        return tuned(cls._fit_each, GRID, training.sample(MAX_ROWS), limit=MAX_TUNING_ROWS)

    @classmethod
    def _fit_each(cls, training: Training, grid: Sequence[tuple[float, float]]) -> list[Self]:
        """On distinct rows weighted by their counts, of which calls have few."""
        rows = np.column_stack([training.features, training.groups]).astype(float)
        _, first, which = np.unique(
            rows.view(f"V{rows.strides[0]}").ravel(), return_index=True, return_inverse=True
        )
        known, groups = rows[first, :-1], training.groups[first]
        weights = np.bincount(which, training.weights)
        unit = max(2 * rows[:, :-1].var(axis=0).sum(), 1e-9)
        distances = squared_distances(known, known) / unit
        pairs, fits = list(itertools.combinations(range(training.group_count), 2)), {}
        for width in dict(grid):
            gram = np.exp(-width * distances)
            costs = np.sort([cost for its_width, cost in grid if its_width == width])
            paths = np.zeros((len(costs), len(known) + 1, len(pairs)))  # the last row is the bias
            for pair, sides in enumerate(pairs):
                own = np.flatnonzero(np.isin(groups, sides))
                bounds = np.where(groups == sides[0], weights, -weights)[own]
                paths[:, np.append(own, -1), pair] = svm_path(gram[own].take(own, 1), bounds, costs)
            for cost, path in zip(costs, paths, strict=True):
                support = path[:-1].any(axis=1)
                fits[width, cost] = cls(width / unit, known[support], path[:-1][support], path[-1])
        return [fits[setting] for setting in grid]

    def _scores(self, features: np.ndarray) -> np.ndarray:
        """A group's worst margin against another, which is positive if it beats them all."""
        kernel = np.exp(-self.gamma * squared_distances(features, self.vectors))
        margins = kernel @ self.coefficients + self.intercept
        groups = math.isqrt(2 * len(self.intercept)) + 1  # of which these are the pairs
        first, second = np.triu_indices(groups, 1)
        duels = np.full((len(features), groups, groups), np.inf)
        duels[:, first, second], duels[:, second, first] = margins, -margins
        return duels.min(axis=2)


class PaperSvm(Svm):
    """A wider grid, judged by accuracy."""

    @classmethod
    def _fit(cls, training: Training) -> Self:
        sample = training.sample(MAX_ROWS)
        return tuned(cls._fit_each, PAPER_GRID, sample, by_accuracy, MAX_TUNING_ROWS)
