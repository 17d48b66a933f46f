"""The description of a study and its rules, as `validation.json` holds it."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from relspace_cli.rules.description.overlap import overlap
from relspace_cli.rules.description.performance import Predictions, performance
from relspace_cli.rules.description.profiles import profile
from relspace_cli.runtime.tasks import Runner
from relspace_cli.study.population import population
from relspace_cli.study.rule import Rule, variables_of
from relspace_cli.study.study import Study

FEWEST_DRAWN = 10  # subjects behind a point, unless the least cell size is larger


def describe(
    study: Study,
    tested_on: Study | None,
    rules: Mapping[str, Rule],
    passed: Collection[str],
    predictions: Predictions | None,
    least_cell: int,
    runner: Runner,
) -> dict[str, Any]:
    """`predictions` are for the rows of `tested_on`. The first rule is described even if it
    failed, and the others if they `passed`."""
    shown = {x: rule for i, (x, rule) in enumerate(rules.items()) if x in passed or not i}
    names = variables_of(shown.values())
    description: dict[str, Any] = {"population": by_outcome(study, names, runner)}
    if tested_on is None:
        return description
    rows = tested_on.narrowed(names)
    fewest = max(FEWEST_DRAWN, least_cell)
    conditions = [(rule, i) for rule in shown.values() for i in range(len(rule.conditions))]
    runner = runner.for_models(len(conditions), len(rows))
    profiles = iter(runner.map(profile, (rows, fewest), conditions, forks=True))
    return description | {
        "profiles": {x: [next(profiles) for _ in rule.conditions] for x, rule in shown.items()},
        "overlap": overlap(rows, {x: shown[x] for x in shown if x in passed}, fewest),
        "performance": performance(rows, predictions, fewest) if predictions else None,
    }


def by_outcome(study: Study, first: Sequence[str], runner: Runner) -> dict[str, Any]:
    """Who was studied: the rows with an event, or above a measurement's median, and the others."""
    outcome, used = study.outcome, study.used
    threshold = 0.0 if outcome.has_events else float(np.median(outcome.values[used]))
    above = outcome.values > threshold
    groups = {"with": used & above, "without": used & ~above}
    variables = list(dict.fromkeys([*first, *study.variables]))
    return {"threshold": threshold, **population(study, groups, variables, runner)}
