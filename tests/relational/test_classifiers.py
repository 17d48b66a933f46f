"""What every classifier promises, and each baseline against an independent implementation."""

import json

import numpy as np
import pytest
from sklearn.covariance import LedoitWolf
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import ElasticNet as TheirElasticNet
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from relspace_cli.config.classifiers import CLASSIFIERS
from relspace_cli.config.panel import RelationalConfig
from relspace_cli.panels.classifiers.baselines import linear, svm, trees
from relspace_cli.panels.classifiers.calibration import Calibration, softmax
from relspace_cli.panels.classifiers.classifier import classifier_named
from relspace_cli.panels.pipeline import Learning
from relspace_cli.panels.resampling import PanelDesign
from relspace_cli.runtime.tasks import Runner
from tests.relational.panels import recipe_for, synthetic, training


def sample(count, antigens=6, rows=90):
    random = np.random.default_rng(count)
    groups = random.choice(count, rows, p=np.arange(2, count + 2) / sum(range(2, count + 2)))
    features = random.normal(size=(rows, antigens)) + 1.5 * (np.arange(antigens) == groups[:, None])
    return training(features, groups), random.normal(size=(30, antigens))


@pytest.mark.parametrize("method", CLASSIFIERS)
def test_a_classifier_is_saved_whole_and_never_answers_with_an_unseen_group(method):
    panel = synthetic(subjects=60, raw=True)
    recipe = recipe_for(panel, max_antigens=3)

    def learning(rows):
        return Learning(PanelDesign(panel), rows, panel.groups, recipe, Runner())

    model = learning(panel.rows).fit(method)
    assert np.mean(model.predict(panel, panel.rows) == panel.groups) > 0.36
    features = model.inputs.of(panel, panel.rows)
    saved = json.loads(json.dumps(model.classifier.save(), allow_nan=False))
    loaded = classifier_named(method).load(saved)
    assert loaded.scores(features) == pytest.approx(model.classifier.scores(features), abs=1e-12)
    for seen in ([0, 2], [1]):
        model = learning(np.flatnonzero(np.isin(panel.groups, seen))).fit(method)
        assert set(model.predict(panel, panel.rows)) <= set(seen)


@pytest.mark.parametrize(("count", "antigens"), [(2, 6), (3, 6), (2, 200), (4, 200)])
def test_logistic_regression_and_the_elastic_net_agree_with_scikit_learn(count, antigens):
    known, new = sample(count, antigens)
    costs, penalties = linear.LOGISTIC_COSTS, linear.NET_PENALTIES
    for cost, ours in zip(costs, linear.Logistic._fit_each(known, costs), strict=True):
        theirs = LogisticRegression(C=cost / antigens, class_weight="balanced", tol=1e-8)
        expected = theirs.fit(known.features, known.groups).predict_proba(new)
        assert softmax(ours.scores(new)) == pytest.approx(expected, abs=0.005)
    for alpha, ours in zip(penalties, linear.ElasticNet._fit_each(known, penalties), strict=True):
        theirs = TheirElasticNet(alpha, tol=1e-6, max_iter=10_000)
        expected = theirs.fit(known.features, known.members, known.weights).predict(new)
        near = 0.01 if antigens < len(known.groups) else 0.02  # such a fit is nearly singular
        assert (ours.scores(new) + 1) / count == pytest.approx(expected, abs=near)


def test_pls_agrees_with_scikit_learn_on_equal_groups():
    features, groups = np.random.default_rng(0).normal(size=(60, 9)), np.arange(60) % 3
    known = training(features + groups[:, None] * [[1, 0, 0] * 3], groups)
    for count, ours in zip((1, 4), linear.PlsDa._fit_each(known, (1, 4)), strict=True):
        theirs = PLSRegression(count, scale=False, tol=1e-14).fit(known.features, known.members)
        assert (ours.scores(features) + 1) / 3 == pytest.approx(theirs.predict(features), abs=1e-5)


