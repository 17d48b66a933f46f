"""Choosing the size of the panel, and judging that choice on subjects who took no part in it."""

from dataclasses import dataclass, replace

import numpy as np

from relspace_cli.config.panel import SmallestConfig
from relspace_cli.panels.classification.evaluation import Splits
from relspace_cli.panels.classification.performance import auc, balanced_accuracy, held_out_units
from relspace_cli.panels.classifiers.baselines.linear import ShrinkageLda
from relspace_cli.panels.classifiers.calibration import Calibration, softmax
from relspace_cli.panels.classifiers.classifier import inner_folds
from relspace_cli.panels.classifiers.features import ReadingScores
from relspace_cli.panels.pipeline import Inputs, Model
from relspace_cli.panels.smallest.forward import ForwardPath
from relspace_cli.runtime.seeds import generator
from relspace_cli.stats.performance import Estimate, Units, share_of

INNER_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Performance:
    """The mean over the repeats. Averaging their scores would judge a blend of several panels."""

    balanced_accuracy: Estimate
    auc: Estimate
    sensitivities: list[Estimate]


@dataclass(frozen=True, eq=False)
class SmallestPanel:
    model: Model  # learned from all rows
    order: np.ndarray  # the panel's columns, as all rows add them
    curve: list[Performance]  # of each size, with the antigens chosen inside the folds
    nested: Performance  # with the size chosen inside them too: the figure to report
    chosen: list[np.ndarray]  # each fold's panel


@dataclass(frozen=True, eq=False)
class _Task:
    splits: Splits
    settings: SmallestConfig
    candidates: np.ndarray

    def features(self, rows: np.ndarray) -> tuple[ReadingScores, np.ndarray]:
        """As these rows settle them, for every row."""
        readings = self.splits.design.panel.readings[:, self.candidates]
        table = ReadingScores.of_logs(readings[rows])
        return table, table.apply(readings)

    def path(self, features: np.ndarray, rows: np.ndarray) -> ForwardPath:
        panel, settings = self.splits.design.panel, self.settings
        steps = max(settings.max_antigens, 0 if settings.size == "auto" else settings.size)
        steps = min(steps, len(self.candidates))
        return ForwardPath.fit(features[rows], panel.groups[rows], panel.group_count, steps)

    def size(self, accuracies: np.ndarray) -> int:
        """The first whose accuracy is near enough to the best."""
        if self.settings.size != "auto":
            return min(self.settings.size, len(accuracies))
        return int(np.argmax(accuracies >= accuracies.max() - self.settings.tolerance - 1e-12)) + 1


def smallest_panel(splits: Splits, settings: SmallestConfig) -> SmallestPanel:
    """On the classifier's own folds. A list under `antigens.select` limits the candidates."""
    panel, choice = splits.design.panel, splits.recipe.choice
    candidates = np.sort(choice) if isinstance(choice, tuple) else np.arange(len(panel.antigens))
    task, units = _Task(splits, settings, candidates), held_out_units(splits.design)
    results = splits.runner.map(_fold, task, splits.numbers, "Smaller panels")
    chosen, parts = zip(*results, strict=True)
    scores = splits.gathered(parts)  # [repeat, row, size, group]
    nested = splits.gathered([x[:, len(own) - 1] for own, x in zip(chosen, parts, strict=True)])
    curve = [_performance(panel.groups, scores[:, :, i], units) for i in range(scores.shape[2])]

    size = task.size(np.array([point.balanced_accuracy.value for point in curve]))
    table, features = task.features(panel.rows)
    path = task.path(features, panel.rows)
    kept, shares = path.order[:size], np.bincount(panel.groups) / len(panel.groups)
    classifier = ShrinkageLda(
        *path.linear(size), calibration=Calibration.learn(nested[0], panel.groups, shares)
    )
    table = replace(table, knots=table.knots[kept], scores=table.scores[kept])
    model = Model("shrinkage_lda", Inputs(candidates[kept], table), classifier)
    performance = _performance(panel.groups, nested, units)
    return SmallestPanel(model, candidates[path.order], curve, performance, list(chosen))


def _fold(task: _Task, split: int) -> tuple[np.ndarray, np.ndarray]:
    """The panel that the training rows choose, and [new row, size, group] scores."""
    design, new = task.splits.design, task.splits.new_rows(split)
    rows = np.flatnonzero(~new)
    features, groups = task.features(rows)[1], design.panel.groups[rows]
    path = task.path(features, rows)
    random = generator(task.splits.recipe.seed, "size of the panel", split)
    folds = inner_folds(groups, design.units[rows], INNER_FOLDS, random)
    hits = np.zeros((len(path.order), len(rows)))
    if task.settings.size == "auto" and folds.any():
        for fold in range(folds.max() + 1):
            left_out = folds == fold
            scores = task.path(features, rows[~left_out]).scores(features[rows[left_out]])
            hits[:, left_out] = scores.argmax(axis=2) == groups[left_out]
    weights = 1 / np.bincount(groups)[groups]
    size = task.size(hits @ weights / weights.sum())
    return task.candidates[path.order[:size]], path.scores(features[new]).swapaxes(0, 1)


def _performance(groups: np.ndarray, scores: np.ndarray, units: Units) -> Performance:
    """From [repeat, row, group] scores."""
    answers = scores.argmax(axis=2)
    return Performance(
        _mean([balanced_accuracy(groups, each, units) for each in answers]),
        _mean([auc(groups, softmax(each), units) for each in scores]),
        [
            _mean([share_of(each == group, groups == group, units) for each in answers])
            for group in range(scores.shape[2])
        ],
    )


def _mean(repeats: list[Estimate]) -> Estimate:
    return replace(Estimate.mean_of(repeats), counts=repeats[0].counts)
