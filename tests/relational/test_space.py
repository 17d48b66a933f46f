import itertools

import numpy as np
import pytest

from relspace_cli.errors import UserError
from relspace_cli.panels.classifiers.kernels.perturbation import NEW, PRUNED
from relspace_cli.panels.classifiers.space import assign, leave_one_out, rank_codes
from relspace_cli.panels.encoding.codes import Tally
from tests.relational import naive


def random_case(seed, antigens=None, rows=None):
    random = np.random.default_rng(seed)
    antigens = antigens or int(random.integers(1, 8))
    group_count = int(random.integers(2, 6))
    rows = rows or int(random.integers(5, 26))
    calls = random.random((rows + 6, antigens)) < random.uniform(0.1, 0.6)
    groups = random.integers(group_count, size=rows)  # some groups are empty or have one row
    codes = [
        tuple(random.permutation(antigens)[: random.integers(max(1, antigens - 1), antigens + 1)])
        for _ in range(random.integers(1, 5))
    ]
    tally = Tally.of(calls[:rows], groups, group_count)
    return calls[:rows], groups, codes, calls[rows:], tally, int(random.integers(1, 8))


def classify(tally, codes, calls, k):
    return assign(tally, codes, NEW, calls, k)


def score(tally, codes, k):
    space = np.arange(len(codes))[None]
    return leave_one_out(tally, rank_codes(tally.patterns, codes), space, k)[0]


@pytest.mark.parametrize(
    ("seed", "antigens"), [*((seed, None) for seed in range(60)), (1, 15), (2, 18), (3, 30)]
)
def test_agrees_exactly_with_the_naive_classifier(seed, antigens):
    calls, groups, codes, new, tally, k = random_case(seed, antigens)
    credit = naive.knn_credit(k)
    expected = [naive.classify(calls, groups, codes, row, credit) for row in new]
    assert classify(tally, codes, new, k).tolist() == expected
    assert score(tally, codes, k) == naive.leave_one_out(calls, groups, codes, credit)


def test_leaving_one_out_equals_classifying_it_as_new_across_several_blocks():
    calls, groups, codes, _, tally, k = random_case(5, antigens=9, rows=260)
    assert np.count_nonzero(tally.counts, axis=1).max() > 32
    right = 0
    for row in range(len(calls)):
        rest = Tally.of(np.delete(calls, row, 0), np.delete(groups, row), len(tally.counts))
        right += classify(rest, codes, calls[[row]], k)[0] == groups[row]
    assert score(tally, codes, k) == right
    one_by_one = [classify(tally, codes, row[None], k)[0] for row in calls]
    assert classify(tally, codes, calls, k).tolist() == one_by_one


def test_a_groups_credit_may_be_too_large_for_the_lanes_that_hold_distances():
    random = np.random.default_rng(0)
    groups = np.repeat(np.arange(10), [22, *[2] * 9])  # one point's credit is 2,520
    calls = random.random((len(groups), 4)) < np.where(groups, 0.7, 0.1)[:, None]
    codes, credit = [(0, 1, 2, 3), (3, 1, 0, 2)], naive.knn_credit(3)
    tally = Tally.of(calls, groups, 10)
    assert score(tally, codes, 3) == naive.leave_one_out(calls, groups, codes, credit)


def test_pruning_drops_only_spaces_that_trail_an_earlier_one():
    *_, tally, k = random_case(8, antigens=4, rows=90)
    codes = list(itertools.permutations(range(4)))
    spaces = np.array(list(itertools.combinations_with_replacement(range(24), 2)))
    together = leave_one_out(tally, rank_codes(tally.patterns, codes), spaces, k)
    alone = np.array([score(tally, [codes[a], codes[b]], k) for a, b in spaces])
    leading = alone == np.maximum.accumulate(alone)
    assert (together == np.where(leading, alone, PRUNED)).all()


def test_codes_too_long_for_exact_distances_are_refused():
    with pytest.raises(UserError, match="31 antigens"):
        rank_codes(np.ones((2, 31), bool), [tuple(range(31))])
