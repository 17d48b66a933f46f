"""A table with its roles assigned: outcome, subject, cohort and variables."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from relspace_cli.study.columns import Column


@dataclass(frozen=True, eq=False)
class Study:
    """Every row of a table. `used` marks those to analyse: see `make_study`."""

    variables: dict[str, Column]
    outcome: Column
    subjects: np.ndarray  # numbered in the order of their names, so row order does not matter
    cohort: Column  # a single level, "all", if the config names no cohort
    used: np.ndarray
    left_out: Mapping[str, int] = field(default_factory=dict)  # rows, by the column that they lack
    # Columns that are no variables, such as the subjects' names. `take` leaves them behind.
    aside: Mapping[str, Column] = field(default_factory=dict)

    @classmethod
    def of(cls, variables: dict[str, Column], outcome: Column | None = None) -> Self:
        """A study of one cohort, in which every row is used and is a different person."""
        rows = len((outcome or next(iter(variables.values()))).values)
        everyone = Column("cohort", "nominal", np.zeros(rows), ("all",))
        return cls(variables, outcome or everyone, np.arange(rows), everyone, np.ones(rows, bool))

    def __len__(self) -> int:
        return len(self.used)

    def take(self, rows: np.ndarray) -> Self:
        if rows.dtype == bool and rows.all():  # a copy of a large table would double the memory
            return replace(self, aside={})
        return replace(
            self,
            aside={},
            variables={name: column.take(rows) for name, column in self.variables.items()},
            outcome=self.outcome.take(rows),
            subjects=self.subjects[rows],
            cohort=self.cohort.take(rows),
            used=self.used[rows],
        )

    def sha256(self) -> str:
        """A hash of the values read, whatever the file's format and the order of its columns."""
        digest = hashlib.sha256(self.subjects.astype("<i8").tobytes())
        for column in (self.outcome, self.cohort, *self.variables.values()):
            digest.update(repr((column.name, [x.casefold() for x in column.levels])).encode())
            digest.update(np.where(column.missing, np.inf, column.values).astype("<f8").tobytes())
        return digest.hexdigest()
