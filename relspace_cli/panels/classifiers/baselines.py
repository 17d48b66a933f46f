"""Ordinary classifiers, and the paper's (section 4.1), on the relational classifier's own folds.

All see the calls that the fold's training rows settled. Those that can weigh the groups equally
do so, since they are compared by balanced accuracy.
"""

import itertools
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import sklearn
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.svm import SVC

from relspace_cli.panels.classification.evaluation import HeldOut, Score
from relspace_cli.panels.classifiers import c45
from relspace_cli.panels.encoding.codes import distinct_rows, encode
from relspace_cli.panels.panel import cross_count
from relspace_cli.panels.pipeline import Recipe
from relspace_cli.panels.resampling import Design
from relspace_cli.panels.selection.antigens import frequency_codes
from relspace_cli.runtime.seeds import generator
from relspace_cli.runtime.tasks import Runner

TUNING_FOLDS = 3
MAX_TUNING_ROWS = 1000
MAX_TUNED_ROWS = 2000  # the SVM and C4.5 grow much faster than their rows
SVM_GRID = list(itertools.product((0.25, 1.0, 4.0), (0.25, 1.0, 4.0, 16.0, 64.0)))  # width, cost
C45_GRID = list(itertools.product(np.arange(1, 11) / 10, range(1, 11)))  # confidence, trials


@dataclass(frozen=True, eq=False)
class Split:
    """Rows to learn from, and rows to answer for."""

    known: np.ndarray
    groups: np.ndarray
    new: np.ndarray
    tuning_folds: np.ndarray  # of the known rows, by subject
    group_count: int
    random: np.random.Generator

    def sample(self, limit: int) -> Self:
        """At most `limit` known rows, taken from the largest groups last."""
        if len(self.groups) <= limit:
            return self
        sizes = np.bincount(self.groups)
        keys = self.random.random(len(self.groups)) * sizes[self.groups]
        return self.take(np.sort(np.argsort(keys)[:limit]), self.new)

    def take(self, rows: np.ndarray, new: np.ndarray) -> Self:
        return replace(
            self,
            known=self.known[rows],
            groups=self.groups[rows],
            tuning_folds=self.tuning_folds[rows],
            new=new,
        )

    def seed(self) -> int:
        return int(self.random.integers(2**31))


Learner = Callable[[Split], np.ndarray]


def run_baselines(
    design: Design, recipe: Recipe, held_out: HeldOut, runner: Runner
) -> dict[str, np.ndarray]:
    """Each baseline's held-out prediction for every row."""
    folds = range(len(held_out.models))
    with warnings.catch_warnings():  # few distinct patterns in many groups are still groups
        warnings.filterwarnings("ignore", "The number of unique classes")
        results = runner.map(_fold, (design, recipe, held_out), folds, "Baselines")
    rows = np.argsort(np.argsort(held_out.folds, kind="stable"))
    return {name: np.concatenate([each[name] for each in results])[rows] for name in results[0]}


def _fold(shared: tuple[Design, Recipe, HeldOut], fold: int) -> dict[str, np.ndarray]:
    design, recipe, held_out = shared
    panel, model, new = design.panel, held_out.models[fold], held_out.folds == fold
    random = generator(recipe.seed, "baselines", fold)
    tuning_folds = design.folds(np.where(new, 0, panel.groups), TUNING_FOLDS, random)[~new]
    calls = model.screening.calling.calls(panel.readings)
    principal = recipe.principal(model.screening)
    codes = model.codes or frequency_codes(model.screening, principal)
    neighbours = partial(nearest_neighbours, k=recipe.settings.neighbours)

    papers: dict[str, Learner] = {"kmeans": _k_means, "knn": neighbours, "svm": _svm, "c45": _tree}
    methods: dict[str, tuple[Learner, np.ndarray]] = {"majority": (_majority, calls)}
    if panel.cohort_count > 1:
        methods["cohort"] = (_cohort_alone, panel.cohorts)
    methods["logistic_regression"] = (_logistic, calls)
    methods["random_forest"] = (_forest, calls)
    for name, method in papers.items():
        methods[f"{name}_all"] = (method, calls)
        methods[f"{name}_principal"] = (method, calls[:, principal])
    methods["knn_codes"] = (neighbours, encode(calls, codes))
    if isinstance(wanted := recipe.settings.baselines, tuple):
        methods = {x: methods[x] for x in methods if x in ("majority", "cohort", *wanted)}

    answers = {}
    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        for name, (method, data) in methods.items():
            known, groups = data[~new], panel.groups[~new]
            split = Split(known, groups, data[new], tuning_folds, panel.group_count, random)
            answers[name] = (method if np.ptp(groups) else _majority)(split)
    return answers


def _majority(split: Split) -> np.ndarray:
    return np.full(len(split.new), np.bincount(split.groups).argmax())


