import numpy as np
import pytest

from relspace_cli.config.rules import RulesConfig
from relspace_cli.rules.mining.mining import mine
from relspace_cli.rules.mining.paper import prepare
from relspace_cli.rules.search import exact
from relspace_cli.rules.search.covering import CountProblem
from relspace_cli.rules.search.kernels.grid import AXIS, EMPTY
from relspace_cli.rules.search.kernels.nodes import (
    HEADER,
    HIGH_INNER,
    HIGH_OUTER,
    HIGH_SIDE,
    LOW_INNER,
    LOW_OUTER,
    NEXT_AXIS,
    USED,
)
from relspace_cli.rules.search.layout import Layout, count_rows
from relspace_cli.rules.search.objective import FEASIBLE
from relspace_cli.rules.search.problem import Job
from relspace_cli.rules.search.search import Search
from relspace_cli.runtime.tasks import Runner
from relspace_cli.study.columns import Column
from tests.rules.naive import best_value, make_study, random_study, with_events


def random_settings(rng, study, **fixed):
    ranged = [name for name, x in study.variables.items() if x.kind != "nominal"]
    settings = {
        "search": "exact",
        "objective": rng.choice(["z", "lift"]),
        "min_size": int(rng.integers(2, len(study) // 3)),
        "min_lift": rng.choice([1, 1, 1.25, 1.6]),
        "max_variables": int(rng.integers(1, 4)),
        "max_levels": int(rng.integers(1, 4)),
        "missingness": rng.random() < 0.3,
        "permutations": 0,
        "max_rules": 1,
        "frontier": "none",
    }
    if rng.random() < 0.25:
        settings["require"] = ["v0"]
    if rng.random() < 0.25:
        settings["one_sided"] = {x: rng.choice(["high", "low", "either"]) for x in ranged}
    if rng.random() < 0.25 and not settings.get("require"):
        settings["steps"] = {"v0": rng.choice([0.5, 0.2])}
    if rng.random() < 0.25:
        settings["min_subjects"] = int(rng.integers(2, len(np.unique(study.subjects)) // 2))
    return RulesConfig(**settings | fixed)


def unaided(study, events, settings, stored=256):
    """A proof that starts with no rule in hand, so that it must find the best one itself."""
    layout, search = prepare(with_events(study, events), settings, 0)
    dense = Layout(layout.axes, layout.subjects, np.arange(1, stored) / stored)
    search = Search(dense.grid(events), search.objective, 0)
    prover = exact.Prover(CountProblem.of(search), Runner(), lambda: False)
    return prover, prover.start(None, FEASIBLE), search.objective


@pytest.mark.parametrize("seed", range(150))
def test_proof_equals_brute_force(seed):
    rng = np.random.default_rng(seed)
    study, events = random_study(rng, int(rng.integers(30, 150)))
    settings = random_settings(rng, study)
    prover, proof, objective = unaided(study, events, settings)
    while not proof.finished:
        prover.round(proof)
    found = None if proof.box is None else objective.value_of_score(proof.best)
    assert found == pytest.approx(best_value(study, events, settings))


@pytest.mark.parametrize("seed", range(60))
def test_proof_between_stored_cuts_equals_brute_force(seed):
    rng = np.random.default_rng(1000 + seed)
    rows = int(rng.integers(60, 200))
    variables, values = [(2, 30), (3, 11)][seed % 2]
    columns = [
        Column(f"v{i}", "numeric", (rng.integers(values, size=rows) * 0.3).round(1))
        for i in range(variables)
    ]
    study = make_study(columns, rng.integers(rows // 3, size=rows))
    events = rng.random(rows) < 0.25 + 0.3 * rng.random() * (columns[0].values > 1.5)
    settings = random_settings(rng, study, max_variables=variables)
    prover, proof, objective = unaided(study, events, settings, stored=int(rng.integers(2, 8)))
    while not proof.finished:
        prover.round(proof)
    found = None if proof.box is None else objective.value_of_score(proof.best)
    assert found == pytest.approx(best_value(study, events, settings))


@pytest.mark.parametrize(("purity", "dropped"), [(0.85, True), (0.801, True), (0.799, False)])
def test_the_worked_example_of_a_bound(purity, dropped, monkeypatch):
    """As in the docstring of `kernels.bounding`."""
    cell_events = np.array([[8, 6, 1], [6, 5, 1], [1, 1, 1]])
    y, x, place = np.indices((3, 3, 10)).reshape(3, -1)
    study = make_study([Column("x", "numeric", x * 1.0), Column("y", "numeric", y * 1.0)])
    settings = RulesConfig(objective="lift", min_size=10, min_lift=1, max_variables=2)
    prover, proof, objective = unaided(study, place < cell_events[y, x], settings)
    node = proof.nodes[0]
    node[:HEADER, AXIS] = 0, 1
    node[:HEADER, [LOW_OUTER, LOW_INNER, HIGH_INNER, HIGH_OUTER]] = 0, 0, 1, 2
    node[HEADER, [USED, NEXT_AXIS]] = 2, EMPTY
    work = prover.problem.workspace()
    monkeypatch.setattr(CountProblem, "workspace", lambda _: work)

    bar = purity - objective.prevalence
    result = prover.problem.advance(Job(node[None], bar, bar, budget=1))
    assert count_rows(prover.problem.grid, work.outer) == (25, 40)
    assert count_rows(prover.problem.grid, work.inner) == (8, 10)
    moved_in = work.stretches[:, 1][work.edges["side"] == HIGH_SIDE]
    assert moved_in[["charged", "shed"]].tolist() == [(9, 4), (8, 4)]
    assert (len(result.nodes) == 0 and result.best == bar) == dropped


def test_bound_is_true_at_every_stop(monkeypatch):
    monkeypatch.setattr(exact.Prover, "budget", 2)
    monkeypatch.setattr(exact, "OPENING_TASKS", 30)
    closed_in_steps = [len(set(checked_bounds(seed))) > 2 for seed in range(12)]
    assert sum(closed_in_steps) >= 10  # a very short proof has no pass with a margin


def checked_bounds(seed):
    rng = np.random.default_rng(2000 + seed)
    study, events = random_study(rng, 300, values=9)
    settings = RulesConfig(
        objective=["z", "lift"][seed % 2], min_size=40, min_lift=1, max_variables=3
    )
    truth = best_value(study, events, settings)
    prover, proof, objective = unaided(study, events, settings)
    proof.box, proof.best = objective.empty_boxes(1)[0], 1e-3  # a poor start
    bounds = []
    while not proof.finished:
        prover.round(proof)
        proof.allowance = np.inf
        bounds.append(objective.value_of_score(proof.bound))
    assert min(bounds) >= truth * (1 - 1e-9)
    assert bounds == sorted(bounds, reverse=True)
    assert bounds[-1] == pytest.approx(truth)
    return bounds


@pytest.mark.parametrize("seed", range(25))
def test_each_rule_is_best_on_the_rows_left(seed):
    rng = np.random.default_rng(3000 + seed)
    study, events = random_study(rng, 90)
    settings = random_settings(rng, study, max_rules=3)
    mining = mine(with_events(study, events), settings, seed, Runner())
    left = np.ones_like(events)
    for i, certificate in enumerate(mining.certificates):
        assert certificate.optimal
        assert certificate.best == pytest.approx(best_value(study, events, settings, left))
        if i < len(mining.rules):
            inside = mining.rules[i].rule.rows(study.variables) & left
            assert (inside.sum(), events[inside].sum()) == (certificate.size, certificate.positives)
            left &= ~inside
    assert mining.complete


def test_bins_limit_the_cuts():
    x = np.arange(100.0)
    study, events = make_study([Column("x", "numeric", x)]), (x >= 33) & (x <= 57)
    settings = {"search": "exact", "min_size": 5, "permutations": 0, "max_rules": 1}
    texts = [
        str(
            mine(with_events(study, events), RulesConfig(**settings, bins=bins), 0, Runner())
            .rules[0]
            .rule
        )
        for bins in (10, "all")
    ]
    assert texts == ["30 <= x <= 59", "33 <= x <= 57"]


def test_exact_frontier_equals_brute_force():
    study, events = random_study(np.random.default_rng(5), 120)
    settings = RulesConfig(
        search="exact",
        objective="z",
        min_size=16,
        max_variables=2,
        frontier="exact",
        permutations=0,
        max_rules=1,
    )
    points = mine(with_events(study, events), settings, 0, Runner()).frontier
    assert [point.min_size for point in points] == [4, 8, 16, 32, 64]
    for point in points:
        at_size = {"objective": "lift", "min_lift": 1, "min_size": point.min_size}
        assert point.proved
        truth = best_value(study, events, settings.model_copy(update=at_size))
        assert point.lift == pytest.approx(truth)
