"""The rows of a study: their variables, their outcome and the design."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from relspace_cli.stats.comparison import Sample
from relspace_cli.stats.working import Fit, Predictors
from relspace_cli.study.columns import Column
from relspace_cli.study.covariates import Basis
from relspace_cli.study.design import Design
from relspace_cli.study.outcomes.outcome import Outcome


@dataclass(frozen=True, eq=False)
class Study:
    """Every row of a table, or some of them. `used` marks those to analyse: see `make_study`."""

    variables: dict[str, Column]
    outcome: Outcome
    design: Design
    used: np.ndarray
    covariates: Mapping[str, Column] = field(default_factory=dict)  # `data.adjust`: no variables
    left_out: Mapping[str, int] = field(default_factory=dict)  # rows, by the column that they lack
    # Other columns that are no variables, such as the subjects' names. `take` leaves them behind.
    aside: Mapping[str, Column] = field(default_factory=dict)

    @classmethod
    def of(cls, variables: dict[str, Column], outcome: Outcome | None = None) -> Self:
        """A study of one cohort, in which every row is used and is a different person."""
        rows = len((outcome or next(iter(variables.values()))).values)
        design = Design.independent(rows)
        outcome = outcome or Outcome(design.cohort, design.cohort.values)
        return cls(variables, outcome, design, np.ones(rows, bool))

    def __len__(self) -> int:
        return len(self.used)

    @property
    def subjects(self) -> np.ndarray:
        return self.design.subjects

    @property
    def cohort(self) -> Column:
        return self.design.cohort

    @cached_property
    def cohorts(self) -> dict[str, np.ndarray]:
        """The rows of each cohort that has any."""
        codes = self.cohort.codes
        return {self.cohort.levels[code]: codes == code for code in np.unique(codes[codes >= 0])}

    @cached_property
    def events(self) -> np.ndarray:
        """The rows that have the event, for the methods of a yes/no outcome."""
        return self.outcome.values > 0

    @cached_property
    def sample(self) -> Sample:
        return Sample(self.events, self.subjects, self.cohort.codes)

    @cached_property
    def bases(self) -> list[Basis]:
        return [Basis.of(column) for column in self.covariates.values()]

    @cached_property
    def predictors(self) -> Predictors:
        """The strata and the covariates. Take the rows in use first."""
        terms = [basis.terms(self.covariates[basis.variable]) for basis in self.bases]
        weights = np.ones(len(self)) if self.design.weights is None else self.design.weights
        stacked = np.vstack([np.empty((0, len(self))), *terms])
        return Predictors(self.design.strata, stacked, weights / weights.mean())

    @cached_property
    def baseline(self) -> Fit:
        """What the strata and the covariates alone lead one to expect."""
        return self.outcome.fit(self.predictors)

    def take(self, rows: np.ndarray) -> Self:
        if rows.dtype == bool and rows.all():  # a copy of a large table would double the memory
            return replace(self, aside={})
        return replace(
            self,
            aside={},
            variables={name: column.take(rows) for name, column in self.variables.items()},
            covariates={name: column.take(rows) for name, column in self.covariates.items()},
            outcome=self.outcome.take(rows),
            design=self.design.take(rows),
            used=self.used[rows],
        )

    def narrowed(self, names: Iterable[str]) -> Self:
        """With these variables alone, so that taking rows costs little on a wide table."""
        return replace(self, variables={name: self.variables[name] for name in names})

    def sha256(self) -> str:
        """A hash of the values read, whatever the file's format and the order of its columns."""
        design = self.design
        digest = hashlib.sha256(design.subjects.astype("<i8").tobytes())
        columns = (*self.variables.values(), *self.covariates.values())
        for column in (self.outcome.column, design.cohort, *columns):
            digest.update(repr((column.name, [x.casefold() for x in column.levels])).encode())
            digest.update(_canonical(column.values))
        clusters = None if np.array_equal(design.clusters, design.subjects) else design.clusters
        for values in (clusters, design.matched, design.weights, self.outcome.time):
            if values is not None:
                digest.update(_canonical(values))
        return digest.hexdigest()


def _canonical(values: np.ndarray) -> bytes:
    return np.where(np.isnan(values), np.inf, values).astype("<f8").tobytes()
