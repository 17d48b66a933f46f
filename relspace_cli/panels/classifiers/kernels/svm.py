"""Support vector machines, and the leave-one-out votes of a one-against-one set of them.

Each refit starts from the solution on all points, which libsvm cannot do, and so takes a few steps
of sequential minimal optimisation (Fan, Chen and Lin 2005) in place of a few hundred.
"""

import numpy as np

from relspace_cli.runtime.compiling import kernel, step

_TOLERANCE = 1e-3  # libsvm's
_MAX_STEPS = 1_000_000
_BETA, _SLACK, _LOW, _HIGH = range(4)  # a machine's signed weights, their gradient and bounds


@kernel
def svm_path(gram: np.ndarray, bounds: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """[cost, point] signed weights, and the bias in a last column. Each fit starts from the last.

    `bounds` is each point's weight times its side, 1 or -1. The costs must rise.
    """
    points = len(bounds)
    machine, path = np.zeros((4, points)), np.zeros((len(costs), points + 1))
    for i in range(points):
        machine[_SLACK, i] = 1 if bounds[i] > 0 else -1
    for fit in range(len(costs)):
        for i in range(points):
            machine[_HIGH if bounds[i] > 0 else _LOW, i] = costs[fit] * bounds[i]
        path[fit, points] = _solve(gram, machine)
        for i in range(points):
            path[fit, i] = machine[_BETA, i]
    return path


@kernel
def svm_votes(
    gram: np.ndarray,
    labels: np.ndarray,
    copies: np.ndarray,
    cost: float,
    left_out: np.ndarray,
    votes: np.ndarray,
) -> None:
    """Fill `votes`, [left-out point, group], with one copy of each such point left out in turn."""
    points, groups = len(labels), votes.shape[1]
    full, refit = np.empty((4, points)), np.empty((4, points))
    for first in range(groups):
        for second in range(first + 1, groups):
            for i in range(points):
                sign = int(labels[i] == first) - int(labels[i] == second)
                full[_BETA, i], full[_SLACK, i] = 0, sign
                full[_LOW, i] = min(sign, 0) * cost * copies[i]
                full[_HIGH, i] = max(sign, 0) * cost * copies[i]
            full_bias = _solve(gram, full)
            for case, point in enumerate(left_out):
                sign = int(labels[point] == first) - int(labels[point] == second)
                margin = full_bias - full[_SLACK, point]
                if sign:
                    for row in range(4):
                        for i in range(points):
                            refit[row, i] = full[row, i]
                    _shrink(gram, refit, point, sign, cost * (copies[point] - 1))
                    margin = sign + _solve(gram, refit) - refit[_SLACK, point]
                if margin == margin:  # NaN: both groups are empty
                    votes[case, first if margin > 0 else second] += 1


@step
def _shrink(gram: np.ndarray, machine: np.ndarray, point: int, sign: int, bound: float) -> None:
    """Lower one point's bound, and take as much weight from the other side as it loses."""
    machine[_HIGH if sign > 0 else _LOW, point] = sign * bound
    for other in range(len(gram)):
        amount = min(sign * machine[_BETA, point] - bound, -sign * machine[_BETA, other])
        if amount > 0:
            _move(gram, machine, other, point, sign * amount)


@step
def _move(gram: np.ndarray, machine: np.ndarray, up: int, down: int, amount: float) -> None:
    machine[_BETA, up] += amount
    machine[_BETA, down] -= amount
    for i in range(len(gram)):
        machine[_SLACK, i] -= amount * (gram[up, i] - gram[down, i])


@step
def _solve(gram: np.ndarray, machine: np.ndarray) -> float:
    """Optimise in place, and return the bias. It is infinite if one side has no points."""
    beta, slack, low, high = machine[_BETA], machine[_SLACK], machine[_LOW], machine[_HIGH]
    most = least = 0.0
    for _ in range(_MAX_STEPS):
        up, down, most, least, best, amount = 0, 0, -np.inf, np.inf, 0.0, 0.0
        for i in range(len(gram)):
            if beta[i] < high[i] - 1e-10 and slack[i] > most:
                up, most = i, slack[i]
        for i in range(len(gram)):
            if beta[i] > low[i] + 1e-10:
                least = min(least, slack[i])
                gap = most - slack[i]
                curvature = max(gram[up, up] + gram[i, i] - 2 * gram[up, i], 1e-12)
                if gap > 0 and gap * gap > best * curvature:
                    down, best, amount = i, gap * gap / curvature, gap / curvature
        if not most - least >= _TOLERANCE:
            break
        _move(gram, machine, up, down, min(amount, high[up] - beta[up], beta[down] - low[down]))
    return (most + least) / 2
