"""Classifying many new rows."""

import numpy as np

from relspace_cli.panels.classifiers.all_pairs import AllPairs
from relspace_cli.panels.classifiers.sorted_pairs import SortedPairs
from relspace_cli.panels.encoding.codes import distinct_rows
from relspace_cli.runtime.tasks import Runner

_BLOCK = 2048  # patterns at a time, so that their similarities stay in the cache


def classify(classifier: SortedPairs | AllPairs, calls: np.ndarray, runner: Runner) -> np.ndarray:
    """Each row's group. It depends on that row's calls alone."""
    patterns, which = distinct_rows(calls)
    blocks = [patterns[start : start + _BLOCK] for start in range(0, len(patterns), _BLOCK)]
    return np.concatenate(runner.map(_predict, classifier, blocks))[which]


def _predict(classifier: SortedPairs | AllPairs, patterns: np.ndarray) -> np.ndarray:
    return classifier.predict(patterns)
