import itertools

import numpy as np
import pytest

from relspace_cli.config.conditions import Condition
from relspace_cli.rules.validation import optimality
from relspace_cli.rules.validation.optimality import check_optimality
from relspace_cli.runtime.tasks import Runner
from relspace_cli.study.columns import Column
from relspace_cli.study.outcomes.binary import Binary
from relspace_cli.study.outcomes.count import Count
from relspace_cli.study.rule import Rule
from relspace_cli.study.study import Study


def case(seed, values):
    rng = np.random.default_rng(seed)
    table = rng.integers(values, size=(3, 250)) * 1.0
    table[0, :20] = np.nan
    variables = {name: Column(name, "numeric", row) for name, row in zip("abc", table, strict=True)}
    variables["d"] = Column("d", "nominal", rng.integers(2, size=250) * 1.0, ("no", "yes"))
    ranges = (Condition(variable=name, min=1, max=values - 2) for name in "abc")
    return (
        Rule((*ranges, Condition(variable="d", levels=["yes"]))),
        variables,
        rng.random(250) < 0.4,
    )


@pytest.mark.parametrize("seed", range(5))
def test_census_equals_brute_force(seed):
    rule, variables, events = case(seed, 5)
    result = check_optimality(rule, Study.of(variables, Binary.of(events)), 0, Runner())
    own = rule.rows(variables)
    assert len(result.checks) == 7
    for check in result.checks:
        fixed = Rule(tuple(x for x in rule.conditions if x.variable not in check.variables))
        ranges = list(itertools.combinations_with_replacement(range(5), 2))
        purities = []
        for choice in itertools.product(ranges, repeat=len(check.variables)):
            rows = fixed.rows(variables)
            for name, (low, high) in zip(check.variables, choice, strict=True):
                rows &= (variables[name].values >= low) & (variables[name].values <= high)
            if rows.sum() >= own.sum():
                purities.append(events[rows].mean())
        assert check.combinations == 15 ** len(check.variables)
        assert check.as_large == len(purities) - 1 == len(check.points) - 1
        assert check.better == sum(purity > events[own].mean() for purity in purities)
        assert check.best_lift == pytest.approx(
            max(purities) / events[~rule.unknown(variables)].mean()
        )
        assert events[check.best.rows(variables)].mean() == pytest.approx(max(purities))


def test_grouped_values_keep_the_rules_own_bounds(monkeypatch):
    monkeypatch.setattr(optimality, "MOST_FOR_ALL", 50_000)
    rule, variables, events = case(0, 40)
    check = check_optimality(rule, Study.of(variables, Binary.of(events)), 0, Runner()).checks[-1]
    assert not check.every_value
    assert check.combinations <= 50_000
    assert check.best.rows(variables).sum() == check.best_size >= rule.rows(variables).sum()


def test_the_lowest_rate_among_ranges_with_as_much_time_at_risk():
    rule, variables, _ = case(1, 5)
    rng = np.random.default_rng(0)
    counts, time = rng.poisson(2, 250) * 1.0, rng.uniform(0.1, 3, 250)
    study = Study.of(variables, Count(Column("y", "numeric", counts), counts, time, "low"))
    check = check_optimality(rule, study, 0, Runner()).checks[1]
    own, rest = rule.rows(variables), np.delete(rule.met(variables), 1, axis=0).all(axis=0)
    values = variables["b"].values
    ranges = itertools.combinations_with_replacement(range(5), 2)
    groups = [rest & (values >= low) & (values <= high) for low, high in ranges]
    rates = [counts[x].sum() / time[x].sum() for x in groups if time[x].sum() >= time[own].sum()]
    assert check.better == sum(rate < counts[own].sum() / time[own].sum() for rate in rates) > 0
    assert check.best_level == pytest.approx(min(rates))
    assert sorted(check.points[:, 1]) == pytest.approx(sorted(rates))
