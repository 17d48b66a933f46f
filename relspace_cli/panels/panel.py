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
    clusters: np.ndarray  # each holds whole subjects; the subjects, if the study has none
    strata: np.ndarray  # within which groups are compared: the cohorts, or their matched sets
    covariates: np.ndarray  # [row, term] of a linear model, with nothing missing
    covariate_names: tuple[str, ...] = ()  # the columns that the terms were made from
    positive: int = 0  # of two groups, the cases

    @classmethod
    def arrange(
        cls,
        antigens: tuple[str, ...],
        group_names: tuple[str, ...],
        readings: np.ndarray,
        groups: np.ndarray,
        subjects: np.ndarray | None = None,
        cohorts: np.ndarray | None = None,
        *,
        clusters: np.ndarray | None = None,
        matched: np.ndarray | None = None,
        covariates: np.ndarray | None = None,
        covariate_names: tuple[str, ...] = (),
        positive: int = 0,
    ) -> Self:
        """Sort rows by their content. Without `subjects`, each row is a different person."""
        readings = np.ascontiguousarray(np.where(np.isnan(readings), np.nan, readings), float)
        if covariates is None:
            covariates = np.zeros((len(groups), 0))
        named, cohorts, households, sets = (
            np.zeros(len(groups), np.int64) if labels is None else numbered(labels)
            for labels in (subjects, cohorts, clusters, matched)
        )
        content = numbered(readings.view(f"V{readings.strides[0]}").ravel())
        order = np.lexsort((groups, *covariates.T, households, sets, content, cohorts, named))
        people = np.arange(len(order)) if subjects is None else named[order]
        return cls(
            antigens,
            group_names,
            readings[order],
            groups[order],
            people,
            cohorts[order],
            order,
            people if clusters is None else households[order],
            numbered(cohorts, sets)[order],
            covariates[order],
            covariate_names,
            positive,
        )

    def take(self, rows: np.ndarray) -> Self:
        """Some of the rows, in order. Subjects, clusters and cohorts are numbered afresh."""
        return replace(
            self,
            readings=self.readings[rows],
            groups=self.groups[rows],
            subjects=numbered(self.subjects[rows]),
            cohorts=numbered(self.cohorts[rows]),
            source=self.source[rows],
            clusters=numbered(self.clusters[rows]),
            strata=numbered(self.strata[rows]),
            covariates=self.covariates[rows],
        )

    @property
    def rows(self) -> np.ndarray:
        return np.arange(len(self.groups))

    @property
    def members(self) -> np.ndarray:
        """[row, group]: 1 in the row's group, and 0 in the others."""
        return np.eye(self.group_count)[self.groups]

    @property
    def first_rows(self) -> np.ndarray:
        """Each subject's."""
        return np.flatnonzero(np.diff(self.subjects, prepend=-1))

    @property
    def changes_group(self) -> np.ndarray:
        """Whether each subject has rows in several groups."""
        differs = self.groups != self.groups[self.first_rows][self.subjects]
        return np.bincount(self.subjects, differs) > 0

    @property
    def group_count(self) -> int:
        return len(self.group_names)

    @property
    def subject_count(self) -> int:
        return int(self.subjects[-1]) + 1

    @property
    def cluster_count(self) -> int:
        return int(self.clusters.max()) + 1

    @property
    def cohort_count(self) -> int:
        return int(self.cohorts.max()) + 1


def cross_count(first: np.ndarray, second: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """How many rows have each pair of labels."""
    return np.bincount(first * shape[1] + second, minlength=shape[0] * shape[1]).reshape(shape)


def numbered(values: np.ndarray, *others: np.ndarray) -> np.ndarray:
    """Labels as 0, 1, 2 and so on, in their order. Several arrays of numbers are one label."""
    if others:
        return np.unique(np.column_stack([values, *others]), axis=0, return_inverse=True)[1].ravel()
    return np.unique(values, return_inverse=True)[1]


def sums_by(labels: np.ndarray, values: np.ndarray) -> np.ndarray:
    """[label, column] sums of [row, column] values. Every label from 0 up must have a row."""
    order, sizes = np.argsort(labels, kind="stable"), np.bincount(labels)
    if len(sizes) == len(labels):
        return values[order]
    return np.add.reduceat(values[order], np.cumsum(sizes) - sizes)


def means_by(labels: np.ndarray, values: np.ndarray) -> np.ndarray:
    return sums_by(labels, values) / np.bincount(labels)[:, None]


def rows_by(labels: np.ndarray) -> list[np.ndarray]:
    """The rows that have each label."""
    return np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])
