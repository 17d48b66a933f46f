"""The rows of one part of a study, with their outcome."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from relspace_cli.stats.comparison import Sample
from relspace_cli.study.rule import Variables
from relspace_cli.study.study import Study


@dataclass(frozen=True, eq=False)
class Rows:
    study: Study
    events: np.ndarray

    def __len__(self) -> int:
        return len(self.events)

    @property
    def variables(self) -> Variables:
        return self.study.variables

    @cached_property
    def sample(self) -> Sample:
        return Sample(self.events, self.study.subjects, self.study.cohort.codes)

    @cached_property
    def cohorts(self) -> dict[str, np.ndarray]:
        """The rows of each cohort that has any."""
        codes = self.sample.cohorts
        return {
            self.study.cohort.levels[code]: codes == code for code in np.unique(codes[codes >= 0])
        }

    def take(self, rows: np.ndarray) -> "Rows":
        return Rows(self.study.take(rows), self.events[rows])

    def draw_subjects(self, share: float, rng: np.random.Generator) -> np.ndarray:
        """The rows of a random share of the subjects, rounded up."""
        stay, subject, _ = self.sample.stays
        count = subject.max() + 1
        return (rng.permutation(count) < share * count)[subject[stay]]


def residuals(events: np.ndarray, cohorts: np.ndarray) -> np.ndarray:
    """Each row's outcome less the risk of its cohort."""
    return events - (np.bincount(cohorts, events) / np.bincount(cohorts).clip(min=1))[cohorts]
