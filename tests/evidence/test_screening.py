import numpy as np
import pandas as pd
import pytest
from pytest import approx

from relspace_cli.config.screening import ScreenConfig
from relspace_cli.rules.bins import Bins, Span
from relspace_cli.rules.screening.association import associate
from relspace_cli.rules.screening.correlation import correlate
from relspace_cli.rules.screening.screening import screen
from relspace_cli.runtime.tasks import Runner
from tests.evidence.tables import cohort_table, column, study_of


def screened(table):
    return {x.name: x for x in screen(study_of(table), ScreenConfig(), 0, Runner()).variables}


def test_a_printed_span_selects_its_own_bins():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": np.r_[rng.normal(0, 1e-3, 500), [0] * 200, [np.nan] * 9]})
    bins = Bins.of(column(table.x), np.zeros(len(table)), 16)
    for start, stop in ((0, 3), (2, 9), (7, len(bins))):
        expected = (bins.codes >= start) & (bins.codes < stop)
        span = Span(bins, start, stop)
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
        alarms += (
            min(x.values.p_adjusted for x in associate(study_of(table), 19, 0, Runner()).values())
            <= 0.05
        )
    assert alarms <= 7  # more happens less than once in 100 at a true rate of 5%


def test_leaks_are_found_through_values_and_through_being_missing():
    table = cohort_table()
    rng = np.random.default_rng(1)
    sick = table.sick == 1
    table["treated"] = np.where(sick & (rng.random(len(table)) < 0.4), "yes", "no")
    table["days_ill"] = np.where(sick, rng.integers(1, 9, len(table)), np.nan)
    table["parasites"] = np.where(
        sick, rng.uniform(4, 9, len(table)), rng.uniform(0, 5, len(table))
    )
    leaks = {name: [x.through for x in found.leaks] for name, found in screened(table).items()}
    assert {name: kinds for name, kinds in leaks.items() if kinds} == {
        "treated": ["values"],
        "days_ill": ["missingness"],
        "parasites": ["values"],
    }


def test_a_test_that_one_site_skips_is_no_leak():
    table = cohort_table(people=3000, visits=1)
    north = table.site == "north"
    table.loc[north & (table.person > 20), "sick"] = 0
    table["weight"] = table.age.where(~north)
    assert screened(table)["weight"].leaks == []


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
