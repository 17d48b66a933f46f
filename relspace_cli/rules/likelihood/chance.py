"""What the likelihood search finds when the residuals are shuffled."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from relspace_cli.rules.likelihood.objective import Likelihood
from relspace_cli.rules.likelihood.search import QUICK, best_box
from relspace_cli.runtime.seeds import generator
from relspace_cli.runtime.tasks import Runner
from relspace_cli.stats import ALPHA
from relspace_cli.stats.dependence import ResidualShuffler

FEWEST_SHUFFLES = round(1 / ALPHA) - 1  # with fewer, nothing can beat chance
USUAL_THRESHOLD = 1.0  # about the 95th percentile of the shuffles, for when there are too few
# A thorough search finds a little more in noise than the quick one that is run on the shuffles.
# This allows for 50 times as many chances.
THOROUGH_ALLOWANCE = 8.0
_SHUFFLES_A_TASK = 4


@dataclass(frozen=True)
class Null:
    """The best standardised scores of each shuffle: of any rule, and of a single condition."""

    rules: list[float]
    conditions: list[float]
    complete: bool = True

    @property
    def can_test(self) -> bool:
        return len(self.rules) >= FEWEST_SHUFFLES

    def p_rule(self, statistic: float) -> float | None:
        return _p(statistic, self.rules)

    def p_condition(self, statistic: float) -> float | None:
        return _p(statistic, self.conditions)

    def is_beaten_by(self, statistic: float) -> bool:
        if not self.can_test:
            return statistic > USUAL_THRESHOLD
        return statistic > 0 and (self.p_rule(statistic) or 1) <= ALPHA


NO_SHUFFLES = Null([], [])


def _p(statistic: float, null: list[float]) -> float | None:
    return (1 + sum(x >= statistic - 1e-9 for x in null)) / (1 + len(null)) if null else None


def search_statistic(found: float, quick: float) -> float:
    """What a rule may claim against the shuffles, from its standardised score and that of the
    quick search on the same residuals."""
    return max(min(found, quick), found - THOROUGH_ALLOWANCE)


@dataclass(frozen=True, eq=False)
class _Shuffling:
    objective: Likelihood
    shuffler: ResidualShuffler
    seed: int


def shuffle_search(
    objective: Likelihood,
    permutations: int,
    seed: int,
    runner: Runner,
    until: Callable[[], bool] = lambda: False,
    best: float = np.inf,
) -> Null:
    """Run the quick search on shuffles of the objective's residuals, with no floor on lift.

    It stops once so many have reached `best`, the real statistic, that p is bound to exceed 0.05
    (Besag and Clifford 1991, Biometrika 78:301).
    """
    objective = replace(objective, limits=replace(objective.limits, min_risk=0.0))
    shuffler = ResidualShuffler(objective.residuals, objective.space.study.design.dependence)
    numbers = range(permutations)
    tasks = [numbers[start : start + _SHUFFLES_A_TASK] for start in numbers[::_SHUFFLES_A_TASK]]
    scores: list[tuple[float, float]] = []

    def settled() -> bool:
        reached = sum(rule >= best for rule, _ in scores)
        return len(scores) >= FEWEST_SHUFFLES and reached >= ALPHA * (permutations + 1)

    shared = _Shuffling(objective, shuffler, seed)
    batches = runner.stream(
        _shuffles,
        shared,
        tasks,
        "Shuffling outcomes",
        until=lambda: until() or settled(),
        forks=True,
    )
    for batch in batches:
        if not settled():  # how many more tasks had begun depends on the cores
            scores += batch
    complete = settled() or len(scores) == permutations
    return Null([rule for rule, _ in scores], [condition for _, condition in scores], complete)


def _shuffles(shared: _Shuffling, numbers: range) -> list[tuple[float, float]]:
    scores = []
    for number in numbers:
        residuals = shared.shuffler.shuffle(generator(shared.seed, "permutation", number))
        objective = Likelihood.of(shared.objective.space, shared.objective.limits, residuals)
        found = best_box(objective, QUICK)
        scores.append((objective.standardised(found.box, found.score), found.best_condition))
    return np.maximum(scores, -1e3).tolist()  # JSON has no infinity
