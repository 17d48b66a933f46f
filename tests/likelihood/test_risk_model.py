"""The risk model's shrinkage, against statsmodels and in new subjects."""

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx

from benchmarks.planted import Design, draw, study_of
from relspace_cli.config.conditions import Condition
from relspace_cli.config.rules import RulesConfig
from relspace_cli.rules.mining.mining import mine
from relspace_cli.rules.risk import RiskModel, shrinkage_factor
from relspace_cli.runtime.tasks import Runner
from relspace_cli.study.rule import Rule

RULES = {"R1": Rule((Condition(variable="a", min=60),))}
FAMILIES = {
    "binary": sm.families.Binomial(),
    "count": sm.families.Poisson(),
    "continuous": sm.families.Gaussian(),
}


def test_the_factor_is_the_share_of_chi_squared_beyond_its_degrees_of_freedom():
    assert shrinkage_factor(score=30, penalty=20) == approx((50 - 10) / 50)
    assert shrinkage_factor(score=-15, penalty=20) == shrinkage_factor(-np.inf, 20) == 0


@pytest.mark.parametrize("kind", FAMILIES)
def test_intercepts_are_those_of_a_regression_with_the_shrunk_rule_as_offset(kind):
    design = Design(3000, ("a >= 60",), 2, (0.1, 0.4), noise=0, kind=kind)
    table, keys = draw(design, np.random.default_rng(0))
    study = study_of(table, keys)
    whole, model = (RiskModel.fit(study, RULES, {"R1": x}) for x in (1.0, 0.6))
    coefficient = model.rules["R1"]["inside"]
    assert coefficient == approx(0.6 * whole.rules["R1"]["inside"])
    offset, sites = coefficient * (table.a >= 60), np.eye(2)[table.site]
    fit = sm.GLM(table.y, sites, FAMILIES[kind], offset=offset, exposure=table.get("days")).fit()
    predicted = model.predict(RULES, study.variables, len(study), study.cohort)
    expected = np.asarray(fit.predict(sites, offset=offset))
    assert predicted == approx(expected, rel=0.02 if kind == "count" else 0.001)


def test_risks_from_small_studies_hold_in_new_subjects():
    design, rng = Design(500, ("a >= 60 and b <= 50",), 3.5, noise=6), np.random.default_rng(0)
    new, ratios = study_of(*draw(design, rng, 20_000)), []
    for _ in range(25):
        study = study_of(*draw(design, rng))
        mining = mine(study, RulesConfig(permutations=0, frontier="none"), 0, Runner())
        if rules := {mined.id: mined.rule for mined in mining.rules}:
            inside = rules["R1"].rows(new.variables)
            models = (RiskModel.fit(study, rules, dict.fromkeys(rules, 1.0)), mining.model)
            risks = [model.predict(rules, new.variables, len(new))[inside] for model in models]
            ratios.append(np.mean(risks, axis=1) / new.events[inside].mean())
    unshrunk, shrunk = np.mean(ratios, axis=0)
    assert unshrunk > 1.2 and shrunk == approx(1, abs=0.1)
