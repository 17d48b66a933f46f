import itertools

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from sklearn.metrics import roc_auc_score

from benchmarks.panel_designs import SCENARIOS, make_panel
from relspace_cli.panels.panel import Panel
from relspace_cli.panels.ranks import midranks
from relspace_cli.panels.resampling import PanelDesign
from relspace_cli.panels.selection.adjustment import Adjustment
from relspace_cli.panels.selection.effects import GroupContrast, antigen_effects
from relspace_cli.panels.selection.optimism import clearest_share
from relspace_cli.panels.selection.rank_test import rank_test
from relspace_cli.panels.selection.scales import natural_logs
from relspace_cli.panels.selection.separation import Separation, separations
from relspace_cli.runtime.tasks import Runner
from tests.relational.panels import synthetic


@pytest.fixture
def random():
    return np.random.default_rng(0)


def design_of(readings, groups, *roles, **more):
    readings = readings.reshape(len(groups), -1)
    names = tuple(f"ag{i}" for i in range(readings.shape[1]))
    group_names = tuple("ABC"[: groups.max() + 1])
    return PanelDesign(Panel.arrange(names, group_names, readings, groups, *roles, **more))


def effects_of(design):
    return antigen_effects(design, natural_logs(design.panel.readings, "linear"), [0.05])[0]


@pytest.mark.parametrize("count", [2, 3])
def test_the_statistic_is_kruskal_and_wallis_with_ties(random, count):
    groups = random.integers(count, size=70)
    readings = random.poisson(2 + groups[:, None], (70, 4)).astype(float)
    expected = stats.kruskal(*(readings[groups == g] for g in range(count))).statistic
    assert rank_test(design_of(readings, groups), 0, 0, Runner()).statistics == pytest.approx(
        expected
    )


def test_missing_readings_do_not_count(random):
    groups = np.repeat([0, 1], 60)
    readings = random.normal(groups[:, None] / 2, size=(120, 3))
    readings[:45, 0] = np.nan
    test = rank_test(design_of(readings, groups), 0, 0, Runner())
    expected = stats.mannwhitneyu(readings[60:, 0], readings[45:60, 0], use_continuity=False)
    assert test.z[1, 0] == pytest.approx(stats.norm.isf(expected.pvalue / 2))


def test_p_values_approach_those_of_every_relabelling(random):
    groups = np.repeat([0, 1], 5)
    readings = random.normal(groups[:, None] * [3, 1, 0], size=(10, 3))
    ranks = stats.rankdata(readings, axis=0) - 5.5
    null = np.array([abs(ranks[list(x)].sum(axis=0)) for x in itertools.combinations(range(10), 5)])
    falling = np.argsort(-null[0])
    stepped = [np.mean(null[:, falling[i:]].max(axis=1) >= null[0, falling[i]]) for i in range(3)]
    test = rank_test(design_of(readings, groups), 4000, 0, Runner())
    exact = stats.mannwhitneyu(readings[:5], readings[5:], method="exact").pvalue
    assert test.p_values == pytest.approx(exact, abs=0.025)
    assert test.p_adjusted[falling] == pytest.approx(np.maximum.accumulate(stepped), abs=0.025)


@pytest.mark.parametrize("changing", [False, True])
def test_repeated_rows_count_as_in_a_mixed_model(random, changing):
    subjects = np.repeat(np.arange(150), random.integers(1, 7, 150))
    groups = random.integers(2, size=len(subjects)) if changing else subjects % 2
    readings = random.normal(size=150)[subjects] + random.normal(0.3 * groups)
    frame = pd.DataFrame({"rank": stats.rankdata(readings) / len(groups), "group": groups})
    expected = smf.mixedlm("rank ~ group", frame, groups=subjects).fit().tvalues["group"]
    z = rank_test(design_of(readings, groups, subjects), 0, 0, Runner()).z[1, 0]
    assert z == pytest.approx(expected, rel=0.1)


