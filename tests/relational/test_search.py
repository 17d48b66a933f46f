import itertools

import numpy as np
import pytest

from relspace_cli.config.panel import RelationalConfig
from relspace_cli.panels.code_search.search import count_spaces, exhaustive, greedy
from relspace_cli.panels.encoding.codes import Tally
from relspace_cli.runtime.tasks import Runner
from tests.relational.test_space import score


def noise(seed, antigens, rows=40):
    random = np.random.default_rng(seed)
    return Tally.of(random.random((rows, antigens)) < 0.3, random.integers(3, size=rows), 3)


def plain_greedy(tally, antigens, ties):
    """Grow the spaces by filtering every order of the next length."""
    kept, best, trace = [((0,), (0,))], None, []
    for length in range(2, antigens + 1):
        orders = itertools.permutations(range(length))
        scores = {
            space: score(tally, space, 3)
            for space in itertools.combinations_with_replacement(orders, 2)
            if tuple(sorted(tuple(a for a in code if a != length - 1) for code in space)) in kept
        }
        top = max(scores.values())
        kept = [space for space in scores if scores[space] == top][:ties]
        trace.append((kept, top, len(scores)))
        if best and top < best[1]:
            break
        best = trace[-1]
    return trace, best


@pytest.mark.parametrize("seed", range(8))
def test_greedy_search_follows_the_paper(seed):
    tally, ties = noise(seed, 5), (8, 2)[seed % 2]
    search = greedy(tally, RelationalConfig(max_ties=ties))
    trace, best = plain_greedy(tally, 5, ties)
    assert [(step.spaces, step.correct, step.scored) for step in search.steps] == trace
    assert search.best.spaces == best[0]


def test_greedy_search_goes_on_through_equal_scores():
    calls = np.zeros((20, 5), bool)
    calls[:10, 0] = True
    search = greedy(Tally.of(calls, calls[:, 0].astype(int), 2), RelationalConfig())
    assert len({step.correct for step in search.steps}) == 1
    assert len(search.best.spaces[0][0]) == 5
    assert search.best.tied > len(search.best.spaces) == 8


@pytest.mark.parametrize(("antigens", "code_count"), [(1, 2), (4, 1), (4, 2), (3, 3)])
def test_exhaustive_search_finds_the_best_of_all_ordered_spaces(antigens, code_count):
    tally = noise(antigens, antigens)
    orders = list(itertools.permutations(range(antigens)))
    scores = {
        space: score(tally, space, 3) for space in itertools.product(orders, repeat=code_count)
    }
    best = sorted({tuple(sorted(s)) for s in scores if scores[s] == max(scores.values())})
    step = exhaustive(tally, RelationalConfig(code_count=code_count), Runner(2)).best
    assert (step.correct, step.tied, step.spaces) == (max(scores.values()), len(best), best[:8])
    assert step.scored == len({tuple(sorted(space)) for space in scores})


def test_the_papers_twelve_years_count():
    assert count_spaces(7, 2) == 12_703_320
