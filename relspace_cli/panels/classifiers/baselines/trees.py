"""A random forest, and the paper's tuned C4.5."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from relspace_cli.panels.classifiers import c45
from relspace_cli.panels.classifiers.baselines.tuning import by_accuracy, tuned
from relspace_cli.panels.classifiers.classifier import Classifier, Integers, Numbers, Training
from relspace_cli.panels.classifiers.kernels.trees import ATTRIBUTE, CUT, LABEL, LEAF, LEFT

TREES = 100  # behind each row's answer, so repeated cross-validations share them
MIN_TREES = 10
MAX_ROWS = 2000  # for one tree
MAX_TUNING_ROWS = 1000
C45_GRID = list(itertools.product(np.arange(1, 11) / 10, range(1, 11)))  # confidence, trials


@dataclass(frozen=True, eq=False)
class Trees(Classifier):
    """All trees' nodes in one list. A row at or below a node's cut goes to its first child."""

    roots: Integers  # [tree]
    feature: Integers  # [node]; negative at a leaf
    cut: Numbers  # [node]
    children: Integers  # [2, node]
    shares: Numbers  # [group, node]

    def __post_init__(self) -> None:
        if ((self.children <= np.arange(len(self.feature))) & (self.feature >= 0)).any():
            raise ValueError("a branch of a tree leads back up")

    def _scores(self, features: np.ndarray) -> np.ndarray:
        features = features.astype(np.float32)  # as scikit-learn grew them
        nodes = np.tile(self.roots, len(features))
        moving = np.flatnonzero(self.feature[nodes] >= 0)
        while len(moving):
            at = nodes[moving]
            above = features[moving // len(self.roots), self.feature[at]] > self.cut[at]
            nodes[moving] = self.children[above.astype(int), at]
            moving = moving[self.feature[nodes[moving]] >= 0]
        shares = self.shares.T[nodes].reshape(len(features), len(self.roots), -1).mean(axis=1)
        return np.log(shares + 1e-3)


class Forest(Trees):
    @classmethod
    def _fit(cls, training: Training) -> Self:
        model = RandomForestClassifier(
            max(TREES // training.repeats, MIN_TREES),
            min_samples_leaf=3,
            class_weight="balanced",
            max_samples=min(MAX_ROWS, len(training.groups)),
            random_state=training.draw_seed(),
        )
        trees = [tree.tree_ for tree in model.fit(training.features, training.groups).estimators_]
        sizes = np.array([tree.node_count for tree in trees])
        roots = np.cumsum(sizes) - sizes
        children = np.hstack([[tree.children_left, tree.children_right] for tree in trees])
        return cls(
            roots,
            np.concatenate([tree.feature for tree in trees]),
            np.concatenate([tree.threshold for tree in trees]),
            children + np.repeat(roots, sizes),
            np.vstack([tree.value[:, 0] for tree in trees]).T.round(4),
        )


class TunedC45(Trees):
    @classmethod
    def _fit(cls, training: Training) -> Self:
        sample = training.sample(MAX_ROWS)
        return tuned(cls._fit_each, C45_GRID, sample, by_accuracy, MAX_TUNING_ROWS)

    @classmethod
    def _fit_each(cls, training: Training, grid: Sequence[tuple[float, int]]) -> list[Self]:
        """The trials are grown once, since fewer trials are the first few of more."""
        learner = c45.C45(training.features, training.groups, training.group_count)
        grown = [learner.windowed(training.random) for _ in range(max(n for _, n in grid))]
        best = {confidence: learner.best_so_far(grown, confidence) for confidence in dict(grid)}
        trees = [best[confidence][trials - 1] for confidence, trials in grid]
        fits = {id(tree): tree for tree in trees}
        distinct = {key: cls._of(tree, training.group_count) for key, tree in fits.items()}
        return [distinct[id(tree)] for tree in trees]

    @classmethod
    def _of(cls, tree: np.ndarray, group_count: int) -> Self:
        feature = np.where(tree[:, ATTRIBUTE] == LEAF, -1, tree[:, ATTRIBUTE])
        children = np.array([tree[:, LEFT], tree[:, LEFT] + 1])
        shares = np.eye(group_count)[:, tree[:, LABEL]]
        return cls(np.zeros(1, int), feature, tree[:, CUT].astype(float), children, shares)
