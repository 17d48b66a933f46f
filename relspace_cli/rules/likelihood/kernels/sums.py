"""The four sums that describe a group of rows, and the likelihood ratio between two groups."""

from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from relspace_cli.runtime.compiling import kernel, large_step, step

EXCESS, VARIANCE, ROWS, EVENTS = 0, 1, 2, 3  # the last axis of an array of sums
SUMS = 4
_BEND = -0.9  # below this relative excess, the deviance goes on as a parabola


@step
def deviance(excess: float, variance: float, skew: float) -> float:
    """Twice the log likelihood ratio of a group's own level against the one expected.

    The law is a scaled Poisson with the group's first three cumulants. So this is exact for
    counts and hazards (skew 1) and for normal measurements (skew 0), and close for a yes/no
    outcome. It is convex in the excess and the variance together.
    """
    if variance <= 0:
        return 0.0
    relative = skew * excess / variance
    if abs(relative) < 1e-4:
        return excess * excess / variance * (1 - relative / 3)
    at, beyond = max(relative, _BEND), min(relative - _BEND, 0.0)
    slope = np.log1p(at)
    value = (1 + at) * slope - at + slope * beyond + beyond * beyond / (2 * (1 + at))
    return 2 * variance * value / (skew * skew)


@large_step
def likelihood_ratio(excess: float, variance: float, compared: np.ndarray, skew: float) -> float:
    """Of a group against the rest of the rows compared. It is 0 unless the group is the higher."""
    other_excess, other_variance = compared[EXCESS] - excess, compared[VARIANCE] - variance
    if excess * other_variance <= other_excess * variance or other_variance <= 1e-9 * variance:
        return 0.0
    apart = deviance(excess, variance, skew) + deviance(other_excess, other_variance, skew)
    return apart - deviance(compared[EXCESS], compared[VARIANCE], skew)


@kernel
def likelihood_ratios(groups: np.ndarray, compared: np.ndarray, skew: float) -> np.ndarray:
    """For each row of `groups`, which holds sums."""
    ratios = np.empty(len(groups))
    for i in range(len(groups)):
        ratios[i] = likelihood_ratio(groups[i, EXCESS], groups[i, VARIANCE], compared, skew)
    return ratios


@intrinsic
def _add_sums(_context: Any, target: Any, _i: Any, source: Any, _j: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.DoubleType(), SUMS)

        def address(position: int) -> Any:
            array = context.make_array(signature.args[position])(
                context, builder, arguments[position]
            )
            vectors = builder.bitcast(array.data, vector.as_pointer())
            return builder.gep(vectors, [arguments[position + 1]], source_etype=vector)

        values = [builder.load(address(position), align=8, typ=vector) for position in (0, 2)]
        builder.store(builder.fadd(*values), address(0), align=8)

    return numba.void(target, numba.int64, source, numba.int64), generate


# `target[i] += source[j]` for contiguous [group, SUMS] arrays, as one vector instruction. It is
# the inner loop of every search, and numba would otherwise emit four.
add_sums = cast(Callable[[np.ndarray, int, np.ndarray, int], None], _add_sums)


@step
def clear(sums: np.ndarray, count: int) -> None:
    for i in range(count):
        for j in range(SUMS):
            sums[i, j] = 0.0
