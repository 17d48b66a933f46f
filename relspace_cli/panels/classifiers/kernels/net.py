"""The elastic net by coordinate descent (Friedman, Hastie and Tibshirani 2010)."""

import numpy as np

from relspace_cli.runtime.compiling import kernel

_TOLERANCE = 1e-8  # of the target's sum of squares: the most that a last step may explain
_MAX_SWEEPS = 10_000


@kernel
def descend(columns: np.ndarray, residuals: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    """[penalty, feature] weights for centred [feature, row] columns, each fit from the one before.

    `residuals` starts as the centred target. Half of a penalty is on the weights' sizes, and half
    on their squares. Most weights stay at 0, so only the others are swept until they settle.
    """
    path = np.zeros((len(penalties), len(columns)))
    weights, squares = np.zeros(len(columns)), np.zeros(len(columns))
    for feature in range(len(columns)):
        squares[feature] = np.dot(columns[feature], columns[feature])
    negligible = _TOLERANCE * np.dot(residuals, residuals)
    for fit in range(len(penalties)):
        half, sweeps_all = penalties[fit] * len(residuals) / 2, True
        for _ in range(_MAX_SWEEPS):
            largest = 0.0
            for feature in range(len(columns)):
                if not (sweeps_all or weights[feature]):
                    continue
                column = columns[feature]
                pull = np.dot(column, residuals) + squares[feature] * weights[feature]
                shrunk = (pull - min(max(pull, -half), half)) / (squares[feature] + half)
                change = shrunk - weights[feature]
                weights[feature] = path[fit, feature] = shrunk
                if change:
                    largest = max(largest, squares[feature] * change * change)
                    for row in range(len(residuals)):
                        residuals[row] -= change * column[row]
            if sweeps_all and largest <= negligible:
                break
            sweeps_all = largest <= negligible
    return path