@pytest.mark.parametrize("antigens", [6, 120])
def test_shrinkage_lda_uses_ledoit_and_wolfs_covariance(antigens):
    known, new = sample(3, antigens)
    means = np.array([known.features[known.groups == group].mean(axis=0) for group in range(3)])
    spread = LedoitWolf(assume_centered=True).fit(known.features - means[known.groups])
    expected = softmax(np.column_stack([-spread.mahalanobis(new - mean) / 2 for mean in means]))
    assert softmax(linear.ShrinkageLda.fit(known).scores(new)) == pytest.approx(expected)


@pytest.mark.parametrize("count", [2, 4])
def test_a_saved_svm_has_libsvms_margins(count):
    known, new = sample(count)
    ours, _ = svm.Svm._fit_each(known, [(2.0, 2.0), (2.0, 0.5)])
    theirs = SVC(C=2, gamma=ours.gamma, class_weight="balanced", decision_function_shape="ovo")
    margins = theirs.fit(known.features, known.groups).decision_function(new)
    first = -margins if count == 2 else margins[:, : count - 1].min(axis=1)
    assert ours.scores(new)[:, 0] == pytest.approx(first, abs=0.01)
    clear = ours.scores(new).max(axis=1) > 0.01
    assert (ours.predict(new) == theirs.predict(new))[clear].all()


@pytest.mark.parametrize("count", [2, 3])
def test_a_tree_that_tries_every_feature_is_scikit_learns(count):
    known, _ = sample(count, antigens=2, rows=300)
    levels = np.rint(30 * known.features + 120).clip(0, 255).astype(np.uint8)
    drawn = np.random.default_rng(0).integers(300, size=3000)  # so many that gains hardly tie
    nodes, counts = trees.Forest._grow(levels.T.copy(), known, drawn, tried=2)
    copies = np.bincount(drawn, minlength=300)
    theirs = DecisionTreeClassifier(min_samples_leaf=3, random_state=0)
    theirs = theirs.fit(levels, known.groups, copies).tree_
    expected = np.rint(theirs.value[:, 0] * theirs.weighted_n_node_samples[:, None])
    assert sorted(counts.tolist()) == sorted(expected.tolist())
    assert nodes[0, :2].tolist() == [theirs.feature[0], 2 * theirs.threshold[0]]


def test_a_forest_answers_as_scikit_learns_does():
    known, new = sample(3)
    theirs = RandomForestClassifier(min_samples_leaf=3, class_weight="balanced", random_state=0)
    expected = theirs.fit(known.features, known.groups).predict_proba(new)
    assert np.abs(np.exp(trees.Forest.fit(known).scores(new)) - expected).mean() < 0.07


def test_calibration_finds_the_true_odds_whatever_the_scale_of_the_scores():
    random = np.random.default_rng(0)
    groups = (random.random(20_000) < 0.2).astype(int)
    x = random.normal(size=len(groups)) + 1.5 * (groups - 0.5)  # its log likelihood ratio is 1.5 x
    scores = 0.1 * np.column_stack([-x, x])
    calibration = Calibration.learn(scores, groups, np.array([0.8, 0.2]))
    true = 1 / (1 + 4 * np.exp(-1.5 * x))
    assert calibration.probabilities(scores)[:, 1] == pytest.approx(true, abs=0.02)


def test_a_few_right_answers_give_no_certainty():
    groups = np.arange(8) % 2
    calibration = Calibration.learn(np.eye(2)[groups], groups, np.array([0.5, 0.5]))
    # Between the scores taken as log odds, and Laplace's rule of succession.
    assert 1 / (1 + np.exp(-1)) < calibration.probabilities(np.eye(2))[0, 0] < 5 / 6


@pytest.mark.parametrize(
    ("given", "method"),
    [
        ({}, "all-pairs"),
        ({"folds": 3, "codes": {}, "method": "auto"}, "all-pairs"),
        ({"neighbours": 3}, "sorted-pairs"),
        ({"codes": {"alpha": ["a"]}, "method": "auto"}, "sorted-pairs"),
        ({"neighbours": 5, "method": "all-pairs"}, "all-pairs"),
    ],
)
def test_auto_is_all_pairs_unless_a_key_of_the_papers_method_is_set(given, method):
    assert RelationalConfig(**given).method == method
