"""Folds, shuffles and resamples. Each moves whole clusters, and stays within cohorts."""

from functools import cached_property

import numpy as np

from relspace_cli.panels.panel import Panel, cross_count, numbered
from relspace_cli.panels.shuffles import Shuffler, shuffle_within

# At least this many strata, with fewer than this many clusters on average, are matched sets.
MATCHED = 10
MIN_CELL = 20  # units; a bootstrap within n of them loses 1/n of the variance
_BATCH = 50


class PanelDesign:
    """Who gave which rows, and where.

    `units` numbers the parts of the study that are independent of each other: the clusters, or
    whole strata if those are small. Half of a matched pair would mislead a model about the other.
    """

    def __init__(self, panel: Panel) -> None:
        self.panel = panel
        self.sizes = np.bincount(panel.subjects)
        self.starts, self.one_group_each = panel.first_rows, not panel.changes_group.any()
        self.units, self.matched = panel.clusters, False
        strata = int(panel.strata.max()) + 1
        if strata >= MATCHED and panel.cluster_count < MATCHED * strata:
            sets = _linked(panel.strata, panel.clusters)
            if sets.max() + 1 >= MATCHED:
                self.units, self.matched = sets, True
        self.unit_count = int(self.units.max()) + 1
        self._unit_cohorts = panel.cohorts[np.unique(self.units, return_index=True)[1]]

    @property
    def sampling_ratio(self) -> float:
        """The most rows per cluster of any group, over the fewest."""
        panel = self.panel
        rows = cross_count(panel.clusters, panel.groups, (panel.cluster_count, panel.group_count))
        means = rows.sum(axis=0) / np.count_nonzero(rows, axis=0)
        return float(means.max() / means.min())

    def shuffled(self, random: np.random.Generator) -> np.ndarray:
        """Each row's group, as it might have been if antigens had no bearing on it."""
        return self._shuffler(random)

    @cached_property
    def _shuffler(self) -> Shuffler:
        return Shuffler(self.panel)

    def folds(self, groups: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
        """Each row's fold. Units are dealt out like cards, by group and then by cohort."""
        fold = np.empty(self.unit_count, np.int64)
        cohorts = np.zeros_like(fold) if self.matched else self._unit_cohorts
        fold[shuffle_within(random, cohorts, self._rarest_group(groups))] = (
            np.arange(len(fold)) % count
        )
        return fold[self.units]

    def draws(self, random: np.random.Generator) -> np.ndarray:
        """How often each subject is drawn, keeping each cohort's number of units by group."""
        order, first, size = self._cells
        drawn = np.bincount(order[first + random.integers(size)], minlength=len(order))
        return drawn[self.units[self.starts]]

    @cached_property
    def _cells(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The units sorted by cohort and group, and the start and size of each one's cell.

        Small cells of one group are pooled across cohorts.
        """
        group = self._rarest_group(self.panel.groups)
        cell = numbered(self._unit_cohorts, group)
        cell = numbered(np.where(np.bincount(cell)[cell] < MIN_CELL, -1 - group, cell))
        counts = np.bincount(cell)
        return np.argsort(cell, kind="stable"), (np.cumsum(counts) - counts)[cell], counts[cell]

    def _rarest_group(self, groups: np.ndarray) -> np.ndarray:
        """Of each unit's groups, the one that the fewest units have, so that it is spread out."""
        has = cross_count(self.units, groups, (self.unit_count, self.panel.group_count)) > 0
        return np.where(has, has.sum(axis=0), self.unit_count + 1).argmin(axis=1)


def batches(count: int) -> list[range]:
    """Shuffles or resamples in tasks, each with a random stream of its own."""
    return [range(start, min(start + _BATCH, count)) for start in range(0, count, _BATCH)]


def _linked(strata: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """Each row's stratum, with those that share a cluster joined."""
    from scipy.sparse import coo_array, csgraph  # slow to import, and most panels never come here

    homes = strata[np.unique(clusters, return_index=True)[1]][clusters]
    links = coo_array((np.ones(len(strata)), (strata, homes)), shape=(strata.max() + 1,) * 2)
    return csgraph.connected_components(links, directed=False)[1][strata].astype(np.int64)
