import itertools
from dataclasses import replace

import numpy as np
import pytest

from relspace_cli.config.rules import RulesConfig
from relspace_cli.rules.likelihood.exact import LikelihoodProblem, prove
from relspace_cli.rules.likelihood.kernels.sums import ROWS
from relspace_cli.rules.likelihood.objective import Likelihood, Limits
from relspace_cli.rules.likelihood.search import Found
from relspace_cli.rules.likelihood.space import Space
from relspace_cli.rules.search import exact
from relspace_cli.rules.search.axes import make_axes
from relspace_cli.runtime.tasks import Deadline, Runner
from relspace_cli.stats.working import Residuals
from relspace_cli.study.columns import Column
from tests.rules.naive import make_study, random_study, with_events
from tests.rules.test_exact import random_settings

NOTHING = Found(np.empty((0, 4), dtype=int), -np.inf)


def random_residuals(rng, events):
    """Of each kind of outcome, in either direction."""
    rows, kind = len(events), rng.integers(5)
    if kind < 2:  # yes/no, within a few strata or beyond a covariate
        risk = rng.choice([0.2, 0.3, 0.5], rows) if kind else rng.uniform(0.05, 0.6, rows)
        residuals = Residuals(events - risk, risk * (1 - risk), 0.4)
    elif kind == 2:  # counts
        expected = rng.uniform(0.2, 2, rows)
        residuals = Residuals(rng.poisson(expected * (0.4 + 2 * events)) - expected, expected, 1.0)
    elif kind == 3:  # a measurement with outliers
        residuals = Residuals(rng.standard_t(3, rows) + 2 * events - 0.7, np.ones(rows), 0.0)
    else:  # survey weights
        weight = rng.lognormal(0, 0.7, rows)
        residuals = Residuals(weight * (events - 0.3), weight**2 * 0.21, 0.8)
    return residuals.reversed() if rng.random() < 0.3 else residuals


def random_objective(rng, study, events, settings):
    """Design effects below 1 lower the penalties, so that small tables have long rules."""
    space = Space(
        with_events(study, events), make_axes(study.variables, settings), settings.max_levels
    )
    limits = Limits(
        min_size=settings.min_size // 2,
        max_variables=settings.max_variables,
        min_subjects=settings.min_subjects,
        min_risk=settings.min_lift * events.mean() if settings.min_lift > 1 else 0.0,
        required=tuple(space.variables[name] for name in settings.require),
    )
    effects = rng.uniform(0.5, 1, len(space.axes)) * rng.choice([0, 0.05, 0.2, 1])
    return Likelihood(space, limits, random_residuals(rng, events), effects)


def conditions_of(axis, max_levels):
    """The rows of each condition on an axis, and its number of bounds or levels."""
    count = axis.positions
    if axis.nominal:
        for size in range(1, min(max_levels, count - 1) + 1):
            for levels in itertools.combinations(range(count), size):
                yield np.isin(axis.position, levels), size
        return
    for low, high in itertools.combinations(range(count + 1), 2):
        if axis.opens[low] and axis.closes[high] and high - low < count:
            yield (axis.position >= low) & (axis.position < high), (low > 0) + (high < count)


def best_score(objective):
    """Of every box, or None if none scores above 0."""
    space, limits = objective.space, objective.limits
    language = [
        [np.array(part) for part in zip(*conditions_of(axis, space.max_levels), strict=True)]
        for axis in space.axes
    ]
    owner = np.eye(space.study.subjects.max() + 1, dtype=np.float32)[space.study.subjects]
    best = 0.0
    for count in range(1, limits.max_variables + 1):
        for axes in itertools.combinations(range(len(space.axes)), count):
            variables = {space.variables[space.axes[i].column.name] for i in axes}
            if len(variables) < count or not set(limits.required) <= variables:
                continue
            measured = np.all([space.axes[i].position < space.axes[i].positions for i in axes], 0)
            rows, paid = measured[None], np.zeros(1)
            for i in axes:
                masks, shapes = language[i]
                rows = (rows[:, None] & masks).reshape(-1, len(measured))
                paid = (paid[:, None] + objective.penalty[i, shapes]).ravel()
                large = rows @ objective.sums[:, ROWS] >= limits.min_size
                rows, paid = rows[large], paid[large]
            scores = objective.ratios(rows @ objective.sums, measured @ objective.sums) - paid
            if limits.min_subjects > 1:
                scores = scores[(rows @ owner > 0).sum(axis=1) >= limits.min_subjects]
            best = scores.max(initial=best)
    return best if best > 1e-6 else None


def check_proof(objective):
    """It starts with no rule in hand, so that it must find the best one itself."""
    found, certificate = prove(objective, NOTHING, 0, Runner(), Deadline(None), "a rule")
    assert certificate.optimal
    assert certificate.best == pytest.approx(best_score(objective), abs=2e-6)
    assert certificate.upper_bound == certificate.best
    assert found is NOTHING or objective.score(found.box) == certificate.best


