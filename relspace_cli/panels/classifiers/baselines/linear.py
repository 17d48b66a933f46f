"""Baselines whose scores are linear in the features."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from relspace_cli.panels.classifiers.baselines.tuning import tuned
from relspace_cli.panels.classifiers.calibration import softmax
from relspace_cli.panels.classifiers.classifier import Classifier, Numbers, Training
from relspace_cli.panels.classifiers.kernels.net import descend
from relspace_cli.panels.classifiers.ridge import positive_spectrum

LOGISTIC_COSTS = (0.5, 4.0, 32.0)  # scikit-learn's C, times the number of features
NET_PENALTIES = (0.3, 0.15, 0.07, 0.03, 0.01)  # half on the sum of sizes, half on the squares
PLS_COMPONENTS = (1, 2, 3, 4, 6, 8)
_TOLERANCE = 1e-4  # of the steepest slope of the logistic loss, for one row
_MAX_STEPS = 2000


@dataclass(frozen=True, eq=False)
class Linear(Classifier):
    weights: Numbers  # [feature, group]
    intercept: Numbers  # [group]

    def _scores(self, features: np.ndarray) -> np.ndarray:
        return features @ self.weights + self.intercept


class Logistic(Linear):
    """Multinomial logistic regression with a ridge penalty."""

    @classmethod
    def _fit(cls, training: Training) -> Self:
        return tuned(cls._fit_each, LOGISTIC_COSTS, training)

    @classmethod
    def _fit_each(cls, training: Training, costs: Sequence[float]) -> list[Self]:
        """Steps by Böhning's (1992) bound on the curvature, with Nesterov's momentum.

        The bound is fixed, and diagonal on the principal axes. So a step is two products, which
        serve all the costs, and a wide panel has no more axes than rows.
        """
        rows, weights = len(training.groups), training.weights
        centre = weights @ training.features / rows
        centred = training.features - centre
        variances, axes = _principal_axes(centred * np.sqrt(weights)[:, None])
        terms = np.vstack([axes.T @ centred.T, np.ones(rows)])
        weighted, members = (terms * weights).T, training.members.T
        # Two groups' weights are each half of the log odds ratio, which is what is penalised.
        penalty = len(centre) * (2 if training.group_count == 2 else 1)
        ridges = np.zeros((len(costs), 1, len(terms)))
        ridges[:, 0, :-1] = penalty / np.array(costs)[:, None]
        bound = np.append(variances, rows) / 2 + ridges
        fitted = ahead = np.zeros((len(costs), training.group_count, len(terms)))
        run = 0  # steps since the momentum last led uphill
        for _ in range(_MAX_STEPS):
            slope = (softmax(ahead @ terms, axis=1) - members) @ weighted + ridges * ahead
            if np.abs(slope).max() < _TOLERANCE * rows:
                break
            earlier, fitted = fitted, ahead - slope / bound
            run = 0 if np.vdot(slope, fitted - earlier) > 0 else run + 1
            ahead = fitted + run / (run + 3) * (fitted - earlier)
        return [cls(axes @ x[:-1], x[-1] - centre @ axes @ x[:-1]) for x in ahead.swapaxes(1, 2)]


def _principal_axes(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sums of squares along them, and the [feature, axis] directions."""
    if points.shape[1] <= len(points):
        return positive_spectrum(points.T @ points)
    values, vectors = positive_spectrum(points @ points.T)
    return values, points.T @ (vectors / np.sqrt(values))


class _LeastSquares(Linear):
    """A regression of the groups' indicators, with all groups weighing the same."""

    @staticmethod
    def _weighted(training: Training) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The centred features and indicators, times each row's root weight, and the centre."""
        centre = training.weights @ training.features / len(training.groups)
        roots = np.sqrt(training.weights)[:, None]
        targets = training.members - 1 / training.group_count
        return (training.features - centre) * roots, targets * roots, centre

    @classmethod
    def _centred(cls, weights: np.ndarray, centre: np.ndarray) -> Self:
        log_odds = weights * weights.shape[1]  # the slope of the logit at equal odds
        return cls(log_odds, -centre @ log_odds)


class ElasticNet(_LeastSquares):
    """The elastic net (Zou and Hastie 2005) on each group's indicator."""

    @classmethod
    def _fit(cls, training: Training) -> Self:
        return tuned(cls._fit_each, NET_PENALTIES, training)

    @classmethod
    def _fit_each(cls, training: Training, penalties: Sequence[float]) -> list[Self]:
        features, targets, centre = cls._weighted(training)
        features, two = np.ascontiguousarray(features.T), training.group_count == 2
        paths = [
            descend(features, target, np.array(penalties))
            for target in (targets.T[:1] if two else targets.T).copy()
        ]
        if two:
            paths.append(-paths[0])
        return [cls._centred(weights, centre) for weights in np.stack(paths, axis=2)]


class PlsDa(_LeastSquares):
    """Partial least squares discriminant analysis.

    scikit-learn's takes no weights, and would favour the largest group.
    """

    @classmethod
    def _fit(cls, training: Training) -> Self:
        return tuned(cls._fit_each, PLS_COMPONENTS, training)

    @classmethod
    def _fit_each(cls, training: Training, counts: Sequence[int]) -> list[Self]:
        features, targets, centre = cls._weighted(training)
        rotations, loadings = np.zeros((2, features.shape[1], max(counts)))
        covariance = features.T @ targets
        path = [np.zeros_like(covariance)]
        for component in range(max(counts)):  # the kernel algorithm of Dayal and MacGregor (1997)
            directions, strengths, _ = np.linalg.svd(covariance, full_matrices=False)
            if strengths[0] < 1e-8:  # nothing is left to explain
                break
            rotation = directions[:, 0] - rotations @ (loadings.T @ directions[:, 0])
            scores = features @ rotation
            rotations[:, component] = rotation
            loadings[:, component] = features.T @ scores / (scores @ scores)
            explained = rotation @ covariance
            path.append(path[-1] + np.outer(rotation, explained / (scores @ scores)))
            covariance = covariance - np.outer(loadings[:, component], explained)
        return [cls._centred(path[min(count, len(path) - 1)], centre) for count in counts]


class ShrinkageLda(Linear):
    """Linear discriminant analysis with equal priors, and Ledoit and Wolf's (2004) covariance."""

    @classmethod
    def _fit(cls, training: Training) -> Self:
        means = (training.members / training.sizes).T @ training.features
        spread = training.features - means[training.groups]
        rows, antigens = spread.shape
        products = spread.T @ spread if antigens <= rows else spread @ spread.T  # the smaller
        shrinkage = max(_ledoit_wolf(spread, products), 1e-3)
        ridge, kept = shrinkage * max(np.mean(spread**2), 1e-6), (1 - shrinkage) / rows
        system = kept * products + ridge * np.eye(len(products))
        if antigens <= rows:
            weights = np.linalg.solve(system, means.T)
        else:  # Woodbury's identity
            weights = (
                means.T - kept * spread.T @ np.linalg.solve(system, spread @ means.T)
            ) / ridge
        return cls(weights, -(means.T * weights).sum(axis=0) / 2)


def _ledoit_wolf(spread: np.ndarray, products: np.ndarray) -> float:
    """The covariance's sampling error, over its distance from a multiple of the identity."""
    (rows, antigens), lengths = spread.shape, (spread**2).sum(axis=1)
    size = np.sum(products**2) / rows**2
    error, distance = (np.mean(lengths**2) - size) / rows, size - lengths.mean() ** 2 / antigens
    return min(error / distance, 1.0) if distance > 0 else 0.0