def _cohort_alone(split: Split) -> np.ndarray:
    """The group with the greatest share of its rows in the subject's cohort."""
    cohorts = max(split.known.max(), split.new.max()) + 1
    counts = cross_count(split.known, split.groups, (cohorts, split.group_count))
    return (counts / np.maximum(counts.sum(axis=0), 1)).argmax(axis=1)[split.new]


def _logistic(split: Split) -> np.ndarray:
    model = LogisticRegression(class_weight="balanced", max_iter=2000)
    return model.fit(split.known.astype(float), split.groups).predict(split.new.astype(float))


def _forest(split: Split) -> np.ndarray:
    model = RandomForestClassifier(
        min_samples_leaf=3, class_weight="balanced", random_state=split.seed()
    )
    return model.fit(split.known, split.groups).predict(split.new)


def _k_means(split: Split) -> np.ndarray:
    """One cluster for each group, matched so that most training rows agree (paper's Table 1)."""
    clusters = min(split.group_count, len(distinct_rows(split.known)[0]))
    model = KMeans(clusters, n_init=3, random_state=split.seed()).fit(split.known.astype(float))
    agreement = cross_count(model.labels_, split.groups, (clusters, split.group_count))
    return linear_sum_assignment(agreement, maximize=True)[1][
        model.predict(split.new.astype(float))
    ]


def nearest_neighbours(split: Split, k: int) -> np.ndarray:
    """Rows at the k-th distance share the votes left. A tied vote goes to the larger group."""
    k = min(k, len(split.known))
    members = split.groups[:, None] == np.arange(split.group_count)
    by_size = np.argsort(-members.sum(axis=0), kind="stable")
    members, known = members[:, by_size].astype(float), split.known.astype(float)
    answers = []
    for new in np.array_split(split.new, 1 + len(split.new) // 500):
        distance = euclidean_distances(new.astype(float), known, squared=True)
        radius = np.partition(distance, k - 1, axis=1)[:, [k - 1]]
        inside, edge = (distance < radius) @ members, (distance == radius) @ members
        left = k - inside.sum(axis=1, keepdims=True)
        answers.append((inside * edge.sum(axis=1, keepdims=True) + edge * left).argmax(axis=1))
    return by_size[np.concatenate(answers)]


def _tuned(
    answer: Callable[[Split, Sequence[Any]], list[np.ndarray]], grid: Sequence[Any], split: Split
) -> np.ndarray:
    """Answer with the grid's best setting, judged on folds of the training subjects alone."""
    tuning = split.sample(MAX_TUNING_ROWS)
    predicted = np.zeros((len(grid), len(tuning.groups)), np.int64)
    for fold in np.unique(tuning.tuning_folds):
        new = tuning.tuning_folds == fold
        if len(np.unique(tuning.groups[~new])) > 1:
            predicted[:, new] = answer(tuning.take(~new, tuning.known[new]), grid)
    scores = [Score.of(tuning.groups, row, split.group_count).balanced for row in predicted]
    return answer(split.sample(MAX_TUNED_ROWS), [grid[scores.index(max(scores))]])[0]


def _svm_answers(split: Split, grid: Sequence[tuple[float, float]]) -> list[np.ndarray]:
    """Radial kernels, on distinct rows weighted by their counts."""
    labelled = np.hstack([split.known, split.groups[:, None] == np.arange(split.group_count)])
    distinct, which = distinct_rows(labelled)
    known = distinct[:, : -split.group_count].astype(float)
    groups = distinct[:, -split.group_count :].argmax(axis=1)
    weights = (
        np.bincount(which) * len(which) / np.bincount(split.groups)[groups] / split.group_count
    )
    distance = euclidean_distances(np.vstack([known, split.new]), known, squared=True)
    distance /= max(2 * split.known.var(axis=0).sum(), 1e-9)
    grams = {width: np.exp(-width * distance) for width in dict(grid)}
    return [
        SVC(C=cost, kernel="precomputed", random_state=0)
        .fit(grams[width][: len(known)], groups, weights)
        .predict(grams[width][len(known) :])
        for width, cost in grid
    ]


def _tree_answers(split: Split, grid: Sequence[tuple[float, int]]) -> list[np.ndarray]:
    """The trials are grown once, since fewer trials are the first few of more."""
    learner = c45.C45(split.known, split.groups, split.group_count)
    grown = [learner.windowed(split.random) for _ in range(max(trials for _, trials in grid))]
    best = {confidence: learner.best_so_far(grown, confidence) for confidence in dict(grid)}
    return [c45.predict(best[confidence][trials - 1], split.new) for confidence, trials in grid]


_svm = partial(_tuned, _svm_answers, SVM_GRID)
_tree = partial(_tuned, _tree_answers, C45_GRID)
