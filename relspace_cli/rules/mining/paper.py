"""Mining by the paper's z or lift: search, describe, minimize, and check against chance."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np

from relspace_cli.config.rules import RulesConfig
from relspace_cli.rules.mining.results import MinedRule, Mining
from relspace_cli.rules.search.chance import PermutationTest, Shuffling, check_chance, quick_best
from relspace_cli.rules.search.covering import ExactSearch, compile_proofs
from relspace_cli.rules.search.describing import describe
from relspace_cli.rules.search.exact import Certificate
from relspace_cli.rules.search.frontier import FrontierPoint, frontier
from relspace_cli.rules.search.hypercube import hypercube, seed_count
from relspace_cli.rules.search.layout import Layout
from relspace_cli.rules.search.minimizing import distinct_boxes, greedy_cover
from relspace_cli.rules.search.objective import FEASIBLE, Objective
from relspace_cli.rules.search.search import Search
from relspace_cli.rules.search.settings import make_objective, searchable_axes
from relspace_cli.runtime.tasks import Deadline, Runner
from relspace_cli.stats.shuffling import OutcomeShuffler
from relspace_cli.study.rule import Rule
from relspace_cli.study.study import Study


def prepare(learning: Study, settings: RulesConfig, seed: int) -> tuple[Layout, Search]:
    """Check the settings, lay the rows out and settle `min_lift: auto`."""
    events = learning.events
    layout = Layout(searchable_axes(learning.variables, settings), learning.subjects)
    search = Search(layout.grid(events), make_objective(settings, layout, events), seed)
    auto = _auto_lift(search)  # also compiles the kernels before any clock starts
    if settings.min_lift == "auto":
        search = replace(search, objective=replace(search.objective, min_lift=auto))
    return layout, search


def mine_as_the_paper(
    learning: Study,
    settings: RulesConfig,
    seed: int,
    runner: Runner,
    graph: bool,
) -> Mining:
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
        shuffling = Shuffling(layout, events, shuffler, objective, seed)
        until = Deadline(settings.time_limit).passed
        chance = check_chance(shuffling, settings.permutations, runner, until, graph)
        complete &= chance.complete
    return Mining(
        rules=_measured(found, learning, chance),
        prevalence=objective.prevalence,
        min_size=objective.min_size,
        min_lift=objective.min_lift,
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
    by_lift = replace(search.objective, name="lift")
    halfway = (1 + by_lift.value(*quick_best(replace(search, objective=by_lift)))) / 2
    return max(1.0, math.floor(100 * halfway) / 100)


def _measured(
    found: list[Rule], learning: Study, chance: PermutationTest | None
) -> list[MinedRule]:
    if not found:
        return []
    minimized = greedy_cover(np.array([x.rows(learning.variables)[learning.events] for x in found]))
    counted = (MinedRule.counted(number, rule, learning) for number, rule in enumerate(found))
    return [
        replace(
            mined,
            p_search=chance.p_search(mined.z) if chance else None,
            minimized=number in minimized,
        )
        for number, mined in enumerate(counted)
    ]