def test_a_covariate_or_a_cohort_explains_a_difference_away(random):
    age = random.integers(2, size=300)
    groups = (random.random(300) < 0.2 + 0.6 * age).astype(int)
    readings = random.lognormal(2 * age[:, None] + groups[:, None] * [0, 1])

    def found(**roles):
        test = rank_test(design_of(readings, groups, **roles), 99, 0, Runner())
        return (test.p_adjusted <= 0.05).tolist()

    assert found() == [True, True]
    assert found(cohorts=age) == found(covariates=age[:, None] * 1.0) == [False, True]


@pytest.mark.parametrize("design", [{}, {"samples": 6, "subjects": 60}, {"cohorts": 3}])
def test_noise_seldom_gives_an_antigen(design):
    panels = (synthetic(planted=False, seed=seed, **design) for seed in range(60))
    tests = (rank_test(PanelDesign(panel), 39, 0, Runner()) for panel in panels)
    assert sum(test.p_adjusted.min() <= 0.05 for test in tests) <= 8


def test_an_adjusted_fold_change_has_the_robust_error_of_statsmodels(random):
    frame = pd.DataFrame(
        {"site": random.integers(3, size=90), "age": random.normal(size=90)}
    ).assign(group=lambda x: (x.age + random.normal(size=90) > 0).astype(int))
    frame["reading"] = random.lognormal(frame.group + frame.age + frame.site, 1 + frame.group)
    frame.loc[:9, "reading"] = np.nan
    fit = smf.ols("np.log(reading) ~ group + age + C(site)", frame).fit(cov_type="HC2")
    columns = frame.reading.to_numpy(), frame.group.to_numpy(), None, frame.site.to_numpy()
    design = design_of(*columns, covariates=frame[["age"]].to_numpy())
    panel = design.panel
    rows = np.flatnonzero(~np.isnan(panel.readings[:, 0]))
    contrast = GroupContrast(Adjustment(panel, rows), panel.groups[rows] == 1, np.arange(80))
    assert contrast.variance(np.log(panel.readings[rows])) == pytest.approx(fit.bse["group"] ** 2)
    estimate, *ends = np.log(effects_of(design).fold_change[:, 1, 0])
    assert estimate == pytest.approx(fit.params["group"])
    assert ends == pytest.approx(fit.conf_int().loc["group"].tolist(), abs=0.04)


def test_matched_pairs_get_the_paired_t_interval_and_wilsons(random):
    pairs, groups = np.divmod(np.arange(80), 2)
    readings = random.lognormal(random.normal(size=40)[pairs] + groups / 2)
    effects = effects_of(design_of(readings, groups, matched=pairs))
    paired = stats.ttest_rel(np.log(readings[1::2]), np.log(readings[::2]))
    assert np.log(effects.fold_change[1:, 1, 0]) == pytest.approx(paired.confidence_interval())
    wins = stats.binomtest(int((readings[1::2] > readings[::2]).sum()), 40)
    expected = [wins.statistic, *wins.proportion_ci(method="wilson")]
    assert effects.auc[:, 1, 0] == pytest.approx(expected, abs=0.01)


def test_repeating_a_subjects_row_narrows_nothing(random):
    groups = np.arange(50) % 2
    readings = random.lognormal(groups)
    once = effects_of(design_of(readings, groups))
    thrice = effects_of(design_of(*(np.repeat(x, 3) for x in (readings, groups, np.arange(50)))))
    assert thrice.fold_change == pytest.approx(once.fold_change)
    assert thrice.auc == pytest.approx(once.auc)


def test_the_auc_and_its_width_are_delongs(random):
    groups = (random.random(600) < 0.3).astype(int)
    readings = random.poisson(5 + groups).astype(float)
    wins = np.sign(readings[groups == 1, None] - readings[groups == 0]) / 2 + 0.5
    variance = sum(wins.mean(axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1))
    auc, low, high = effects_of(design_of(readings, groups)).auc[:, 1, 0]
    assert auc == pytest.approx(roc_auc_score(groups, readings))
    assert high - low == pytest.approx(2 * 1.96 * variance**0.5, rel=0.01)


