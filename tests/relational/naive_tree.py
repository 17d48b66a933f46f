"""C4.5 by recursion on lists. A tree is a label, or (attribute, cut, left, right)."""

import itertools
import math
from collections import Counter

import numpy as np

EPSILON = 1e-9


def information(labels):
    return -sum(count * math.log2(count / len(labels)) for count in Counter(labels).values())


def majority(rows):
    counts = Counter(label for _, label in rows)
    return min(counts, key=lambda label: (-counts[label], label))


def errors(rows):
    return sum(label != majority(rows) for _, label in rows)


def divide(rows, attribute, cut):
    low = [row for row in rows if row[0][attribute] <= cut]
    return low, [row for row in rows if row[0][attribute] > cut]


def offer(rows, attribute, everyone, classes):
    known = sorted({values[attribute] for values, _ in everyone})
    here = sorted({values[attribute] for values, _ in rows})
    smallest = 2 if len(known) <= 2 else min(max(0.1 * len(rows) / classes, 2), 25)
    best, cuts = None, 0
    for below, above in itertools.pairwise(here):
        sides = divide(rows, attribute, below)
        if min(map(len, sides)) >= smallest:
            cuts += 1
            gain = information([label for _, label in rows])
            gain -= sum(information([label for _, label in side]) for side in sides)
            if best is None or gain > best[0] + EPSILON:
                split = information([0] * len(sides[0]) + [1] * len(sides[1]))
                best = gain, split, max(v for v in known if v <= (below + above) / 2)
    return best and (best[0] - math.log2(cuts), *best[1:], attribute)


def grow(rows, everyone, classes):
    offers = [offer(rows, attribute, everyone, classes) for attribute in range(len(rows[0][0]))]
    offers = [each for each in offers if each and each[0] > -EPSILON]
    if not errors(rows) or not offers:
        return majority(rows)
    average = sum(gain for gain, *_ in offers) / len(offers)
    good = [each for each in offers if each[0] > average - EPSILON]
    _, _, cut, attribute = max(good, key=lambda each: round(each[0] / each[1], 8))
    sides = divide(rows, attribute, cut)
    tree = (attribute, cut, *(grow(side, everyone, classes) for side in sides))
    wrong = sum(apply(tree, values) != label for values, label in rows)
    return tree if wrong < errors(rows) else majority(rows)


def apply(tree, values):
    while isinstance(tree, tuple):
        tree = tree[2] if values[tree[0]] <= tree[1] else tree[3]
    return tree


def upper_limit(size, wrong, factor):
    if not wrong:
        return size * (1 - factor ** (1 / size))
    z = np.interp(factor, [0.05, 0.1, 0.2, 0.4, 1], [1.65, 1.28, 0.84, 0.25, 0])
    rate = (wrong + 0.5) / size
    spread = z * math.sqrt(rate * (1 - rate) / size + z * z / (4 * size * size))
    return size * (rate + z * z / (2 * size) + spread) / (1 + z * z / size)


def estimate(tree, rows, factor):
    if not isinstance(tree, tuple):
        return upper_limit(len(rows), errors(rows), factor)
    sides = divide(rows, *tree[:2])
    return sum(estimate(branch, side, factor) for branch, side in zip(tree[2:], sides, strict=True))


def prune(tree, rows, factor):
    if not isinstance(tree, tuple):
        return majority(rows)
    low, high = divide(rows, *tree[:2])
    tree = (*tree[:2], prune(tree[2], low, factor), prune(tree[3], high, factor))
    larger = tree[2] if len(low) >= len(high) else tree[3]
    leaf, raised, kept = (estimate(each, rows, factor) for each in (0, larger, tree))
    if leaf <= min(raised, kept) + 0.1:
        return majority(rows)
    return prune(larger, rows, factor) if raised <= kept + 0.1 else tree


def fit(rows, classes, factor):
    return prune(grow(rows, rows, classes), rows, factor)
