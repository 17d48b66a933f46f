import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import norm, rankdata, zscore

from relspace_cli.panels.classifiers import all_pairs
from relspace_cli.panels.classifiers.all_pairs import AllPairs, Pairs
from relspace_cli.panels.classifiers.features import ReadingScores
from relspace_cli.panels.classifiers.ridge import RIDGES
from tests.relational.panels import training


def sample(rows, antigens, seed=0):
    random = np.random.default_rng(seed)
    groups = random.choice(3, rows, p=[0.5, 0.3, 0.2])
    readings = random.normal(size=(rows, antigens)) + 1.2 * (np.arange(antigens) == groups[:, None])
    return ReadingScores.learn(readings).apply(readings), groups


def ridge_scores(kernel, new_kernel, targets, ridges):
    """Kernel ridge regression with a free intercept, from its bordered equations."""
    ones = np.ones((len(kernel), 1))
    system = np.block([[kernel + np.diag(ridges * ones[:, 0]), ones], [ones.T, 0]])
    solved = np.linalg.solve(system, np.vstack([targets, np.zeros(targets.shape[1])]))
    return new_kernel @ solved[:-1] + solved[-1]


def naive_scores(features, groups, units, new):
    """Every subject is really left out, and every kernel built in full."""
    members, sizes, antigens = np.eye(3)[groups], np.bincount(groups), features.shape[1]
    weights = 1 / (3 * sizes[groups])
    targets = (members / members.mean(axis=0) - 1) / 3

    def gaussian(a, relevance=None):
        relevance = np.full(antigens, 1 / antigens) if relevance is None else relevance
        return np.exp(-cdist(a, features, "sqeuclidean", w=relevance) / 2)

    total = 0
    for kernel_of, centring in ((lambda a: a @ features.T / antigens, 1), (gaussian, 0.5)):
        kernel, left_out = kernel_of(features), np.zeros((len(RIDGES), *targets.shape))
        for unit in np.unique(units):
            out = units == unit
            for i, ridge in enumerate(RIDGES):
                parts = kernel[~out][:, ~out], kernel[out][:, ~out], targets[~out]
                left_out[i, out] = ridge_scores(*parts, ridge)
        best = ((left_out - targets) ** 2).sum(axis=(1, 2)).argmin()
        scores = ridge_scores(kernel, kernel_of(new), targets, RIDGES[best])
        total += (scores - centring * weights @ left_out[best]) / 4
    relevance = all_pairs._relevance(features, members[:, None])[0]
    kernels = gaussian(features, relevance), gaussian(new, relevance)
    ridges = RIDGES[best] / (weights * len(groups))
    return total + ridge_scores(*kernels, members - 1 / 3, ridges) / 2


@pytest.mark.parametrize("antigens", [5, 60])
def test_scores_are_those_of_three_plain_kernel_ridge_fits(antigens):
    features, groups = sample(55, antigens)
    units = np.random.default_rng(1).integers(25, size=40)
    model = AllPairs.fit(training(features[:40], groups[:40], units))
    expected = naive_scores(features[:40], groups[:40], units, features[40:])
    assert model.scores(features[40:]) == pytest.approx(3 * expected, abs=1e-5)


@pytest.mark.parametrize("rows", [60, all_pairs.MAX_EXACT + 50])
def test_shared_factors_give_each_labelling_the_scores_of_its_own_fit(rows):
    features, groups = sample(rows + 20, 8)
    known, new, units = features[:rows], features[rows:], np.arange(rows) // 2
    labellings = [
        groups[:rows],
        groups[:rows][::-1],
        np.where(groups[:rows] == 1, 2, groups[:rows]),
    ]
    pairs = Pairs(features.astype(np.float32), units)
    shared = pairs.scores_for_each(np.eye(3)[np.transpose(labellings)])
    for i, labels in enumerate(labellings[:2]):
        own = AllPairs.fit(training(known, labels, units)).scores(new)
        assert shared[:, i] == pytest.approx(own, abs=6e-3)
    assert set(shared[:, 2].argmax(axis=1)) == {0, 2}


def test_landmarks_give_nearly_the_exact_answers(monkeypatch):
    features, groups = sample(800, 10)
    known = training(features[:500], groups[:500])
    exact = AllPairs.fit(known).predict(features[500:])
    monkeypatch.setattr(all_pairs, "MAX_EXACT", 300)
    assert np.mean(AllPairs.fit(known).predict(features[500:]) == exact) > 0.96


def test_a_small_group_is_found_as_often_as_a_large_one():
    random = np.random.default_rng(0)
    groups = (random.random(3000) < 0.1).astype(int)
    readings = random.normal(size=(3000, 6)) + 0.8 * groups[:, None]
    features = ReadingScores.learn(readings[:1000]).apply(readings)
    right = AllPairs.fit(training(features[:1000], groups[:1000])).predict(features) == groups
    found = [right[1000:][groups[1000:] == group].mean() for group in (0, 1)]
    assert min(found) > 0.75  # the best possible is 0.84 for both


def test_a_readings_score_averages_its_normal_score_and_its_standardised_log():
    readings = np.random.default_rng(0).poisson(4, (50, 3)) + 1.0
    readings[::7, 0], readings[:, 2] = np.nan, 0.3
    scores = ReadingScores.learn(readings).apply(readings)
    for column in (0, 1):
        measured = ~np.isnan(readings[:, column])
        values = readings[measured, column]
        normal = norm.ppf(rankdata(values) / (len(values) + 1))
        expected = zscore(zscore(normal) + zscore(np.log(values)))
        assert scores[measured, column] == pytest.approx(expected, abs=1e-4)
    assert not scores[::7, 0].any() and not scores[:, 2].any()


def test_a_new_reading_takes_the_mean_score_of_the_knots_beside_it():
    table = ReadingScores(np.array([[1.0, 2, 2, 5]] * 2), np.array([[-1.0, 0, 0, 3], [1, 2, 2, 4]]))
    readings = np.tile([0, 1, 1.5, 2, 4, 5, 9, np.nan], 20)
    expected = [[-1, -1, -0.5, 0, 1.5, 3, 3, 0] * 20, [1, 1, 1.5, 2, 3, 4, 4, 0] * 20]
    assert table.apply(np.column_stack([readings, readings])).T.tolist() == expected


@pytest.mark.parametrize("rows", [40, 2000])
def test_scores_are_alike_for_readings_and_their_logs_and_bound_an_outlier(rows):
    logs = np.random.default_rng(0).normal(size=(rows + 100, 4))
    logs[-1] = 50
    plain, raw = (ReadingScores.learn(x[:rows]).apply(x) for x in (logs, np.exp(logs)))
    assert plain == pytest.approx(raw, abs=2e-4)
    assert (plain[-1] == plain[:rows].max(axis=0)).all()
    assert np.corrcoef(plain[:rows, 0], logs[:rows, 0])[0, 1] > 0.99
