"""A serology panel, in an order that does not depend on the order of the file's rows."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np


@dataclass(frozen=True, eq=False)
class Panel:
    antigens: tuple[str, ...]
    group_names: tuple[str, ...]  # in alphabetical order, which settles the last of the ties
    readings: np.ndarray  # [row, antigen]; NaN is missing
    groups: np.ndarray
    subjects: np.ndarray  # numbered from 0, and never decreasing
    cohorts: np.ndarray
    source: np.ndarray  # where each row stood before sorting

    @classmethod
    def arrange(
        cls,
        antigens: tuple[str, ...],
        group_names: tuple[str, ...],
        readings: np.ndarray,
        groups: np.ndarray,
        subjects: np.ndarray | None = None,
        cohorts: np.ndarray | None = None,
    ) -> Self:
        """Sort rows by their content. Without `subjects`, each row is a different person."""
        readings = np.ascontiguousarray(np.where(np.isnan(readings), np.nan, readings), float)
        nothing = np.zeros(len(groups), np.int64)
        content = _numbered(readings.view(f"V{readings.strides[0]}").ravel())
        cohorts = nothing if cohorts is None else _numbered(cohorts)
        named = nothing if subjects is None else _numbered(subjects)
        order = np.lexsort((groups, content, cohorts, named))
        people = np.arange(len(order)) if subjects is None else named[order]
        return cls(
            antigens, group_names, readings[order], groups[order], people, cohorts[order], order
        )

    def take(self, rows: np.ndarray) -> Self:
        """Some of the rows, in order. Every subject must keep one."""
        return replace(
            self,
            readings=self.readings[rows],
            groups=self.groups[rows],
            subjects=self.subjects[rows],
            cohorts=_numbered(self.cohorts[rows]),
            source=self.source[rows],
        )

    @property
    def rows(self) -> np.ndarray:
        return np.arange(len(self.groups))

    @property
    def group_count(self) -> int:
        return len(self.group_names)

    @property
    def subject_count(self) -> int:
        return int(self.subjects[-1]) + 1

    @property
    def cohort_count(self) -> int:
        return int(self.cohorts.max()) + 1


def cross_count(first: np.ndarray, second: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """How many rows have each pair of labels."""
    return np.bincount(first * shape[1] + second, minlength=shape[0] * shape[1]).reshape(shape)


def _numbered(values: np.ndarray) -> np.ndarray:
    return np.unique(values, return_inverse=True)[1]
