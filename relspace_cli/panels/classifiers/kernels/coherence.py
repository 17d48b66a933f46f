"""A group's coherence under leave-one-out k-NN, in whole numbers, for all lanes at once."""

from typing import Any, NamedTuple

import numpy as np

from relspace_cli.panels.classifiers.kernels.curves import Curves
from relspace_cli.panels.classifiers.kernels.lanes import everywhere, filled, load, store, where
from relspace_cli.runtime.compiling import step


class Ballot(NamedTuple):
    """Working room for one point's vote."""

    nearest: np.ndarray  # [1 + k] lanes: zeros, then the smallest squared distances in order
    distance: np.ndarray  # [slot] lanes
    inside: np.ndarray  # [group] lanes: points nearer than the k-th distance
    edge: np.ndarray  # [group] lanes: points at it
    seen: np.ndarray  # [group, 3]: the first slot measured, the end, and the one to start from
    share: np.ndarray  # [t]: the credit for a vote tied among t groups, in the type of its sums
    far: int  # more than any squared distance


@step
def coherence(curves: Curves, ballot: Ballot, group: int) -> Any:
    """The credit that a group's points earn, where a point classified outright earns `share[1]`."""
    points, weight, span, height = curves.points, curves.weight, curves.span, curves.height
    nearest, distance, seen = ballot.nearest, ballot.distance, ballot.seen
    groups, axes = len(span), curves.lower.shape[1]
    total = nothing = filled(ballot.share, 0)
    for other in range(groups):
        seen[other, 2] = span[other, 0]
    for slot in range(span[group, 0], span[group, 1]):
        weight[slot] -= 1  # a point is not its own neighbour
        radius = filled(points, ballot.far)
        for rank in range(1, len(nearest)):
            store(nearest, rank, radius)
        other = group  # its own curve comes first, since that soon gives a small radius
        for _ in range(groups):
            begin, end, start = span[other, 0], span[other, 1], seen[other, 2]
            while start < end and height[start] < height[slot]:
                start += 1
            # Along a monotone curve, the part of the distance that lies ahead can only grow.
            above = start
            while above < end:
                ahead, whole = _squares(points, axes, slot, above)
                if everywhere(ahead > radius):
                    break
                store(distance, above, whole)
                radius = _admit(nearest, whole, weight[above])
                above += 1
            below = start - 1
            while below >= begin:
                ahead, whole = _squares(points, axes, below, slot)
                if everywhere(ahead > radius):
                    break
                store(distance, below, whole)
                radius = _admit(nearest, whole, weight[below])
                below -= 1
            seen[other, 0], seen[other, 1], seen[other, 2] = below + 1, above, start
            other = other + 1 if other + 1 < groups else 0
        credit = _vote(ballot, weight, group, radius)
        weight[slot] += 1
        total += (nothing + credit) * weight[slot]  # the sum widens the credit's lanes
    return total


@step
def _squares(points: np.ndarray, axes: int, low: int, high: int) -> tuple[Any, Any]:
    """The squared distance along the axes on which `high` is the higher, and along all."""
    ahead = whole = zero = filled(points, 0)
    for axis in range(axes):
        gap = load(points, high * axes + axis) - load(points, low * axes + axis)
        square = gap * gap
        ahead += where(gap > 0, square, zero)
        whole += square
    return ahead, whole


@step
def _admit(nearest: np.ndarray, distance: Any, copies: int) -> Any:
    """Insert copies of a distance among the nearest, and return the largest that remains."""
    for rank in range(len(nearest) - 1, 0, -1):
        pushed = max(distance, load(nearest, max(rank - copies, 0)))
        store(nearest, rank, min(load(nearest, rank), pushed))
    return load(nearest, len(nearest) - 1)


@step
def _vote(ballot: Ballot, weight: np.ndarray, group: int, radius: Any) -> Any:
    """One point's credit. The points at the k-th distance share the votes that are left."""
    zero = filled(ballot.inside, 0)
    groups = len(ballot.seen)
    sharers, left = zero, zero + (len(ballot.nearest) - 1)
    for other in range(groups):
        inside = edge = zero
        for slot in range(ballot.seen[other, 0], ballot.seen[other, 1]):
            distance, copies = load(ballot.distance, slot), zero + weight[slot]
            inside += where(distance < radius, copies, zero)
            edge += where(distance == radius, copies, zero)
        store(ballot.inside, other, inside)
        store(ballot.edge, other, edge)
        sharers += edge
        left = left - inside
    sharers = max(sharers, 1)  # none, if there are fewer than k other points
    own = load(ballot.inside, group) * sharers + load(ballot.edge, group) * left
    most, tied = own, zero
    for other in range(groups):
        votes = load(ballot.inside, other) * sharers + load(ballot.edge, other) * left
        most = max(most, votes)
        tied = where(votes == own, tied + 1, tied)
    credit = zero
    for count in range(1, groups + 1):
        credit = where(tied == count, zero + ballot.share[count], credit)
    return where(own == most, credit, zero)
