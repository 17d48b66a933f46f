"""What the same search finds when the outcome is shuffled."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from relspace_cli.rules.search.hypercube import quick_search
from relspace_cli.rules.search.layout import Layout, bitsets_of, count_rows
from relspace_cli.rules.search.objective import FEASIBLE, Objective
from relspace_cli.rules.search.search import Search
from relspace_cli.runtime.seeds import generator
from relspace_cli.runtime.tasks import Runner
from relspace_cli.stats.shuffling import OutcomeShuffler

REAL = -1  # stands in for a permutation's number
SIGNAL_SHUFFLES = 19


@dataclass(frozen=True)
class SignalPoint:
    """The best purity found at one minimum size."""

    size: int
    real: float
    shuffled_median: float
    shuffled_max: float


@dataclass(frozen=True)
class PermutationTest:
    real_z: float
    null_z: list[float]
    signal: list[SignalPoint]  # the paper's signal intensity graph
    complete: bool

    def p_search(self, z: float) -> float | None:
        """A longer search finds a higher z in noise too, so z counts only up to `real_z`."""
        if not self.null_z:
            return None
        beaten = sum(null >= min(z, self.real_z) - 1e-9 for null in self.null_z)
        return (1 + beaten) / (1 + len(self.null_z))


@dataclass(frozen=True, eq=False)
class Shuffling:
    """Everything that a permutation needs."""

    layout: Layout
    events: np.ndarray
    shuffler: OutcomeShuffler
    objective: Objective
    seed: int


def check_chance(
    shuffling: Shuffling,
    permutations: int,
    runner: Runner,
    until: Callable[[], bool],
    graph: bool = True,
) -> PermutationTest:
    numbers = range(permutations)
    null_z = list(runner.stream(best_z, shuffling, numbers, "Shuffling outcomes", until=until))
    drawn = [REAL, *numbers[:SIGNAL_SHUFFLES]] if graph else []
    purities = list(
        runner.stream(_best_purities, shuffling, drawn, "Signal intensity", until=until)
    )
    signal = []
    if len(purities) > 1:
        real, *shuffled = purities
        columns = (real, np.median(shuffled, axis=0), np.max(shuffled, axis=0))
        signal = list(map(SignalPoint, signal_sizes(shuffling.objective), *columns))
    complete = len(null_z) == permutations and len(purities) == len(drawn)
    return PermutationTest(best_z(shuffling, REAL), null_z, signal, complete)


def signal_sizes(objective: Objective) -> list[int]:
    """Five sizes around the minimum, each twice the last where the table has room."""
    top = min(4 * objective.min_size, max(objective.min_size, objective.rows // 2))
    bottom = max(1, objective.min_size / 4)
    sizes = np.r_[
        np.geomspace(bottom, objective.min_size, 3), np.geomspace(objective.min_size, top, 3)
    ]
    return np.unique(sizes.round().astype(int)).tolist()


def quick_best(search: Search) -> tuple[int, int]:
    """The events and size of the quick search's best box, or of all rows if it has none."""
    rows = search.grid.everyone
    if search.events:
        pool = quick_search(search)
        if pool.scores[0] > FEASIBLE:
            rows = bitsets_of(search.grid, pool.boxes[:1])[0]
    events, size = count_rows(search.grid, rows)
    return int(events), int(size)


def _search(shuffling: Shuffling, number: int) -> Search:
    events = shuffling.events
    if number != REAL:
        events = shuffling.shuffler.shuffle(
            events, generator(shuffling.seed, "permutation", number)
        )
    prevalence = np.clip(events.mean(), 0.5 / len(events), 1 - 0.5 / len(events))
    objective = replace(shuffling.objective, name="z", min_lift=1.0, prevalence=float(prevalence))
    return Search(shuffling.layout.grid(events), objective, shuffling.seed)


def best_z(shuffling: Shuffling, number: int) -> float:
    search = _search(shuffling, number)
    return search.objective.value(*quick_best(search))


def _best_purities(shuffling: Shuffling, number: int) -> np.ndarray:
    search = _search(shuffling, number)
    purities = []
    for min_size in signal_sizes(shuffling.objective):
        objective = replace(search.objective, name="lift", min_size=min_size)
        events, size = quick_best(replace(search, objective=objective))
        purities.append(events / size)
    return np.maximum.accumulate(purities[::-1])[::-1]  # a larger box meets a smaller minimum
