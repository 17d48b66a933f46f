"""The group-perturbation classifier with k-NN inside, over many relational spaces."""

from typing import NamedTuple

import numpy as np

from relspace_cli.panels.classifiers.kernels.coherence import Ballot, coherence
from relspace_cli.panels.classifiers.kernels.curves import (
    ADDED,
    REMOVED,
    UNCHANGED,
    Curves,
    Orders,
    place,
    trace,
)
from relspace_cli.panels.classifiers.kernels.lanes import LANES, load, store
from relspace_cli.runtime.compiling import kernel, step

NEW = -1  # the home of a subject who is not among the training rows
PRUNED = -1  # the score of a space that was abandoned


class Cases(NamedTuple):
    """The subjects to classify, in blocks that share a home group. One lane is one pattern."""

    home: np.ndarray  # [block]
    pattern: np.ndarray  # [block, lane]
    subjects: np.ndarray  # [block, lane]: how many it stands for; 0 pads a block
    chosen: np.ndarray  # [block, lane]: the answers in the last space
    codes: np.ndarray  # [axis] lanes: working room, as are the next three
    settled: np.ndarray  # [group] lanes
    before: np.ndarray  # [group] lanes
    after: np.ndarray  # [group] lanes


@kernel
def score_spaces(
    counts: np.ndarray,
    sizes: np.ndarray,
    orders: Orders,
    spaces: np.ndarray,
    cases: Cases,
    curves: Curves,
    ballot: Ballot,
    scores: np.ndarray,
) -> None:
    """Count the cases sent home in each space, or stop as soon as it must trail an earlier one."""
    everyone = 0
    for group in range(len(sizes)):
        everyone += sizes[group]
    best = 0
    for index in range(len(spaces)):
        space = spaces[index]
        trace(curves, orders, space, counts)
        for group in range(len(sizes)):
            place(curves, group, UNCHANGED, cases.codes)
        for group in range(0 if cases.home[0] == NEW else len(sizes)):
            store(cases.settled, group, coherence(curves, ballot, group))
        possible = everyone
        for block in range(len(cases.home)):
            for axis in range(len(space)):
                for lane in range(LANES):
                    cases.codes[axis, lane] = orders.values[space[axis], cases.pattern[block, lane]]
            _perturb(curves, ballot, cases, block)
            for lane in range(LANES):
                if cases.subjects[block, lane]:
                    chosen = _choose(cases, sizes, cases.home[block], lane)
                    cases.chosen[block, lane] = chosen
                    if chosen != cases.home[block]:
                        possible -= cases.subjects[block, lane]
            if possible < best:
                possible = PRUNED
                break
        scores[index] = possible
        best = max(best, possible)


@step
def _perturb(curves: Curves, ballot: Ballot, cases: Cases, block: int) -> None:
    """Each group's credit without a block's subjects, and with them."""
    home, codes = cases.home[block], cases.codes
    if home != NEW:
        store(cases.after, home, load(cases.settled, home))  # going home restores the same space
        place(curves, home, REMOVED, codes)
    for group in range(len(cases.before)):
        store(cases.before, group, coherence(curves, ballot, group))
        if group != home:
            place(curves, group, ADDED, codes)
            store(cases.after, group, coherence(curves, ballot, group))
            place(curves, group, UNCHANGED, codes)
    if home != NEW:
        place(curves, home, UNCHANGED, codes)


@step
def _choose(cases: Cases, sizes: np.ndarray, home: int, lane: int) -> int:
    """The group whose coherence rises most; then the larger; then the first."""
    chosen, best_rise, best_size = -1, 0, 0
    for group in range(len(sizes)):
        size = sizes[group] - (group == home)
        if size == 0:
            continue
        rise = cases.after[group, lane] * size - cases.before[group, lane] * (size + 1)
        order = 1
        if chosen >= 0:
            order = _compare(rise, size * (size + 1), best_rise, best_size * (best_size + 1))
        if order > 0 or (order == 0 and size > best_size):
            chosen, best_rise, best_size = group, rise, size
    return chosen


@step
def _compare(a: int, b: int, c: int, d: int) -> int:
    """The sign of a/b - c/d, for positive b and d. Cross-multiplying could overflow."""
    while a // b == c // d:
        a, c = a % b, c % d
        if a == 0 or c == 0:
            return np.sign(a - c)
        a, b, c, d = d, c, b, a
    return 1 if a // b > c // d else -1
