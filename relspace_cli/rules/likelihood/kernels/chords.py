"""A straight line that every better box of a node must lie above.

Draw a box as the point (variance, excess). The likelihood ratio is convex, so the points that
fail to beat a bar form a convex region: all that lies under one concave curve. The boxes of a
node lie under another, the *reach*, which starts at the inner box and adds the undecided rows in
falling order of excess over variance. If no corner of the reach beats the bar, no box does.
Otherwise a better box has its variance between the first and the last crossing of the two curves,
and lies above the chord that joins the bar's curve at those two variances.

The chord turns the search into a sum over rows of excess - slope * variance, which the bounds of
`search.kernels.bounding` handle as they do events and other rows.
"""

from typing import NamedTuple

import numpy as np

from relspace_cli.rules.likelihood.kernels.sums import EXCESS, VARIANCE, deviance, likelihood_ratio
from relspace_cli.runtime.compiling import kernel, large_step, popcount, step

# Bounds on the rows that share one word of the bitsets. Words are in falling order of `ratio`.
WORD_FIELDS = np.dtype(
    [
        ("excess", np.float64),  # the most
        ("least_variance", np.float64),
        ("most_variance", np.float64),
        ("ratio", np.float64),  # the most excess over variance
        ("rough_ratio", np.float64),  # at least that; neighbouring words share it
        ("alike", np.bool_),  # its rows have the same sums
    ],
    align=True,
)
POINT_FIELDS = np.dtype([("variance", np.float64), ("excess", np.float64)])
_SECANT_STEPS = 3
_SLACK = 1e-9  # relative, for rounding


class Bar(NamedTuple):
    """The likelihood ratio that a box must beat."""

    ratio: float
    compared: np.ndarray  # the sums of the rows in which its variables are measured
    skew: float


class Line(NamedTuple):
    """A better box has excess - slope * variance above `floor`, which is inf if there is none."""

    slope: float
    floor: float


@large_step
def trace_reach(
    words: np.ndarray,
    undecided: np.ndarray,
    variance: float,
    excess: float,
    limit: float,
    corners: np.ndarray,
) -> int:
    """List the corners of the reach from an inner box's sums, up to a variance of `limit`.

    Returns their number.
    """
    corners[0].variance, corners[0].excess = variance, excess
    count, length = 1, 0.0
    for index in range(len(words)):
        word = words[index]
        length += popcount(undecided[index]) * word.most_variance
        turns = index == len(words) - 1 or words[index + 1].rough_ratio != word.rough_ratio
        if turns and length > 0:
            if variance + length >= limit:
                corners[count].variance = limit
                corners[count].excess = excess + (limit - variance) * word.rough_ratio
                return count + 1
            variance, excess, length = variance + length, excess + length * word.rough_ratio, 0.0
            corners[count].variance, corners[count].excess = variance, excess
            count += 1
    return count


@large_step
def chord(bar: Bar, corners: np.ndarray, least_variance: float) -> Line:
    """The line for the boxes under a reach that have at least this variance."""
    first, last = 0, len(corners) - 1
    while first <= last and not _beats(bar, corners[first].variance, corners[first].excess):
        first += 1
    if first > last:
        return Line(0.0, np.inf)
    while not _beats(bar, corners[last].variance, corners[last].excess):
        last -= 1
    low, high = corners[first].variance, corners[last].variance
    if first > 0:
        low = _crossing_between(bar, corners[first - 1], corners[first])
    if last < len(corners) - 1:
        high = _crossing_between(bar, corners[last + 1], corners[last])
    if high < least_variance * (1 - _SLACK):
        return Line(0.0, np.inf)

    high = min(max(high, 1.001 * low), bar.compared[VARIANCE])  # too short a chord is imprecise
    low = min(max(low, least_variance), high / 1.001)
    at_low, at_high = _excess_needed(bar, low), _excess_needed(bar, high)
    slope = (at_high - at_low) / (high - low)
    return Line(slope, at_low - slope * low - _SLACK * (abs(at_low) + abs(slope) * high))


@kernel
def saturated(sums: np.ndarray, skew: float) -> float:
    """The likelihood ratio with each row at a level of its own, which no box exceeds."""
    total = 0.0
    for row in sums:
        total += deviance(row[EXCESS], row[VARIANCE], skew)
    return total


@step
def _beats(bar: Bar, variance: float, excess: float) -> bool:
    return _ratio(bar, variance, excess) > bar.ratio


@large_step
def _ratio(bar: Bar, variance: float, excess: float) -> float:
    """The likelihood ratio. It rises without end as the rows outside dwindle to nothing."""
    if variance >= bar.compared[VARIANCE] * (1 - 2 * _SLACK):
        return np.inf if excess > bar.compared[EXCESS] + _SLACK * np.sqrt(variance) else 0.0
    return likelihood_ratio(excess, variance, bar.compared, bar.skew)


@step
def _crossing_between(bar: Bar, under: np.record, over: np.record) -> float:
    """The variance at which a side of the reach crosses the bar, erring towards `under`."""
    run, rise = over.variance - under.variance, over.excess - under.excess
    return under.variance + run * _share_under(bar, under.variance, under.excess, run, rise)


@large_step
def _excess_needed(bar: Bar, variance: float) -> float:
    """At this variance, an excess that falls just short of the bar."""
    share = variance / bar.compared[VARIANCE]
    level = share * bar.compared[EXCESS]  # as high as the rest, which scores 0
    if variance <= 0 or share >= 1 - 2 * _SLACK:
        return level
    rise = 1.1 * np.sqrt(bar.ratio * variance * (1 - share))
    while not _beats(bar, variance, level + rise):
        rise *= 2
    return level + rise * _share_under(bar, variance, level, 0.0, rise)


@large_step
def _share_under(bar: Bar, variance: float, excess: float, run: float, rise: float) -> float:
    """How much of a segment, from its start, does not beat the bar. Its end does.

    The root of the ratio is nearly straight, so secants on it close in quickly. The last secant
    is on the ratio itself, which is convex, so that the answer is never too large.
    """
    under, over = 0.0, 1.0
    lower = max(0.0, _ratio(bar, variance, excess))
    upper = _ratio(bar, variance + run, excess + rise)
    for _ in range(_SECANT_STEPS):
        weight = (np.sqrt(bar.ratio) - np.sqrt(lower)) / (np.sqrt(upper) - np.sqrt(lower))
        share = under + (over - under) * weight
        ratio = max(0.0, _ratio(bar, variance + share * run, excess + share * rise))
        if ratio > bar.ratio:
            over, upper = share, ratio
        else:
            under, lower = share, ratio
    return under + (over - under) * (bar.ratio - lower) / (upper - lower)
