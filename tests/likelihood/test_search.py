"""The kernels against plain enumeration, and what the search makes of known truths."""

import itertools

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from benchmarks.planted import Design, draw, study_of
from relspace_cli.config.rules import RulesConfig
from relspace_cli.rules.likelihood.search import QUICK, THOROUGH, best_box
from relspace_cli.rules.likelihood.settings import first_objective
from relspace_cli.rules.mining.mining import mine
from relspace_cli.runtime.tasks import Runner
from tests.rules.naive import random_study, with_events

RULE = ("a >= 60 and b <= 50",)


def naive_score(objective, box):
    """The definition, from the rows alone."""
    space, residuals = objective.space, objective.residuals
    axes = [space.axes[condition[0]] for condition in box]
    inside = np.all([axis.rows_of(x) for axis, x in zip(axes, box, strict=True)], axis=0)
    compared = np.all([axis.position < axis.positions for axis in axes], axis=0)
    sides = [
        (residuals.excess[x].sum(), residuals.variance[x].sum())
        for x in (inside, compared & ~inside, compared)
    ]
    if inside.sum() < objective.limits.min_size or not sides[1][1]:
        return -np.inf
    if sides[0][0] / sides[0][1] <= sides[1][0] / sides[1][1] + 1e-12:
        return -np.inf

    def deviance(excess, variance, skew=residuals.skew):
        if abs(skew) < 1e-9:
            return excess**2 / variance
        x = skew * excess / variance
        at = max(x, -0.9)
        value = (
            (1 + at) * np.log(1 + at)
            - at
            + np.log(1 + at) * (x - at)
            + (x - at) ** 2 / (2 + 2 * at)
        )
        return 2 * variance * value / skew**2

    return deviance(*sides[0]) + deviance(*sides[1]) - deviance(*sides[2]) - objective.paid(box)


def conditions(number, axis):
    if axis.nominal:
        return [[number, level, -1] for level in range(axis.positions)]
    ends = itertools.combinations(range(axis.positions + 1), 2)
    return [[number, low, high] for low, high in ends if high - low < axis.positions]


def objective_of(seed, **settings):
    study, events = random_study(np.random.default_rng(seed), 200, variables=4)
    return first_objective(with_events(study, events), RulesConfig(max_levels=1, **settings))


@pytest.mark.parametrize("seed", range(12))
def test_the_best_single_condition_is_found(seed):
    objective = objective_of(seed, max_variables=1)
    every = [
        x for number, axis in enumerate(objective.space.axes) for x in conditions(number, axis)
    ]
    best = max(naive_score(objective, np.array([x])) for x in every)
    found = best_box(objective, QUICK)
    assert found.score == approx(best, abs=1e-5)
    scaled = (naive_score(objective, np.array([x])) / objective.design_effects[x[0]] for x in every)
    assert found.best_condition == approx(max(scaled), abs=1e-5)


@pytest.mark.parametrize("seed", range(12))
def test_no_change_of_one_condition_improves_the_box_found(seed):
    objective = objective_of(seed, max_variables=3)
    found = best_box(objective, THOROUGH)
    assert found.score == approx(naive_score(objective, found.box), abs=1e-5)
    assert found.score == approx(objective.score(found.box))
    kept = [np.delete(found.box, slot, axis=0) for slot in range(len(found.box))]
    for rest in kept + [found.box] * (len(found.box) < 3):
        for number, axis in enumerate(objective.space.axes):
            if number not in rest[:, 0]:
                scores = (
                    naive_score(objective, np.vstack([rest, x])) for x in conditions(number, axis)
                )
                assert max(scores) <= found.score + 1e-5


def rules_of(table, keys=None, seed=0, **settings):
    study = study_of(table, {"subject": None, **(keys or {})})
    mining = mine(
        study, RulesConfig(**{"permutations": 39, "frontier": "none"} | settings), seed, Runner()
    )
    return mining.rules


def variables(rules):
    return [sorted(x.variable for x in mined.rule.conditions) for mined in rules]


@pytest.mark.parametrize(
    "design",
    [
        Design(3000, RULE, 4),
        Design(3000, RULE, 4, (0.03, 0.1, 0.4)),
        Design(3000, RULE, 4, tested=True),
        Design(3000, RULE, 4, correlation=0.5),
        Design(4000, RULE, 4, visits=20, periods=20, frailty=0.5),
        Design(1500, RULE, 3, 1.0, kind="count"),
        Design(1200, RULE, 3, 0.5, kind="survival"),
        Design(800, RULE, 1.0, kind="continuous"),
        Design(1200, RULE, 5, kind="matched"),
        Design(2500, RULE, 4, kind="weighted"),
    ],
)
def test_the_planted_rule_is_the_only_one_and_noise_gives_none(design):
    assert variables(rules_of(*draw(design, np.random.default_rng(0)))) == [["a", "b"]]
    assert rules_of(*draw(design.null, np.random.default_rng(0))) == []


