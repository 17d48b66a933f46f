"""Support vector machines with a radial kernel, one for each pair of groups."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.spatial.distance import squareform
from sklearn.svm import SVC

from relspace_cli.panels.classifiers.baselines.tuning import by_accuracy, tuned
from relspace_cli.panels.classifiers.classifier import Classifier, Numbers, Training

MAX_TUNING_ROWS = 1000
MAX_ROWS = 2000  # its cost grows much faster than its rows
# How fast the kernel falls over the mean squared distance, and the cost.
GRID = list(itertools.product((0.5, 2.0), (0.5, 2.0, 8.0)))
PAPER_GRID = list(itertools.product((0.25, 1.0, 4.0), (0.25, 1.0, 4.0, 16.0, 64.0)))


def squared_distances(new: np.ndarray, known: np.ndarray) -> np.ndarray:
    new, known = new.astype(float), known.astype(float)
    return (new**2).sum(axis=1)[:, None] + (known**2).sum(axis=1) - 2 * new @ known.T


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
        grams = {width: np.exp(-width * distances) for width in dict(grid)}
        return [
            cls._of(
                SVC(C=cost, kernel="precomputed").fit(grams[w], groups, weights), known, w / unit
            )
            for w, cost in grid
        ]

    @classmethod
    def _of(cls, model: SVC, known: np.ndarray, gamma: float) -> Self:
        """libsvm keeps each vector's coefficient against every group but its own."""
        own = np.repeat(np.arange(len(model.classes_)), model.n_support_)
        coefficients = np.column_stack(
            [
                model.dual_coef_[second - 1] * (own == first)
                + model.dual_coef_[first] * (own == second)
                for first, second in itertools.combinations(range(len(model.classes_)), 2)
            ]
        )
        sign = -1 if len(model.classes_) == 2 else 1  # scikit-learn flips a single pair
        return cls(gamma, known[model.support_], sign * coefficients, sign * model.intercept_)

    def _scores(self, features: np.ndarray) -> np.ndarray:
        """A group's worst margin against another, which is positive if it beats them all."""
        kernel = np.exp(-self.gamma * squared_distances(features, self.vectors))
        margins = kernel @ self.coefficients + self.intercept
        groups = len(squareform(self.intercept))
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
