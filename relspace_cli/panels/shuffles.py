"""The groups as they might have been if the antigens had no bearing on them.

A shuffle keeps everything else that could make the groups look different: the cohort, the
covariates, and the likeness of one subject's visits and of one cluster's subjects. So subjects
hand each other their whole sequence of groups, and clusters their whole set of subjects' groups.
"""

from collections import Counter
from collections.abc import Hashable, Iterable

import numpy as np

from relspace_cli.panels.panel import Panel, means_by, numbered, rows_by
from relspace_cli.panels.ranks import midranks

SUBCLASS = 12  # so many units with different covariates are split in two
MAX_MOVES = 30  # to put one subject's visits in order


class Shuffler:
    def __init__(self, panel: Panel) -> None:
        self.panel = panel
        self.starts, changes = panel.first_rows, panel.changes_group
        self.visits = _visit_order(panel) if changes.any() else None
        propensity = _propensity(panel)
        self.subjects = _Exchange(panel.subjects, panel.strata, changes, propensity)
        self.clusters = None
        if panel.cluster_count < panel.subject_count:
            self.cluster_of = panel.clusters[self.starts]
            self.sites = _strata_met(panel.subjects, panel.strata)
            propensity = means_by(panel.subjects, propensity)
            self.subclasses = _subclasses(self.cluster_of, propensity)
            mixed = np.array([np.ptp(panel.groups[rows]) > 0 for rows in rows_by(panel.clusters)])
            self.clusters = _Exchange(self.cluster_of, self.sites, mixed, propensity)

    def __call__(self, random: np.random.Generator) -> np.ndarray:
        """Each row's group."""
        panel = self.panel
        if self.clusters:
            members = shuffle_within(random, self.subclasses, self.sites, self.cluster_of)
            place = _counterparts(self.cluster_of[members], self.clusters.donors(random), 0.5)
            donors = np.empty_like(members)
            donors[members] = members[place]
        else:
            donors = self.subjects.donors(random)
        if self.visits is None:  # nobody changes group
            return panel.groups[self.starts[donors]][panel.subjects]
        # A subject's visits are in a row, but which end came first is not known.
        direction = random.choice([-1, 1], len(donors))[panel.subjects]
        keys = direction * panel.rows, panel.strata[self.visits], panel.subjects
        turned = self.visits[np.lexsort(keys)]
        offsets = random.random(len(donors))[panel.subjects]
        groups = np.empty_like(panel.groups)
        groups[turned] = panel.groups[self.visits[_counterparts(panel.subjects, donors, offsets)]]
        return groups


class _Exchange:
    """Which units, subjects or clusters, may take each other's groups.

    Units must come from the same strata, and be alike in their covariates. A `mixed` unit, whose
    members are not all in one group, can only give to a unit with as many members in each stratum.
    """

    def __init__(
        self, units: np.ndarray, strata: np.ndarray, mixed: np.ndarray, propensity: np.ndarray
    ) -> None:
        self.mixed = mixed
        self.alike = _subclasses(_strata_met(units, strata), means_by(units, propensity))
        counts = (frozenset(Counter(strata[rows].tolist()).items()) for rows in rows_by(units))
        self.same_shape = numbered(self.alike, _in_order_met(counts))

    def donors(self, random: np.random.Generator) -> np.ndarray:
        """The unit whose groups each one takes, with every allowed arrangement equally likely."""
        donors = np.arange(len(self.mixed))
        if self.mixed.any():
            donors = _permutation(random, self.same_shape)
        plain = np.flatnonzero(~self.mixed[donors])
        donors[plain] = donors[plain[_permutation(random, self.alike[plain])]]
        return donors


def _counterparts(units: np.ndarray, donors: np.ndarray, offsets: np.ndarray | float) -> np.ndarray:
    """For each member of the sorted `units`, the member at the same place in its unit's donor.

    A donor of another size is stretched to fit.
    """
    sizes = np.bincount(units)
    starts = np.cumsum(sizes) - sizes
    place = (np.arange(len(units)) - starts[units] + offsets) / sizes[units]
    return starts[donors[units]] + (place * sizes[donors[units]]).astype(int)


