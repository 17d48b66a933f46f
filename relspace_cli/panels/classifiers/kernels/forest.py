"""Growing one tree of a random forest (Breiman 2001), on features that were binned beforehand."""

import numpy as np

from relspace_cli.panels.classifiers.kernels.trees import partition
from relspace_cli.runtime.compiling import kernel, step

LEVELS = 256
MIN_LEAF = 3  # distinct rows
FEATURE, TWICE_THE_CUT, LEFT, BEGIN, END = range(5)  # of a node; the last two are places in `rows`


@kernel
def grow(
    levels: np.ndarray,
    labels: np.ndarray,
    copies: np.ndarray,
    rows: np.ndarray,
    random: np.random.Generator,
    tried: int,
    tree: np.ndarray,
    counts: np.ndarray,
) -> int:
    """Fill the zeros of `tree`, [node, field], and `counts`, [node, label]. Returns the nodes used.

    `levels` is [feature, row], and `rows`, which are reordered, are those that have `copies`. Each
    node tries so many features at random, and more if it must to find a cut. A leaf's feature is
    -1, and a right child is the node after the left one.
    """
    features = np.zeros(len(levels), np.int64)
    for feature in range(len(features)):
        features[feature] = feature
    table, below = np.zeros((LEVELS, counts.shape[1] + 1), np.int64), np.zeros_like(counts[0])
    tree[0, END] = len(rows)
    node, size = 0, 1
    while node < size:
        begin, end = tree[node, BEGIN], tree[node, END]
        here, pure, best = rows[begin:end], True, 0.0
        for row in here:
            counts[node, labels[row]] += copies[row]
            pure &= labels[row] == labels[here[0]]
        tree[node, FEATURE] = -1
        for turn in range(0 if pure or len(here) < 2 * MIN_LEAF else len(features)):
            if turn >= tried and best:
                break
            drawn = turn + int(random.random() * (len(features) - turn))
            feature = features[drawn]
            features[drawn], features[turn] = features[turn], feature
            purity, cut = _best_cut(
                levels[feature], labels, copies, here, counts[node], table, below
            )
            if purity > best:
                best, tree[node, FEATURE], tree[node, TWICE_THE_CUT] = purity, feature, cut
        if best:
            middle = begin + partition(
                levels[tree[node, FEATURE]], tree[node, TWICE_THE_CUT] // 2, here
            )
            tree[size, BEGIN], tree[size, END] = begin, middle
            tree[size + 1, BEGIN], tree[size + 1, END] = middle, end
            tree[node, LEFT] = size
            size += 2
        node += 1
    return size


@step
def _best_cut(
    levels: np.ndarray,
    labels: np.ndarray,
    copies: np.ndarray,
    rows: np.ndarray,
    whole: np.ndarray,
    table: np.ndarray,
    below: np.ndarray,
) -> tuple[float, int]:
    """The sides' Gini purity, or 0 if no cut is allowed; and the sum of the levels beside it.

    `table` is [level, label] zeros, with a last column for the distinct rows. It is left as found.
    """
    lowest, highest = LEVELS, 0
    for row in rows:
        level = levels[row]
        table[level, labels[row]] += copies[row]
        table[level, -1] += 1
        lowest, highest = min(lowest, level), max(highest, level)
    for label in range(len(below)):
        below[label] = 0
    best, cut, passed, previous = 0.0, 0, 0, 0
    for level in range(lowest, highest + 1):
        if not table[level, -1]:
            continue
        left = right = left_squares = right_squares = 0
        for label in range(len(below)):
            under, over = below[label], whole[label] - below[label]
            left, left_squares = left + under, left_squares + under * under
            right, right_squares = right + over, right_squares + over * over
            below[label] += table[level, label]
            table[level, label] = 0
        if min(passed, len(rows) - passed) >= MIN_LEAF:
            purity = left_squares / left + right_squares / right
            if purity > best:
                best, cut = purity, previous + level
        passed, previous = passed + table[level, -1], level
        table[level, -1] = 0
    return best, cut
