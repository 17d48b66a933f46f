from itertools import combinations

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx

from relspace_cli.config.conditions import Condition
from relspace_cli.rules.validation.regression import adjust, regress
from relspace_cli.rules.validation.selection import best_subsets
from relspace_cli.stats.comparison import Sample
from relspace_cli.stats.logistic import Patterns, fit_logistic
from relspace_cli.study.rule import Rule
from tests.evidence.tables import RULE, cohort_table, study_of


def predictors_of(table):
    return [("young", table.age.to_numpy() <= 20), ("season", table.season.to_numpy() / 4)]


def design_of(table):
    columns = [np.ones(len(table)), table.site == "south", *(x for _, x in predictors_of(table))]
    return np.column_stack(columns).astype(float)


def test_independent_rows_give_the_ordinary_logistic_model():
    table = cohort_table(people=1500, visits=1)
    expected = sm.Logit(table.sick.to_numpy(), design_of(table)).fit(disp=False)
    model = fit_logistic(predictors_of(table), study_of(table).sample)
    assert [x.estimate for x in model.terms] == approx(expected.params[2:], rel=1e-5)
    assert [x.standard_error for x in model.terms] == approx(expected.bse[2:], rel=1e-5)
    assert [10**x.log10_p for x in model.terms] == approx(expected.pvalues[2:], rel=1e-3)
    assert model.terms[1].odds_ratio_ci == approx(np.exp(expected.conf_int()[3]), rel=1e-5)
    wald = expected.wald_test(np.eye(4)[2:], scalar=True).pvalue
    assert model.log10_p == approx(np.log10(wald), rel=1e-3)


def test_repeated_rows_give_the_bias_reduced_gee():
    table = cohort_table(people=60).sample(frac=0.7, random_state=1).sort_values("person")
    gee = sm.GEE(
        table.sick.to_numpy(), design_of(table), table.person, family=sm.families.Binomial()
    )
    expected = gee.fit(cov_type="bias_reduced")
    terms = fit_logistic(predictors_of(table), study_of(table).sample).terms
    assert [x.estimate for x in terms] == approx(expected.params[2:], rel=1e-5)
    errors = np.maximum(expected.bse[2:], [x.plain_error for x in terms])
    assert [x.standard_error for x in terms] == approx(errors, rel=1e-4)
    assert terms[0].standard_error > 1.1 * terms[0].plain_error
    assert 2 < terms[0].degrees_of_freedom < 60


def test_a_term_that_follows_the_period_bears_the_variance_of_periods():
    table, rng = cohort_table(people=200, visits=40), np.random.default_rng(1)
    period = table.index.to_numpy() % 40
    table["sick"] = 1 * (rng.logistic(size=len(table)) < rng.normal(-1, 0.7, 40)[period])
    predictors = [("wet", period % 3 == 0), ("net", table.net.to_numpy() == "no")]
    design = np.column_stack([design_of(table)[:, :2], *(x for _, x in predictors)])
    expected = sm.Logit(table.sick.to_numpy(), design).fit(
        disp=False, cov_type="cluster", cov_kwds={"groups": np.column_stack([table.person, period])}
    )
    wet, net = fit_logistic(predictors, study_of(table).sample, period).terms
    assert [wet.standard_error, net.standard_error] == approx(expected.bse[2:], rel=0.15)
    assert wet.standard_error > 3 * wet.plain_error
    assert wet.degrees_of_freedom < 45 < net.degrees_of_freedom


def test_separation_is_stated_and_spares_the_other_terms():
    table = cohort_table(people=1500, visits=1)
    spared = (table.sick == 0) & (table.person % 7 == 0)
    terms = fit_logistic(
        [*predictors_of(table), ("spared", spared.to_numpy())], study_of(table).sample
    ).terms
    assert "separation" in terms[2].note
    assert terms[2].estimate is terms[2].log10_p is None
    rest = table[~spared]
    expected = sm.Logit(rest.sick.to_numpy(), design_of(rest)).fit(disp=False)
    assert [x.standard_error for x in terms[:2]] == approx(expected.bse[2:], rel=1e-4)


@pytest.mark.parametrize(
    ("values", "note"),
    [
        (lambda table: table.person < 0, "constant"),
        (lambda table: table.site == "north", "determine"),
        (
            lambda table: table.person.isin(table.groupby("person").sick.var().nlargest(2).index),
            "few",
        ),
    ],
)
def test_terms_that_cannot_be_tested_say_why(values, note):
    table = cohort_table()
    (term,) = fit_logistic([("x", values(table).to_numpy())], study_of(table).sample).terms
    assert note in term.note
    assert term.log10_p is term.odds_ratio_ci is None


def test_elimination_keeps_the_real_interaction_only():
    table = cohort_table()
    idle = Condition(variable="weight", min=50)
    found = regress(Rule((*RULE.conditions, idle)), study_of(table))
    assert [x.name for x in found.final[4:]] == ["(age <= 20) × (net = no)"]
    assert all("weight" in x.name and 10**x.log10_p > 0.05 for x in found.eliminated)
    assert (found.method, len(found.eliminated)) == ("GEE", 2)
    assert found.unknown == table.weight.isna().sum()


def test_adjustment_removes_a_bent_confounder():
    table = cohort_table(people=6000, visits=1)
    rng = np.random.default_rng(5)
    exposure = ((table.age - 30) / 30) ** 2  # no straight line in age can stand for it
    table["net"] = np.where(rng.random(len(table)) < exposure, "no", "yes")
    table["sick"] = (rng.random(len(table)) < 0.05 + 0.6 * exposure) * 1
    rows = study_of(table)
    found = adjust(Rule(RULE.conditions[1:]), rows, [rows.variables["age"]])
    assert found.unadjusted.odds_ratio_ci[0] > 2
    assert found.adjusted.odds_ratio_ci[0] < 1 < found.adjusted.odds_ratio_ci[1]


@pytest.mark.parametrize("seed", range(2))
def test_best_subsets_match_trying_every_one(seed):
    rng = np.random.default_rng(seed)
    factors = rng.random((5, 500)) + rng.random(500) < 1
    events = rng.logistic(size=500) < rng.normal(0, 0.5, 5) @ factors
    found = best_subsets(
        Patterns(list(factors), Sample(events, np.arange(500), np.zeros(500, int)))
    )

    def aic(subset):
        return sm.Logit(events, sm.add_constant(factors[subset].T * 1.0)).fit(disp=False).aic

    assert found == [min(map(list, combinations(range(5), k)), key=aic) for k in range(1, 6)]
