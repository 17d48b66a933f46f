"""Effects against R and statsmodels, and at the edges where usual intervals fail."""

import math
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

from relspace_cli.errors import UserError
from relspace_cli.stats import models
from relspace_cli.stats.cox import kaplan_meier
from relspace_cli.stats.matched import case_chances
from relspace_cli.stats.small_samples import TwoRates, ratio_limits
from relspace_cli.stats.variance import variance
from relspace_cli.study.effects import effect, rule_effect, summarise
from relspace_cli.study.outcomes.matched import check_sets
from tests.evidence.tables import RULE, outcome_table, study_of
from tests.rules.effect_tables import table

KINDS = ("binary", "count", "survival", "continuous", "matched")


def study(kind, *design, direction="high"):
    """`design` may name `house` and `sampling`. Without them each row is a subject."""
    full = table()
    frame = full[["site", "band", "inside", *design]].assign(
        sick=full["binary" if kind == "matched" else kind],
        person=full.person if design else full.index,
    )
    own = {
        "count": {"days": full.days},
        "survival": {"days": full.followed},
        "matched": {"set": full.house},
    }
    frame = frame.assign(**own.get(kind, {}))
    return study_of(frame, kind, direction, ["band"]), full.inside.to_numpy() == 1


def simple(sick, kind="binary", adjust=(), **columns):
    frame = pd.DataFrame({"sick": sick * 1, "site": "one", "person": range(len(sick)), **columns})
    return study_of(frame, kind, adjust=adjust)


# R on the same table, with `inside + band + site`; site is a stratum in Cox's model. The survey
# package and coxph have no correction for leverage, so their errors are a little smaller.
@pytest.mark.parametrize(
    ("kind", "design", "estimate", "error", "tolerance"),
    [
        ("binary", (), 0.247705, 0.105463, 0.001),  # glm(poisson), vcovHC
        ("binary", ("house",), 0.247705, 0.121111, 0.001),  # vcovCR(type = "CR2")
        ("binary", ("house", "sampling"), 0.281187, 0.123009, 0.015),  # svyglm(quasipoisson)
        ("count", (), 0.630825, 0.076519, 1e-4),  # vcovHC(type = "HC2")
        ("count", ("house",), 0.630825, 0.121779, 0.001),
        ("continuous", (), 1.413256, 0.156429, 1e-4),
        ("continuous", ("house",), 1.413256, 0.293818, 0.001),
        ("continuous", ("house", "sampling"), 1.281980, 0.288111, 0.015),  # svyglm
        ("survival", (), 0.449382, 0.079853, 1e-4),  # coxph
        ("survival", ("house",), 0.449382, 0.094752, 0.025),  # coxph(cluster = house)
        ("survival", ("house", "sampling"), 0.382450, 0.096282, 0.015),  # svycoxph
        ("matched", (), 0.401764, 0.165640, 0.003),  # clogit, exact
    ],
)
def test_estimate_and_sandwich_equal_r(monkeypatch, kind, design, estimate, error, tolerance):
    found = []

    def recorded(*arguments, **settings):
        found.append(variance(*arguments, **settings))
        return found[-1]

    monkeypatch.setattr(models, "variance", recorded)
    ours = effect(*study(kind, *design))
    assert ours.value == pytest.approx(estimate, abs=2e-5)
    assert found[0].sandwich ** 0.5 == pytest.approx(error, rel=tolerance)
    assert 0.999 * error <= ours.standard_error <= 1.11 * error
    assert ours.high - ours.low == pytest.approx(2 * 1.96 * ours.standard_error, rel=0.15)


def test_a_weighted_risk_and_its_interval_equal_svyciprop():
    group = summarise(*study("binary", "house", "sampling"))
    assert [group.level, *group.ci] == pytest.approx([0.276867, 0.217042, 0.34322], abs=0.002)


