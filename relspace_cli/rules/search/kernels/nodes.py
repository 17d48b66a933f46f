"""Sets of boxes, the nodes of the exact search.

A node is a few slots and a header. A slot on a nominal axis is a plain condition. A slot on any
other axis gives each of its two *edges* a run of cuts, from an outer one to an inner one. The
*outer box* takes every outer cut and the *inner box* every inner cut, so each box of the set
lies between the two.
"""

from typing import NamedTuple

import numpy as np

LOW_OUTER, LOW_INNER, HIGH_OUTER, HIGH_INNER = 1, 2, 3, 4  # columns of a slot, after its axis

# The header is the last row.
USED = 0  # how many slots are filled
NEXT_AXIS = 1  # the first axis that may still be added, or EMPTY if the variables are settled
NEXT_LEVEL = 2  # the first level that may still join the last slot's set, or EMPTY

# An edge's cuts are looked at in stretches. A stretch has its outermost cut, and what moving the
# edge there removes: events of the outer box, events charged to this slot, and (at most) other
# rows that only this slot keeps out of the inner box. REACH is LOST at the stretch's inner end.
START, LOST, CHARGED, SHED, REACH = 0, 1, 2, 3, 4
FIRST, LAST, COUNT = 0, 1, 2


class Workspace(NamedTuple):
    outer: np.ndarray  # the outer box's rows
    inner: np.ndarray  # [slot]: the rows in the outer box and in this slot's inner range
    alone: np.ndarray  # the rows that count for one slot
    stretches: np.ndarray  # [edge, i, START to REACH]
    alive: np.ndarray  # [edge]: the FIRST and LAST stretch that may hold a better box, of COUNT
    slots: np.ndarray  # the slots that have edges; edge e belongs to slots[e // 2]
    seen: np.ndarray  # [subject]


class Bar(NamedTuple):
    """The score that a box must beat."""

    score: float
    by_lift: bool
