"""Passes over a panel's training rows that copy none of them."""

import numpy as np

from relspace_cli.runtime.compiling import kernel, step

BINS = 128
_MAX_ITERATIONS = 200
_TOLERANCE = 1e-3  # of a mean's movement in one iteration, in standard deviations of all readings


@kernel
def count_calls(
    readings: np.ndarray,
    rows: np.ndarray,
    groups: np.ndarray,
    cutoffs: np.ndarray,
    positive: np.ndarray,
    missing: np.ndarray,
) -> None:
    """Add each row's positive and missing readings to its group's [group, antigen] counts."""
    for row in rows:
        group = groups[row]
        for antigen in range(len(cutoffs)):
            reading = readings[row, antigen]
            positive[group, antigen] += reading > cutoffs[antigen]
            missing[group, antigen] += reading != reading


@kernel
def mixture_cutoffs(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """For each column, where a mixture of two normals turns from the lower to the upper.

    NaN is skipped, and minus infinity (the log of zero) counts as half the lowest other reading.
    The fit is to a histogram, so that its cost does not grow with the rows. A column with nothing
    to split gets its one value, and an empty one minus infinity.
    """
    columns = values.shape[1]
    low, high, zeros = np.full(columns, np.inf), np.full(columns, -np.inf), np.zeros(columns)
    for row in rows:
        for column in range(columns):
            value = values[row, column]
            if value > -np.inf:
                low[column], high[column] = min(low[column], value), max(high[column], value)
            elif value == -np.inf:
                zeros[column] = np.log(2)
    for column in range(columns):
        low[column] -= zeros[column]
    counts = np.zeros((columns, BINS))
    for row in rows:
        for column in range(columns):
            value, spread = values[row, column], high[column] - low[column]
            if value == value and spread > 0:
                counts[column, min(int(max(value - low[column], 0) / spread * BINS), BINS - 1)] += 1
    for column in range(columns):
        if high[column] > low[column]:
            high[column] = low[column] + (high[column] - low[column]) * _turn(counts[column]) / BINS
    return high


@step
def _turn(counts: np.ndarray) -> float:
    """Expectation-maximisation from a split at the mean. All lengths are in bins."""
    total = first = second = 0.0
    for i in range(BINS):
        total += counts[i]
        first += counts[i] * (i + 0.5)
        second += counts[i] * (i + 0.5) ** 2
    variance = second / total - (first / total) ** 2
    floor = variance / 8  # or a pile of readings at the detection limit would take a component
    low = high = first / total
    a, b, c = 0.0, 1e3, -1e3 * low  # the log odds of the upper component are a x² + b x + c
    for _ in range(_MAX_ITERATIONS):
        size = size_first = size_second = 0.0
        for i in range(BINS):
            if counts[i]:
                x = i + 0.5
                share = counts[i] / (1 + np.exp(-((a * x + b) * x + c)))
                size += share
                size_first += share * x
                size_second += share * x * x
        if min(size, total - size) < 1e-6:
            break
        earlier = low, high
        low, high = (first - size_first) / (total - size), size_first / size
        low_variance = max((second - size_second) / (total - size) - low * low, floor)
        high_variance = max(size_second / size - high * high, floor)
        a = (1 / low_variance - 1 / high_variance) / 2
        b = high / high_variance - low / low_variance
        c = (low * low / low_variance - high * high / high_variance) / 2
        c += np.log(size / (total - size)) + np.log(low_variance / high_variance) / 2
        if max(abs(low - earlier[0]), abs(high - earlier[1])) < _TOLERANCE * np.sqrt(variance):
            break
    if ((a * low + b) * low + c) * ((a * high + b) * high + c) < 0:
        for _ in range(40):
            middle = (low + high) / 2
            if (a * middle + b) * middle + c < 0:
                low = middle
            else:
                high = middle
    return (low + high) / 2  # midway between the means, if one component is the likelier at both
