"""Whether each antigen's readings differ between the groups by more than chance.

With independent rows and nothing to adjust for, the statistic is Kruskal and Wallis's (for two
groups, Wilcoxon's), and with cohorts it is van Elteren's. The p-values come from shuffles.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from relspace_cli.panels.panel import means_by, rows_by, sums_by
from relspace_cli.panels.resampling import PanelDesign, batches
from relspace_cli.panels.selection.adjustment import (
    ROUNDING,
    Adjustment,
    measured_blocks,
    rows_below,
)
from relspace_cli.runtime.seeds import generator
from relspace_cli.runtime.tasks import Runner

MAX_CORRELATION = 0.9  # or a subject's repeated calls would make one changed call count for all
BORROWED = 15  # clusters: the weight of the other antigens in an antigen's correlation


@dataclass(frozen=True, eq=False)
class RankTest:
    statistic: "RankStatistic"
    z: np.ndarray  # [group, antigen]: above 0 where the group ranks higher than the others
    statistics: np.ndarray  # χ², with one degree of freedom fewer than there are groups
    p_values: np.ndarray  # NaN without shuffles, as in the next
    p_adjusted: np.ndarray  # for the family-wise error


class RankStatistic:
    """Score tests of the groups, in a random-intercept model of each antigen's ranks.

    The model makes a cluster's rows count for as much as they tell, so the statistic varies alike
    for every antigen and every shuffle. Without it, a small group that was sampled often, or an
    antigen that was lost in one group, would stand out from the shuffles.
    """

    def __init__(self, design: PanelDesign) -> None:
        self.panel = panel = design.panel
        self.adjustment = Adjustment(panel, panel.rows)
        self.measured = (~np.isnan(panel.readings)).astype(float)
        self.scores = np.zeros(panel.readings.shape)  # 0 where a reading is missing
        blocks = list(measured_blocks(panel))
        for adjustment, antigens in blocks:
            cells = np.ix_(adjustment.rows, antigens)
            # Ranks within a matched pair would keep only the sign of its difference.
            strata = np.zeros_like(adjustment.strata) if design.matched else adjustment.strata
            ranks = rows_below(panel.readings[cells], strata)
            sizes = np.bincount(strata)[strata, None]
            self.scores[cells] = adjustment.residuals((ranks + 0.5) / (sizes + 1))
        self.counts = sums_by(panel.clusters, self.measured)  # [cluster, antigen]
        self.information = self.counts
        variance = (self.scores**2).sum(axis=0) / np.maximum(self.counts.sum(axis=0) - 1, 1)
        self.scores /= np.sqrt(np.where(variance > ROUNDING, variance, np.inf))
        if panel.cluster_count < len(panel.groups):
            self._discount_clusters()
            for adjustment, antigens in blocks:
                cells = np.ix_(adjustment.rows, antigens)
                self.scores[cells] = adjustment.residuals(self.scores[cells])
        self.total_information = np.maximum(self.information.sum(axis=0), ROUNDING)
        self.visits = rows_by(panel.subjects)

    def _discount_clusters(self) -> None:
        """Generalised least squares: take from each row the predicted intercept of its cluster."""
        clusters, counts = self.panel.clusters, self.counts
        correlation = self._correlation()
        inflation = 1 + np.maximum(counts - 1, 0) * correlation
        self.information = counts * (1 - correlation) / inflation
        weights = ((1 - correlation) / inflation)[clusters] * self.measured
        strata = self.panel.strata
        means = sums_by(strata, weights * self.scores) / np.maximum(
            sums_by(strata, weights), ROUNDING
        )
        self.scores -= means[strata] * self.measured
        intercepts = sums_by(clusters, self.scores) * correlation / inflation
        self.scores -= intercepts[clusters] * self.measured
        # The model's variance of the scores, whatever scale they have come out on.
        expected = (counts * (1 - correlation / inflation)).sum(axis=0)
        self.scores *= np.sqrt(expected / np.maximum((self.scores**2).sum(axis=0), ROUNDING))

    def _correlation(self) -> np.ndarray:
        """Of two rows of one cluster: one less the variance within clusters over that in all.

        An estimate from few clusters is drawn towards the mean of all the antigens.
        """
        counts, sizes = self.counts, np.maximum(self.counts, 1)
        means = sums_by(self.panel.clusters, self.scores) / sizes
        squares = sums_by(self.panel.clusters, self.scores**2) / sizes
        within = (counts * (squares - means**2)).sum(axis=0) / np.maximum(
            (sizes - 1).sum(axis=0), 1
        )
        total = squares.sum(axis=0) / np.maximum((counts > 0).sum(axis=0), 1)
        own = 1 - within / np.maximum(total, ROUNDING)
        clusters = (counts > 1).sum(axis=0) * (total > ROUNDING)
        typical = own @ clusters / max(clusters.sum(), 1)
        drawn = (clusters * own + BORROWED * typical) / (clusters + BORROWED)
        return drawn.clip(0, MAX_CORRELATION)

    def z(self, labellings: Sequence[np.ndarray]) -> np.ndarray:
        """[labelling, group, antigen]: each group against the others."""
        panel = self.panel
        members = np.eye(panel.group_count)[np.transpose(labellings)].reshape(len(panel.groups), -1)
        contrasts = self.adjustment.residuals(members)
        by_cluster = means_by(panel.clusters, contrasts)
        by_subject, repeated = contrasts, panel.subject_count < len(panel.groups)
        if repeated:
            by_subject = means_by(panel.subjects, contrasts)[panel.subjects]
        # The second term centres the contrasts on each antigen's measured rows.
        variance = (by_cluster**2).T @ self.information
        variance -= (by_cluster.T @ self.information) ** 2 / self.total_information
        if panel.cluster_count < panel.subject_count:
            variance += ((by_subject - by_cluster[panel.clusters]) ** 2).T @ self.measured
        if repeated:
            variance += self._variance_within_subjects(members, contrasts - by_subject)
        z = members.T @ self.scores / np.sqrt(np.where(variance > ROUNDING, variance, np.inf))
        return z.reshape(len(labellings), panel.group_count, -1)

    def _variance_within_subjects(self, members: np.ndarray, contrasts: np.ndarray) -> np.ndarray:
        """By the model, but by each subject's own square where they change group.

        A run of visits in one group differs from the next run more than the model allows.
        """
        subjects = self.panel.subjects
        changes = means_by(subjects, members) % 1 > 0  # [subject, contrast]
        variance = (np.where(changes[subjects], 0, contrasts) ** 2).T @ self.measured
        for subject in np.flatnonzero(changes.any(axis=1)):
            rows = self.visits[subject]
            variance += ((contrasts[rows] * changes[subject]).T @ self.scores[rows]) ** 2
        return variance

    def chi_squared(self, labellings: Sequence[np.ndarray]) -> np.ndarray:
        """[labelling, antigen]."""
        count = self.panel.group_count
        shares = np.array([np.bincount(x, minlength=count) / len(x) for x in labellings])
        return (self.z(labellings) ** 2 * (1 - shares[:, :, None])).sum(axis=1)


def rank_test(design: PanelDesign, permutations: int, seed: int, runner: Runner) -> RankTest:
    """Each antigen's own p-value, and Westfall and Young's (1993) step-down adjustment of it."""
    statistic, real = RankStatistic(design), [design.panel.groups]
    observed = statistic.chi_squared(real)[0].round(9)
    own = adjusted = np.full(len(observed), np.nan)
    if permutations:
        rising = np.argsort(observed, kind="stable")
        shared = design, statistic, observed, rising, seed
        matches = runner.map(_matches, shared, batches(permutations), "Shuffled groups")
        p_values = (np.sum(matches, axis=0) + 1) / (permutations + 1)
        p_values[1] = np.maximum.accumulate(p_values[1, ::-1])[::-1]
        own, adjusted = p_values[:, np.argsort(rising)]
    return RankTest(statistic, statistic.z(real)[0], observed, own, adjusted)


def _matches(
    shared: tuple[PanelDesign, RankStatistic, np.ndarray, np.ndarray, int], batch: range
) -> np.ndarray:
    """From the weakest antigen up: the shuffles that match it, and in which it or a weaker does."""
    design, statistic, observed, rising, seed = shared
    random = generator(seed, "antigen shuffles", batch.start)
    null = statistic.chi_squared([design.shuffled(random) for _ in batch])[:, rising]
    bar = observed[rising] - 1e-7  # a tie counts, whatever the rounding
    return np.sum([null >= bar, np.maximum.accumulate(null, axis=1) >= bar], axis=1)
