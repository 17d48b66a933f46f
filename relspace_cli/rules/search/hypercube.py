"""The HyperCube search (Loucoubar et al. 2011, PLoS ONE 6:e24085), as independent tasks.

Every event seeds a box. The seeds are dealt to islands, which evolve on coarse cuts. The best
boxes are then refined at every cut. A task's randomness comes from the seed and its own number.
"""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from relspace_cli.rules.search.kernels.conditions import (
    BELOW_FIELDS,
    LEVEL_FIELDS,
    RUNS_FIELDS,
    Scratch,
)
from relspace_cli.rules.search.kernels.evolution import Breeding, Population, evolve
from relspace_cli.rules.search.kernels.grid import AXIS, EMPTY
from relspace_cli.rules.search.kernels.seeding import seed_boxes
from relspace_cli.rules.search.kernels.sweeping import BATCH
from relspace_cli.rules.search.layout import SWEPT_CUTS, bitsets
from relspace_cli.rules.search.search import Search
from relspace_cli.runtime.seeds import generator
from relspace_cli.runtime.tasks import Runner

MOST_BOXES, FEWEST_BOXES = 512, 128  # on all the islands together
BOX_ROWS = 128_000_000  # boxes x rows. Many rows leave fewer false peaks, so fewer boxes do
MOST_ISLANDS, SMALLEST_POPULATION = 64, 4
CHILDREN_PER_BOX = 4
FINE_ROAMING = 0.25
QUICK_SEEDS, QUICK_POPULATION = 128, 16
QUICK_REFINEMENTS = 20
MAX_SEED_ROWS = 5_000_000_000  # seeds x rows. Past this the seeds are a sample of the events


class Refinement(NamedTuple):
    boxes: int  # the best, each on other variables
    lines: int  # of descent from each, every one a task
    children: int  # in each line


REFINEMENTS = (
    Refinement(32, 1, 24),
    Refinement(10, 6, 25),
    Refinement(4, 16, 12),
    Refinement(2, 16, 12),
)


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


def seed_count(search: Search) -> int:
    return min(search.events, MAX_SEED_ROWS // search.objective.rows)


def hypercube(
    search: Search, runner: Runner, until: Callable[[], bool], show: bool = True
) -> tuple[Pool, bool]:
    """The local optima found, and whether the search ran to its end."""
    total = int(np.clip(BOX_ROWS // search.objective.rows, FEWEST_BOXES, MOST_BOXES))
    count = min(MOST_ISLANDS, total // SMALLEST_POPULATION)
    seeds = generator(search.seed, "seeds").permutation(search.events)[: seed_count(search)]
    # With few events, each seeds several boxes, with different partners.
    seeds = np.resize(seeds, max(len(seeds), 2 * total))
    shares = [(number, seeds[number::count], round(total / count)) for number in range(count)]
    growing, refining = ("Growing boxes", "Refining bounds") if show else (None, None)
    islands = list(runner.stream(_island, search, shares, growing, until=until))
    pool = Pool.of(*islands) if islands else quick_search(search)  # any time limit leaves a rule
    complete = len(islands) == count
    for stage, refinement in enumerate(REFINEMENTS):
        _, best_of_each = np.unique(np.sort(pool.boxes[:, :, AXIS]), axis=0, return_index=True)
        boxes = pool.boxes[np.sort(best_of_each)[: refinement.boxes]]
        starts = np.repeat(boxes, refinement.lines, axis=0)
        tasks = [(stage, number, box) for number, box in enumerate(starts)]
        refined = list(runner.stream(_refine, search, tasks, refining, until=until))
        pool, refining = Pool.of(pool, *refined), None
        complete &= len(refined) == len(tasks)
    return pool, complete


def quick_search(search: Search) -> Pool:
    """One island of fixed effort, the same for real and shuffled outcomes."""
    rng = generator(search.seed, "quick search")
    seeds = rng.integers(search.events, size=QUICK_SEEDS)
    pool = Pool.of(_grow(search, seeds, QUICK_POPULATION, rng))
    breeding = Breeding(_kernel_seed(rng), QUICK_REFINEMENTS, True, 0.0)
    return Pool.of(pool, _evolve(search, pool.boxes[:1], breeding))


def _refine(search: Search, task: tuple[int, int, np.ndarray]) -> Pool:
    stage, number, box = task
    seed = _kernel_seed(generator(search.seed, "refine", stage, number))
    return _evolve(
        search, box[None], Breeding(seed, REFINEMENTS[stage].children, True, FINE_ROAMING)
    )


def _island(search: Search, task: tuple[int, np.ndarray, int]) -> Pool:
    number, seeds, population = task
    return _grow(search, seeds, population, generator(search.seed, "island", number))


def _grow(search: Search, seeds: np.ndarray, population: int, rng: np.random.Generator) -> Pool:
    pairs = np.column_stack([seeds, rng.integers(search.events, size=len(seeds))])
    jitter = rng.exponential(size=(len(seeds), len(search.grid.axes)))
    boxes = search.objective.empty_boxes(len(seeds))
    scores = seed_boxes(search.grid, search.goal, pairs, jitter, boxes)
    scores[: population // 2] = np.inf  # half go on by lot, to find what the best boxes miss
    chosen = np.argsort(-scores, kind="stable")[:population]
    # Each box first climbs with its seed kept inside, so that events outside the best rule get
    # rules of their own. Then the boxes breed freely.
    anchored = _evolve(
        search, boxes[chosen], Breeding(_kernel_seed(rng), 0, False, 1.0), seeds[chosen]
    )
    breeding = Breeding(_kernel_seed(rng), CHILDREN_PER_BOX * population, False, 0.5)
    bred = _evolve(search, anchored.boxes, breeding)
    return Pool(*map(np.concatenate, zip(anchored, bred, strict=True)))


def _kernel_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**32))


def _evolve(
    search: Search, boxes: np.ndarray, breeding: Breeding, anchors: np.ndarray | None = None
) -> Pool:
    cuts, child = search.longest_axis + 2, search.objective.empty_boxes(1)[0]
    scratch = Scratch(
        rows=bitsets(1, len(search.grid.everyone))[0],
        below=np.empty(cuts, BELOW_FIELDS),
        lows=np.empty(cuts, dtype=np.int32),
        highs=np.empty(cuts, dtype=np.int32),
        runs=np.empty(2 * cuts.bit_length() + 2, RUNS_FIELDS),
        levels=np.empty(cuts, LEVEL_FIELDS),
        joined=np.empty(search.objective.max_levels, dtype=np.int32),
        choice=child[0].copy(),
        replaced=child[0].copy(),
        child=child,
        seen=np.empty(search.subject_count, dtype=bool),
        batch=np.empty(BATCH, dtype=np.int64),
        swept=np.empty((2, SWEPT_CUTS, search.grid.bins.shape[1]), dtype=np.uint16),
    )
    anchors = np.full(len(boxes), EMPTY) if anchors is None else anchors
    population = Population(boxes.copy(), anchors, np.empty(len(boxes)))
    evolve(search.grid, search.goal, scratch, population, breeding)
    return Pool(population.boxes, population.scores)
