"""How the rows of a study were sampled, and which of them are not independent."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from relspace_cli.stats.dependence import Dependence
from relspace_cli.study.columns import Column


@dataclass(frozen=True, eq=False)
class Design:
    """Units are numbered in the order of their names, so row order does not matter. Numbers keep
    their meaning in a part of the study, where some are then absent."""

    subjects: np.ndarray
    # The independent units, which splits and resamples keep whole: `data.cluster`, or else the
    # matched sets, or else the subjects. No subject is in two.
    clusters: np.ndarray
    cohort: Column  # a single level, "all", if the config names no cohort
    periods: np.ndarray | None = None  # calendar periods, which cut across clusters
    matched: np.ndarray | None = None
    weights: np.ndarray | None = None  # sampling weights, above 0
    period_names: tuple[str, ...] = ()  # the columns that `data.period` came to

    @classmethod
    def independent(cls, rows: int) -> Self:
        """One cohort, in which every row is a different person."""
        everyone = Column("cohort", "nominal", np.zeros(rows), ("all",))
        return cls(np.arange(rows), np.arange(rows), everyone)

    def take(self, rows: np.ndarray) -> Self:
        def part(values: np.ndarray | None) -> np.ndarray | None:
            return None if values is None else values[rows]

        return replace(
            self,
            subjects=self.subjects[rows],
            clusters=self.clusters[rows],
            cohort=self.cohort.take(rows),
            periods=part(self.periods),
            matched=part(self.matched),
            weights=part(self.weights),
        )

    @cached_property
    def strata(self) -> np.ndarray:
        """What comparisons stay within, numbered from 0: the matched sets, or else the cohorts."""
        return renumbered(self.cohort.codes if self.matched is None else self.matched)

    @cached_property
    def dependence(self) -> Dependence:
        """Matched sets are strata, so their rows count as independent within them."""
        subjects = renumbered(self.subjects)
        clusters = renumbered(self.clusters) if self.matched is None else np.arange(len(subjects))
        periods = None if self.periods is None else renumbered(self.periods)
        return Dependence(self.strata, subjects, clusters, periods)

    @cached_property
    def cluster_count(self) -> int:
        return int(np.count_nonzero(np.bincount(self.clusters + 1)))

    def draw_clusters(self, share: float, rng: np.random.Generator) -> np.ndarray:
        """The rows of a random share of the clusters, rounded up."""
        chosen = rng.permutation(self.cluster_count) < share * self.cluster_count
        return chosen[renumbered(self.clusters)]


def renumbered(codes: np.ndarray) -> np.ndarray:
    """Codes of -1 or more, in the same order, from 0 and without gaps."""
    present = np.bincount(codes + 1) > 0
    return (np.cumsum(present) - 1)[codes + 1]
