import numpy as np
import pytest
import statsmodels.api as sm
from sklearn.metrics import balanced_accuracy_score, roc_auc_score, roc_curve
from statsmodels.stats.proportion import proportion_confint

from relspace_cli.panels.classification.groups import roc_records, sensitivity_at
from relspace_cli.panels.classification.performance import auc, balanced_accuracy, mean_auc
from relspace_cli.panels.classifiers.calibration import softmax
from relspace_cli.stats.performance import Units, group_auc, share_of


def scored(rows, count, seed=0):
    random = np.random.default_rng(seed)
    groups = random.integers(count, size=rows)
    return groups, softmax(random.normal(size=(rows, count)).round() + np.eye(count)[groups])


def test_the_figures_agree_with_scikit_learn():
    groups, probabilities = scored(200, 3)
    units, predicted = Units(np.arange(200)), probabilities.argmax(axis=1)
    expected = roc_auc_score(groups, probabilities, multi_class="ovr")
    assert auc(groups, probabilities, units).value == pytest.approx(expected)
    assert mean_auc(groups, probabilities) == pytest.approx(expected)
    balanced = balanced_accuracy(groups, predicted, units).value
    assert balanced == pytest.approx(balanced_accuracy_score(groups, predicted))


def test_the_variance_of_the_auc_is_delongs():
    groups, probabilities = scored(80, 2)
    cases, others = probabilities[groups == 1, 1], probabilities[groups == 0, 1]
    wins = (np.sign(cases[:, None] - others) + 1) / 2
    delong = wins.mean(1).var(ddof=1) / len(cases) + wins.mean(0).var(ddof=1) / len(others)
    influence = group_auc(groups == 1, probabilities[:, 1], Units(np.arange(80))).influence
    assert influence @ influence == pytest.approx(delong)


def test_a_share_has_wilsons_interval_and_a_cluster_robust_variance():
    random, everyone = np.random.default_rng(0), np.ones(600, bool)
    hits = random.random(600) < 0.8
    expected = proportion_confint(hits.sum(), 600, method="wilson")
    assert share_of(hits, everyone, Units(np.arange(600))).interval == pytest.approx(
        expected, abs=1e-3
    )
    clusters = random.integers(30, size=600)
    robust = sm.OLS(hits * 1.0, np.ones(600)).fit(cov_type="cluster", cov_kwds={"groups": clusters})
    assert np.linalg.norm(share_of(hits, everyone, Units(clusters)).influence) == pytest.approx(
        robust.bse[0]
    )


def test_a_perfect_score_in_few_pairs_has_an_interval_and_no_clear_lead():
    groups, units = np.arange(24) % 2, Units(np.arange(24) // 2)
    perfect = balanced_accuracy(groups, groups, units)
    assert 0.6 < perfect.interval[0] < 0.9 and perfect.interval[1] == 1
    low, high = perfect.lead_over(perfect)
    assert low < 0 < high


def test_the_roc_curve_and_the_sensitivity_at_a_specificity_agree_with_scikit_learn():
    groups, probabilities = scored(300, 2)
    probabilities[:, 1] += np.random.default_rng(1).normal(size=300) / 50
    false, true, _ = roc_curve(groups, probabilities[:, 1], drop_intermediate=False)
    points = set(zip((1 - false).round(9), true.round(9), strict=True))
    ours = [x for x in roc_records("ab", groups, probabilities) if x["group"] == "b"]
    assert {(round(x["specificity"], 9), round(x["sensitivity"], 9)) for x in ours} <= points
    found = sensitivity_at(0.9, groups == 1, probabilities[:, 1], Units(np.arange(300)))
    assert found["sensitivity_at_specificity"] == true[false <= 0.1].max()


def test_the_interval_of_a_sensitivity_at_a_specificity_allows_for_the_threshold():
    random, inside, covered = np.random.default_rng(0), np.arange(200) < 150, 0
    for _ in range(300):  # with few controls, the threshold is most of the uncertainty
        scores = random.normal(size=200) + 1.2816 * inside  # half lie above the controls' top tenth
        found = sensitivity_at(0.9, inside, scores, Units(np.arange(200)))
        low, high = found["sensitivity_at_specificity_ci"]
        covered += low <= 0.5 <= high
    assert 0.92 < covered / 300 < 0.995
