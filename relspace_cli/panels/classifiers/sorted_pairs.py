"""The paper's classifier (section 3.3): join the group whose coherence rises most."""

from dataclasses import dataclass

import numpy as np

from relspace_cli.config.panel import RelationalConfig
from relspace_cli.panels.classifiers import inner, space
from relspace_cli.panels.classifiers.kernels.perturbation import NEW
from relspace_cli.panels.encoding.codes import Code, Tally, distinct_rows
from relspace_cli.runtime.tasks import Runner


@dataclass(frozen=True, eq=False)
class SortedPairs:
    tally: Tally
    codes: tuple[Code, ...]
    settings: RelationalConfig
    seed: int

    def predict(self, calls: np.ndarray) -> np.ndarray:
        patterns, which = distinct_rows(calls)
        return self._assign((NEW, patterns))[which]

    def left_out(self, runner: Runner) -> np.ndarray:
        """The [true, chosen] counts of the training rows, with each left out in turn."""
        blocks = space.home_blocks(self.tally)
        chosen = runner.map(
            SortedPairs._assign,
            self,
            [(home, self.tally.patterns[block]) for home, block, _ in blocks],
            processes=self.settings.classifier != "knn",
        )
        confusion = np.zeros((len(self.tally.counts),) * 2, np.int64)
        for (home, _, rows), answers in zip(blocks, chosen, strict=True):
            np.add.at(confusion[home], answers, rows)
        return confusion

    def _assign(self, task: tuple[int, np.ndarray]) -> np.ndarray:
        if self.settings.classifier == "knn":
            return space.assign(self.tally, self.codes, *task, self.settings.neighbours)
        return inner.assign(self.tally, self.codes, *task, self.settings, self.seed)
