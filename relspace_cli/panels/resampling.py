"""Folds, shuffles and resamples. Each moves whole subjects, and stays within cohorts."""

from functools import cached_property

import numpy as np

from relspace_cli.panels.panel import Panel, cross_count


class Design:
    """Who gave which rows, and where."""

    def __init__(self, panel: Panel) -> None:
        self.panel = panel
        self.sizes = np.bincount(panel.subjects)
        self.starts = np.cumsum(self.sizes) - self.sizes
        labels = np.count_nonzero(self.rows_by_group(panel.groups), axis=1)
        self.one_group_each = bool(labels.max() == 1)
        # Subjects may swap labels if they come from the same cohorts. Where a subject's rows
        # differ in group, the two also need the same number of rows in each.
        rows = cross_count(panel.subjects, panel.cohorts, (len(self.sizes), panel.cohort_count))
        self.strata = np.unique(
            rows > 0 if self.one_group_each else rows, axis=0, return_inverse=True
        )[1].ravel()

    @property
    def sampling_ratio(self) -> float:
        """The most rows per subject of any group, over the fewest."""
        rows = self.rows_by_group(self.panel.groups)
        means = rows.sum(axis=0) / np.count_nonzero(rows, axis=0)
        return float(means.max() / means.min())

    def shuffled(self, random: np.random.Generator) -> np.ndarray:
        """Each row's group, as it might have been if antigens had no bearing on it."""
        panel = self.panel
        donor = np.empty_like(self.strata)
        donor[np.argsort(self.strata, kind="stable")] = _shuffle_within(random, self.strata)
        gives = self.starts[donor][panel.subjects]
        if self.one_group_each:
            return panel.groups[gives]
        mixed = panel.groups[_shuffle_within(random, panel.cohorts, panel.subjects)]
        return mixed[gives + panel.rows - self.starts[panel.subjects]]

    def folds(self, groups: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
        """Each row's fold. Subjects are dealt out like cards, by group and then by cohort."""
        fold = np.empty_like(self.strata)
        order = _shuffle_within(random, self.strata, self.rows_by_group(groups).argmax(axis=1))
        fold[order] = np.arange(len(fold)) % count
        return fold[self.panel.subjects]

    def draws(self, random: np.random.Generator) -> np.ndarray:
        """How often each subject is drawn, keeping each cohort's number of subjects by group."""
        order, first, size = self._cells
        return np.bincount(order[first + random.integers(size)], minlength=len(order))

    @cached_property
    def _cells(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The subjects sorted by cohort and group, and the start and size of each one's cell."""
        group = self.rows_by_group(self.panel.groups).argmax(axis=1)
        cell = self.panel.cohorts[self.starts] * self.panel.group_count + group
        counts = np.bincount(cell)
        return np.argsort(cell, kind="stable"), (np.cumsum(counts) - counts)[cell], counts[cell]

    def rows_by_group(self, groups: np.ndarray) -> np.ndarray:
        """[subject, group] counts."""
        return cross_count(self.panel.subjects, groups, (len(self.sizes), self.panel.group_count))


def _shuffle_within(random: np.random.Generator, *keys: np.ndarray) -> np.ndarray:
    """An order that sorts by the keys, the last first, and is random among equals."""
    return np.lexsort((random.random(len(keys[0])), *keys))