def test_hazard_and_odds_ratios_equal_statsmodels():
    frame = table()
    terms = np.column_stack([frame.inside, frame.band == "b", frame.band == "c"]) * 1.0
    cox = sm.PHReg(frame.followed, terms, frame.survival, strata=frame.site, ties="efron").fit()
    assert effect(*study("survival")).value == pytest.approx(cox.params[0], abs=2e-5)
    matched = outcome_table("matched", people=60, effect=0.5)
    inside = ((matched.age <= 20) & (matched.net == "no")).to_numpy()
    model = sm.ConditionalLogit(matched.sick.to_numpy(), inside * 1.0, groups=matched.set)
    logit, ours = model.fit(method="newton"), effect(study_of(matched, "matched"), inside)
    assert [ours.value, ours.standard_error] == pytest.approx([*logit.params, *logit.bse], abs=1e-4)


def test_chances_of_being_a_case_equal_enumeration():
    odds = np.random.default_rng(0).lognormal(0, 2, 7)
    chances = np.zeros(7)
    for cases in map(list, combinations(range(7), 3)):
        chances[cases] += odds[cases].prod()
    assert case_chances(odds[None], 3)[0] == pytest.approx(3 * chances / chances.sum())


def test_kaplan_meier_by_hand():
    events, time = np.array([1, 0, 1, 1, 0]), np.array([1.0, 2, 3, 3, 5])
    curve = kaplan_meier(events, time, np.ones(5), np.array([0, 1, 3, 5, 6]))
    assert curve.survival[:4] == pytest.approx([1, 0.8, 0.8 / 3, 0.8 / 3])
    assert (curve.survival[4], curve.at_risk) == (None, [5, 5, 3, 1, 0])


@pytest.mark.parametrize(("inside", "outside"), [(2, 30), (5, 5), (12, 3), (40, 400)])
def test_limits_of_two_rates_are_those_of_jeffreys(inside, outside):
    low, high = ratio_limits(TwoRates(inside, outside, 0.0), math.log(inside / outside), math.inf)
    for limit, expected in ((low, 0.025), (high, 0.975)):
        tail = stats.betaprime(inside + 0.5, outside + 0.5).cdf(math.exp(limit))
        assert tail == pytest.approx(expected, abs=0.004)


@pytest.mark.parametrize("kind", KINDS)
def test_row_order_and_the_unit_of_weights_do_not_matter(kind):
    whole, inside = study(kind, *(() if kind == "matched" else ("house", "sampling")))
    order = np.random.default_rng(0).permutation(len(inside))
    other = whole.take(order)
    if kind != "matched":
        other = replace(other, design=replace(other.design, weights=other.design.weights * 1e6))
    one, two = effect(whole, inside), effect(other, inside[order])
    assert [*one.ci, one.log10_p] == pytest.approx([*two.ci, two.log10_p])


@pytest.mark.parametrize("kind", KINDS)
def test_direction_low_finds_the_other_side(kind):
    high, inside = study(kind)
    low, _ = study(kind, direction="low")
    found, mirrored = effect(high, inside), effect(low, ~inside)
    assert (-mirrored.high, -mirrored.low) == pytest.approx((found.low, found.high), abs=1e-4)
    assert mirrored.log10_p == pytest.approx(found.log10_p, rel=1e-3)
    assert effect(low, inside).log10_p > -0.05


@pytest.mark.parametrize("kind", KINDS)
def test_a_group_that_a_covariate_determines_has_no_effect(kind):
    whole, _ = study(kind)
    assert "covariates" in effect(whole, whole.covariates["band"].codes == 1).untestable


@pytest.mark.parametrize("kind", ["binary", "count", "survival"])
def test_with_no_event_on_one_side_the_interval_is_open(kind):
    rows = np.arange(200)
    days = {} if kind == "binary" else {"days": 10 + rows % 7}
    whole = simple((rows >= 50) & (rows % 4 == 0), kind, **days)
    none, every = effect(whole, rows < 50), effect(whole, rows >= 50)
    assert (none.estimate, none.ci[0], every.estimate) == (0, 0, math.inf)
    assert 0.1 < none.ci[1] == pytest.approx(1 / every.ci[0]) and none.ci[1] < 0.3
    assert every.log10_p < -3


