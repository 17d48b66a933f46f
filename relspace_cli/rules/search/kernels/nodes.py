"""Sets of boxes, the nodes of the exact search.

A node is a few slots and a header. A slot on a nominal axis is a plain condition. A slot on any
other axis gives each of its two *edges* a run of cuts, from an outer one to an inner one. The
*outer box* takes every outer cut and the *inner box* every inner cut, so each box of the set
lies between the two. `bounding` works through an example.
"""

from typing import NamedTuple, cast

import numpy as np

from relspace_cli.rules.search.kernels.grid import HIGH, LOW
from relspace_cli.runtime.compiling import step

# The columns of a slot, after its axis. Read as a condition, a slot is its outer range.
LOW_OUTER, HIGH_OUTER, LOW_INNER, HIGH_INNER = LOW, HIGH, 3, 4
SLOT_COLUMNS = 5
LOW_SIDE, HIGH_SIDE = cast(list[int], list(np.arange(2)))  # not plain ints: see `grid.EMPTY`

HEADER = -1  # the last row of a node, whose columns follow
USED = 0  # how many slots are filled
NEXT_AXIS = 1  # the first axis that may still be added, or EMPTY if the variables are settled
NEXT_LEVEL = 2  # the first level that may still join a set, or EMPTY
LEVEL_SLOT = 3  # the slot of that set

# An edge's run of cuts is looked at in stretches. Each says what moving the edge there removes.
STRETCH_FIELDS = np.dtype(
    [
        ("start", np.int64),  # its outermost cut
        ("charged", np.int64),  # events charged to this slot, at that cut
        ("charged_at_end", np.int64),  # and at its innermost cut
        ("shed", np.int64),  # at most: other rows of `Workspace.near`
    ],
    align=True,
)
# The two edges of a slot are neighbours in `Workspace.edges`, the low one first.
EDGE_FIELDS = np.dtype(
    [
        ("slot", np.int64),
        ("side", np.int64),
        ("stretches", np.int64),  # how many it has
        ("first", np.int64),  # the outermost stretch that may hold a better box
        ("last", np.int64),  # and the innermost
    ],
    align=True,
)


class Workspace(NamedTuple):
    """Room for the node in hand. The first five are bitsets."""

    outer: np.ndarray  # the outer box's rows
    inner: np.ndarray  # the inner box's rows
    near: np.ndarray  # the outer box's rows that at most one slot keeps out of the inner box
    within: np.ndarray  # [slot]: the outer box's rows in this slot's inner range
    charged: np.ndarray  # the events charged to the slot whose stretches are being listed
    precedes: np.ndarray  # [slot, slot]: the bits of a word on which the first is charged first
    edges: np.ndarray
    stretches: np.ndarray  # [edge, i]
    level_events: np.ndarray  # [level]
    seen: np.ndarray  # [subject]


class Weights(NamedTuple):
    """How rows are added up. The words before `split` hold the events, which a box wants.

    Under the likelihood, "events" are the rows that raise a box's score, and each row counts as
    the whole number that `of_word` gives for its word. With None, each counts as 1.
    """

    split: int
    of_word: np.ndarray | None


class Counts(NamedTuple):
    events: int
    others: int


class Walk(NamedTuple):
    """One task's part of a proof."""

    stack: np.ndarray  # the open nodes
    box: np.ndarray  # the best box found; EMPTY if none beat `best` as it was given
    best: np.ndarray  # one number, the best score
    bar: float  # a node is dropped unless it could beat both this and `best`


@step
def bar_of(walk: Walk) -> float:
    return max(walk.best[0], walk.bar)


@step
def outer(side: int) -> int:
    """The column of a slot that holds this edge's outer cut."""
    return LOW_OUTER if side == LOW_SIDE else HIGH_OUTER


@step
def inner(side: int) -> int:
    return LOW_INNER if side == LOW_SIDE else HIGH_INNER


@step
def inward(side: int) -> int:
    """The direction in which an edge moves in."""
    return 1 if side == LOW_SIDE else -1
