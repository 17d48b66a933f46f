"""k-means, the first of the paper's baselines."""

from typing import Self

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans

from relspace_cli.panels.classifiers.baselines.linear import Linear
from relspace_cli.panels.classifiers.classifier import Training
from relspace_cli.panels.encoding.codes import distinct_rows
from relspace_cli.panels.panel import cross_count


class KMeansClusters(Linear):
    """One cluster for each group, matched so that most training rows agree (paper's Table 1)."""

    @classmethod
    def _fit(cls, training: Training) -> Self:
        groups, (_, antigens) = training.group_count, training.features.shape
        clusters = min(groups, len(distinct_rows(training.features)[0]))
        model = KMeans(clusters, n_init=3, random_state=training.draw_seed())
        model.fit(training.features.astype(float))
        agreement = cross_count(model.labels_, training.groups, (clusters, groups))
        centres = np.full((groups, antigens), 3.0)  # a group with no cluster is far from any call
        centres[linear_sum_assignment(agreement, maximize=True)[1]] = model.cluster_centers_
        return cls(centres.T, -(centres**2).sum(axis=1) / 2)