@pytest.mark.parametrize("seed", range(150))
def test_proof_equals_brute_force(seed):
    rng = np.random.default_rng(seed)
    study, events = random_study(rng, int(rng.integers(30, 400)))
    check_proof(random_objective(rng, study, events, random_settings(rng, study)))


@pytest.mark.parametrize("seed", range(60))
def test_proof_between_stored_cuts_equals_brute_force(seed, monkeypatch):
    rng = np.random.default_rng(1000 + seed)
    monkeypatch.setattr(
        "relspace_cli.rules.search.layout.MOST_STORED_CUTS", int(rng.integers(2, 12))
    )
    rows = int(rng.integers(60, 200))
    variables, values = [(2, 25), (3, 8)][seed % 2]
    drawn = rng.integers(values, size=(variables, rows)) * 0.3
    drawn[1, (drawn[0] < 0.5) & (rng.random(rows) < 0.5)] = np.nan
    columns = [Column(f"v{i}", "numeric", x.round(1)) for i, x in enumerate(drawn)]
    study = make_study(columns, rng.integers(rows // 3, size=rows))
    events = rng.random(rows) < 0.25 + 0.4 * rng.random() * (drawn[0] > 1.5)
    settings = random_settings(rng, study, max_variables=variables)
    check_proof(random_objective(rng, study, events, settings))


@pytest.mark.parametrize("seed", range(6))
def test_bound_is_true_at_every_stop(seed, monkeypatch):
    monkeypatch.setattr(exact.Prover, "budget", 1)
    monkeypatch.setattr(exact, "OPENING_TASKS", 5)
    rng = np.random.default_rng(2000 + seed)
    study, events = random_study(rng, 300, values=9)
    settings = RulesConfig(min_size=20, min_lift=1, max_variables=3)
    objective = random_objective(rng, study, events, settings)
    prover = exact.Prover(LikelihoodProblem.of(objective, 0), Runner(), lambda: False)
    proof, bounds = prover.start(None, 0.0), []
    while not proof.finished:
        prover.round(proof)
        proof.allowance = np.inf
        bounds.append(proof.bound)
    assert bounds == sorted(bounds, reverse=True)
    assert len(set(bounds)) > 2
    assert bounds[-1] == pytest.approx(best_score(objective) or 0, abs=2e-6)


@pytest.mark.parametrize("seed", range(25))
def test_proof_against_the_level_expected_equals_brute_force(seed):
    rng = np.random.default_rng(3000 + seed)
    study, events = random_study(rng, 200)
    objective = random_objective(rng, study, events, random_settings(rng, study, min_subjects=1))
    check_proof(replace(objective, reference=1e14, copies=(rng.random(200) < 0.8) * 1.0))


def test_a_long_proof_is_given_up_with_a_true_bound_if_it_must_be_cheap(monkeypatch):
    monkeypatch.setattr(exact.Prover, "budget", 1)
    monkeypatch.setattr(exact, "OPENING_TASKS", 5)
    monkeypatch.setattr(exact, "CHEAP_TASKS", 50)
    rng = np.random.default_rng(4)
    study, events = random_study(rng, 300, values=9)
    objective = random_objective(rng, study, events, RulesConfig(min_size=20, min_lift=1))
    _, certificate = prove(objective, NOTHING, 0, Runner(), Deadline(None), "a rule", if_cheap=True)
    assert not certificate.optimal
    assert certificate.upper_bound > best_score(objective)


def test_the_command_proves_the_planted_rule_on_any_number_of_cores(project, study):
    config = study(rules={"search": "exact", "objective": "likelihood", "max_variables": 3})
    done = project.run("mine-rules", config, "--jobs", 1)
    result = project.result("rules.json")
    (rule,) = result["rules"]
    assert rule["text"] == "age [years] <= 15 and net=on-bed = False"
    proof = rule["certificate"]
    assert proof == result["certificate"]
    assert proof["optimal"]
    assert proof["best"] == proof["upper_bound"] == pytest.approx(rule["score"])
    assert "Proved too: no further rule" in " ".join(done.stdout.split())
    project.run("mine-rules", config, "--jobs", 3)
    assert project.result("rules.json") == result


def test_the_command_proves_that_noise_holds_no_rule(project, study, table):
    table["attack"] = np.random.default_rng(1).permutation(table["attack"])
    rules = {"search": "exact", "objective": "likelihood", "max_variables": 2}
    project.run("mine-rules", study(table, rules=rules))
    result = project.result("rules.json")
    assert (result["rules"], result["complete"]) == ([], True)
    assert (result["certificate"]["optimal"], result["certificate"]["best"]) == (True, None)
    assert result["proof"].endswith("pays for its conditions.")
