"""Mining by z where counts of events will not do: other outcomes, weights and low risks."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from relspace_cli.config.rules import RulesConfig
from relspace_cli.rules.likelihood.exact import LikelihoodProblem, prove
from relspace_cli.rules.likelihood.objective import Likelihood
from relspace_cli.rules.likelihood.unpenalised import ISLANDS, Restarts, z_objective, z_of
from relspace_cli.rules.mining.results import MinedRule, Mining
from relspace_cli.rules.search.chance import PermutationTest
from relspace_cli.rules.search.covering import DEFAULT_RULES
from relspace_cli.rules.search.describing import describe
from relspace_cli.rules.search.exact import Certificate
from relspace_cli.runtime.seeds import generator
from relspace_cli.runtime.tasks import Deadline, Runner
from relspace_cli.stats.dependence import ResidualShuffler
from relspace_cli.study.study import Study

LATER_ISLANDS = 3  # for each rule after the first
QUICK_CLIMBS = 4  # the same on real and shuffled outcomes


def mine_by_residual_z(learning: Study, settings: RulesConfig, seed: int, runner: Runner) -> Mining:
    objective = z_objective(learning, settings)
    real_z = _quick_z(objective, seed)  # also compiles the kernels before any clock starts
    if settings.search == "exact":
        LikelihoodProblem.of(objective, seed).compile()
    deadline = Deadline(settings.time_limit)
    boxes, certificates = _cover(objective, settings, seed, runner, deadline)
    complete = not deadline.passed()
    found = [(describe(box, objective.space.axes, settings), box) for box in boxes]
    scored = [(z_of(objective.residuals, objective.space.inside(box)), rule) for rule, box in found]
    if settings.search == "hypercube":
        scored.sort(key=lambda pair: (-pair[0], str(pair[1])))

    chance = None
    if settings.permutations and not runner.signal:
        until = Deadline(settings.time_limit).passed
        null_z = _shuffled_z(objective, settings.permutations, seed, runner, until)
        chance = PermutationTest(real_z, null_z, [], len(null_z) == settings.permutations)
        complete &= chance.complete
    rules = [
        replace(
            MinedRule.counted(number, rule, learning, z),
            p_search=chance.p_search(z) if chance else None,
        )
        for number, (z, rule) in enumerate(scored)
    ]
    return Mining(
        rules=rules,
        prevalence=float(learning.events.mean()),
        min_size=objective.limits.min_size,
        min_lift=1.0 if settings.min_lift == "auto" else settings.min_lift,
        min_subjects=objective.limits.min_subjects,
        complete=complete and not runner.signal,
        certificates=certificates,
        chance=chance,
    )


def _cover(
    objective: Likelihood, settings: RulesConfig, seed: int, runner: Runner, deadline: Deadline
) -> tuple[list[np.ndarray], list[Certificate]]:
    """Boxes one after another, each the best on the rows that the earlier ones leave."""
    uncovered = np.ones(len(objective.space.study), dtype=bool)
    boxes: list[np.ndarray] = []
    certificates = []
    while len(boxes) < (settings.max_rules or DEFAULT_RULES) and uncovered.any():
        left = replace(objective, copies=uncovered * 1.0)
        islands = LATER_ISLANDS if boxes else ISLANDS
        found = Restarts(left, seed).best(islands, runner, deadline.passed)
        needed = 0.0
        if settings.search == "exact":
            found, squared = prove(left, found, seed, runner, deadline, f"rule {len(boxes) + 1}")
            certificates.append(_in_units_of_z(squared))
        elif boxes:
            needed = settings.min_added_z or 0.0
        if found.score <= needed**2:
            break
        boxes.append(found.box)
        uncovered &= ~objective.space.inside(found.box)
        if runner.signal or deadline.passed():
            break
    return boxes, certificates


def _in_units_of_z(squared: Certificate) -> Certificate:
    best, bound = squared.best, squared.upper_bound
    return replace(squared, best=best and math.sqrt(best), upper_bound=bound and math.sqrt(bound))


def _quick_z(objective: Likelihood, seed: int) -> float:
    objective = replace(objective, limits=replace(objective.limits, min_risk=0.0))
    return math.sqrt(max(0.0, Restarts(objective, seed).island(0, QUICK_CLIMBS).score))


@dataclass(frozen=True, eq=False)
class _Shuffling:
    objective: Likelihood
    shuffler: ResidualShuffler
    levels: np.ndarray  # of each row's stratum, which a shuffle keeps
    seed: int


def _shuffled_z(
    objective: Likelihood, permutations: int, seed: int, runner: Runner, until: Callable[[], bool]
) -> list[float]:
    residuals, dependence = objective.residuals, objective.space.study.design.dependence
    strata = dependence.strata
    levels = np.bincount(strata, residuals.excess) / np.bincount(strata, residuals.variance)
    within = replace(residuals, excess=residuals.excess - residuals.variance * levels[strata])
    shared = _Shuffling(objective, ResidualShuffler(within, dependence), levels[strata], seed)
    numbers = range(permutations)
    return list(runner.stream(_shuffle, shared, numbers, "Shuffling outcomes", until=until))


def _shuffle(shared: _Shuffling, number: int) -> float:
    moved = shared.shuffler.shuffle(generator(shared.seed, "permutation", number))
    residuals = replace(moved, excess=moved.excess + moved.variance * shared.levels)
    return _quick_z(replace(shared.objective, residuals=residuals), shared.seed)
