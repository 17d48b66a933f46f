"""Baselines whose scores are linear in the features."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans
from sklearn.covariance import ledoit_wolf_shrinkage
from sklearn.linear_model import LogisticRegression, enet_path

from relspace_cli.panels.classifiers.baselines.tuning import tuned
from relspace_cli.panels.classifiers.classifier import Classifier, Numbers, Training
from relspace_cli.panels.encoding.codes import distinct_rows
from relspace_cli.panels.panel import cross_count

LOGISTIC_COSTS = (0.5, 4.0, 32.0)  # scikit-learn's C, times the number of features
NET_PENALTIES = (0.3, 0.15, 0.07, 0.03, 0.01)  # half on the sum of sizes, half on the squares
PLS_COMPONENTS = (1, 2, 3, 4, 6, 8)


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
        model, fits = LogisticRegression(max_iter=2000, tol=1e-3, warm_start=True), []
        for cost in costs:
            # Scaling the rows' weights is the same as setting C, which scikit-learn 1.10 renames.
            scale = cost / training.features.shape[1]
            model.fit(training.features, training.groups, scale * training.weights)
            weights, intercept = model.coef_.T.copy(), model.intercept_.copy()
            if training.group_count == 2:  # scikit-learn gives the second group's log odds alone
                weights, intercept = weights * [-0.5, 0.5], intercept * [-0.5, 0.5]
            fits.append(cls(weights, intercept))
        return fits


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
        features, two = np.asfortranarray(features), training.group_count == 2
        paths = [
            enet_path(features, target, alphas=np.array(penalties), tol=2e-3, max_iter=10_000)[1]
            for target in np.ascontiguousarray(targets.T[:1] if two else targets.T)
        ]
        if two:
            paths.append(-paths[0])
        return [cls._centred(weights, centre) for weights in np.array(paths).T]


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
        shrinkage = max(ledoit_wolf_shrinkage(spread, assume_centered=True), 1e-3)
        ridge = shrinkage * max(np.mean(spread**2), 1e-6)
        spread *= np.sqrt(max(1 - shrinkage, 0) / rows)
        if antigens <= rows:
            weights = np.linalg.solve(spread.T @ spread + ridge * np.eye(antigens), means.T)
        else:  # Woodbury's identity gives the same from the smaller system
            inner = np.linalg.solve(spread @ spread.T + ridge * np.eye(rows), spread @ means.T)
            weights = (means.T - spread.T @ inner) / ridge
        return cls(weights, -(means.T * weights).sum(axis=0) / 2)


class KMeansClusters(Linear):
    """One cluster for each group, matched so that most training rows agree (paper's Table 1)."""

    @classmethod
    def _fit(cls, training: Training) -> Self:
        groups, (_, antigens) = training.group_count, training.features.shape
        clusters = min(groups, len(distinct_rows(training.features)[0]))
        model = KMeans(clusters, n_init=3, random_state=training.draw_seed())
        model.fit(training.features.astype(float))
        agreement = cross_count(model.labels_, training.groups, (clusters, groups))
        centres = np.full((groups, antigens), 3.0)  # a group with no cluster is far from any call
        centres[linear_sum_assignment(agreement, maximize=True)[1]] = model.cluster_centers_
        return cls(centres.T, -(centres**2).sum(axis=1) / 2)
