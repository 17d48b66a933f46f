"""Classifying many new rows."""

import numpy as np

from relspace_cli.panels.classifiers.classifier import Classifier
from relspace_cli.panels.classifiers.features import Calls, Features
from relspace_cli.panels.encoding.codes import distinct_rows
from relspace_cli.runtime.tasks import Runner

_BLOCK = 2048  # rows at a time, so that their similarities stay in the cache


def score_rows(
    features: Features, classifier: Classifier, readings: np.ndarray, runner: Runner
) -> np.ndarray:
    """[row, group] scores. Each row's depend on its own readings alone."""
    if isinstance(features, Calls):  # many rows share a pattern
        patterns, which = distinct_rows(features.apply(readings))
        return np.vstack(runner.map(Classifier.scores, classifier, _blocks(patterns)))[which]
    return np.vstack(runner.map(_score_readings, (features, classifier), _blocks(readings)))


def _blocks(rows: np.ndarray) -> list[np.ndarray]:
    return [rows[start : start + _BLOCK] for start in range(0, len(rows), _BLOCK)]


def _score_readings(model: tuple[Features, Classifier], readings: np.ndarray) -> np.ndarray:
    features, classifier = model
    return classifier.scores(features.apply(readings))
