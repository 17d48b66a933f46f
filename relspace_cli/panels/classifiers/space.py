"""The paper's classifier with k-NN inside: checks its limits, and feeds the kernel."""

import math
from collections.abc import Sequence

import numpy as np

from relspace_cli.errors import UserError
from relspace_cli.panels.classifiers.kernels.coherence import Ballot
from relspace_cli.panels.classifiers.kernels.curves import Curves, Orders
from relspace_cli.panels.classifiers.kernels.lanes import LANES, lane_rows
from relspace_cli.panels.classifiers.kernels.perturbation import Cases, score_spaces
from relspace_cli.panels.encoding.codes import Code, Tally, encode

MAX_BITS = 30
# A home group, up to `LANES` of its patterns, and the rows that have each.
Block = tuple[int, np.ndarray, np.ndarray]


def rank_codes(patterns: np.ndarray, codes: Sequence[Code]) -> Orders:
    bits = max(map(len, codes))
    if bits > MAX_BITS:
        raise UserError(
            f"a code of {bits} antigens is too long for distances to stay exact. The limit is "
            f"{MAX_BITS}: shorten relational.codes, or lower relational.max_antigens."
        )
    values = np.ascontiguousarray(encode(patterns, codes).T)
    return Orders(values, np.argsort(values, axis=1))


def leave_one_out(tally: Tally, orders: Orders, spaces: np.ndarray, neighbours: int) -> np.ndarray:
    """How many rows each space classifies correctly, with each row left out in turn.

    `spaces` is [space, axis], and names codes in `orders`. A space that does worse than an
    earlier one may score `PRUNED`.
    """
    return _run(tally.counts, orders, spaces, home_blocks(tally), neighbours)[0]


def assign(
    tally: Tally, codes: Sequence[Code], home: int, patterns: np.ndarray, neighbours: int
) -> np.ndarray:
    """The group that each pattern joins, once taken out of `home`, which may be `NEW`."""
    orders = rank_codes(np.vstack([patterns, tally.patterns]), codes)
    counts = np.hstack([np.zeros((len(tally.counts), len(patterns)), np.int64), tally.counts])
    blocks = [(home, block, np.ones_like(block)) for block in _blocks(np.arange(len(patterns)))]
    chosen = _run(counts, orders, np.arange(len(codes))[None], blocks, neighbours)[1]
    return chosen.ravel()[: len(patterns)]


def home_blocks(tally: Tally) -> list[Block]:
    """Every distinct training case. Rare ones come last, so a poor space may be spared them."""
    blocks = [
        (group, block, row[block])
        for group, row in enumerate(tally.counts)
        for block in _blocks(np.argsort(-row, kind="stable")[: np.count_nonzero(row)])
    ]
    return sorted(blocks, key=lambda block: -block[2].sum())


def _blocks(patterns: np.ndarray) -> list[np.ndarray]:
    return [patterns[start : start + LANES] for start in range(0, len(patterns), LANES)]


def _run(
    counts: np.ndarray,
    orders: Orders,
    spaces: np.ndarray,
    blocks: Sequence[Block],
    neighbours: int,
) -> tuple[np.ndarray, np.ndarray]:
    sizes = counts.sum(axis=1)
    groups, axes, rows = len(sizes), spaces.shape[1], int(sizes.sum()) + 1
    neighbours = min(neighbours, rows)
    whole = math.lcm(*range(1, groups + 1))
    far = axes * int(orders.values.max()) ** 2 + 1
    if max(far, whole * (int(sizes.max()) + 1) ** 2) >= 2**63:
        raise UserError(
            f"{groups} groups of up to {sizes.max():,} rows in {axes} codes are too many to "
            "compare exactly. Merge groups under data.groups, or use fewer or shorter codes."
        )
    largest = max(far, whole, neighbours * rows)
    kind = np.int16 if largest < 2**15 else np.int32 if largest < 2**31 else np.int64
    sums = np.int32 if max(largest, whole * rows) < 2**31 else np.int64
    slots = min(rows, 2 * axes * np.count_nonzero(counts)) + groups + 2

    def integers(*shape: int) -> np.ndarray:
        return np.zeros(shape, np.int64)

    pattern, subjects, chosen = integers(3, len(blocks), LANES)
    for index, (_, block, weights) in enumerate(blocks):
        pattern[index] = block[0]
        pattern[index, : len(block)] = block
        subjects[index, : len(block)] = weights
    cases = Cases(
        home=np.array([home for home, _, _ in blocks]),
        pattern=pattern,
        subjects=subjects,
        chosen=chosen,
        codes=lane_rows(axes, kind),
        settled=lane_rows(groups, sums),
        before=lane_rows(groups, sums),
        after=lane_rows(groups, sums),
    )
    curves = Curves(
        lower=integers(slots, axes),
        upper=integers(slots, axes),
        weight=integers(slots),
        height=integers(slots),
        first=integers(groups + 1),
        span=integers(groups, 2),
        points=lane_rows(slots * axes, kind),
        cursor=integers(2, axes),
    )
    ballot = Ballot(
        nearest=lane_rows(1 + neighbours, kind),
        distance=lane_rows(slots, kind),
        inside=lane_rows(groups, kind),
        edge=lane_rows(groups, kind),
        seen=integers(groups, 3),
        share=(whole // np.maximum(np.arange(groups + 1), 1)).astype(sums),
        far=far,
    )
    scores = integers(len(spaces))
    score_spaces(counts, sizes, orders, spaces, cases, curves, ballot, scores)
    return scores, chosen