def test_bounds_are_round_and_their_ranges_hold_the_truth():
    (mined,) = rules_of(*draw(Design(4000, RULE, 5), np.random.default_rng(1)))
    assert str(mined.rule) == "a >= 60 and b <= 50"
    ranges = {x.variable: (x.low, x.high) for x in mined.bounds}
    assert 55 < ranges["a"][0] <= 60 <= ranges["a"][1] < 65
    assert 45 < ranges["b"][0] <= 50 <= ranges["b"][1] < 55


def test_both_squares_of_a_checkerboard_are_found():
    design = Design(3000, ("a >= 50 and b >= 50", "a < 50 and b < 50"), 4)
    rules = rules_of(*draw(design, np.random.default_rng(0)))
    ends = sorted([(x.min or 0, x.max or 100) for x in mined.rule.conditions] for mined in rules)
    assert variables(rules) == [["a", "b"]] * 2
    assert np.array(ends) == approx(np.array([[(0, 50)] * 2, [(50, 100)] * 2]), abs=3)


def test_separate_factors_get_separate_rules_and_a_nested_step_keeps_one_bound():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"score": rng.integers(6, size=8000), "netuse": rng.integers(2, size=8000)}
    )
    log_odds = -3 + 1.2 * (table.score <= 3) + 1.5 * (table.score <= 0) + (table.netuse == 0)
    rules = rules_of(table.assign(y=(rng.logistic(size=8000) < log_odds) * 1))
    assert {str(x.rule) for x in rules} == {"score <= 3", "score <= 0", "netuse = 0"}


def test_a_proxy_of_a_covariate_makes_no_rule():
    rng = np.random.default_rng(0)
    age = rng.uniform(0, 80, 3000).round()
    table = pd.DataFrame({"age": age, "grey": (age + rng.normal(0, 10, 3000)).round()})
    table["y"] = (rng.logistic(size=3000) < ((age - 30) / 25) ** 2 - 2.5) * 1
    assert variables(rules_of(table.drop(columns="age"))) != []
    assert rules_of(table, {"adjust": "age"}) == []


def test_the_rows_of_a_few_people_make_no_rule():
    rng = np.random.default_rng(0)
    person = np.repeat(np.arange(60), 40)
    table = pd.DataFrame({"person": person, "height": rng.permutation(60)[person] * 1.7})
    table["y"] = (rng.random(len(table)) < np.where(table.height > 96, 0.9, 0.1)) * 1
    assert all(x.subjects >= 5 for x in rules_of(table, {"subject": "person"}))
    assert rules_of(table)[0].size == 120  # as it would be if they were all different people


def test_a_few_extreme_measurements_make_no_rule():
    table, keys = draw(Design(500, RULE, 0, kind="continuous"), np.random.default_rng(0))
    table.loc[table["a"].nlargest(3).index, "y"] = 1e7
    assert rules_of(table, keys) == []


def test_direction_low_finds_the_protected():
    table, keys = draw(Design(4000, RULE, 0.2, 0.4), np.random.default_rng(0))
    assert variables(rules_of(table, keys | {"direction": "low"})) == [["a", "b"]]


def test_limits_hold():
    table, keys = draw(Design(3000, ("a >= 60",), 4), np.random.default_rng(0))
    table.loc[(table.a >= 60) & (table.noise0 > 1), "y"] |= np.random.default_rng(1).integers(2)
    assert all("noise2" in names for names in variables(rules_of(table, keys, require="noise2")))
    assert all(x.size >= 1500 for x in rules_of(table, keys, min_size=1500))
    (stepped, *_) = rules_of(table, keys, steps={"a": 7}, max_variables=1)
    assert stepped.rule.conditions[0].min in (56, 63)


def test_the_frontier_shows_what_min_lift_gives():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"dose": rng.integers(100, size=5000)})
    table["y"] = (rng.logistic(size=5000) < table.dose / 20 - 4.5) * 1
    points = mine(
        study_of(table, {"subject": None}), RulesConfig(permutations=0), 0, Runner()
    ).lift_frontier
    assert points
    for point in points:
        first = rules_of(table, min_lift=point.min_lift, max_rules=1)[0]
        assert (str(first.rule), first.lift) == (point.text, approx(point.lift))
        assert first.lift >= point.min_lift


def test_rules_depend_neither_on_the_seed_nor_on_the_order_of_rows():
    table, keys = draw(Design(2000, RULE, 4, visits=5, frailty=0.5), np.random.default_rng(3))
    texts = [
        [str(x.rule) for x in rules_of(table.sample(frac=1, random_state=seed), keys, seed)]
        for seed in range(3)
    ]
    assert texts[0] == texts[1] == texts[2] != []
