"""The paper's classifier with an SVM, naive Bayes or C4.5 inside, in place of k-NN."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from relspace_cli.config.panel import RelationalConfig
from relspace_cli.panels.classifiers import c45
from relspace_cli.panels.classifiers.kernels.perturbation import NEW
from relspace_cli.panels.classifiers.kernels.svm import svm_votes
from relspace_cli.panels.encoding.codes import Code, Tally, encode
from relspace_cli.runtime.seeds import generator


@dataclass(frozen=True, eq=False)
class Points:
    """A relational space's distinct points, group by group."""

    places: np.ndarray  # [point, axis]
    labels: np.ndarray
    copies: np.ndarray
    extent: np.ndarray  # [axis]: how many values each code can take
    group_count: int


def assign(
    tally: Tally,
    codes: Sequence[Code],
    home: int,
    patterns: np.ndarray,
    settings: RelationalConfig,
    seed: int,
) -> np.ndarray:
    """The group that each pattern joins, once taken out of `home`, which may be `NEW`."""
    known = encode(tally.patterns, codes)
    extent = np.array([1 << len(code) for code in codes])
    curves = [np.sort(np.repeat(known, row, axis=0), axis=0) for row in tally.counts]

    def coherence(curves: list[np.ndarray], group: int) -> Fraction:
        points = _distinct(curves, extent)
        own = np.flatnonzero(points.labels == group)
        votes = _VOTERS[settings.classifier](points, own, settings, seed)
        winners = votes == votes.max(axis=1, keepdims=True)
        credit = np.bincount(winners.sum(axis=1), points.copies[own] * winners[:, group])
        earned = sum(Fraction(int(count), tied) for tied, count in enumerate(credit) if count)
        return Fraction(earned, len(curves[group]))

    settled = {
        group: coherence(curves, group)
        for group, curve in enumerate(curves)
        if len(curve) and home in (NEW, group)
    }

    def choose(subject: np.ndarray) -> int:
        rest = curves.copy()
        if home != NEW:
            axes = zip(curves[home].T, subject, strict=True)
            rest[home] = np.column_stack([np.delete(a, np.searchsorted(a, v)) for a, v in axes])

        def merit(group: int) -> tuple[Fraction, int]:
            joined = rest.copy()
            joined[group] = np.sort(np.vstack([rest[group], subject]), axis=0)
            before = settled[group] if home == NEW else coherence(rest, group)
            after = settled[group] if home == group else coherence(joined, group)
            return after - before, len(rest[group])

        return max((group for group, curve in enumerate(rest) if len(curve)), key=merit)

    return np.array([choose(subject) for subject in encode(patterns, codes)])


def _distinct(curves: list[np.ndarray], extent: np.ndarray) -> Points:
    places = np.vstack(curves)
    labels = np.repeat(np.arange(len(curves)), [len(curve) for curve in curves])
    changes = (places[1:] != places[:-1]).any(axis=1) | (labels[1:] != labels[:-1])
    edges = np.flatnonzero(np.concatenate([[True], changes, [True]]))
    return Points(places[edges[:-1]], labels[edges[:-1]], np.diff(edges), extent, len(curves))


def _svm(points: Points, own: np.ndarray, settings: RelationalConfig, _seed: int) -> np.ndarray:
    svm, scaled = settings.svm, points.places / (points.extent - 1)
    gram = scaled @ scaled.T
    if svm.kernel == "polynomial":
        gram = (gram + 1) ** svm.degree
    elif svm.kernel == "rbf":
        gram = np.exp(svm.gamma * (2 * gram - gram.diagonal() - gram.diagonal()[:, None]))
    votes = np.zeros((len(own), points.group_count), np.int64)
    svm_votes(gram, points.labels, points.copies, svm.cost, own, votes)
    return votes


def _bayes(points: Points, own: np.ndarray, settings: RelationalConfig, _seed: int) -> np.ndarray:
    """Equal bins over each code's range, with one added to every count."""
    bins, groups = settings.naive_bayes.bins, points.group_count
    itself = points.labels[own, None] == np.arange(groups)
    sizes = np.bincount(points.labels, points.copies, groups) - itself
    numerator = sizes
    for cell in (points.places * bins // points.extent).T:
        counts = np.bincount(cell * groups + points.labels, points.copies, bins * groups)
        numerator = numerator * (counts.reshape(bins, groups)[cell[own]] - itself + 1)
    return numerator / (sizes + bins) ** len(points.extent)  # one division, so ties stay ties


def _tree(points: Points, own: np.ndarray, settings: RelationalConfig, seed: int) -> np.ndarray:
    rows = np.repeat(np.arange(len(points.labels)), points.copies)
    votes = np.zeros((len(own), points.group_count), np.int64)
    random = generator(seed, "windows")
    for case, point in enumerate(own):
        rest = np.delete(rows, np.searchsorted(rows, point))
        if len(rest):
            learner = c45.C45(points.places[rest], points.labels[rest], points.group_count)
            tree = learner.fit(settings.c45.confidence, settings.c45.trials, random)
            votes[case, c45.predict(tree, points.places[[point]])] = 1
    return votes


# Each gives [point of `own`, group] scores, from a fit without one copy of that point.
_VOTERS = {"svm": _svm, "naive-bayes": _bayes, "c45": _tree}
