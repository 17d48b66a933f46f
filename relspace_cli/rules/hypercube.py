"""The HyperCube search (Loucoubar et al. 2011, PLoS ONE 6:e24085), as independent tasks.

Every event seeds a box. The seeds are dealt to islands, which evolve on coarse cuts. The best
boxes are then refined at every cut. A task's randomness comes from the seed and its own number.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from relspace_cli.rules.kernels.conditions import Scratch
from relspace_cli.rules.kernels.evolution import Breeding, Population, evolve
from relspace_cli.rules.kernels.grid import AXIS, EMPTY, Grid
from relspace_cli.rules.kernels.scoring import Goal
from relspace_cli.rules.kernels.seeding import sow
from relspace_cli.rules.layout import bitsets, count_rows
from relspace_cli.rules.objective import Objective
from relspace_cli.runtime.seeds import generator
from relspace_cli.runtime.tasks import Runner

ISLANDS = 32
POPULATION = 16
CHILDREN = 64
FINALISTS = 16
REFINEMENTS = 100
QUICK_SEEDS = 128
QUICK_REFINEMENTS = 20
MAX_SEED_ROWS = 5_000_000_000  # seeds x rows. Past this the seeds are a sample of the events


class Pool(NamedTuple):
    """Distinct boxes, best first."""

    boxes: np.ndarray
    scores: np.ndarray

    @classmethod
    def of(cls, *pools: "Pool") -> Self:
        boxes = np.concatenate([pool.boxes for pool in pools])
        scores = np.concatenate([pool.scores for pool in pools])
        boxes[boxes[:, :, AXIS] == EMPTY] = EMPTY
        axes = np.sort(boxes[:, :, AXIS])
        _, distinct = np.unique(np.column_stack([-scores, axes]), axis=0, return_index=True)
        return cls(boxes[distinct], scores[distinct])


@dataclass(frozen=True, eq=False)
class Search:
    """Everything that a task needs."""

    grid: Grid
    objective: Objective
    seed: int

    @cached_property
    def goal(self) -> Goal:
        return self.objective.goal()

    @cached_property
    def events(self) -> int:
        return int(count_rows(self.grid, self.grid.everyone)[0])

    @cached_property
    def seeds(self) -> np.ndarray:
        """The events that start a box, in a random order."""
        order = generator(self.seed, "seeds").permutation(self.events)
        return order[: MAX_SEED_ROWS // self.objective.rows]

    def scratch(self) -> Scratch:
        cuts = int(self.grid.axes["positions"].max()) + 2
        spare = self.objective.empty_boxes(2)
        return Scratch(
            rows=bitsets(1, len(self.grid.everyone))[0],
            below=np.empty((cuts, 3), dtype=np.int32),
            ends=np.empty((2, cuts), dtype=np.int32),
            stack=np.empty((2 * cuts.bit_length() + 2, 4), dtype=np.int32),
            choice=spare[0, 0].copy(),
            spare=spare,
            seen=np.empty(self.grid.subject.max() + 1, dtype=bool),
        )

    def evolve(
        self, boxes: np.ndarray, breeding: Breeding, anchors: np.ndarray | None = None
    ) -> Pool:
        anchors = np.full(len(boxes), EMPTY) if anchors is None else anchors
        population = Population(boxes.copy(), anchors, np.empty(len(boxes)))
        evolve(self.grid, self.goal, self.scratch(), population, breeding)
        return Pool(population.boxes, population.scores)


def hypercube(search: Search, runner: Runner, until: Callable[[], bool]) -> tuple[Pool, bool]:
    """The local optima found, and whether the search ran to its end."""
    first = quick_search(search)  # so that even the shortest time limit leaves a rule
    islands = list(runner.stream(_island, search, range(ISLANDS), "Growing boxes", until=until))
    pool = Pool.of(first, *islands)
    _, best_of_each = np.unique(np.sort(pool.boxes[:, :, AXIS]), axis=0, return_index=True)
    finalists = pool.boxes[np.sort(best_of_each)[:FINALISTS]]
    tasks = list(enumerate(finalists))
    refined = list(runner.stream(refine, search, tasks, "Refining bounds", until=until))
    return Pool.of(pool, *refined), len(islands) == ISLANDS and len(refined) == len(tasks)


def quick_search(search: Search) -> Pool:
    """One island of fixed effort, the same for real and shuffled outcomes."""
    rng = generator(search.seed, "quick search")
    pool = Pool.of(_grow(search, rng.integers(search.events, size=QUICK_SEEDS), rng))
    breeding = Breeding(_kernel_seed(rng), QUICK_REFINEMENTS, True, 0.0)
    return Pool.of(pool, search.evolve(pool.boxes[:1], breeding))


def refine(search: Search, task: tuple[int, np.ndarray]) -> Pool:
    """Tune one box's bounds at every cut."""
    number, box = task
    seed = _kernel_seed(generator(search.seed, "refine", number))
    return search.evolve(box[None], Breeding(seed, REFINEMENTS, True, 0.0))


def _island(search: Search, number: int) -> Pool:
    # With few events, each seeds several boxes, with different partners.
    seeds = np.resize(search.seeds, max(len(search.seeds), ISLANDS * 2 * POPULATION))
    return _grow(search, seeds[number::ISLANDS], generator(search.seed, "island", number))


def _grow(search: Search, seeds: np.ndarray, rng: np.random.Generator) -> Pool:
    pairs = np.column_stack([seeds, rng.integers(search.events, size=len(seeds))])
    luck = rng.exponential(size=(len(seeds), len(search.grid.axes)))
    boxes = search.objective.empty_boxes(len(seeds))
    promise = sow(search.grid, search.goal, pairs, luck, boxes)
    promise[: POPULATION // 2] = np.inf  # half go on by lot, to find what the best boxes miss
    chosen = np.argsort(-promise, kind="stable")[:POPULATION]
    # Each box first climbs with its seed kept inside, so that events outside the best rule get
    # rules of their own. Then the boxes breed freely.
    anchored = search.evolve(
        boxes[chosen], Breeding(_kernel_seed(rng), 0, False, 1.0), seeds[chosen]
    )
    bred = search.evolve(anchored.boxes, Breeding(_kernel_seed(rng), CHILDREN, False, 0.5))
    return Pool(*map(np.concatenate, zip(anchored, bred, strict=True)))


def _kernel_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**32))