def test_the_auc_compares_rows_of_one_cohort(random):
    cohorts = np.repeat([0, 1], [40, 80])
    groups = (random.random(120) < 0.2 + 0.5 * cohorts).astype(int)
    readings = random.lognormal(3 * cohorts + groups / 2)
    parts = [(groups[cohorts == c], readings[cohorts == c]) for c in (0, 1)]
    weights = [len(own) * own.var() for own, _ in parts]
    expected = np.average([roc_auc_score(*part) for part in parts], weights=weights)
    assert effects_of(design_of(readings, groups, None, cohorts)).auc[0, 1, 0] == pytest.approx(
        expected
    )


def test_a_perfect_auc_keeps_an_interval_and_a_lone_subject_gets_none():
    readings = np.arange(1.0, 13)
    auc, low, high = effects_of(design_of(readings, np.repeat([0, 1], 6))).auc[:, 1, 0]
    assert (auc, high) == pytest.approx((1, 1)) and 0.6 < low < 0.8
    lone = effects_of(design_of(readings, np.repeat([0, 1], [11, 1])))
    assert np.isnan(lone.fold_change[:, 1, 0]).tolist() == [False, True, True]


def test_logs_get_a_fold_change_only_when_their_base_is_given(random):
    amounts = random.lognormal(7, size=(200, 5))
    assert natural_logs(amounts, "auto") == pytest.approx(np.log(amounts))
    assert np.isnan(natural_logs(np.log10(amounts), "auto")).all()
    assert natural_logs(np.log10(amounts), "log10") == pytest.approx(np.log(amounts))
    assert np.isnan(natural_logs((amounts > 1000) * 1.0, "linear")).all()


def test_a_column_that_determines_the_group_is_found(random):
    days = random.uniform(0, 400, 200)
    groups = (days < 90).astype(int)
    strong = random.normal(3 * groups)
    readings = np.column_stack([strong, days, np.where(groups, np.nan, strong)])
    readings[np.flatnonzero(groups == 0)[0], 1] = 5  # a slip of the pen
    assert separations(design_of(readings, groups, positive=1).panel) == [
        Separation("ag1", "B", "readings"),
        Separation("ag2", "B", "missing"),
    ]
    assert not separations(design_of(np.arange(8.0), np.repeat([0, 1], 4)).panel)


@pytest.mark.parametrize("name", ["uneven", "autocorrelated", "lost-plate", "villages", "age"])
def test_the_statistic_keeps_its_scale_in_awkward_designs(name):
    panels = (make_panel(SCENARIOS[name], seed, effect=False) for seed in range(100))
    statistics = [rank_test(PanelDesign(panel), 0, 0, Runner()).statistics for panel in panels]
    assert np.mean(statistics) == pytest.approx(1, abs=0.15)


def test_midranks_are_scipys(random):
    values = random.poisson(3, (40, 5)).astype(float)
    values[::6, 1] = np.nan
    expected = stats.rankdata(values, axis=0, nan_policy="omit")
    assert np.array_equal(midranks(values), expected, equal_nan=True)


@pytest.mark.parametrize(("groups", "shift"), [(2, 0), (2, 0.6), (3, 0.6)])
def test_the_best_of_many_equal_antigens_loses_most_of_its_luck(random, groups, shift):
    labels, errors = np.arange(90) % groups, []
    for seed in range(10):
        readings = np.exp(random.normal(shift * (labels[:, None] == 1), size=(90, 60)))
        design = design_of(readings, labels)
        test, effects = rank_test(design, 0, seed, Runner()), effects_of(design)
        top = test.statistics.argmax()
        kept = clearest_share(design, test, effects.auc, seed, Runner())
        errors.append(abs(np.log(effects.fold_change[0, 1, top])) * np.array([1, kept]) - shift)
    before, after = np.mean(errors, axis=0)
    assert before > 0.4 and abs(after) < before / 2


def test_an_antigen_far_ahead_of_the_rest_keeps_its_effect(random):
    labels = np.arange(200) % 2
    logs = random.normal(size=(200, 30)) + 2.5 * np.outer(labels, np.arange(30) == 4)
    design = design_of(np.exp(logs), labels)
    test, effects = rank_test(design, 0, 0, Runner()), effects_of(design)
    assert clearest_share(design, test, effects.auc, 0, Runner()) > 0.99