def _visit_order(panel: Panel) -> np.ndarray:
    """The rows by subject and stratum, and then so that neighbours have similar readings.

    Visits close in time tend to share both their group and their readings. A shuffle that broke
    up such runs would make the real groups stand out. The order of the visits is not given, so the
    readings stand in for it. If visits are independent, any order that ignores the groups will do.
    """
    ranks = midranks(panel.readings)
    ranks /= (~np.isnan(ranks)).sum(axis=0) + 1
    place = np.zeros(len(ranks), int)
    for rows in rows_by(panel.subjects):
        if len(rows) > 2:
            own = ranks[np.ix_(rows, ~np.isnan(ranks[rows]).any(axis=0))]
            place[rows[_short_path(own - own.mean(axis=0))]] = np.arange(len(rows))
    return np.lexsort((place, panel.strata, panel.subjects))


def _short_path(points: np.ndarray) -> np.ndarray:
    """Centred points along their first principal component, then improved by 2-opt moves."""
    products = points @ points.T
    component = np.linalg.eigh(products)[1][:, -1].round(9)
    order = np.argsort(component * np.sign(component[np.abs(component).argmax()]), kind="stable")
    squares = products.diagonal()
    # A last point, at no distance from any other, stands for both ends of the path.
    distances = np.pad(squares[:, None] + squares - 2 * products, (0, 1))
    path = np.pad(order, 1, constant_values=len(order))
    for _ in range(MAX_MOVES):
        starts, ends = path[:-1], path[1:]
        before = distances[starts, ends][:, None] + distances[starts, ends]
        after = distances[np.ix_(starts, starts)] + distances[np.ix_(ends, ends)]
        gains = np.triu(before - after, 1).round(9)
        if gains.max() <= 0:
            break
        first, last = np.unravel_index(gains.argmax(), gains.shape)
        path[first + 1 : last + 1] = path[last:first:-1]
    return path[1:-1]


def _propensity(panel: Panel) -> np.ndarray:
    """[row, group]: how far the covariates point to each group, by least squares within strata."""
    terms = panel.covariates - means_by(panel.strata, panel.covariates)[panel.strata]
    if not terms.size:
        return np.zeros_like(panel.members)
    return (panel.covariates @ np.linalg.lstsq(terms, panel.members)[0]).round(9)


def _subclasses(strata: np.ndarray, propensity: np.ndarray) -> np.ndarray:
    """Strata halved again and again at the median propensity (Rosenbaum and Rubin 1984)."""
    subclasses, waiting, count = np.empty_like(strata), rows_by(strata)[::-1], 0
    while waiting:
        units = waiting.pop()
        scores = propensity[units, propensity[units].var(axis=0).round(12).argmax()]
        values, ties = np.unique(scores, return_counts=True)
        if len(units) >= SUBCLASS and len(values) > 1:
            cut = values[np.abs(np.cumsum(ties)[:-1] - len(units) / 2).argmin()]
            waiting += [units[scores <= cut], units[scores > cut]]
        else:
            subclasses[units] = count
            count += 1
    return subclasses


def _strata_met(units: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """A number for each unit, shared by those that have members in the same strata."""
    return _in_order_met(frozenset(strata[rows].tolist()) for rows in rows_by(units))


def _in_order_met(labels: Iterable[Hashable]) -> np.ndarray:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(label, len(numbers)) for label in labels])


def _permutation(random: np.random.Generator, strata: np.ndarray) -> np.ndarray:
    """A random permutation that maps each stratum to itself."""
    permutation = np.empty_like(strata)
    permutation[np.argsort(strata, kind="stable")] = shuffle_within(random, strata)
    return permutation


def shuffle_within(random: np.random.Generator, *keys: np.ndarray) -> np.ndarray:
    """An order that sorts by the keys, the last first, and is random among equals."""
    mixed = np.argsort(random.random(len(keys[0])))  # much faster than as a key of `lexsort`
    return mixed[np.lexsort([key[mixed] for key in keys])]
