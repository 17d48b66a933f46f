"""Growing, pruning and applying a C4.5 tree (Quinlan 1993, with release 8's cuts from 1996).

A tree is a [node, field] array whose root is node 0. Rows at or below the cut go to the left
child, and the right child is the node after it. `values` and `levels` are [attribute, row].
"""

import numpy as np

from relspace_cli.runtime.compiling import kernel, step

ATTRIBUTE, CUT, LEFT, LABEL = range(4)
LEAF = -1  # in place of an attribute
MIN_ROWS = 2
_EPSILON = 1e-9
_GAIN, _INFORMATION, _LEVEL = range(3)  # what an attribute offers, and the last level on the left


@kernel
def grow(
    values: np.ndarray,
    levels: np.ndarray,
    scale: np.ndarray,
    flags: np.ndarray,
    labels: np.ndarray,
    classes: int,
    rows: np.ndarray,
) -> np.ndarray:
    """An unpruned tree on `rows`, which are reordered. `scale` is [attribute, level] values.

    `flags` is the levels as [row, attribute] if no attribute has more than two, and else empty.
    """
    tree = np.zeros((2 * len(rows), 4), np.int64)
    ranges = np.zeros((len(tree), 3), np.int64)  # first row, end, training errors
    table = np.zeros((scale.shape[1] + 2, classes), np.int64)  # by level; then all; then below
    offers = np.zeros((3, len(values)))
    raised = np.zeros((classes + 1, len(values)), np.uint32)
    entropy = np.zeros(len(rows) + 1)
    for count in range(1, len(entropy)):
        entropy[count] = count * np.log2(count)
    ranges[0, 1] = len(rows)
    node, size = 0, 1
    while node < size:
        begin, end = ranges[node, 0], ranges[node, 1]
        here = rows[begin:end]
        tree[node, ATTRIBUTE] = LEAF
        tree[node, LABEL], ranges[node, 2] = _majority(labels, here, table[-2])
        if ranges[node, 2] and len(here) >= 2 * MIN_ROWS:
            if flags.size:
                _offer_flags(flags, labels, here, table[-2], raised, entropy, offers)
            else:
                for each in range(len(values)):
                    _offer(levels[each], scale[each], labels, here, table, entropy, offers[:, each])
            attribute = _best_ratio(offers)
            if attribute != LEAF:
                cut = scale[attribute, int(offers[_LEVEL, attribute])]
                tree[node, ATTRIBUTE], tree[node, CUT], tree[node, LEFT] = attribute, cut, size
                middle = begin + partition(values[attribute], cut, here)
                ranges[size, 0], ranges[size, 1] = begin, middle
                ranges[size + 1, 0], ranges[size + 1, 1] = middle, end
                size += 2
        node += 1
    for node in range(size - 1, -1, -1):  # a subtree that mends no error becomes a leaf
        if tree[node, ATTRIBUTE] != LEAF:
            errors = ranges[tree[node, LEFT], 2] + ranges[tree[node, LEFT] + 1, 2]
            if errors >= ranges[node, 2]:
                tree[node, ATTRIBUTE] = LEAF
            ranges[node, 2] = errors
    return tree[:size]


@step
def _offer(
    levels: np.ndarray,
    scale: np.ndarray,
    labels: np.ndarray,
    rows: np.ndarray,
    table: np.ndarray,
    entropy: np.ndarray,
    offer: np.ndarray,
) -> None:
    """One attribute's cut of highest gain. One with two values is discrete, and has one cut."""
    total, classes = len(rows), table.shape[1]
    whole, below = table[-2], table[-1]
    lowest, highest = len(scale), 0
    for row in rows:
        table[levels[row], labels[row]] += 1
        lowest, highest = min(lowest, levels[row]), max(highest, levels[row])
    discrete = len(scale) <= 2 or scale[2] == scale[1]
    smallest = MIN_ROWS if discrete else min(max(0.1 * total / classes, MIN_ROWS), 25)
    base = entropy[total]
    for label in range(classes):
        base -= entropy[whole[label]]
        below[label] = 0
    offer[_GAIN] = -1
    size = cuts = previous = 0
    for level in range(lowest, highest + 1):
        here = 0
        for label in range(classes):
            here += table[level, label]
        if not here:
            continue
        if min(size, total - size) >= smallest:
            cuts += 1
            gain = base - entropy[size] - entropy[total - size]
            for label in range(classes):
                gain += entropy[below[label]] + entropy[whole[label] - below[label]]
            if gain > offer[_GAIN] + _EPSILON:
                cut = previous  # the largest training value that does not pass the midpoint
                while 2 * scale[cut + 1] <= scale[previous] + scale[level]:
                    cut += 1
                offer[_GAIN], offer[_LEVEL] = gain, cut
                offer[_INFORMATION] = entropy[total] - entropy[size] - entropy[total - size]
        for label in range(classes):
            below[label] += table[level, label]
            table[level, label] = 0
        size, previous = size + here, level
    if cuts and not discrete:
        offer[_GAIN] -= np.log2(cuts)  # the cost of naming the cut


@step
def _offer_flags(
    flags: np.ndarray,
    labels: np.ndarray,
    rows: np.ndarray,
    whole: np.ndarray,
    raised: np.ndarray,
    entropy: np.ndarray,
    offers: np.ndarray,
) -> None:
    """`_offer` for all attributes at once, in loops that become vector instructions.

    `raised` is room for the [label, attribute] rows at level 1, and their sum over the labels.
    """
    total, gain, sizes = np.uint64(len(rows)), offers[_GAIN], raised[-1]
    for label in range(len(raised)):
        for each in range(len(gain)):
            raised[label, each] = 0
    for row in rows:
        counts, own = raised[labels[row]], flags[row]
        for each in range(len(gain)):
            counts[each] += own[each]
    for each in range(len(gain)):
        gain[each] = 0
    for label in range(len(whole)):
        counts, members = raised[label], np.uint64(whole[label])
        for each in range(len(gain) if members else 0):
            sizes[each] += counts[each]
            gain[each] += entropy[counts[each]] + entropy[members - counts[each]] - entropy[members]
    for each in range(len(gain)):
        size = np.uint64(sizes[each])
        information = entropy[total] - entropy[size] - entropy[total - size]
        offers[_INFORMATION, each] = information
        gain[each] = gain[each] + information if min(size, total - size) >= MIN_ROWS else -1


