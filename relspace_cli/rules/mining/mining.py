"""Mining rules on the learning rows: search, describe, minimize, and check against chance."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from relspace_cli.config.rules import RulesConfig
from relspace_cli.errors import UserError
from relspace_cli.rules.search.axes import make_axes
from relspace_cli.rules.search.chance import Chance, Trial, check_chance, quick_best
from relspace_cli.rules.search.covering import Certificate, ExactSearch
from relspace_cli.rules.search.describing import describe
from relspace_cli.rules.search.exact import compile_proofs
from relspace_cli.rules.search.frontier import FrontierPoint, frontier
from relspace_cli.rules.search.hypercube import hypercube, seed_count
from relspace_cli.rules.search.layout import Layout
from relspace_cli.rules.search.minimizing import distinct_boxes, greedy_cover
from relspace_cli.rules.search.objective import FEASIBLE, Objective, z_score
from relspace_cli.rules.search.search import Search
from relspace_cli.rules.search.settings import check_constraints, make_objective
from relspace_cli.runtime.tasks import Deadline, Runner
from relspace_cli.stats.shuffling import OutcomeShuffler
from relspace_cli.study.rule import Rule
from relspace_cli.study.study import Study


@dataclass(frozen=True)
class MinedRule:
    """A rule with its figures on the learning rows."""

    id: str
    rule: Rule
    size: int
    positives: int
    subjects: int
    unknown: int
    purity: float
    lift: float
    z: float
    p_search: float | None
    minimized: bool


@dataclass(frozen=True)
class Mining:
    rules: list[MinedRule]
    objective: Objective
    coverage: float
    seeds: int
    complete: bool
    chance: Chance | None
    local_optima: int | None  # the rest comes from one kind of search only
    certificates: list[Certificate]  # of each rule in turn, then of the search for one more
    frontier: list[FrontierPoint]


def prepare(learning: Study, settings: RulesConfig, seed: int) -> tuple[Layout, Search]:
    """Check the settings, lay the rows out and settle `min_lift: auto`."""
    events = learning.events
    check_constraints(settings, learning.variables)
    axes = make_axes(learning.variables, settings)
    if not axes:
        raise UserError(
            "no variable varies in the learning rows. Check data.exclude and data.where."
        )
    layout = Layout(axes, learning.subjects)
    search = Search(layout.grid(events), make_objective(settings, layout, events), seed)
    auto = _auto_lift(search)  # also compiles the kernels before any clock starts
    if settings.min_lift == "auto":
        search = replace(search, objective=replace(search.objective, min_lift=auto))
    return layout, search


def mine(
    learning: Study,
    settings: RulesConfig,
    seed: int,
    runner: Runner,
    graph: bool = True,
) -> Mining:
    """`graph` asks for the signal intensity graph, a third of the check against chance."""
    layout, search = prepare(learning, settings, seed)
    objective, events = search.objective, learning.events
    local_optima = None
    certificates: list[Certificate] = []
    points: list[FrontierPoint] = []
    if settings.search == "exact":
        compile_proofs(search)
        exact = ExactSearch(layout, events, seed, runner, Deadline(settings.time_limit))
        boxes, certificates = exact.cover(objective, settings.max_rules)
        complete = certificates[-1].optimal
        if settings.frontier != "none":
            points = frontier(exact, objective, certificates[0], settings.frontier == "exact")
            complete &= settings.frontier == "quick" or all(point.proved for point in points)
    else:
        pool, complete = hypercube(search, runner, Deadline(settings.time_limit).passed)
        feasible = pool.boxes[pool.scores > FEASIBLE]
        boxes, local_optima = distinct_boxes(search, feasible, settings), len(feasible)
    found = [describe(box, layout.axes, settings) for box in boxes]
    if settings.search == "hypercube":
        found.sort(key=lambda rule: _rank(rule, learning, objective))

    chance = None
    if settings.permutations and not runner.signal:
        shuffler = OutcomeShuffler(learning.subjects, learning.cohort.codes)
        trial = Trial(layout, events, shuffler, objective, seed)
        until = Deadline(settings.time_limit).passed
        chance = check_chance(trial, settings.permutations, runner, until, graph)
        complete &= chance.complete
    rules, coverage = _measure(found, learning, objective, chance)
    return Mining(
        rules=rules,
        objective=objective,
        coverage=coverage,
        seeds=seed_count(search),
        complete=complete and not runner.signal,
        chance=chance,
        local_optima=local_optima,
        certificates=certificates,
        frontier=points,
    )


def _rank(rule: Rule, learning: Study, objective: Objective) -> tuple[Fraction, int, int, str]:
    """Best first, compared exactly; then the larger, the shorter, and by text."""
    inside, events = rule.rows(learning.variables), learning.events
    size = int(inside.sum())
    excess = int(events[inside].sum()) - Fraction(size * int(events.sum()), len(events))
    merit = excess / size if objective.name == "lift" else excess * abs(excess) / size
    return -merit, -size, len(rule.conditions), str(rule)


def _auto_lift(search: Search) -> float:
    """Halfway between 1 and the quick search's best lift, rounded down so that it prints whole."""
    events, size = quick_best(replace(search, objective=replace(search.objective, name="lift")))
    halfway = (1 + events / size / search.objective.prevalence) / 2
    return max(1.0, math.floor(100 * halfway) / 100)


def _measure(
    found: list[Rule],
    learning: Study,
    objective: Objective,
    chance: Chance | None,
) -> tuple[list[MinedRule], float]:
    """The rules counted from their printed conditions, and their coverage."""
    if not found:
        return [], 0.0
    ranked = [(rule, rule.rows(learning.variables)) for rule in found]
    held = np.array([inside[learning.events] for _, inside in ranked])
    minimized = greedy_cover(held)
    rules = []
    for number, (rule, inside) in enumerate(ranked):
        size, positives = inside.sum(), held[number].sum()
        z = float(z_score(positives, size, objective.prevalence))
        rules.append(
            MinedRule(
                id=f"R{number + 1}",
                rule=rule,
                size=int(size),
                positives=int(positives),
                subjects=len(np.unique(learning.subjects[inside])),
                unknown=int(rule.unknown(learning.variables).sum()),
                purity=float(positives / size),
                lift=float(positives / size / objective.prevalence),
                z=z,
                p_search=chance.p_search(z) if chance else None,
                minimized=number in minimized,
            )
        )
    return rules, float(held.any(axis=0).mean())
