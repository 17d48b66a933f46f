import numpy as np
import pandas as pd
import pytest
from pytest import approx

from relspace_cli.config.screening import ScreenConfig
from relspace_cli.rules.bins import BinRange, Bins
from relspace_cli.rules.screening import correlation
from relspace_cli.rules.screening.association import associate
from relspace_cli.rules.screening.correlation import correlate
from relspace_cli.rules.screening.screening import screen
from relspace_cli.runtime.tasks import Runner
from tests.evidence.tables import cohort_table, column, outcome_table, study_of


def screened(table, *outcome):
    found = screen(study_of(table, *outcome), ScreenConfig(permutations=99), 0, Runner())
    return {x.name: x for x in found.variables}


def associated(study):
    return associate(study, 19, 0, Runner())


def test_a_printed_span_selects_its_own_bins():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": np.r_[rng.normal(0, 1e-3, 500), [0] * 200, [np.nan] * 9]})
    bins = Bins.of(column(table.x), np.zeros(len(table)), 16)
    for start, stop in ((0, 3), (2, 9), (7, len(bins))):
        expected = (bins.codes >= start) & (bins.codes < stop)
        span = BinRange(bins, start, stop)
        assert (span.holds(bins.column) == expected).all()
        assert (table.eval(str(span)) == expected).all()


def test_a_step_in_risk_is_a_pivot_and_noise_is_cut_at_its_median():
    table = cohort_table()
    found = screened(table)
    assert found["age"].pivots == [approx(20, abs=1)]
    assert found["age"].grouped.grouping == "tree"
    assert max(found["age"].p_adjusted, found["net"].p_adjusted) <= 0.05
    inside = table.query(found["age"].best_range)
    assert found["age"].simple_lift == approx(inside.sick.mean() / table.sick.mean())

    weight = found["weight"]
    assert (weight.pivots, weight.grouped.grouping) == ([], "median")
    assert weight.grouped.groups[0].rows == (table.weight <= table.weight.median()).sum()
    assert weight.missing == table.weight.isna().sum()
    north = table.weight[table.site == "north"]
    described = weight.descriptives[1]
    assert (described.mean, described.sd, described.median) == approx(
        (north.mean(), north.std(), north.median())
    )


def test_univariate_table_counts_each_level_against_the_commonest():
    table = cohort_table(people=900, visits=1).assign(site="one")
    counts = pd.crosstab(table.blood, table.sick)
    odds = counts[1] / counts[0]
    expected = odds / odds[counts.sum(axis=1).idxmax()]
    groups = screened(table)["blood"].grouped.groups
    assert [x.events for x in groups] == counts[1].tolist()
    assert [x.crude_odds_ratio for x in groups] == approx(expected.tolist())
    assert [x.term.odds_ratio or 1 for x in groups] == approx(expected.tolist())


def test_noise_seldom_beats_chance_though_people_and_sites_differ():
    alarms = 0
    for seed in range(60):
        table = cohort_table(seed, people=80, effect=0)
        table["marker"] = (table.site == "south") + table.weight / 100
        alarms += any(x.values.p_adjusted <= 0.05 for x in associated(study_of(table)).values())
    assert alarms <= 7  # more happens less than once in 100 at a true rate of 5%


def test_a_value_measured_mainly_in_the_sick_is_compared_among_the_measured():
    alarms = 0
    for seed in range(40):
        table, rng = cohort_table(seed, 1500, 1, effect=0), np.random.default_rng([seed, 2])
        tested = rng.random(1500) < np.where(table.sick, 0.9, 0.1)
        table = table[["person", "site", "sick"]].assign(lab=table.age.where(tested))
        found = associated(study_of(table))["lab"]
        alarms += found.values.p <= 0.05
        assert found.missingness.p <= 0.05
    assert alarms <= 6
    lab = screened(table)["lab"]
    inside = table.query(lab.best_range).sick.mean()
    assert lab.simple_lift == approx(inside / table.sick[tested].mean())


