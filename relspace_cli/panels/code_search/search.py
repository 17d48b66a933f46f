"""Searching for the codes with the best leave-one-out score (the paper's section 4.4).

Antigens are a tally's columns, the most important first. Swapping a space's axes changes nothing,
so each space is scored once, with its codes in order.
"""

import itertools
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from relspace_cli.config.panel import RelationalConfig
from relspace_cli.errors import UserError
from relspace_cli.panels.classifiers.kernels.curves import Orders
from relspace_cli.panels.classifiers.space import leave_one_out, rank_codes
from relspace_cli.panels.encoding.codes import Code, Tally
from relspace_cli.runtime.seeds import generator
from relspace_cli.runtime.tasks import Interrupted, Runner

MAX_EXHAUSTIVE = 8  # antigens; the value of every pattern in every order is held at once
Space = tuple[Code, ...]


@dataclass(frozen=True)
class Step:
    """The best spaces of one length: a row of the paper's Table 14."""

    spaces: Sequence[Space]  # at most `max_ties` of them
    tied: int
    correct: int
    scored: int


@dataclass(frozen=True)
class CodeSearch:
    steps: Sequence[Step]
    best: Step

    @property
    def scored(self) -> int:
        return sum(step.scored for step in self.steps)


class SearchCutShort(Interrupted):
    """`step` holds the best spaces of those that were scored."""

    def __init__(self, step: Step) -> None:
        super().__init__()
        self.step = step


def greedy(tally: Tally, settings: RelationalConfig) -> CodeSearch:
    """Insert each antigen at every place in each code. Go on through ties, and stop at a fall."""
    antigens = tally.patterns.shape[1]
    spaces: Sequence[Space] = [((0,),) * settings.code_count]
    steps: list[Step] = []
    for length in range(min(2, antigens), antigens + 1):
        if length > 1:
            spaces = sorted({new for old in spaces for new in _insertions(old, length - 1)})
        seen = tally.first(length)
        codes = {code: i for i, code in enumerate(sorted(set().union(*spaces)))}
        numbered = np.array([[codes[code] for code in space] for space in spaces])
        orders = rank_codes(seen.patterns, list(codes))
        scores = leave_one_out(seen, orders, numbered, settings.neighbours)
        leaders = np.flatnonzero(scores == scores.max())
        spaces = [spaces[i] for i in leaders[: settings.max_ties]]
        steps.append(Step(spaces, len(leaders), int(scores.max()), len(scores)))
        if len(steps) > 1 and steps[-1].correct < steps[-2].correct:
            return CodeSearch(steps, steps[-2])
    return CodeSearch(steps, steps[-1])


def _insertions(space: Space, antigen: int) -> list[Space]:
    options = ([(*c[:at], antigen, *c[at:]) for at in range(len(c) + 1)] for c in space)
    return [tuple(sorted(codes)) for codes in itertools.product(*options)]


def exhaustive(tally: Tally, settings: RelationalConfig, runner: Runner) -> CodeSearch:
    """Score every space whose codes each hold all the antigens."""
    antigens = tally.patterns.shape[1]
    if antigens > MAX_EXHAUSTIVE:
        raise UserError(
            f"relational.search: an exhaustive search takes at most {MAX_EXHAUSTIVE} antigens, not "
            f"{antigens}. Lower relational.max_antigens, or search greedily."
        )
    codes = list(itertools.permutations(range(antigens)))
    heads = list(
        itertools.combinations_with_replacement(range(len(codes)), settings.code_count - 1)
    )
    total = count_spaces(antigens, settings.code_count)
    shared = tally, rank_codes(tally.patterns, codes), settings.neighbours
    label = f"Scoring {total:,} spaces" if total > 50_000 else None
    results = list(runner.stream(best_endings, shared, heads, label))
    if not results:
        raise Interrupted
    correct = max(score for score, _ in results)
    leaders = [(heads[i], ends) for i, (score, ends) in enumerate(results) if score == correct]
    spaces = (tuple(codes[i] for i in (*head, end)) for head, ends in leaders for end in ends)
    tied = sum(len(ends) for _, ends in leaders)
    step = Step(list(itertools.islice(spaces, settings.max_ties)), tied, correct, total)
    if len(results) < len(heads):
        raise SearchCutShort(step)
    return CodeSearch([step], step)


def best_endings(
    shared: tuple[Tally, Orders, int], head: tuple[int, ...]
) -> tuple[int, np.ndarray]:
    """The best score of the spaces that start with these codes, and the last codes that earn it."""
    tally, orders, neighbours = shared
    ends = np.arange(max(head, default=0), len(orders.values))
    spaces = np.column_stack([*(np.full_like(ends, code) for code in head), ends])
    scores = leave_one_out(tally, orders, spaces, neighbours)
    return int(scores.max()), ends[scores == scores.max()]


def count_spaces(antigens: int, code_count: int) -> int:
    return math.comb(math.factorial(antigens) + code_count - 1, code_count)


def seconds_per_space(tally: Tally, settings: RelationalConfig) -> float:
    """Measured on this machine and one core, from a fifth of a second of random spaces."""
    random = generator(0, "trial spaces")
    spaces = np.arange(16 * settings.code_count).reshape(16, -1)
    times: list[float] = []
    while sum(times[1:]) < 0.2:  # the first round may include compiling
        codes = [tuple(random.permutation(tally.patterns.shape[1])) for _ in range(spaces.size)]
        orders = rank_codes(tally.patterns, codes)
        start = time.perf_counter()
        leave_one_out(tally, orders, spaces, settings.neighbours)
        times.append(time.perf_counter() - start)
    return float(np.mean(times[1:])) / len(spaces)