@step
def _best_ratio(offers: np.ndarray) -> int:
    """The attribute of highest gain ratio among those of at least average gain."""
    total, count = 0.0, 0
    for attribute in range(offers.shape[1]):
        if offers[_GAIN, attribute] > -_EPSILON:
            total, count = total + offers[_GAIN, attribute], count + 1
    best, best_ratio = LEAF, -1.0
    for attribute in range(offers.shape[1]):
        gain = offers[_GAIN, attribute]
        if count and gain > total / count - _EPSILON:
            ratio = gain / offers[_INFORMATION, attribute]
            if ratio > best_ratio + _EPSILON:
                best, best_ratio = attribute, ratio
    return best


@kernel
def prune(
    tree: np.ndarray, values: np.ndarray, labels: np.ndarray, classes: int, factor: float, z: float
) -> float:
    """Prune in place by pessimistic errors, raising subtrees too. Returns the estimate left."""
    rows = np.arange(len(labels))
    estimate = np.zeros(len(tree))
    counts = np.zeros((len(tree), classes), np.int64)
    stack = np.zeros((len(tree) + 1, 4), np.int64)  # node, first row, end, rows sent left or -1
    stack[0, 2], stack[0, 3] = len(rows), -1
    top = 0
    while top >= 0:
        node, begin, end, sent = stack[top, 0], stack[top, 1], stack[top, 2], stack[top, 3]
        here, left = rows[begin:end], tree[node, LEFT]
        if sent < 0 and tree[node, ATTRIBUTE] != LEAF:  # its children come first
            sent = stack[top, 3] = partition(values[tree[node, ATTRIBUTE]], tree[node, CUT], here)
            for side in range(2):
                top += 1
                stack[top, 0], stack[top, 3] = left + side, -1
                stack[top, 1] = begin + sent * side
                stack[top, 2] = end if side else begin + sent
            continue
        tree[node, LABEL], errors = _majority(labels, here, counts[0])
        estimate[node] = _pessimistic(len(here), errors, factor, z)
        if tree[node, ATTRIBUTE] != LEAF:
            kept = estimate[left] + estimate[left + 1]
            larger = left + (2 * sent < len(here))
            raised = _rerouted(tree, larger, values, labels, here, counts, factor, z)
            if estimate[node] <= min(kept, raised) + 0.1:
                tree[node, ATTRIBUTE] = LEAF
            elif raised <= kept + 0.1:
                for field in range(4):
                    tree[node, field] = tree[larger, field]
                stack[top, 3] = -1
                continue
            else:
                estimate[node] = kept
        top -= 1
    return estimate[0]


@step
def _rerouted(
    tree: np.ndarray,
    node: int,
    values: np.ndarray,
    labels: np.ndarray,
    rows: np.ndarray,
    counts: np.ndarray,
    factor: float,
    z: float,
) -> float:
    """A subtree's pessimistic errors, were all these rows sent down it."""
    for row in rows:
        counts[_leaf(tree, node, values, row), labels[row]] += 1
    total = 0.0
    for row in rows:
        leaf = _leaf(tree, node, values, row)
        size = most = 0
        for label in range(counts.shape[1]):
            size, most = size + counts[leaf, label], max(most, counts[leaf, label])
            counts[leaf, label] = 0
        if size:
            total += _pessimistic(size, size - most, factor, z)
    return total


@step
def _pessimistic(size: int, errors: int, factor: float, z: float) -> float:
    """The upper confidence limit of a leaf's errors."""
    if errors == 0:
        return size * (1 - factor ** (1 / size))
    seen = errors + 0.5
    spread = z * np.sqrt(seen * (1 - seen / size) + z * z / 4)
    return size * (seen + z * z / 2 + spread) / (size + z * z)


@kernel
def apply(tree: np.ndarray, values: np.ndarray) -> np.ndarray:
    labels = np.zeros(values.shape[1], np.int64)
    for row in range(len(labels)):
        labels[row] = tree[_leaf(tree, 0, values, row), LABEL]
    return labels


@step
def _leaf(tree: np.ndarray, node: int, values: np.ndarray, row: int) -> int:
    while tree[node, ATTRIBUTE] != LEAF:
        node = tree[node, LEFT] + (values[tree[node, ATTRIBUTE], row] > tree[node, CUT])
    return node


@step
def _majority(labels: np.ndarray, rows: np.ndarray, counts: np.ndarray) -> tuple[int, int]:
    """The commonest label, and how many rows lack it. Leaves each label's count in `counts`."""
    best = 0
    for label in range(len(counts)):
        counts[label] = 0
    for row in rows:
        counts[labels[row]] += 1
    for label in range(len(counts)):
        if counts[label] > counts[best]:
            best = label
    return best, len(rows) - counts[best]


@step
def partition(values: np.ndarray, cut: int, rows: np.ndarray) -> int:
    """Move the rows at or below the cut to the front, and count them."""
    sent = 0
    for i in range(len(rows)):
        if values[rows[i]] <= cut:
            rows[sent], rows[i] = rows[i], rows[sent]
            sent += 1
    return sent