@pytest.mark.parametrize("shared", ["house", "period"])
def test_a_number_for_each_house_or_period_is_no_signal(shared):
    alarms = 0
    for seed in range(40):
        table, rng = cohort_table(seed, 100, 20, 0), np.random.default_rng([seed, 2])
        unit = (table.person // 4 if shared == "house" else table.index % 20).to_numpy()
        sick = rng.logistic(size=2000) < rng.normal(-1, 1, 25)[unit]
        table = table[["person"]].assign(site="one", sick=1 * sick, x=rng.random(25)[unit])
        alarms += associated(study_of(table.assign(**{shared: unit})))["x"].values.p <= 0.05
    assert alarms <= 6


def test_a_proxy_for_a_covariate_does_not_get_beyond_it():
    table = cohort_table(people=3000, visits=1)
    table["height"] = table.age + np.random.default_rng(1).normal(0, 5, len(table))
    table["sick"] = 1 * (np.random.default_rng(2).random(len(table)) < 0.05 + table.age / 100)
    assert associated(study_of(table))["height"].values.p <= 0.05
    assert associated(study_of(table, adjust=["age"]))["height"].values.p > 0.05


@pytest.mark.parametrize(
    ("kind", "measure"),
    [
        ("count", "rate ratio"),
        ("survival", "hazard ratio"),
        ("continuous", "mean difference"),
        ("matched", "odds ratio"),
    ],
)
def test_every_kind_of_outcome_is_screened_in_either_direction(kind, measure):
    table = outcome_table(kind)
    high, low = screened(table, kind), screened(table, kind, "low")
    assert {name for name, x in high.items() if x.p_adjusted <= 0.05} == {"age", "net"}
    assert (high["net"].best_range, low["net"].best_range) == ("net = no", "net = yes")
    term = high["net"].two_level.groups[1].term
    assert term.measure == measure
    assert term.effect_ci[0] > (measure != "mean difference")
    inside = table[table.net == "no"]
    level = inside.sick.sum() / (inside.days.sum() if "days" in inside else len(inside))
    assert high["net"].level == approx(np.nan if kind == "matched" else level, nan_ok=True)


def test_weights_decide_which_range_is_best():
    table = cohort_table(people=4000, visits=1)
    oversampled = (table.sick == 1) & (table.net == "no")
    assert screened(table)["net"].best_range == "net = no"
    weighted = screened(table.assign(sampling=np.where(oversampled, 0.1, 1)))["net"]
    assert weighted.best_range == "net = yes"
    assert weighted.two_level.groups[1].term.measure == "risk ratio"


def test_a_wide_table_is_screened_in_blocks_and_only_the_strongest_are_modelled(monkeypatch):
    monkeypatch.setattr(correlation, "MOST_VARIABLES", 50)
    table = cohort_table(people=1000, visits=1)
    genes = pd.DataFrame(np.random.default_rng(1).integers(3, size=(1000, 600))).add_prefix("snp")
    study, settings = study_of(table.join(genes)), ScreenConfig(modelled=3, permutations=239)
    found = screen(study, settings, 0, Runner())
    assert {x.name for x in found.variables if x.p_adjusted <= 0.05} == {"age", "net"}
    assert [x.grouped is not None for x in found.variables] == [True] * 3 + [False] * 602
    assert found.correlation.left_out == 604 - 50
    again = screen(study, settings, 0, Runner(2))
    assert [x.p_adjusted for x in again.variables] == [x.p_adjusted for x in found.variables]


@pytest.mark.parametrize("method", ["spearman", "pearson"])
def test_correlations_match_pandas_with_ties_and_missing_values(method):
    rng = np.random.default_rng(2)
    base = rng.normal(size=300)
    table = pd.DataFrame(
        {"a": base + 1e6, "b": np.exp(-base).round(1), "c": rng.normal(size=300).round(), "d": 1.0}
    )
    table = table.mask(rng.random(table.shape) < 0.2)
    found = correlate([column(table[name]) for name in "bacd"], 0.8)
    expected = table.corr(method)
    assert len(found.pairs) == 3
    for pair in found.pairs:
        assert getattr(pair, method) == approx(expected.loc[pair.first, pair.second])
    assert found.groups == [["b", "a"]]