def test_five_people_with_many_rows_count_as_five():
    person = np.repeat(np.arange(105), 10)
    found = effect(simple(person < 20, person=person), person < 100)
    assert 10**found.log10_p == pytest.approx(0.34, abs=0.03)  # Fisher's test on people
    assert found.ci[0] < 1


def test_one_comparison_row_is_too_few():
    rows = np.arange(300)
    assert effect(simple(rows % 6 == 0), rows > 0).untestable.startswith("too few to compare")


def test_an_interval_implies_no_impossible_risk():
    rows = np.arange(100_000)
    found = effect(simple((rows < 5) | (rows % 2 == 0)), rows < 6)
    assert found.estimate == pytest.approx(5 / 6 / 0.5, rel=0.001)
    assert found.ci[1] * 0.5 < 1


def test_few_periods_are_compared_within_and_not_between():
    person, period = divmod(np.arange(4000), 4)
    sick = np.random.default_rng(0).random(4000) < np.where(period == 3, 0.4, 0.1)
    whole = simple(sick, person=person, period=period)
    assert effect(whole, period == 3).untestable.endswith("fewer than 5 periods are on one side")
    half = effect(whole, (period == 3) & (person % 2 == 0))
    assert half.within == ("periods",)
    assert half.ci[0] < 1 < half.ci[1]
    plain, shared = (effect(x, person < 300) for x in (simple(sick, person=person), whole))
    assert shared.ci == pytest.approx(plain.ci)


def test_crossed_subjects_and_periods_are_close_to_the_two_way_sandwich():
    rng = np.random.default_rng(0)
    person, period = divmod(np.arange(12_000), 60)
    risk = 0.2 * rng.uniform(0.4, 1.6, 200)[person] * rng.uniform(0.4, 1.6, 60)[period]
    sick, inside = rng.random(len(risk)) < risk, (period < 30) & (person < 150)
    theirs = sm.GLM(sick * 1.0, sm.add_constant(inside * 1.0), sm.families.Poisson()).fit(
        cov_type="cluster", cov_kwds={"groups": np.column_stack([person, period])}
    )
    ours = effect(simple(sick, person=person, period=period), inside)
    assert ours.value == pytest.approx(theirs.params[1], abs=1e-5)
    assert ours.standard_error == pytest.approx(theirs.bse[1], rel=0.1)
    assert ours.standard_error > 1.3 * effect(simple(sick, person=person), inside).standard_error


def test_a_matched_set_past_the_limit_is_refused():
    with pytest.raises(UserError, match="1,001 rows"):
        check_sets(np.zeros(1001, dtype=int))


def test_a_curved_confounder_is_removed_and_rows_that_lack_it_are_left_out():
    rng = np.random.default_rng(1)
    age = rng.uniform(0, 80, 20_000)
    extreme = abs(age - 40) / 40
    sick, inside = rng.random(len(age)) < 0.5 * extreme**2, rng.random(len(age)) < extreme
    age[:6000] = np.nan
    found = effect(simple(sick, adjust=["age"], age=age), inside)
    assert found.rows == 14_000
    assert found.ci[0] < 1 < found.ci[1] < 1.2 < 2 < effect(simple(sick), inside).estimate


def test_a_rule_is_compared_only_with_rows_that_were_measured():
    frame = outcome_table("binary")
    lacking = frame.assign(age=frame.age.where(frame.index % 3 > 0))
    assert rule_effect(study_of(lacking), RULE) == rule_effect(
        study_of(lacking.dropna(subset="age")), RULE
    )


def test_a_few_extreme_values_make_no_effect():
    values = np.random.default_rng(0).normal(size=500)
    values[:2] = 1e4
    assert effect(simple(values, "continuous"), np.arange(500) < 20).log10_p > math.log10(0.05)


def test_shifting_moves_the_estimate_and_both_limits():
    found = effect(*study("binary"))
    halved = found.shifted(-math.log(2))
    assert [halved.estimate, *halved.ci] == pytest.approx(np.r_[found.estimate, found.ci] / 2)
