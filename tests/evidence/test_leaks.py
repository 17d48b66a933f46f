import numpy as np
import pandas as pd
import pytest

from relspace_cli.study.checks import variable_fault
from relspace_cli.study.leaks import find_leaks
from tests.evidence.tables import cohort_table, outcome_table, study_of


def flagged(study, allow=()):
    return {(leak.variable, leak.through) for leak in find_leaks(study, allow)}


def test_leaks_are_found_through_values_and_through_being_missing():
    table, rng = cohort_table(), np.random.default_rng(1)
    sick, draw = table.sick == 1, rng.random(len(table))
    table["treated"] = np.where(sick & (draw < 0.4), "yes", "no")
    table["hours_ill"] = np.where(np.where(sick, draw < 0.8, draw < 0.003), 99 * draw, np.nan)
    table["parasites"] = np.where(sick, 4 + 5 * draw, 5 * draw)
    table["discharge"] = np.where(sick, 3, rng.choice([1, 2, 4, 5], len(table)))
    values = {(name, "values") for name in ("treated", "parasites", "discharge")}
    assert flagged(study_of(table), ["hours_ill"]) == values
    leak = next(x for x in find_leaks(study_of(table)) if x.through == "missingness")
    measured = table[table.hours_ill.notna()]
    assert leak.group == "hours_ill was measured"
    assert (leak.rows, leak.events) == (len(measured), measured.sick.sum())


@pytest.mark.parametrize(("rows", "inside", "outside"), [(120, 0.9, 0.07), (30_000, 0.6, 0.02)])
def test_a_strong_cause_is_no_leak(rows, inside, outside):
    table = cohort_table(people=rows, visits=1)
    draw = np.random.default_rng(0).random(rows)
    table["sick"] = 1 * (draw < np.where(table.age > 35, inside, outside))
    assert not flagged(study_of(table))


def test_a_group_that_is_never_at_risk_is_no_leak():
    table = cohort_table(people=30_000, visits=1)
    table["sick"] = 1 * ((table.age > 30) & (np.random.default_rng(0).random(len(table)) < 0.08))
    assert not flagged(study_of(table))


def test_a_test_that_one_site_skips_is_no_leak():
    table = cohort_table(people=3000, visits=1)
    north = table.site == "north"
    table["sick"] = np.where(north, table.person < 4, table.person % 5 > 0) * 1
    table["weight"] = table.age.where(~north)
    assert not flagged(study_of(table))


def test_many_rows_of_a_few_people_make_a_leak_only_if_it_holds_within_them():
    table = cohort_table(people=8, visits=200).assign(site="one")
    assert flagged(study_of(table.assign(copy=table.sick + table.age / 100))) == {
        ("copy", "values")
    }
    assert not flagged(study_of(table.assign(sick=table.person % 2, gene=table.person % 2)))


def test_a_small_table_shows_complete_separation():
    table = cohort_table(people=50, visits=1).assign(sick=lambda x: 1 * (x.age < 25))
    assert flagged(study_of(table)) == {("age", "values")}


@pytest.mark.parametrize("kind", ["count", "continuous"])
def test_the_outcome_on_another_scale_is_a_leak_and_a_close_relative_is_not(kind):
    table = outcome_table(kind)
    noise = np.random.default_rng(0).normal(0, table.sick.std() / 2, len(table))
    table = table.assign(
        reversed=-np.log1p(table.sick).round(1),
        band=pd.cut(table.sick, [-1, 1, 3, np.inf], labels=["b", "c", "a"]).astype(str),
        relative=table.sick + noise,
    )
    assert flagged(study_of(table, kind)) == {("reversed", "values"), ("band", "values")}


def test_two_measurements_without_ties_are_no_copies():
    rng = np.random.default_rng(0)
    table = cohort_table(people=200, visits=1).assign(sick=rng.random(200), age=rng.random(200))
    study = study_of(table, "continuous")
    assert variable_fault(study.variables["age"], study) is None
    assert not flagged(study)


def test_follow_up_in_another_unit_leaks_a_survival_outcome():
    table = outcome_table("survival", people=1500, visits=1)
    assert flagged(study_of(table.assign(weeks=table.days // 7), "survival")) == {
        ("weeks", "values")
    }


def test_a_leak_stops_mining_until_it_is_excluded_or_allowed(project):
    table = cohort_table()
    table["hours"] = table.weight.where(table.sick == 1)
    table.to_csv(project.folder / "t.csv", index=False)
    data = {"path": "t.csv", "outcome": "sick", "subject": "person"}
    said = project.run("mine-rules", project.configure(data=data), code=2).stderr
    assert all(x in said for x in ("'hours' gives away", "hours was measured", "data.allow"))
    project.run(
        "mine-rules", project.configure(data=data | {"allow": "hours"}, rules={"permutations": 0})
    )
