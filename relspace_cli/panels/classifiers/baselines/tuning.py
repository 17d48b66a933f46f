"""Choosing a baseline's setting on folds of the training subjects alone."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from relspace_cli.panels.classification.performance import Score, mean_auc
from relspace_cli.panels.classifiers.classifier import Classifier, Training, inner_folds

FOLDS = 3
Tuned = TypeVar("Tuned", bound=Classifier)


def by_accuracy(groups: np.ndarray, scores: np.ndarray) -> float:
    return Score.of(groups, scores.argmax(axis=1), scores.shape[1]).balanced


def by_auc(groups: np.ndarray, scores: np.ndarray) -> float:
    """On a small panel it is far steadier than accuracy."""
    return mean_auc(groups, scores - scores.mean(axis=1, keepdims=True))


def tuned(
    fit_each: Callable[[Training, Sequence[Any]], list[Tuned]],
    grid: Sequence[Any],
    training: Training,
    merit: Callable[[np.ndarray, np.ndarray], float] = by_auc,
    limit: int = 4000,
) -> Tuned:
    """A fit with the first of the best settings, which are judged on at most `limit` rows."""
    sample = training.sample(limit)
    folds = inner_folds(sample.groups, sample.units, FOLDS, training.random)
    scores = np.zeros((len(grid), len(folds), training.group_count))
    for fold in np.unique(folds):
        known, new = sample.take(folds != fold), sample.features[folds == fold]
        if known.sizes.all():
            scores[:, folds == fold] = [each.scores(new) for each in fit_each(known, grid)]
    merits = [merit(sample.groups, each) for each in scores]
    return fit_each(training, [grid[merits.index(max(merits))]])[0]
