"""`simulate cohort` plants what its truth file says."""

import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from relspace_cli.simulate.cohort import FRAILTY, PLANTED, rows_meeting, simulate_cohort

MEAN_FRAILTY = np.exp(FRAILTY**2 / 2)


def groups_of(table):
    first, second = (rows_meeting(table, conditions) for conditions in PLANTED)
    return table[first], table[second & ~first], table[~first & ~second]


def levels_of(truth, measure):
    return [*(rule[measure] for rule in truth["rules"]), truth[f"background_{measure}"]]


def test_counts_have_the_stated_yearly_rates():
    table, truth = simulate_cohort(3000, True, 0, "count")
    rates = [365.25 * x.episodes.sum() / x.days_present.sum() for x in groups_of(table)]
    assert np.array(rates) / MEAN_FRAILTY == approx(levels_of(truth, "rate"), rel=0.1)


def test_measurements_have_the_stated_means_and_are_skewed():
    table, truth = simulate_cohort(3000, True, 0, "continuous")
    means = [x.parasite_density.mean() for x in groups_of(table)]
    assert np.array(means) / MEAN_FRAILTY == approx(levels_of(truth, "mean"), rel=0.1)
    assert table.parasite_density.skew() > 3


def test_survival_has_one_row_a_person_and_the_stated_hazards():
    table, truth = simulate_cohort(12_000, True, 0, "survival")
    assert table.person.is_unique
    frailty = np.exp(np.random.default_rng(0).normal(0, FRAILTY, 100_000))
    month = 30 / 365.25  # nobody is lost before then
    expected = [1 - np.exp(-x * frailty * month).mean() for x in levels_of(truth, "hazard")]
    early = [((x.attack == 1) & (x.days_followed <= 30)).mean() for x in groups_of(table)]
    assert early == approx(expected, rel=0.2)


@pytest.mark.parametrize("kind", ["binary", "count", "survival", "continuous"])
def test_the_truth_file_names_the_outcome(project, kind):
    project.run("simulate", "cohort", "--people", 20, "--outcome-type", kind, "--effects", "none")
    truth = json.loads((project.folder / "synthetic-cohort.truth.json").read_text())
    table = pd.read_csv(project.folder / "synthetic-cohort.csv")
    assert (truth["data"].pop("outcome_type"), truth["rules"]) == (kind, [])
    assert set(truth["data"].values()) <= set(table)
