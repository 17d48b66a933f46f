import itertools
from dataclasses import replace

import numpy as np
import pytest

from relspace_cli.config.rules import RulesConfig
from relspace_cli.errors import UserError
from relspace_cli.rules.mining.mining import mine
from relspace_cli.runtime.tasks import Runner
from relspace_cli.study.columns import Column
from relspace_cli.study.outcomes.binary import Binary
from relspace_cli.study.outcomes.continuous import Continuous
from relspace_cli.study.outcomes.count import Count
from tests.rules.naive import language, make_study, random_study


def settings(**given):
    return RulesConfig(**{"objective": "z", "permutations": 0, "min_size": 15} | given)


def with_values(study, kind, values):
    return replace(study, outcome=kind(Column("y", "numeric", values), values))


def outcome_and_z(rng, study, events, case):
    """A study, and the textbook z of each of some sets of its rows."""
    if case != "weighted low risk":  # with equal person-time, a count's z is that of its mean
        counts = case == "count"
        y = rng.poisson(2.0 + 2 * events) * 1.0 if counts else rng.lognormal(events, 1)
        return with_values(
            study, Count if counts else Continuous, y
        ), lambda rows: (rows @ y / rows.sum(1) - y.mean()) / (y.std() / np.sqrt(rows.sum(1)))
    weights = rng.uniform(0.2, 3, len(events))
    design = replace(study.design, weights=weights)
    risk = np.average(events, weights=weights)
    low = replace(study, design=design, outcome=replace(Binary.of(events), direction="low"))
    return (
        low,
        lambda rows: (
            rows @ (weights * (risk - events)) / np.sqrt(rows @ weights**2 * risk * (1 - risk))
        ),
    )


@pytest.mark.parametrize("case", ["measurement", "count", "weighted low risk"])
@pytest.mark.parametrize("search", ["hypercube", "exact"])
@pytest.mark.parametrize("seed", range(3))
def test_the_first_rule_has_the_best_z_of_all(case, search, seed):
    rng = np.random.default_rng(seed)
    study, events = random_study(rng, 200)
    study, z = outcome_and_z(rng, make_study(list(study.variables.values())), events, case)
    given = settings(search=search, max_variables=2, max_rules=2)
    singles = [language(column, given) for column in study.variables.values()]
    pairs = [(a[:, None] & b).reshape(-1, 200) for a, b in itertools.combinations(singles, 2)]
    rows = np.vstack(singles + pairs)
    best = z(rows[rows.sum(1) >= 15]).max()

    mining = mine(study, given, seed, Runner())
    assert mining.rules[0].z == pytest.approx(best)
    for mined in mining.rules:
        assert z(mined.rule.rows(study.variables)[None]) == pytest.approx([mined.z])
    if search == "exact":
        assert mining.certificates[0].upper_bound == pytest.approx(best)


def test_p_search_tells_an_effect_from_noise_and_from_a_difference_between_sites():
    rng = np.random.default_rng(0)
    site, x = rng.integers(2, size=500), rng.normal(size=(3, 500))
    x[2] += 3 * site
    study = make_study([Column(f"x{i}", "numeric", row) for i, row in enumerate(x)], cohorts=site)

    def p_search(mean):
        measured = with_values(study, Continuous, rng.normal(mean, 1, 500))
        given = settings(permutations=19, max_rules=1)
        return mine(measured, given, 0, Runner()).rules[0].p_search

    assert p_search(1.0 * (x[0] > 0)) == 0.05
    assert np.median([p_search(0.0) for _ in range(5)]) > 0.15
    assert np.median([p_search(2.0 * site) for _ in range(5)]) > 0.15


def test_lift_is_refused_for_a_measurement():
    study, events = random_study(np.random.default_rng(0), 100)
    with pytest.raises(UserError, match="Choose likelihood or z"):
        mine(with_values(study, Continuous, events * 2.5), settings(objective="lift"), 0, Runner())


@pytest.mark.parametrize("kind", ["continuous", "count", "survival"])
def test_the_command_finds_the_planted_rule(project, study, table, kind):
    data = {"outcome_type": kind}
    if kind != "continuous":
        table["days"], data["time"] = np.random.default_rng(0).integers(20, 30, len(table)), "days"
    rules = {"objective": "z", "max_variables": 2, "permutations": 19}
    done = project.run("mine-rules", study(table, data=data, rules=rules))
    best = project.result("rules.json")["rules"][0]
    assert [x["variable"] for x in best["conditions"]] == ["age [years]", "net=on-bed"]
    assert best["p_search"] == 0.05
    assert best["text"] in done.stdout
