"""A random forest, and the paper's tuned C4.5."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from relspace_cli.panels.classifiers import c45
from relspace_cli.panels.classifiers.baselines.tuning import by_accuracy, tuned
from relspace_cli.panels.classifiers.classifier import Classifier, Integers, Numbers, Training
from relspace_cli.panels.classifiers.kernels.trees import ATTRIBUTE, CUT, LABEL, LEAF, LEFT

TREES = 100  # behind each row's answer, so repeated cross-validations share them
MIN_TREES = 10
MAX_DRAWS = 1000  # for one tree of the forest
MAX_ROWS = 2000  # for C4.5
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
    """A balanced random forest: each tree's bootstrap sample draws the groups equally often.

    scikit-learn's own forest spends most of its time on a small panel in setting up each tree.
    """

    @classmethod
    def _fit(cls, training: Training) -> Self:
        features, rows = training.features.astype(np.float32), len(training.groups)
        model = DecisionTreeClassifier(
            max_features="sqrt",
            min_samples_leaf=3,
            random_state=np.random.RandomState(training.draw_seed()),
        )
        firsts = np.unique(training.groups, return_index=True)[1]  # every tree knows every group
        shares, trees = training.weights / rows, []
        for _ in range(max(TREES // training.repeats, MIN_TREES)):
            draws = training.random.multinomial(min(MAX_DRAWS, rows), shares)
            kept = np.union1d(firsts, np.flatnonzero(draws))
            model.fit(features[kept], training.groups[kept], draws[kept], check_input=False)
            trees.append(model.tree_)
        return cls._of(trees)

    @classmethod
    def _of(cls, trees: Sequence[Any]) -> Self:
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
