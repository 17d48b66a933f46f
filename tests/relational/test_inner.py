import math
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from sklearn.svm import SVC

from relspace_cli.config.panel import RelationalConfig
from relspace_cli.panels.classifiers import c45, inner
from relspace_cli.panels.classifiers.sorted_pairs import SortedPairs
from relspace_cli.panels.encoding.codes import Tally
from relspace_cli.runtime.tasks import Runner
from tests.relational import naive, naive_tree

CODES = ((0, 1, 2, 3), (2, 3, 1, 0))


def bayes_credit(point, group, others):
    def posterior(label):
        members = [other for other, known in others if known == label]
        alike = (
            sum(other[axis] * 5 // 16 == value * 5 // 16 for other in members)
            for axis, value in enumerate(point)
        )
        return len(members) * math.prod(Fraction(n + 1, len(members) + 5) for n in alike)

    return naive.shared_credit({label: posterior(label) for label in range(3)}, group)


def tree_credit(point, group, others):
    return naive_tree.apply(naive_tree.fit(others, 3, 0.25), point) == group


@pytest.mark.parametrize(
    ("classifier", "credit", "seed"),
    [*(("naive-bayes", bayes_credit, seed) for seed in range(4)), ("c45", tree_credit, 0)],
)
def test_agrees_with_the_naive_classifier(classifier, credit, seed):
    random = np.random.default_rng(seed)
    groups = np.repeat([0, 1, 2], [5, 7, 6])
    calls = random.random((18, 4)) < 0.25 + 0.2 * groups[:, None]
    new = random.random((6, 4)) < 0.5
    settings = RelationalConfig(classifier=classifier, naive_bayes={"bins": 5})
    tally = Tally.of(calls, groups, 3)
    model = SortedPairs(tally.patterns, tally.counts, CODES, settings, seed=0)
    expected = [naive.classify(calls, groups, CODES, row, credit) for row in new]
    assert model.predict(new).tolist() == expected
    assert model.left_out(Runner()).trace() == naive.leave_one_out(calls, groups, CODES, credit)


@pytest.mark.parametrize(
    ("kernel", "options"),
    [
        ("linear", {"kernel": "linear"}),
        ("polynomial", {"kernel": "poly", "gamma": 1, "coef0": 1}),
        ("rbf", {"kernel": "rbf", "gamma": 10}),
    ],
)
def test_warm_started_svm_votes_as_libsvm_does_when_fitted_afresh(kernel, options):
    random = np.random.default_rng(3)
    labels = np.repeat([0, 1, 2], 15)
    places = random.integers(0, 80, (45, 2)) + 20 * labels[:, None]
    copies = random.integers(1, 4, 45)
    points = inner.Points(places, labels, copies, np.array([128, 128]), 3)
    votes = inner._svm(points, np.arange(45), RelationalConfig(svm={"kernel": kernel}), 0)
    compared = 0
    for point in range(45):
        rows = np.repeat(np.arange(45), copies - (np.arange(45) == point))
        machine = SVC(C=10, tol=1e-6, decision_function_shape="ovo", **options)
        margins = machine.fit(places[rows] / 127, labels[rows]).decision_function(
            places[[point]] / 127
        )[0]
        if np.abs(margins).min() > 0.02:  # closer calls lie within the solvers' tolerance
            winners = np.where(margins > 0, [0, 0, 1], [1, 2, 2])
            assert votes[point].tolist() == np.bincount(winners, minlength=3).tolist()
            compared += 1
    assert compared >= 40


def noisy_rule(seed, rows=120):
    random = np.random.default_rng(seed)
    attributes = random.integers(0, [2, 2, 2, 6, 40], (rows, 5))
    labels = (attributes[:, 0] + (attributes[:, 4] > 25) + attributes[:, 1] * attributes[:, 2]) % 3
    return attributes, np.where(random.random(rows) < 0.3, random.integers(3, size=rows), labels)


@pytest.mark.parametrize("seed", range(12))
def test_c45_agrees_with_a_recursive_one(seed):
    attributes, labels = noisy_rule(seed)
    new, factor = noisy_rule(seed + 100, 300)[0], (0.1, 0.25, 0.6, 1.0)[seed % 4]
    expected = naive_tree.fit(
        list(zip(attributes.tolist(), labels.tolist(), strict=True)), 3, factor
    )
    tree = c45.C45(attributes, labels, 3).fit(factor, 0, np.random.default_rng(0))
    assert c45.predict(tree, new).tolist() == [naive_tree.apply(expected, row) for row in new]


@pytest.mark.parametrize("seed", range(6))
def test_c45_agrees_with_a_recursive_one_when_every_attribute_is_a_call(seed):
    random = np.random.default_rng(seed)
    calls = random.random((450, 37)) < np.r_[0.5, 0.5, 0, 1, random.random(33)]
    known, new = calls[:150], calls[150:]
    labels = np.where(random.random(150) < 0.3, 3, known[:, :2].sum(axis=1) // (1 + seed % 2))
    cases = list(zip(known.astype(int).tolist(), labels.tolist(), strict=True))
    expected = naive_tree.fit(cases, 4, 0.6)
    tree = c45.C45(known, labels, 4).fit(0.6, 0, random)
    assert c45.predict(tree, new).tolist() == [naive_tree.apply(expected, row) for row in new]


def test_pessimistic_errors_are_those_of_quinlans_voting_example():
    rates = [naive_tree.upper_limit(n, e, 0.25) / n for n, e in [(6, 0), (9, 0), (1, 0), (16, 1)]]
    assert rates == pytest.approx([0.206, 0.143, 0.750, 0.157], abs=0.001)


def test_windowing_grows_different_trees_that_fit_rows_outside_the_first_window():
    attributes = np.random.default_rng(0).integers(0, 2, (400, 6))
    labels = (attributes[:, :4].sum(axis=1) >= 3).astype(np.int64)
    learner, random = c45.C45(attributes, labels, 2), np.random.default_rng(1)
    grown = [learner.windowed(random) for _ in range(5)]
    assert len(Counter(tree.tobytes() for tree in grown)) > 1
    for tree in (*grown, learner.fit(0.25, 3, random)):
        assert (c45.predict(tree, attributes) == labels).all()
