"""Each outcome's working model against statsmodels, and the dependence between rows."""

from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy import stats
from statsmodels.discrete.conditional_models import ConditionalLogit

from benchmarks.planted import Design, draw, study_of
from relspace_cli.rules.likelihood.kernels.sums import likelihood_ratios
from relspace_cli.stats.dependence import ResidualShuffler

RULE = ("a >= 60 and b <= 50",)


def fitted(kind, effect=3.0, risk=0.3, **more):
    table, keys = draw(
        Design(3000, RULE, effect, risk, noise=5, kind=kind, **more), np.random.default_rng(0)
    )
    study = study_of(table, keys)
    terms = np.array([table.eval(RULE[0]), table["noise0"]], dtype=float)
    return table, terms.T, study.outcome.fit(study.predictors.with_terms(terms))


def test_binary_is_logistic_regression_within_cohorts():
    table, terms, fit = fitted("binary", risk=(0.1, 0.3, 0.5))
    sites = np.eye(3)[table["site"]]
    model = sm.Logit(table["y"], np.column_stack([terms, sites])).fit(disp=0)
    assert np.r_[fit.solution.coefficients, fit.solution.intercepts] == approx(
        model.params.values, abs=0.003
    )
    assert fit.residuals.excess == approx(table["y"] - model.predict(), abs=0.001)


def test_weights_enter_the_fit():
    table, terms, fit = fitted("weighted")
    model = sm.GLM(
        table["y"], sm.add_constant(terms), sm.families.Binomial(), var_weights=table["weight"]
    )
    assert fit.solution.coefficients == approx(model.fit().params.values[1:], abs=0.003)


def test_matched_is_conditional_logistic_regression():
    table, terms, fit = fitted("matched", risk=0.1)
    model = ConditionalLogit(table["y"], terms, groups=table["set"]).fit(disp=0)
    assert fit.solution.coefficients == approx(model.params.values, abs=0.02)


def test_survival_is_cox_regression():
    table, terms, fit = fitted("survival")
    model = sm.PHReg(table["months"], terms, status=table["y"], ties="breslow").fit()
    assert fit.solution.coefficients == approx(model.params, abs=0.005)


def test_counts_are_near_negative_binomial_regression():
    table, terms, fit = fitted("count", risk=1.0)
    model = sm.NegativeBinomial(table["y"], sm.add_constant(terms), exposure=table["days"]).fit(
        disp=0
    )
    assert fit.solution.coefficients == approx(model.params.values[1:3], abs=0.01)
    assert (fit.residuals.excess**2).sum() == approx(fit.residuals.variance.sum())


def test_a_measurement_is_expected_on_its_own_scale_and_searched_on_ranks():
    table, terms, fit = fitted("continuous", effect=1.0)
    assert fit.solution.coefficients == approx(
        sm.OLS(table["y"], sm.add_constant(terms)).fit().params.values[1:], rel=0.001
    )
    assert abs(fit.residuals.excess / np.sqrt(fit.residuals.variance)).max() < 4.5


def test_direction_low_turns_the_residuals():
    study = study_of(*draw(Design(300, RULE, 3), np.random.default_rng(0)))
    low = replace(study, outcome=replace(study.outcome, direction="low")).baseline.residuals
    high = study.baseline.residuals
    assert (low.excess, low.skew) == (approx(-high.excess), approx(-high.skew))


@pytest.mark.parametrize(("observed", "expected"), [((30, 70), (10, 90)), ((9, 400), (2, 407))])
def test_the_ratio_is_poissons_at_skew_one(observed, expected):
    excess = np.subtract(observed, expected)
    group, compared = np.array([[excess[0], expected[0], 0, 0]]), np.array([0, sum(expected), 0, 0])
    ratio = likelihood_ratios(group * 1.0, compared * 1.0, 1.0)[0]
    assert ratio == approx(stats.power_divergence(observed, expected, lambda_=0).statistic)


def test_the_ratio_is_near_the_binomial_one():
    cells = np.array([[40, 160], [160, 1640]])
    group, compared = np.array([[40 - 20, 18, 0, 0]]) * 1.0, np.array([0, 180, 0, 0]) * 1.0
    g = stats.chi2_contingency(cells, correction=False, lambda_=0).statistic
    assert likelihood_ratios(group, compared, 0.8)[0] == approx(g, rel=0.02)


@pytest.mark.parametrize("unit", ["person", "household", "year"])
def test_design_effects_match_the_variance_of_random_contrasts(unit):
    rng = np.random.default_rng(1)
    design = Design(8000, RULE, 1, 0.3, noise=0, visits=20, periods=20, household=5, frailty=0.5)
    table, keys = draw(design, rng)
    study = study_of(table, keys)
    residuals, dependence = study.baseline.residuals, study.design.dependence
    units = table[unit].to_numpy() - table[unit].min()
    contrasts = [x - x.mean() for x in rng.normal(size=(1500, units.max() + 1))[:, units]]
    seen = np.mean([(x @ residuals.excess) ** 2 / (x**2 @ residuals.variance) for x in contrasts])
    loadings = np.mean([dependence.loadings(x, residuals.variance) for x in contrasts[:50]], axis=0)
    assert seen > 2
    assert 1 + loadings @ dependence.covariances(residuals) == approx(seen, rel=0.2)


def test_shuffles_keep_the_dependence_and_lose_the_signal():
    design = Design(8000, RULE, 4, 0.2, noise=0, visits=20, periods=20, frailty=0.6)
    table, keys = draw(design, np.random.default_rng(2))
    study = study_of(table, keys)
    residuals, dependence = study.baseline.residuals, study.design.dependence
    shuffler = ResidualShuffler(residuals, dependence)
    shuffles = [shuffler.shuffle(np.random.default_rng(seed)) for seed in range(30)]
    kept = np.mean([dependence.covariances(x) for x in shuffles], axis=0)
    assert kept == approx(dependence.covariances(residuals), rel=0.15)
    high = (table["a"] >= 60).to_numpy()
    assert max(abs(x.excess[high].sum()) for x in shuffles) < residuals.excess[high].sum() / 2
