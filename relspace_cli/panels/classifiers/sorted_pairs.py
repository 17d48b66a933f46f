"""The paper's classifier (section 3.3): join the group whose coherence rises most."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from pydantic import NonNegativeInt, PlainSerializer

from relspace_cli.config.panel import RelationalConfig
from relspace_cli.panels.classifiers import inner, space
from relspace_cli.panels.classifiers.classifier import Classifier, Integers, Training
from relspace_cli.panels.classifiers.kernels.perturbation import NEW
from relspace_cli.panels.encoding.codes import Code, Tally, distinct_rows
from relspace_cli.runtime.tasks import Runner

_SAVED = {"classifier", "neighbours", "svm", "naive_bayes", "c45"}


@dataclass(frozen=True, eq=False)
class SortedPairs(Classifier):
    """Like k-NN, it fits nothing: it keeps the training rows' patterns, and its settings."""

    patterns: Integers  # [pattern, antigen] calls
    counts: Integers  # [group, pattern] rows
    codes: tuple[Code, ...]
    settings: Annotated[RelationalConfig, PlainSerializer(lambda x: x.model_dump(include=_SAVED))]
    seed: NonNegativeInt

    def __post_init__(self) -> None:
        """The kernels trust these shapes, and a saved file may be damaged."""
        if self.patterns.ndim != 2 or self.patterns.min() < 0 or self.patterns.max() > 1:
            raise ValueError("a pattern does not have a 0 or 1 for each antigen")
        if self.counts.shape[1:] != self.patterns.shape[:1] or self.counts.min() < 0:
            raise ValueError("a pattern does not have a count for each group")
        antigens = set(range(self.patterns.shape[1]))
        if not (self.codes and all(code and antigens.issuperset(code) for code in self.codes)):
            raise ValueError("the codes do not match the antigens")

    @classmethod
    def _fit(cls, training: Training) -> Self:
        tally = Tally.of(training.features, training.groups, training.group_count)
        return cls(tally.patterns, tally.counts, training.codes, training.settings, training.seed)

    def _scores(self, features: np.ndarray) -> np.ndarray:
        """1 for the group that a row joins. The paper's rule ranks no others."""
        patterns, which = distinct_rows(features)
        return np.eye(len(self.counts))[self._assign((NEW, patterns))[which]]

    @property
    def tally(self) -> Tally:
        return Tally(self.patterns.astype(bool), self.counts)

    def left_out(self, runner: Runner) -> np.ndarray:
        """The [true, chosen] counts of the training rows, with each left out in turn."""
        tally = self.tally
        blocks = space.home_blocks(tally)
        chosen = runner.map(
            SortedPairs._assign,
            self,
            [(home, tally.patterns[block]) for home, block, _ in blocks],
            processes=self.settings.classifier != "knn",
        )
        confusion = np.zeros((len(self.counts),) * 2, np.int64)
        for (home, _, rows), answers in zip(blocks, chosen, strict=True):
            np.add.at(confusion[home], answers, rows)
        return confusion

    def _assign(self, task: tuple[int, np.ndarray]) -> np.ndarray:
        if self.settings.classifier == "knn":
            return space.assign(self.tally, self.codes, *task, self.settings.neighbours)
        return inner.assign(self.tally, self.codes, *task, self.settings, self.seed)
